# The package holds what `make install` gives, libraries included, so it fits into any environment. The build runs in
# the checkout, and compiles only what is not compiled yet. `make conda-package` passes the version.
package:
  name: ladle
  version: ${{ env.get("LADLE_VERSION") }}

build:
  script: make -C "$RECIPE_DIR/../.." install PREFIX="$PREFIX"
  dynamic_linking:
    binary_relocation: false
  prefix_detection:
    ignore: true

requirements:
  run:
    - __glibc >=2.17

tests:
  - script:
      - ladle version
      - sqoop-version

about:
  summary: Moves tables between relational databases and HDFS or Hive, with Apache Sqoop's command lines

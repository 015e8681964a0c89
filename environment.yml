# What building ladle needs. Test servers and linters have their own files, so the demo does not wait for them.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx=15
  - sysroot_linux-64=2.17
  - cmake=4
  - ninja=1
  - ccache=4
  - libarrow=25
  - libparquet=25
  - orc=2.3
  - libpq=18
  - mariadb-connector-c=3.4
  - libsqlite=3
  - libduckdb=1.5
  - libabseil
  - libiconv=1
  - zlib=1
  - simdutf=8
  - fmt=12
  - nlohmann_json=3.12
  - fast_float=8
  - xxhash=0.8
  - pugixml=1
  - libedit=3.1
  - tzdata
  - gtest=1.17
  - rapidcheck=2023.4.13

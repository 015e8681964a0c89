# The test servers and their clients. MySQL needs an older Abseil than Arrow does, so it cannot share their environment.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - postgresql=18
  - mysql-server=9.6
  - mysql-client=9.6
  - openssl=3
  - openjdk=21
  - maven=3
  - krb5=1
  - minio-server

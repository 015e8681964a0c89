# What turns a build into a tarball, an installation or a conda package.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - patchelf=0.19
  - rattler-build=0.63

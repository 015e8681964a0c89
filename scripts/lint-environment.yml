# Formatters, linters and the type checker.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - clang-tools=22
  - clang-format=22
  - clang-22  # The compiler's own headers, such as stddef.h, which clang-tidy needs.
  - ruff=0.16
  - mypy=2

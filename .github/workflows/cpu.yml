name: CPU

on:
  push:
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

env:
  NBHELPERS_REQUIRE_DATA: "1"
  PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu # PyPI's PyTorch brings CUDA

jobs:
  test:
    name: make ${{ matrix.target }} on ${{ matrix.python }}
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        include:
          - { target: test, python: "3.14", options: --no-skips }
          - { target: test-slow, python: "3.14", options: --no-skips }
          - { target: test, python: "3.15" } # which has no TensorFlow
          - { target: test-floor, python: "3.13", options: --no-skips }
    env:
      PYTHON: python${{ matrix.python }}
      PYTEST_ADDOPTS: ${{ matrix.options }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: ${{ matrix.python }}
      # Many tests start with an empty cache, so they get one copy of the data to share.
      - run: make .venv/has-torch && .venv/bin/nbhelpers download --to ../shared/data
      - run: make ${{ matrix.target }}

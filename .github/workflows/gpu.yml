name: GPU

# Never on pull requests: a stranger's code must not reach a self-hosted runner.
on:
  push:
    branches: [main]
  schedule:
    - cron: "43 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: gpu

jobs:
  lessons:
    name: ${{ matrix.framework }}
    # With no runner to match its label, a job would wait for a day.
    if: vars.GPU_RUNNER != ''
    runs-on: ${{ vars.GPU_RUNNER }}
    timeout-minutes: 180
    strategy:
      fail-fast: false
      max-parallel: 1 # two runners might share one card
      matrix:
        framework: [torch, tensorflow]
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
      - run: make test-gpu FRAMEWORK=${{ matrix.framework }}
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: executed-${{ matrix.framework }}
          path: runs/gpu-${{ matrix.framework }}/*/*.executed.ipynb

name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    env:
      CI_DATA: ${{ github.workspace }}/../data/downloads
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0  # pip cannot clone a shallow checkout
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
      # The cache's downloads folder has a mirror's layout. Running this workflow accepts the
      # terms of the faces' copies (docs/data.md); they are neither cached nor uploaded.
      - name: Download the data
        env:
          CORRUPTBENCH_HOME: ${{ github.workspace }}/../data
        run: |
          make .venv/.installed-dev
          for name in usps mnist pie yaleb cifar10-c; do
            .venv/bin/corruptbench download "$name" --accept-terms --quiet
          done
      - run: .ci/run

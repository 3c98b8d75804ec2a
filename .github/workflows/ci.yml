name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  everything:
    name: Linters, the page, and the oldest scikit-learn
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v5
        with:
          node-version: 26
      # A fixed release, since each new clippy brings new lints.
      - run: rustup toolchain install 1.100.1 --profile default && rustup default 1.100.1
      - run: .ci/run

  packages:
    name: Every way to install
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          # Cargo cannot install from a shallow clone.
          fetch-depth: 0
      - uses: actions/setup-python@v6
        with:
          python-version: |
            3.10
            3.13
      - run: scripts/check-packages python3.10 python3.13

  wheel:
    name: ${{ matrix.platform }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: linux-x86_64, runner: ubuntu-24.04 }
          - { platform: linux-arm64, runner: ubuntu-24.04-arm }
          - { platform: macos-x86_64, runner: macos-15-intel }
          - { platform: macos-arm64, runner: macos-15 }
          - { platform: windows-x86_64, runner: windows-2025 }
          - { platform: windows-arm64, runner: windows-11-arm }
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - uses: dtolnay/rust-toolchain@stable
      - name: Test the crates
        run: cargo test --locked --workspace --all-features --exclude vicini-python
      - name: Build the wheel
        uses: PyO3/maturin-action@v1
        with:
          # A target folder of its own, since on Linux it builds in a container with an older glibc.
          args: --release --locked --out dist --target-dir target/wheel
          manylinux: "2_28"
      - name: Test the wheel
        if: matrix.platform != 'windows-arm64'
        run: |
          python -m pip install 'pip>=25.1'
          python -m pip install --group test dist/*.whl
          python -m pytest --quiet --ignore-glob 'tests/test_page_*'
      - name: Test the wheel without PyArrow, which has no build for this platform
        if: matrix.platform == 'windows-arm64'
        run: |
          python -m pip install hypothesis pandas pytest dist/*.whl
          python -m pytest --quiet tests/test_{sklearn_suite,against_sklearn,command,server,trace}.py
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.platform }}
          path: dist
          if-no-files-found: error

  sdist:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
      - uses: PyO3/maturin-action@v1
        with:
          command: sdist
          args: --out dist
      - uses: actions/upload-artifact@v4
        with:
          name: sdist
          path: dist
          if-no-files-found: error

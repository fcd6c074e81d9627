# Runs the tests and the demo on Linux, macOS and Windows. Builds the binaries, the npm package and the wheels, and keeps
# them as the run's artifacts. It publishes nothing.
name: release

on:
  push:
    tags: ['v*']
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: dtolnay/rust-toolchain@stable
        with:
          components: rust-docs
      - run: scripts/test

  binary:
    strategy:
      fail-fast: false
      matrix:
        include:
          # An old Ubuntu, since a binary needs at least the C library that it was built with.
          - { os: ubuntu-latest, target: x86_64-unknown-linux-gnu, container: 'buildpack-deps:jammy' }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu, container: 'buildpack-deps:jammy' }
          - { os: macos-latest, target: aarch64-apple-darwin }
          - { os: macos-latest, target: x86_64-apple-darwin }
          - { os: windows-latest, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.container }}
    env:
      TARGET: ${{ matrix.target }}
      # Or the binary would need the Visual C++ runtime.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
    steps:
      - uses: actions/checkout@v4
      - uses: dtolnay/rust-toolchain@stable
        with:
          targets: ${{ matrix.target }}
      - run: cargo install --locked --path crates/surefoot --target "$TARGET" --root built
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: built/bin/

  demo:
    needs: binary
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, target: x86_64-unknown-linux-gnu }
          - { os: macos-latest, target: aarch64-apple-darwin }
          - { os: windows-latest, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: bin
      - run: chmod +x bin/* && bin/surefoot doctor && bin/surefoot demo --headless

  packages:
    needs: [tests, demo]
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: binaries
      - uses: dtolnay/rust-toolchain@stable
      - run: |
          for file in binaries/*/surefoot*; do echo "$(basename "$(dirname "$file")")=$file"; done |
            xargs python3 packaging/build.py --out packages
      - uses: actions/upload-artifact@v4
        with:
          name: packages
          path: packages/

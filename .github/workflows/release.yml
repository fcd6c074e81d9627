# Builds the binaries, the npm package and the wheels, and keeps them as the run's artifacts. It publishes nothing.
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
  binary:
    strategy:
      fail-fast: false
      matrix:
        include:
          # The oldest Ubuntu on offer, since a binary needs at least the C library that it was built with.
          - { os: ubuntu-22.04, target: x86_64-unknown-linux-gnu, demo: true }
          - { os: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-latest, target: aarch64-apple-darwin, demo: true }
          - { os: macos-latest, target: x86_64-apple-darwin }
          - { os: windows-latest, target: x86_64-pc-windows-msvc, demo: true }
    runs-on: ${{ matrix.os }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install stable --profile minimal --target "$TARGET" --no-self-update
      - run: cargo +stable install --locked --path crates/surefoot --target "$TARGET" --root built
      - if: matrix.demo
        run: built/bin/surefoot demo --headless
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: built/bin/

  packages:
    needs: binary
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: binaries
      - run: rustup toolchain install stable --profile minimal --no-self-update
      - run: |
          for file in binaries/*/surefoot*; do echo "$(basename "$(dirname "$file")")=$file"; done |
            xargs python3 packaging/build.py --out packages
      - uses: actions/upload-artifact@v4
        with:
          name: packages
          path: packages/

name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  checks:
    name: Every check, on Linux
    runs-on: ubuntu-latest
    container: rust:1.95-bookworm
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: apt-get update -qq && apt-get install -qq python3-venv python3-pip
      - run: rustup component add clippy rustfmt
      - run: tests/run

  workflow:
    name: This workflow
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: docker://rhysd/actionlint:1.7.7

  platforms:
    name: Library and packages, on ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-22.04, ubuntu-22.04-arm, macos-latest, windows-latest]
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: rustup default 1.95
      - run: cargo test --locked --release --lib
        env:
          WAYBOOK_CACHE: ${{ runner.temp }}/cache
      - run: tests/install archive wheel bundle plugin registry
      - name: Validate server.json, which is the same on every platform
        if: matrix.os == 'ubuntu-22.04'
        run: |
          gh release download v1.8.1 --repo modelcontextprotocol/registry \
            --pattern mcp-publisher_linux_amd64.tar.gz --output - |
            tar -xzf - -C "$RUNNER_TEMP" mcp-publisher
          "$RUNNER_TEMP/mcp-publisher" validate target/archives/server.json
        env:
          GH_TOKEN: ${{ github.token }}
      - uses: actions/upload-artifact@v4
        with:
          name: waybook-${{ matrix.os }}
          path: target/archives/
          if-no-files-found: error

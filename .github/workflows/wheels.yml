# Builds and tests the wheels and the sdist, and keeps them as artifacts. It publishes nothing.
# What is built and how it is tested is set in pyproject.toml.
name: Wheels

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheels:
    name: Wheels on ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      # MSVC lacks the vector extensions of the core. UCRT is the C runtime that Python uses.
      - name: Install MinGW-w64
        id: mingw
        if: runner.os == 'Windows'
        uses: msys2/setup-msys2@v2
        with:
          msystem: UCRT64
          install: mingw-w64-ucrt-x86_64-gcc
      - name: Put MinGW-w64 on the PATH
        if: runner.os == 'Windows'
        env:
          MSYS2: ${{ steps.mingw.outputs.msys2-location }}
        shell: pwsh
        run: Add-Content $env:GITHUB_PATH "$env:MSYS2\ucrt64\bin"
      - uses: pypa/cibuildwheel@v4.4.0
      - uses: actions/upload-artifact@v6
        with:
          name: wheels-${{ matrix.os }}
          path: wheelhouse/*.whl

  sdist:
    name: Source distribution
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: .ci/install sdist
      - run: pipx run build --sdist
      - uses: actions/upload-artifact@v6
        with:
          name: sdist
          path: dist/*.tar.gz

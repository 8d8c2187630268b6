name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Build the wheels and archives
        run: |
          sudo apt-get update
          sudo apt-get install -y gcc-mingw-w64-x86-64-posix
          rustup target add aarch64-unknown-linux-gnu x86_64-pc-windows-gnu
          pip install maturin ziglang
          scripts/release
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist

  gate:
    needs: build
    strategy:
      matrix:
        include:
          - { runner: ubuntu-24.04, platform: x86_64 }
          - { runner: ubuntu-24.04-arm, platform: aarch64 }
          - { runner: windows-2022, platform: win_amd64 }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: dist
          path: dist
      - id: wheel
        name: Find the wheel for this runner
        shell: bash
        run: echo path="$(ls dist/*${{ matrix.platform }}.whl)" >>"$GITHUB_OUTPUT"
      - name: Run the gate from that wheel
        uses: ./
        with:
          wheel: ${{ steps.wheel.outputs.path }}
          paths: fixtures/amd/libhealthy.so
          gpus: gfx90a

  draft:
    needs: gate
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: dist
          path: dist
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: gh release create "$GITHUB_REF_NAME" --draft --generate-notes dist/*

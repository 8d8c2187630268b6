name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: write

jobs:
  release:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Build the wheels and archives
        run: |
          rustup target add aarch64-unknown-linux-gnu
          pip install maturin ziglang
          scripts/release
      - id: wheel
        name: Find the wheel for this runner
        run: echo path="$(ls dist/*x86_64.whl)" >>"$GITHUB_OUTPUT"
      - name: Run the gate from that wheel
        uses: ./
        with:
          wheel: ${{ steps.wheel.outputs.path }}
          paths: fixtures/amd/libhealthy.so
          gpus: gfx90a
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --draft --generate-notes dist/*

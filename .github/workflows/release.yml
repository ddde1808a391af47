# Builds wheels and binaries, and for a version tag attaches them to a draft release.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc }
          - { runner: windows-11-arm, target: aarch64-pc-windows-msvc }
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - name: Build and try the binary
        run: |
          rustup toolchain install stable --profile minimal
          cargo +stable install --locked --path crates/hopvec-cli --root staged --target-dir binary-target
          cargo +stable install --locked --path bench/gpu --root staged --target-dir binary-target
          staged/bin/hopvec embed deepwalk examples/edges.tsv -o vectors.npz
          cp LICENSE-* staged/bin
          mkdir dist
          tar -czf dist/hopvec-${{ matrix.target }}.tar.gz -C staged/bin .
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: 2_28
          rust-toolchain: stable
          args: --release --out wheels
      - name: Try the wheel
        run: |
          pip install wheels/*.whl
          python -c "import hopvec; print(hopvec.Node2Vec(q=2).fit('examples/edges.tsv').embedding_)"
          hopvec info examples/edges.tsv
          cp wheels/*.whl dist
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: dist

  draft:
    if: startsWith(github.ref, 'refs/tags/')
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --repo "$GITHUB_REPOSITORY"
        env:
          GH_TOKEN: ${{ github.token }}

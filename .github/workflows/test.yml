name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  releases:
    runs-on: ubuntu-24.04
    outputs:
      list: ${{ steps.list.outputs.list }}
    steps:
      - uses: actions/checkout@v4
      - id: list
        working-directory: requirements
        run: echo "list=$(jq -cn '$ARGS.positional | map(ltrimstr("torch-") | rtrimstr(".txt"))' --args torch-*.txt)" >> "$GITHUB_OUTPUT"

  linux:
    needs: releases
    strategy:
      fail-fast: false
      matrix:
        torch: ${{ fromJSON(needs.releases.outputs.list) }}
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    env:
      CXXFLAGS: -Werror
      TORCH: ${{ matrix.torch }}
      PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: make test
      - name: Keep every kernel's Metal source
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: msl-${{ matrix.torch }}
          path: build/msl/**/*.metal
          if-no-files-found: error

  # The oldest and newest Python, and Arm.
  slice:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
        python: ["3.10", "3.14"]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 40
    env:
      CXXFLAGS: -Werror
      PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: make test-slice

  macos:
    needs: releases
    strategy:
      fail-fast: false
      matrix:
        torch: ${{ fromJSON(needs.releases.outputs.list) }}
    runs-on: macos-26
    timeout-minutes: 60
    env:
      TORCH: ${{ matrix.torch }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: make build lint
      - run: .venv/bin/python -m torch_metalops info
      # A hosted runner is a virtual machine, whose GPU may lack Metal 3. A self-hosted Mac runs everything.
      - name: Test
        run: |
          if scripts/install-system-packages driver; then
            .venv/bin/python -m torch_metalops selftest
            make test
          else
            echo "::warning::This runner has no usable Metal device, so no kernel has run."
            .venv/bin/python -m pytest tests/python/test_manifest.py
            .venv/bin/python -m torch_metalops coverage | diff - docs/ops.md
          fi

  mac-kernels:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    env:
      PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: make _mac-kernels
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: msl-mac
          path: build/msl/**/*.metal
          if-no-files-found: error

  msl:
    needs: [linux, mac-kernels]
    if: ${{ !cancelled() }}
    runs-on: macos-26
    timeout-minutes: 60
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: msl-*
          merge-multiple: true
      - name: Install Apple's Metal compiler
        run: xcrun metal --version || xcodebuild -downloadComponent MetalToolchain
      - name: Compile every kernel, with the back end's options
        run: |
          find . -name '*.metal' -print0 | xargs -0 -n 1 -P "$(sysctl -n hw.ncpu)" \
            xcrun metal -std=metal3.2 -fmetal-math-mode=safe -fmetal-math-fp32-functions=precise -w -o /dev/null -c

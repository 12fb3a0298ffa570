name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheel:
    name: ${{ matrix.system.name }}, Python ${{ matrix.python }}
    strategy:
      fail-fast: false
      matrix:
        python: ["3.10", "3.11", "3.12", "3.13", "3.14"]
        # The Slang compiler's library needs glibc 2.34, or macOS 15.4.
        system:
          - {name: Linux x86-64, runner: ubuntu-24.04, policy: manylinux_2_34_x86_64}
          - {name: Linux aarch64, runner: ubuntu-24.04-arm, policy: manylinux_2_34_aarch64}
          - {name: macOS, runner: macos-26}
    runs-on: ${{ matrix.system.runner }}
    timeout-minutes: 120
    env:
      PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu
      POLICY: ${{ matrix.system.policy }}
      VERSION: ${{ matrix.python }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      # Torch's libraries stay out of the wheel: the extension uses those that the user's torch has loaded.
      - name: Build and repair, for Linux
        if: runner.os == 'Linux'
        run: |
          docker run --rm --interactive --volume "$PWD:/project" --workdir /project \
            --env PIP_EXTRA_INDEX_URL --env POLICY --env VERSION "quay.io/pypa/$POLICY" bash -eu <<'SCRIPT'
          dnf install -y epel-release </dev/null
          dnf install -y ccache </dev/null
          make wheel PYTHON="python$VERSION" </dev/null
          auditwheel repair --plat "$POLICY" --exclude 'libtorch*' --exclude 'libc10*' --wheel-dir wheelhouse dist/*.whl
          SCRIPT
      - name: Build and repair, for macOS
        if: runner.os == 'macOS'
        env:
          MACOSX_DEPLOYMENT_TARGET: "15.4"
          _PYTHON_HOST_PLATFORM: macosx-15.0-arm64
        run: |
          make wheel
          pipx run --spec delocate delocate-wheel --require-archs arm64 --ignore-missing-dependencies \
            --exclude libtorch --exclude libc10 --wheel-dir wheelhouse dist/*.whl
      - name: Install a Vulkan driver
        if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install -y libvulkan1 mesa-vulkan-drivers
      - name: Run it on each release of torch
        run: scripts/smoke-test wheelhouse/*.whl
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.system.runner }}-${{ matrix.python }}
          path: wheelhouse/*.whl
          if-no-files-found: error

  sdist:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    env:
      PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu
    steps:
      - uses: actions/checkout@v4
      - run: pipx run build --sdist
      - uses: actions/upload-artifact@v4
        with:
          name: sdist
          path: dist/*.tar.gz
          if-no-files-found: error

  draft:
    needs: [wheel, sdist]
    if: github.ref_type == 'tag'
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - name: Attach them to a draft release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --notes "" ./*.whl ./*.tar.gz

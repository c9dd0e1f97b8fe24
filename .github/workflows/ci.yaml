name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.12"]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
          fetch-depth: 0 # `make test-upgrade` installs an earlier commit
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      # The real node needs root. The local base image needs Debian's keys.
      - run: sudo apt-get update && sudo apt-get install --yes debian-archive-keyring
      - run: sudo env "PATH=$PATH" .ci/run

  # .ci/run builds with buildah on a base of its own. This uses buildx, the real base and both platforms.
  images:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: docker/setup-qemu-action@v3
      - uses: docker/setup-buildx-action@v3
      - run: make images REGISTRY=registry.example.com/gpu BUILD_FLAGS=--output=type=cacheonly

# Starts the demo from a fresh clone, as a new user would. This workflow has not been run yet.
name: lab-up

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  lab-up:
    strategy:
      fail-fast: false
      matrix:
        include:
          - {os: ubuntu-latest, runtime: native}
          - {os: ubuntu-latest, runtime: compose}
          # Apple silicon. These runners have no Docker engine.
          - {os: macos-latest, runtime: native}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    env:
      RUNTIME: ${{ matrix.runtime }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: make lab-up ARGS="--runtime $RUNTIME"
      - if: failure()
        run: .venv/bin/lab doctor --runtime "$RUNTIME" --report
      - if: always()
        run: make lab-down ARGS=--purge

name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    # Debian, with the oldest Rust that Cargo.toml allows.
    container:
      image: rust:1.100-bookworm
      options: --init --shm-size=1g
    steps:
      - uses: actions/checkout@v7
      - run: git config --global --add safe.directory '*'
      - run: bash .ci/run

  gate:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      # The checkout is the pull request merged into its target, so its first parent is the baseline.
      - uses: actions/checkout@v7
        with:
          fetch-depth: 2
      - run: cargo build --locked --release
      - name: Gate against the target branch
        shell: bash
        run: target/release/renderbench gate --baseline HEAD^1 --markdown | tee -a "$GITHUB_STEP_SUMMARY"

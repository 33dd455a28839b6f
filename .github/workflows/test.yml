name: Test

on:
  push:
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    name: npm test on ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    strategy:
      # A failure on one system says nothing about the other.
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
          # One test builds the last release from the history.
          fetch-depth: 0
      - uses: actions/setup-node@v5
        with:
          # The oldest line that Muster supports.
          node-version: 20
          cache: npm
      # Ubuntu's AppArmor forbids what bubblewrap and the subscriber's tests need.
      - name: Allow user namespaces
        if: runner.os == 'Linux'
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      # With it, `npm test` installs conda-forge's Gitea. A Mac gets Homebrew's.
      - uses: mamba-org/setup-micromamba@v2
        if: runner.os == 'Linux'
        with:
          init-shell: none
      # It installs what is lacking. Both images have a browser, so Ubuntu's snap of Chromium is not needed.
      - run: npm test
      - run: npm run test:slow
        if: runner.os == 'Linux'

  # The tests use a stand-in for iTerm2, so this is the one place where Muster meets the real one.
  doctor:
    name: muster doctor with iTerm2
    runs-on: macos-15
    timeout-minutes: 20
    # Nobody is there to answer what macOS or iTerm2 asks, so read this as a report and not as a verdict.
    continue-on-error: true
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 20
          cache: npm
      - run: node scripts/bootstrap.mjs demo
      - run: brew install --cask iterm2
      - name: Run muster doctor
        # The runner has no account, so the Login line always fails.
        run: |
          PATH="$PWD/node_modules/.bin:$PATH" node dist/muster.js doctor --json | tee doctor.json
          jq -e '[.checks[] | select(.result == "failed" and .name != "Login")] == []' doctor.json
      - name: Show the daemon's log
        if: always()
        run: cat ~/.muster/daemon.log

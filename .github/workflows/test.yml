name: Test

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

env:
  NO_COLOR: "1"

jobs:
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 22
      - run: npm run build
      # The other systems test this build, as users get one that was packed elsewhere.
      - uses: actions/upload-artifact@v4
        with:
          name: build
          path: |
            dist
            src/manifest/validators.js
          if-no-files-found: error
          retention-days: 1
      - run: npm test
      - run: npm run lint
      - run: npm run typecheck
      - run: npx vitest run --project native

  # Most of `npm test` assumes Linux's shell, links and modes, so these run the tests that were written for them.
  native:
    needs: linux
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
        node: [22, 24]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: ${{ matrix.node }}
      - run: npm ci --ignore-scripts
      - uses: actions/download-artifact@v4
        with:
          name: build
      - run: npx vitest run --project native
        env:
          # Windows' own temporary folder has a shortened name on these machines.
          TEMP: ${{ runner.temp }}
          TMP: ${{ runner.temp }}

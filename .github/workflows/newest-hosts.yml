# The handoff rests on young host APIs, so a release of a host can break prewalk with no change here.
name: Newest hosts

on:
  schedule:
    - cron: "23 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  newest:
    strategy:
      fail-fast: false
      matrix:
        host: ["@anthropic-ai/claude-code", "@openai/codex"]
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-node@v7
        with:
          node-version: 24
      - name: Allow the user namespaces that cut the tests off from the network
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: sudo apt-get update -qq && sudo apt-get install -y -qq tmux
      - run: npm ci
      # The doctor takes the newest tested version from package.json, hence the new bundles.
      - name: Move one host to its newest release
        env:
          HOST_PACKAGE: ${{ matrix.host }}
        run: |
          npm install --save-dev --save-exact "$HOST_PACKAGE@latest"
          npm ls "$HOST_PACKAGE"
          npm run bundle
      - run: npx tsx scripts/test.ts --project hosts --project facts

name: Newest clients

# The agents change their formats and settings often. A failure here says that one has.
on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  clients:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v6
        with:
          node-version: "lts/*"
      - run: sudo apt-get update --quiet && sudo apt-get install --quiet --yes iproute2 tmux
      - run: make install
      - run: sudo env "PATH=$PATH" make test-clients CLIENTS=newest
      - name: The versions that were run
        if: always()
        run: npm ls --prefix .cache/clients-newest

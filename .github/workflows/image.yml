name: Image

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  image:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    env:
      POSTGRES_PASSWORD: for-this-run-only
    steps:
      - uses: actions/checkout@v6
      - run: mkdir -p ~/.claude/projects
      - run: MEMORY_UID=$(id -u) docker compose up --build --wait
      - run: docker compose exec -T memory claude-memory sync setup postgresql://memory@postgres/memory

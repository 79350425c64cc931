PYTHON ?= python3
BIN := .venv/bin
PIP_INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: install run test lint check bench
.PHONY: test-package test-large test-semantic test-browser test-clients test-conformance

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(PIP_INSTALL) --editable '.[dev]'
	$(BIN)/python -m compileall -q claude_memory pipeline watchers
	touch $@

.venv/installed-%: .venv/installed
	$(PIP_INSTALL) --editable '.[$*]'
	touch $@

run: install
	$(BIN)/claude-memory serve

test: install
	$(BIN)/pytest --numprocesses auto --maxprocesses 4

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

check: lint test

# Builds the wheel, and installs it and the git repository outside the checkout.
test-package: install
	$(BIN)/pytest -m package

# Needs Linux, and 2 GB of free disk.
test-large: install
	$(BIN)/pytest -m large

# Downloads a sentence-embedding model.
test-semantic: .venv/installed-semantic
	$(BIN)/pytest -m semantic

# Needs Chromium on PATH.
test-browser: .venv/installed-browser
	$(BIN)/pytest -m browser

# Needs Linux, root and npm: real clients run in a namespace that has only loopback.
test-clients: install
	$(BIN)/pytest -m clients

# Needs Node 22 or newer.
test-conformance: install
	$(BIN)/pytest -m conformance

bench: install
	$(BIN)/python -m benchmarks.run

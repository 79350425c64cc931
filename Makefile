PYTHON ?= python3
BIN := .venv/bin
PIP_INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
EXTRAS := dev,code,notify,postgres
PYTEST_FLAGS := --numprocesses auto --maxprocesses 4
UV := $(BIN)/uv --quiet
CONDA_CREATE := micromamba create --yes --quiet --channel conda-forge --prefix
OLDEST_PYTHON ?= /usr/bin/python3
OLDEST_SQLITE := 3.37

.PHONY: install run test coverage lint check bench
.PHONY: test-oldest test-newest test-postgres
.PHONY: test-package test-large test-semantic test-browser test-clients test-conformance

install: .venv/installed

# The launcher that an old pip writes imports `re`, which adds a quarter to the time of `hook`.
.venv/installed: pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(PIP_INSTALL) --upgrade pip
	$(PIP_INSTALL) --editable '.[$(EXTRAS)]'
	$(BIN)/python -m compileall -q claude_memory pipeline watchers
	touch $@

.venv/installed-%: .venv/installed
	$(PIP_INSTALL) --editable '.[$*]'
	touch $@

$(BIN)/uv: .venv/installed
	$(PIP_INSTALL) uv
	touch $@

.cache/sqlite-%:
	$(CONDA_CREATE) $(CURDIR)/$@ sqlite=$*

.cache/python-%:
	$(CONDA_CREATE) $(CURDIR)/$@ python=$*

.cache/python:
	$(CONDA_CREATE) $(CURDIR)/$@ python

run: install
	$(BIN)/claude-memory serve

test: install
	$(BIN)/pytest $(PYTEST_FLAGS)

# The same tests, more slowly, and then how much of each file they ran, in any process.
coverage: install
	$(BIN)/pytest $(PYTEST_FLAGS) --cov

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

check: lint test

# The tests on Debian 12's own Python, with the lowest dependencies and SQLite that we allow.
# Needs Linux and micromamba. A .pth file loads that SQLite, since tests clear the environment.
test-oldest: $(BIN)/uv .cache/sqlite-$(OLDEST_SQLITE)
	$(UV) venv --clear --python $(OLDEST_PYTHON) .cache/oldest
	$(UV) pip compile --python .cache/oldest --resolution lowest-direct pyproject.toml \
		--output-file .cache/oldest/lowest.txt
	$(UV) pip install --python .cache/oldest --compile-bytecode --editable '.[$(EXTRAS)]' \
		--constraint .cache/oldest/lowest.txt
	echo 'import ctypes; ctypes.CDLL("$(CURDIR)/.cache/sqlite-$(OLDEST_SQLITE)/lib/libsqlite3.so.0")' \
		> "$$(echo .cache/oldest/lib/python*/site-packages)/sqlite.pth"
	.cache/oldest/bin/python -c 'import sqlite3; assert sqlite3.sqlite_version.startswith("$(OLDEST_SQLITE).")'
	.cache/oldest/bin/pytest $(PYTEST_FLAGS)

# The tests on conda-forge's newest Python, with the newest dependencies. Needs micromamba.
test-newest: $(BIN)/uv .cache/python
	$(UV) venv --clear --python .cache/python/bin/python .cache/newest
	$(UV) pip install --python .cache/newest --compile-bytecode --editable '.[$(EXTRAS)]' \
		--only-binary numpy
	.cache/newest/bin/pytest $(PYTEST_FLAGS)

# Builds the wheel and the sdist, and installs them and the git repository outside the checkout.
test-package: install
	$(BIN)/pytest -m package

# Needs Linux, and 2 GB of free disk.
test-large: install
	$(BIN)/pytest -m large

# Starts a scratch server. Needs PostgreSQL 14 or newer: Debian's package, or initdb on PATH.
test-postgres: install
	$(BIN)/pytest -m postgres

# Downloads a sentence-embedding model.
test-semantic: .venv/installed-semantic
	$(BIN)/pytest -m semantic

# Needs Chromium on PATH.
test-browser: .venv/installed-browser
	$(BIN)/pytest -m browser

# Needs Linux, root, npm and Node 22.19: real clients run in a namespace that has only loopback.
# `make test-clients CLIENTS=newest` runs the newest release of each, in place of the pinned one.
test-clients: install
	$(BIN)/pytest -m clients

# Needs Node 22 or newer.
test-conformance: install
	$(BIN)/pytest -m conformance

# `make bench BENCH='search write --size 1'` picks parts and sizes.
bench: install
	$(BIN)/python -m benchmarks.run $(BENCH)

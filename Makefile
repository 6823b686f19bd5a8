PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable
PYTEST := $(BIN)/python -m pytest --numprocesses auto --dist loadfile
JS := tests/javascript
NPM := npm --prefix $(JS)

.PHONY: demo test test-postgres test-wheel test-js lint lint-js format-js api-types

demo: .venv/.product
	$(BIN)/reviewbench demo

test: .venv/.dev
	$(PYTEST)

# Debian's pg_virtualenv starts a server of its own, and removes it afterwards. Some tests put PgBouncer before it.
test-postgres: .venv/.dev
	REVIEWBENCH_DATABASE_URL=postgresql:// pg_virtualenv -t $(PYTEST) tests/store tests/rating tests/oversight tests/report tests/runner tests/intake/loading tests/export

test-wheel: .venv/.dev
	scratch=$$(mktemp -d) && trap 'rm -rf "$$scratch"' EXIT && \
	$(BIN)/python -m pip wheel --quiet --no-deps --wheel-dir "$$scratch" . && \
	$(PYTHON) -m venv "$$scratch/venv" && \
	"$$scratch/venv/bin/python" -m pip install --quiet --constraint constraints.txt "$$scratch"/*.whl && \
	$(PYTHON) tests/installed.py "$$scratch/venv/bin"

lint: .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# Only these three need Node, 18.19 or later.
lint-js: $(JS)/node_modules/.installed
	$(NPM) run lint

format-js: $(JS)/node_modules/.installed
	$(NPM) run format

test-js:
	$(NPM) test

# Rewrites the browser's types after a change to a model that the API sends or takes.
api-types: .venv/.dev
	$(BIN)/python -m tests.javascript.api_types

$(JS)/node_modules/.installed: $(JS)/package.json $(JS)/package-lock.json
	$(NPM) ci --ignore-scripts --no-audit --no-fund
	@touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.product: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	@touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) ".[dev]"
	@touch $@ .venv/.product

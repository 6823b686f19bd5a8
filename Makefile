PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable
PYTEST := $(BIN)/python -m pytest --numprocesses auto --dist loadfile

.PHONY: demo test test-postgres test-wheel lint

demo: .venv/.product
	$(BIN)/reviewbench demo

test: .venv/.dev
	$(PYTEST)

# Debian's pg_virtualenv starts a server of its own, and removes it afterwards.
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

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.product: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	@touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) ".[dev]"
	@touch $@ .venv/.product

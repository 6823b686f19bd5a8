PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable
PYTEST := $(BIN)/python -m pytest --numprocesses auto --dist loadfile

.PHONY: demo test test-postgres lint

demo: .venv/.product
	$(BIN)/reviewbench demo

test: .venv/.dev
	$(PYTEST)

# Debian's pg_virtualenv starts a server of its own, and removes it afterwards.
test-postgres: .venv/.dev
	REVIEWBENCH_DATABASE_URL=postgresql:// pg_virtualenv -t $(PYTEST) tests/store tests/rating tests/runner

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

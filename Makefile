PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
# The tests start many programs, each of which would otherwise compile the kit again.
PYTEST := PYTHONDONTWRITEBYTECODE= $(BIN)/pytest --numprocesses auto --dist worksteal
HASHED := autograders/sandbox/requirements.txt

.PHONY: demo test proofs lint benchmark

demo: .venv/installed
	$(BIN)/regkit demo

test: .venv/installed-dev
	$(PYTEST) -m "not slow"

proofs: .venv/installed-dev
	$(PYTEST) -m slow

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

benchmark: .venv/installed
	$(BIN)/python -m benchmarks $(ARGS)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "regkit needs Python 3.11 or later; try make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/hashed: $(HASHED) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --require-hashes --force-reinstall --requirement $(HASHED)
	touch $@

.venv/installed: pyproject.toml constraints.txt .venv/hashed
	$(INSTALL) .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt .venv/hashed
	$(INSTALL) '.[dev]'
	touch $@ .venv/installed

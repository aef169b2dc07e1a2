PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
HASHED := autograders/sandbox/requirements.txt

.PHONY: demo test lint benchmark

demo: .venv/installed
	$(BIN)/regkit demo

# The tests start many programs, each of which would compile the kit again.
test: .venv/installed-dev
	PYTHONDONTWRITEBYTECODE= $(BIN)/pytest --numprocesses auto --dist worksteal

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

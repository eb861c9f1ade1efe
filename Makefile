PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint schemas

$(BIN)/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

test: $(BIN)/.installed
	$(BIN)/pytest -q -n auto

lint: $(BIN)/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

schemas: $(BIN)/.installed
	$(BIN)/oloproof schema --out schema

PYTHON ?= python3
BIN := .venv/bin
AS_ROOT := $(if $(filter 0,$(shell id -u)),,sudo -n)
AXE_VERSION := 4.14.1
AXE := build/axe/.installed-$(AXE_VERSION)

.PHONY: browser demo test lint schemas

$(BIN)/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

# Where these cannot be had, the browser tests are skipped and say why.
browser:
	@command -v chromium >/dev/null || command -v chromium-browser >/dev/null \
		|| { $(AS_ROOT) apt-get update -qq && $(AS_ROOT) apt-get install -y -qq chromium; } \
		|| echo "Could not install Chromium."
	@test -f $(AXE) \
		|| { npm install --silent --ignore-scripts --no-save --prefix build/axe axe-core@$(AXE_VERSION) && touch $(AXE); } \
		|| echo "Could not install axe-core."

test: $(BIN)/.installed browser
	$(BIN)/pytest -q -n auto

lint: $(BIN)/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

schemas: $(BIN)/.installed
	$(BIN)/oloproof schema --out schema

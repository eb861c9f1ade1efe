PYTHON ?= python3
BIN := .venv/bin
AS_ROOT := $(if $(filter 0,$(shell id -u)),,sudo -n)
AXE_VERSION := 4.14.1
AXE := build/axe/.installed-$(AXE_VERSION)

TOOLS := .venv/tools
DEMO := build/demo
OLOPROOF := $(CURDIR)/$(BIN)/oloproof

.PHONY: bench browser demo drift-real faults generated lint test workflow-tools

$(BIN)/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

demo: $(BIN)/.installed
	rm -rf $(DEMO)
	$(OLOPROOF) init $(DEMO) --example model-validation >/dev/null
	cd $(DEMO) && $(OLOPROOF) plan --dry-run
	cd $(DEMO) && $(OLOPROOF) leakage check --training data/training.jsonl --record
	cd $(DEMO) && $(OLOPROOF) run
	cd $(DEMO) && $(OLOPROOF) seeds seeds.yaml --policy recipe.yaml
	@cd $(DEMO) && $(OLOPROOF) site --out site --include-content

# Where these cannot be had, the browser tests are skipped and say why.
browser:
	@command -v chromium >/dev/null || command -v chromium-browser >/dev/null \
		|| { $(AS_ROOT) apt-get update -qq && $(AS_ROOT) apt-get install -y -qq chromium; } \
		|| echo "Could not install Chromium."
	@command -v firefox-esr >/dev/null || command -v firefox >/dev/null \
		|| { $(AS_ROOT) apt-get update -qq && $(AS_ROOT) apt-get install -y -qq firefox-esr; } \
		|| echo "Could not install Firefox."
	@test -f $(AXE) \
		|| { npm install --silent --ignore-scripts --no-save --prefix build/axe axe-core@$(AXE_VERSION) && touch $(AXE); } \
		|| echo "Could not install axe-core."

# Likewise for the tests of the GitHub workflows.
workflow-tools: | $(BIN)/.installed
	@test -x $(TOOLS)/bin/actionlint \
		|| micromamba create -y -q -p $(CURDIR)/$(TOOLS) -c conda-forge actionlint shellcheck gh jq \
		|| echo "Could not install actionlint, shellcheck, gh and jq."

test: $(BIN)/.installed browser workflow-tools
	@# The tests start thousands of processes, which must not each compile the source or start a pool of threads.
	@$(BIN)/python -m compileall -q oloproof compiler files reports runtime schema stats
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n auto --dist worksteal

lint: $(BIN)/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

generated: $(BIN)/.installed
	$(BIN)/oloproof schema --out schema
	$(BIN)/python docs/make_reference.py

faults: $(BIN)/.installed
	OLOPROOF_KILLS=200 $(BIN)/pytest -q tests/store

bench: $(BIN)/.installed
	set -e; for name in against_peers models leakage transforms scaling site_speed plan_diff drift_speed; do \
		$(BIN)/python benchmarks/$$name.py; echo; \
	done
	$(BIN)/python benchmarks/contamination.py $(if $(DATA),--gsm8k $(DATA)) $(if $(PYTHON312),--decon $(PYTHON312))

drift-real: $(BIN)/.installed
	$(BIN)/python benchmarks/drift_real.py
	$(BIN)/python benchmarks/drift_llama.py

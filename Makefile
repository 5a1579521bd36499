PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# The version that trained the committed tables.
TORCH ?= torch==2.13.0
PYTEST := $(BIN)/pytest -n auto --maxprocesses 8 --dist loadfile
SCRATCH ?= build
TABLES := usps pie mnist

.PHONY: demo test test-slow test-floors lint tables suite benchmarks ablations bench

demo: $(VENV)/.installed
	$(BIN)/corruptbench run demo

test: $(VENV)/.installed-dev
	$(PYTEST) -m "not slow"

test-slow: $(VENV)/.installed-dev
	$(PYTEST) -m slow

test-floors:
	TORCH=$(TORCH) .ci/floors $(SCRATCH)

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

tables: $(VENV)/.installed
	@$(call build,$(TABLES))

suite: $(VENV)/.installed-torch
	@$(call build,usps-suite pie-suite)

benchmarks: $(VENV)/.installed-dev
	@$(call build,mnist-c yaleb cifar10-c adaptation groceries)

ablations: $(VENV)/.installed
	@$(call build,usps-ablation pie-ablation pie-unscaled pie-range robust-ablation)

bench: $(VENV)/.installed-dev
	$(BIN)/python -m benchmarks.inference
	$(BIN)/python -m benchmarks.training
	$(BIN)/python -m benchmarks.gp_scaling
	$(BIN)/python -m benchmarks.large_images

# Runs each config whose data can be had, then the index, then names the rest and fails.
define build
missing=; status=0; \
for name in $(1); do \
	if $(BIN)/corruptbench download $$name >/dev/null; \
	then $(BIN)/corruptbench run $$name || status=1; \
	else missing="$$missing $$name"; status=1; fi; \
done; \
$(BIN)/python -m corruptbench.report.index results || status=1; \
for name in $$missing; do \
	case $$name in pie*|yaleb) how=--accept-terms;; *) how="--from FOLDER";; esac; \
	echo "$$name was not built; get its data with: $(BIN)/corruptbench download $$name $$how"; \
done; \
exit $$status
endef

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

$(VENV)/.installed-torch: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[torch]' $(TORCH)
	@touch $@ $(VENV)/.installed

$(VENV)/.installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]' $(TORCH)
	@touch $@ $(VENV)/.installed $(VENV)/.installed-torch

PYTHON ?= python3
BENCHMARKS ?= cold_build commands growth scaling inspect_and_check check_an_app layers extract optimize results tui android_sim adb
BIN := .venv/bin
PYTEST := $(BIN)/pytest --numprocesses 3 --dist worksteal
INSTALLED := .venv/.installed
SMOKE := $(BIN)/assetgen --workspace build/smoke
# mypy and import-linter do not see setuptools' folder mapping, so they get the package as links.
TREE := build/tree

# The tests start hundreds of processes, and each would compile the package again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: smoke test test-slow test-large lint format reference production-list benchmark

smoke: $(INSTALLED)
	rm -rf build/smoke/assets
	$(SMOKE) generate
	$(SMOKE) run
	$(SMOKE) coverage

test: $(INSTALLED)
	$(PYTEST) -m 'not slow and not large'

test-slow: $(INSTALLED)
	$(PYTEST) -m 'slow and not large'

test-large: $(INSTALLED)
	$(BIN)/pip install --constraint constraints.txt --editable '.[large]'
	$(BIN)/pytest -m large

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf $(TREE)
	mkdir -p $(TREE)/assetgen
	ln -s "$(CURDIR)"/assetgen/* "$(CURDIR)"/devices "$(CURDIR)"/ops_modules "$(CURDIR)"/tui $(TREE)/assetgen
	ln -s "$(CURDIR)"/benchmarks "$(CURDIR)"/tools $(TREE)
	cd $(TREE) && ../../$(BIN)/mypy --config-file ../../pyproject.toml --cache-dir ../mypy *
	cd $(TREE) && ../../$(BIN)/lint-imports --no-cache --no-logo ../../pyproject.toml

format: $(INSTALLED)
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

reference: $(INSTALLED)
	$(BIN)/python tools/reference.py

production-list: $(INSTALLED)
	rm -rf build/reference-models
	$(BIN)/python tools/export_reference_models.py build/reference-models
	$(BIN)/assetgen production scan build/reference-models --output assetgen/data/production_ops.yaml

# Each one runs, even after another has missed a target.
benchmark: $(INSTALLED)
	status=0; for name in $(BENCHMARKS); do $(BIN)/python -m benchmarks.$$name || status=1; done; exit $$status

$(INSTALLED): pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --constraint constraints.txt --editable '.[dev]'
	touch $@

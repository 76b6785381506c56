PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint bench

demo: $(VENV)/.package
	mkdir -p build/demo
	$(BIN)/arcwise example asia -o build/demo/asia.csv
	$(BIN)/arcwise learn build/demo/asia.csv -o build/demo/asia.json
	$(BIN)/arcwise query build/demo/asia.json lung bronc --given smoke=yes --given xray=yes

test: $(VENV)/.tools
	$(BIN)/python -m pytest

lint: $(VENV)/.tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.package
	$(BIN)/python -m bench $(SUITES)

$(VENV)/.package: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.tools: $(VENV)/.package
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@

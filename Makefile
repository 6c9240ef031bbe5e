PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-slow lint bench

demo: .venv/.runtime
	@$(BIN)/gtd demo

test: .venv/.test
	$(BIN)/python -m pytest -q -n auto -m "not slow" $(ARGS)

test-slow: .venv/.test
	$(BIN)/python -m pytest -q -n auto -m slow $(ARGS)

lint: .venv/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict gtd_hooks

bench: .venv/.bench
	$(BIN)/python -m benchmarks $(ARGS)

# Debian's python3 comes without ensurepip; there, the python3-venv package provides it.
$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.runtime: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/.test .venv/.lint .venv/.bench: .venv/.%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[$*]'
	@touch $@ .venv/.runtime

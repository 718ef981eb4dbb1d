PYTHON ?= python3
BIN := .venv/bin
DEMO := build/demo

.PHONY: demo test lint docs

demo: .venv/installed  ## Sanitize the example logs, and show a record before and after
	@rm -rf $(DEMO)
	@for role in external analyst; do \
	    GOVERNANCE_HOME=$(DEMO)/state $(BIN)/governance sanitize examples/logs --role $$role -o $(DEMO)/$$role || exit; \
	done
	@printf '\nBefore:\n'; sed -n '1p;3p' examples/logs/events.jsonl
	@for role in external analyst; do printf '\nFor %s:\n' $$role; sed -n '1p;3p' $(DEMO)/$$role/events.jsonl; done

test: .venv/installed-test
	$(BIN)/pytest -n auto

lint: .venv/installed-test .venv/installed-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/installed  ## Write the command reference anew
	$(BIN)/python -m tests.reference > docs/commands.md

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[$*]'
	@touch $@

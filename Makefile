PYTHON ?= python3
BIN := .venv/bin

.PHONY: install test pins

install: .venv/installed

.venv/installed: requirements.txt pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	test -x $(BIN)/uv || $(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --requirements requirements.txt --editable .
	touch $@

test: install
	$(BIN)/pytest -q -n auto

# requirements.txt pins what pyproject.toml declares.
pins:
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --extra dev --no-header --no-annotate \
		pyproject.toml --output-file requirements.txt

PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: demo test lint

demo: .venv/installed
	$(BIN)/monai-dental demo -o demo

test: lint
	$(BIN)/pytest

lint: .venv/installed-extras
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: setup.cfg constraints.txt | $(BIN)/python
	$(INSTALL) .
	touch $@

.venv/installed-extras: setup.cfg constraints.txt | $(BIN)/python
	$(INSTALL) '.[render,photos,dev]'
	touch $@ .venv/installed

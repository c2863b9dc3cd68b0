PYTHON ?= python3
BIN := .venv/bin
# MONAI Label depends on sam2, which we never import, so its CUDA extension need not be built.
INSTALL := SAM2_BUILD_CUDA=0 $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: demo test lint viewers

demo: .venv/installed
	$(BIN)/monai-dental demo -o demo

test: lint
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/installed-extras
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# What the viewers' tests need, besides system programs.
viewers: .venv/installed-extras .venv/slicer/installed .venv/typescript
	$(BIN)/monai-dental install-ohif

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: setup.cfg constraints.txt | $(BIN)/python
	$(INSTALL) .
	touch $@

.venv/installed-extras: setup.cfg constraints.txt | $(BIN)/python
	$(INSTALL) '.[export,label,render,photos,dev]'
	touch $@ .venv/installed

.venv/slicer/installed: | $(BIN)/python
	$(PYTHON) -m venv .venv/slicer
	.venv/slicer/bin/python -m pip install --quiet slicer-core==5.12.4.0
	touch $@

.venv/typescript: | $(BIN)/python
	npm install --silent --no-audit --prefix $@ typescript@5.9.3

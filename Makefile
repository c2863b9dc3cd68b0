PYTHON ?= python3
BIN := .venv/bin
# MONAI Label depends on sam2, which we never import, so its CUDA extension need not be built.
INSTALL := SAM2_BUILD_CUDA=0 $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile
# The folders of tests that train models, run whole commands, or start servers and browsers.
SLOW := bundle cli label release review

.PHONY: demo test quick lint viewers gpu gpu-paper

demo: .venv/installed
	$(BIN)/monai-dental demo -o demo

test: lint
	$(PYTEST)

quick: .venv/installed-extras
	$(PYTEST) -m "not slow" $(SLOW:%=--ignore=tests/%)

lint: .venv/installed-extras
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# What the viewers' tests need, besides system programs.
viewers: .venv/installed-extras .venv/slicer/installed .venv/typescript
	$(BIN)/monai-dental install-ohif

# These two use the machine's own PyTorch, and need no network. docs/training.md tells how to get them there.
RUNS ?= runs
DEVICE ?= cuda
MINUTES ?= 9
ON_GPU := PYTHONPATH=$(CURDIR):$(CURDIR)/.site $(PYTHON)

gpu: .site
	$(ON_GPU) -m pytest -q tests/networks/test_devices.py tests/inferers/test_batching.py tests/data/test_replay.py \
		tests/transforms/test_batch.py tests/transforms/test_labels_elsewhere.py
	$(ON_GPU) benchmarks/gpu.py --device $(DEVICE) -o $(RUNS)/gpu.md $(OPTIONS)

# 124 is timeout's status: the slice is over, and the next goes on from its last checkpoint.
gpu-paper: .site
	$(if $(and $(TASK),$(DATA)),,$(error give TASK=ceph or TASK=teeth, and DATA=FOLDER))
	timeout $(MINUTES)m env $(ON_GPU) -m monai_dental train $(TASK) "$(DATA)" -o $(RUNS)/paper_$(TASK) --preset paper \
		--resume --device $(DEVICE) --set amp=true $(OPTIONS) || { test $$? = 124 && echo "Run this again to go on."; }

.site:
	$(if $(wildcard wheels/*.whl),$(PYTHON) -m pip install -q --no-index --no-deps --target $@ wheels/*.whl,mkdir $@)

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

PYTHON ?= python3
BIN = .venv/bin

.PHONY: demo test lint bench

demo: .venv/installed
	$(BIN)/train_agn
	$(BIN)/export_images --model agn.npz

test: .venv/installed
	$(BIN)/python -m pytest -q -n 2 --dist loadfile

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: .venv-bench/installed
	.venv-bench/bin/python benchmarks/speed.py

# Apart from .venv, as TensorFlow starts more slowly when it finds JAX.
.venv-bench/installed: setup.cfg requirements.txt
	$(PYTHON) -m venv .venv-bench
	.venv-bench/bin/python -m pip install -e ".[bench]"
	touch $@

.venv/installed: setup.cfg requirements.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -e ".[dev]"
	touch $@

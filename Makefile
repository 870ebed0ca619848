PYTHON ?= python3
BIN := .venv/bin
PIP_INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

# A folder of the lessons' data beside the clone, as an instructor might hand out, saves downloads.
ifneq ($(wildcard ../shared/data),)
export NBHELPERS_DATA ?= $(abspath ../shared/data)
endif

.PHONY: run install lab test lint test-slow lessons

run: .venv/has-torch  ## Run lesson 01, and say where the result is
	$(BIN)/nbhelpers run 01

install: .venv/has-all

# Lesson 01 should not have to wait for TensorFlow's download.
.venv/has-torch: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(PIP_INSTALL) ".[torch]"
	touch $@

.venv/has-all: .venv/has-torch
	$(PIP_INSTALL) ".[torch,tensorflow,dev]"
	touch $@

lab: install
	$(BIN)/jupyter lab notebooks

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# nbval gets an empty runs folder, or it would reload a finished run and train nothing.
test: lint
	$(BIN)/pytest -m "not slow"
	runs=$$(mktemp -d) && trap 'rm -rf "$$runs"' EXIT && \
	NBHELPERS_PRESET=quick NBHELPERS_RUNS="$$runs" \
	$(BIN)/pytest --nbval-lax --nbval-current-env notebooks/[0-9]*.ipynb

test-slow: install
	$(BIN)/pytest -m slow

lessons: install  ## Refresh the committed outputs from real workshop runs
	$(BIN)/python -m benchmarks.lessons --store

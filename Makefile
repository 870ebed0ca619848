# The Python of .python-version if there is one, or else python3. That is asked for outside the
# clone, where pyenv would refuse to start any other.
WHERE := -c "import sys; print(sys.executable)" 2>/dev/null
ifndef PYTHON
PYTHON := $(shell python$$(cat .python-version) $(WHERE) || (cd / && python3 $(WHERE)) || echo python3)
endif
FLOOR_PYTHON ?= python3.13
NEWEST_PYTHON ?= python3.15
FRAMEWORK ?= torch

VENV := .venv
BIN := $(VENV)/bin
PIP_INSTALL := -m pip install --quiet
EVERYTHING := --editable ".[torch,tensorflow,dev]"
# $(call lessons,VENV) or $(call lessons,VENV,FRAMEWORK)
lessons = $$($(1)/bin/python -m checks.lessons $(2))

# A folder of the lessons' data beside the clone, as an instructor might hand out, saves downloads.
ifneq ($(wildcard ../shared/data),)
export NBHELPERS_DATA ?= $(abspath ../shared/data)
endif

# $(call nbval,VENV,FRAMEWORK), with an empty runs folder, or finished runs would only be reloaded.
nbval = runs=$$(mktemp -d) && trap 'rm -rf "$$runs"' EXIT && \
	NBHELPERS_PRESET=quick NBHELPERS_RUNS="$$runs" $(1)/bin/pytest --nbval-lax --nbval-current-env \
	$(call lessons,$(1),$(2))

# Most tests wait for imports or train tiny models, so two at a time beat two threads for one.
IN_PARALLEL = OMP_NUM_THREADS=1 TF_NUM_INTRAOP_THREADS=1 $(BIN)/pytest --numprocesses 2

.PHONY: run install lab lint test test-slow test-floor test-newest test-downloads test-gpu lessons always

run: .venv/has-torch  ## Run lesson 01, and keep the result where `make lab` finds it
	$(BIN)/nbhelpers run 01 --output notebooks/runs

install: .venv/has-all

# An environment is built afresh if it is another Python's, and all that rests on it is redone.
.venv/pyvenv.cfg: always
	@"$(PYTHON)" -m checks.environment .venv

# Lesson 01 should not have to wait for TensorFlow's download.
.venv/has-torch: .venv/pyvenv.cfg pyproject.toml constraints.txt
	$(BIN)/python $(PIP_INSTALL) --constraint constraints.txt --editable ".[torch]"
	touch $@

.venv/has-all: .venv/has-torch
	$(BIN)/python $(PIP_INSTALL) --constraint constraints.txt $(EVERYTHING)
	touch $@

lab: install
	$(BIN)/jupyter lab notebooks

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

test: lint  ## The pinned stack
	$(IN_PARALLEL) --dist loadfile -m "not slow"
	$(call nbval,$(VENV))

test-slow: install
	$(BIN)/python $(PIP_INSTALL) --constraint constraints.txt --editable ".[grading]"
	$(IN_PARALLEL) --dist worksteal -m slow

.venv-floor/has-all: pyproject.toml constraints-floor.txt
	"$(FLOOR_PYTHON)" -m checks.environment .venv-floor
	.venv-floor/bin/python $(PIP_INSTALL) --constraint constraints-floor.txt $(EVERYTHING)
	touch $@

test-floor: .venv-floor/has-all  ## Colab's versions, and the first cell as Colab would run it
	$(call nbval,.venv-floor)
	.venv-floor/bin/pytest -m "not slow or colab"

# $(call newest,PYTHON,VENV,FRAMEWORK)
define newest
	"$(1)" -m checks.environment $(2)
	$(2)/bin/python $(PIP_INSTALL) --upgrade --upgrade-strategy eager $(EVERYTHING)
	$(call nbval,$(2),$(3))
	$(2)/bin/pytest -m "not slow"
endef

test-newest:  ## Whatever the package index has today, with TensorFlow and on the newest Python
	$(call newest,$(PYTHON),.venv-newest-tensorflow)
	$(call newest,$(NEWEST_PYTHON),.venv-newest,torch)
	@if .venv-newest/bin/pip install --quiet --dry-run --only-binary :all: tensorflow 2>/dev/null; then \
		echo "TensorFlow now installs on $(NEWEST_PYTHON): see docs/checks.md."; exit 1; fi

test-downloads: .venv/has-torch  ## Every pinned address, with nothing on disk to fall back on
	cache=$$(mktemp -d) && trap 'rm -rf "$$cache"' EXIT && \
	NBHELPERS_DATA= NBHELPERS_CACHE="$$cache" HF_HUB_CACHE="$$cache/hub" $(BIN)/nbhelpers download
	$(BIN)/python -m checks.revisions

# The frameworks' CUDA wheels overwrite each other, so each gets an environment of its own.
GPU := .venv-gpu-$(FRAMEWORK)
GPU_RUNS := runs/gpu-$(FRAMEWORK)
GPU_WHEELS_tensorflow := "tensorflow[and-cuda]"

test-gpu: export NBHELPERS_REQUIRE_DATA = 1
test-gpu:  ## FRAMEWORK=torch or tensorflow; the executed notebooks stay in runs/gpu-FRAMEWORK
	"$(PYTHON)" -m checks.environment $(GPU)
	$(GPU)/bin/python $(PIP_INSTALL) --constraint constraints.txt \
		--editable ".[$(FRAMEWORK),dev]" $(GPU_WHEELS_$(FRAMEWORK))
	rm -rf $(GPU_RUNS)
	$(call nbval,$(GPU),$(FRAMEWORK)) && $(GPU)/bin/python -m checks.gpu_use "$$runs"
	$(GPU)/bin/nbhelpers run $(call lessons,$(GPU),$(FRAMEWORK)) --preset workshop --output $(GPU_RUNS)/workshop
	$(GPU)/bin/nbhelpers run $(call lessons,$(GPU),$(FRAMEWORK)) --preset full -p STEPS 20 --output $(GPU_RUNS)/full
	$(GPU)/bin/python -m checks.gpu_use $(GPU_RUNS)

lessons: install  ## Refresh the committed outputs from real workshop runs
	$(BIN)/python -m benchmarks.lessons --store

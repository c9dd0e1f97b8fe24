PYTHON ?= python3
# cuda12 or cuda13 adds the burner's libraries, for a machine with a GPU.
CUDA ?=
BIN := .venv/bin
LOCKS := requirements/dev.txt $(CUDA:%=requirements/%.txt)
ENV := .venv/installed$(CUDA)
VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' pyproject.toml)
COMPILE := $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header \
	--no-annotate pyproject.toml

.PHONY: demo test check format crds lock test-gpu bench-gpu images

# The second demo has to end in Failed, which is exit code 1.
demo: $(ENV)
	@$(BIN)/migprobe demo
	@$(BIN)/migprobe demo --fault ScaledToSmallestSlice; test $$? -eq 1

test: $(ENV)
	$(BIN)/pytest

check: $(ENV)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(ENV)
	$(BIN)/ruff check --quiet --fix-only
	$(BIN)/ruff format

crds: $(ENV)
	$(BIN)/python scripts/write_crds.py

lock: $(ENV)
	$(COMPILE) --group dev -o requirements/dev.txt
	$(COMPILE) -c requirements/dev.txt -o requirements/base.txt
	$(COMPILE) -c requirements/dev.txt --extra cuda12 -o requirements/cuda12.txt
	$(COMPILE) -c requirements/dev.txt --extra cuda13 -o requirements/cuda13.txt

test-gpu: $(ENV)
	$(BIN)/pytest -m gpu

bench-gpu: $(ENV)
	$(BIN)/python benchmarks/tensor_load.py

images:
	@test -n "$(REGISTRY)" || { echo "Usage: make images REGISTRY=registry.example.com/gpu"; exit 2; }
	docker build --push -t $(REGISTRY)/migprobe-operator:$(VERSION) .
	docker build --push -t $(REGISTRY)/migprobe-burner:$(VERSION) --build-arg LOCK=$(or $(CUDA),cuda12) .

$(ENV): pyproject.toml $(LOCKS)
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
		"migprobe needs Python 3.11 or later. Name one: make PYTHON=python3.12")'
	@echo "Installing the locked dependencies into .venv"
	@$(PYTHON) -m venv .venv
	@$(BIN)/pip install --quiet --disable-pip-version-check --no-deps --no-compile $(LOCKS:%=-r %)
	@$(BIN)/pip install --quiet --disable-pip-version-check --no-deps --no-build-isolation -e .
	@touch $@

PYTHON ?= python3
# The newest release that we build against. Its CPU build is all that is needed.
TORCH ?= torch==2.13.0
BIN := .venv/bin
VALIDATION := VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation \
	VK_LAYER_ENABLES=VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT
CXX_SOURCES = $(shell find csrc -name '*.cpp' -o -name '*.h')

.PHONY: demo test test-all test-pretrained build lint format docs bench conformance driver

demo: build driver
	$(BIN)/python examples/vocoder.py $(WAV)

test: build driver lint
	scripts/install-system-packages validation
	$(VALIDATION) $(BIN)/python -m pytest --msl tests/runtime
	$(BIN)/python -m pytest --msl -n auto --dist worksteal --ignore tests/runtime $(SWEEPS)

test-all: SWEEPS := --all-dtypes
test-all: test

# Downloads about 600 MB of weights from Hugging Face.
test-pretrained: build driver
	scripts/install-system-packages speech
	$(BIN)/python -m pytest tests/pretrained

bench: build driver
	$(BIN)/python -m benchmarks

# For example: make conformance ARGS="add -d float16"
conformance: build driver
	$(BIN)/python -m conformance $(ARGS)

build: .venv/installed
	$(BIN)/python setup.py --quiet build_ext --inplace

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/clang-format --dry-run --Werror $(CXX_SOURCES)

format: .venv/installed
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .
	$(BIN)/clang-format -i $(CXX_SOURCES)

docs: build
	$(BIN)/python -m torch_metalops coverage --output docs/ops.md

driver:
	scripts/install-system-packages driver

.venv/installed: pyproject.toml
	PYTHON=$(PYTHON) scripts/install-system-packages toolchain
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet $(TORCH) 'setuptools>=77' jsonschema ninja pyyaml slangpy==0.43.1 vulkan-object==1.4.366
	$(BIN)/pip install --quiet --no-build-isolation --editable '.[examples,test]'
	touch $@

PYTHON ?= python3
# The newest release that we build against. Its CPU build is all that is needed.
TORCH ?= torch==2.13.0
BIN := .venv/bin
VALIDATION := VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation \
	VK_LAYER_ENABLES=VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT
CXX_SOURCES = $(shell find csrc tests/metal -name '*.cpp' -o -name '*.h' -o -name '*.mm')
PYTEST := $(BIN)/python -m pytest -n auto --dist worksteal

.PHONY: demo test test-runtime test-all test-pretrained test-stand-in check-libcxx build lint format docs bench conformance driver

demo: build driver
	$(BIN)/python examples/vocoder.py $(WAV)

ifeq ($(shell uname),Darwin)
test: build driver lint
	$(PYTEST) $(SWEEPS)
else
# With --msl, the tests leave their kernels in build/msl for the last two steps.
test: build driver
	scripts/install-system-packages validation
	scripts/install-system-packages stand-in
	rm -rf build/msl
	$(MAKE) --no-print-directory --jobs 2 --output-sync lint test-runtime
	$(PYTEST) --msl --ignore tests/runtime $(SWEEPS)
	_METALOPS_LIMIT_TO_METAL=1 $(PYTEST) --not-portable $(SWEEPS)
	$(PYTEST) tests/metal
endif

test-runtime:
	$(VALIDATION) $(BIN)/python -m pytest --msl tests/runtime

test-all: SWEEPS := --all-dtypes
test-all: test

# Any tests on the Metal back end, over the stand-in for Metal. For example: make test-stand-in ARGS="-k softmax"
test-stand-in: build
	scripts/install-system-packages stand-in
	PYTHONPATH=tests $(BIN)/python -m metal.host $(PYTEST) --capture=sys tests/ops $(ARGS)

# Parses all the C++ as a Mac would, with clang and libc++.
check-libcxx: build
	scripts/install-system-packages libcxx
	PYTHONPATH=tests $(BIN)/python -m metal.libcxx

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
	$(BIN)/pip install --quiet $(TORCH) 'setuptools>=77' jsonschema ninja packaging pyyaml slangpy==0.43.1 vulkan-object==1.4.366 \
		'mlx-metal>=0.32; sys_platform == "darwin"'
	$(BIN)/pip install --quiet --no-build-isolation --editable '.[examples,test]'
	touch $@

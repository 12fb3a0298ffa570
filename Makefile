VENV := .venv
BIN := $(VENV)/bin
# The environment keeps its Python until PYTHON names another, and then starts afresh.
VENV_PYTHON := $(or $(PYTHON),$(and $(realpath $(BIN)/python),$(BIN)/python),python3)
PYTHON ?= python3
# A release (2.16), a version (2.16.0) or anything that pip takes (torch==2.16.0). The environment keeps the last that
# it was given. The default has a light CPU build, which is all that is needed.
TORCH ?= $(or $(shell cat $(VENV)/torch 2>/dev/null),2.13)
pinned = $(addprefix --requirement=,$(wildcard requirements/torch-$(1).txt))
TORCH_FOR_PIP = $(or $(call pinned,$(firstword $(TORCH))),$(if $(filter 1.% 2.% 3.%,$(firstword $(TORCH))),torch==)$(TORCH))
BUILD_TOOLS := 'setuptools>=77' jsonschema ninja packaging pyyaml vulkan-object==1.4.366 'mlx-metal>=0.32; sys_platform == "darwin"'
VALIDATION := VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation \
	VK_LAYER_ENABLES=VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT
CXX_SOURCES = $(shell find csrc tests/metal -name '*.cpp' -o -name '*.h' -o -name '*.mm')
PYTEST := $(BIN)/python -m pytest -n auto --dist worksteal
# pip compiles no bytecode here, so each of the tests' processes would spend seconds on torch's.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: always fuzz _mac-kernels wheel test-drivers test-libraries test-slice test-wheel
.PHONY: demo test test-runtime test-all test-pretrained test-stand-in check-macos check-libcxx build lint format docs bench conformance driver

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
	$(PYTEST) --msl --tested-in --ignore tests/runtime $(SWEEPS)
	_METALOPS_LIMIT_TO_METAL=1 $(PYTEST) --not-portable $(SWEEPS)
	$(PYTEST) tests/metal
endif

test-runtime:
	$(VALIDATION) $(BIN)/python -m pytest --msl --tested-in tests/runtime

test-all: SWEEPS := --all-dtypes
test-all: test

# A few ops of each family, compile, replay and the patches. For example: make test-slice TORCH=2.16
test-slice: build driver
	$(PYTEST) --slice tests/ops tests/patches tests/compile/test_ops.py tests/compile/test_reduce_overhead.py \
		tests/runtime/test_graph.py tests/torch/test_profiler.py tests/libraries/test_distributed.py \
		tests/python/test_coverage.py tests/python/test_cli.py

# Mesa's AMD, Intel and NVIDIA compilers, with no such GPU. For example: make test-drivers ARGS="-k Arc"
test-drivers: build build/mesa/unpacked
	$(PYTEST) tests/drivers $(ARGS)

build/mesa/unpacked: scripts/unpack-mesa
	scripts/unpack-mesa build/mesa
	touch $@

# The table in docs/libraries.md, and our kernels against torchvision's. The versions are those for torch 2.13.
test-libraries: build driver build/libraries/installed
	PYTHONPATH=$(CURDIR)/build/libraries/shared:$(CURDIR)/tests/ecosystem $(PYTEST) -p cuda_stand_in tests/ecosystem \
		tests/ops/vision tests/ops/audio tests/patches/test_ultralytics_device.py tests/ops/test_manifest_ops.py \
		-k "not test_manifest_ops or vision" $(ARGS)

# With their dependencies, these would replace torch, and Tortoise would replace transformers.
build/libraries/installed: tests/ecosystem/shared.txt tests/ecosystem/tortoise.txt | $(VENV)/installed
	rm -rf build/libraries
	for part in shared tortoise; do \
		DISABLE_CUDA=1 $(BIN)/pip install --quiet --no-compile --no-deps --no-build-isolation \
			--target build/libraries/$$part --requirement tests/ecosystem/$$part.txt || exit; \
	done
	touch $@

# Runs the wheel in dist/ as a user would, on each of TORCHES in turn.
test-wheel:
	PYTHON=$(PYTHON) scripts/smoke-test dist/*.whl $(TORCHES)

# Any tests on the Metal back end, over the stand-in for Metal. For example: make test-stand-in ARGS="-k softmax"
test-stand-in: build
	scripts/install-system-packages stand-in
	PYTHONPATH=tests $(BIN)/python -m metal.host $(PYTEST) --capture=sys tests/ops $(ARGS)

# Writes to build/msl/mac the kernels that a Mac would choose for models of real sizes. None is run.
_mac-kernels: build
	scripts/install-system-packages stand-in
	PYTHONPATH=tests STAND_IN_EXPORT=build/msl/mac STAND_IN_SECONDS_PER_GROUP=0 _METALOPS_STRICT_TIERS=1 \
		$(BIN)/python -m metal.host $(BIN)/python -m metal.mac_kernels

# Compiles and links the extension for a Mac, on Linux. For some of csrc: make check-macos ONLY="gpu runtime"
check-macos: build
	PYTHONPATH=tests $(BIN)/python -m macos.cross $(ONLY)
	$(BIN)/python -m pytest tests/macos

check-libcxx: check-macos

# Downloads about 600 MB of weights from Hugging Face.
test-pretrained: build driver
	scripts/install-system-packages speech
	$(BIN)/python -m pytest tests/pretrained

# For example: make bench ARGS=matmul
bench: build driver
	$(BIN)/python -m benchmarks $(ARGS)

# For example: make conformance ARGS="add -d float16"
conformance: build driver
	$(BIN)/python -m conformance $(ARGS)

# For example: make fuzz ARGS="compiled dynamic -n 200"
fuzz: build driver
	$(BIN)/python -m fuzz $(ARGS)

build: $(VENV)/installed
	$(BIN)/python setup.py --quiet build_ext --inplace

# For example: make wheel TORCHES="2.13.0 2.16.0". It needs no installed torch: it fetches their headers and libraries.
wheel:
	@$(PYTHON) scripts/check-python
	PYTHON=$(PYTHON) scripts/install-system-packages toolchain
	$(PYTHON) -m venv --clear build/wheel-tools
	build/wheel-tools/bin/pip install --quiet --no-compile build typing-extensions $(BUILD_TOOLS)
	rm -rf build/lib.* dist/*.whl
	_METALOPS_TORCHES='$(or $(TORCHES),all)' build/wheel-tools/bin/python -m build --wheel --no-isolation \
		--skip-dependency-check --config-setting=--global-option=--quiet

lint: $(VENV)/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/clang-format --dry-run --Werror $(CXX_SOURCES)

format: $(VENV)/installed
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .
	$(BIN)/clang-format -i $(CXX_SOURCES)

docs: build
	$(BIN)/python -m torch_metalops coverage --output docs/ops.md

driver:
	PYTHON=$(BIN)/python scripts/install-system-packages driver

$(VENV)/installed: pyproject.toml $(VENV)/torch
	PYTHON=$(VENV_PYTHON) scripts/install-system-packages toolchain
	$(VENV_PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --no-compile $(TORCH_FOR_PIP) $(BUILD_TOOLS)
	$(BIN)/pip install --quiet --no-compile --no-build-isolation --editable '.[examples,test]'
	touch $@

# Rewritten only when TORCH or the Python differs, which then installs again.
which_python = "$$($(1) -c 'import os, sys; print(os.path.realpath(sys.base_prefix), sys.version)' 2>/dev/null)"
$(VENV)/torch: export WANTED := $(TORCH)
$(VENV)/torch: always
	@$(VENV_PYTHON) scripts/check-python "$$WANTED"
	@if [ -f $(VENV)/pyvenv.cfg ] && [ $(call which_python,$(VENV_PYTHON)) != $(call which_python,$(BIN)/python) ]; then \
		echo "$(VENV) has another Python than $(VENV_PYTHON), so it starts afresh."; rm -rf $(VENV); fi
	@mkdir -p $(VENV)
	@[ "$$(cat $@ 2>/dev/null)" = "$$WANTED" ] || echo "$$WANTED" > $@

# The everyday commands; `make help` lists them. CMake does the building.

BUILD ?= build
VENV ?= .venv
PEERS ?= .peers
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)

MAKEFLAGS += --no-print-directory
.DELETE_ON_ERROR:
# Targets share build trees, and each build is parallel in itself. Only `test` and `check` run their
# parts side by side.
ifndef SIDE_BY_SIDE
.NOTPARALLEL:
endif

BUILD_PACKAGES := gcc libc6-dev cmake libpng-dev
OPENCL_PACKAGES := ocl-icd-opencl-dev pocl-opencl-icd
TEST_PACKAGES := $(BUILD_PACKAGES) $(OPENCL_PACKAGES) libcmocka-dev python3 python3-dev
CLANG_PACKAGES := $(TEST_PACKAGES) clang-19 libomp-19-dev
ONEDNN_VERSION := 3.13.4
ONEDNN := $(abspath $(PEERS))/onednn-$(ONEDNN_VERSION)
PYTORCH_VERSION := 2.14.1
RUNTIMES := $(abspath $(PEERS))/pytorch-$(PYTORCH_VERSION)
DEMO_POOL := --op avg --window 3 --stride 2 --pad 1
WITH_PYTHON := -DNNPOOL_PYTHON=ON -DPython_EXECUTABLE=$(abspath $(VENV))/bin/python
WITH_BENCH := -DNNPOOL_BENCH=ON -Ddnnl_DIR=$(ONEDNN)/lib/cmake/dnnl

# $(call configure,TREE,OPTIONS) and $(call build,TREE,OPTIONS)
configure = cmake -S . -B $1 --log-level=WARNING -DNNPOOL_TESTS=OFF -DNNPOOL_BENCH=OFF \
	-DNNPOOL_PYTHON=OFF -DNNPOOL_WERROR=$(if $(CI),ON,OFF) $2
build = $(configure) && MAKEFLAGS=-s cmake --build $1 --parallel $(JOBS)
# $(call run_ctest,TREE) and $(call run_pytest,TREE[,WHAT])
run_ctest = ctest --test-dir $1 --parallel $(JOBS) --output-on-failure --no-tests=error
run_pytest = NNPOOL_CLI=$(abspath $1)/nnpool PYTHONPATH=$(abspath $1)/python \
	POCL_CACHE_DIR=$(abspath $1)/pocl-cache $(VENV)/bin/pytest -q $(or $2,tests)
side_by_side = $(MAKE) --jobs=$(JOBS) --output-sync=target SIDE_BY_SIDE=1
# `make test` leaves the C tests with these labels to check-long.
SLOW_LABELS := long|opencl

.PHONY: all python demo test c-tests python-tests check check-full format clean help peers

all: ## Optimised build: build/nnpool, and the static and shared library
	@scripts/need.sh $(BUILD_PACKAGES)
	$(call build,$(BUILD))

python: $(VENV)/installed ## The Python package in build/python, to use through PYTHONPATH
	@scripts/need.sh $(BUILD_PACKAGES) python3-dev
	$(call build,$(BUILD),$(WITH_PYTHON))

demo: all ## Set up, build, and pool the sample photo on the fastest kernel
	$(BUILD)/nnpool run examples/chelsea.png $(BUILD)/chelsea-pooled.png $(DEMO_POOL)
	@printf '\nThat was one cold call. The same problem, warm and repeated:\n'
	$(BUILD)/nnpool bench --shape 1x300x451x3 --dtype u8 $(DEMO_POOL)

test: $(VENV)/installed ## Set up, build, and run the quick host tests
	@scripts/need.sh $(TEST_PACKAGES)
	$(call build,$(BUILD),-DNNPOOL_TESTS=ON $(WITH_PYTHON))
	@$(side_by_side) python-tests c-tests

# The Python tests are one process and take the longest, so the C tests give way to them.
c-tests:
	nice $(call run_ctest,$(BUILD)) --label-exclude '$(SLOW_LABELS)'

python-tests:
	$(call run_pytest,$(BUILD))

# `check` starts its parts in this order.
include make/checks.mk
include make/lint.mk
include make/builds.mk
include make/x86.mk
include make/sanitizers.mk
include make/fuzz.mk
include make/limits.mk
include make/neon.mk
include make/wasm.mk
include make/rvv.mk
include make/cortex-m.mk
include make/rv32.mk
include make/drop-ins.mk
include make/opencl.mk
include make/packages.mk
include make/choices.mk
include make/coverage.mk
include make/runtimes.mk
include make/docs.mk
include make/bench.mk
include make/recipes.mk
include make/compatibility.mk

check: ## The rest of what CI runs: the check-* parts above
	@$(side_by_side) $(CHECKS)

check-full: test check $(FULL_CHECKS) ## Before a release: test, check, and the checks that CI leaves out

format: $(VENV)/installed ## Format all C and Python in place
	@scripts/need.sh clang-format-19
	@clang-format-19 -i $(C_FILES)
	$(VENV)/bin/ruff format

clean: ## Remove the build folder
	rm -rf $(BUILD)

help: ## This list
	@awk -F ':.*## ' '/^[a-z]/ && NF == 2 { printf "  make %-19s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

$(VENV)/installed: requirements-dev.txt
	@scripts/need.sh python3-venv
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check --requirement $<
	@touch $@

$(RUNTIMES)/complete: tests/peers/requirements.txt
	@scripts/need-conda.sh $(RUNTIMES) python=3.13 pip pytorch-cpu=$(PYTORCH_VERSION)
	$(RUNTIMES)/bin/python -m pip install --quiet --root-user-action=ignore --requirement $<
	@touch $@

peers:
	@scripts/need.sh $(BUILD_PACKAGES) libxnnpack-dev libpthreadpool-dev
	@scripts/need-conda.sh $(ONEDNN) 'onednn=$(ONEDNN_VERSION)=omp*'

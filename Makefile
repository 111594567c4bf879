# The everyday commands; `make help` lists them. CMake does the building.

BUILD ?= build
VENV ?= .venv
PEERS ?= .peers
LAYERS ?=
RESULTS ?= $(BUILD)/bench/results.tsv
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)

MAKEFLAGS += --no-print-directory
.DELETE_ON_ERROR:
# Targets share build trees, and each build is parallel in itself. Only `check` runs its parts
# side by side.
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
run_peers = ONEDNN_LIBRARY=$(ONEDNN)/lib/libdnnl.so PYTHONPATH=tests:$(BUILD)/python \
	OMP_NUM_THREADS=1 $(RUNTIMES)/bin/python -m peers
# PyTorch allocates each output. These keep malloc() from asking the system for it every time, and
# give the runtimes' own memory huge pages too.
QUICK_MALLOC := glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=0x100000000:glibc.malloc.hugetlb=1
serve_runtimes = GLIBC_TUNABLES=$(QUICK_MALLOC) PYTHONPATH=bench:tests OMP_NUM_THREADS=1 \
	$(RUNTIMES)/bin/python -m runtimes

.PHONY: all python demo test bench bench-chart check check-peers record-peers check-full format clean help peers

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

test: $(VENV)/installed ## Set up, build, and run the host tests
	@scripts/need.sh $(TEST_PACKAGES)
	$(call build,$(BUILD),-DNNPOOL_TESTS=ON $(WITH_PYTHON))
	$(call run_ctest,$(BUILD))
	$(call run_pytest,$(BUILD))

bench: peers $(RUNTIMES)/complete ## Time the three layer lists, or LAYERS=file, beside the peers and the floor; BENCH_FLAGS=--help for more
	$(call build,$(BUILD),$(WITH_BENCH))
	$(BUILD)/bench/nnpool_bench --tsv $(RESULTS) --runtimes '$(serve_runtimes)' $(BENCH_FLAGS) \
		$(if $(LAYERS),"$(LAYERS)",bench/layers.tsv bench/odd-layers.tsv bench/operators.tsv)

bench-chart: ## Draw docs/speed.svg from the last `make bench`, or RESULTS=file, and print its tables
	@scripts/need.sh python3
	@python3 bench/chart.py "$(RESULTS)" docs/speed.svg

include scripts/checks.mk
include scripts/coverage.mk
include scripts/limits.mk
include scripts/mcu-bench.mk
include scripts/neon.mk
include scripts/wasm.mk
include scripts/mcu.mk
include scripts/opencl.mk
include scripts/packages.mk
include scripts/scaling.mk
include scripts/threads.mk
include scripts/torch.mk
include scripts/docs.mk

check: ## The rest of what CI runs: the check-* parts at the end
	@$(MAKE) --jobs=$(JOBS) --output-sync=target SIDE_BY_SIDE=1 $(CHECKS)

check-peers: python peers $(RUNTIMES)/complete ## Not in CI: compare with the live runtimes; PEER_FLAGS=--help for more
	$(run_peers) $(PEER_FLAGS)

record-peers: python peers $(RUNTIMES)/complete ## The same, and renew the samples that `make test` replays
	$(run_peers) --record $(PEER_FLAGS)

check-full: test check check-peers $(FULL_CHECKS) ## Before a release: test, check, and the checks that CI leaves out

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

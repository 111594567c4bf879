# The parts of `make check`, included by the Makefile. Parts share build trees where they can.

CHECKS := check-format check-scripts check-tidy check-gcc check-exports check-no-avx2 check-bench \
	check-clang check-no-openmp check-freestanding check-sanitizers
FULL_CHECKS :=
.PHONY: $(CHECKS) $(FULL_CHECKS)

# CI has half an hour. `make check-full` goes deeper.
ANALYSER_NODES ?= 50000
SANITIZED_PROBLEMS ?= 300
# `make test` has run these, so only `make check-full` repeats them in other builds.
LONG_TESTS ?= every_sum|huge
check-full: export ANALYSER_NODES = 225000
check-full: export SANITIZED_PROBLEMS = 800
check-full: export LONG_TESTS = none

TREES := $(BUILD)/check
# In CI `make test` has already built the same objects, with warnings as errors.
GCC_TREE := $(if $(CI),$(BUILD),$(TREES)/gcc)
C_FILES = $(shell find include src cli python compat boards tests bench examples -name '*.[ch]' -o -name '*.cl')
STRICT := -DNNPOOL_WERROR=ON -DNNPOOL_TESTS=ON
GCC := -DCMAKE_C_COMPILER=gcc
CLANG := -DCMAKE_C_COMPILER=clang-19
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all
# The command's own failures exit with 1 or 2, so a sanitizer's must not.
SANITIZER_STATUS := ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99:print_stacktrace=1
# These tests load the library into Python, which needs ASan's runtime first and never frees all.
# The shell finds that runtime: make would look before the recipe has installed it.
IN_PROCESS := tests/python tests/peers tests/test_onnx.py
ASAN_PYTHON = ASAN_OPTIONS=detect_leaks=0 \
	LD_PRELOAD=$$(clang-19 -print-file-name=libclang_rt.asan-$$(uname -m).so)
WITHOUT_AVX2 := qemu-x86_64 -cpu Penryn
WITHOUT_SSE41 := qemu-x86_64 -cpu Conroe
# $(call tidy_simd,SET,FLAGS[,FILES]) checks a set's wrappers through one file that includes them.
tidy_simd = clang-tidy-19 --quiet src/cpu/finish/formulas.c $3 -- $2 -std=c11 -Wall -Wextra \
	-fno-caret-diagnostics -Isrc -Iinclude -DNNPOOL_HOSTED=1 '-DNNPOOL_SIMD_HEADER="cpu/simd/$1.h"'

check-format: ## clang-format on all C and OpenCL C
	@scripts/need.sh clang-format-19
	@echo clang-format-19 && clang-format-19 --dry-run --Werror $(C_FILES)

check-scripts: $(VENV)/installed ## ruff on all Python, mypy on the package, and shellcheck
	@scripts/need.sh shellcheck
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy
	shellcheck scripts/*.sh boards/*.sh tests/firmware/*.sh .ci/run

check-tidy: peers $(VENV)/installed ## clang-tidy on all C
	@scripts/need.sh $(CLANG_PACKAGES) clang-tidy-19
	$(call configure,$(TREES)/tidy,$(CLANG) $(STRICT) $(WITH_BENCH) $(WITH_PYTHON) \
		-DCMAKE_EXPORT_COMPILE_COMMANDS=ON)
	@echo clang-tidy-19 && printf '%s\n' $(filter-out $(CROSS_ONLY),$(filter %.c,$(C_FILES))) | xargs -n 1 -P $(JOBS) \
		clang-tidy-19 -p $(TREES)/tidy --quiet --extra-arg=-fno-caret-diagnostics \
		$(addprefix --extra-arg=,-Xclang -analyzer-config -Xclang max-nodes=$(ANALYSER_NODES))

check-gcc: peers $(VENV)/installed ## Everything builds with the default compiler, warnings as errors
	@scripts/need.sh $(TEST_PACKAGES)
	$(call build,$(GCC_TREE),$(STRICT) $(WITH_BENCH) $(WITH_PYTHON)) --target all nnpool_bench_opencl nnpool_scaling

check-exports: check-gcc ## The libraries define only nnpool_ symbols
	scripts/check-symbols.sh exports $(GCC_TREE)/libnnpool.so
	scripts/check-symbols.sh exports $(GCC_TREE)/libnnpool.a

# Penryn has nothing beyond SSE4.1, and Conroe not even that.
pool_photo = $(GCC_TREE)/nnpool run examples/chelsea.png $(TREES)/$1.npy --op avg --window 2
check-no-avx2: check-gcc ## The same binaries on emulated CPUs with only SSE4.1, and without it
ifeq ($(shell uname -m),x86_64)
	@scripts/need.sh qemu-user clang-tidy-19
	$(WITHOUT_AVX2) $(GCC_TREE)/tests/runner/kernel_runner --count 100
	@mkdir -p $(TREES)
	$(call pool_photo,this-cpu)
	$(WITHOUT_AVX2) $(call pool_photo,penryn) | grep sse41-
	$(WITHOUT_SSE41) $(call pool_photo,conroe) | grep portable
	cmp $(TREES)/this-cpu.npy $(TREES)/penryn.npy
	cmp $(TREES)/this-cpu.npy $(TREES)/conroe.npy
	$(call tidy_simd,sse41,-msse4.1)
else
	@echo 'check-no-avx2: skipped, as this is not an x86-64 machine'
endif

check-bench: check-gcc $(VENV)/installed ## The benchmark's own tests, which judge no timing
	NNPOOL_BENCH=$(abspath $(GCC_TREE))/bench/nnpool_bench $(VENV)/bin/pytest -q bench

# This tree has neither OpenMP nor OpenCL. Clang compiles their code in the sanitizers' tree.
check-clang: peers ## Everything builds with clang, warnings as errors
	@scripts/need.sh $(CLANG_PACKAGES)
	$(call build,$(TREES)/clang,$(CLANG) $(STRICT) $(WITH_BENCH) -DNNPOOL_OPENMP=OFF \
		-DNNPOOL_OPENCL=OFF)

check-no-openmp: check-clang ## The C tests pass in a build without OpenMP
	! nm --dynamic --undefined-only $(TREES)/clang/libnnpool.so | grep -E ' (omp_|GOMP_|__kmpc_)'
	$(call run_ctest,$(TREES)/clang) --exclude-regex '^($(LONG_TESTS))$$'

check-freestanding: ## The core needs no C library and has no mutable globals
	@scripts/need.sh gcc cmake
	$(call build,$(TREES)/freestanding,$(GCC) -DNNPOOL_WERROR=ON -DNNPOOL_FREESTANDING=ON \
		-DCMAKE_C_FLAGS=-fno-pie -DCMAKE_EXE_LINKER_FLAGS=-no-pie)
	scripts/check-symbols.sh freestanding $(TREES)/freestanding/libnnpool.a

# every_sum tries values, not addresses, and would take minutes here. The model report has no C, and
# its tests start programs that cannot take a preloaded runtime.
check-sanitizers: $(VENV)/installed ## All host tests under ASan and UBSan
	@scripts/need.sh $(CLANG_PACKAGES) libclang-rt-19-dev
	$(call build,$(TREES)/sanitizers,$(CLANG) $(STRICT) $(WITH_PYTHON) -DCMAKE_BUILD_TYPE=None \
		-DCMAKE_C_FLAGS='$(SANITIZE)' -DNNPOOL_FUZZ=ON)
	$(SANITIZER_STATUS) $(call run_ctest,$(TREES)/sanitizers) --label-exclude opencl \
		--exclude-regex '^(every_sum|kernels|$(LONG_TESTS))$$'
	$(SANITIZER_STATUS) $(TREES)/sanitizers/tests/runner/kernel_runner --count $(SANITIZED_PROBLEMS)
	$(SANITIZER_STATUS) $(call run_pytest,$(TREES)/sanitizers,tests --ignore=tests/docs $(IN_PROCESS:%=--ignore=%))
	$(ASAN_PYTHON) $(call run_pytest,$(TREES)/sanitizers,$(IN_PROCESS) --ignore=tests/python/report)

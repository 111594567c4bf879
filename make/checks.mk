# What the parts of `make check` share. Each file in this folder adds its parts to these lists, and
# parts share build trees where they can.

CHECKS :=
FULL_CHECKS :=

# `make test` and check-long run these, so only `make check-full` repeats them in other builds.
LONG_TESTS ?= every_sum|general|huge|stack
check-full: export LONG_TESTS = none

# Each instruction set's wrappers, and the finishes built on them. The formulas are slow to emulate.
SIMD_TESTS ?= wrappers_.*|dialect_table
SIMD_TEST_PROGRAMS ?= test_wrappers test_dialect_table
check-full: export SIMD_TESTS = wrappers_.*|dialect_table|formulas
check-full: export SIMD_TEST_PROGRAMS = test_wrappers test_dialect_table test_formulas

# check-gcc builds every instruction set. In CI the other trees for this CPU leave out those that
# they would only compile again, and AVX-512 is as much code as all the rest.
SPARE_ISAS ?= avx512
check-full: export SPARE_ISAS =
# Trees that are there to be run also leave out what this CPU lacks.
UNRUNNABLE_ISAS := $(shell grep -qsw avx512vbmi /proc/cpuinfo || echo avx512)
UNSANITIZED_ISAS = $(or $(SPARE_ISAS),$(UNRUNNABLE_ISAS))

TREES := $(BUILD)/check
# In CI `make test` has already built the same objects, with warnings as errors.
GCC_TREE := $(if $(CI),$(BUILD),$(TREES)/gcc)
STRICT := -DNNPOOL_WERROR=ON -DNNPOOL_TESTS=ON
GCC := -DCMAKE_C_COMPILER=gcc
CLANG := -DCMAKE_C_COMPILER=clang-19

AARCH64_PACKAGES := gcc-aarch64-linux-gnu libc6-dev-arm64-cross cmake python3 qemu-user
ARMV7_PACKAGES := gcc-arm-linux-gnueabihf libc6-dev-armhf-cross cmake python3 qemu-user
FOREIGN := $(abspath $(PEERS))/debian
CORTEX_A53 := qemu-aarch64 -cpu cortex-a53 -L /usr/aarch64-linux-gnu
CORTEX_A8 := qemu-arm -cpu cortex-a8 -L /usr/arm-linux-gnueabihf

# $(call cross_options,TOOLCHAIN,DEBIAN_ARCHITECTURE) and $(call cross_build,the same,TARGETS)
cross_options = --toolchain $(CURDIR)/cmake/toolchains/$1-linux.cmake $(STRICT) -DNNPOOL_CLI=OFF \
	-DNNPOOL_SHARED=OFF -DCMAKE_PREFIX_PATH=$(FOREIGN)/$2/usr
cross_build = $(call build,$(TREES)/$1,$(cross_options)) --target $3

$(FOREIGN)/%/cmocka:
	scripts/need-foreign.sh $* $(@D) libcmocka0 libcmocka-dev
	@touch $@

# The NEON kernels, under qemu-user.

NEON_CHECKS := check-aarch64 check-armv7 check-neon-tidy
CHECKS += $(NEON_CHECKS)
FULL_CHECKS += check-neon-modes
.PHONY: $(NEON_CHECKS) check-neon-modes

NEON_PROBLEMS ?= 150
NEON_TESTS ?= choices|opencl_loader|recorded|threads|$(SIMD_TESTS)
NEON_TEST_PROGRAMS = kernel_runner recorded_runner test_choices test_threads test_float_modes \
	test_opencl_loader $(SIMD_TEST_PROGRAMS)
WITHOUT_NEON := qemu-arm -cpu cortex-a9,neon=off -L /usr/arm-linux-gnueabihf

# $(call test_neon,TOOLCHAIN,EMULATOR). Naming a kernel makes the test fail if NEON is not in use.
define test_neon
$2 $(TREES)/$1/tests/runner/kernel_runner --kernel neon-small_window --count 1
$2 $(TREES)/$1/tests/runner/kernel_runner --count $(NEON_PROBLEMS)
$(call run_ctest,$(TREES)/$1) --tests-regex '^($(NEON_TESTS))$$'
endef

check-aarch64: $(FOREIGN)/arm64/cmocka ## The wrapper, kernel, choice, golden, thread and OpenCL loader tests on an emulated Cortex-A53
	@scripts/need.sh $(AARCH64_PACKAGES)
	$(call cross_build,aarch64,arm64,$(NEON_TEST_PROGRAMS))
	$(call test_neon,aarch64,$(CORTEX_A53))

check-armv7: $(FOREIGN)/armhf/cmocka ## The same on a Cortex-A8, and the same binaries without NEON
	@scripts/need.sh $(ARMV7_PACKAGES)
	$(call cross_build,armv7,armhf,$(NEON_TEST_PROGRAMS))
	$(call test_neon,armv7,$(CORTEX_A8))
	$(WITHOUT_NEON) $(TREES)/armv7/tests/runner/kernel_runner --count 20
	$(WITHOUT_NEON) $(TREES)/armv7/tests/recorded/recorded_runner

check-neon-modes: ## Not in CI: the caller's float modes on both, which QEMU emulates slowly
	$(MAKE) check-aarch64 check-armv7 NEON_TESTS=float_modes NEON_PROBLEMS=1

# $(call tidy_neon,FLAGS)
tidy_neon = $(call tidy_simd,neon,$1,src/cpu/frame/frame.c src/cpu/detect.c)
check-neon-tidy: ## clang-tidy on the NEON wrappers
	@scripts/need.sh $(AARCH64_PACKAGES) $(ARMV7_PACKAGES) clang-tidy-19
	$(call tidy_neon,--target=aarch64-linux-gnu)
	$(call tidy_neon,--target=arm-linux-gnueabihf -march=armv7-a -mfpu=neon)

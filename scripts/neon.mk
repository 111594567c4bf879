# The NEON checks and benchmark, included by the Makefile. They run under qemu-user.

NEON_CHECKS := check-aarch64 check-armv7 check-32-bit check-neon-tidy
CHECKS += $(NEON_CHECKS)
FULL_CHECKS += check-neon-modes
.PHONY: $(NEON_CHECKS) check-neon-modes bench-neon

AARCH64_PACKAGES := gcc-aarch64-linux-gnu libc6-dev-arm64-cross cmake python3 qemu-user
ARMV7_PACKAGES := gcc-arm-linux-gnueabihf libc6-dev-armhf-cross cmake python3 qemu-user
FOREIGN := $(abspath $(PEERS))/debian
NEON_PROBLEMS ?= 150
NEON_TESTS ?= recorded|threads
NEON_TEST_PROGRAMS := kernel_runner recorded_runner test_threads test_float_modes
CORTEX_A53 := qemu-aarch64 -cpu cortex-a53 -L /usr/aarch64-linux-gnu
CORTEX_A8 := qemu-arm -cpu cortex-a8 -L /usr/arm-linux-gnueabihf
WITHOUT_NEON := qemu-arm -cpu cortex-a9,neon=off -L /usr/arm-linux-gnueabihf

# $(call cross_options,TOOLCHAIN,DEBIAN_ARCHITECTURE) and $(call cross_build,the same,TARGETS)
cross_options = --toolchain $(CURDIR)/cmake/toolchains/$1-linux.cmake $(STRICT) -DNNPOOL_CLI=OFF \
	-DNNPOOL_SHARED=OFF -DCMAKE_PREFIX_PATH=$(FOREIGN)/$2/usr
cross_build = $(call build,$(TREES)/$1,$(cross_options)) --target $3

# $(call test_neon,TOOLCHAIN,EMULATOR). A kernel that is asked for by name cannot be skipped.
define test_neon
$2 $(TREES)/$1/tests/runner/kernel_runner --kernel neon-direct --count 1
$2 $(TREES)/$1/tests/runner/kernel_runner --count $(NEON_PROBLEMS)
$(call run_ctest,$(TREES)/$1) --tests-regex '^($(NEON_TESTS))$$'
endef

check-aarch64: $(FOREIGN)/arm64/cmocka ## The kernel, golden and thread tests on an emulated Cortex-A53
	@scripts/need.sh $(AARCH64_PACKAGES)
	$(call cross_build,aarch64,arm64,$(NEON_TEST_PROGRAMS))
	$(call test_neon,aarch64,$(CORTEX_A53))

check-armv7: $(FOREIGN)/armhf/cmocka ## The same on a Cortex-A8, and the same binaries without NEON
	@scripts/need.sh $(ARMV7_PACKAGES)
	$(call cross_build,armv7,armhf,$(NEON_TEST_PROGRAMS))
	$(call test_neon,armv7,$(CORTEX_A8))
	$(WITHOUT_NEON) $(TREES)/armv7/tests/runner/kernel_runner --count 20
	$(WITHOUT_NEON) $(TREES)/armv7/tests/recorded/recorded_runner

# A size that wraps around seldom changes a result, so here it stops the program. With its loops
# shared and hardly optimised, the library builds quickly.
STOP_AT_OVERFLOW := -Og -DNNPOOL_INSTRUMENTED -fno-sanitize-recover=all \
	-fsanitize=signed-integer-overflow
BLIND_RUNS ?= 2000
check-full: export BLIND_RUNS = 50000
check-32-bit: $(FOREIGN)/armhf/cmocka ## No size overflows on ARMv7, up to the limits
	@scripts/need.sh $(ARMV7_PACKAGES)
	$(call build,$(TREES)/32-bit,$(call cross_options,armv7,armhf) -DCMAKE_BUILD_TYPE=None \
		-DCMAKE_C_FLAGS='$(STOP_AT_OVERFLOW)') --target test_address_space blind_descriptors
	$(CORTEX_A8) $(TREES)/32-bit/tests/test_address_space
	CMOCKA_TEST_ABORT=1 $(CORTEX_A8) $(TREES)/32-bit/tests/fuzz/blind_descriptors $(BLIND_RUNS)

check-neon-modes: ## Not in CI: the caller's float modes on both, which QEMU emulates slowly
	$(MAKE) check-aarch64 check-armv7 NEON_TESTS=float_modes NEON_PROBLEMS=1

# $(call tidy_neon,FLAGS)
tidy_neon = $(call tidy_simd,neon,$1,src/cpu/frame/frame.c src/cpu/detect.c)
check-neon-tidy: ## clang-tidy on the NEON wrappers
	@scripts/need.sh $(AARCH64_PACKAGES) $(ARMV7_PACKAGES) clang-tidy-19
	$(call tidy_neon,--target=aarch64-linux-gnu)
	$(call tidy_neon,--target=arm-linux-gnueabihf -march=armv7-a -mfpu=neon)

NEON_BENCH := $(TREES)/aarch64/bench-neon
XNNPACK_ARM64 := $(FOREIGN)/arm64/usr/lib/aarch64-linux-gnu
bench-neon: $(FOREIGN)/arm64/cmocka $(FOREIGN)/arm64/xnnpack ## Count AArch64 instructions on the layer list, or LAYERS=file, beside XNNPACK
	@scripts/need.sh gcc libc6-dev $(AARCH64_PACKAGES)
	$(call cross_build,aarch64,arm64,nnpool nnpool_reference)
	@mkdir -p $(NEON_BENCH) $(BUILD)/bench
	$(CC) -O2 -shared -fPIC bench/count/plugin.c -o $(NEON_BENCH)/count.so
	aarch64-linux-gnu-gcc -O2 -Wall -Wextra -Werror -Iinclude -Ibench -Itests/reference \
		-isystem $(FOREIGN)/arm64/usr/include bench/neon/main.c \
		$(addprefix bench/,judge.c layers.c memory.c problem.c contenders/nnpool.c contenders/xnnpack.c) \
		$(TREES)/aarch64/tests/reference/libnnpool_reference.a $(TREES)/aarch64/libnnpool.a \
		-L$(XNNPACK_ARM64) -lXNNPACK -Wl,--disable-new-dtags,-rpath,$(XNNPACK_ARM64) -lm \
		-o $(NEON_BENCH)/count
	python3 bench/neon/report.py --tsv $(BUILD)/bench/neon.tsv -- $(CORTEX_A53) \
		-plugin $(NEON_BENCH)/count.so $(NEON_BENCH)/count "$(or $(LAYERS),bench/layers.tsv)"

$(FOREIGN)/%/cmocka:
	scripts/need-foreign.sh $* $(@D) libcmocka0 libcmocka-dev
	@touch $@

$(FOREIGN)/%/xnnpack:
	scripts/need-foreign.sh $* $(@D) libxnnpack0 libxnnpack-dev libpthreadpool0 libpthreadpool-dev libcpuinfo0
	@touch $@

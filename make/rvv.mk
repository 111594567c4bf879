# The RVV kernels, under qemu-user.

CHECKS += check-rvv
FULL_CHECKS += check-rvv-lengths check-rvv-speed
.PHONY: check-rvv check-rvv-lengths check-rvv-speed rvv-tests

RVV_PACKAGES := clang-19 lld-19 libc6-dev-riscv64-cross libgcc-12-dev-riscv64-cross cmake python3 qemu-user
# Vectors are slow to emulate.
RVV_PROBLEMS ?= 50
check-full: export RVV_PROBLEMS = 150
RVV_TREE := $(TREES)/riscv64
RVV_OPTIONS := --toolchain $(CURDIR)/cmake/toolchains/riscv64-linux.cmake $(STRICT) -DNNPOOL_CLI=OFF \
	-DNNPOOL_SHARED=OFF
RISCV := qemu-riscv64 -L /usr/riscv64-linux-gnu
RVV_ONLY := $(wildcard src/cpu/scalable/*.c)
CROSS_ONLY += $(RVV_ONLY)
# Clang declares each intrinsic where it is first used, and clang-tidy takes those names for ours.
RVV_TIDY_OPTIONS := --checks=-bugprone-reserved-identifier

# $(call rvv_core,BITS). QEMU sets agnostic lanes to all ones, to expose code that reads them.
rvv_core = QEMU_CPU=rv64,v=true,vext_spec=v1.0,vlen=$1,rvv_ta_all_1s=true,rvv_ma_all_1s=true

# $(call test_rvv,BITS). Naming a kernel makes the test fail if RVV is not in use.
define test_rvv
$(rvv_core) $(RISCV) $(RVV_TREE)/tests/runner/kernel_runner --kernel rvv-scalable --count 1
$(rvv_core) $(RISCV) $(RVV_TREE)/tests/runner/kernel_runner --count $(RVV_PROBLEMS)
$(rvv_core) $(call run_ctest,$(RVV_TREE)) --tests-regex '^(choices|recorded|rounding_mode|$(SIMD_TESTS))$$'
endef

rvv-tests:
	@scripts/need.sh $(RVV_PACKAGES)
	$(call build,$(RVV_TREE),$(RVV_OPTIONS)) --target kernel_runner recorded_runner test_choices \
		test_rounding_mode $(SIMD_TEST_PROGRAMS)

check-rvv: rvv-tests ## The wrapper, kernel, choice and golden tests on RISC-V with 256-bit vectors, the same binaries without, and clang-tidy
	@scripts/need.sh clang-tidy-19
	$(call test_rvv,256)
	QEMU_CPU=rv64,v=false $(RISCV) $(RVV_TREE)/tests/runner/kernel_runner --count 20
	QEMU_CPU=rv64,v=false $(RISCV) $(RVV_TREE)/tests/recorded/recorded_runner
	$(call tidy_simd,rvv,--target=riscv64-linux-gnu -march=rv64gcv,$(RVV_ONLY) src/cpu/detect.c $(RVV_TIDY_OPTIONS))

check-rvv-lengths: rvv-tests ## Not in CI: the same tests with vectors of 128, 512 and 1,024 bits
	$(call test_rvv,128)
	$(call test_rvv,512)
	$(call test_rvv,1024)

# The OpenCL kernels. See docs/maintaining/testing.md.

CHECKS += check-oclgrind
FULL_CHECKS += check-opencl-shapes check-opencl-programs check-opencl-intel check-gpu-code
.PHONY: try-device check-opencl-shapes check-oclgrind check-opencl-programs check-opencl-intel check-gpu-code

INTEL_OPENCL_VERSION := 2026.2.0
INTEL_OPENCL := $(abspath $(PEERS))/intel-opencl-$(INTEL_OPENCL_VERSION)
PTXAS_VERSION := 12.9.86
PTXAS := $(abspath $(PEERS))/ptxas-$(PTXAS_VERSION)

POCL_CACHE := POCL_CACHE_DIR=$(abspath $(BUILD))/pocl-cache
OCLGRIND_LOG := $(TREES)/oclgrind.log

# Oclgrind 21.10 cannot run inlined or optimised code reliably, and its integer clamp(), min() and
# max() are wrong for a vector with scalar bounds.
OCLGRIND_BUILD := -cl-opt-disable -Dalways_inline=noinline \
	-Dclamp(x,a,b)=clamp(x,(__typeof__(x))(a),(__typeof__(x))(b)) \
	-Dmin(x,a)=min(x,(__typeof__(x))(a)) -Dmax(x,a)=max(x,(__typeof__(x))(a))
# $(call oclgrind,PROGRAM AND ARGUMENTS). It exits with 0 whatever it finds, so its log decides.
oclgrind = oclgrind --data-races --check-api --build-options '$(OCLGRIND_BUILD)' --max-errors 5 \
	--log $(OCLGRIND_LOG) $(GCC_TREE)/tests/opencl/$1 && ! grep . $(OCLGRIND_LOG)

try-device: ## Test and time this machine's OpenCL device, installing nothing; writes build/device-report.txt
	BUILD=$(BUILD) scripts/try-device.sh $(BUILD)/device-report.txt $(BENCH_FLAGS)

GCC_RUNNER := POCL_CACHE_DIR=$(abspath $(GCC_TREE))/pocl-cache $(GCC_TREE)/tests/opencl/opencl_runner

check-opencl-shapes: check-gcc ## Not in CI: the OpenCL kernels, launched as on a large GPU and on two lesser ones
	$(GCC_RUNNER) --as large-gpu --thorough
	$(GCC_RUNNER) --as phone-gpu --kernel opencl-direct
	$(GCC_RUNNER) --as embedded-gpu --kernel chosen --draws 20000

check-oclgrind: check-gcc ## No OpenCL kernel races or strays; a planted over-read is caught
	@scripts/need.sh oclgrind
	@rm -f $(OCLGRIND_LOG)
	! ($(call oclgrind,opencl_over_read)) > /dev/null
	grep -q 'Invalid read of size 1' $(OCLGRIND_LOG)
	$(call oclgrind,opencl_runner --device oclgrind --exact-size --taps 20000 --count 2 --as large-gpu)
	$(call oclgrind,opencl_runner --device oclgrind --exact-size --taps 2000 --count 2 --as cpu)

check-opencl-programs: ## Not in CI: the OpenCL runner on any program that it draws, which takes long
	@scripts/need.sh $(TEST_PACKAGES)
	$(call build,$(BUILD),-DNNPOOL_TESTS=ON)
	$(POCL_CACHE) $(BUILD)/tests/opencl/opencl_runner --every-program --count 100
	$(POCL_CACHE) $(BUILD)/tests/opencl/opencl_runner --every-program --count 100 --as phone-gpu
	$(POCL_CACHE) $(BUILD)/tests/opencl/opencl_recorded

INTEL_RUNNER := OCL_ICD_VENDORS=$(INTEL_OPENCL)/etc/OpenCL/vendors \
	$(BUILD)/tests/opencl/opencl_runner --device intel

check-opencl-intel: ## Not in CI: the OpenCL runner on Intel's CPU driver, launching as on GPUs
	@scripts/need.sh $(TEST_PACKAGES)
	@scripts/need-conda.sh $(INTEL_OPENCL) intel-opencl-rt=$(INTEL_OPENCL_VERSION)
	$(call build,$(BUILD),-DNNPOOL_TESTS=ON) --target opencl_runner
	$(INTEL_RUNNER) --as large-gpu
	$(INTEL_RUNNER) --as phone-gpu

# GPU_CODE_FLAGS may be, for example, --only u8 --keep-ptx build/ptx.
check-gpu-code: ## Not in CI: NVIDIA and Intel GPU code has vector loads, few registers and no spill
	@scripts/need.sh $(TEST_PACKAGES) clang-19 libclc-19 intel-opencl-icd
	@scripts/need-conda.sh $(PTXAS) cuda-nvcc-tools=$(PTXAS_VERSION)
	python3 tests/opencl/planted_faults.py $(PTXAS)/bin/ptxas
	$(call build,$(BUILD),-DNNPOOL_TESTS=ON) --target opencl_gpu_programs
	python3 tests/opencl/machine_code.py $(BUILD)/tests/opencl/opencl_gpu_programs \
		--ptxas $(PTXAS)/bin/ptxas $(GPU_CODE_FLAGS)

# The OpenCL checks and benchmark, included by the Makefile. docs/opencl.md gives the method.

OPENCL_CHECKS := check-oclgrind check-no-opencl
CHECKS += $(OPENCL_CHECKS)
FULL_CHECKS += check-opencl-programs
.PHONY: $(OPENCL_CHECKS) check-opencl-programs bench-opencl

# A Python whose PyTorch finds the same card adds a comparison with it.
TORCH_PYTHON ?= python3
OPENCL_TSV := $(BUILD)/bench/opencl.tsv
POCL_CACHE := POCL_CACHE_DIR=$(abspath $(BUILD))/pocl-cache
OCLGRIND_LOG := $(TREES)/oclgrind.log

bench-opencl: ## Time the layer list, or LAYERS=file, on an OpenCL device; BENCH_FLAGS=--help for more
	@scripts/need.sh $(BUILD_PACKAGES) $(OPENCL_PACKAGES) python3
	$(call build,$(BUILD)) --target nnpool_bench_opencl
	@rm -f $(OPENCL_TSV)
	$(POCL_CACHE) $(BUILD)/bench/opencl/nnpool_bench_opencl --tsv $(OPENCL_TSV) $(BENCH_FLAGS) \
		"$(or $(LAYERS),bench/layers.tsv)"
	@[ ! -f $(OPENCL_TSV) ] || $(TORCH_PYTHON) bench/opencl/pytorch.py $(OPENCL_TSV)

# Oclgrind 21.10 cannot run inlined or optimised code reliably, and its integer clamp(), min() and
# max() are wrong for a vector with scalar bounds.
OCLGRIND_BUILD := -cl-opt-disable -Dalways_inline=noinline \
	-Dclamp(x,a,b)=clamp(x,(__typeof__(x))(a),(__typeof__(x))(b)) \
	-Dmin(x,a)=min(x,(__typeof__(x))(a)) -Dmax(x,a)=max(x,(__typeof__(x))(a))
# $(call oclgrind,PROGRAM AND ARGUMENTS). It exits with 0 whatever it finds, so its log decides.
oclgrind = oclgrind --data-races --check-api --build-options '$(OCLGRIND_BUILD)' --max-errors 5 \
	--log $(OCLGRIND_LOG) $(GCC_TREE)/tests/opencl/$1 && ! grep . $(OCLGRIND_LOG)

check-oclgrind: check-gcc ## No OpenCL kernel races or strays; a planted over-read is caught
	@scripts/need.sh oclgrind
	@rm -f $(OCLGRIND_LOG)
	! ($(call oclgrind,opencl_over_read)) > /dev/null
	grep -q 'Invalid read of size 1' $(OCLGRIND_LOG)
	$(call oclgrind,opencl_runner --device oclgrind --exact-size --taps 2000 --count 100)

check-no-opencl: check-clang ## Built without OpenCL, the command pools on the CPU and refuses a device
	! readelf --dynamic $(TREES)/clang/nnpool $(TREES)/clang/libnnpool.so | grep OpenCL
	$(TREES)/clang/nnpool info
	$(TREES)/clang/nnpool run examples/chelsea.png $(TREES)/no-opencl.npy --window 2
	$(TREES)/clang/nnpool run examples/chelsea.png $(TREES)/no-opencl.npy --window 2 --device opencl \
		2>&1 | grep 'not in this build'

check-opencl-programs: ## Not in CI: the OpenCL runner on any program that it draws, which takes long
	@scripts/need.sh $(TEST_PACKAGES)
	$(call build,$(BUILD),-DNNPOOL_TESTS=ON)
	$(POCL_CACHE) $(BUILD)/tests/opencl/opencl_runner --every-program --count 1000

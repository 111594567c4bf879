# The OpenCL kernels. docs/opencl.md gives the method.

CHECKS += check-oclgrind
FULL_CHECKS += check-opencl-programs
.PHONY: check-oclgrind check-opencl-programs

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

check-oclgrind: check-gcc ## No OpenCL kernel races or strays; a planted over-read is caught
	@scripts/need.sh oclgrind
	@rm -f $(OCLGRIND_LOG)
	! ($(call oclgrind,opencl_over_read)) > /dev/null
	grep -q 'Invalid read of size 1' $(OCLGRIND_LOG)
	$(call oclgrind,opencl_runner --device oclgrind --exact-size --taps 2000 --count 100)

check-opencl-programs: ## Not in CI: the OpenCL runner on any program that it draws, which takes long
	@scripts/need.sh $(TEST_PACKAGES)
	$(call build,$(BUILD),-DNNPOOL_TESTS=ON)
	$(POCL_CACHE) $(BUILD)/tests/opencl/opencl_runner --every-program --count 1000

# The largest tensors, and sizes that could overflow. See docs/operators.md.

CHECKS += check-32-bit
FULL_CHECKS += check-billions
.PHONY: check-32-bit check-billions

# A size that wraps around seldom changes a result, so here an overflow stops the program. The
# library builds quickly, because its loops are neither specialised nor much optimised.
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

check-billions: check-gcc ## Not in CI: tensors of over 2^31 elements, in 5 GB of memory
	MAKEFLAGS=-s cmake --build $(GCC_TREE) --target test_billions
	$(GCC_TREE)/tests/test_billions

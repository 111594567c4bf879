# Older x86-64 CPUs, under qemu-user.

CHECKS += check-no-avx2
.PHONY: check-no-avx2

WITHOUT_AVX2 := qemu-x86_64 -cpu Penryn
WITHOUT_SSE41 := qemu-x86_64 -cpu Conroe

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

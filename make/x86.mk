# The x86-64 instruction sets beside AVX2. Older CPUs run under qemu-user, and AVX-512 under Bochs.

CHECKS += check-no-avx2 check-x86-tidy
FULL_CHECKS += check-avx512
.PHONY: check-no-avx2 check-x86-tidy check-avx512

WITHOUT_AVX2 := qemu-x86_64 -cpu Penryn
WITHOUT_SSE41 := qemu-x86_64 -cpu Conroe

GUEST_KERNEL := $(FOREIGN)/amd64/vmlinuz
ICE_LAKE := scripts/run-ice-lake.sh $(GUEST_KERNEL)

$(GUEST_KERNEL):
	@scripts/need.sh bochs bochs-term bochsbios vgabios busybox syslinux mtools
	scripts/need-foreign.sh amd64 $(@D) \
		$$(apt-cache depends linux-image-cloud-amd64 | awk '/Depends/ { print $$2 }')
	cp $(@D)/boot/vmlinuz-* $@

# These have code that only AVX-512 compiles.
AVX512_BRANCHES := src/cpu/finish/requantise.c src/cpu/general/stream.c \
	src/cpu/window/narrow_pixels.c src/cpu/window/planar_window.c
CROSS_ONLY += src/cpu/window/narrow_pixels.c

# Penryn has nothing beyond SSE4.1, and Conroe not even that.
pool_photo = $(GCC_TREE)/nnpool run examples/chelsea.png $(TREES)/$1.npy --op avg --window 2

ifeq ($(shell uname -m),x86_64)
check-no-avx2: check-gcc ## The same binaries on emulated CPUs with only SSE4.1, and without it
	@scripts/need.sh qemu-user
	$(WITHOUT_AVX2) $(GCC_TREE)/tests/runner/kernel_runner --count 100
	@mkdir -p $(TREES)
	$(call pool_photo,this-cpu)
	$(WITHOUT_AVX2) $(call pool_photo,penryn) | grep sse41-
	$(WITHOUT_SSE41) $(call pool_photo,conroe) | grep portable
	cmp $(TREES)/this-cpu.npy $(TREES)/penryn.npy
	cmp $(TREES)/this-cpu.npy $(TREES)/conroe.npy

# The wrappers' own test needs a real CPU, as Bochs 2.7 rounds subnormal halves wrongly.
check-avx512: check-gcc $(GUEST_KERNEL) ## Not in CI: the AVX-512 kernels on an emulated Ice Lake
	$(ICE_LAKE) $(GCC_TREE)/tests/runner/kernel_runner --kernel avx512- --count 200
	$(ICE_LAKE) $(GCC_TREE)/tests/test_small_planes '*pixels*'
	$(ICE_LAKE) $(GCC_TREE)/tests/test_stack avx512-
	$(ICE_LAKE) $(GCC_TREE)/tests/test_choices | grep 'avx512: checked'
	$(ICE_LAKE) $(GCC_TREE)/tests/recorded/recorded_runner

check-x86-tidy: ## clang-tidy on the wrappers of AVX-512, SSE4.1 and plain C
	@scripts/need.sh clang-tidy-19
	$(call tidy_simd,avx512,-march=icelake-server,$(AVX512_BRANCHES))
	$(call tidy_simd,sse41,-msse4.1)
	$(call tidy_simd,portable)
else
check-no-avx2 check-avx512 check-x86-tidy:
	@echo '$@: skipped, as this is not an x86-64 machine'
endif

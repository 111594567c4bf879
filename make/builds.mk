# Both compilers, and builds that leave something out.

BUILD_CHECKS := check-gcc check-long check-clang check-no-openmp check-no-opencl check-freestanding
CHECKS += $(BUILD_CHECKS)
.PHONY: $(BUILD_CHECKS)

check-gcc: peers $(VENV)/installed ## Everything builds with the default compiler, warnings as errors
	@scripts/need.sh $(TEST_PACKAGES)
	$(call build,$(GCC_TREE),$(STRICT) $(WITH_BENCH) $(WITH_PYTHON)) \
		--target all nnpool_bench_opencl nnpool_overhead nnpool_proportion nnpool_scaling

check-long: check-gcc ## The host tests that `make test` leaves out: the long ones, and OpenCL's kernels
	$(call run_ctest,$(GCC_TREE)) --label-regex '$(SLOW_LABELS)'

# This tree has neither OpenMP nor OpenCL. Clang compiles their code in the sanitizers' tree.
check-clang: peers ## Everything builds with clang, warnings as errors
	@scripts/need.sh $(CLANG_PACKAGES)
	$(call build,$(TREES)/clang,$(CLANG) $(STRICT) $(WITH_BENCH) -DNNPOOL_OPENMP=OFF \
		-DNNPOOL_OPENCL=OFF -DNNPOOL_WITHOUT_ISAS=$(SPARE_ISAS))

check-no-openmp: check-clang ## The C tests pass in a build without OpenMP
	! nm --dynamic --undefined-only $(TREES)/clang/libnnpool.so | grep -E ' (omp_|GOMP_|__kmpc_)'
	$(call run_ctest,$(TREES)/clang) --exclude-regex '^($(LONG_TESTS))$$'

check-no-opencl: check-clang check-gcc ## Nothing links OpenCL; built without it, the command refuses a device
	! readelf --dynamic $(GCC_TREE)/nnpool $(GCC_TREE)/libnnpool.so | grep OpenCL
	$(TREES)/clang/nnpool info
	$(TREES)/clang/nnpool run examples/chelsea.png $(TREES)/no-opencl.npy --window 2
	$(TREES)/clang/nnpool run examples/chelsea.png $(TREES)/no-opencl.npy --window 2 --device opencl \
		2>&1 | grep 'not in this build'

check-freestanding: ## The core needs no C library, has no mutable globals, and refuses OpenCL
	@scripts/need.sh gcc cmake
	$(call build,$(TREES)/freestanding,$(GCC) -DNNPOOL_WERROR=ON -DNNPOOL_FREESTANDING=ON \
		-DCMAKE_C_FLAGS=-fno-pie -DCMAKE_EXE_LINKER_FLAGS=-no-pie -DNNPOOL_WITHOUT_ISAS=$(SPARE_ISAS))
	scripts/check-symbols.sh freestanding $(TREES)/freestanding/libnnpool.a
	$(call configure,$(TREES)/refused,-DNNPOOL_FREESTANDING=ON -DNNPOOL_OPENCL=ON) 2>&1 | \
		grep 'a freestanding build cannot load'

# Memory errors, undefined behaviour and data races.

CHECKS += check-sanitizers check-threads
.PHONY: check-sanitizers check-threads

SANITIZED_PROBLEMS ?= 300
check-full: export SANITIZED_PROBLEMS = 800

SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all
# ASan ends a process that loads Intel's GPU driver, which check-gpu-code installs.
ONLY_POCL := OCL_ICD_VENDORS=/etc/OpenCL/vendors/pocl.icd
# The command's own failures exit with 1 or 2, so a sanitizer's must not.
SANITIZER_STATUS := ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99:print_stacktrace=1
# These tests load the library into Python, which needs ASan's runtime first and never frees all.
# The shell finds that runtime: make would look before the recipe has installed it.
IN_PROCESS := tests/python tests/peers tests/test_onnx.py
ASAN_PYTHON = ASAN_OPTIONS=detect_leaks=0 \
	LD_PRELOAD=$$(clang-19 -print-file-name=libclang_rt.asan-$$(uname -m).so)

# every_sum tries values, not addresses, and would take minutes here. The model report has no C, and
# its tests start programs that cannot take a preloaded runtime.
check-sanitizers: $(VENV)/installed ## The host tests under ASan and UBSan, but for OpenCL's C tests, the model report's and the manual's
	@scripts/need.sh $(CLANG_PACKAGES) libclang-rt-19-dev
	$(call build,$(TREES)/sanitizers,$(CLANG) $(STRICT) $(WITH_PYTHON) -DCMAKE_BUILD_TYPE=None \
		-DCMAKE_C_FLAGS='$(SANITIZE)' -DNNPOOL_FUZZ=ON -DNNPOOL_WITHOUT_ISAS=$(UNSANITIZED_ISAS))
	$(SANITIZER_STATUS) $(call run_ctest,$(TREES)/sanitizers) --label-exclude opencl \
		--exclude-regex '^(every_sum|kernels|$(LONG_TESTS))$$'
	$(SANITIZER_STATUS) $(TREES)/sanitizers/tests/runner/kernel_runner --count $(SANITIZED_PROBLEMS)
	$(ONLY_POCL) $(SANITIZER_STATUS) $(call run_pytest,$(TREES)/sanitizers,tests --ignore=tests/docs $(IN_PROCESS:%=--ignore=%))
	$(ONLY_POCL) $(ASAN_PYTHON) $(call run_pytest,$(TREES)/sanitizers,$(IN_PROCESS) --ignore=tests/python/report)

SHARING_TEST := TSAN_OPTIONS=halt_on_error=1 $(TREES)/threads/tests/faults/test_sharing

# With gcc, because clang's sanitizer does not see loads and stores of 32 bytes.
check-threads: ## Shared plans and graphs under ThreadSanitizer, which must also catch a planted race
	@scripts/need.sh gcc libc6-dev cmake libcmocka-dev
	$(call build,$(TREES)/threads,$(GCC) $(STRICT) -DNNPOOL_CLI=OFF -DNNPOOL_OPENMP=OFF \
		-DNNPOOL_OPENCL=OFF -DCMAKE_BUILD_TYPE=None -DCMAKE_C_FLAGS='-Og -g1 -fsanitize=thread' \
		-DNNPOOL_WITHOUT_ISAS=$(UNSANITIZED_ISAS)) --target test_sharing
	$(SHARING_TEST)
	$(SHARING_TEST) --race 2>&1 | grep 'SUMMARY: ThreadSanitizer: data race'

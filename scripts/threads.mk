# The check for data races, included by the Makefile.

CHECKS += check-threads
.PHONY: check-threads

SHARING_TEST := TSAN_OPTIONS=halt_on_error=1 $(TREES)/threads/tests/faults/test_sharing

# With gcc, because clang's sanitizer does not see loads and stores of 32 bytes.
check-threads: ## Shared plans and graphs under ThreadSanitizer, which must also catch a planted race
	@scripts/need.sh gcc libc6-dev cmake libcmocka-dev
	$(call build,$(TREES)/threads,$(GCC) $(STRICT) -DNNPOOL_CLI=OFF -DNNPOOL_OPENMP=OFF \
		-DNNPOOL_OPENCL=OFF -DCMAKE_BUILD_TYPE=None -DCMAKE_C_FLAGS='-Og -g1 -fsanitize=thread') \
		--target test_sharing
	$(SHARING_TEST)
	$(SHARING_TEST) --race 2>&1 | grep 'SUMMARY: ThreadSanitizer: data race'

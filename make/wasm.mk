# The WebAssembly kernels, under Node.

CHECKS += check-wasm
.PHONY: check-wasm

WASM_PACKAGES := clang-19 lld-19 wasi-libc libclang-rt-19-dev-wasm32 cmake python3 nodejs
WASM_PROBLEMS ?= 150
WASM_OPTIONS := --toolchain $(CURDIR)/cmake/toolchains/wasm32-wasi.cmake $(STRICT)
NODE := node --no-warnings scripts/run-wasi.mjs
WASM_RUNNER := $(NODE) $(TREES)/wasm/tests/runner/kernel_runner
CROSS_ONLY += tests/runner/platform_wasm.c

# Naming a kernel makes the test fail if the WebAssembly kernels are not in use.
check-wasm: ## The wrapper, kernel, choice and golden tests as WebAssembly under Node, and clang-tidy on its wrappers
	@scripts/need.sh $(WASM_PACKAGES) clang-tidy-19
	$(call build,$(TREES)/wasm,$(WASM_OPTIONS)) --target kernel_runner recorded_runner test_choices \
		$(SIMD_TEST_PROGRAMS)
	$(WASM_RUNNER) --kernel wasm-small_window --count 1
	$(WASM_RUNNER) --count $(WASM_PROBLEMS)
	$(call run_ctest,$(TREES)/wasm) --tests-regex '^(choices|recorded|$(SIMD_TESTS))$$'
	$(call tidy_simd,wasm,--target=wasm32-wasi -msimd128,tests/runner/platform_wasm.c)

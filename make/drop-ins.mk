# The amalgamation. `make test`, check-cortex-m and check-rv32 run the drop-ins' other tests.

CHECKS += check-amalgamation
FULL_CHECKS += check-amalgamation-boards
.PHONY: amalgamation check-amalgamation check-amalgamation-boards

AMALGAMATION := $(BUILD)/amalgamation

amalgamation: ## The CMSIS-NN drop-in and MEAN as two files, in build/amalgamation
	@scripts/need.sh python3
	python3 scripts/amalgamate.py $(AMALGAMATION)

# $(call test_amalgamation,TREE,OPTIONS,FLAGS) runs the drop-ins' tests on it.
test_amalgamation = $(call build,$(TREES)/$1,$2 -DNNPOOL_TEST_AMALGAMATION=ON \
	"-DNNPOOL_AMALGAMATION_FLAGS=$3") --target amalgamation_tests && \
	$(call run_ctest,$(TREES)/$1) --tests-regex ^amalgamated_

check-amalgamation: amalgamation check-m55-gcc $(VENV)/installed ## The amalgamation runs on an M55, is plain C11, and suits C++
	@scripts/need.sh gcc g++ clang-19
	NNPOOL_BUILD=$(abspath $(BUILD)) $(VENV)/bin/pytest -q tests/packaging/check_amalgamation.py
	$(call test_amalgamation,m55-gcc,$(MCU_TESTS),-O2)

check-amalgamation-boards: check-cortex-m check-rv32 ## Not in CI: the amalgamation on each core, by gcc and clang, from -O0 to -ffast-math
	for tree in $(CORE_CHECKS:check-%=%) rv32imc; do \
		for flags in -O0 -Os '-O3;-ffast-math' '-O2;-DNNPOOL_GNU_C=0'; do \
			$(call test_amalgamation,$$tree,$(MCU_TESTS),$$flags) || exit; \
		done; \
	done

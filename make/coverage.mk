# Line coverage.

FULL_CHECKS += coverage
.PHONY: coverage

COVERAGE_FLOOR ?= 95
COVERED := $(TREES)/coverage
COVERAGE_REPORT := $(BUILD)/coverage
# With nothing inlined, a line that no kind of kernel reaches still counts. Counters are slow, so
# only what is reported on has them.
COUNT_LINES := -Og -DNNPOOL_INSTRUMENTED --coverage -fprofile-update=atomic \
	-fprofile-exclude-files="$(CURDIR)/(tests|src/cpu/simd)/"
# These tests reach no further lines: they only try more values.
ADD_NO_LINES := every_sum|huge|planted_bugs|kernels

# $(call require_lines,FOLDER)
require_lines = $(VENV)/bin/gcovr --add-tracefile $(COVERAGE_REPORT)/lines.json --filter $1/ \
	--txt $(COVERAGE_REPORT)/$(notdir $1).txt --print-summary --fail-under-line $(COVERAGE_FLOOR)

# The no_room tests are left out: their limit on file size would cut the counters' files short.
coverage: $(VENV)/installed ## The tests run 95% of the lines in each folder of the core: build/coverage/index.html
	@scripts/need.sh $(TEST_PACKAGES)
	$(call build,$(COVERED),$(GCC) -DNNPOOL_TESTS=ON -DNNPOOL_OPENCL=OFF -DNNPOOL_SHARED=OFF \
		-DCMAKE_BUILD_TYPE=None -DCMAKE_C_FLAGS='$(COUNT_LINES)' \
		-DNNPOOL_WITHOUT_ISAS=$(UNRUNNABLE_ISAS))
	find $(COVERED) -name '*.gcda' -delete
	$(call run_ctest,$(COVERED)) --exclude-regex '^($(ADD_NO_LINES))$$'
	$(COVERED)/tests/runner/kernel_runner --count 300
	$(call run_pytest,$(COVERED),tests/cli --ignore=tests/cli/test_cli_opencl.py -k 'not no_room')
	@mkdir -p $(COVERAGE_REPORT)
	$(VENV)/bin/gcovr $(COVERED) --filter src/ --filter cli/ --gcov-suspicious-hits-threshold 0 \
		--json $(COVERAGE_REPORT)/lines.json --html-details $(COVERAGE_REPORT)/index.html
	$(call require_lines,src/base)
	$(call require_lines,src/problem)
	$(call require_lines,src/plan)
	$(call require_lines,src/cpu)

# Formatting and static analysis.

CHECKS += check-format check-scripts check-tidy
.PHONY: check-format check-scripts check-tidy

# CI has half an hour. `make check-full` goes deeper.
ANALYSER_NODES ?= 50000
check-full: export ANALYSER_NODES = 225000
ANALYSER_LIMIT = -Xclang -analyzer-config -Xclang max-nodes=$(ANALYSER_NODES)

C_FILES = $(shell find include src cli python compat boards tests bench examples -name '*.[ch]' -o -name '*.hpp' -o -name '*.cl')
# $(call tidy_simd,SET,FLAGS[,FILES]) checks a set's wrappers through one file that includes them.
tidy_simd = clang-tidy-19 --quiet src/cpu/finish/formulas.c $3 -- $2 -std=c11 -Wall -Wextra $(ANALYSER_LIMIT) \
	-fno-caret-diagnostics -Isrc -Iinclude -DNNPOOL_HOSTED=1 '-DNNPOOL_SIMD_HEADER="cpu/simd/$1.h"'

check-format: ## clang-format on all C and OpenCL C
	@scripts/need.sh clang-format-19
	@echo clang-format-19 && clang-format-19 --dry-run --Werror $(C_FILES)

check-scripts: $(VENV)/installed ## ruff on all Python, mypy on the typed part, and shellcheck
	@scripts/need.sh shellcheck
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy
	shellcheck scripts/*.sh boards/*.sh tests/firmware/*.sh .ci/run

check-tidy: peers $(VENV)/installed ## clang-tidy on all C
	@scripts/need.sh $(CLANG_PACKAGES) clang-tidy-19
	$(call configure,$(TREES)/tidy,$(CLANG) $(STRICT) $(WITH_BENCH) $(WITH_PYTHON) \
		-DCMAKE_EXPORT_COMPILE_COMMANDS=ON)
	@echo clang-tidy-19 && printf '%s\n' $(filter-out $(CROSS_ONLY),$(filter %.c,$(C_FILES))) | xargs -n 1 -P $(JOBS) \
		clang-tidy-19 -p $(TREES)/tidy --quiet --extra-arg=-fno-caret-diagnostics \
		$(addprefix --extra-arg=,$(ANALYSER_LIMIT))

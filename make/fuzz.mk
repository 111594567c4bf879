# Fuzzing. See docs/maintaining/testing.md.

CHECKS += check-fuzz
FUZZERS := descriptors flags graph npy
.PHONY: check-fuzz fuzz fuzzers $(FUZZERS:%=fuzz-%)

FUZZ_MINUTES ?= 10
FUZZ_TREE := $(TREES)/fuzz
FUZZ_LIMITS := -timeout=20 -malloc_limit_mb=256 -max_len=400 -len_control=0 -print_funcs=0
# Each is a few seconds of work.
SHORT_RUNS := descriptors:8000 flags:50000 graph:20000 npy:50000

# $(call run_fuzzer,TREE,NAME,CORPUS,OPTIONS). An input that fails is left beside the program.
run_fuzzer = mkdir -p $3 && CMOCKA_TEST_ABORT=1 OMP_NUM_THREADS=1 $(SANITIZER_STATUS) \
	$1/tests/fuzz/fuzz_$2 $(FUZZ_LIMITS) -artifact_prefix=$1/tests/fuzz/$2- -print_final_stats=1 \
	$4 $3 $(wildcard tests/fuzz/seeds/$2)

# $(call short_run,NAME RUNS)
define short_run
$(call run_fuzzer,$(TREES)/sanitizers,$(firstword $1),$(TREES)/short-corpus/$(firstword $1),\
	-seed=1 -runs=$(lastword $1) -reload=0 -verbosity=0)

endef

check-fuzz: check-sanitizers ## A short seeded run of each fuzzer, in the sanitizers' tree
	MAKEFLAGS=-s cmake --build $(TREES)/sanitizers --target fuzzers
	rm -rf $(TREES)/short-corpus
	$(foreach run,$(SHORT_RUNS),$(call short_run,$(subst :, ,$(run))))

fuzz: $(FUZZERS:%=fuzz-%) ## Run each fuzzer for FUZZ_MINUTES=10; fuzz-graph and the like run one

fuzzers:
	@scripts/need.sh $(CLANG_PACKAGES) libclang-rt-19-dev
	$(call build,$(FUZZ_TREE),$(CLANG) $(STRICT) -DNNPOOL_FUZZ=ON -DCMAKE_BUILD_TYPE=None \
		-DCMAKE_C_FLAGS='$(SANITIZE) -fsanitize=fuzzer-no-link' \
		-DNNPOOL_WITHOUT_ISAS=$(UNRUNNABLE_ISAS)) --target fuzzers

$(FUZZERS:%=fuzz-%): fuzz-%: fuzzers
	$(call run_fuzzer,$(FUZZ_TREE),$*,$(BUILD)/corpus/$*,-max_total_time=$$((60 * $(FUZZ_MINUTES))))

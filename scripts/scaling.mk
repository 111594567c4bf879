# The scaling studies, included by the Makefile. They need no peers.

STUDY ?= all
.PHONY: bench-scaling

bench-scaling: ## Time nnpool against itself: cliffs, large windows, threads; STUDY=name for one, BENCH_FLAGS=--help for more
	@scripts/need.sh $(BUILD_PACKAGES)
	$(call build,$(BUILD)) --target nnpool_scaling
	$(BUILD)/bench/scaling/nnpool_scaling $(BENCH_FLAGS) $(STUDY) "$(or $(LAYERS),bench/layers.tsv)"

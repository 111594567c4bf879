# docs/recipes.md beside the libraries that it names. They are those of `make bench-jobs`.

FULL_CHECKS += check-recipes
.PHONY: check-recipes bench-recipes

check-recipes: python $(JOB_PEERS)/complete ## Not in CI: the recipes against scikit-image, OpenCV, SciPy, Bottleneck and Dask
	NNPOOL_CLI=$(abspath $(BUILD))/nnpool PYTHONPATH=$(abspath $(BUILD))/python \
		$(JOB_PEERS)/bin/pytest -q tests/docs/test_docs_recipes.py

bench-recipes: python $(JOB_PEERS)/complete ## Time the recipes beside the usual calls
	@$(call run_jobs,$(JOB_PEERS),recipes --rounds 15)

# What was written for release 1.0 still works.

FULL_CHECKS += check-release-1.0
.PHONY: check-release-1.0

# It includes the other sources, which clang-tidy checks one by one.
CROSS_ONLY += src/core/firmware.c

# Today's library, with release 1.0's manual, examples and reader in place of today's.
MIXED_TREE := $(abspath $(TREES))/release-1.0
FROM_THE_RELEASE := README.md docs examples tests/docs
FROM_TODAY := CMakeLists.txt LICENSE Makefile bench boards cli cmake compat include make python scripts src
RELEASE_CHECK := tests/packaging/check_release_1_0.py

check-release-1.0: export NNPOOL_MIXED_TREE = $(MIXED_TREE)
check-release-1.0: python mcu-tools $(TORCH)/complete ## Not in CI: release 1.0's samples and examples, unchanged, on today's library
	@$(if $(has_history),,echo '$(NO_HISTORY)' >&2 && exit 1)
	@scripts/need.sh $(TEST_PACKAGES)
	rm -rf $(MIXED_TREE) && mkdir -p $(MIXED_TREE)
	git archive $(RELEASE_COMMIT) $(FROM_THE_RELEASE) | tar -x -C $(MIXED_TREE)
	git archive --prefix=include-1.0/ $(RELEASE_COMMIT):include | tar -x -C $(MIXED_TREE)
	ln -s $(abspath $(FROM_TODAY)) $(MIXED_TREE)
	$(call run_pytest,$(BUILD),$(RELEASE_CHECK) -k 'not torch')
	NNPOOL_CLI=$(abspath $(BUILD))/nnpool $(run_torch) -m pytest -q $(RELEASE_CHECK) -k torch

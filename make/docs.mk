# `make test` runs the manual's samples. In those that cross-compile, it checks only the names.

FULL_CHECKS += check-docs
.PHONY: check-docs pictures

check-docs: $(VENV)/installed mcu-tools ## Not in CI: the manual's samples, with its cross builds run too
	@scripts/need.sh $(TEST_PACKAGES) $(AARCH64_PACKAGES) $(WASM_PACKAGES) $(RVV_PACKAGES) \
		gcc-mingw-w64-x86-64-win32
	$(call build,$(BUILD),-DNNPOOL_TESTS=ON $(WITH_PYTHON))
	NNPOOL_DOCS_BUILD=1 $(call run_pytest,$(BUILD),tests/docs)

pictures: python ## Draw the manual's pictures of windows, bins and ties in docs/pictures
	PYTHONPATH=bench:$(BUILD)/python $(VENV)/bin/python scripts/draw_pictures.py docs/pictures

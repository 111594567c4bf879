# Renews tests/choices.txt. The test that checks it runs on the host and in each CPU's check.

.PHONY: record-choices

PRINTED_CHOICES := $(BUILD)/printed-choices.txt

# $(call print_choices,TREE,OPTIONS,EMULATOR) and $(call print_board_choices,CORE,BOARD,OPTIONS)
define print_choices
$(call build,$1,$2) --target test_choices
$3 $1/tests/test_choices --print >> $(PRINTED_CHOICES)
endef
define print_board_choices
$(call build,$(TREES)/$1-gcc,$(call toolchain,$1) $(MCU_TESTS)) --target test_choices
boards/run.sh $2 $(TREES)/$1-gcc/tests/test_choices.elf $3 -append --print >> $(PRINTED_CHOICES)
endef

record-choices: $(FOREIGN)/arm64/cmocka $(GUEST_KERNEL) mcu-tools ## Renew the table from problem to kernel, tests/choices.txt, on every instruction set
	@scripts/need.sh $(TEST_PACKAGES) $(AARCH64_PACKAGES) $(WASM_PACKAGES) $(RVV_PACKAGES)
	@rm -f $(PRINTED_CHOICES)
	$(call print_choices,$(BUILD),-DNNPOOL_TESTS=ON,$(ICE_LAKE))
	$(call print_choices,$(TREES)/aarch64,$(call cross_options,aarch64,arm64),$(CORTEX_A53))
	$(call print_choices,$(TREES)/wasm,$(WASM_OPTIONS),$(NODE))
	$(call print_choices,$(RVV_TREE),$(RVV_OPTIONS),$(call rvv_core,128) $(RISCV))
	$(call print_board_choices,m0,microbit,-global nrf51-soc.sram-size=262144)
	$(call print_board_choices,m4,mps2-an386)
	$(call print_board_choices,m55,mps3-an547)
	python3 tests/record_choices.py tests/choices.txt $(PRINTED_CHOICES)

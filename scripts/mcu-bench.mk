# The CMSIS-NN drop-in's instruction counts, flash and stack. docs/cortex-m.md gives the method.

CHECKS += check-mcu-size
.PHONY: bench-mcu check-mcu-size

MCU_BENCH_PACKAGES := $(BUILD_PACKAGES) gcc-arm-none-eabi libnewlib-arm-none-eabi qemu-system-arm

bench-mcu: ## Count instructions on emulated Cortex-M4 and M55, beside CMSIS-NN's
	@scripts/need.sh $(MCU_BENCH_PACKAGES)
	scripts/mcu-bench.sh count $(BUILD)/bench

check-mcu-size: ## The CMSIS-NN drop-in is right on random shapes, and within its flash and stack
	@scripts/need.sh $(MCU_BENCH_PACKAGES)
	scripts/mcu-bench.sh limits $(BUILD)/bench

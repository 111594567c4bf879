# Firmware for RV32IMC, run bare metal under qemu-system-riscv32. Its size and speed are measured
# with Cortex-M's, in cortex-m.mk.

RV32_CHECKS := check-rv32 check-rv32-firmware check-rv32-tidy
CHECKS += $(RV32_CHECKS)
.PHONY: $(RV32_CHECKS) rv32-tools

RV32_PACKAGES := gcc-riscv64-unknown-elf picolibc-riscv64-unknown-elf qemu-system-misc
RV32_TOOLCHAIN := --toolchain $(CURDIR)/cmake/toolchains/rv32imc.cmake

rv32-tools:
	@scripts/need.sh $(RV32_PACKAGES) binutils cmake python3

check-rv32: rv32-tools ## Kernel and drop-in tests on RV32IMC, by gcc
	$(call build,$(TREES)/rv32imc,$(RV32_TOOLCHAIN) $(MCU_TESTS))
	scripts/check-symbols.sh freestanding $(TREES)/rv32imc/libnnpool.a
	$(call run_ctest,$(TREES)/rv32imc)

check-rv32-firmware: rv32-tools ## examples/firmware boots on RV32IMC
	MAKEFLAGS=-s $(MAKE) -C examples/firmware -j $(JOBS) run CORE=rv32imc \
		WARNINGS='-Wall -Wextra -Werror' OUT=$(abspath $(TREES))/example-rv32imc

check-rv32-tidy: rv32-tools ## clang-tidy on the C that only RV32 compiles
	@scripts/need.sh clang-tidy-19
	clang-tidy-19 --quiet boards/startup.c tests/runner/platform_board.c src/cpu/masked/integer.c -- \
		--target=riscv32-unknown-elf -march=rv32imc -std=c11 -Wall -Wextra -fno-caret-diagnostics \
		-isystem /usr/lib/picolibc/riscv64-unknown-elf/include -Isrc -Iinclude -Iboards \
		$(ANALYSER_LIMIT)

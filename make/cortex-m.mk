# Firmware for Cortex-M, run bare metal under qemu-system-arm.

CORES := m0 m4 m55
MCU_CHECKS := check-cortex-m check-switches check-firmware check-mcu-size check-mcu-tidy
CORE_CHECKS := $(foreach core,$(CORES),check-$(core)-gcc check-$(core)-clang)
CHECKS += $(MCU_CHECKS)
.PHONY: $(MCU_CHECKS) $(CORE_CHECKS) mcu-tools

# The host's clang-tidy cannot parse these.
CORTEX_M_ONLY := $(wildcard boards/*.c tests/firmware/*.c examples/firmware/*.c bench/mcu/*.c) \
	tests/runner/platform_board.c
CROSS_ONLY += $(CORTEX_M_ONLY) $(wildcard src/cpu/masked/*.c)

toolchain = --toolchain $(CURDIR)/cmake/toolchains/cortex-$1.cmake
MCU_TESTS := $(STRICT) -DNNPOOL_TEST_RECORDS=cmsis_nn
MCU_gcc :=
MCU_clang := -DNNPOOL_CLANG=clang-19
INT8_ONLY := -DNNPOOL_OPS=MAX,AVG -DNNPOOL_DTYPES=S8 -DNNPOOL_DIALECTS=TFLITE -DNNPOOL_ERROR_TEXTS=0

mcu-tools:
	@scripts/need.sh gcc-arm-none-eabi libnewlib-arm-none-eabi qemu-system-arm cmake python3 clang-19

check-cortex-m: $(CORE_CHECKS) ## Kernel and CMSIS-NN tests on M0, M4 and M55, by gcc and clang; one is check-m4-gcc

$(CORE_CHECKS): check-%: mcu-tools
	$(call build,$(TREES)/$*,$(call toolchain,$(firstword $(subst -, ,$*))) \
		$(MCU_$(lastword $(subst -, ,$*))) $(MCU_TESTS))
	scripts/check-symbols.sh freestanding $(TREES)/$*/libnnpool.a
	$(call run_ctest,$(TREES)/$*)

check-switches: mcu-tools ## An int8-only build passes, refuses the rest, and links no floats to run
	$(call build,$(TREES)/int8,$(call toolchain,m0) $(MCU_TESTS) $(INT8_ONLY) \
		-DCMAKE_BUILD_TYPE=MinSizeRel) --target kernel_runner test_switches test_stack
	$(call run_ctest,$(TREES)/int8) --tests-regex '^(kernels|switches|stack)$$'
	arm-none-eabi-gcc -mcpu=cortex-m0 -nostartfiles -Wl,--gc-sections,-e,nnpool_run,-u,nnpool_kernels \
		$(TREES)/int8/libnnpool.a -o $(TREES)/int8/run-only.elf
	arm-none-eabi-nm $(TREES)/int8/run-only.elf > $(TREES)/int8/run-only.txt
	grep -q nnpool_scale_sum $(TREES)/int8/run-only.txt
	! grep -E '__aeabi_(c?[df][a-z2]|u?[il]2[df])' $(TREES)/int8/run-only.txt

check-firmware: mcu-tools ## examples/firmware boots, built by its Makefile and by CMake
	for core in $(CORES); do \
		MAKEFLAGS=-s $(MAKE) -C examples/firmware -j $(JOBS) run CORE=$$core \
			WARNINGS='-Wall -Wextra -Werror' OUT=$(abspath $(TREES))/example-$$core || exit; \
	done
	cmake -S examples/firmware -B $(TREES)/example --log-level=WARNING $(call toolchain,m4) \
		-DCMAKE_BUILD_TYPE=MinSizeRel
	MAKEFLAGS=-s cmake --build $(TREES)/example --parallel $(JOBS)
	boards/run.sh mps2-an386 $(TREES)/example/keyword_spotting.elf

MCU_BENCH_PACKAGES := $(BUILD_PACKAGES) gcc-arm-none-eabi libnewlib-arm-none-eabi qemu-system-arm

check-mcu-size: rv32-tools ## The CMSIS-NN drop-in is right on random shapes, and within its flash and stack
	@scripts/need.sh $(MCU_BENCH_PACKAGES)
	scripts/mcu-bench.sh limits $(BUILD)/bench

FULL_CHECKS += check-mcu-builds check-mcu-speed
.PHONY: check-mcu-builds check-mcu-speed
check-mcu-builds: rv32-tools ## The same in every build type on every core
	@scripts/need.sh $(MCU_BENCH_PACKAGES)
	scripts/mcu-bench.sh all-limits $(BUILD)/bench

check-mcu-speed: bench-mcu ## The instruction counts of bench-mcu are within their bounds
	awk -f bench/mcu/bounds.awk bench/mcu/layers.tsv $(BUILD)/bench/mcu.tsv

# $(call tidy_mcu,CPU FLAGS,FILES)
tidy_mcu = printf '%s\n' $2 | xargs -I {} -P $(JOBS) clang-tidy-19 --quiet {} -- --target=arm-none-eabi \
	$1 -std=c11 -Wall -Wextra -fno-caret-diagnostics -isystem /usr/include/newlib -Isrc -Iinclude \
	-Iboards -Icompat/cmsis-nn/include -Icompat/tflite-micro/include \
	-Itests/reference -Itests/runner $(ANALYSER_LIMIT)
MCU_KERNELS := $(wildcard src/cpu/masked/*.c) tests/runner/platform_board.c
check-mcu-tidy: mcu-tools ## clang-tidy on the C that only a Cortex-M compiles
	@scripts/need.sh clang-tidy-19
	@$(call tidy_mcu,-mcpu=cortex-m0,$(MCU_KERNELS))
	@$(call tidy_mcu,-mcpu=cortex-m4 -mfloat-abi=hard,$(sort $(MCU_KERNELS) $(CORTEX_M_ONLY)))
	@$(call tidy_mcu,-mcpu=cortex-m55 -mfloat-abi=hard,$(MCU_KERNELS) compat/cmsis-nn/pool_f32.c)

# $(call flash_bytes,CORE,SWITCHES)
flash_bytes = MAKEFLAGS=-s $(MAKE) -B -C examples/firmware -j $(JOBS) flash CORE=$1 \
	OUT=$(abspath $(TREES))/flash NNPOOL_SWITCHES='$2'
FLASH_ROWS := '' '$(filter-out %TEXTS=0,$(INT8_ONLY))' '$(INT8_ONLY)'
.PHONY: flash-sizes
flash-sizes: mcu-tools ## The flash that planning and running take, as in docs/performance.md
	@for switches in $(FLASH_ROWS); do \
		echo "$${switches:-everything}"; \
		for core in $(CORES); do $(call flash_bytes,$$core,'"$$switches"') || exit; done; \
	done

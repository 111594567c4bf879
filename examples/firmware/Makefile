# `make run` builds the example and boots it under QEMU. CORE is m0, m4, m55 or rv32imc.
CORE ?= m4
OUT ?= build/$(CORE)
NNPOOL := ../..

CPU_m0 := -mcpu=cortex-m0
CPU_m4 := -mcpu=cortex-m4 -mfloat-abi=hard -mfpu=fpv4-sp-d16
CPU_m55 := -mcpu=cortex-m55 -mfloat-abi=hard
CPU_rv32imc := -march=rv32imc -mabi=ilp32
BOARD_m0 := microbit
BOARD_m4 := mps2-an386
BOARD_m55 := mps3-an547
BOARD_rv32imc := riscv32-virt
BOARD := $(or $(BOARD_$(CORE)),$(error CORE must be m0, m4, m55 or rv32imc))

ifeq ($(CORE),rv32imc)
TOOLS := riscv64-unknown-elf-
TARGET_FLAGS := --specs=picolibc.specs
SEMIHOSTING := --oslib=semihost
else
TOOLS := arm-none-eabi-
TARGET_FLAGS := -mthumb
SMALL_LIBC := --specs=nano.specs
SEMIHOSTING := --specs=rdimon.specs
endif

CC := $(TOOLS)gcc
WARNINGS := -Wall -Wextra
CFLAGS := $(CPU_$(CORE)) $(TARGET_FLAGS) -Os $(WARNINGS)
LDFLAGS := -Wl,--gc-sections -nostartfiles $(SMALL_LIBC) $(SEMIHOSTING) \
	-L$(NNPOOL)/boards -T$(BOARD).ld

# This sets NNPOOL_SOURCES and NNPOOL_FLAGS, which are all that nnpool needs of a Makefile.
include $(NNPOOL)/src/firmware.mk
CFLAGS += -I$(NNPOOL)/include -ffunction-sections -fdata-sections
NNPOOL_OBJECTS := $(NNPOOL_SOURCES:$(NNPOOL)/src/%.c=$(OUT)/nnpool/%.o)
NNPOOL_SWITCHES ?= -DNNPOOL_OPS=AVG -DNNPOOL_DTYPES=S8 -DNNPOOL_DIALECTS=TFLITE

$(OUT)/keyword_spotting.elf: main.c $(NNPOOL)/boards/startup.c $(NNPOOL_OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ -o $@

$(OUT)/nnpool/%.o: $(NNPOOL)/src/%.c Makefile
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(NNPOOL_FLAGS) $(NNPOOL_SWITCHES) -MMD -MP -c $< -o $@

-include $(NNPOOL_OBJECTS:.o=.d)

.PHONY: run flash
run: $(OUT)/keyword_spotting.elf
	$(NNPOOL)/boards/run.sh $(BOARD) $<

# The flash of planning and running alone, with all that they call.
flash: $(NNPOOL_OBJECTS)
	$(CC) $(CFLAGS) -nostartfiles $(SMALL_LIBC) \
		-Wl,--gc-sections,-e,nnpool_run,-u,nnpool_plan_init $^ -o $(OUT)/nnpool.elf
	$(TOOLS)size $(OUT)/nnpool.elf | awk 'NR == 2 { print "  $(CORE): " $$1 + $$2 " bytes" }'

# `make run` builds the example and boots it under QEMU. CORE is m0, m4 or m55.
CORE ?= m4
OUT ?= build/$(CORE)
NNPOOL := ../..

CPU_m0 := -mcpu=cortex-m0
CPU_m4 := -mcpu=cortex-m4 -mfloat-abi=hard -mfpu=fpv4-sp-d16
CPU_m55 := -mcpu=cortex-m55 -mfloat-abi=hard
BOARD_m0 := microbit
BOARD_m4 := mps2-an386
BOARD_m55 := mps3-an547
BOARD := $(or $(BOARD_$(CORE)),$(error CORE must be m0, m4 or m55))

CC := arm-none-eabi-gcc
WARNINGS := -Wall -Wextra
CFLAGS := $(CPU_$(CORE)) -mthumb -Os $(WARNINGS)
LDFLAGS := -Wl,--gc-sections -nostartfiles --specs=nano.specs --specs=rdimon.specs \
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
	$(CC) $(CFLAGS) -nostartfiles --specs=nano.specs \
		-Wl,--gc-sections,-e,nnpool_run,-u,nnpool_plan_init $^ -o $(OUT)/nnpool.elf
	arm-none-eabi-size $(OUT)/nnpool.elf | awk 'NR == 2 { print "  $(CORE): " $$1 + $$2 " bytes" }'

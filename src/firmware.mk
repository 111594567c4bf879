# What a Makefile needs to compile nnpool for a microcontroller. Set NNPOOL to the folder that holds
# this library, include this file, and compile NNPOOL_SOURCES with NNPOOL_FLAGS.
NNPOOL_FOLDERS := base problem cpu cpu/portable cpu/masked plan
NNPOOL_SOURCES := $(filter-out %/detect.c,$(wildcard $(NNPOOL_FOLDERS:%=$(NNPOOL)/src/%/*.c)))
NNPOOL_FLAGS := -I$(NNPOOL)/src -I$(NNPOOL)/include \
	-fno-strict-aliasing -fno-fast-math -ffp-contract=off -fno-math-errno

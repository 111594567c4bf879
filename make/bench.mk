# The benchmarks, and the checks on them. docs/maintaining/benchmark.md gives the methods.

CHECKS += check-bench check-overhead check-proportion
.PHONY: bench bench-release bench-chart bench-scaling bench-overhead bench-neon bench-rvv bench-mcu bench-opencl \
	bench-torch bench-torch-calls bench-sweep bench-jobs bench-proportion check-bench check-overhead check-proportion

# ---- Times on this CPU ----

LAYERS ?=
RESULTS ?= $(BUILD)/bench/results.tsv
STUDY ?= all
# PyTorch allocates each output. These keep malloc() from asking the system for it every time, and
# give the runtimes' own memory huge pages too.
QUICK_MALLOC := glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=0x100000000:glibc.malloc.hugetlb=1
serve_runtimes = GLIBC_TUNABLES=$(QUICK_MALLOC) PYTHONPATH=bench:tests OMP_NUM_THREADS=1 \
	$(RUNTIMES)/bin/python -m runtimes

# $(call run_bench,FLAGS)
run_bench = $(BUILD)/bench/nnpool_bench --tsv $(RESULTS) $1 $(BENCH_FLAGS) \
	$(if $(LAYERS),"$(LAYERS)",bench/layers.tsv bench/odd-layers.tsv bench/operators.tsv)

RELEASE_COMMIT := 4050727f2e770760ede1cb3edbf0cd8057162b61
RELEASE_TREE := $(BUILD)/release-1.0
RELEASE_LIBRARY := $(RELEASE_TREE)/build/libnnpool.so
has_history = $(shell git cat-file -e $(RELEASE_COMMIT) 2> /dev/null && echo yes)
NO_HISTORY := Release 1.0 is built from the git history, and commit $(RELEASE_COMMIT) is not here. \
	Use a full clone, or run git fetch --unshallow.

bench: peers $(RUNTIMES)/complete ## Time the three layer lists, or LAYERS=file, beside the peers, release 1.0 and the floor; BENCH_FLAGS=--help for more
	@$(if $(has_history),$(MAKE) --silent $(RELEASE_LIBRARY),echo '$(NO_HISTORY) Going on without it.')
	$(call build,$(BUILD),$(WITH_BENCH))
	$(call run_bench,--runtimes '$(serve_runtimes)' $(if $(has_history),--release $(RELEASE_LIBRARY)))

bench-release: $(RELEASE_LIBRARY) peers ## The same, sooner: only beside release 1.0 and the floor; BENCH_FLAGS='--isa sse41' caps both
	$(call build,$(BUILD),$(WITH_BENCH)) --target nnpool_bench
	$(call run_bench,--no-peers --release $(RELEASE_LIBRARY))

$(RELEASE_LIBRARY):
	@$(if $(has_history),,echo '$(NO_HISTORY)' >&2 && exit 1)
	@scripts/need.sh $(BUILD_PACKAGES)
	mkdir -p $(RELEASE_TREE)/source
	git archive $(RELEASE_COMMIT) | tar -x -C $(RELEASE_TREE)/source
	cmake -S $(RELEASE_TREE)/source -B $(@D) --log-level=WARNING -DNNPOOL_CLI=OFF -DNNPOOL_OPENCL=OFF \
		-DNNPOOL_OPENMP=OFF
	MAKEFLAGS=-s cmake --build $(@D) --parallel $(JOBS) --target nnpool_shared

.PHONY: bench-random bench-windows
RANDOM_LAYERS := $(BUILD)/bench/random-layers.tsv
RANDOM_RESULTS := $(BUILD)/bench/random.tsv
WINDOWS_RESULTS := $(BUILD)/bench/windows.tsv
# $(call run_beside_peers,LIST,RESULTS)
run_beside_peers = $(BUILD)/bench/nnpool_bench --tsv $2 --runtimes '$(serve_runtimes)' $(BENCH_FLAGS) $1

bench-random: peers $(RUNTIMES)/complete ## Time random layers beside the peers; SEED=1 and COUNT=60 choose them
	@scripts/need.sh python3
	$(call build,$(BUILD),$(WITH_BENCH)) --target nnpool_bench
	python3 bench/draw_layers.py --seed $(SEED) --count $(or $(COUNT),60) > $(RANDOM_LAYERS)
	$(call run_beside_peers,$(RANDOM_LAYERS),$(RANDOM_RESULTS))

bench-windows: peers $(RUNTIMES)/complete ## Time windows from 3x3 to 31x31 on one image, beside the peers
	$(call build,$(BUILD),$(WITH_BENCH)) --target nnpool_bench
	$(call run_beside_peers,bench/windows.tsv,$(WINDOWS_RESULTS))

bench-chart: ## Draw the charts in docs/pictures from the last bench, bench-random and bench-windows, and print their tables
	@scripts/need.sh python3
	@PYTHONPATH=bench python3 -m chart "$(RESULTS)" $(RANDOM_RESULTS) $(WINDOWS_RESULTS) docs/pictures

bench-scaling: ## Time nnpool against itself: cliffs, large windows, threads; STUDY=name for one, BENCH_FLAGS=--help for more
	@scripts/need.sh $(BUILD_PACKAGES)
	$(call build,$(BUILD)) --target nnpool_scaling
	$(BUILD)/bench/scaling/nnpool_scaling $(BENCH_FLAGS) $(STUDY) "$(or $(LAYERS),bench/layers.tsv)"

SEED ?= 1
bench-sweep: python ## Time random problems beside a copy; SEED=1 and COUNT=500 choose them
	PYTHONPATH=$(BUILD)/python $(VENV)/bin/python bench/sweep.py --seed $(SEED) --count $(or $(COUNT),500)

JOB_PEERS := $(abspath $(PEERS))/numpy-jobs
# $(call run_jobs,ENVIRONMENT,TABLE)
run_jobs = GLIBC_TUNABLES=$(QUICK_MALLOC) PYTHONPATH=bench:$(BUILD)/python OMP_NUM_THREADS=1 \
	NNPOOL_LIBRARY=$(BUILD)/libnnpool.so $1/bin/python -m jobs $2 $(BENCH_FLAGS)

bench-jobs: python $(JOB_PEERS)/complete $(RUNTIMES)/complete ## Time filters and block reduction beside OpenCV, SciPy and others; BENCH_FLAGS='--only u8,lp' for some
	@$(call run_jobs,$(JOB_PEERS),filters)
	@$(call run_jobs,$(JOB_PEERS),pairs)
	@$(call run_jobs,$(RUNTIMES),pytorch)

$(JOB_PEERS)/complete: bench/jobs/requirements.txt
	@scripts/need.sh python3-venv
	python3 -m venv $(JOB_PEERS)
	$(JOB_PEERS)/bin/pip install --quiet --disable-pip-version-check --requirement $<
	@touch $@

check-bench: check-gcc $(VENV)/installed ## The benchmark's own tests, which judge no timing
	NNPOOL_BENCH=$(abspath $(GCC_TREE))/bench/nnpool_bench PYTHONPATH=$(abspath $(GCC_TREE))/python \
		NNPOOL_LIBRARY=$(abspath $(GCC_TREE))/libnnpool.so $(VENV)/bin/pytest -q bench

# ---- Instructions, counted under QEMU ----

MOST_OVERHEAD := 250
COUNTER := $(BUILD)/bench/count.so

$(COUNTER): bench/count/plugin.c
	@scripts/need.sh gcc libc6-dev
	@mkdir -p $(@D)
	$(CC) -O2 -shared -fPIC $< -o $@

# $(call count_overhead,TREE[,LIMIT])
define count_overhead
@scripts/need.sh qemu-user
qemu-x86_64 -cpu max -plugin $(COUNTER) $1/bench/overhead/nnpool_overhead 2> $1/overhead.log || \
	{ cat $1/overhead.log && exit 1; }
@awk -v limit=$2 -f bench/overhead/report.awk $1/overhead.log
endef

PROPORTION_PROBLEMS := 400
# $(call count_proportion,TREE,FLAGS)
count_proportion = python3 bench/proportion/judge.py --count $(PROPORTION_PROBLEMS) $2 -- \
	qemu-x86_64 -cpu max -plugin $(COUNTER) $1/bench/proportion/nnpool_proportion

ifeq ($(shell uname -m),x86_64)
bench-overhead: $(COUNTER) ## Count the instructions of nnpool_run() on two output pixels, with AVX2
	@scripts/need.sh $(BUILD_PACKAGES)
	$(call build,$(BUILD)) --target nnpool_overhead
	$(call count_overhead,$(BUILD))

check-overhead: check-gcc $(COUNTER) ## With channels last, those counts are at most 250
	$(call count_overhead,$(GCC_TREE),$(MOST_OVERHEAD))

bench-proportion: $(COUNTER) ## Count the instructions for each element of random problems; SEED and COUNT choose them
	@scripts/need.sh $(BUILD_PACKAGES) python3 qemu-user
	$(call build,$(BUILD)) --target nnpool_proportion
	$(call count_proportion,$(BUILD),--isa avx2 --seed $(SEED) $(if $(COUNT),--count $(COUNT)) $(BENCH_FLAGS))

check-proportion: check-gcc $(COUNTER) ## Those counts stay under their bounds, which a tap-by-tap kernel breaks
	@scripts/need.sh python3 qemu-user
	$(call count_proportion,$(GCC_TREE),--isa avx2)
	$(call count_proportion,$(GCC_TREE),--isa portable)
	$(call count_proportion,$(GCC_TREE),--isa portable --kernel portable) 2>&1 | grep -A 1 '^Over the bound'
else
bench-overhead check-overhead bench-proportion check-proportion:
	@echo '$@: skipped, as this is not an x86-64 machine'
endif

NEON_BENCH := $(TREES)/aarch64/bench-neon
XNNPACK_ARM64 := $(FOREIGN)/arm64/usr/lib/aarch64-linux-gnu
bench-neon: $(FOREIGN)/arm64/cmocka $(FOREIGN)/arm64/xnnpack $(COUNTER) ## Count AArch64 instructions on the layer list, or LAYERS=file, beside XNNPACK
	@scripts/need.sh $(AARCH64_PACKAGES)
	$(call cross_build,aarch64,arm64,nnpool nnpool_reference)
	@mkdir -p $(NEON_BENCH) $(BUILD)/bench
	aarch64-linux-gnu-gcc -O2 -Wall -Wextra -Werror -Iinclude -Ibench -Itests/reference \
		-isystem $(FOREIGN)/arm64/usr/include bench/neon/main.c \
		$(addprefix bench/,judge.c layers.c memory.c problem.c contenders/nnpool.c contenders/xnnpack.c) \
		$(TREES)/aarch64/tests/reference/libnnpool_reference.a $(TREES)/aarch64/libnnpool.a \
		-L$(XNNPACK_ARM64) -lXNNPACK -Wl,--disable-new-dtags,-rpath,$(XNNPACK_ARM64) -lm \
		-o $(NEON_BENCH)/count
	python3 bench/neon/report.py --tsv $(BUILD)/bench/neon.tsv -- $(CORTEX_A53) \
		-plugin $(COUNTER) $(NEON_BENCH)/count "$(or $(LAYERS),bench/layers.tsv)"

# $(call rvv_counter,COMPILER,TREE)
rvv_counter = $1 -O2 -Wall -Wextra -Werror -Iinclude -Ibench -Itests/reference bench/rvv/main.c \
	$(addprefix bench/,judge.c layers.c memory.c problem.c contenders/nnpool.c) \
	$2/tests/reference/libnnpool_reference.a $2/libnnpool.a -lm -o $2/count-layouts
# $(call count_layouts,EMULATOR,TREE,NAME)
count_layouts = $1 -plugin $(COUNTER) $2/count-layouts "$(or $(LAYERS),bench/layers.tsv)" \
	2> $(BUILD)/bench/$3.log || { tail $(BUILD)/bench/$3.log; exit 1; }

bench-rvv: $(FOREIGN)/arm64/cmocka $(COUNTER) ## Count RVV instructions at 128 and 256 bits on the layer list, or LAYERS=file, beside NEON's
	@scripts/need.sh $(AARCH64_PACKAGES) $(RVV_PACKAGES)
	$(call cross_build,aarch64,arm64,nnpool nnpool_reference)
	$(call build,$(RVV_TREE),$(RVV_OPTIONS)) --target nnpool nnpool_reference
	$(call rvv_counter,aarch64-linux-gnu-gcc,$(TREES)/aarch64)
	$(call rvv_counter,clang-19 --target=riscv64-linux-gnu -fuse-ld=lld-19,$(RVV_TREE))
	@mkdir -p $(BUILD)/bench
	$(call count_layouts,$(CORTEX_A53),$(TREES)/aarch64,neon)
	$(call count_layouts,$(call rvv_core,128) $(RISCV),$(RVV_TREE),rvv128)
	$(call count_layouts,$(call rvv_core,256) $(RISCV),$(RVV_TREE),rvv256)
	PYTHONPATH=bench python3 -m rvv.report --tsv $(BUILD)/bench/rvv.tsv \
		$(addprefix $(BUILD)/bench/,neon.log rvv128.log rvv256.log)

check-rvv-speed: bench-rvv ## Not in CI: those counts, and the instructions for each element of random problems, stay under their bounds
	$(call build,$(RVV_TREE),$(RVV_OPTIONS)) --target nnpool_proportion
	$(call rvv_core,128) python3 bench/proportion/judge.py --count $(PROPORTION_PROBLEMS) --isa rvv -- \
		$(RISCV) -plugin $(COUNTER) $(RVV_TREE)/bench/proportion/nnpool_proportion

$(FOREIGN)/%/xnnpack:
	scripts/need-foreign.sh $* $(@D) libxnnpack0 libxnnpack-dev libpthreadpool0 libpthreadpool-dev libcpuinfo0
	@touch $@

bench-mcu: rv32-tools ## Count instructions on emulated Cortex-M, beside CMSIS-NN's, and on RV32IMC
	@scripts/need.sh $(MCU_BENCH_PACKAGES)
	scripts/mcu-bench.sh count $(BUILD)/bench

# ---- Times on OpenCL devices, and of whole models ----

# A Python whose PyTorch finds the same card adds a comparison with it.
TORCH_PYTHON ?= python3
OPENCL_TSV := $(BUILD)/bench/opencl.tsv
bench-opencl: ## Time the layer list, or LAYERS=file, on an OpenCL device; BENCH_FLAGS=--help for more
	@scripts/need.sh $(BUILD_PACKAGES) $(OPENCL_PACKAGES) python3
	$(call build,$(BUILD)) --target nnpool_bench_opencl
	@rm -f $(OPENCL_TSV)
	$(POCL_CACHE) $(BUILD)/bench/opencl/nnpool_bench_opencl --tsv $(OPENCL_TSV) $(BENCH_FLAGS) \
		"$(or $(LAYERS),bench/layers.tsv)"
	@[ ! -f $(OPENCL_TSV) ] || $(TORCH_PYTHON) bench/opencl/pytorch.py $(OPENCL_TSV)

bench-torch: python $(TORCH)/complete ## Time torchvision's models with and without nnpool; BENCH_FLAGS=--help for more
	$(run_torch) bench/torch_models.py $(BENCH_FLAGS)

bench-torch-calls: python $(TORCH)/complete ## Time random PyTorch calls with and without nnpool; SEED=1 and COUNT=1000 choose them
	$(run_torch) bench/torch_calls.py --seed $(SEED) --count $(or $(COUNT),1000) $(BENCH_FLAGS)

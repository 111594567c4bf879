# Installing, and the checks on what other projects depend on.

CHECKS += check-abi check-exports check-headers check-size check-man
FULL_CHECKS += check-packages check-windows
.PHONY: install record-abi abi-library check-abi check-exports check-headers check-size check-man \
	check-packages check-windows

CROSS_ONLY += tests/runner/platform_windows.c

PREFIX ?= /usr/local
MAX_LIBRARY_BYTES := 1500000
PUBLIC_HEADERS := $(wildcard include/nnpool/*.h compat/*/include/nnpool/*.h)
HEADER_WARNINGS := -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wundef -Wcast-qual -Werror
run_baseline = python3 abi/baseline.py $1 $(TREES)/abi/libnnpool.so include/nnpool abi
# $(call compile_alone,COMPILER AND FLAGS,HEADERS) includes each twice, which tries its guard.
compile_alone = for header in $2; do echo 'extern int not_empty;' | \
	$1 $(HEADER_WARNINGS) -fsyntax-only -include $$header -include $$header - || exit; done

install: all ## Install under PREFIX=/usr/local, or stage that under DESTDIR=folder
	cmake --install $(BUILD) --prefix "$(PREFIX)"

# The vector kernels define nothing public, and would take most of the time.
abi-library:
	@scripts/need.sh gcc libc6-dev cmake python3 abigail-tools
	$(call build,$(TREES)/abi,$(GCC) -DCMAKE_BUILD_TYPE=Debug -DNNPOOL_SIMD=OFF -DNNPOOL_CLI=OFF \
		-DNNPOOL_WITHOUT_ISAS=portable) --target nnpool_shared

ifeq ($(shell uname -m),x86_64)
check-abi: abi-library $(VENV)/installed ## Against the baseline in abi/, the interface has only grown
	$(call run_baseline,check)
	$(VENV)/bin/pytest -q tests/packaging/check_baseline.py

record-abi: check-abi ## At a release, renew that baseline if the check passes
	$(call run_baseline,record)

check-size: check-gcc ## The stripped shared library is under 1,500,000 bytes
	@mkdir -p $(TREES)
	strip -o $(TREES)/stripped.so $(GCC_TREE)/libnnpool.so
	bytes=$$(wc -c < $(TREES)/stripped.so) && echo "$$bytes bytes" && [ "$$bytes" -lt $(MAX_LIBRARY_BYTES) ]
else
check-abi record-abi check-size:
	@echo '$@: skipped, as this is not an x86-64 machine'
endif

check-exports: check-gcc ## The libraries define only nnpool_ symbols
	scripts/check-symbols.sh exports $(GCC_TREE)/libnnpool.so
	scripts/check-symbols.sh exports $(GCC_TREE)/libnnpool.a

check-headers: ## Each public header compiles alone as C11 and C++11, and has no implicit padding
	@scripts/need.sh gcc g++ clang-19
	$(call compile_alone,gcc -x c -std=c11 -Wstrict-prototypes,$(PUBLIC_HEADERS))
	$(call compile_alone,clang-19 -x c -std=c11 -Wstrict-prototypes,$(PUBLIC_HEADERS))
	$(call compile_alone,g++ -x c++ -std=c++11 -Wold-style-cast,$(PUBLIC_HEADERS))
	$(call compile_alone,clang-19 -x c++ -std=c++11 -Wold-style-cast,$(PUBLIC_HEADERS))
	$(call compile_alone,clang-19 -x c -ffreestanding -Wpadded --target=aarch64-none-elf,include/nnpool/*.h)
	$(call compile_alone,clang-19 -x c -ffreestanding -Wpadded --target=arm-none-eabi,include/nnpool/*.h)

check-man: ## The man page passes mandoc's lint
	@scripts/need.sh mandoc
	mandoc -T lint -W style cli/nnpool.1

check-packages: all $(VENV)/installed ## Not in CI: install, and use the library from outside the tree in each way
	@scripts/need.sh g++ git pkg-config python3-dev
	NNPOOL_BUILD=$(abspath $(BUILD)) $(VENV)/bin/pytest -q \
		$(addprefix tests/packaging/check_,installed.py embedded.py python.py)

check-windows: $(VENV)/installed ## Not in CI: cross-build with MinGW, and run the kernel tests and consumers under Wine
	@scripts/need.sh cmake gcc-mingw-w64-x86-64-win32 wine wine64
	$(call build,$(TREES)/windows,--toolchain $(CURDIR)/cmake/toolchains/x86_64-windows.cmake $(STRICT))
	NNPOOL_BUILD=$(abspath $(TREES))/windows $(VENV)/bin/pytest -q tests/packaging/check_windows.py

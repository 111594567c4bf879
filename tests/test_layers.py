"""Each folder of C includes only from the folders below it."""

import os
import re
import subprocess
from graphlib import TopologicalSorter
from os.path import normpath
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)

PROBLEM = {"src/base", "src/problem"}
# Lowest first. Each uses those before it, and a family of kernels uses them all.
CPU = [
    "src/cpu",
    *(f"src/cpu/{name}" for name in ("simd", "reduce", "finish", "portable", "frame")),
]
FAMILIES = [
    f"src/cpu/{name}" for name in ("general", "window", "global", "ordered", "masked", "scalable")
]
# Above the plan, only this header shows anything of plans or kernels.
RUN = "src/plan/run.h"

# The folders and single headers that a folder may include, besides its own and the public ones.
ALLOWED = {
    "src/base": set(),
    "src/problem": {"src/base"},
    **{folder: {*PROBLEM, *CPU[:i]} for i, folder in enumerate(CPU)},
    **{folder: {*PROBLEM, *CPU} for folder in FAMILIES},
    "src/plan": {*PROBLEM, "src/cpu", "src/cpu/portable"},
    "src/core": {*PROBLEM, "src/cpu", "src/cpu/portable", "src/cpu/masked", "src/plan"},
    "src/host": {*PROBLEM, RUN},
    "src/compare": {*PROBLEM, RUN, "src/host"},
    "src/opencl/kernels": set(),
    "src/opencl/launch": {*PROBLEM, "src/opencl/kernels"},
    "src/opencl": {*PROBLEM, RUN, "src/host", "src/opencl/launch"},
    "src/graph": {*PROBLEM, RUN, "src/host", "src/opencl"},
    "include/nnpool": set(),
    "cli": set(),
    "python/ext": set(),
    # The drop-in skips the plan, for which a small microcontroller has no room.
    "compat/cmsis-nn": {"src/base", "src/cpu/masked", "compat/common"},
    "compat/cmsis-nn/include/nnpool": set(),
    "compat/common": set(),
    "compat/esp-nn": {"compat/common"},
    "compat/esp-nn/include/nnpool": set(),
    "compat/nnacl": {"compat/common"},
    "compat/st": set(),
    "compat/st/include/nnpool": set(),
    "compat/tflite-micro": {"src/base", "src/cpu/masked"},
    "compat/tflite-micro/include/nnpool": set(),
}


def folder_of(path):
    return path.rpartition("/")[0]


@pytest.fixture(scope="module")
def sources():
    tops = ("include", "src", "cli", "python", "compat")
    paths = (path for top in tops for path in (ROOT / top).rglob("*"))
    return {
        path.relative_to(ROOT).as_posix(): path.read_text()
        for path in paths
        if path.suffix in (".c", ".h", ".cl")
    }


def forbidden_includes(sources):
    """Pairs of a file and a private header. Names are looked up beside the file, and in src."""
    found = set()
    for path, text in sources.items():
        folder = folder_of(path)
        allowed = {folder, "include/nnpool", *ALLOWED[folder]}
        for name in INCLUDE.findall(text):
            headers = {normpath(f"{start}/{name}") for start in (folder, "src")} & sources.keys()
            found |= {
                (path, header) for header in headers if not {header, folder_of(header)} & allowed
            }
    return found


def test_every_folder_has_a_rule(sources):
    assert {folder_of(path) for path in sources} == ALLOWED.keys()


def test_the_rules_allow_no_cycle():
    uses = {
        folder: {folder_of(entry) if entry.endswith(".h") else entry for entry in allowed}
        for folder, allowed in ALLOWED.items()
    }
    assert set(TopologicalSorter(uses).static_order()) == ALLOWED.keys()


def test_the_sources_keep_the_rules(sources):
    assert forbidden_includes(sources) == set()


@pytest.mark.parametrize(
    ("folder", "line", "header"),
    [
        ("src/problem", '#include "plan/run.h"', "src/plan/run.h"),
        ("src/graph", '#include "plan/plan.h"', "src/plan/plan.h"),
        ("src/opencl", "#  include <cpu/kernel.h>", "src/cpu/kernel.h"),
        ("src/cpu/window", '#include "../masked/layer.h"', "src/cpu/masked/layer.h"),
        ("cli", '#include "../src/base/error.h"', "src/base/error.h"),
    ],
)
def test_a_planted_include_is_found(sources, folder, line, header):
    planted = f"{folder}/planted.c"
    assert (planted, header) in forbidden_includes({**sources, planted: line})


def test_the_file_for_old_makefiles_holds_the_firmware_sources(sources):
    make = ["make", "-s", "-f", "src/firmware.mk", "NNPOOL=.", "--eval=all:;echo $(NNPOOL_SOURCES)"]
    listed = subprocess.check_output(make, cwd=ROOT, text=True, env={"PATH": os.environ["PATH"]})
    included = [f"./src/{name}" for name in INCLUDE.findall(sources["src/core/firmware.c"])]
    assert sorted(included) == sorted(listed.split())


def test_the_core_includes_only_freestanding_headers(sources):
    core = ("src/base/", "src/problem/", "src/cpu/", "src/plan/")
    for_hosts = {"src/cpu/detect.c", "src/base/printf_like.h"}
    used = {
        header
        for path, text in sources.items()
        if path.startswith(core) and path not in for_hosts
        for header in re.findall(r"#\s*include\s*<([^>]+)>", text)
    }
    used.remove("string.h")  # Only for a compiler without GNU C, as the next line holds.
    assert [
        path
        for path, text in sources.items()
        if path.startswith(core) and "#include <string.h>" in text
    ] == ["src/base/compiler.h"]
    of_the_compiler = {
        "arm_mve.h",
        "arm_neon.h",
        "immintrin.h",
        "riscv_vector.h",
        "smmintrin.h",
        "wasm_simd128.h",
    }
    assert used - of_the_compiler <= {"float.h", "limits.h", "stdbool.h", "stddef.h", "stdint.h"}

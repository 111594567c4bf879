"""On a library of three functions, the ABI check passes growth and fails each break."""

import subprocess
import sys

import pytest
from consumers import ROOT

TOOL = ROOT / "abi/baseline.py"
HEADER = """
#define NNPOOL_PLAN_BYTES 64
enum { NNPOOL_MAX = 1, NNPOOL_MIN = 2 };
typedef struct nnpool_desc { unsigned struct_size; int op; int dtype; int rank; } nnpool_desc;
typedef struct nnpool_error { int status; } nnpool_error;
typedef struct nnpool_model nnpool_model;
"""
SOURCE = """
#include "include/public.h"
struct nnpool_model { int hidden; };
int nnpool_pool(const nnpool_desc *desc, unsigned long bytes, nnpool_error *error) { return 0; }
int nnpool_finish(nnpool_model *model) { return model->hidden; }
int nnpool_threads(void) { return 1; }
"""
APPENDED = {"int rank;": "int rank; double later;"}
GROWTH = {
    "nothing": {},
    "a function": {"int nnpool_threads": "void nnpool_new(void) {}\nint nnpool_threads"},
    "a constant": {"NNPOOL_MIN = 2": "NNPOOL_MIN = 2, NNPOOL_AVG = 3"},
    "a last field": APPENDED,
    "a private field": {"int hidden;": "double first; int hidden;"},
}
# Each with what the report must name.
BREAKS = {
    "swapped fields": ({"int op; int dtype;": "int dtype; int op;"}, "offset changed"),
    "inserted field": ({"int dtype;": "int early; int dtype;"}, "early"),
    "removed field": ({"int rank;": ""}, "rank"),
    "renamed field": ({"int dtype;": "int type;"}, "dtype"),
    "widened last field": ({"int rank;": "long rank;"}, "rank"),
    "retyped field beside growth": ({"int op;": "float op;", **APPENDED}, "float"),
    "growth without struct_size": ({"int status;": "int status; int index;"}, "index"),
    "removed function": ({"int nnpool_threads(void) { return 1; }": ""}, "nnpool_threads"),
    "changed parameter": ({"unsigned long bytes": "int bytes"}, "parameter 2"),
    "added parameter beside growth": ({"*error)": "*error, int more)", **APPENDED}, "parameter 4"),
    "changed result": ({"int nnpool_threads": "long nnpool_threads"}, "return type"),
    "changed enum": ({"NNPOOL_MIN = 2": "NNPOOL_MIN = 3"}, "NNPOOL_MIN 2"),
    "removed enum": ({", NNPOOL_MIN = 2": ""}, "NNPOOL_MIN 2"),
    "changed macro": ({"BYTES 64": "BYTES 128"}, "NNPOOL_PLAN_BYTES 64"),
}


def run_tool(action, folder, baseline, edits, debug="-g"):
    header, source = HEADER, SOURCE
    for old, new in edits.items():
        assert old in header + source
        header, source = header.replace(old, new), source.replace(old, new)
    (folder / "include").mkdir()
    (folder / "include/public.h").write_text(header)
    (folder / "code.c").write_text(source)
    subprocess.check_call(["cc", debug, "-shared", "-fPIC", "code.c", "-o", "lib.so"], cwd=folder)
    command = [sys.executable, TOOL, action, "lib.so", "include", baseline]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


@pytest.fixture(scope="module")
def baseline(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    run_tool("record", folder, folder, {}).check_returncode()
    return folder


@pytest.mark.parametrize("edits", GROWTH.values(), ids=GROWTH)
def test_growth_passes(tmp_path, baseline, edits):
    done = run_tool("check", tmp_path, baseline, edits)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(("edits", "named"), BREAKS.values(), ids=BREAKS)
def test_a_break_fails(tmp_path, baseline, edits, named):
    done = run_tool("check", tmp_path, baseline, edits)
    assert (done.returncode, done.stderr) == (1, "lib.so breaks the released ABI\n")
    assert named in done.stdout


def test_a_library_without_debug_information_fails(tmp_path, baseline):
    done = run_tool("check", tmp_path, baseline, {}, debug="-g0")
    assert done.returncode == 1
    assert "no debug information" in done.stderr

"""What a project that takes only nnpool_mcu.c and nnpool_mcu.h relies on."""

import re
import shutil

import pytest
from consumers import BUILD, ROOT, run

STRICT = ["-Wall", "-Wextra", "-Werror", "-pedantic-errors"]
WRAP_FLAGS = ROOT / "compat/cmsis-nn/wrap.flags"
LINKS = ROOT / "tests/drop_ins/links"
CMSIS_NN_INCLUDE = ROOT / "compat/cmsis-nn/include"
REPLACED = set(re.findall(r"--wrap=(\w+)", WRAP_FLAGS.read_text()))

PROGRAM = """
#include <stdio.h>
int main(void) {
    const int8_t in[] = {1, 2, 3, 8};
    int8_t max, mean;
    const cmsis_nn_pool_params params = {{1, 1}, {0, 0}, {-128, 127}};
    const cmsis_nn_dims whole = {1, 2, 2, 1}, one = {1, 1, 1, 1};
    const nnpool_reduce_shape shape = {1, 4, 1};
    const nnpool_mean_params doubled = {1 << 30, 2, 0, 0};
    if (arm_max_pool_s8(NULL, &params, &whole, in, &whole, &one, &max) ||
        nnpool_mean_s8(&shape, &doubled, in, &mean))
        return 1;
    printf("%d %d", max, mean);
}
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A folder with the two files, compiled by a compiler that does not claim to be GNU C."""
    folder = tmp_path_factory.mktemp("project")
    for name in ("nnpool_mcu.c", "nnpool_mcu.h"):
        shutil.copy(BUILD / "amalgamation" / name, folder)
    run("clang-19", "-std=c11", "-fgnuc-version=0", *STRICT, "-c", "nnpool_mcu.c", cwd=folder)
    return folder


def prints(project, compiler, headers, *flags):
    (project / "main.c").write_text("".join(f'#include "{name}"\n' for name in headers) + PROGRAM)
    run(*compiler, *STRICT, *flags, "main.c", "-x", "none", "nnpool_mcu.o", cwd=project)
    return run(project / "a.out")


@pytest.mark.parametrize("compiler", [["gcc", "-std=c99"], ["g++", "-std=c++11", "-x", "c++"]])
def test_c_and_cpp_can_call_it(project, compiler):
    assert prints(project, compiler, ["nnpool_mcu.h", "nnpool_mcu.h"]) == "8 7"


@pytest.mark.parametrize("guard", ["ARM_NNFUNCTIONS_H", "_ARM_NNFUNCTIONS_H"])
@pytest.mark.parametrize("step", [1, -1])
def test_the_header_goes_before_or_after_that_of_cmsis_nn(project, tmp_path, step, guard):
    """The stand-in has CMSIS-NN's guard, and types that would clash with a second definition."""
    declarations = (CMSIS_NN_INCLUDE / "nnpool/cmsis_nn.h").read_text()
    stand_in = declarations.replace("NNPOOL_CMSIS_NN_H", guard)
    (tmp_path / "arm_nnfunctions.h").write_text(stand_in)
    headers = ["nnpool_mcu.h", "arm_nnfunctions.h"][::step]
    assert prints(project, ["gcc"], headers, f"-I{tmp_path}") == "8 7"


def test_without_gnu_c_it_uses_no_extension(project):
    lines = run("clang-19", "-std=c11", "-fgnuc-version=0", "-E", "nnpool_mcu.c", cwd=project)
    parts = re.split(r'^# \d+ "(.*)".*$', lines, flags=re.MULTILINE)
    own = "".join(t for name, t in zip(parts[1::2], parts[2::2], strict=True) if "nnpool_" in name)
    assert "arm_avgpool_s8" in own
    words = set(re.findall(r"\b__\w+|\basm\b|\btypeof\b|#\s*pragma(?! clang diagnostic)", own))
    assert not words


def test_its_symbols_are_only_those_of_the_header_and_its_own_loops(project):
    lines = run("nm", "--extern-only", "--defined-only", "nnpool_mcu.o", cwd=project).splitlines()
    defined = {line.split()[-1] for line in lines}
    declared = set(
        re.findall(r"^nnpool_reduce_status (\w+)\(", (project / "nnpool_mcu.h").read_text(), re.M)
    )
    assert {
        name for name in defined if not name.startswith("nnpool_amalgamated_")
    } == REPLACED | declared


def test_it_can_be_wrapped_beside_the_objects_of_cmsis_nn(project):
    sources = ["nnpool_mcu.c", *LINKS.glob("*.c"), f"-I{CMSIS_NN_INCLUDE}"]
    with pytest.raises(AssertionError, match="multiple definition"):
        run("gcc", "nnpool_mcu.o", *sources[1:], cwd=project)
    run("gcc", "-DNNPOOL_WRAP", *sources, f"-Wl,@{WRAP_FLAGS}", cwd=project)
    assert run(project / "a.out") == f"{len(REPLACED)} calls reached nnpool"

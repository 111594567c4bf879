"""Release 1.0's samples and examples run unchanged on today's library.

make/compatibility.mk lays out the tree. `manual`, `names` and `reader` are that release's own.
"""

import os
import sys
from dataclasses import replace
from pathlib import Path

import pytest

MIXED_TREE = Path(os.environ["NNPOOL_MIXED_TREE"])
sys.path.insert(0, str(MIXED_TREE / "tests/docs"))

import manual  # noqa: E402
import names  # noqa: E402
import reader  # noqa: E402

# Output that docs/installing.md lets change: by block, what the page shows and what is accepted.
ALLOWANCES = {
    # A kernel's name.
    "docs/firmware.md:13": ("kernel helium-direct", "kernel helium-..."),
    # Lists that have gained dialects at their end.
    "docs/command-line.md:142": ("torch-qnnpack, onednn\n", "torch-qnnpack, onednn, ...\n"),
    "docs/command-line.md:188": ("torch-qnnpack, onednn\n", "torch-qnnpack, onednn, ...\n"),
    # A report for people, in which each change has gained a condition and a remedy.
    "docs/python.md:194": (
        "1:1x1:1\n    mindspore: divisor: 3.5% of outputs divide by the taps inside the input\n",
        "1:1x1:1, ...\n      remedy: ...\n"
        "    mindspore: divisor: 3.5% of outputs divide by the taps inside the input, ...\n"
        "      remedy: ...\n",
    ),
}
# Other pages build for other systems with CMake alone, so only their options and paths are checked.
CROSS_BUILT_PAGES = {"docs/firmware.md", "docs/cortex-m.md"}


def is_program(block):
    return block.language == "c" and "int main(" in block.text


def needs_torch(block):
    return block.language == "python" and "import torch" in block.text


def runs_without_torch(block):
    runs = is_program(block) or block.language in ("sh", "console", "python", "pycon")
    return runs and not needs_torch(block)


def links_only_the_library(block):
    return is_program(block) and "`cc -Iinclude " in block.after


def pages_with(wanted):
    pages = [page for page in manual.PAGES if any(map(wanted, page.blocks))]
    assert pages
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def with_allowance(block):
    if block.where not in ALLOWANCES:
        return block
    shown, accepted = ALLOWANCES[block.where]
    assert block.text.count(shown) == 1
    return replace(block, text=block.text.replace(shown, accepted))


def run_on_the_shared_library(shell, source, libraries=""):
    flags = f"-I{MIXED_TREE}/include-1.0 -L{reader.TREE} -l:libnnpool.so.1 {libraries}"
    shell.run(f"{reader.compiler_of_the_library()} -std=c11 {source} -o old {flags}")
    return shell.run(f"LD_LIBRARY_PATH={reader.TREE} ./old")


@pytest.fixture(autouse=True)
def makefiles_where_they_are_now(monkeypatch):
    monkeypatch.setattr(names, "make_text", lambda: names.text_of("Makefile", "make/*.mk"))


@pytest.fixture
def shell(tmp_path):
    return reader.Reader(None, tmp_path)


@pages_with(runs_without_torch)
def test_samples(page, shell, monkeypatch):
    monkeypatch.setattr(reader, "RUNS_BUILD_TOOLS", page.name in CROSS_BUILT_PAGES)
    for block in filter(runs_without_torch, page.blocks):
        shell.follow(with_allowance(block))


@pages_with(needs_torch)
def test_torch_samples(page, shell):
    for block in filter(needs_torch, page.blocks):
        shell.follow(block)


@pages_with(links_only_the_library)
def test_samples_built_with_the_old_headers(page, shell):
    for block in map(with_allowance, filter(links_only_the_library, page.blocks)):
        (shell.folder / "example.c").write_text(block.text)
        libraries = "-pthread -lOpenCL" if "-lOpenCL" in block.after else "-pthread"
        printed = run_on_the_shared_library(shell, "example.c", libraries)
        reader.assert_prints(reader.promised_output(block.text), printed)


def test_spp(shell):
    build = "-std=c11 -Iinclude examples/spp.c build/libnnpool.a -fopenmp -lOpenCL -o spp"
    shell.run(f"{reader.compiler_of_the_library()} {build}")
    assert ". 0 outputs differ" in shell.run("./spp")


def test_spp_built_with_the_old_headers(shell):
    assert ". 0 outputs differ" in run_on_the_shared_library(shell, "examples/spp.c")


# docs/firmware.md runs the example with its own switches, by make and by CMake.
@pytest.mark.parametrize("core", ["m0", "m4", "m55"])
def test_the_firmware_makefile_with_nothing_left_out(core, shell):
    settings = f"CORE={core} NNPOOL_SWITCHES= WARNINGS='-Wall -Wextra -Werror'"
    printed = shell.run(f"make -s -C examples/firmware run {settings}")
    assert printed.startswith("64 of 64 averages are right")

"""Compiles OpenCL programs for NVIDIA's and Intel's GPUs, and judges the machine code.

LISTER prints the OpenCL C source if given --source. Otherwise it prints a line for each program:
its name, the bytes in each of its loads, how many loads of a row's edges may be narrower, and its
build options, with tabs between them.
"""

import argparse
import re
import shlex
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

MOST_REGISTERS = 96
INTEL_DEVICE = "tgllp"
NVIDIA_DEVICE = "sm_90"
CLANG = [
    *("clang-19", "-x", "cl", "-cl-std=CL1.2", "-O3", "-S"),
    *("-target", "nvptx64-nvidia-nvcl", "-march=sm_80", "-nogpulib"),
    *("-Xclang", "-finclude-default-header"),
    *("-Xclang", "-mlink-builtin-bitcode", "-Xclang", "/usr/lib/clc/nvptx64--nvidiacl.bc"),
]
# Such as ld.global.nc.v4.f32: the count of elements, if there are several, and the bits in each.
GLOBAL_LOAD = re.compile(r"\bld\S*\.global\S*?(?:\.v(\d+))?\.[bsuf](\d+)\s")


class CannotJudge(Exception):
    """A tool is missing or failed, or its output is not what was expected."""


@dataclass(frozen=True)
class Program:
    name: str
    load_bytes: int
    options: str
    edge_loads: int = 0


@dataclass(frozen=True)
class NvidiaCode:
    registers: int
    spilled_bytes: int
    stack_bytes: int
    loads: Counter[int]  # How many loads from global memory have each width in bytes.
    seconds: float


@dataclass(frozen=True)
class IntelCode:
    spilled_registers: int
    seconds: float


def run(*command: str | Path, folder: Path | None = None) -> subprocess.CompletedProcess[str]:
    try:
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    except OSError as error:
        raise CannotJudge(f"cannot run {command[0]}: {error.strerror}") from error
    if done.returncode != 0:
        raise CannotJudge(f"{command[0]} exited with {done.returncode}\n{done.stdout}{done.stderr}")
    return done


def number_in(report: str, pattern: str) -> int:
    found = re.findall(pattern, report)
    if not found:
        raise CannotJudge(f"ptxas did not report '{pattern}'\n{report}")
    return max(map(int, found))


def count_loads(ptx: str) -> Counter[int]:
    return Counter(int(count or 1) * int(bits) // 8 for count, bits in GLOBAL_LOAD.findall(ptx))


def compile_for_nvidia(source: Path, options: str, ptxas: str, ptx_file: Path) -> NvidiaCode:
    start = time.monotonic()
    ptx = run(*CLANG, *shlex.split(options), source, "-o", "-").stdout
    ptx = ptx.replace(", texmode_independent", "")  # ptxas refuses it outside a driver.
    ptx_file.write_text(ptx)
    kernels = len(re.findall(r"\.entry\s", ptx))
    if kernels != 1:
        raise CannotJudge(f"a program must have one kernel, not {kernels}")
    cubin = source.with_suffix(".cubin")
    report = run(ptxas, "--verbose", f"-arch={NVIDIA_DEVICE}", ptx_file, "-o", cubin).stderr
    return NvidiaCode(
        registers=number_in(report, r"Used (\d+) registers"),
        spilled_bytes=number_in(report, r"(\d+) bytes spill stores"),
        stack_bytes=number_in(report, r"(\d+) bytes stack frame"),
        loads=count_loads(ptx),
        seconds=time.monotonic() - start,
    )


def compile_for_intel(source: Path, options: str) -> IntelCode:
    start = time.monotonic()
    command = ["ocloc", "compile", "-file", source.name, "-device", INTEL_DEVICE]
    done = run(*command, "-options", options, folder=source.parent)
    spills = re.findall(r"spilled around (\d+)", done.stdout + done.stderr)
    return IntelCode(max(map(int, spills), default=0), time.monotonic() - start)


def faults_of(program: Program, nvidia: NvidiaCode, intel: IntelCode) -> list[str]:
    wide = sum(count for width, count in nvidia.loads.items() if width >= program.load_bytes)
    narrow = nvidia.loads.total() - wide - program.edge_loads
    faults = []
    if wide == 0:
        faults.append(f"no load of {program.load_bytes} bytes")
    elif narrow > wide:
        faults.append(f"{narrow} narrower loads outnumber {wide} of {program.load_bytes} bytes")
    if nvidia.registers > MOST_REGISTERS:
        faults.append(f"{nvidia.registers} registers, which is over {MOST_REGISTERS}")
    if nvidia.spilled_bytes:
        faults.append(f"spills {nvidia.spilled_bytes} bytes on NVIDIA")
    if intel.spilled_registers:
        faults.append(f"spills {intel.spilled_registers} registers on Intel")
    return faults


class Table:
    """Prints each row as it comes, because a long run is watched."""

    TITLES = ("registers", "spill", "stack", "seconds", "Intel spill", "seconds")

    def __init__(self, programs: list[Program]) -> None:
        self.name_width = max(len(name) for name in ["program", *(p.name for p in programs)])
        self.print_line("program", self.TITLES, "loads, as count x bytes")

    def print_line(self, name: str, cells: tuple[int | str, ...], loads: str) -> None:
        aligned = [
            str(cell).rjust(len(title)) for cell, title in zip(cells, self.TITLES, strict=True)
        ]
        print(name.ljust(self.name_width), *aligned, loads, sep="  ", flush=True)

    def add(self, program: Program, nvidia: NvidiaCode, intel: IntelCode) -> None:
        cells = (
            nvidia.registers,
            nvidia.spilled_bytes,
            nvidia.stack_bytes,
            f"{nvidia.seconds:.1f}",
            intel.spilled_registers,
            f"{intel.seconds:.1f}",
        )
        widest_first = sorted(nvidia.loads.items(), reverse=True)
        loads = " ".join(f"{count}x{width}" for width, count in widest_first)
        self.print_line(program.name, cells, loads)


def judge(
    source_text: str, programs: list[Program], ptxas: str, ptx_folder: Path | None = None
) -> dict[str, list[str]]:
    """Prints the table, and returns the faults of each program."""
    faults = {}
    table = Table(programs)
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch, "source.cl")
        source.write_text(source_text)
        for program in programs:
            ptx_file = Path(ptx_folder or scratch, re.sub(r"[^\w.-]", "_", program.name) + ".ptx")
            try:
                nvidia = compile_for_nvidia(source, program.options, ptxas, ptx_file)
                intel = compile_for_intel(source, program.options)
            except CannotJudge as error:
                raise CannotJudge(f"{program.name}: {error}") from error
            table.add(program, nvidia, intel)
            faults[program.name] = faults_of(program, nvidia, intel)
    return faults


def listed_programs(lister: Path) -> list[Program]:
    programs: dict[str, Program] = {}
    for line in run(lister).stdout.splitlines():
        match = re.fullmatch(r"([^\t]+)\t([1-9]\d*)\t(\d+)\t([^\t]*)", line)
        if not match:
            raise CannotJudge(f"expected a name, two numbers and options, not {line!r}")
        name, load_bytes, edge_loads, options = match.groups()
        if name in programs:
            raise CannotJudge(f"two programs are named {name}")
        programs[name] = Program(name, int(load_bytes), options, int(edge_loads))
    if not programs:
        raise CannotJudge(f"{lister} lists no programs")
    return list(programs.values())


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lister", metavar="LISTER", type=Path)
    parser.add_argument("--only", default="", metavar="TEXT", help="programs with this in the name")
    parser.add_argument("--keep-ptx", type=Path, metavar="FOLDER", help="where to leave the PTX")
    parser.add_argument("--ptxas", default="ptxas", metavar="PATH", help="NVIDIA's assembler")
    return parser.parse_args()


def check(arguments: argparse.Namespace) -> int:
    lister = arguments.lister.absolute()
    programs = [program for program in listed_programs(lister) if arguments.only in program.name]
    if not programs:
        raise CannotJudge(f"no program has '{arguments.only}' in its name")
    if arguments.keep_ptx:
        arguments.keep_ptx.mkdir(parents=True, exist_ok=True)
    faults = judge(run(lister, "--source").stdout, programs, arguments.ptxas, arguments.keep_ptx)
    failed = {name: found for name, found in faults.items() if found}
    for name, found in failed.items():
        print(f"FAILED {name}: {'; '.join(found)}")
    print(f"{len(programs) - len(failed)} of {len(programs)} programs passed")
    return 1 if failed else 0


if __name__ == "__main__":
    try:
        sys.exit(check(parse_arguments()))
    except CannotJudge as error:
        sys.exit(str(error))

"""Shows that machine_code.py finds each kind of fault, and none in a sound kernel.

Usage: planted_faults.py PTXAS
"""

import re
import sys
from pathlib import Path

from machine_code import CannotJudge, Program, judge

# The library builds with -w too.
EXPECTED = {
    Program("sound", 16, "-w -DLIVE_VECTORS=2"): "",
    Program("scalar-loads", 16, "-w -DSCALAR_LOADS"): "no load of 16 bytes",
    Program("mixed-loads", 16, "-w -DMIXED_LOADS"): "4 narrower loads outnumber 1 of 16 bytes",
    Program("many-registers", 16, "-w -DLIVE_VECTORS=24"): r"\d+ registers, which is over 96",
    Program("spills", 16, "-w -DLIVE_VECTORS=72"): (
        r"\d+ registers, which is over 96; spills \d+ bytes on NVIDIA; "
        r"spills \d+ registers on Intel"
    ),
}


def check(ptxas: str) -> int:
    faults = judge(Path(__file__).with_suffix(".cl").read_text(), list(EXPECTED), ptxas)
    misjudged = 0
    for program, expected in EXPECTED.items():
        found = "; ".join(faults[program.name])
        if not re.fullmatch(expected, found):
            print(f"FAILED {program.name}: expected '{expected}', but found '{found}'")
            misjudged += 1
    print(f"{len(EXPECTED) - misjudged} of {len(EXPECTED)} planted kernels were judged rightly")
    return 1 if misjudged else 0


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    try:
        sys.exit(check(sys.argv[1]))
    except CannotJudge as error:
        sys.exit(str(error))

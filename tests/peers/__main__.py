"""Compares nnpool with the live runtimes on seeded problems, or records a sample of them."""

import argparse
import importlib
import sys
from collections import Counter

import nnpool

from peers.case import PEERS, Case, rivals, save
from peers.draw import Draw

PROBLEMS = 5000
LEAST_AVERAGES = 2000
SAMPLE_SIZE = 48
SAMPLE_BYTES = 500


def collect(peer, dialect, seed):
    """The runtime's answers, and how many problems each of its defects kept out."""
    cases, left_out = [], Counter()
    for number in range(PROBLEMS):
        problem, inputs = peer.draw_problem(Draw(f"{dialect} {seed} {number}"), dialect)
        problem["dialect"] = dialect
        if defect := peer.defect(problem, inputs[0]):
            left_out[defect] += 1
        else:
            cases.append(Case(problem, inputs, peer.run(problem, inputs)))
    return cases, left_out


def compare(dialect, cases):
    """Prints the counts, and gives a line for each fault."""
    faults = [
        f"differs: {case} --isa {isa}"
        for case in cases
        for isa in nnpool.ISAS
        if not case.matches(isa)
    ]
    averages = sum(case.is_integer_average() for case in cases)
    print(f"  compared {len(cases)} on {', '.join(nnpool.ISAS)}; {averages} are integer averages")
    if averages < LEAST_AVERAGES:
        faults.append(f"fewer than {LEAST_AVERAGES} integer averages")
    failing = {rival: sum(case.rules_out(rival) for case in cases) for rival in rivals(dialect)}
    print("  wrong dialects fail:", ", ".join(f"{name} {n}" for name, n in failing.items()))
    return faults + [f"nothing tells it from {name}" for name, n in failing.items() if n == 0]


def variety(case):
    problem, x = case.problem, case.inputs[0]
    switches = [name for name in ("global", "adaptive", "indices") if problem.get(name)]
    return problem["op"], x.dtype.kind == "f", x.ndim, problem["channels_last"], *switches


def size(case):
    return sum(array.nbytes for array in case.inputs + case.outputs)


def sample(dialect, cases):
    """The smallest case against each rival, then the most telling small ones of each variety."""
    by_size = sorted(cases, key=size)
    chosen = [next(c for c in by_size if c.rules_out(rival)) for rival in rivals(dialect)]
    small = [case for case in reversed(by_size) if size(case) <= SAMPLE_BYTES]
    small.sort(key=lambda case: -sum(map(case.rules_out, rivals(dialect))))
    places, turn = Counter(), {}
    for case in small:
        # Integer averages are where dialects differ, so their turns come sooner.
        places[variety(case)] += 1 if case.is_integer_average() else 2
        turn[case] = places[variety(case)]
    return [*dict.fromkeys(chosen + sorted(small, key=turn.get))][:SAMPLE_SIZE]


def main():
    parser = argparse.ArgumentParser(prog="python -m peers", description=__doc__)
    parser.add_argument("--dialect", choices=PEERS, action="append", help="default: all")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--record", action="store_true", help="also rewrite the recorded samples")
    arguments = parser.parse_args()

    failed = False
    for dialect in arguments.dialect or PEERS:
        peer = importlib.import_module(f"peers.{PEERS[dialect]}")
        print(f"{dialect} against {peer.RUNTIME}", flush=True)
        cases, left_out = collect(peer, dialect, arguments.seed)
        for defect, count in sorted(left_out.items()):
            print(f"  left out {count}: {defect}")
        faults = compare(dialect, cases)
        print(f"  FAILED, {len(faults)} faults:" if faults else "  ok", *faults[:10], sep="\n    ")
        failed |= bool(faults)
        if arguments.record and not faults:
            save(dialect, peer.RUNTIME, sample(dialect, cases))
    return failed


if __name__ == "__main__":
    sys.exit(main())

"""Races a table's jobs, and prints a row for each and a summary."""

import statistics
from collections.abc import Callable

from .job import Job
from .race import race

ROW = "{:46} {:>9} {:>9} {:>7}  {}"


def summary(speedups: dict[str, float]) -> str:
    worst = min(speedups, key=speedups.__getitem__)
    return (
        f"{len(speedups)} jobs: geometric mean {statistics.geometric_mean(speedups.values()):.2f}, "
        f"median {statistics.median(speedups.values()):.2f}, worst {speedups[worst]:.2f} ({worst})"
    )


def run_table(title: str, jobs: dict[str, Callable[[], Job]], rounds: int) -> bool:
    """Returns whether every job had a peer that gave nnpool's result."""
    print(f"\n{title}")
    print(ROW.format("job", "nnpool ms", "peer ms", "speedup", "fastest peer"))
    speedups = {}
    for name, make_job in jobs.items():
        outcome = race(make_job(), rounds)
        note = f"  (another result: {', '.join(outcome.wrong)})" if outcome.wrong else ""
        ours = f"{outcome.ours * 1e3:.3f}"
        if outcome.peers:
            peer, seconds = min(outcome.peers.items(), key=lambda item: item[1])
            speedups[name] = seconds / outcome.ours
            cells = f"{seconds * 1e3:.3f}", f"{speedups[name]:.2f}", peer + note
        else:
            cells = "-", "-", "NONE" + note
        print(ROW.format(name, ours, *cells), flush=True)
    print(summary(speedups) if speedups else "No job was compared.")
    return len(speedups) == len(jobs)

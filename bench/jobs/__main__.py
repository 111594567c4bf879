"""Times one table of jobs: nnpool beside the other ways to do each, on one thread."""

import argparse
import importlib
import sys

from .table import run_table


def main() -> None:
    parser = argparse.ArgumentParser(prog="jobs", description=__doc__)
    parser.add_argument("table", choices=["filters", "pairs", "pytorch", "recipes"])
    parser.add_argument(
        "--only",
        default="",
        metavar="TEXTS",
        help="keep the jobs whose name holds one of these comma-separated texts",
    )
    parser.add_argument("--rounds", type=int, default=3, help="default: %(default)s")
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")

    # Each table needs other libraries, and no one Python has them all.
    table = importlib.import_module(f".{arguments.table}", __package__)
    texts = arguments.only.split(",")
    chosen = {name: job for name, job in table.jobs() if any(text in name for text in texts)}
    if not run_table(table.TITLE, chosen, arguments.rounds):
        sys.exit("jobs: no peer gave nnpool's result for some job")


main()

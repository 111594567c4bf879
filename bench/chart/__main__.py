"""Draws gain.svg and windows.svg from three benchmark runs, and prints their tables as Markdown."""

import argparse
import sys
from pathlib import Path

from . import gain, tables, windows
from .results import first_list, read


def main() -> None:
    parser = argparse.ArgumentParser(prog="chart", description=__doc__)
    parser.add_argument("tuned", type=Path, help="the results of `make bench`")
    parser.add_argument("random", type=Path, help="the results of `make bench-random`")
    parser.add_argument("windows", type=Path, help="the results of `make bench-windows`")
    parser.add_argument("folder", type=Path, help="where to write the charts")
    arguments = parser.parse_args()
    try:
        tuned, drawn, sized = map(read, (arguments.tuned, arguments.random, arguments.windows))
        charts = {
            "gain.svg": gain.draw(first_list(tuned), drawn),
            "windows.svg": windows.draw(sized),
        }
        for name, text in charts.items():
            (arguments.folder / name).write_text(text, encoding="utf-8")
    except FileNotFoundError as error:
        sys.exit(f"{error}\nThe results come from `make bench bench-random bench-windows`.")
    except (OSError, ValueError) as error:
        sys.exit(str(error))
    print("\n\n".join(map(tables.markdown, (tuned, drawn, sized))))


if __name__ == "__main__":
    main()

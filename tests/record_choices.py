"""Renews the cells of choices.txt from what `test_choices --print` wrote on each CPU."""

import argparse
import sys
from pathlib import Path

Choices = dict[tuple[str, str], str]  # From problem and instruction set to kernel.


def cells_of(line: str) -> list[str]:
    return [cell.strip() for cell in line.split("|")]


def is_row(line: str) -> bool:
    return bool(line.strip()) and not line.startswith("#")


def read_printed(text: str) -> Choices:
    choices: Choices = {}
    for problem, column, kernel in map(cells_of, text.splitlines()):
        other = choices.setdefault((problem, column), kernel)
        if other != kernel:
            sys.exit(f"{problem}: one {column} build chose {other}, and another {kernel}")
    return choices


def renew(lines: list[str], printed: Choices) -> list[str]:
    """A set that was not printed keeps its cells, and a new one gets the last column."""
    (title, *old_columns), *old_rows = map(cells_of, filter(is_row, lines))
    printed_columns = [column for _, column in printed]
    columns = list(dict.fromkeys(old_columns + printed_columns))
    for column in columns:
        print(f"{column}: {'renewed' if column in printed_columns else 'kept, as no CPU ran it'}")

    rows = [[title, *columns]]
    for problem, *kernels in old_rows:
        old = dict(zip(old_columns, kernels, strict=False))
        cells = [printed.get((problem, column), old.get(column, "?")) for column in columns]
        rows.append([problem, *cells])
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    aligned = (" | ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    return [next(aligned) if is_row(line) else line for line in lines]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("printed", type=Path)
    arguments = parser.parse_args()
    printed = read_printed(arguments.printed.read_text())
    lines = renew(arguments.table.read_text().splitlines(), printed)
    arguments.table.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()

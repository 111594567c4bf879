"""Says on standard error what a long run is doing."""

import sys
from io import StringIO
from shutil import get_terminal_size
from time import process_time

from nnpool.report.as_text import printable

# Of processor time, so that a short run stays silent in a log even on a busy machine.
QUIET_SECONDS = 5.0


class Progress:
    """One line on a terminal, which is rewritten and then erased. Elsewhere, plain lines."""

    def __init__(self) -> None:
        self.due = process_time() + QUIET_SECONDS
        self.stream = sys.stderr or StringIO()  # Standard error may be closed.
        self.on_terminal = self.stream.isatty()

    def show(self, doing: str) -> None:
        line = f"nnpool: {printable(doing)}"
        if self.on_terminal:
            # A line that wrapped could not be erased.
            self.rewrite(line[: get_terminal_size().columns - 1])
        elif process_time() >= self.due:
            print(line, file=self.stream, flush=True)
            self.due = process_time() + QUIET_SECONDS

    def close(self) -> None:
        if self.on_terminal:
            self.rewrite("")

    def rewrite(self, line: str) -> None:
        print(f"\r{line}\x1b[K", end="", file=self.stream, flush=True)

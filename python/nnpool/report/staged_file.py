"""An output file that appears whole or not at all."""

import errno
import os
import secrets
import shutil
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from nnpool.report.layer import FileError

ENDINGS = [
    ending for ending in signal.Signals if ending.name in ("SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM")
]


@contextmanager
def staged(path: Path, text: str) -> Iterator[None]:
    """Writes under a temporary name, and moves the file into place if the block succeeds."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".nnpool-{secrets.token_hex(8)}")
    try:
        with removed_at_the_end(draft):
            write_draft(draft, text, target)
            yield
            draft.replace(target)
    except OSError as error:
        raise FileError(f"{path}: {error.strerror}") from error


def write_draft(draft: Path, text: str, target: Path) -> None:
    """Keeps the permissions and respects a read-only file, as writing in place would."""
    with draft.open("x", encoding="ascii") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    if target.exists():
        if not os.access(target, os.W_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
        shutil.copymode(target, draft)


@contextmanager
def removed_at_the_end(draft: Path) -> Iterator[None]:
    """Of the block, or of the process by a signal that is not ignored."""

    def end(number: int, _frame: object) -> None:
        draft.unlink(missing_ok=True)
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    heeded = [ending for ending in ENDINGS if signal.getsignal(ending) != signal.SIG_IGN]
    earlier = {ending: signal.signal(ending, end) for ending in heeded}
    try:
        yield
    finally:
        with suppress(OSError):  # It has moved, or could not be created.
            draft.unlink()
        for ending, handler in earlier.items():
            signal.signal(ending, handler)

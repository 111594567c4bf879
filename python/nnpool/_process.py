"""A forked child inherits OpenMP's state without its threads, and would wait for them for ever."""

from pathlib import Path

FORKED_WITHOUT_EXEC = 0x40  # Among Linux's process flags.


def is_fork() -> bool:
    try:
        status = Path("/proc/self/stat").read_bytes()
    except OSError:
        return False
    return bool(int(status.rpartition(b")")[2].split()[6]) & FORKED_WITHOUT_EXEC)

"""Ways to make a command fail while it writes, for `nnpool` and for `python -m nnpool`."""

import fcntl
import os
import resource
import signal
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path


def folder_contents():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@contextmanager
def stalled(argv, drafts=1, **options):
    """A full pipe holds the command at its report, just before it moves its files into place."""
    reader, writer = os.pipe()
    os.write(writer, bytes(fcntl.fcntl(writer, fcntl.F_GETPIPE_SZ)))
    process = subprocess.Popen(argv, stdout=writer, stderr=subprocess.PIPE, **options)
    os.close(writer)
    with process, os.fdopen(reader, "rb") as process.stdout:
        while len(list(Path().rglob(".nnpool-*"))) < drafts:
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.002)
        yield process


def interrupt(argv, ending, drafts=1):
    """Requires that the signal ends the command, silently, and that no file changes."""

    def prepare():
        signal.signal(ending, signal.SIG_DFL)  # A background job inherits ignored signals.
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    before = folder_contents()
    with stalled(argv, drafts, preexec_fn=prepare) as process:
        while process.poll() is None:  # Python misses one that comes just before it blocks.
            process.send_signal(ending)
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.2)
        assert (process.returncode, process.stderr.read()) == (-ending, b"")
    assert folder_contents() == before


def refuses(argv, status, *phrases, **options):
    """Fails with one line that holds the phrases, and changes no file."""
    before = folder_contents()
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    done = subprocess.run(argv, check=False, timeout=120, **options)
    message = done.stderr.decode(errors="replace")
    assert done.returncode == status, message
    assert not done.stdout
    assert message.startswith("nnpool: ")
    assert message.count("\n") == 1
    for phrase in phrases:
        assert phrase in message
    assert folder_contents() == before
    return message


def unprivileged(argv):
    """Root would write anywhere."""
    drop = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
    return [*drop, *argv] if os.geteuid() == 0 else argv


def room_for(size):
    """A preexec_fn under which files fill up as on a full disk."""
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

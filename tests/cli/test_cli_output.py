"""A failed run leaves no output and damages no file."""

import contextlib
import os
import resource
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

RUN = "run in.npy out.npy --window 1"


@pytest.fixture(autouse=True)
def x(nnpool, noise):
    array = noise((300, 300))
    np.save("in.npy", array)
    return array


@pytest.mark.parametrize("name", ["out.npy", "out.png"])
@pytest.mark.parametrize("exists", [False, True])
@pytest.mark.parametrize("room", [10, 50_000, 90_000])
def test_no_room_to_write(nnpool, name, exists, room):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    if exists:
        Path(name).write_text("precious")
    # With threads, LLVM's OpenMP would report the limit on a file of its own as well.
    command = f"run in.npy {name} --window 1 --threads 1"
    nnpool.refuses(command, 1, name, "too large", preexec_fn=limit)


def full_pipe():
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    with contextlib.suppress(BlockingIOError):
        while True:
            os.write(writer, bytes(4096))
    os.set_blocking(writer, True)
    return reader, writer


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_interrupt(nnpool, ending):
    def default_action():  # A background job inherits ignored signals.
        signal.signal(ending, signal.SIG_DFL)

    Path("out.npy").write_text("precious")
    reader, writer = full_pipe()  # holds the command at its report, before the rename
    with subprocess.Popen(nnpool.argv(RUN), stdout=writer, preexec_fn=default_action) as process:
        while process.poll() is None and not list(Path().glob(".nnpool-*")):
            time.sleep(0.005)
        process.send_signal(ending)
    os.close(reader)
    os.close(writer)
    assert process.returncode == -ending
    assert sorted(path.name for path in Path().iterdir()) == ["in.npy", "out.npy"]
    assert Path("out.npy").read_text() == "precious"


@pytest.mark.parametrize("line", [RUN, "info", "--help"])
def test_lost_report_is_a_failure(nnpool, line):
    with Path("in.npy").open("rb") as read_only:
        nnpool.refuses(line, 1, "standard output", stdout=read_only)


def test_output_may_not_be_the_input(nnpool):
    Path("soft.npy").symlink_to("in.npy")
    Path("hard.npy").hardlink_to("in.npy")
    for name in ["in.npy", "./in.npy", "soft.npy", "hard.npy"]:
        nnpool.refuses(f"run in.npy {name} --window 2", 2, "replace the input")


def test_invalid_problem_keeps_the_old_output(nnpool):
    Path("out.npy").write_text("precious")
    nnpool.refuses("run in.npy out.npy --window 301", 2, "--window 301")


def test_places_that_cannot_be_written(nnpool):
    Path("folder.npy").mkdir()
    os.mkfifo("pipe.npy")
    Path("dangling.npy").symlink_to("nowhere")
    for name, status, phrase in [
        ("out.jpg", 2, ".npy or .png"),
        ("missing/out.npy", 1, "No such file"),
        ("folder.npy", 1, "not a regular file"),
        ("pipe.npy", 1, "not a regular file"),
        ("dangling.npy", 1, "link"),
        ("n" * 5000 + ".npy", 1, "too long"),
    ]:
        nnpool.refuses(f"run in.npy {name} --window 1", status, phrase)


def test_replacing_follows_links_and_keeps_permissions(nnpool, x):
    Path("real.npy").touch()
    Path("real.npy").chmod(0o604)
    Path("out.npy").symlink_to("real.npy")
    nnpool.text(RUN)
    assert_array_equal(np.load("real.npy"), x)
    assert Path("real.npy").stat().st_mode & 0o777 == 0o604


def test_new_output_obeys_the_umask(nnpool):
    nnpool.call(RUN, umask=0o027)
    assert Path("out.npy").stat().st_mode & 0o777 == 0o640


def test_awkward_names(nnpool, x):
    name = '-"été" %s ' + "n" * 235 + ".npy"
    nnpool.text(f"run --window 1 -- in.npy '{name}'")
    assert_array_equal(np.load(name), x)

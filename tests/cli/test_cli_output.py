"""A failed run leaves no output and damages no file."""

import os
import signal
from pathlib import Path

import mishaps
import numpy as np
import pytest
from numpy.testing import assert_array_equal

RUN = "run in.npy out.npy --window 1"
WITH_INDICES = f"{RUN} --indices at.npy"
ENDINGS = ["ABRT", "ALRM", "HUP", "INT", "PIPE", "QUIT", "TERM", "USR1", "USR2", "XCPU"]


@pytest.fixture(autouse=True)
def x(nnpool, noise):
    array = noise((300, 300))
    np.save("in.npy", array)
    return array


@pytest.mark.parametrize("name", ["out.npy", "out.png"])
@pytest.mark.parametrize("exists", [False, True])
@pytest.mark.parametrize("room", [10, 50_000, 90_000])
def test_no_room_to_write(nnpool, name, exists, room):
    if exists:
        Path(name).write_text("precious")
    # With threads, LLVM's OpenMP would report the limit on a file of its own as well.
    command = f"run in.npy {name} --window 1 --threads 1"
    nnpool.refuses(command, 1, name, "too large", preexec_fn=mishaps.room_for(room))


def test_no_room_for_the_indices_after_the_output(nnpool):
    Path("out.npy").write_text("precious")
    command = f"{WITH_INDICES} --threads 1"
    nnpool.refuses(command, 1, "at.npy", "too large", preexec_fn=mishaps.room_for(100_000))


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize(("line", "drafts"), [(RUN, 1), (WITH_INDICES, 2)])
def test_interrupt(nnpool, ending, line, drafts):
    Path("out.npy").write_text("precious")
    mishaps.interrupt(nnpool.argv(line), signal.Signals[f"SIG{ending}"], drafts)


def test_nohup_is_respected(nnpool, x):
    with mishaps.stalled(["nohup", *nnpool.argv(RUN)]) as process:
        process.send_signal(signal.SIGHUP)
        process.communicate()
    assert process.returncode == 0
    assert_array_equal(np.load("out.npy"), x)


def test_the_reader_of_the_report_goes_away(nnpool):
    with mishaps.stalled(nnpool.argv(WITH_INDICES), drafts=2) as process:
        process.stdout.close()
    assert process.returncode == -signal.SIGPIPE
    assert list(Path().iterdir()) == [Path("in.npy")]


def test_openmp_gives_up(nnpool, noise):
    """It ends the process if it cannot start a thread, as with a stack beyond the address space."""
    np.save("in.npy", noise((2000, 2000)))
    environment = os.environ | {"OMP_STACKSIZE": "1000000G"}
    done = nnpool.call("run in.npy out.npy --window 3 --threads 2", env=environment)
    if done.returncode == 0:
        pytest.skip("this build has no OpenMP that gives up")
    assert b"thread" in done.stderr.lower()
    assert list(Path().iterdir()) == [Path("in.npy")]


@pytest.mark.parametrize("existed", [False, True])
def test_indices_are_taken_back_if_the_output_cannot_be_placed(nnpool, existed):
    if existed:
        Path("at.npy").write_text("precious")
    before = mishaps.folder_contents()
    with mishaps.stalled(nnpool.argv(WITH_INDICES), drafts=2) as process:
        Path("out.npy").mkdir()
        assert b"out.npy" in process.communicate()[1]
    assert process.returncode == 1
    Path("out.npy").rmdir()
    assert mishaps.folder_contents() == before


@pytest.mark.parametrize("line", [RUN, WITH_INDICES, "info", "--help"])
def test_lost_report_is_a_failure(nnpool, line):
    with Path("/dev/full").open("wb") as full:
        nnpool.refuses(line, 1, "standard output", "No space", stdout=full)
    nnpool.refuses(line, 1, "standard output", preexec_fn=lambda: os.close(1))


def other_names(name):
    Path("soft.npy").symlink_to(name)
    Path("hard.npy").hardlink_to(name)
    Path("here").symlink_to(".")
    return [name, f"./{name}", f"here/{name}", "soft.npy", "hard.npy"]


def test_no_output_may_be_the_input(nnpool):
    for name in other_names("in.npy"):
        nnpool.refuses(f"run in.npy {name} --window 2", 2, "replace the input")
        nnpool.refuses(f"run {name} in.npy --window 2", 2, "replace the input")
        nnpool.refuses(f"{RUN} --indices {name}", 2, "replace the input")


def test_the_output_may_not_be_the_indices(nnpool):
    nnpool.text(WITH_INDICES)
    for name in other_names("at.npy"):
        for op in ("max", "unpool"):
            line = f"run in.npy {name} --window 1 --op {op} --indices at.npy"
            nnpool.refuses(line, 2, "same file")
    nnpool.refuses("run in.npy new.npy --window 1 --indices here/new.npy", 2, "same file")


@pytest.mark.parametrize("name", ["read-only.npy", "locked/new.npy", "locked/old.npy"])
def test_no_permission_to_write(nnpool, name):
    Path("locked").mkdir()
    Path("locked/old.npy").write_text("precious")
    Path("locked").chmod(0o555)
    Path("read-only.npy").touch(0o444)
    for line in (f"run in.npy {name} --window 1", f"{RUN} --indices {name}"):
        mishaps.refuses(mishaps.unprivileged(nnpool.argv(line)), 1, name, "Permission denied")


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

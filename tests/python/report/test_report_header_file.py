"""A failed or interrupted `--emit-c` leaves no header and damages no file."""

import os
import signal
import sys
from pathlib import Path

import mishaps
import pytest
from report_models import onnx_layer

MODEL = onnx_layer("MaxPool", [1, 2, 4, 4], kernel_shape=[2, 2])
EMIT = [sys.executable, "-m", "nnpool", "model", "--emit-c", "old.h"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    search_path = [str(Path(entry).resolve()) for entry in sys.path]
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(search_path))
    monkeypatch.chdir(tmp_path)
    Path("model").write_bytes(MODEL)
    Path("old.h").write_text("precious")


def test_no_room_to_write():
    mishaps.refuses(EMIT, 1, "old.h", "too large", preexec_fn=mishaps.room_for(100))


def test_a_lost_report_is_a_failure():
    with Path("/dev/full").open("wb") as full:
        mishaps.refuses(EMIT, 1, "standard output", "No space", stdout=full)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_interrupt(ending):
    mishaps.interrupt(EMIT, ending)


def test_a_read_only_header_stays():
    Path("old.h").chmod(0o444)
    mishaps.refuses(mishaps.unprivileged(EMIT), 1, "old.h", "Permission denied")


def test_places_that_cannot_be_written(report):
    Path("folder.h").mkdir()
    Path("soft.h").symlink_to("model")
    Path("hard.h").hardlink_to("model")
    Path("loop.h").symlink_to("loop.h")
    Path("weights.bin").write_text("a model's external data")
    before = mishaps.folder_contents()
    for name, status, phrase in [
        ("missing/new.h", 1, "No such file"),
        ("model/new.h", 1, "Not a directory"),
        ("n" * 300 + ".h", 1, "too long"),
        ("loop.h", 1, "links"),
        ("folder.h", 2, "not a regular file"),
        ("soft.h", 2, "the model"),
        ("hard.h", 2, "the model"),
        ("weights.bin", 2, "must end in .h"),
    ]:
        assert phrase in report.error(Path("model"), "--emit-c", name, status=status)
    assert mishaps.folder_contents() == before


def test_an_open_size_keeps_the_old_header(report):
    symbolic = onnx_layer("GlobalMaxPool", ["n", 1, 2, 2])
    assert "--dim n=N" in report.error(symbolic, "--emit-c", "old.h", status=2)
    assert Path("old.h").read_text() == "precious"


def test_replacing_follows_links_and_keeps_permissions(report):
    Path("old.h").chmod(0o604)
    Path("link.h").symlink_to("old.h")
    report.text(MODEL, "--emit-c", "link.h")
    assert "LINK_POOL_COUNT" in Path("old.h").read_text()
    assert Path("old.h").stat().st_mode & 0o777 == 0o604
    assert sorted(path.name for path in Path().iterdir()) == ["link.h", "model", "old.h"]

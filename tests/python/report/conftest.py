import json
import os
import shlex
import subprocess
from pathlib import Path

import pytest
from nnpool.report import analysis, progress
from nnpool.report.command import main

ROOT = Path(__file__).resolve().parents[3]
CLI = os.environ.get("NNPOOL_CLI", ROOT / "build" / "nnpool")


class Report:
    """Runs the command in this process, on a file or on its content."""

    def __init__(self, folder, capsys):
        self.path, self.capsys = folder / "model", capsys

    def run(self, model, *flags):
        if isinstance(model, bytes):
            self.path.write_bytes(model)
            model = self.path
        return main([str(model), *map(str, flags)]), *self.capsys.readouterr()

    def text(self, model, *flags):
        status, out, err = self.run(model, *flags)
        assert (status, err) == (0, "")
        return out

    def json(self, model, *flags):
        return json.loads(self.text(model, "--json", *flags), parse_constant=pytest.fail)

    def layers(self, model, *flags):
        return self.json(model, *flags)["layers"]

    def layer(self, model, *flags):
        (layer,) = self.layers(model, *flags)
        return layer

    def error(self, model, *flags, status=1):
        actual, out, err = self.run(model, *flags)
        assert (actual, out) == (status, "")
        assert err.startswith("nnpool: ")
        assert err[:-1].isprintable()
        return err


@pytest.fixture
def report(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(analysis, "TIMING_SECONDS", 0)
    monkeypatch.setattr(progress, "QUIET_SECONDS", float("inf"))
    return Report(tmp_path, capsys)


@pytest.fixture
def run_command():
    def run(command):
        words = [CLI, *shlex.split(command)[1:], "--json"]
        return json.loads(subprocess.run(words, check=True, capture_output=True).stdout)

    return run

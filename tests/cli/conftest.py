import json
import os
import shlex
import subprocess
from pathlib import Path

import mishaps
import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]


class Command:
    """The nnpool binary, called with a shell-like line."""

    path = str(Path(os.environ.get("NNPOOL_CLI", ROOT / "build" / "nnpool")).resolve())

    def argv(self, line):
        return [self.path, *shlex.split(line)]

    def call(self, line, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        return subprocess.run(self.argv(line), check=False, timeout=120, **options)

    def text(self, line):
        done = self.call(line)
        assert (done.returncode, done.stderr) == (0, b""), line
        return done.stdout.decode()

    def json(self, line):
        return json.loads(self.text(f"{line} --json"))

    def pool(self, array, flags):
        np.save("in.npy", array)
        return self.load("in.npy", flags)

    def load(self, name, flags="--window 1"):
        self.text(f"run {name} out.npy {flags}")
        return np.load("out.npy")

    def refuses(self, line, status, *phrases, **options):
        return mishaps.refuses(self.argv(line), status, *phrases, **options)


@pytest.fixture
def nnpool(tmp_path, tmp_path_factory, monkeypatch):
    """On a machine with no OpenCL platform."""
    monkeypatch.setenv("OCL_ICD_VENDORS", str(tmp_path_factory.mktemp("vendors")))
    monkeypatch.delenv("OCL_ICD_FILENAMES", raising=False)
    monkeypatch.chdir(tmp_path)
    return Command()


@pytest.fixture
def noise():
    generator = np.random.default_rng(2)

    def make(shape, dtype="uint8"):
        if np.dtype(dtype).kind == "f":
            return generator.normal(0, 4, shape).astype(dtype)
        limits = np.iinfo(dtype)
        native = np.dtype(dtype).newbyteorder("=").type
        return generator.integers(limits.min, limits.max, shape, native, True).astype(dtype)

    return make

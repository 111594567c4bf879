"""The Python package installs into a new environment, and pools there."""

import sys
import zipfile

import pytest
from consumers import ROOT, VERSION, run, snapshot

POOL = """
import importlib.metadata, nnpool, numpy, sys
assert nnpool.__file__.startswith(sys.prefix)
x = numpy.arange(1, 9, dtype="float32").reshape(1, 2, 4, 1)
print(importlib.metadata.version("nnpool"), nnpool.max_pool(x, 2, layout="nhwc").ravel().tolist())
"""


@pytest.fixture
def python(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.chdir(tmp_path)
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    return tmp_path / "venv/bin/python"


def assert_pools(python):
    assert run(python, "-c", POOL) == f"{VERSION} [6.0, 8.0]"
    assert "usage" in run(python, "-m", "nnpool", "--help").lower()


def test_a_wheel_built_from_the_sdist(python, tmp_path):
    run(python, "-m", "pip", "install", "build")
    run(python, "-m", "build", "--sdist", "--outdir", "dist", ROOT)
    # One operator and type is quick to compile, but still needs every source file.
    few = [f"--config-settings=cmake.define.NNPOOL_{only}" for only in ("OPS=MAX", "DTYPES=F32")]
    sdist = f"dist/nnpool-{VERSION}.tar.gz"
    run(python, "-m", "pip", "wheel", "--no-deps", "--no-cache-dir", *few, "-w", "dist", sdist)
    (wheel,) = tmp_path.glob(f"dist/nnpool-{VERSION}-cp311-abi3-*.whl")

    with zipfile.ZipFile(wheel) as archive:
        names = {name for name in archive.namelist() if ".dist-info/" not in name}
    package = ROOT / "python/nnpool"
    sources = [*package.rglob("*.py"), *package.rglob("*.pyi"), package / "py.typed"]
    assert {name for name in names if not name.endswith("/")} == {
        "nnpool/_core.abi3.so",
        *(str(path.relative_to(package.parent)) for path in sources),
    }
    run(python, "-m", "pip", "install", wheel)
    assert_pools(python)


def test_a_git_url(python, tmp_path_factory):
    url = snapshot(tmp_path_factory.mktemp("repository"))
    quick = "--config-settings=cmake.define.NNPOOL_SIMD=OFF"
    run(python, "-m", "pip", "install", quick, f"git+{url}")
    assert_pools(python)

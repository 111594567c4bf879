"""The manual's explanatory pictures show what the library does today."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_pictures_are_current(tmp_path):
    path = os.pathsep.join([str(ROOT / "bench"), *sys.path])
    command = [sys.executable, ROOT / "scripts/draw_pictures.py", tmp_path]
    subprocess.run(command, env=os.environ | {"PYTHONPATH": path}, check=True)
    drawn = {file.name: file.read_bytes() for file in tmp_path.iterdir()}
    assert drawn.keys() == {"adaptive.svg", "geometry.svg", "ties.svg"}
    for name, content in drawn.items():
        assert (ROOT / "docs/pictures" / name).read_bytes() == content, "Run `make pictures`."

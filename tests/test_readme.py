"""The README's C example builds against the static library and prints what it says."""

import os
import re
import shlex
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
LIBRARY = Path(os.environ.get("NNPOOL_CLI", ROOT / "build" / "nnpool")).with_name("libnnpool.a")


def compiler_of_the_library():
    """With its flags, since a library built for sanitizers or coverage links only with them."""
    cache = LIBRARY.with_name("CMakeCache.txt").read_text()
    settings = dict(re.findall(r"^(\w+):\w+=(.*)$", cache, re.MULTILINE))
    return [settings["CMAKE_C_COMPILER"], *shlex.split(settings["CMAKE_C_FLAGS"])]


def test_the_c_example_prints_what_it_says(tmp_path):
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    (source,) = re.findall(r"^```c\n(.*?)^```$", readme, re.MULTILINE | re.DOTALL)
    (promised,) = re.findall(r"/\* prints: (.*?) \*/", source)
    (tmp_path / "example.c").write_text(source, encoding="utf-8")

    strict = ["-std=c11", "-Wall", "-Wextra", "-Werror", f"-I{ROOT / 'include'}"]
    build = [*compiler_of_the_library(), *strict, "example.c", LIBRARY.resolve(), "-o", "example"]
    subprocess.run(build, cwd=tmp_path, check=True)
    printed = subprocess.check_output([tmp_path / "example"], cwd=tmp_path, text=True)
    assert printed.strip() == promised

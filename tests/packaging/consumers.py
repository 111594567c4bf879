"""Builds main.c as another project would. The check_*.py files here are not for `make test`."""

import os
import re
import shutil
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
BUILD = Path(os.environ.get("NNPOOL_BUILD", ROOT / "build"))
HEADERS = sorted((ROOT / "include/nnpool").glob("*.h"))
VERSION = ".".join(
    re.findall(r"#define NNPOOL_VERSION_\w+ (\d+)", (ROOT / "include/nnpool/nnpool.h").read_text())
)
MAJOR = VERSION.partition(".")[0]
POOLED = {f"{VERSION} max 6 8 {nan}" for nan in ("nan", "-nan")}
JOBS = os.environ.get("JOBS", str(os.cpu_count()))
# The library at a tenth of its usual compile time.
QUICK = ["-DNNPOOL_SIMD=OFF"]


def run(*command, cwd=None, **variables):
    environment = {**os.environ, "MAKEFLAGS": "", **{k: str(v) for k, v in variables.items()}}
    done = subprocess.run(
        command, cwd=cwd, env=environment, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"
    return done.stdout.strip()


def files_under(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


def public_functions():
    code = run("cc", "-E", "-P", "-x", "c", *HEADERS)
    return set(re.findall(r'visibility\("default"\)\)\)[^(;]*\b(\w+)\(', code))


def snapshot(folder):
    """A git repository of the working tree, whatever is committed. Returns its URL."""
    listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in listed.split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    run("git", "init", cwd=folder)
    run("git", "add", ".", cwd=folder)
    run("git", "-c", "user.name=test", "-c", "user.email=", "commit", "-m", "Snapshot", cwd=folder)
    return folder.as_uri()


def build_tree(tree, *targets):
    run("cmake", "--build", tree, "--parallel", JOBS, *(f"--target={name}" for name in targets))


def build_consumer(project, folder, language, *options):
    """Copies one of the projects here into `folder` and builds it. Returns the build tree."""
    source = {"C": "main.c", "CXX": "main.cpp"}[language]
    shutil.copy(HERE / project / "CMakeLists.txt", folder)
    shutil.copy(HERE / "main.c", folder / source)
    tree = folder / "build"
    run("cmake", "-S", folder, "-B", tree, f"-DLANGUAGE={language}", f"-DSOURCE={source}", *options)
    build_tree(tree)
    return tree


def assert_pools(program, shared, **variables):
    printed = run(program, **variables)
    assert printed in POOLED, printed
    needed = re.findall(r"\[(libnnpool.*)\]", run("readelf", "--dynamic", program))
    assert needed == ([f"libnnpool.so.{MAJOR}"] if shared else [])

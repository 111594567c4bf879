"""Whether the targets, options and files that a page names exist."""

import re
import subprocess
from functools import cache
from itertools import pairwise

from manual import ROOT

SOURCE_FOLDERS = ("abi", "bench", "boards", "cli", "cmake", "compat", "docs", "examples", "include",
                  "make", "python", "scripts", "src", "tests")  # fmt: skip


@cache
def text_of(*patterns):
    paths = [path for pattern in patterns for path in ROOT.glob(pattern)]
    return "\n".join(path.read_text(encoding="utf-8") for path in paths)


def in_any_folder(*names):
    return (*names, *(f"{folder}/**/{name}" for folder in SOURCE_FOLDERS for name in names))


def has_word(text, word):
    return re.search(rf"(?<![\w-]){re.escape(word)}(?![\w-])", text) is not None


def cmake_text():
    return text_of(*in_any_folder("CMakeLists.txt", "*.cmake"))


def make_text():
    return text_of("Makefile", "make/*.mk", "src/firmware.mk")


@cache
def make_database(folder):
    # Asking for a target that nothing makes runs no recipe.
    words = ["make", "--print-data-base", "--question", "--no-builtin-rules", ".DEFAULT"]
    return subprocess.run(words, cwd=ROOT / folder, capture_output=True, text=True).stdout


def check_make(words):
    folder, arguments = ".", iter(words[1:])
    for word in arguments:
        if word == "-C":
            folder = next(arguments)
        elif "=" in word:
            variable = word.partition("=")[0]
            text = make_text() if folder == "." else text_of(f"{folder}/Makefile")
            assert has_word(text, variable), f"make reads no variable {variable}"
        elif not word.startswith("-"):
            rule = re.compile(rf"^{re.escape(word)}:", re.MULTILINE)
            assert rule.search(make_database(folder)), f"make has no target {word}"


def check_path(word):
    """Only paths into the sources can be checked, as the others are made by commands."""
    path = re.sub(r"^(-I|\$PWD/)", "", word)
    if "/" in path and path.split("/")[0] in SOURCE_FOLDERS:
        assert any(ROOT.glob(path.rstrip("/"))), f"there is no {path}"


def check_build_command(words):
    for before, word in pairwise(words):
        check_path(word)
        if option := re.match(r"-D(NNPOOL_\w+)", word):
            assert has_word(cmake_text(), option[1]), f"CMake reads no {option[1]}"
        if before == "--target":
            made = re.compile(rf"add_\w+\({re.escape(word)}\s")
            assert made.search(cmake_text()), f"CMake has no target {word}"


def check_packages(packages):
    for package in packages:
        assert has_word(make_text(), package), f"no make target installs {package}"

"""Follows a page as a reader does, in a folder that looks like the repository after `make`.

c           A program is saved as example.c, built by the `cc` command that follows it, and run.
python      Run as a script. Like a C program, it must print what its `prints:` comments say.
pycon       A doctest, which keeps its variables for the rest of the page.
sh, console Each command runs; see Reader.command(). `...` in the output stands for any text.
cmake, make, and C without main()
            Lines of a file that the page links to, and that a check builds.
text        A diagram.
"""

import doctest
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import names
from manual import PAGES, ROOT, code_spans

TREE = Path(os.environ.get("NNPOOL_CLI", ROOT / "build" / "nnpool")).resolve().parent
# These take minutes and need cross compilers, so only `make check-docs` runs them.
BUILD_TOOLS = {"cmake", "clang-19", "arm-none-eabi-gcc", "node", "boards/run.sh"}
RUNS_BUILD_TOOLS = bool(os.environ.get("NNPOOL_DOCS_BUILD"))


def compiler_of_the_library():
    """With its flags, since a library built for sanitizers or coverage links only with them."""
    cache = (TREE / "CMakeCache.txt").read_text()
    settings = dict(re.findall(r"^(\w+):\w+=(.*)$", cache, re.MULTILINE))
    return f"{shlex.quote(settings['CMAKE_C_COMPILER'])} {settings['CMAKE_C_FLAGS']}"


def lay_out(folder):
    for source in ROOT.iterdir():
        if source.name == "examples":  # Its Makefile writes there.
            shutil.copytree(source, folder / "examples", ignore=shutil.ignore_patterns("build"))
        elif source.name in (*names.SOURCE_FOLDERS, "CMakeLists.txt", "LICENSE"):
            (folder / source.name).symlink_to(source)
    (folder / "build").mkdir()
    for built in [TREE / "nnpool", TREE / "examples", TREE / "tests", *TREE.glob("lib*")]:
        (folder / "build" / built.name).symlink_to(built)
    (readme,) = [page for page in PAGES if page.name == "README.md"]
    first_program = next(block for block in readme.blocks if block.language == "c")
    (folder / "example.c").write_text(first_program.text)


def assert_prints(shown, printed):
    pattern = "".join(
        "(.*\n)*" if line == "..." else ".*".join(map(re.escape, line.split("..."))) + "\n"
        for line in shown.splitlines()
    )
    assert re.fullmatch(pattern, printed), f"the page shows\n{shown}but it prints\n{printed}"


def promised_output(source):
    lines = re.findall(r"(?:/\*|#) prints: (.*?)(?: \*/)?$", source, re.MULTILINE)
    return "".join(f"{line}\n" for line in lines)


def stripped_lines(text):
    return "\n" + "".join(f"{line.strip()}\n" for line in text.splitlines())


class Reader:
    def __init__(self, page, folder):
        self.page, self.folder, self.variables = page, folder, {}
        lay_out(folder)

    def follow(self, block):
        check = getattr(self, f"check_{block.language}", None)
        try:
            assert check, f"no check is known for a block of {block.language or 'no language'}"
            check(block)
        except AssertionError as error:
            error.add_note(f"in the block at {block.where}")
            raise

    def run(self, line):
        path = os.pathsep.join([str(TREE), str(Path(sys.executable).parent), os.environ["PATH"]])
        settings = {**os.environ, "PATH": path, "PWD": str(self.folder), "MAKEFLAGS": ""}
        done = subprocess.run(
            line, shell=True, cwd=self.folder, env=settings, capture_output=True, text=True
        )
        assert done.returncode == 0, f"{line}\n{done.stdout}{done.stderr}"
        return done.stdout

    def check_c(self, block):
        if "int main(" not in block.text:
            return self.excerpt(block)
        builds = [span for span in code_spans(block.after) if span.startswith("cc ")]
        assert builds, "no `cc` command follows the program"
        assert promised_output(block.text), "the program has no `prints:` comment"
        (self.folder / "example.c").write_text(block.text)
        strict = "-std=c11 -Wall -Wextra -Werror -o example"
        self.run(f"{compiler_of_the_library()} {strict} {builds[0].removeprefix('cc ')}")
        return assert_prints(promised_output(block.text), self.run("./example"))

    def check_python(self, block):
        (self.folder / "example.py").write_text(block.text)
        assert_prints(promised_output(block.text), self.run("python example.py"))

    def check_pycon(self, block):
        sample = doctest.DocTestParser().get_doctest(block.text, self.variables, "", None, 0)
        report = []
        results = doctest.DocTestRunner(verbose=False).run(
            sample, out=report.append, clear_globs=False
        )
        assert results.attempted, "the block has no >>> line"
        assert not results.failed, "".join(report)
        self.variables = sample.globs

    def check_sh(self, block):
        for line in block.text.replace("\\\n", "").splitlines():
            self.command(line)

    def check_console(self, block):
        before, *commands = re.split(r"^\$ ", block.text.replace("\\\n", ""), flags=re.MULTILINE)
        assert not before, "the block does not start with a $ line"
        for command in commands:
            line, _, shown = command.partition("\n")
            printed = self.command(line)
            if shown and printed is not None:
                assert_prints(shown, printed)

    def excerpt(self, block):
        files = [path for path, _ in self.page.links if path.is_file() and path.suffix != ".md"]
        sources = [stripped_lines(path.read_text(errors="replace")) for path in files]
        wanted = stripped_lines(block.text)
        assert any(wanted in source for source in sources), "no linked file has these lines"

    check_cmake = check_make = excerpt

    def check_text(self, block):
        code = re.search(r"^\s*(\$|make|cmake|nnpool) |;$", block.text, re.MULTILINE)
        assert not code, "code needs its language, so that it is checked"

    def command(self, line):
        """Returns what the line prints, or None if only its names were checked."""
        words = shlex.split(line, comments=True)
        if not words:
            return None
        if "&&" in words:
            return [self.command(part) for part in line.split("&&")][-1]
        if words[0] in ("nnpool", "python") or words[0].startswith("build/"):
            return self.run(line)
        if words[:3] == ["sudo", "apt-get", "install"]:
            return names.check_packages(words[3:])
        if words[0] == "make":
            names.check_make(words)
            # The top-level targets are the checks themselves.
            return self.run(line) if RUNS_BUILD_TOOLS and "-C" in words else None
        assert words[0] in BUILD_TOOLS, f"no check is known for `{line}`"
        names.check_build_command(words)
        return self.run(line) if RUNS_BUILD_TOOLS else None

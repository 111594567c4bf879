"""The man page keeps in step with --help."""

import re
from pathlib import Path

import pytest

SOURCE = (Path(__file__).resolve().parents[2] / "cli/nnpool.1").read_text()
PAGE = SOURCE.replace("\\-", "-").replace("\\%", "")
# The first word of each .TP entry, and the rest of the entry.
ENTRIES = dict(re.findall(r"^\.TP\n\.BI? (\S+)(.*?)(?=^\.(?:TP|S[HS]))", PAGE, re.M | re.S))


@pytest.fixture
def help_text(nnpool):
    return nnpool.text("--help")


def test_it_has_the_same_flags_and_values(help_text):
    flags = re.findall(r"^  (--\S+) (\S*)", help_text, re.M)
    entries = [(name, text.split("\n")[0].strip(' "')) for name, text in ENTRIES.items()]
    assert [entry for entry in entries if entry[0].startswith("--")] == flags


def test_it_has_the_same_commands(help_text):
    commands = re.findall(r"^  ([a-z]+)  ", help_text, re.M)
    assert [name for name in ENTRIES if name.isalpha() and name.islower()] == commands


def test_it_names_every_choice(help_text):
    lists = re.findall(r"^  (--\S+) \S+ +((?:[a-z0-9-]+,\s+)+[a-z0-9-]+)\.", help_text, re.M)
    assert {"--op", "--dtype", "--dialect", "--isa", "--layout"} <= dict(lists).keys()
    for flag, choices in lists:
        assert set(re.split(r",\s+", choices)) <= set(re.findall(r"[\w-]+", ENTRIES[flag])), flag


def test_its_examples_run(nnpool):
    Path("photo.png").symlink_to(Path(__file__).resolve().parents[2] / "examples/chelsea.png")
    examples = re.findall(r"^nnpool (.*)", PAGE.partition(".SH EXAMPLES")[2], re.M)
    assert examples
    for line in examples:
        nnpool.text(line)

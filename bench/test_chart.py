"""The chart and the tables, from results that are written by hand."""

import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

HEADER = "list layer group dtype layout best_peer speedup over_floor"
RESULTS = f"""{HEADER}
a.tsv stem strided s8 nhwc XNNPACK 2 1
a.tsv stem strided u8 nhwc LiteRT 8 4
a.tsv <b>&|x global s8 nwc oneDNN 0.25 2
b.tsv other 3-D f16 ncdhw   5
""".replace(" ", "\t")


@pytest.fixture
def chart(tmp_path):
    def run(text):
        results, svg = tmp_path / "results.tsv", tmp_path / "chart.svg"
        results.write_bytes(text.encode())
        command = [sys.executable, Path(__file__).parent / "chart.py", results, svg]
        return subprocess.run(command, capture_output=True, text=True), svg

    return run


@pytest.mark.parametrize("text", [RESULTS, "\ufeff" + RESULTS.replace("\n", "\r\n")])
def test_tables_hold_means_and_losses(chart, text):
    lines = chart(text)[0].stdout.splitlines()
    assert "| strided (1) | 4.00 |" in lines
    assert "| **All (2)** | **1.59** |" in lines
    assert r"| \<b\>\&\|x | s8 | nwc | oneDNN | 0.25 | 2.00 |" in lines
    assert "| 3-D (1) | 5.00 |" in lines
    assert not any(line.startswith("| stem") for line in lines)


def test_the_chart_shows_the_first_list_with_names_as_text(chart):
    rows = ElementTree.parse(chart(RESULTS)[1]).findall("{*}g")
    assert [[text.text for text in row.findall("{*}text")] for row in rows] == [
        ["stem", "4.00"],
        ["<b>&|x", "0.25"],
        ["geometric mean", "1.59"],
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no case"),
        (RESULTS.replace("speedup", "gain"), "no column 'speedup'"),
        (RESULTS.replace("0.25", "-1"), "'-1' is not a ratio"),
    ],
)
def test_bad_results_leave_no_chart(chart, text, message):
    done, svg = chart(text)
    assert done.returncode == 1
    assert message in done.stderr
    assert not svg.exists()

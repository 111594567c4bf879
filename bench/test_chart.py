"""The charts and the tables, from made-up results."""

import csv
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from chart.svg import BLUE, RED

BENCH = Path(__file__).parent
HEADER = "list layer group dtype layout best_peer speedup over_floor"
TUNED = f"""{HEADER}
a.tsv stem strided s8 nhwc XNNPACK 2 1
a.tsv stem strided u8 nhwc LiteRT 8 4
a.tsv <b>&|x global s8 nwc oneDNN 0.25 2
b.tsv other 3-D f16 ncdhw   5
b.tsv other 3-D f32 ncdhw oneDNN 7 5
"""
RANDOM = f"""{HEADER}
r.tsv first global f32 nhwc oneDNN 0.97 1
r.tsv second global f32 nhwc oneDNN 0.9 1
r.tsv third global f32 nhwc oneDNN 1 1
"""
WINDOWS = f"""{HEADER} nnpool_us <i>&_us absent_us floor_us release_us best_peer_us
w.tsv max_27x27 max f32 nhwc x 100 1 10 1000  1 5 1000
w.tsv max_3x3 max f32 nhwc x 1 1 10 10  1 5 10
w.tsv max_9x9 max f32 nhwc x 10 1 10 100  1 5 100
"""


@pytest.fixture
def chart(tmp_path):
    def run(**changed):
        texts = {"tuned": TUNED, "random": RANDOM, "windows": WINDOWS} | changed
        for name, text in texts.items():
            if text is not None:
                (tmp_path / name).write_bytes(text.replace(" ", "\t").encode())
        command = [sys.executable, "-m", "chart", *(tmp_path / name for name in texts), tmp_path]
        return subprocess.run(command, capture_output=True, text=True, cwd=BENCH)

    return run


def texts_of(element):
    return [text.text for text in element.findall("{*}text")]


def dots_of(element, attribute):
    return [dot.get(attribute) for dot in element.findall("{*}circle")]


@pytest.mark.parametrize("text", [TUNED, "\ufeff" + TUNED.replace("\n", "\r\n")])
def test_tables_hold_means_medians_and_losses(chart, text):
    lines = chart(tuned=text).stdout.splitlines()
    assert "| strided (1) | 4.00 (5.00) |" in lines
    assert "| **All (2)** | **1.59 (2.00)** |" in lines
    assert r"| \<b\>\&\|x | s8 | nwc | oneDNN | 0.25 | 2.00 |" in lines
    assert "| 3-D (1) | 7.00 (7.00) |  |" in lines
    assert not any(line.startswith("| stem") for line in lines)


def test_tables_count_each_lists_cases_and_losses(chart):
    assert (
        "| Worst | 0.90 | 0.90 |\n"
        "| Cases with a peer | 3 | 3 |\n"
        "| Cases below 1 | 2 | 2 |\n"
        "| Cases below 0.95 | 1 | 1 |\n"
    ) in chart().stdout.partition("### r.tsv")[2]


def test_the_gain_chart_sets_the_first_list_beside_the_random_one(chart, tmp_path):
    chart()
    drawn, tuned = ElementTree.parse(tmp_path / "gain.svg").findall("{*}g")
    assert (texts_of(drawn), dots_of(drawn, "fill")) == (["random", "0.97x"], [RED, RED, BLUE])
    assert (texts_of(tuned), dots_of(tuned, "fill")) == (["tuned", "2.00x"], [RED, BLUE, BLUE])
    at_quarter, at_2, at_8 = map(float, dots_of(tuned, "cy"))
    assert (at_quarter - at_2) / (at_2 - at_8) == pytest.approx(3 / 2, rel=0.01)


def test_the_windows_chart_has_a_line_for_each_library_on_log_axes(chart, tmp_path):
    chart()
    svg = ElementTree.parse(tmp_path / "windows.svg")
    lines = {series.findtext("{*}title"): series for series in svg.findall("{*}g/{*}g")}
    assert lines.keys() == {"nnpool", "<i>&"}
    assert {"nnpool", "<i>&", "10 µs", "1 ms"} <= set(texts_of(svg))
    assert len(set(dots_of(lines["nnpool"], "cy"))) == 1
    for attribute, direction in ("cx", 1), ("cy", -1):
        first, middle, last = map(float, dots_of(lines["<i>&"], attribute))
        assert middle == pytest.approx((first + last) / 2, abs=0.02)
        assert (last - first) * direction > 0


def test_the_names_in_the_list_of_windows_give_their_size():
    rows = list(csv.DictReader((BENCH / "windows.tsv").read_text().splitlines(), delimiter="\t"))
    assert [row["name"] for row in rows] == ["{op}_{kh}x{kw}".format(**row) for row in rows]
    assert len({(row["n"], row["c"], row["h"], row["w"]) for row in rows}) == 1


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"tuned": ""}, "tuned: no case"),
        ({"tuned": TUNED.replace("speedup", "gain")}, "no column 'speedup'"),
        ({"random": RANDOM.replace("0.97", "-1")}, "random: '-1' is not a time or a ratio"),
        ({"random": None}, "make bench bench-random"),
        ({"windows": TUNED}, "'stem' does not end in a window"),
        ({"windows": WINDOWS.partition("w.tsv max_3x3")[0]}, "at least two sizes"),
    ],
)
def test_bad_results_leave_no_chart(chart, tmp_path, changed, message):
    done = chart(**changed)
    assert done.returncode == 1
    assert message in done.stderr
    assert not list(tmp_path.glob("*.svg"))

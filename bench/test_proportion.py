"""The judge of instruction counts, on logs that are written out here."""

import pytest
from proportion.judge import hold, read_runs

BOUNDS = {"plain": 5, "lp": 50}
PLAIN, LP = "run 100 plain general --op max", "run 100 lp general --op lp"


def judge(*lines):
    return hold(read_runs(lines), BOUNDS, expected=2)


def test_each_class_has_its_own_bound():
    runs = judge("instructions 500", PLAIN, "instructions 5000", LP)
    assert [(run.cost, run.flags) for run in runs] == [(5, "--op max"), (50, "--op lp")]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["instructions 501", PLAIN, "instructions 1", LP], "Over the bound of 5"),
        (["instructions 500", PLAIN, LP], "Not counted: --op lp"),
        (["instructions 500", PLAIN, "Segmentation fault"], "Only 1 of 2"),
    ],
)
def test_failures(lines, message):
    with pytest.raises(SystemExit, match=message):
        judge(*lines)

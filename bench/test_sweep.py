"""The sweep's problems and its report."""

import random

import nnpool
import numpy as np
import pytest
import sweep


def draw(seed, count):
    rng = random.Random(seed)
    return [sweep.draw_problem(rng) for _ in range(count)]


def test_a_seed_fixes_the_problems():
    assert draw(1, 20) == draw(1, 20) != draw(2, 20)


def test_every_kind_type_and_layout_is_drawn():
    problems = draw(1, 300)
    assert {problem.kind for problem in problems} == set(sweep.KINDS)
    assert {problem.keywords["dtype"] for problem in problems} == set(sweep.DTYPES)
    assert len({problem.keywords["layout"] for problem in problems}) == 6


@pytest.mark.parametrize("dtype", sorted(set(sweep.DTYPES)))
def test_inputs_hold_the_same_numbers_in_every_type(dtype):
    x = sweep.make_input((5, 10), dtype)
    mean = nnpool.avg_pool(x, 1, dtype=dtype)
    if dtype == "bf16":
        mean = (mean.astype(np.uint32) << 16).view(np.float32)
    assert np.array_equal(mean, sweep.make_input(x.shape, "u8"))


def test_the_report_starts_with_the_slowest_and_ends_with_percentiles(capsys):
    problems = draw(1, 101)
    sweep.report(list(enumerate(problems)))
    lines = capsys.readouterr().out.splitlines()
    assert lines[1].endswith(f"nnpool bench {problems[100].explain().flags}")
    assert lines[-1].split() == ["all", "101", "50.0", "90.0", "99.0", "100.0"]

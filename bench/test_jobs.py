"""How the jobs are checked and summed up. None of the peers is needed."""

import numpy as np
import pytest
from jobs import pairs, race, table
from jobs.job import Job, Way

RAMP = np.arange(100, dtype=np.float32)


@pytest.fixture(autouse=True)
def one_call_in_a_turn(monkeypatch):
    monkeypatch.setattr(race, "TURN_SECONDS", 0)


@pytest.mark.parametrize(
    ("ours", "theirs", "exact", "expected"),
    [
        (RAMP, RAMP, True, True),
        (RAMP, RAMP + 1e-3, True, False),
        (RAMP, RAMP + 1e-3, False, True),
        (RAMP, RAMP + 1, False, False),
        (RAMP, RAMP * np.nan, False, False),
        (RAMP, RAMP[None], True, False),
        (RAMP[:0], RAMP[:0], True, False),
        (np.uint8([4]), np.uint8([5]), False, True),
        (np.uint8([4]), np.uint8([6]), False, False),
        (np.uint8([0]), np.uint8([255]), False, False),
    ],
)
def test_agreement(ours, theirs, exact, expected):
    assert race.agrees(ours, theirs, exact) == expected


def test_only_a_peer_that_agrees_inside_its_borders_is_timed():
    peers = {
        "bordered": Way(lambda: np.pad(RAMP, 1), (slice(1, -1),)),
        "shifted": Way(lambda: np.roll(RAMP, 1)),
    }
    outcome = race.race(Job(Way(lambda: RAMP), peers), rounds=1)
    assert ([*outcome.peers], outcome.wrong) == (["bordered"], ["shifted"])


def test_a_job_with_no_right_peer_fails_its_table(capsys):
    job = Job(Way(lambda: RAMP), {"negated": Way(lambda: -RAMP)})
    assert not table.run_table("", {"ramp": lambda: job}, rounds=1)
    assert "NONE  (another result: negated)" in capsys.readouterr().out


def test_the_speedup_is_over_the_fastest_peer(monkeypatch, capsys):
    outcomes = {
        "a": race.Outcome(1, {"slow": 9, "fast": 0.5}, []),
        "b": race.Outcome(1, {"slow": 2}, []),
        "c": race.Outcome(1, {"slow": 27}, []),
    }
    monkeypatch.setattr(table, "race", lambda name, rounds: outcomes[name])
    assert table.run_table("", {name: name.lower for name in outcomes}, rounds=1)
    assert "geometric mean 3.00, median 2.00, worst 0.50 (a)" in capsys.readouterr().out


@pytest.mark.parametrize(
    "make_job",
    [lambda: pairs.no_plan((1, 2, 9, 9), "uint8", 5), lambda: pairs.in_place("int8", "avg", 3)],
)
def test_the_c_calls_agree(make_job):
    job = make_job()
    assert job.ours.result().any()
    assert not race.race(make_job(), rounds=1).wrong

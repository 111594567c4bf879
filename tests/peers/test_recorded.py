"""The runtimes' recorded answers, which `make record-peers` renews."""

import nnpool
import pytest

from peers.case import PEERS, load, rivals


@pytest.mark.parametrize("isa", nnpool.ISAS)
@pytest.mark.parametrize("dialect", PEERS)
def test_gives_the_runtimes_answers(dialect, isa):
    runtime, cases = load(dialect)
    assert [str(case) for case in cases if not case.matches(isa)] == [], runtime


@pytest.mark.parametrize("dialect", PEERS)
def test_no_other_dialect_gives_them(dialect):
    _, cases = load(dialect)
    assert [name for name in rivals(dialect) if not any(c.rules_out(name) for c in cases)] == []

"""Long calls run in parts, so that they answer signals."""

import subprocess
import sys

import nnpool
import numpy as np
import pytest

# Each call would take hours. The timer is on processor time, so it fires while the call is running.
ENDLESS = """
import os, signal, nnpool, numpy as np
x = np.ones((1, 4000, 1000, 4), "f4")
nnpool.max_pool(x, 2, threads=2)
if {forks} and os.fork():
    raise SystemExit(os.wait()[1] != 0)
signal.alarm(60)
signal.signal(signal.SIGVTALRM, signal.default_int_handler)
signal.setitimer(signal.ITIMER_VIRTUAL, 0.2)
try:
    nnpool.avg_pool(x, (2000, 999), stride=1, pad=((999, 999), (8, 8)), {options})
except KeyboardInterrupt:
    print("interrupted")
"""


@pytest.mark.parametrize(
    ("options", "forks"),
    [
        ("ordered=True, threads=1", False),
        ("kernel='portable', threads=2", False),
        ("kernel='portable', threads=2", True),
    ],
)
def test_a_long_call_is_interrupted(options, forks):
    source = ENDLESS.format(options=options, forks=forks)
    assert subprocess.check_output([sys.executable, "-c", source], text=True) == "interrupted\n"


@pytest.mark.parametrize("threads", [1, 3])
def test_a_call_in_rounds_leaves_no_output_out(threads):
    x = np.random.default_rng(0).integers(0, 2**16, (150, 150), "u2")
    expected = nnpool.max_pool(x, 61, stride=1, return_indices=True)
    found = nnpool.max_pool(
        x, 61, stride=1, return_indices=True, kernel="portable", threads=threads
    )
    np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("threads", [1, 2])
def test_each_thread_of_a_round_has_its_own_workspace(threads):
    x = np.random.default_rng(0).integers(0, 256, (1, 1000, 1000, 1), "u1")
    batch = np.broadcast_to(x, (70, *x.shape[1:]))
    assert "general" in nnpool.explain(batch.shape, "u8", 31, stride=1, pad=15).kernel
    pooled = nnpool.avg_pool(batch, 31, stride=1, pad=15, threads=threads)
    expected = nnpool.avg_pool(x, 31, stride=1, pad=15)[0]
    assert all(np.array_equal(image, expected) for image in pooled)

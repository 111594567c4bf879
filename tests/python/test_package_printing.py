"""A Comparison prints what the command prints."""

import dataclasses
import os
import subprocess

import nnpool
import numpy as np
import pytest
from test_package import COMMAND, Q, X

PADDED = {"op": "avg", "window": 3, "stride": 2, "pad": 1}
SERIES = np.float32([1, 2, 3])
PEAKS, PLACES = nnpool.max_pool(Q, 2, dialect="torch", return_indices=True)
MEANS = nnpool.avg_pool(X, 3)
SPOILED = nnpool.avg_pool(X, 3, stride=2, pad=1)
SPOILED.flat[0] = np.nan

# The input, the keywords, and a phrase that shows which part of the report the case reaches.
CASES = [
    (Q, {"op": "avg", "window": 2}, "the others are compared with"),
    (Q, {"op": "avg", "window": 2, "input_quant": (0.5, 3), "output_quant": (0.3, 1)}, "refused: "),
    (Q, {"op": "avg", "window": 2, "expected": nnpool.avg_pool(Q, 2)}, "by at most 1; tie rule"),
    (Q, {"window": 2, "indices": PLACES}, "indices differ"),
    (Q, {"window": 2, "expected": PEAKS + 100}, "No usual mix-up"),
    (
        Q,
        {"window": 3, "stride": 2, "expected": nnpool.max_pool(Q, 3, stride=2, ceil=True)},
        "matches with --ceil",
    ),
    (
        Q,
        PADDED | {"include_pad": True, "expected": nnpool.pool(Q, **PADDED)},
        "without --include-pad",
    ),
    (
        X,
        {"op": "avg", "window": 3, "expected": np.nextafter(MEANS, np.float32(0))},
        "within the bound",
    ),
    (
        X,
        {"op": "avg", "window": 3, "expected": nnpool.avg_pool(X, 3, ordered=True)},
        "--ordered gives",
    ),
    (X, {"op": "avg", "window": 3, "stride": 2, "expected": SPOILED}, "closest with"),
    (
        SERIES,
        {"op": "avg", "window": 2, "pad": 1, "ceil": True, "expected": np.float32([1, 2.5, 0])},
        "matches with a kept last window",
    ),
]


def as_flags(keywords, folder):
    for name, value in keywords.items():
        yield "--" + name.replace("_", "-")
        if isinstance(value, np.ndarray):
            np.save(folder / f"{name}.npy", value)
            yield folder / f"{name}.npy"
        elif value is not True:
            yield ",".join(map(str, value)) if isinstance(value, tuple) else str(value)


@pytest.mark.parametrize(("x", "keywords", "phrase"), CASES, ids=[case[2] for case in CASES])
def test_the_report_is_the_commands(x, keywords, phrase, tmp_path):
    np.save(tmp_path / "x.npy", x)
    words = [COMMAND, "compare", tmp_path / "x.npy", *as_flags(keywords, tmp_path)]
    printed = subprocess.check_output(words, env=os.environ | {"LD_PRELOAD": ""}, text=True)
    found = nnpool.compare(x, **keywords)
    assert phrase in printed
    assert f"{found}\n" == f"{found!r}\n" == printed


def test_a_comparison_can_still_be_made_of_its_two_fields():
    found = nnpool.compare(Q, 2, expected=PEAKS)
    copy = nnpool.Comparison(found.matches, found.findings)
    assert copy == found
    assert "differing=0" in repr(copy)
    assert "struct_size" not in repr(copy)


def test_a_comparison_has_only_its_two_fields():
    found = nnpool.compare(np.ones((2, 2), np.uint8), 2)
    assert list(dataclasses.asdict(found)) == ["matches", "findings"]

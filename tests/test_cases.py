"""The recorded cases in data/cases.jsonl, through `nnpool run`.

recorded/main.c runs them on every kernel; this checks the way there from the command line.
"""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

TESTS = Path(__file__).parent
NNPOOL = os.environ.get("NNPOOL_CLI", TESTS.parent / "build" / "nnpool")
CASES = [json.loads(line) for line in (TESTS / "data" / "cases.jsonl").read_text().splitlines()]
PADS = {"VALID": "valid", "SAME": "same", "SAME_UPPER": "same", "SAME_LOWER": "same-lower"}


def nnpool(*arguments):
    command = [NNPOOL, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def flags(case):
    kind, _, op = case["op"].rpartition("_")
    words = ["--op", op, "--layout", case["layout"], "--dialect", case["rules"]]
    if kind == "global":
        words += ["--global"]
    if kind == "adaptive":
        words += ["--adaptive", "x".join(map(str, case["output_size"]))]
    for name in ("window", "stride", "dilation"):
        if name in case:
            words += [f"--{name}", "x".join(map(str, case[name]))]
    if "auto_pad" in case:
        words += ["--pad", PADS[case["auto_pad"]]]
    elif "pads_begin" in case:
        pairs = zip(case["pads_begin"], case["pads_end"], strict=True)
        words += ["--pad", "x".join(f"{before}:{after}" for before, after in pairs)]
    words += ["--ceil"] if case.get("ceil") else []
    words += ["--include-pad"] if case.get("include_pad") else []
    words += ["--activation", case.get("activation", "none")]
    if quantisation := case["quantisation"]:
        for side in ("input", "output"):
            scale, zero = quantisation[f"{side}_scale"], quantisation[f"{side}_zero_point"]
            words += [f"--{side}-quant", f"{scale},{zero}"]
    return words


def tensor(values, shape, dtype):
    if isinstance(values, dict):
        return np.full(shape, values["fill"], dtype)
    return np.array([float(value) for value in values]).astype(dtype).reshape(shape)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_case(case, tmp_path):
    source, result, indices = (tmp_path / f"{name}.npy" for name in ("in", "out", "indices"))
    x = tensor(case["input"], case["shape"], case["dtype"])
    np.save(source, x)
    wanted = ["--indices", indices] if "indices" in case else []

    run = nnpool("run", source, result, *wanted, *flags(case))

    if case.get("error"):
        assert run.returncode == 2
        assert "window" in run.stderr
        assert not result.exists()
        return
    assert run.returncode == 0, run.stderr
    actual = np.load(result)
    expected = tensor(case["output"], case["output_shape"], case["dtype"])
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    if case["op"].endswith("avg") and x.dtype.kind == "f":
        # Stricter than the contract, since a mean is no larger than its window's mean magnitude.
        np.testing.assert_allclose(actual, expected, rtol=1e-5)
    else:
        np.testing.assert_array_equal(actual, expected)
    if wanted:
        expected = tensor(case["indices"], case["output_shape"], "int64")
        np.testing.assert_array_equal(np.load(indices), expected, strict=True)

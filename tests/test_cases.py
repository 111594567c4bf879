"""The recorded cases in data/cases.jsonl, through `nnpool run` on every instruction set."""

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


def missing_feature(case):
    if len(case["shape"]) != 4:
        return f"{len(case['shape']) - 2}-D pooling"
    if case["op"].removeprefix("global_") not in ("max", "avg"):
        return case["op"]
    if case["dtype"] not in ("float32", "int8", "uint8"):
        return case["dtype"]
    return None


def flags(case):
    words = ["--op", case["op"].removeprefix("global_"), "--layout", case["layout"]]
    if case["op"].startswith("global_"):
        words += ["--global"]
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
        words += ["--dialect", case["rules"]]
        for side in ("input", "output"):
            scale, zero = quantisation[f"{side}_scale"], quantisation[f"{side}_zero_point"]
            words += [f"--{side}-quant", f"{scale},{zero}"]
    return words


def tensor(values, shape, dtype):
    if isinstance(values, dict):
        return np.full(shape, values["fill"], dtype)
    return np.array([float(value) for value in values]).astype(dtype).reshape(shape)


@pytest.fixture(scope="module", params=["portable", "avx2"])
def isa(request):
    available = json.loads(nnpool("info", "--json").stdout)["isas"]
    if request.param not in available:
        pytest.skip(f"this build or CPU lacks {request.param}")
    return request.param


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_case(case, isa, tmp_path):
    if feature := missing_feature(case):
        pytest.skip(f"nnpool has no {feature}")
    source, result = tmp_path / "in.npy", tmp_path / "out.npy"
    x = tensor(case["input"], case["shape"], case["dtype"])
    np.save(source, x)

    run = nnpool("run", source, result, "--isa", isa, *flags(case))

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

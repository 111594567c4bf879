"""`nnpool compare`, on outputs that NumPy computes as other runtimes would."""

import numpy as np
import pytest
from PIL import Image

REQUANTISE = "--input-quant 0.5,0 --output-quant 0.125,0"


def taps(x, window, stride, before=0, size=None):
    """NHWC to [tap, N, H, W, C], with NaN outside the input."""
    size = size or (x.shape[1] + 2 * before - window) // stride + 1
    pads = [(0, 0), (before, 9), (before, 9), (0, 0)]
    padded = np.pad(x.astype(float), pads, constant_values=np.nan)
    cuts = [slice(i, i + size * stride, stride) for i in range(window)]
    return np.stack([padded[:, rows, columns] for rows in cuts for columns in cuts])


def away(x):
    return np.sign(x) * np.floor(abs(x) + 0.5)


def compare(nnpool, x, y, flags):
    np.save("in.npy", x)
    np.save("theirs.npy", y.astype(x.dtype))
    return nnpool.json(f"compare in.npy --expected theirs.npy {flags}")


def group_of(result, dialect):
    (group,) = [group for group in result["groups"] if dialect in group["dialects"]]
    return group


def changes(result):
    return [(found["add"], found["remove"]) for found in result["mix_ups"]]


@pytest.fixture
def x(noise):
    return noise((2, 12, 12, 5), "int8")


def test_names_the_dialects_and_counts_the_differences(nnpool, x):
    mean = taps(x, 2, 2).mean(0)
    result = compare(nnpool, x, away(mean), "--op avg --window 2")
    assert (
        result["matches"] == result["groups"][0]["dialects"] == ["tflite", "mindspore-plain", "acl"]
    )
    assert result["mix_ups"] == result["closest"] == result["refusals"] == []
    for dialect, theirs, direction in [
        ("default", np.rint(mean), "to even"),
        ("mindspore", np.floor(mean + 0.5), "up"),
    ]:
        group = group_of(result, dialect)
        assert group["cause"] == "tie rule"
        assert group["detail"] == f"halves go {direction}, and in tflite away from zero"
        assert (group["compared"], group["differing"]) == (mean.size, (theirs != away(mean)).sum())
        assert group["largest_difference"] == 1
    assert group_of(result, "tflite-mean")["cause"] == "double rounding"
    text = nnpool.text("compare in.npy --expected theirs.npy --op avg --window 2")
    assert "matches         tflite, mindspore-plain, acl\n" in text
    assert f"{group['differing']} of {mean.size} outputs differ, by at most 1; tie rule" in text


@pytest.mark.parametrize("quant", ["--input-quant 0.02,-3", REQUANTISE])
def test_groups_are_what_run_gives(nnpool, x, quant):
    flags = f"--op avg --window 3x2 --pad 1 {quant}"
    chosen = nnpool.pool(x, f"{flags} --dialect acl")
    result = nnpool.json(f"compare in.npy {flags} --dialect acl")
    assert result["matches"] == []
    seen = set()
    for group in result["groups"]:
        outputs = [nnpool.load("in.npy", f"{flags} --dialect {name}") for name in group["dialects"]]
        (content,) = {output.tobytes() for output in outputs}
        assert content not in seen
        seen.add(content)
        assert group["differing"] == (outputs[0] != chosen).sum()
        assert group["largest_difference"] == abs(outputs[0].astype(int) - chosen).max()
    listed = [name for row in result["groups"] + result["refusals"] for name in row["dialects"]]
    assert sorted(listed) == sorted(nnpool.json("info")["dialects"])


@pytest.mark.parametrize(
    ("flags", "dialect", "cause"),
    [
        ("--window 2 --input-quant 0.5,3", "onednn", "zero point"),
        ("--window 3", "tflite-mean", "double rounding"),
        ("--window 2 --input-quant 0.0235,0", "onnxruntime", "float sum"),
        ("--window 2 --stride 1 --divisor 82", "onednn", "float multiplier"),
        (f"--window 3 {REQUANTISE}", "mindspore", "requantisation"),
        (f"--window 3 {REQUANTISE} --dialect acl", "default", "requantisation"),
        (f"--window 2 {REQUANTISE} --dialect mindspore", "mindspore-plain", "tie rule"),
        ("--window 7 --input-quant 1,1 --output-quant 2,0", "tflite-mean-keepdims", "zero point"),
    ],
)
def test_causes(nnpool, noise, flags, dialect, cause):
    np.save("in.npy", noise((2, 42, 42, 5), "int8"))
    assert group_of(nnpool.json(f"compare in.npy --op avg {flags}"), dialect)["cause"] == cause


def test_refusals_are_listed_even_of_the_chosen_dialect(nnpool, x):
    np.save("in.npy", x)
    line = f"compare in.npy --window 2 {REQUANTISE} --dialect tflite"
    (refusal,) = nnpool.json(line)["refusals"]
    assert refusal["dialects"] == ["tflite", "torch", "torch-qnnpack", "onednn"]
    assert "requantise" in refusal["reason"]
    assert f"refused: {refusal['reason']}" in nnpool.text(line)


@pytest.mark.parametrize(
    ("flags", "windows", "counts_all", "change"),
    [
        ("--window 3 --stride 2 --pad 1", (3, 2, 1), True, ("--divisor padded", "")),
        ("--window 3 --stride 2 --pad 1 --divisor 5", (3, 2, 1), False, ("--divisor inside", "")),
        ("--window 5", (5, 5, 0, 3), False, ("--ceil", "")),
        ("--window 5 --ceil", (5, 5), False, ("", "--ceil")),
        ("--window 5 --output-size 1", (5, 5), False, ("", "--output-size")),
        ("--window 3 --stride 2 --pad 1", (3, 2, 0, 6), False, ("--pad same", "")),
        ("--window 3 --stride 2 --pad same", (3, 2, 1), False, ("--pad 1x1", "")),
        ("--window 2 --stride 1 --pad same", (2, 1, 1, 12), False, ("--pad same-lower", "")),
        ("--window 3 --stride 2 --pad same", (3, 2, 1), True, ("--pad 1x1 --divisor padded", "")),
        ("--window 5", (5, 5, 0, 3), True, ("--ceil --divisor window", "")),
    ],
)
@pytest.mark.parametrize("dtype", ["int8", "float32"])
def test_mix_ups(nnpool, noise, dtype, flags, windows, counts_all, change):
    x = noise((2, 12, 12, 5), dtype)
    mean = np.nanmean(np.nan_to_num(taps(x, *windows)) if counts_all else taps(x, *windows), 0)
    result = compare(nnpool, x, away(mean) if dtype == "int8" else mean, f"--op avg {flags}")
    assert result["matches"] == result["closest"] == []
    assert "tflite" in result["mix_ups"][changes(result).index(change)]["dialects"]
    same_shape = result["output_shape"] == list(mean.shape)
    assert {group["cause"] for group in result["groups"]} == {"geometry" if same_shape else "shape"}


@pytest.mark.parametrize(("flags", "add"), [("", "--ceil"), ("--ceil", "")])
@pytest.mark.parametrize("layout", ["nhwc", "nchw"])
def test_kept_last_window(nnpool, x, flags, add, layout):
    y = np.nan_to_num(taps(x, 2, 4, 0, 4), nan=-128).max(0)
    x, y = (np.einsum(f"nhwc->{layout}", array) for array in (x, y))
    flags += f" --window 2 --stride 4 --layout {layout}"
    (found,) = compare(nnpool, x, y, flags)["mix_ups"]
    assert (found["add"], found["compared"], found["skipped"]) == (add, 90, 70)
    assert found["cause"] == "kept last window"
    text = nnpool.text(f"compare in.npy --expected theirs.npy {flags}")
    assert "matches         none, because of a kept last window\n" in text
    assert "as given" not in text


def test_what_comes_closest(nnpool, x):
    y = np.floor(np.nanmean(taps(x, 5, 5, 0, 3), 0) + 0.5)
    y[0, 0, 0, 0] += 7
    result = compare(nnpool, x, y, "--op avg --window 5")
    (closest,) = result["closest"]
    assert result["matches"] == result["mix_ups"] == []
    assert "mindspore" in closest["dialects"]
    assert (closest["add"], closest["differing"], closest["largest_difference"]) == ("--ceil", 1, 7)
    assert closest["cause"] == "unknown"
    (closest,) = compare(nnpool, x, y, "--op avg --window 5 --ceil")["closest"]
    assert (closest["add"], closest["remove"], closest["differing"]) == ("", "", 1)


def test_a_shape_that_nothing_gives(nnpool, x):
    result = compare(nnpool, x, x[:, :, :, :2], "--window 2")
    assert result["matches"] == result["mix_ups"] == result["closest"] == []
    assert "No usual mix-up" in nnpool.text("compare in.npy --expected theirs.npy --window 2")


def test_float_sums_match_within_the_bound(nnpool, noise):
    x = noise((1, 12, 12, 40), "float32")
    windows, flags = taps(x, 6, 6), "--op avg --window 6"
    bound = 1e-5 * abs(windows).mean(0)
    near = compare(nnpool, x, windows.mean(0) + 0.9 * bound, flags)
    assert near["matches"] == nnpool.json("info")["dialects"]
    assert not near["groups"][0]["exact"]
    assert not near["groups"][0]["exact_if_ordered"]
    strict = nnpool.json(f"compare in.npy --expected theirs.npy {flags} --ordered")
    assert (strict["matches"], strict["groups"][0]["cause"]) == ([], "summation order")
    far = compare(nnpool, x, windows.mean(0) + 1.1 * bound, flags)
    assert (far["matches"], far["groups"][0]["differing"]) == ([], bound.size)
    in_order = windows.cumsum(0, "f4")[-1] / np.float32(36)
    assert compare(nnpool, x, in_order, flags)["groups"][0]["exact_if_ordered"]
    assert "--ordered gives" in nnpool.text(f"compare in.npy --expected theirs.npy {flags}")


@pytest.mark.parametrize("dtype", ["float16", "float64"])
def test_other_floats(nnpool, noise, dtype):
    x = noise((1, 12, 12, 5), dtype)
    rms = np.sqrt((taps(x, 3, 3) ** 2).mean(0))
    assert compare(nnpool, x, rms, "--op rms --window 3")["matches"]
    assert not compare(nnpool, x, rms * 1.002, "--op rms --window 3")["matches"]


def test_float_maxima_are_exact(nnpool, noise):
    x = noise((1, 4, 4, 2), "float32")
    x[0, 0, 0, 0] = np.nan
    y = taps(x, 2, 2).max(0).astype("f4")
    assert compare(nnpool, x, y, "--window 2")["matches"]
    assert not compare(nnpool, x, np.nextafter(y, 99), "--window 2")["matches"]
    (group,) = compare(nnpool, x, np.nanmax(taps(x, 2, 2), 0), "--window 2")["groups"]
    assert (group["cause"], group["differing"], group["largest_difference"]) == ("nan", 1, None)


def test_unpool(nnpool):
    np.save("at.npy", np.array([[[1], [0]]]))
    x, y = np.array([[[5], [6]]], "f4"), np.array([[[0, 5], [6, 0]]])
    result = compare(nnpool, x, y, "--op unpool --window 2 --layout ncw --indices at.npy")
    assert result["matches"] == ["torch", "torch-qnnpack"]
    assert group_of(result, "default")["cause"] == "indices"


def test_indices(nnpool):
    np.save("in.npy", np.arange(8, dtype="f4").reshape(2, 2, 2, 1))
    np.save("at.npy", np.array([3, 3], "i4"))
    line = "compare in.npy --window 2 --indices at.npy"
    result = nnpool.json(line)
    assert result["matches"] == ["torch", "torch-qnnpack"]
    assert group_of(result, "default")["cause"] == "indices"
    assert "1 of 2 indices differ; indices: they count within the whole" in nnpool.text(line)


def test_check_fails_unless_a_dialect_matches_as_given(nnpool, x):
    line = "compare in.npy --expected theirs.npy --window 5"
    compare(nnpool, x, np.nanmax(taps(x, 5, 5, 0, 3), 0), "--window 5")
    failed = nnpool.call(f"{line} --check")
    assert (failed.returncode, failed.stderr) == (3, b"nnpool: no dialect matches\n")
    assert failed.stdout.decode() == nnpool.text(line)
    assert nnpool.text(f"{line} --ceil --check") == nnpool.text(f"{line} --ceil")


def test_a_change_that_gets_nothing_right_is_not_offered(nnpool):
    x, flags = np.full((65, 65), 200, "u1"), "--op avg --window 65"
    result = compare(nnpool, x, np.array([[14]]), flags)
    assert (result["groups"][0]["cause"], result["closest"]) == ("overflow", [])
    result = compare(nnpool, x, np.array([[99]]), flags)
    assert (result["groups"][0]["cause"], result["closest"]) == ("unknown", [])


def test_expected_without_its_unit_axes_or_as_a_picture(nnpool, noise):
    x = noise((1, 6, 6, 3))
    assert compare(nnpool, x, x.max((1, 2)), "--global")["matches"]
    np.save("in.npy", x.transpose(0, 3, 1, 2))
    Image.fromarray(taps(x, 2, 2).max(0)[0].astype("u1")).save("theirs.png")
    assert nnpool.json("compare in.npy --expected theirs.png --window 2 --layout nchw")["matches"]


def test_empty_batch(nnpool, x):
    assert compare(nnpool, x[:0], x[:0, :6, :6], "--op avg --window 2")["matches"]


def test_what_cannot_be_compared(nnpool, x):
    np.save("in.npy", x)
    line = "compare in.npy --window 2 --expected theirs.npy"
    nnpool.refuses(line, 1, "theirs.npy: No such file")
    np.save("theirs.npy", x.astype("f4"))
    nnpool.refuses(line, 2, "theirs.npy: holds f32, but the input is s8")
    np.save("theirs.npy", x.ravel())
    nnpool.refuses(line, 2, "theirs.npy", "other axes")
    nnpool.refuses("compare in.npy --window 20", 2, "--window 20")
    nnpool.refuses("compare in.npy --window 2 --indices at.npy", 1, "at.npy: No such file")
    nnpool.refuses("compare in.npy --window 2 --check", 2, "--check needs --expected")
    np.save("theirs.npy", x[:, :6, :6])
    nnpool.refuses(f"{line} --indices in.npy", 2, "in.npy", "but the expected output has")
    nnpool.refuses("run in.npy out.npy --window 2 --expected theirs.npy", 2, "does not apply")


def test_another_divisor_takes_include_pad_away(nnpool, x):
    flags = "--op avg --window 3 --stride 1 --pad 1 --include-pad"
    result = compare(nnpool, x, np.rint(np.nanmean(taps(x, 3, 1, 1), 0)), flags)
    assert changes(result) == [("--divisor inside", "--include-pad")]
    text = nnpool.text(f"compare in.npy --expected theirs.npy {flags}")
    assert "matches with --divisor inside and without --include-pad: default" in text


def test_ties_that_are_broken_on_the_stored_input(nnpool, x):
    flags = "--op avg --window 2 --input-quant 1,-128 --output-quant 1,-101"
    result = compare(nnpool, x, np.minimum(away(taps(x, 2, 2).mean(0)) + 27, 127), flags)
    assert "mindspore-plain" in result["matches"]
    ours = group_of(nnpool.json(f"compare in.npy {flags}"), "mindspore-plain")
    assert "away from zero before the input's zero point is taken off" in ours["detail"]


def test_a_lone_tie_does_not_make_a_dialect_round_to_even(nnpool):
    np.save("in.npy", np.array([1, 2], "int8").reshape(1, 1, 2, 1))
    result = nnpool.json("compare in.npy --op avg --window 1x2 --input-quant 1,1")
    assert group_of(result, "tflite")["detail"].startswith("halves go away from zero,")


def test_a_dialects_own_direction_is_named_where_two_fit(nnpool, x):
    np.save("in.npy", x)
    flags = "--op avg --window 2 --input-quant 1,-128 --output-quant 1,5 --dialect mindspore-plain"
    group = group_of(nnpool.json(f"compare in.npy {flags}"), "mindspore")
    assert group["cause"] == "tie rule"
    assert group["detail"].startswith("halves go up,")

"""The operators and types beyond max, min and average. Expected values come from NumPy."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

UNPOOL = "run in.npy out.npy --op unpool --window 2 --indices at.npy"


def tiles(x):
    """The 2x2 windows of an NHWC array, along a new last axis."""
    return np.stack([x[:, i::2, j::2] for i in (0, 1) for j in (0, 1)], -1)


@pytest.mark.parametrize("op", ["max", "min"])
@pytest.mark.parametrize("dtype", ["<i4", ">i4", "<i8", ">i8", "bool"])
def test_extremes_of_plain_integers(nnpool, op, dtype):
    bits = np.random.default_rng(1).integers(-(2**63), 2**63, (2, 6, 8, 5))
    x = bits > 0 if dtype == "bool" else bits.astype(dtype)
    expected = getattr(tiles(x), op)(-1)
    assert_array_equal(nnpool.pool(x, f"--op {op} --window 2"), expected, strict=True)


def test_int32_averages_are_exact(nnpool):
    x = np.random.default_rng(1).integers(-(2**31), 2**31, (2, 6, 8, 5), "int32")
    expected = np.rint(tiles(x).mean(-1)).astype("int32")
    assert_array_equal(nnpool.pool(x, "--op avg --window 2"), expected, strict=True)


@pytest.mark.parametrize(("dtype", "advice"), [("int64", "to f64"), ("bool", "to f32")])
def test_other_averages_name_a_conversion(nnpool, dtype, advice):
    np.save("in.npy", np.zeros((2, 2), dtype))
    nnpool.refuses("run in.npy out.npy --op avg --window 2", 2, advice)


@pytest.mark.parametrize("dtype", ["float16", "float64", "int16", "uint16"])
def test_types(nnpool, noise, dtype):
    x = noise((2, 6, 8, 5), dtype)
    assert_array_equal(nnpool.pool(x, "--window 2"), tiles(x).max(-1), strict=True)
    mean = tiles(x).mean(-1, dtype=float)
    expected = (mean if "float" in dtype else np.rint(mean)).astype(dtype)
    average = nnpool.pool(x, f"--op avg --window 2 --dtype {dtype}")
    assert_allclose(average, expected, rtol=1e-12, strict=True)


@pytest.mark.parametrize("stored", ["V2", "u2"])
def test_bf16_is_written_as_it_came(nnpool, noise, stored):
    def bits(values):
        return (values.astype("f4").view("u4") >> 16).astype("u2")

    x = noise((1, 6, 8, 3), "int8") // 16 * 4  # Means of these are exact in bf16.
    y = nnpool.pool(bits(x).view(stored), "--op avg --window 2 --dtype bfloat16")
    assert y.dtype == stored
    assert_array_equal(y.view("u2"), bits(tiles(x).mean(-1)))
    nnpool.refuses("run in.npy out.png --window 2 --dtype bf16", 2, "not bf16")


def test_what_is_not_bf16(nnpool, noise):
    np.save("raw.npy", np.zeros((2, 2), "V2"))
    nnpool.refuses("run raw.npy out.npy --window 2", 2, "--dtype bf16")
    np.save("half.npy", np.zeros((2, 2), "f2"))
    nnpool.refuses("run half.npy out.npy --window 2 --dtype bf16", 2, "holds f16, not bf16")
    Image.fromarray(noise((2, 2), "uint16")).save("in.png")
    nnpool.refuses("run in.png out.npy --window 2 --dtype bf16", 2, "holds u16, not bf16")


def test_norms(nnpool, noise):
    x = noise((2, 6, 8, 5), "float32")
    taps = abs(tiles(x)).astype(float)
    assert_allclose(nnpool.pool(x, "--op rms --window 2"), np.sqrt((taps**2).mean(-1)), rtol=1e-5)
    for p in (1, 2, 3.5):
        y = nnpool.pool(x, f"--op lp --p {p} --window 2")
        assert_allclose(y, (taps**p).sum(-1) ** (1 / p), rtol=1e-5)
    assert_array_equal(nnpool.pool(x, "--op lp --p inf --window 2"), taps.max(-1))


@pytest.mark.parametrize(("flag", "size"), [("3", (3, 3)), ("2x11", (2, 11))])
def test_adaptive(nnpool, noise, flag, size):
    def bins(length, count):
        return [slice(i * length // count, -(-(i + 1) * length // count)) for i in range(count)]

    x = noise((7, 8))
    expected = [[x[h, w].mean() for w in bins(8, size[1])] for h in bins(7, size[0])]
    assert_array_equal(nnpool.pool(x, f"--op avg --adaptive {flag}"), np.rint(expected))


def test_ordered(nnpool, noise):
    x = noise((1, 30, 30, 20), "float32")
    expected = x.reshape(900, 20).cumsum(0, "f4")[-1] / np.float32(900)
    assert_array_equal(nnpool.pool(x, "--op avg --global --ordered").ravel(), expected)


@pytest.mark.parametrize("op", ["max", "min"])
@pytest.mark.parametrize("layout", ["nhwc", "nchw", "hwc", "chw", "hw"])
def test_indices_count_in_the_array_and_unpool_undoes_them(nnpool, noise, op, layout):
    def arrange(nhwc):
        return np.einsum(f"nhwc->{layout}", nhwc)

    nhwc = noise((2 if "n" in layout else 1, 6, 8, 3 if "c" in layout else 1), "float32")
    x = arrange(nhwc)
    y = nnpool.pool(x, f"--op {op} --window 2 --layout {layout} --indices at.npy")
    at = np.load("at.npy")
    assert at.dtype == "int64"
    assert_array_equal(y, arrange(getattr(tiles(nhwc), op)(-1)))
    assert_array_equal(x.ravel()[at], y, strict=True)
    sparse = nnpool.pool(y, f"--op unpool --window 2 --layout {layout} --indices at.npy")
    assert_array_equal(sparse, np.where(np.isin(x, y), x, 0), strict=True)


def test_torch_indices_count_in_a_plane(nnpool, noise):
    x = noise((2, 3, 4, 6), "float32")
    nnpool.pool(x, "--global --layout nchw --dialect torch --indices at.npy")
    assert_array_equal(np.load("at.npy").squeeze(), x.reshape(2, 3, 24).argmax(-1))


@pytest.mark.parametrize("dtype", ["i1", "u1", "<i2", ">u2", ">i4", "u4", "i8", "u8"])
def test_unpool_reads_any_integers(nnpool, dtype):
    np.save("at.npy", np.asfortranarray([[5, 0], [1, 3]], dtype))
    y = nnpool.pool(
        np.array([[1, 2], [3, 4]], "i1"), "--op unpool --output-size 2x3 --indices at.npy"
    )
    assert y.tolist() == [[2, 3, 0], [4, 0, 1]]


@pytest.mark.parametrize(
    ("indices", "phrase"),
    [
        (np.array([[0, 8]]), "range"),
        (np.array([[0, -1]], "i1"), "range"),
        (np.array([[0, 2**63]], "u8"), "range"),
        (np.array([[0, 1]], "f4"), "indices are integers"),
        (np.array([[0], [1]]), "(2, 1), but indices must have the input's, (1, 2)"),
    ],
)
def test_bad_indices(nnpool, indices, phrase):
    np.save("in.npy", np.ones((1, 2), "f4"))
    np.save("at.npy", indices)
    nnpool.refuses(UNPOOL, 2, "at.npy", phrase)


def test_indices_file_names(nnpool):
    np.save("in.npy", np.ones((2, 2), "f4"))
    nnpool.refuses(UNPOOL, 1, "at.npy: No such file")
    nnpool.refuses("run in.npy out.npy --op unpool --window 2", 2, "needs --indices")
    line = "run in.npy out.npy --window 2 --indices"
    nnpool.refuses(f"{line} ./out.npy", 2, "same file")
    nnpool.refuses(f"{line} in.npy", 2, "replace the input")
    nnpool.refuses(f"{line} at.png", 2, "must end in .npy")


def test_both_outputs_appear_or_neither(nnpool):
    np.save("in.npy", np.ones((2, 2), "f4"))
    nnpool.refuses("run in.npy out.npy --window 2 --indices no/at.npy", 1, "no/at.npy")
    nnpool.refuses("run in.npy no/out.npy --window 2 --indices at.npy", 1, "no/out.npy")
    for name in ("out.npy", "at.npy"):
        Path(name).write_text("old")
    nnpool.text("run in.npy out.npy --window 2 --indices at.npy")
    assert sorted(path.name for path in Path().iterdir()) == ["at.npy", "in.npy", "out.npy"]
    assert (np.load("out.npy").item(), np.load("at.npy").item()) == (1, 0)


@pytest.mark.parametrize(
    "flags",
    [
        "--indices at.npy",
        "--op unpool",
        "--op unpool --dialect torch",
        "--op unpool --output-size 2",
    ],
)
def test_bench_has_indices_but_no_file(nnpool, flags):
    problem = f"--shape 2x8x8x3 --dtype f16 --window 2 {flags}"
    assert nnpool.json(f"bench {problem}")["samples"] >= 5
    assert nnpool.json(f"explain {problem}")["indices_bytes"] == 8 * (
        384 if "unpool" in flags else 96
    )
    assert not any(Path().iterdir())

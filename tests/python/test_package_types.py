"""bool, int32 and int64, and the conversion that each other type is told to make."""

import array
import re
from fractions import Fraction

import ml_dtypes
import nnpool
import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_array_equal
from test_package_arrays import LegacyLender, Lender, forms

TYPES = ["bool", "int32", "int64"]


def extremes(shape, dtype):
    """Neighbours at both ends of the range, which no float tells apart, among other values."""
    random = np.random.default_rng(3)
    if dtype == "bool":
        return random.random(shape) < 0.5
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    ends = np.array([low, low + 1, low + 2, -1, 0, 1, high - 2, high - 1, high], dtype)
    anywhere = random.integers(low, high, shape, dtype, endpoint=True)
    return np.where(random.random(shape) < 0.7, random.choice(ends, shape), anywhere)


def test_the_first_array_that_anyone_makes():
    result = nnpool.max_pool(np.arange(-8, 0).reshape(2, 4), 2)
    assert_array_equal(result, np.array([[-3, -1]]), strict=True)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("op", ["max", "min"])
@pytest.mark.parametrize(("window", "stride"), [(1, 1), (2, 2), (3, 1), (17, 3)])
@pytest.mark.parametrize("layout", ["w", "hw", "hwc", "nchw", "dhw"])
def test_extremes_and_their_indices(dtype, op, window, stride, layout):
    x = extremes([{"n": 2, "c": 5}.get(axis, 21) for axis in layout], dtype)
    spatial = [i for i, axis in enumerate(layout) if axis in "dhw"]
    kept = tuple(slice(None, None, stride if axis in "dhw" else 1) for axis in layout)
    taps = sliding_window_view(x, [window] * len(spatial), spatial)[kept]
    expected = getattr(taps, op)(tuple(range(x.ndim, taps.ndim)))
    options = {"op": op, "stride": stride, "layout": layout}
    assert_array_equal(nnpool.pool(x, window, **options), expected, strict=True)

    values, indices = nnpool.pool(x, window, return_indices=True, **options)
    assert_array_equal(values, expected, strict=True)
    assert_array_equal(x.ravel()[indices], expected)
    sparse = np.zeros_like(x)
    sparse.put(indices, values)
    unpooled = nnpool.max_unpool(values, indices, output_size=21, layout=layout)
    assert_array_equal(unpooled, sparse, strict=True)


@pytest.mark.parametrize("window", [1, 2, 3, 4, 100])
def test_an_average_of_int32_is_exact(window):
    limits = np.iinfo("int32")
    x = np.concatenate([extremes(300, "int32"), np.int32([limits.min, limits.max]).repeat(100)])
    sums = sliding_window_view(x, window).sum(-1, np.int64)
    expected = np.int32([round(Fraction(int(total), window)) for total in sums])
    assert_array_equal(nnpool.avg_pool(x, window, stride=1), expected, strict=True)


@pytest.mark.parametrize("dtype", TYPES)
def test_every_form_and_lender(dtype):
    x = extremes((6, 8, 3), dtype)
    expected = x.reshape(3, 2, 4, 2, 3).min((1, 3))
    for given in (*forms(x, "hwc").values(), memoryview(x), Lender(x), LegacyLender(x)):
        assert_array_equal(nnpool.min_pool(given, 2, layout="hwc"), expected, strict=True)
    out = Lender(np.zeros_like(expected))
    nnpool.min_pool(x, 2, layout="hwc", out=out)
    assert_array_equal(out.array, expected)


@pytest.mark.parametrize("dtype", TYPES)
def test_compare_asks_for_floats(dtype):
    with pytest.raises(ValueError, match=re.escape("f64, as with .astype(np.float64)")):
        nnpool.compare(np.ones(4, dtype), 2)


@pytest.mark.parametrize("code", "ilq")
def test_each_c_name_of_a_wide_integer(code):
    assert nnpool.max_pool(array.array(code, [-4, -3, 9, 2]), 2).tolist() == [-3, 9]


@pytest.mark.parametrize(("dtype", "name"), [(bool, "bool"), (np.int32, "s32"), ("int64", "s64")])
def test_explain_takes_numpys_types(dtype, name):
    assert f"--dtype {name} " in nnpool.explain((8,), dtype, 2).flags


@pytest.mark.parametrize("dtype", TYPES)
def test_they_take_no_quantisation(dtype):
    with pytest.raises(ValueError, match="quant"):
        nnpool.max_pool(np.ones(4, dtype), 2, input_quant=(0.5, 0))


@pytest.mark.parametrize(
    ("dtype", "op", "kind", "conversion"),
    [
        ("uint32", "max", TypeError, ".astype(np.int64)"),
        ("uint32", "avg", TypeError, ".astype(np.float64)"),
        ("uint64", "min", TypeError, ".astype(np.int64)"),
        ("uint64", "rms", TypeError, ".astype(np.float64)"),
        ("complex64", "max", TypeError, "np.abs(x)"),
        ("complex128", "avg", TypeError, "np.abs(x)"),
        ("datetime64[s]", "max", TypeError, ".view(np.int64)"),
        ("timedelta64[s]", "avg", TypeError, ".view(np.int64).astype(np.float64)"),
        ("object", "max", TypeError, ".astype(np.float64)"),
        ("U3", "max", TypeError, ".astype(np.float64)"),
        (ml_dtypes.float8_e4m3fn, "max", TypeError, ".astype(np.float64)"),
        ("int64", "avg", ValueError, ".astype(np.float64)"),
        ("int32", "rms", ValueError, ".astype(np.float64)"),
        ("bool", "avg", ValueError, ".astype(np.float32)"),
        ("uint8", "rms", ValueError, ".astype(np.float32)"),
    ],
)
def test_a_refusal_names_a_conversion_that_works(dtype, op, kind, conversion):
    x = np.ones(4, np.int8).astype(dtype)
    with pytest.raises(kind, match=re.escape(f" with {conversion}")):
        nnpool.pool(x, 2, op=op)
    converted = eval(f"x{conversion}" if conversion.startswith(".") else conversion)
    assert nnpool.pool(converted, 2, op=op).tolist() == [1, 1]


@pytest.mark.parametrize(
    ("x", "conversion"),
    [
        (Lender(np.ones(4, "uint32")), ".astype(np.int64)"),
        (Lender(np.ones(4, "complex64")), "np.abs(x)"),
        (memoryview(np.ones(4, "uint64")), ".astype(np.int64)"),
        (np.ones(4, [("a", "f4")]), "x[name]"),
        ([1, 2], "np.asarray()"),
    ],
)
def test_other_inputs_are_told_their_conversion(x, conversion):
    with pytest.raises(TypeError, match=re.escape(conversion)):
        nnpool.max_pool(x, 2)

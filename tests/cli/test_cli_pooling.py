"""Each problem flag of `nnpool run` has its effect. Expected values come from NumPy."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal

TAPS = (-2, -1)


def windows(x, window, stride=None, pads=((0, 0), (0, 0)), dilation=(1, 1)):
    """NHWC to [N, H, W, C, tap row, tap column], with NaN on the padding."""
    stride = stride or window
    padded = np.pad(x.astype(float), [(0, 0), *pads, (0, 0)], constant_values=np.nan)
    span = [(taps - 1) * step + 1 for taps, step in zip(window, dilation, strict=True)]
    view = sliding_window_view(padded, span, axis=(1, 2))
    return view[:, :: stride[0], :: stride[1], :, :: dilation[0], :: dilation[1]]


GEOMETRIES = {
    "--window 2": [(2, 2)],
    "--window 3x2 --stride 1,2": [(3, 2), (1, 2)],
    "--window=3X2 --stride=2 --pad=VALID": [(3, 2), (2, 2)],
    "--window 3 --pad 1": [(3, 3), None, ((1, 1), (1, 1))],
    "--window 3 --stride 1 --pad 1x2": [(3, 3), (1, 1), ((1, 1), (2, 2))],
    "--window 3 --stride 1 --pad 0:1x2:0": [(3, 3), (1, 1), ((0, 1), (2, 0))],
    "--window 3 --stride 1 --pad 0:2": [(3, 3), (1, 1), ((0, 2), (0, 2))],
    "--window 2 --stride 1 --pad same": [(2, 2), (1, 1), ((0, 1), (0, 1))],
    "--window 2 --stride 1 --pad same-lower": [(2, 2), (1, 1), ((1, 0), (1, 0))],
    "--window 2 --ceil": [(2, 2), None, ((0, 1), (0, 0))],
    "--window 3 --output-size 3x4": [(3, 3), None, ((0, 0), (0, 2))],
    "--window 2 --stride 1 --dilation 3x2": [(2, 2), (1, 1), ((0, 0), (0, 0)), (3, 2)],
    "--global": [(9, 10)],
}


@pytest.mark.parametrize("flags", GEOMETRIES)
@pytest.mark.parametrize("dtype", ["float32", "int8", "uint8"])
def test_geometry(nnpool, noise, flags, dtype):
    x = noise((2, 9, 10, 5), dtype)
    taps = windows(x, *GEOMETRIES[flags])
    assert_array_equal(nnpool.pool(x, flags), np.nanmax(taps, TAPS).astype(dtype), strict=True)
    assert_array_equal(nnpool.pool(x, f"{flags} --op MIN"), np.nanmin(taps, TAPS))
    mean = np.nanmean(taps, TAPS)
    average = nnpool.pool(x, f"{flags} --op avg --dtype {dtype}")
    if dtype == "float32":
        assert np.all(abs(average - mean) <= 1e-5 * np.nanmean(abs(taps), TAPS))
    else:
        assert_array_equal(average, np.rint(mean))


@pytest.mark.parametrize(
    ("flags", "counts"),
    [
        ("--divisor inside", [2, 3, 1]),
        ("--divisor padded", [3, 3, 2]),
        ("--include-pad", [3, 3, 2]),
        ("--divisor window", [3, 3, 3]),
        ("--divisor 7", [7, 7, 7]),
        ("--divisor 7 --divisor Window", [3, 3, 3]),
    ],
)
def test_divisors(nnpool, flags, counts):
    y = nnpool.pool(np.ones((1, 6), "f4"), f"--op avg --window 1x3 --pad 0x1 --ceil {flags}")
    assert_allclose(y[0], np.divide([2, 3, 1], counts), rtol=1e-6)


@pytest.mark.parametrize(
    ("flags", "low", "high"),
    [
        ("--activation none --include-pad", -np.inf, np.inf),
        ("--activation relu", 0, np.inf),
        ("--activation relu1", -1, 1),
        ("--activation ReLU6 --clamp -3:2.5", 0, 2.5),
        ("--clamp -inf:-1", -np.inf, -1),
    ],
)
def test_bounds(nnpool, noise, flags, low, high):
    x = noise((20, 20), "float32")
    assert_array_equal(nnpool.pool(x, f"--window 1 {flags}"), np.clip(x, low, high))


def test_requantisation(nnpool, noise):
    x = noise((1, 8, 8, 3), "int8")
    y = nnpool.pool(x, "--op avg --window 2 --input-quant 0.5,-3 --output-quant 0.25,10")
    expected = np.rint((windows(x, (2, 2)).mean(TAPS) + 3) * 2) + 10
    assert_array_equal(y, np.clip(expected, -128, 127))


@pytest.mark.parametrize(
    ("dialect", "expected"),
    [(name, [0, 2, -2]) for name in ("default", "ONNX")]
    + [(name, [1, 3, -3]) for name in ("tflite", "CMSIS-NN", "nnapi")],
)
def test_dialects_break_ties(nnpool, dialect, expected):
    x = np.array([[0, 1, 2, 3, -2, -3]], "int8")
    assert nnpool.pool(x, f"--op avg --window 1x2 --dialect {dialect}").tolist() == [expected]


@pytest.mark.parametrize("layout", ["nhwc", "NCHW", "hwc", "chw", "hw"])
def test_output_keeps_the_layout(nnpool, noise, layout):
    def arrange(nhwc):
        return np.einsum(f"nhwc->{layout.lower()}", nhwc)

    x = noise((2 if len(layout) == 4 else 1, 6, 8, 3 if len(layout) > 2 else 1))
    expected = arrange(windows(x, (3, 2)).max(TAPS).astype("uint8"))
    y = nnpool.pool(arrange(x), f"--window 3x2 --layout {layout}")
    assert_array_equal(y, expected, strict=True)


@pytest.mark.parametrize(
    "layout", ["nwc", "ncw", "w", "wc", "cw", "nw", "ndhwc", "ncdhw", "dhw", "dhwc", "cdhw", "ndhw"]
)
def test_one_and_three_spatial_axes(nnpool, noise, layout):
    x = noise((2, 4, 6, 8, 10)[: len(layout)])
    spatial = tuple(i for i, axis in enumerate(layout) if axis in "dhw")
    y = nnpool.pool(x, f"--global --layout {layout}")
    assert_array_equal(y, x.max(spatial, keepdims=True), strict=True)
    complaint = f"2 spatial axes, not {len(spatial)}"
    nnpool.refuses(f"run in.npy out.png --global --layout {layout}", 2, complaint)


def test_a_series_needs_no_layout(nnpool):
    assert nnpool.pool(np.float32([3, 1, 4, 1, 5, 9]), "--window 2").tolist() == [3, 4, 9]
    report = nnpool.json("explain --shape 6 --dtype f32 --window 2 --input-strides 3")
    assert (report["layout"], report["output_shape"]) == ("w", [3])


def test_a_stack_of_images(nnpool, noise):
    x = noise((3, 6, 8))
    expected = x.reshape(3, 3, 2, 4, 2).max((2, 4))
    assert_array_equal(nnpool.pool(x, "--window 2 --layout nhw"), expected, strict=True)


def test_empty_batch(nnpool):
    assert nnpool.pool(np.zeros((0, 4, 6, 3), "f4"), "--window 2").shape == (0, 2, 3, 3)


def test_where_it_runs_does_not_change_the_result(nnpool, noise):
    x = noise((1, 200, 200, 32))
    expected = np.rint(windows(x, (3, 3), (2, 2)).mean(TAPS))
    places = ["--threads 1", "--threads 3", "--workspace-limit 0", "--device CPU"]
    places += [f"--isa {isa}" for isa in nnpool.json("info")["isas"]]
    for place in places:
        assert_array_equal(nnpool.pool(x, f"--op avg --window 3 --stride 2 {place}"), expected)

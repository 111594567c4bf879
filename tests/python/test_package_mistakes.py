"""compare() names the usual mistakes, which NumPy makes here, and sees none in unrelated data."""

from dataclasses import dataclass

import nnpool
import numpy as np
import pytest

INTEGERS = ["int8", "uint8", "int16", "uint16"]
FLOATS = ["float16", "float32", "float64"]
MISTAKES = {"zero padding", "overflow", "truncating", "flooring", "no magnitudes", "fixed window"}
LAYOUTS = ["nwc", "ncw", "nhwc", "nchw", "ndhwc", "ncdhw"]


@dataclass
class Maker:
    """Tensors are channels-first until they are compared."""

    layout: str
    random: np.random.Generator

    @property
    def axes(self):
        return len(self.layout) - 2

    def shape(self, size):
        return (2, 3, *range(size, size + self.axes))

    def uniform(self, size, dtype, low=None, high=None):
        if low is None:
            low, high = (-9, 9) if dtype in FLOATS else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        return self.random.uniform(low, high, self.shape(size)).astype(dtype)

    def taps(self, x, window, stride, pads=(0, 0), fill=0):
        """The taps of each window, along the last axis."""
        padded = np.pad(x.astype(float), [(0, 0)] * 2 + [pads] * self.axes, constant_values=fill)
        spatial = tuple(range(2, x.ndim))
        views = np.lib.stride_tricks.sliding_window_view(padded, (window,) * self.axes, spatial)
        views = views[:, :, *[slice(None, None, stride)] * self.axes]
        return views.reshape(*views.shape[: x.ndim], -1)

    def arrange(self, x):
        return x if self.layout[1] == "c" else np.moveaxis(x, 1, -1)

    def compare(self, x, y, window=None, indices=None, **keywords):
        return nnpool.compare(
            self.arrange(x),
            window,
            expected=None if y is None else self.arrange(y.astype(x.dtype)),
            indices=None if indices is None else self.arrange(indices),
            layout=self.layout,
            **keywords,
        )


@pytest.fixture(params=LAYOUTS)
def make(request):
    return Maker(request.param, np.random.default_rng(7))


def causes(found):
    return {finding.cause for finding in found.findings if finding.kind != "refusal"}


def row(values, dtype):
    return np.array([values], dtype)


@pytest.mark.parametrize(
    ("x", "y", "keywords", "cause"),
    [
        (
            -np.arange(1, 10, dtype="f4").reshape(3, 3),
            [[-1, 0], [0, 0]],
            {"window": 2, "pad": "same"},
            "zero padding",
        ),
        (np.full((65, 65), 200, "u1"), [[14]], {"op": "avg", "global_": True}, "overflow"),
        (np.full((256, 256), 1.5, "f2"), [[np.inf]], {"op": "avg", "global_": True}, "overflow"),
        (
            row([1, 2, 2, 2, -1, -2, -2, -2], "i1"),
            [[1, -1]],
            {"op": "avg", "window": (1, 4)},
            "truncating",
        ),
        (
            row([1, 2, 2, 2, -1, -2, -2, -2], "i1"),
            [[1, -2]],
            {"op": "avg", "window": (1, 4)},
            "flooring",
        ),
        (row(range(8), "f4"), [range(1, 7)], {"op": "avg", "adaptive": (1, 6)}, "fixed window"),
        (
            row([1, -3, 2, 4], "f4"),
            [[-2, 6]],
            {"op": "lp", "p": 1, "window": (1, 2)},
            "no magnitudes",
        ),
        (
            row([1, 2, 3], "f4"),
            [[1, 2.5, np.nan]],
            {"op": "avg", "window": (1, 2), "pad": (0, 1), "ceil": True},
            "kept last window",
        ),
    ],
)
def test_the_smallest_cases(x, y, keywords, cause):
    found = nnpool.compare(x, expected=np.array(y, x.dtype), **keywords)
    assert (found.matches, causes(found)) == ([], {cause})
    assert all(f.differing < f.compared for f in found.findings if f.kind == "closest")


@pytest.mark.parametrize("dtype", ["int8", "int16", *FLOATS])
@pytest.mark.parametrize(("op", "low", "high"), [("max", -99, 1), ("min", -1, 99)])
def test_zeros_that_win(make, dtype, op, low, high):
    x = make.uniform(7, dtype, low, high)
    y = getattr(make.taps(x, 3, 2, (1, 1)), op)(-1)
    assert causes(make.compare(x, y, 3, op=op, stride=2, pad=1)) == {"zero padding"}
    y = getattr(make.taps(x, 5, 5, (0, 4)), op)(-1)
    assert causes(make.compare(x, y, 5, op=op, ceil=True)) == {"zero padding"}


@pytest.mark.parametrize("fill", [0, 40])
@pytest.mark.parametrize("scale", [1, 3])
def test_stored_or_real_zeros_in_a_quantised_max(make, fill, scale):
    x = make.uniform(7, "int8", -99, -1)
    y = np.rint((make.taps(x, 3, 2, (1, 1), fill).max(-1) - 40) / scale) + 5
    found = make.compare(x, y, 3, stride=2, pad=1, input_quant=(1, 40), output_quant=(scale, 5))
    assert causes(found) == {"zero padding"}
    assert ("stored 0" in found.findings[0].detail) == (fill == 0)


def test_stored_zeros_in_an_average(make):
    x = make.uniform(7, "uint8")
    y = np.rint(make.taps(x, 3, 2, (1, 1)).mean(-1))
    found = make.compare(x, y, 3, op="avg", stride=2, pad=1, input_quant=(0.1, 128))
    assert causes(found) == {"zero padding"}


def test_zeros_that_win_in_bf16():
    x, y = (row(values, "f4").view("u2")[:, 1::2] for values in ([-1, -2, -3], [-1, 0]))
    found = nnpool.compare(x, (1, 2), pad="same", dtype="bf16", expected=y)
    assert causes(found) == {"zero padding"}


def test_a_mistake_under_other_geometry(make):
    x = make.uniform(6, "float32", -9, -1)
    found = make.compare(x, make.taps(x, 3, 2, (1, 1)).max(-1), 3, stride=2)
    closest = found.findings[-1]
    assert (closest.kind, closest.cause) == ("closest", "zero padding")
    assert closest.add.startswith("--pad")


@pytest.mark.parametrize(
    ("dtype", "accumulator", "taps"),
    [
        ("uint8", "uint8", 4),
        ("int8", "int8", 4),
        ("uint8", "uint16", 600),
        ("int8", "int16", 600),
        ("int16", "int16", 4),
        ("uint16", "uint16", 4),
        ("int16", "int32", 100_000),
    ],
)
@pytest.mark.parametrize("saturates", [False, True])
@pytest.mark.parametrize("rounding", [np.rint, np.trunc])
def test_integer_overflow(make, dtype, accumulator, taps, saturates, rounding):
    top = np.iinfo(dtype).max
    x = make.uniform(int(np.ceil(taps ** (1 / make.axes))), dtype, 0.7 * top, top)
    sums = x.sum(tuple(range(2, x.ndim)), "i8", keepdims=True)
    sums = np.minimum(sums, np.iinfo(accumulator).max) if saturates else sums.astype(accumulator)
    y = rounding(sums / x[0, 0].size)
    found = make.compare(x, y, op="avg", global_=True, input_quant=(0.5, 3))
    assert causes(found) == {"overflow"}
    assert f" {np.iinfo(accumulator).bits} bits," in found.findings[0].detail


@pytest.mark.filterwarnings("ignore:overflow")
@pytest.mark.parametrize(
    ("dtype", "accumulator"),
    [("float16", "float16"), ("float32", "float16"), ("float64", "float32")],
)
@pytest.mark.parametrize(("op", "power"), [("avg", 1), ("rms", 2)])
def test_float_overflow(make, dtype, accumulator, op, power):
    x = make.uniform(6, dtype, 1, 2)
    x[0] *= -0.45 * float(np.finfo(accumulator).max) ** (1 / power)
    powers = make.taps(x, 6, 1).astype(accumulator) ** power
    y = (powers.sum(-1, accumulator) / powers.shape[-1]) ** (1 / power)
    found = make.compare(x, y, 6, op=op, stride=1)
    assert causes(found) == {"overflow"}
    assert found.findings[0].detail.endswith(accumulator.replace("float", "f"))
    y[1, 0] = np.inf
    assert causes(make.compare(x, y, 6, op=op, stride=1)) == {"unknown"}


@pytest.mark.parametrize("dtype", INTEGERS)
@pytest.mark.parametrize("rounding", [np.trunc, np.floor])
@pytest.mark.parametrize("rescales", ["never", "first", "last"])
def test_directed_rounding(make, dtype, rounding, rescales):
    x = make.uniform(9, dtype)
    mean = np.nanmean(make.taps(x, 3, 2, (1, 1), np.nan), -1)
    y = {
        "never": rounding(mean),
        "first": rounding(mean * 0.75),
        "last": np.rint(rounding(mean) * 0.75),
    }[rescales]
    scale = 4 if rescales == "never" else 3
    found = make.compare(
        x, y, 3, op="avg", stride=2, pad=1, input_quant=(scale, 0), output_quant=(4, 0)
    )
    floors = rounding is np.floor and not dtype.startswith("u")
    assert causes(found) == {"flooring" if floors else "truncating"}


def test_truncating_towards_the_zero_point(make):
    x = make.uniform(9, "uint8")
    y = np.trunc(make.taps(x, 3, 3).mean(-1) - 128) + 128
    assert causes(make.compare(x, y, 3, op="avg", input_quant=(1, 128))) == {"truncating"}


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
@pytest.mark.parametrize("op", ["max", "avg"])
@pytest.mark.parametrize(("window", "stride"), [(5, 2), (2, 2), (3, 2)])
def test_a_fixed_window(make, dtype, op, window, stride):
    x = make.uniform(11, dtype)[:, :, *[slice(11)] * make.axes]  # 11 along every axis
    taps = make.taps(x, window, stride)[:, :, *[slice(4)] * make.axes]
    y = taps.max(-1) if op == "max" else taps.mean(-1)
    found = make.compare(x, np.rint(y) if dtype == "uint8" else y, op=op, adaptive=4)
    assert causes(found) == {"fixed window"}
    (change,) = (finding for finding in found.findings if finding.kind == "mix-up")
    assert change.add.startswith("--window " + "x".join([str(window)] * make.axes))
    assert (change.remove, "--output-size" in change.add) == ("--adaptive", window != 5)


@pytest.mark.filterwarnings("ignore:invalid")
@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(
    ("p", "norm"),
    [
        (1, lambda taps: taps.sum(-1)),
        (3, lambda taps: np.cbrt((taps**3).sum(-1))),
        (3, lambda taps: (taps**3).sum(-1) ** (1 / 3)),
        (1.5, lambda taps: (taps**1.5).sum(-1) ** (1 / 1.5)),
        (np.inf, lambda taps: taps.max(-1)),
    ],
)
def test_a_norm_without_magnitudes(make, dtype, p, norm):
    x = make.uniform(8, dtype)
    y = norm(make.taps(x, 2, 2))
    assert causes(make.compare(x, y, 2, op="lp", p=p)) == {"no magnitudes"}
    y.flat[0] = 77
    assert not causes(make.compare(x, y, 2, op="lp", p=p)) & MISTAKES


@pytest.mark.parametrize("dtype", INTEGERS + FLOATS)
def test_unrelated_outputs_get_no_name(make, dtype):
    x = make.uniform(9, dtype)
    problems = [{"window": 3, "stride": 2, "pad": 1}, {"adaptive": 4}, {"global_": True}]
    ops = [{"op": "max"}, {"op": "min"}, {"op": "avg"}]
    if dtype in FLOATS:
        ops += [{"op": "rms"}, {"op": "lp", "p": 1}, {"op": "lp", "p": 3}]
    for keywords in (problem | op for problem in problems for op in ops):
        right = nnpool.pool(make.arrange(x), layout=make.layout, **keywords)
        another = nnpool.pool(make.arrange(make.uniform(9, dtype)), layout=make.layout, **keywords)
        with_one_wrong = right.copy()
        with_one_wrong.flat[1] = 50 if abs(float(right.flat[1]) - 50) > 9 else 99
        for y in [another, np.zeros_like(right), right // 2, with_one_wrong]:
            found = nnpool.compare(make.arrange(x), expected=y, layout=make.layout, **keywords)
            assert not causes(found) & MISTAKES, keywords
            assert all(f.differing < f.compared for f in found.findings if f.kind == "closest")


def positions(make, x, last=False):
    """Of each maximum under windows of 2: its tap, and its [n, c, ...] in x."""
    taps = make.taps(x, 2, 2)
    tap = taps.shape[-1] - 1 - taps[..., ::-1].argmax(-1) if last else taps.argmax(-1)
    at = np.indices(tap.shape)
    at[2:] = 2 * at[2:] + np.unravel_index(tap, (2,) * make.axes)
    return tap, at


def counted(at, shape, axes):
    return np.ravel_multi_index([at[axis] for axis in axes], [shape[axis] for axis in axes])


@pytest.mark.parametrize("dtype", ["int16", "float32"])
def test_indices(make, dtype):
    x = make.uniform(6, dtype)
    tap, at = positions(make, x)
    spatial = list(range(2, x.ndim))
    own, other = [1, *spatial], [*spatial, 1]
    if make.layout[1] != "c":
        own, other = other, own
    y = make.taps(x, 2, 2).max(-1)
    assert "default" in make.compare(x, y, 2, counted(at, x.shape, [0, *own])).matches
    by_plane = counted(at, x.shape, spatial)
    assert make.compare(x, None, 2, by_plane).matches == ["torch", "torch-qnnpack"]
    assert not make.compare(x, y + 1, 2, by_plane).matches
    ways = {
        "within a plane": by_plane,
        "within an image": counted(at, x.shape, own),
        "within an image, in the other layout": counted(at, x.shape, other),
        "within the whole tensor, in the other layout": counted(at, x.shape, [0, *other]),
        "within a window": tap,
    }
    if make.axes > 1:
        ways["within a plane, in column-major order"] = counted(at, x.shape, spatial[::-1])
    for way, indices in ways.items():
        found = make.compare(x, y, 2, indices)
        group = next(finding for finding in found.findings if "default" in finding.dialects)
        assert (group.cause, group.match, group.exact) == ("indices", False, False)
        assert group.detail.endswith(f"the expected ones {way}")
    for wrong in [by_plane[::-1], -by_plane - 1, by_plane + 2**62]:
        assert causes(make.compare(x, y, 2, wrong)) == {"unknown"}


def test_indices_of_equal_values(make):
    x = make.uniform(6, "uint8", 0, 3)
    _, at = positions(make, x, last=True)
    found = make.compare(x, None, 2, counted(at, x.shape, range(2, x.ndim)))
    assert ("torch" in found.findings[0].dialects, found.findings[0].cause) == (True, "index ties")
    assert found.findings[1].detail.endswith("those also pick another of equal values")


def test_indices_that_cannot_be_compared():
    x, places = np.zeros((4, 4), "f4"), np.zeros((2, 2), int)
    with pytest.raises(ValueError, match="only max, min and unpool"):
        nnpool.compare(x, 2, op="avg", indices=places)
    with pytest.raises(ValueError, match="must have the shape of expected"):
        nnpool.compare(x, 2, expected=x, indices=places)
    with pytest.raises(ValueError, match="indices: has 1 axes"):
        nnpool.compare(x, 2, indices=places[0])
    with pytest.raises(TypeError, match="expected integers"):
        nnpool.compare(x, 2, indices=x)

"""However an array lies in memory, and whoever lends it, the result is that of a dense copy."""

import ctypes
import gc
import tracemalloc
import weakref

import ml_dtypes
import nnpool
import numpy as np
import pytest

SHAPES = {"nhwc": (2, 6, 7, 18), "nchw": (2, 18, 6, 7), "hwc": (6, 7, 3), "chw": (3, 6, 7)}
SHAPES |= {"hw": (6, 7), "ncw": (2, 3, 7), "ncdhw": (2, 3, 4, 4, 5)}
SHAPES |= {"w": (7,), "wc": (7, 3), "cw": (3, 7), "nw": (2, 7), "nhw": (2, 6, 7)}
SHAPES |= {"dhw": (4, 6, 7), "dhwc": (4, 6, 7, 3), "cdhw": (3, 4, 6, 7), "ndhw": (2, 4, 6, 7)}


def draw(shape, dtype="float32"):
    return np.random.default_rng(1).integers(0, 100, shape).astype(dtype)


def stored_as(x, source, destination):
    return np.moveaxis(np.moveaxis(x, source, destination).copy(), destination, source)


def cropped(x):
    return np.pad(x, 1)[(slice(1, -1),) * x.ndim]


def turned(x, layout):
    """The channels are at the other end in memory."""
    if layout.endswith("c"):
        return stored_as(x, -1, int("n" in layout))
    return stored_as(x, max(layout.find("c"), 0), -1)


def unaligned(x):
    moved = np.zeros(x.nbytes + 1, np.uint8)[1:].view(x.dtype).reshape(x.shape)
    moved[...] = x
    return moved


def in_records(x):
    records = np.zeros(x.shape[:-1], [("values", x.dtype, x.shape[-1:]), ("gap", "u1")])
    records["values"] = x
    return records["values"]


FORMS = {
    "cropped": cropped,
    "stepped": lambda x: np.repeat(x, 2, -1)[..., ::2],
    "reversed": lambda x: np.flip(np.flip(x).copy()),
    "fortran": np.asfortranarray,
    "swapped": lambda x: x.astype(x.dtype.newbyteorder()),
    "unaligned": unaligned,
    "in records": in_records,
}


def forms(x, layout):
    return {name: form(x) for name, form in FORMS.items()} | {
        "dense": x.copy(),
        "turned": turned(x, layout),
    }


class Lender:
    """Offers DLPack and nothing else."""

    def __init__(self, array):
        self.array = array

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)


class LegacyLender(Lender):
    def __dlpack__(self):
        return self.array.__dlpack__()


class BfloatLender(Lender):
    """Relabels NumPy's uint16 capsule."""

    def __dlpack__(self):
        capsule = self.array.__dlpack__()
        signature = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
        tensor = signature(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
        ctypes.c_uint8.from_address(tensor + ctypes.sizeof(ctypes.c_void_p) + 12).value = 4
        return capsule


@pytest.mark.parametrize("layout", SHAPES)
@pytest.mark.parametrize("dtype", ["float32", "float64", "int16"])
def test_every_form_of_input_and_output(layout, dtype):
    x = draw(SHAPES[layout], dtype)
    options = {"stride": 2, "pad": 1, "layout": layout}
    expected = nnpool.max_pool(x, 3, **options)
    for name, given in forms(x, layout).items():
        given.flags.writeable = False
        np.testing.assert_array_equal(
            nnpool.max_pool(given, 3, **options), expected, name, strict=True
        )
        for out_name, out in forms(np.zeros_like(expected), layout).items():
            assert nnpool.max_pool(given, 3, out=out, **options) is out
            assert np.array_equal(out, expected), (name, out_name)


@pytest.mark.parametrize("layout", ["nhwc", "nchw", "chw", "ncdhw", "wc", "nw", "cdhw"])
@pytest.mark.parametrize("dialect", nnpool.DIALECTS)
def test_bits_and_indices_are_those_of_the_stated_layout(layout, dialect):
    x = draw(SHAPES[layout], "uint8")
    options = {"layout": layout, "dialect": dialect, "input_quant": (0.1, 3)}
    for given in (turned(x, layout), cropped(x)):
        for windows in (
            {"window": 2},
            {"window": 2, "divisor": 14},
            {"global_": True},
            {"adaptive": 3},
        ):
            expected = nnpool.avg_pool(x, **windows, **options)
            assert np.array_equal(nnpool.avg_pool(given, **windows, **options), expected)
        values, indices = nnpool.max_pool(x, 2, return_indices=True, **options)
        found = nnpool.max_pool(given, 2, return_indices=True, **options)
        assert np.array_equal(found, (values, indices))
    sparse = nnpool.max_unpool(values, indices, 2, output_size=sizes(x, layout), **options)
    again = [turned(values, layout), np.flip(np.flip(indices).astype(">u4"))]
    assert np.array_equal(
        nnpool.max_unpool(*again, output_size=sizes(x, layout), **options), sparse
    )


def sizes(x, layout):
    return [size for size, axis in zip(x.shape, layout, strict=True) if axis in "dhw"]


@pytest.mark.parametrize("layout", SHAPES)
def test_only_the_spatial_axes_are_pooled(layout):
    x = draw(SHAPES[layout])
    spatial = [i for i, axis in enumerate(layout) if axis in "dhw"]
    taps = np.lib.stride_tricks.sliding_window_view(x, [3] * len(spatial), spatial)
    expected = taps.max(tuple(range(x.ndim, taps.ndim)))
    options = {"stride": 1, "layout": layout}
    values, indices = nnpool.max_pool(x, 3, return_indices=True, **options)
    np.testing.assert_array_equal(values, expected, strict=True)
    assert np.array_equal(x.ravel()[indices], expected)
    assert nnpool.explain(x.shape, x.dtype, 3, **options).output_shape == expected.shape
    assert "default" in nnpool.compare(x, 3, expected=expected, indices=indices, **options).matches


def test_a_series_needs_no_layout():
    assert nnpool.max_pool(np.float32([3, 1, 4, 1, 5, 9]), 2).tolist() == [3, 4, 9]
    assert nnpool.max_pool(b"nnpool", 2).tobytes() == b"npo"


def test_no_copy_is_made_where_the_strides_allow():
    x = draw((1, 64, 64, 16))
    out = cropped(np.zeros((1, 32, 32, 16), x.dtype))

    def allocated(given, out):
        tracemalloc.start()
        nnpool.max_pool(given, 2, out=out)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    for given in (x, cropped(x), np.broadcast_to(x[:, :1], x.shape), memoryview(x), Lender(x)):
        assert allocated(given, out) < out.nbytes
    assert allocated(turned(x, "nhwc"), turned(out, "nhwc")) < out.nbytes
    assert allocated(x[:, ::-1], out) >= x.nbytes


@pytest.mark.parametrize("axis", range(4))
def test_broadcast(axis):
    x = np.broadcast_to(draw((2, 4, 4, 3)).take([0], axis), (2, 4, 4, 3))
    assert np.array_equal(nnpool.avg_pool(x, 2), nnpool.avg_pool(x.copy(), 2))


def test_an_empty_batch():
    x = draw((2, 4, 6, 3))
    for given in (x[:0], x[:0, ::-1], x[:0].astype(">f4"), Lender(x[:0])):
        values, indices = nnpool.max_pool(given, 2, return_indices=True)
        assert values.shape == indices.shape == (0, 2, 3, 3)
        assert nnpool.max_unpool(values, indices, 2).shape == (0, 4, 6, 3)


def test_the_output_may_overlap_the_input():
    for out in (lambda x: x[:, :6], lambda x: x[:, 1:], lambda x: x[:, :0:-1]):
        x = draw((1, 7, 7, 3))
        expected = nnpool.avg_pool(x, (2, 3), stride=1, pad=(0, 1))
        assert np.array_equal(
            nnpool.avg_pool(x, (2, 3), stride=1, pad=(0, 1), out=out(x)), expected
        )


def test_the_gaps_of_an_output_are_left_alone():
    whole = np.full((1, 4, 4, 5), -1, np.float32)
    nnpool.max_pool(draw((1, 4, 4, 3)), 2, out=whole[:, 1:3, 1:3, 1:4])
    assert (whole == -1).sum() == whole.size - 12


@pytest.mark.parametrize("lend", [memoryview, Lender, LegacyLender])
def test_other_lenders(lend):
    x = draw((1, 4, 6, 3))
    expected = nnpool.max_pool(x, 2)
    for given in (x, cropped(x), np.asfortranarray(x), FORMS["reversed"](x)):
        np.testing.assert_array_equal(nnpool.max_pool(lend(given), 2), expected, strict=True)
    memory = cropped(np.zeros_like(expected))
    out = lend(memory)
    assert nnpool.max_pool(x, 2, out=out) is out
    assert np.array_equal(memory, expected)

    alive = weakref.ref(memory)
    del memory, out
    gc.collect(0)
    assert alive() is None


@pytest.mark.parametrize("lend", [np.asarray, memoryview, Lender, LegacyLender])
def test_a_read_only_output_is_refused(lend):
    out = np.zeros((1, 1), np.float32)
    out.flags.writeable = False
    with pytest.raises(ValueError, match=r"out: .*read-?only"):
        nnpool.max_pool(np.ones((2, 2), np.float32), 2, out=lend(out))
    assert not out.any()


def test_memory_on_another_device_is_refused():
    class OnGpu(Lender):
        def __dlpack_device__(self):
            return 2, 0

    with pytest.raises(ValueError, match="x: is not in the CPU's memory"):
        nnpool.max_pool(OnGpu(draw((2, 2))), 2)


def test_a_sign_that_dlpack_would_lose_is_refused():
    negated = Lender(draw((2, 2)))
    negated.is_neg = lambda: True
    with pytest.raises(ValueError, match="x: is lazily negated"):
        nnpool.max_pool(negated, 2)


def test_bfloat16_in_every_guise():
    x = (draw((1, 4, 4, 3)) - 50).astype(ml_dtypes.bfloat16)
    expected = nnpool.avg_pool(x.astype(np.float32), 2).astype(x.dtype).view(np.uint16)
    for stored in (x.dtype, "uint16", "int16", "V2"):
        result = nnpool.avg_pool(FORMS["reversed"](x.view(stored)), 2, dtype="bf16")
        assert result.dtype == stored
        assert np.array_equal(result.view(np.uint16), expected)
    lent = nnpool.avg_pool(BfloatLender(cropped(x.view(np.uint16))), 2)
    assert lent.dtype.names == ("bfloat16",)
    for result in (lent, nnpool.max_pool(lent, 1), nnpool.avg_pool(x, 2)):
        assert np.array_equal(result.view(np.uint16), expected)
    assert np.array_equal(nnpool.avg_pool(x, 2, out=np.zeros(expected.shape, ">u2")), expected)

"""Reading and writing PNG files."""

import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

RUN = "run in.png out.npy --window 1"
SHAPES = {"L": (10, 12), "LA": (10, 12, 2), "RGB": (10, 12, 3), "RGBA": (10, 12, 4)}
# Each interlaced pass's first row, first column, row step and column step.
ADAM7 = [
    (0, 0, 8, 8),
    (0, 4, 8, 8),
    (4, 0, 8, 4),
    (0, 2, 4, 4),
    (2, 0, 4, 2),
    (0, 1, 2, 2),
    (1, 0, 2, 1),
]


def write_grey(samples, bits=8, interlaced=False, size=None, extra=()):
    """Pillow writes neither interlaced files nor grey of 2 or 4 bits."""
    passes = ADAM7 if interlaced else [(0, 0, 1, 1)]
    rows = [row for y, x, down, across in passes for row in samples[y::down, x::across]]
    packed = [np.packbits(np.unpackbits(row[:, None], axis=1)[:, -bits:]) for row in rows]
    chunks = [
        b"IHDR" + struct.pack(">IIB3xB", *(size or samples.shape[::-1]), bits, interlaced),
        *extra,
        b"IDAT" + zlib.compress(b"".join(b"\0" + row.tobytes() for row in packed)),
        b"IEND",
    ]
    framed = [struct.pack(f">I{len(c)}sI", len(c) - 4, c, zlib.crc32(c)) for c in chunks]
    Path("in.png").write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(framed))


def picture(name):
    with Image.open(name) as image:
        return image.mode, np.asarray(image)


@pytest.mark.parametrize("mode", SHAPES)
def test_picture_to_picture_and_to_array(nnpool, noise, mode):
    x = noise(SHAPES[mode])
    Image.fromarray(x).save("in.png")
    expected = x.reshape(5, 2, 4, 3, *x.shape[2:]).max((1, 3))
    assert_array_equal(nnpool.load("in.png", "--window 2x3"), expected, strict=True)
    nnpool.text("run in.png out.PNG --window 2x3")
    assert picture("out.PNG")[0] == mode
    assert_array_equal(picture("out.PNG")[1], expected)


@pytest.mark.parametrize("bits", [1, 2, 4, 8])
@pytest.mark.parametrize("interlaced", [False, True])
def test_grey_of_few_bits_spans_0_to_255(nnpool, noise, bits, interlaced):
    samples = noise((11, 13)) >> (8 - bits)
    write_grey(samples, bits, interlaced)
    assert_array_equal(nnpool.load("in.png"), samples * (255 // (2**bits - 1)))


@pytest.mark.parametrize("bits", [1, 2, 4, 8])
@pytest.mark.parametrize("channels", [3, 4])
def test_palette_gives_its_colours(nnpool, noise, bits, channels):
    indices, colours = noise((11, 13)) >> (8 - bits), noise((2**bits, 4))
    image = Image.fromarray(indices)
    image.putpalette(colours[:, :3].tobytes())
    alpha = {"transparency": colours[:, 3].tobytes()} if channels == 4 else {}
    image.save("in.png", bits=bits, **alpha)
    assert_array_equal(nnpool.load("in.png"), colours[indices, :channels])


@pytest.mark.parametrize(("mode", "key"), [("L", 7), ("RGB", (7, 7, 7))])
def test_transparent_colour_becomes_alpha(nnpool, noise, mode, key):
    x = noise(SHAPES[mode])
    x[::2] = key
    Image.fromarray(x).save("in.png", transparency=key)
    alpha = 255 * (np.atleast_3d(x) != 7).any(2)
    assert_array_equal(nnpool.load("in.png"), np.dstack([x, alpha]))


def test_gamma_and_a_bad_colour_profile_are_ignored(nnpool, noise):
    x = noise((8, 8))
    write_grey(x, extra=[b"gAMA" + struct.pack(">I", 100000), b"iCCP" + b"broken"])
    assert_array_equal(nnpool.load("in.png"), x)


def test_more_than_a_million_columns(nnpool):
    write_grey(np.zeros((1, 1_000_001), "u1"))
    nnpool.text("run in.png out.png --window 1")
    assert picture("out.png")[1].shape == (1, 1_000_001)


@pytest.mark.parametrize("layout", ["hwc", "chw", "nhwc", "nchw"])
@pytest.mark.parametrize("channels", [1, 3])
def test_layouts_convert_both_ways(nnpool, noise, layout, channels):
    x = noise((1, 5, 7, channels))
    Image.fromarray(x.squeeze()).save("in.png")
    arranged = np.einsum(f"nhwc->{layout}", x)
    flags = f"--window 1 --layout {layout}"
    assert_array_equal(nnpool.load("in.png", flags), arranged, strict=True)
    assert nnpool.json(f"run out.npy out.png {flags}")["output_shape"] == list(arranged.shape)
    assert_array_equal(picture("out.png")[1], x.squeeze())


def test_layouts_that_do_not_fit_a_picture(nnpool, noise):
    Image.fromarray(noise((4, 4, 3))).save("in.png")
    nnpool.refuses(f"{RUN} --layout hw", 2, "3 channels")
    nnpool.refuses(f"{RUN} --layout nwc", 2, "2-D")
    nnpool.refuses(f"{RUN} --layout ndhwc", 2, "2-D")


@pytest.mark.parametrize(
    ("shape", "dtype", "phrase"),
    [
        ((1, 4, 4, 3), "float32", "u8 or u16, not f32"),
        ((1, 4, 4, 3), "int8", "u8 or u16, not s8"),
        ((2, 4, 4, 3), "uint8", "batch of 1, not 2"),
        ((0, 4, 4, 3), "uint8", "batch of 1, not 0"),
        ((1, 4, 4, 5), "uint8", "1 to 4 channels, not 5"),
    ],
)
def test_arrays_that_do_not_fit_a_picture(nnpool, noise, shape, dtype, phrase):
    np.save("in.npy", noise(shape, dtype))
    nnpool.refuses("run in.npy out.png --window 2", 2, "out.png", phrase)


def test_sixteen_bit_grey(nnpool, noise):
    x = noise((10, 12), "uint16")
    Image.fromarray(x).save("in.png")
    assert_array_equal(nnpool.load("in.png"), x, strict=True)
    nnpool.text("run in.png out.png --window 2x3")
    assert_array_equal(picture("out.png")[1], x.reshape(5, 2, 4, 3).max((1, 3)), strict=True)


def test_sixteen_bit_colour(nnpool, noise):
    x = noise((10, 12, 3), "uint16")
    np.save("in.npy", x)
    nnpool.text("run in.npy out.png --window 1 --layout hwc")
    assert_array_equal(picture("out.png")[1], x >> 8)  # Pillow keeps only the high bytes.
    assert_array_equal(nnpool.load("out.png"), x, strict=True)


def test_damaged_pictures(nnpool, noise):
    write_grey(noise((4, 4)), size=(2**24, 2**24))
    nnpool.refuses(RUN, 1, "too short")
    write_grey(noise((4, 4)), size=(4, 5))
    nnpool.refuses(RUN, 1, "PNG error")
    write_grey(noise((4, 4)))
    whole = Path("in.png").read_bytes()
    Path("in.png").write_bytes(whole[:50] + bytes([whole[50] ^ 1]) + whole[51:])
    nnpool.refuses(RUN, 1, "PNG error")
    for length in range(8, len(whole)):
        Path("in.png").write_bytes(whole[:length])
        nnpool.refuses(RUN, 1, "truncated")

"""Reading and writing .npy files."""

import io
import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

RUN = "run in.npy out.npy --window 1"


def saved(array):
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


def write_raw(header, data=b""):
    text = header.encode()
    Path("in.npy").write_bytes(b"\x93NUMPY\1\0" + len(text).to_bytes(2, "little") + text + data)


def with_shape(shape):
    return f"{{'descr': '|u1', 'fortran_order': False, 'shape': {shape}}}"


@pytest.mark.parametrize("version", [1, 2, 3])
@pytest.mark.parametrize("dtype", ["<f4", ">f4", ">f2", ">f8", "i1", "u1", ">i2", "<u2"])
@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("shape", [(4, 5), (2, 3, 4, 5)])
def test_every_form_gives_the_file_numpy_would_save(nnpool, noise, version, dtype, order, shape):
    x = noise(shape, dtype)
    with Path("in.npy").open("wb") as file:
        np.lib.format.write_array(file, np.asarray(x, order=order), (version, 0))
    nnpool.text(RUN)
    assert Path("out.npy").read_bytes() == saved(x.astype(x.dtype.newbyteorder("=")))


@pytest.mark.parametrize(
    "header",
    [
        "{'descr': '|u1', 'fortran_order': False, 'shape': (2L, 3L), }\n",
        '{"shape":(2,3,),"fortran_order":False,"descr":"<u1"}',
        " { 'descr' : 'u1' ,\n'fortran_order' : False , 'shape' : ( 2 , 3 ) } ",
    ],
)
def test_headers_of_other_writers(nnpool, header):
    write_raw(header, bytes(range(6)))
    assert nnpool.load("in.npy").tolist() == [[0, 1, 2], [3, 4, 5]]


def test_input_from_a_pipe(nnpool, noise):
    x = noise((300, 400))
    line = "run /dev/stdin out.npy --window 1"
    nnpool.refuses(line, 1, "truncated", input=saved(x)[:-1])
    assert nnpool.call(line, input=saved(x)).returncode == 0
    assert_array_equal(np.load("out.npy"), x)


@pytest.mark.parametrize(
    ("array", "status", "phrase"),
    [
        (np.zeros((2, 2), "u4"), 2, "uint32"),
        (np.zeros((2, 2), "u8"), 2, "uint64"),
        (np.zeros((2, 2), "c8"), 2, "complex64"),
        (np.zeros((2, 2), "m8[s]"), 2, "f32, f16"),
        (np.array([["a"]]), 2, "unsupported type"),
        (np.array([[None]]), 1, "pickled"),
        (np.zeros((2, 2), [("a", "f4")]), 1, "structured"),
        (np.float32(1), 2, "at least 1 axis, not 0"),
        (np.zeros((2, 2, 2), "f4"), 2, "--layout hwc, chw, nwc, ncw, nhw or dhw"),
        (np.zeros((1,) * 6, "f4"), 2, "at most 5"),
        (np.zeros((1, 0, 2, 2), "f4"), 2, "height"),
    ],
)
def test_arrays_that_cannot_be_pooled(nnpool, array, status, phrase):
    np.save("in.npy", array)
    nnpool.refuses(RUN, status, "in.npy: ", phrase)


def test_files_that_are_not_arrays(nnpool):
    nnpool.refuses(RUN, 1, "in.npy: No such file")
    nnpool.refuses("run . out.npy --window 1", 1, "directory")
    np.savez("in.npz", np.zeros((2, 2), "f4"))
    nnpool.refuses("run in.npz out.npy --window 1", 1, "numpy.save", ".npz file")
    for content, phrase in [
        (b"", "empty"),
        (b"1,2\n3,4\n", "neither"),
        (pickle.dumps(np.zeros((2, 2))), "pickle"),
        (b"\x93NUMPY\4\0\0\0", "version 4"),
        (b"\x93NUMPY\2\0\xff\xff\xff\xff", "longer than 65535"),
    ]:
        Path("in.npy").write_bytes(content)
        nnpool.refuses(RUN, 1, phrase)


@pytest.mark.parametrize(
    ("header", "phrase"),
    [
        ("", "dictionary"),
        ("{'descr': '|u1', 'shape': (1, 1)}", "fortran_order"),
        ("{'descr': '|u1", "a type"),
        ("{'order': 1}", "keys"),
        ("{'fortran_order': 0}", "True or False"),
        ("{'descr': '|u1' 'shape': (1, 1)}", "comma"),
        (with_shape("[1, 1]"), "parentheses"),
        (with_shape("(1, -1)"), "sizes"),
        (with_shape("(1 1)"), "sizes"),
        (with_shape((1, 2**64)), "sizes"),
        (with_shape((2**32, 2**32)), "overflows"),
        (with_shape((2**25, 2**25)), f"promises {2**50} bytes of data, but 1 follow"),
        (with_shape((1, 1)) + "x", "nothing after"),
    ],
)
def test_malformed_headers(nnpool, header, phrase):
    write_raw(header, b"\0")
    nnpool.refuses(RUN, 1, phrase)


def test_every_truncation(nnpool):
    whole = saved(np.ones((2, 2), "f4"))
    for length in range(len(whole)):
        Path("in.npy").write_bytes(whole[:length])
        nnpool.refuses(RUN, 1, "truncated" if length >= 8 else "in.npy")


def test_dtype_never_converts(nnpool):
    np.save("in.npy", np.ones((2, 2), "u1"))
    nnpool.refuses(f"{RUN} --dtype int8", 2, "holds u8, not s8")


def test_control_characters_do_not_reach_the_terminal(nnpool):
    write_raw(with_shape((1, 1)).replace("|u1", "\x1b[2J\n\x9bé"))
    nnpool.refuses(RUN, 2, r"'\x1b[2J\x0a\x9bé'")

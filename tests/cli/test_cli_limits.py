"""Input past the limits is refused, and padding costs nothing, under caps on memory and time."""

import json
import os
import resource
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

MOST = 2**31 - 1
PNG = b"\x89PNG\r\n\x1a\n"


@pytest.fixture
def capped(nnpool, monkeypatch):
    """Options for a call that has 10 seconds of CPU time and 256 MiB."""
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    # ASan reserves terabytes of addresses, so it is asked to cap each allocation instead.
    has_asan = b"__asan_init" in Path(nnpool.path).read_bytes()
    asan_cap = "max_allocation_size_mb=256:allocator_may_return_null=1:log_path=/dev/null"
    monkeypatch.setenv("ASAN_OPTIONS", asan_cap, prepend=":")

    def set_caps():
        resource.setrlimit(resource.RLIMIT_CPU, (10, 10))
        if not has_asan:
            resource.setrlimit(resource.RLIMIT_AS, (2**28, 2**28))

    return {"preexec_fn": set_caps}


def chunk(content):
    return struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))


def write_png(width, height, before_pixels=b""):
    """16-bit RGBA, with the data of one pixel."""
    header = chunk(b"IHDR" + struct.pack(">IIBB3x", width, height, 16, 6))
    pixels = chunk(b"IDAT" + zlib.compress(bytes(9)))
    Path("in.png").write_bytes(PNG + header + before_pixels + pixels + chunk(b"IEND"))


@pytest.mark.parametrize(
    ("width", "height", "phrase"),
    [
        (2**24 + 1, 1, "limit is 16777216 pixels a side"),
        (1, 2**24 + 1, "limit is 16777216 pixels a side"),
        (2**30, 2**30, "limit is 16777216 pixels a side"),
        (2**24, 1, "too short"),
        (20000, 20000, "too short"),
    ],
)
def test_a_picture_that_promises_too_much(nnpool, capped, width, height, phrase):
    write_png(width, height)
    nnpool.refuses("run in.png out.npy --global", 1, phrase, **capped)


def test_a_chunk_that_promises_too_much(nnpool, capped):
    write_png(1, 1, struct.pack(">I", MOST) + b"tEXt")
    nnpool.refuses("run in.png out.npy --global", 1, "truncated", **capped)


def test_text_in_a_picture_is_not_unpacked(nnpool, capped):
    write_png(1, 1, chunk(b"zTXtnote\0\0" + zlib.compress(b"a" * 7_000_000)) * 990)
    assert nnpool.call("run in.png out.npy --global", **capped).returncode == 0
    assert_array_equal(np.load("out.npy"), np.zeros((1, 1, 4)))


def test_an_output_too_wide_for_a_picture(nnpool, capped):
    write_png(1, 1)
    nnpool.refuses(f"run in.png out.png --adaptive 1x{2**24 + 1}", 2, "2^24 pixels", **capped)


@pytest.mark.parametrize("fortran_order", [False, True])
def test_an_array_that_promises_too_much(nnpool, capped, fortran_order):
    with Path("in.npy").open("wb") as file:
        header = {"descr": "<f4", "fortran_order": fortran_order, "shape": (2**14, 2**14)}
        np.lib.format.write_array_header_1_0(file, header)
    nnpool.refuses("run in.npy out.npy --global", 1, f"promises {2**30} bytes", **capped)


@pytest.mark.parametrize("command", ["explain", "bench"])
@pytest.mark.parametrize(
    ("flags", "phrase"),
    [
        (f"--shape {2**23}x{2**23 + 1} --global", "2^46 elements"),
        (f"--shape {2**63 - 1}x{2**63 - 1} --global", "2^46 elements"),
        (f"--shape 1x{2**63} --global", "whole numbers"),
        ("--shape 1x1x1x1x1x1 --global", "at most 5"),
        (f"--shape 4x4 --window {MOST + 1}", f"to {MOST}"),
        (f"--shape 4x4 --adaptive {2**24}", "2^46 elements"),
        (f"--shape 4x4 --window {MOST} --stride 1 --pad {MOST - 1}", "2^46 elements"),
        (f"--shape 4x4 --window {MOST} --pad same --op avg --divisor window", "2^46 taps"),
    ],
)
def test_a_problem_past_the_limits(nnpool, capped, command, flags, phrase):
    nnpool.refuses(f"{command} --dtype u8 {flags}", 2, phrase, **capped)


@pytest.mark.parametrize(
    "flags",
    [
        f"--shape {2**23}x{2**23} --op avg --window {2**22} --stride 1",
        f"--shape 1x{2**46} --adaptive 1x9973",
        f"--shape 1x{MOST - 1} --window 1x2 --dilation 1x{MOST} --stride 1 --pad 0:0x0:{MOST}",
    ],
)
def test_the_largest_problems_are_explained(nnpool, capped, flags):
    assert nnpool.call(f"explain --dtype u8 {flags}", **capped).returncode == 0
    nnpool.refuses(f"bench --dtype u8 {flags}", 1, "not enough memory", **capped)


@pytest.mark.parametrize("command", ["run in.npy out.npy", "compare in.npy"])
def test_an_output_beyond_memory(nnpool, capped, command):
    np.save("in.npy", np.ones((4, 4), "u1"))
    nnpool.refuses(f"{command} --adaptive {2**20}", 1, "memory", **capped)


@pytest.mark.parametrize("dtype", ["u1", "f4"])
@pytest.mark.parametrize("op", ["max", "avg"])
@pytest.mark.parametrize("dilation", [1, 2])
def test_compare_skips_the_padding(nnpool, capped, noise, dtype, op, dilation):
    """The expected output is wrong, so every mix-up is tried too."""
    np.save("in.npy", noise((5, 6), dtype))
    np.save("theirs.npy", noise((5, 6), dtype))
    flags = f"--op {op} --window {MOST} --stride 1 --dilation {dilation} --pad same"
    done = nnpool.call(f"compare in.npy --expected theirs.npy {flags} --json", **capped)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["matches"] == []


@pytest.mark.parametrize("flag", ["--input-quant", "--output-quant"])
def test_bad_quantisation_is_refused_by_name(nnpool, flag):
    explain = f"explain --shape 4x4 --dtype u8 --global {flag}"
    for scale in ["0", "-0", "-1", "nan", "inf", "1e39", "1e-46"]:
        nnpool.refuses(f"{explain} {scale},0", 2, flag, "scale must be finite and above zero")
    for zero_point in [-1, 256]:
        nnpool.refuses(f"{explain} 1,{zero_point}", 2, flag, "zero point is outside")


def test_tensors_that_each_fit_but_not_together(nnpool, capped):
    rows = os.sysconf("SC_PHYS_PAGES") * 2 // 3
    columns = os.sysconf("SC_PAGESIZE")
    line = f"bench --dtype u8 --shape {rows}x{columns} --window 1 --workspace-limit 0"
    nnpool.refuses(line, 1, f"not enough memory for {2 * rows * columns} bytes", **capped)

"""Raw bytes, and standard input."""

from pathlib import Path

import numpy as np
import pytest

RAW = "--shape 1x4x6x2 --dtype s16 --window 2"


@pytest.fixture
def x(nnpool, noise):
    x = noise((1, 4, 6, 2), "int16")
    x.tofile("in.bin")
    return x


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float16", "float32", "float64"])
@pytest.mark.parametrize("shape", [(1, 2), (2, 4, 6, 3), (0, 2, 2, 1)])
def test_raw_bytes_are_the_array(nnpool, noise, dtype, shape):
    x = noise(shape, dtype)
    x.tofile("in.bin")
    flags = f"--shape {'x'.join(map(str, shape))} --dtype {dtype} --window 1"
    np.testing.assert_array_equal(nnpool.load("in.bin", flags), x, strict=True)
    assert nnpool.call(f"run - piped.npy {flags}", input=x.tobytes()).returncode == 0
    np.testing.assert_array_equal(np.load("piped.npy"), x, strict=True)


@pytest.mark.parametrize("start", [b"PK\x03\x04", b"\x80\x02\x00\x00"])
def test_raw_bytes_may_start_as_other_files_do(nnpool, start):
    Path("in.bin").write_bytes(start)
    assert nnpool.load("in.bin", "--shape 1x2 --dtype bf16 --window 1").tobytes() == start


def test_either_side_of_a_comparison_may_be_raw(nnpool, x):
    y = nnpool.pool(x, "--window 2")
    y.tofile("out.bin")
    for files in ["in.bin --expected out.bin", "in.npy --expected out.bin"]:
        assert nnpool.json(f"compare {files} {RAW}")["matches"]
    line = f"compare in.bin --expected - {RAW} --check"
    assert nnpool.call(line, input=Path("out.npy").read_bytes()).returncode == 0
    assert nnpool.call(line, input=(y + 1).tobytes()).returncode == 3


def test_another_size_is_refused(nnpool, x):
    line = "run in.bin out.npy --dtype s16 --window 2 --shape"
    nnpool.refuses(f"{line} 4x4", 2, "in.bin: holds 96 bytes, but 4x4 of a 2-byte type needs 32")
    nnpool.refuses(f"{line} {2**20}x{2**20}", 2, "holds 96 bytes")
    nnpool.refuses(f"{line} {2**40}x{2**40}", 2, "overflows")
    nnpool.refuses(f"compare in.bin --expected in.bin {RAW}", 2, "1x2x3x2", "needs 24")
    for size, held in [(95, "95"), (97, "more than 96")]:
        nnpool.refuses(f"compare - {RAW}", 2, f"standard input: holds {held} ", input=bytes(size))
    nnpool.refuses("compare - --shape 1x1 --dtype u8 --global", 2, "more than 1 ", input=b"ab")


def test_what_the_flags_must_say(nnpool, x):
    nnpool.refuses("run in.bin out.npy --window 2", 1, "--shape and --dtype")
    nnpool.refuses("run in.bin out.npy --window 2 --shape 4x12", 2, "also need --dtype")
    nnpool.refuses(f"compare - --expected - {RAW}", 2, "only one file")
    np.save("in.npy", x[0, 0])
    nnpool.refuses(f"run in.npy out.npy {RAW}", 2, "(6, 2), but --shape is (1, 4, 6, 2)")


def test_the_output_may_not_be_standard_input(nnpool, x):
    np.save("in.npy", x)
    with Path("in.npy").open("rb") as file:
        nnpool.refuses("run - in.npy --window 2", 2, "would replace the input", stdin=file)


@pytest.mark.parametrize("line", ["{}", "explain {}", "compare {}"])
@pytest.mark.parametrize("name", ["model.onnx", "Model.TFLITE"])
def test_a_model_is_sent_to_the_report(nnpool, line, name):
    nnpool.refuses(line.format(name), 2, f"`python -m nnpool {name}`")

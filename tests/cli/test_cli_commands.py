"""What the commands print, and how they refuse a bad command line."""

import re
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
COMMANDS = ["run", "explain", "bench", "compare", "info"]
SMALL = "--shape 1x8x8x3 --dtype s8"


def test_explain(nnpool):
    line = "explain --shape 1x112x111x64 --dtype FLOAT32 --window 3 --stride 2 --pad same"
    expected = {
        "dtype": "f32",
        "layout": "nhwc",
        "input_shape": [1, 112, 111, 64],
        "output_shape": [1, 56, 56, 64],
        "window": [3, 3],
        "stride": [2, 2],
        "dilation": [1, 1],
        "pad_before": [0, 1],
        "pad_after": [1, 1],
        "input_bytes": 112 * 111 * 64 * 4,
        "output_bytes": 56 * 56 * 64 * 4,
    }
    assert expected.items() <= nnpool.json(line).items()
    assert re.search(r"^output shape +1x56x56x64$", nnpool.text(line), re.MULTILINE)
    assert nnpool.json(f"{line} --workspace-limit 0")["workspace_bytes"] == 0


def test_kernel_isa_and_threads(nnpool):
    line = "explain --shape 8x112x112x64 --dtype f32 --window 2"
    general = nnpool.json("info")["kernels"][-1]
    assert nnpool.json(f"{line} --kernel {general}")["kernel"] == general
    plain = next(name for name in nnpool.json("info")["kernels"] if name.startswith("portable"))
    assert nnpool.json(f"{line} --isa portable")["kernel"] == plain
    assert nnpool.json(f"{line} --threads 3")["threads"] == 3
    assert nnpool.json(f"explain {SMALL} --window 2 --threads 3")["threads"] == 1


def test_run_and_bench_report_the_plan(nnpool):
    np.save("in.npy", np.zeros((1, 8, 8, 3), "int8"))
    plan = nnpool.json(f"explain {SMALL} --window 2")
    run = nnpool.json("run in.npy out.npy --window 2")
    bench = nnpool.json(f"bench {SMALL} --window 2")
    for key in ["input_shape", "output_shape", "kernel", "threads"]:
        assert run[key] == bench[key] == plan[key]
    assert run["time_us"] > 0
    assert 0 < bench["min_us"] <= bench["median_us"]


@pytest.mark.parametrize(
    "tensor",
    ["0x8x8x3", "1x8x8x3 --input-strides 0x99x5x1 --output-strides 0x50x4x1"],
)
def test_bench_allocates_for_any_tensor(nnpool, tensor):
    assert nnpool.json(f"bench --shape {tensor} --dtype f32 --window 2")["samples"] >= 5


def test_info_and_version(nnpool):
    header = (ROOT / "include/nnpool/nnpool.h").read_text()
    version = ".".join(re.findall(r"define NNPOOL_VERSION_\w+ (\d+)", header))
    info = nnpool.json("info")
    assert info["version"] == version
    assert "portable" in info["isas"]
    assert info["opencl_devices"] == []
    assert nnpool.text("--version") == f"nnpool {version}\n"


@pytest.mark.parametrize(
    "flags",
    [
        "--shape 2x3x9 --dtype bf16 --layout ncw --op lp --p 2.5 --adaptive 4",
        "--shape 2x3x9 --dtype f64 --layout ncw --op lp --p inf --global",
        "--shape 1x9x8x3 --dtype f32 --layout nhwc --op avg --global --ordered",
        "--shape 1x9x8x3 --dtype u16 --layout nhwc --op min --window 2x2 --dialect torch-qnnpack "
        "--indices indices.npy",
        "--shape 1x9x8x3 --dtype f64 --layout nhwc --op unpool --output-size 20x20",
        "--shape 2x3x9x8 --dtype f32 --layout nchw --op min --global --clamp -inf:0.1",
        "--shape 1x9x8x3 --dtype u8 --layout nhwc --op avg --window 3x2 --stride 1x2 "
        "--dilation 2x1 --pad 0:1x1:0 --ceil --divisor 5 --input-quant 0.1,3 "
        "--output-quant 0.10000001,255 --activation relu6 --clamp 0:200",
        "--shape 1x9x8x3 --dtype s8 --layout nhwc --op avg --window 3x3 --pad same-lower "
        "--divisor padded --dialect tflite --input-quant 1,0",
        "--shape 1x9x8x3 --dtype s8 --layout nhwc --op max --window 3x3 --pad 1x2 "
        "--output-size 2x3 --input-strides 0x40x4x1 --output-strides 0x30x5x1",
    ],
)
def test_printed_flags_are_those_given(nnpool, flags):
    assert nnpool.json(f"explain {flags}")["flags"] == flags


def test_printed_flags_parse_back_to_the_same_problem(nnpool):
    first = nnpool.json("explain --shape 3,9,8 --layout CHW --dtype uint8 --window 3 --pad 1:1")
    again = nnpool.json(f"explain {first['flags']}")
    assert again == first | {
        "layout": "nchw",
        "input_shape": [1, 3, 9, 8],
        "output_shape": [1, 3, 3, 3],
    }


def test_printed_scales_and_bounds_are_exact(nnpool):
    generator = np.random.default_rng(5)
    for bits in generator.integers(1, 0x7F800000, 40, "u4"):
        scale = bits.view("f4")
        flags = nnpool.json(f"explain {SMALL} --global --input-quant {float(scale)!r},0")["flags"]
        assert np.float32(flags.split()[-1].split(",")[0]) == scale
        bound = float(scale) / 3
        flags = nnpool.json(f"explain --shape 4x4 --dtype f32 --global --clamp 0:{bound}")["flags"]
        assert float(flags.split(":")[-1]) == bound


@pytest.mark.parametrize(
    ("line", "phrase"),
    [
        ("", "run, explain, bench, compare, info"),
        ("explian", "run, explain, bench, compare, info"),
        ("--window 2 run a.npy b.npy", "--window must come after a command"),
        ("run a.npy --window 2", "missing a file name"),
        ("run a.npy b.npy c.npy --window 2", "unexpected argument 'c.npy'"),
        ("run a.npy b.npy --window 2 --input-strides 4x1", "--input-strides does not apply"),
        ("info --window 2", "--window does not apply"),
        ("explain --dtype f32 --window 2", "missing --shape"),
        ("bench --shape 4x4 --window 2", "missing --dtype"),
        (f"explain {SMALL}", "missing --window, --global or --adaptive"),
        (f"explain {SMALL} --global --window 2", "only one"),
        (f"explain {SMALL} --adaptive 2 --window 2", "only one"),
        (f"explain {SMALL} --adaptive 2 --output-size 2", "--output-size does not apply"),
        (f"explain {SMALL} --adaptive 2 --stride 2", "--stride 2: does not apply"),
        (f"explain {SMALL} --adaptive 2x2x2", "--adaptive 2x2x2: 3 values"),
        (f"explain {SMALL} --window 2 --op rms", "--op rms"),
        (f"explain {SMALL} --window 2 --op lp", "--p 2"),
        (f"explain {SMALL} --window 2 --p 0", "--op lp only"),
        (f"explain {SMALL} --window 2 --op avg --indices a.npy", "max, min and unpool only"),
        ("explain --shape 4x4 --dtype f32 --window 2 --op lp --p 0.5", "--p 0.5: must be"),
        ("explain --shape 4x4 --dtype f32 --window 2 --op lp --p two", "expected a number"),
        ("explain --shape 4x4 --dtype f16 --window 2 --op avg --ordered", "f32 averages only"),
        (f"explain {SMALL} --global --stride 2", "--stride 2: does not apply"),
        (f"explain {SMALL} --global --pad same", "--pad same: does not apply"),
    ],
)
def test_bad_commands(nnpool, line, phrase):
    nnpool.refuses(line, 2, phrase)


@pytest.mark.parametrize(
    ("flags", "phrase"),
    [
        ("--strdie 2", "did you mean --stride?"),
        ("--padding=same", "did you mean --pad?"),
        ("--kernel-size 2", "did you mean --window?"),
        ("--kernel_shape=2", "did you mean --window?"),
        ("--kernal portable", "did you mean --kernel?"),
        ("--ceil-mode", "did you mean --ceil?"),
        ("--count_include_pad", "did you mean --include-pad?"),
        ("--frobnicate", "`nnpool explain --help`"),
        ("--stride", "--stride needs a value"),
        ("--stride --ceil", "--stride needs a value"),
        ("--stride=", "--stride needs a value"),
        ("--ceil=no", "--ceil takes no value"),
        ("--include-pad --divisor 4", "--include-pad means"),
    ],
)
def test_bad_flags(nnpool, flags, phrase):
    nnpool.refuses(f"explain {SMALL} --window 2 {flags}", 2, phrase)


@pytest.mark.parametrize(
    ("flag", "phrase"),
    [
        ("--op mean", "max, min, avg"),
        ("--dtype int4", "f32, f16, bf16, f64, s8, u8, s16, u16"),
        ("--layout cwh", "nhwc, nchw"),
        ("--layout hwc", "3 axes, but the input has 4"),
        ("--device tpu", "cpu or opencl"),
        ("--stride 0", "from 1 to"),
        ("--stride -1", "from 1 to"),
        ("--stride 2x", "whole numbers"),
        ("--stride 1.5", "whole numbers"),
        ("--stride 4294967298", "to 2147483647"),
        ("--stride 1x1x1", "3 values for 2 spatial axes"),
        ("--shape 1x1x1x1x1x1", "at most 5"),
        ("--shape 99999999999999999999x8", "whole numbers"),
        ("--shape 8x8x3", "ambiguous"),
        ("--input-strides 3x1", "4 values"),
        ("--pad full", "valid, same, same-lower"),
        ("--pad 1:", "0:1x0:1"),
        ("--pad 0x0x0x0x0x0", "at most 5"),
        ("--divisor 0", "inside, padded, window"),
        ("--input-quant 0.5", "zero point"),
        ("--input-quant 0.5,1.5", "zero point"),
        ("--clamp 3", "two bounds"),
        ("--threads 1025", "from 1 to 1024"),
        ("--workspace-limit 4k", "whole number"),
        # The library finds the rest.
        ("--window 2x9", "(width)"),
        ("--pad 2:0x0", "(height)"),
        ("--output-size 5", "beyond the input"),
        ("--shape 1x8x8x0", "(channels)"),
        ("--shape 4000000000x4000000000x4000000000x8", "overflows"),
        ("--output-strides 0x1x1x1", "overlap"),
        ("--input-quant 0,0", "scale"),
        ("--output-quant 1,200", "zero point"),
        ("--output-quant 2,0 --dialect tflite", "requantise"),
        ("--clamp 5:1", "lower bound"),
        ("--kernel fastest", "`nnpool info`"),
    ],
)
def test_bad_values_name_their_flag(nnpool, flag, phrase):
    as_typed = " ".join(flag.split()[:2])
    nnpool.refuses(f"explain {SMALL} --window 2 {flag}", 2, f"nnpool: {as_typed}", phrase)


def test_what_the_machine_lacks(nnpool):
    nnpool.refuses("bench --shape 8000000x8000000 --dtype f32 --window 2", 1, "memory")


def run_examples(nnpool, examples):
    assert examples
    Path("examples").symlink_to(ROOT / "examples")
    return [nnpool.text(example) for example in examples]


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_help_examples_run(nnpool, command):
    text = nnpool.text(f"{command} --help")
    assert text == nnpool.text(f"{command} -h") == nnpool.text(f"help {command}")
    if command == "compare":  # Its examples read what those of `run` write.
        text = nnpool.text("run --help") + text
    assert all(run_examples(nnpool, re.findall(r"^  nnpool (.*)", text, re.MULTILINE)))


def test_manual_and_help_list_the_same_flags(nnpool):
    def flags(text):
        return set(re.findall(r"--[a-z][a-z-]*", text))

    assert flags((ROOT / "docs/command-line.md").read_text()) == flags(nnpool.text("--help"))

"""The package's functions: results, keywords, errors, and life in a process."""

import ast
import contextlib
import gc
import inspect
import json
import os
import re
import subprocess
import sys
import threading
import tracemalloc
from pathlib import Path

import nnpool
import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
COMMAND = os.environ.get("NNPOOL_CLI", ROOT / "build" / "nnpool")
X = np.random.default_rng(0).integers(0, 100, (2, 6, 8, 3)).astype(np.float32)
Q = X.astype(np.uint8)
FUNCTIONS = [name for name in nnpool.__all__ if inspect.isbuiltin(getattr(nnpool, name))]


def command(*words):
    # A sanitized command has its own runtime, which clashes with one preloaded for Python.
    variables = os.environ | {"LD_PRELOAD": ""}
    return json.loads(subprocess.check_output([COMMAND, *words, "--json"], env=variables))


def in_python(source, **variables):
    done = subprocess.run(
        [sys.executable, "-c", source], env=os.environ | variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i1", "u1", "i2", "u2"])
def test_every_op_and_type_against_numpy(dtype):
    x, taps = X.astype(dtype), X.astype(np.float64).reshape(2, 3, 2, 4, 2, 3)
    expected = {"max": taps.max((2, 4)), "min": taps.min((2, 4)), "avg": taps.mean((2, 4))}
    if dtype[0] == "f":
        expected |= {"rms": (taps**2).mean((2, 4)) ** 0.5, "lp": (taps**3).sum((2, 4)) ** (1 / 3)}
    for op, values in expected.items():
        order = {"p": 3} if op == "lp" else {}
        result = getattr(nnpool, f"{op}_pool")(x, 2, **order)
        rounded = (values if dtype[0] == "f" else values.round()).astype(dtype)
        np.testing.assert_allclose(result, rounded, 1e-3 if dtype == "f2" else 1e-5, strict=True)
        assert np.array_equal(nnpool.pool(x, 2, op=op, **order), result)

    if dtype[0] == "f":
        assert np.array_equal(nnpool.lp_pool(-x, 2, p=np.inf), expected["max"])
        assert "--p inf" in nnpool.explain(x.shape, x.dtype, 2, op="lp", p=np.inf).flags

    values, indices = nnpool.max_pool(x, 2, return_indices=True)
    assert np.array_equal(x.ravel()[indices], values)
    sparse = np.zeros_like(x)
    sparse.put(indices, values)
    np.testing.assert_array_equal(nnpool.max_unpool(values, indices, 2), sparse, strict=True)


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        (
            "--window 3x2 --stride 2 --pad 0:1x1 --ceil",
            {"window": [3, 2], "stride": 2, "pad": [(0, 1), 1], "ceil": True},
        ),
        (
            "--window 2 --dilation 2x1 --pad same-lower",
            {"window": np.int8(2), "dilation": np.array([2, 1]), "pad": "SAME-lower"},
        ),
        (
            "--window 3 --pad 0:1 --include-pad",
            {"window": (3,), "pad": [(0, 1)], "include_pad": True},
        ),
        (
            "--window 2 --output-size 2x3 --divisor 7",
            {"window": 2, "output_size": (2, 3), "divisor": 7},
        ),
        (
            "--window 2 --pad 1 --divisor window --ordered",
            {"window": 2, "pad": 1, "divisor": "window", "ordered": True},
        ),
        (
            "--adaptive 4x2 --layout nchw --isa portable",
            {"adaptive": (4, 2), "layout": "NCHW", "isa": "portable"},
        ),
        (
            "--global --dialect cmsis-nn --clamp 48:inf",
            {"global_": True, "dialect": "cmsis-nn", "clamp": (48, np.inf)},
        ),
        (
            "--window 2 --input-quant 0.1,30 --output-quant 0.3,9 --activation relu6",
            {
                "window": 2,
                "input_quant": (0.1, 30),
                "output_quant": [0.3, 9],
                "activation": "relu6",
            },
        ),
        (
            "--window 5 --stride 1 --workspace-limit 0 --kernel portable",
            {"window": 5, "stride": 1, "workspace_limit": 0, "kernel": "portable"},
        ),
    ],
)
def test_keywords_mean_what_the_commands_flags_do(flags, options, tmp_path):
    words = ["--op", "avg", *flags.split()]
    np.save(tmp_path / "x.npy", Q)
    command("run", tmp_path / "x.npy", tmp_path / "y.npy", *words)
    assert np.array_equal(nnpool.avg_pool(Q, **options), np.load(tmp_path / "y.npy"))

    theirs = command("explain", "--shape", "2x6x8x3", "--dtype", "u8", *words)
    ours = json.loads(json.dumps(vars(nnpool.explain(Q.shape, Q.dtype, op="avg", **options))))
    del ours["desc"]
    assert ours == {key: theirs[key] for key in ours}


def test_desc_has_every_field_of_the_header():
    header = (ROOT / "include/nnpool/nnpool.h").read_text()
    body = re.search(r"struct nnpool_desc {(.*?)} nnpool_desc;", header, re.DOTALL)[1]
    desc = nnpool.explain((5, 6, 3), "s8", (2, 3), layout="hwc", input_quant=(0.5, -3)).desc
    assert list(desc) == re.findall(r"^    \w+ (\w+)[\[;]", body, re.MULTILINE)
    assert (desc["shape"], desc["window"], desc["input_quant"]) == ((1, 5, 6, 3), (2, 3), (0.5, -3))


def test_compare_names_the_dialect_and_the_mix_up():
    theirs = nnpool.avg_pool(Q, 2, dialect="tflite")
    found = nnpool.compare(np.asfortranarray(Q), 2, op="avg", expected=np.asfortranarray(theirs))
    assert "tflite" in found.matches
    assert nnpool.compare(Q, 2, op="avg").matches == []  # As in the command's JSON.
    (default,) = (finding for finding in found.findings if "default" in finding.dialects)
    assert (default.kind, default.match, default.cause) == ("group", False, "tie rule")
    assert (default.compared, default.largest_difference) == (theirs.size, 1)
    assert default.differing == (nnpool.avg_pool(Q, 2) != theirs).sum()

    theirs = nnpool.max_pool(X[0], 3, stride=2, ceil=True, layout="hwc")
    found = nnpool.compare(X[0], 3, stride=2, expected=theirs, layout="hwc")
    assert found.matches == []
    assert ("mix-up", "--ceil", True) in [(f.kind, f.add, f.exact) for f in found.findings]


REFUSALS = [
    (lambda: nnpool.max_pool(X, 7), ValueError, r"window: .* \(height\)"),
    (lambda: nnpool.max_pool(X, 0), ValueError, "window: must be from 1"),
    (lambda: nnpool.max_pool(X, 2**32 + 2), ValueError, "window: must be from 1"),
    (lambda: nnpool.max_pool(X, 2, stride=(1, 10**5000)), ValueError, "stride: must be from 1"),
    (lambda: nnpool.max_pool(X, 2, pad=[(0, -1)]), ValueError, "pad: must be from 0"),
    (lambda: nnpool.max_pool(X, 2, pad=(1, 1, 1, 1)), ValueError, "pad: 4 values for 2"),
    (lambda: nnpool.max_pool(X, 2, pad=[(1, 1, 1)]), TypeError, "pad: .*before, after"),
    (lambda: nnpool.max_pool(X, 2, pad="full"), ValueError, "pad: 'full' is not one of .*same"),
    (lambda: nnpool.max_pool(X, 2, threads=0), ValueError, "threads: must be from 1 to 1024"),
    (lambda: nnpool.max_pool(X, 2.0), TypeError, "window: expected an integer"),
    (lambda: nnpool.max_pool(X, adaptive=True), TypeError, "adaptive: expected an integer"),
    (lambda: nnpool.max_pool(X, adaptive=2**40), ValueError, "adaptive: .*overflows"),
    (lambda: nnpool.max_pool(X, adaptive=2, output_size=2), ValueError, "output_size: does not"),
    (lambda: nnpool.max_pool(X, 2, global_=True), ValueError, "window: does not apply"),
    (lambda: nnpool.max_pool(X, 2, ceil="false"), TypeError, "ceil: expected True or False"),
    (lambda: nnpool.max_pool(X), TypeError, "give window, global_ or adaptive"),
    (lambda: nnpool.max_pool(X, 2, 2), TypeError, "at most 2 positional"),
    (lambda: nnpool.max_pool(X, None, window=2), TypeError, "multiple values"),
    (lambda: nnpool.max_pool(X, 2, op="avg"), TypeError, "unexpected keyword argument 'op'"),
    (lambda: nnpool.max_pool(X, kernel_size=2), TypeError, "nnpool calls it 'window'"),
    (lambda: nnpool.pool(X, 2, op="mean"), ValueError, "give op='avg'"),
    (lambda: nnpool.max_pool(X[0], 2), ValueError, "3 axes are ambiguous"),
    (lambda: nnpool.max_pool(X[None, None], 2), ValueError, "1 to 5 axes, not 6"),
    (lambda: nnpool.max_pool(X[0, 0, 0, 0], 2), ValueError, "1 to 5 axes, not 0"),
    (lambda: nnpool.max_pool(X[:, :0], 2), ValueError, "only the batch may be 0"),
    (lambda: nnpool.max_pool(X, 2, layout="hwc"), ValueError, "hwc has 3 axes"),
    (lambda: nnpool.max_pool(X, 2, layout="whcn"), ValueError, "layout: .* not one of .*nchw"),
    (lambda: nnpool.max_pool(X, 2, dialect="torch\0x"), ValueError, "dialect: .*null"),
    (lambda: nnpool.max_pool(X, 2, device="cuda"), ValueError, "device: 'cuda' is not one of"),
    (lambda: nnpool.max_pool(X, 2, device="opencl", threads=1), ValueError, "threads: does not"),
    (lambda: nnpool.max_pool(X, 2, program_cache="x"), ValueError, "program_cache: applies"),
    (lambda: nnpool.max_pool(X, 2, device="opencl", program_cache=1), TypeError, "program_cache"),
    (lambda: nnpool.max_pool(X, 2, clamp=(0, 10**400)), ValueError, "clamp: is too large"),
    (lambda: nnpool.max_pool(Q, 2, input_quant=(1, 2**32)), ValueError, "input_quant: must be"),
    (lambda: nnpool.max_pool(Q, 2, input_quant=(0, 0)), ValueError, "input_quant: the scale must"),
    (lambda: nnpool.max_pool(Q, 2, input_quant=0.5), TypeError, "scale, zero point"),
    (lambda: nnpool.max_pool([[1.0]], 1), TypeError, "x: expected an array"),
    (lambda: nnpool.max_pool(np.ma.array(X), 1), TypeError, "x: a mask would be ignored"),
    (lambda: nnpool.max_pool(X.astype("u4"), 2), TypeError, "x: uint32 is not one of"),
    (lambda: nnpool.max_pool(X.astype(object), 2), TypeError, "x: object is not one of"),
    (lambda: nnpool.max_pool(X.view("V2"), 2), TypeError, "give dtype='bf16'"),
    (lambda: nnpool.max_pool(X, 2, dtype=np.float16), TypeError, "never converted"),
    (lambda: nnpool.max_pool(X.astype("f2"), 2, dtype="bf16"), TypeError, "never converted"),
    (lambda: nnpool.max_pool(X, 1, out=Q), TypeError, "out: holds uint8"),
    (lambda: nnpool.max_pool(X, 2, out=X), ValueError, r"out: .* \(2, 3, 4, 3\)"),
    (lambda: nnpool.avg_pool(X, 2, return_indices=True), ValueError, "only max and min"),
    (lambda: nnpool.avg_pool(X, 2, include_pad=True, divisor=3), ValueError, "include_pad"),
    (lambda: nnpool.rms_pool(Q, 2), ValueError, "float types only"),
    (lambda: nnpool.lp_pool(X, 2), TypeError, "missing required argument 'p'"),
    (lambda: nnpool.pool(X, 2, op="unpool"), TypeError, "indices: unpool needs them"),
    (lambda: nnpool.pool(X, 2, op="max", indices=Q), ValueError, "only unpool"),
    (lambda: nnpool.max_unpool(X, X, 2), TypeError, "indices: expected integers"),
    (lambda: nnpool.max_unpool(X, Q[:1], 2), ValueError, "indices: must have the shape"),
    (lambda: nnpool.max_unpool(X, -Q.astype(int), 2), ValueError, "out of the output's range"),
    (lambda: nnpool.compare(X, 2, expected=Q), TypeError, "expected: holds uint8"),
    (lambda: nnpool.compare(X, 2, expected=X[0]), ValueError, "expected: has 3 axes"),
    (lambda: nnpool.explain((1,) * 6, "f32", 1), ValueError, "at most 5 axes"),
]


@pytest.mark.parametrize(("call", "kind", "reason"), REFUSALS, ids=[row[2] for row in REFUSALS])
def test_refusals(call, kind, reason):
    with pytest.raises(kind, match=reason):
        call()


def test_nothing_leaks():
    indices = Q.astype(np.int64)

    def exercise():
        nnpool.max_pool(X.transpose(0, 3, 1, 2), (2, 2), pad=[(1, 1)], layout="nchw")
        nnpool.max_pool(X[::-1], 1, out=X[::-1], clamp=(-1.0, 300), return_indices=True)
        nnpool.max_unpool(Q, indices, 2, dtype=np.uint8, input_quant=(0.5, 1))
        nnpool.compare(Q, 1, expected=Q)
        nnpool.explain(X.shape, "f32", 2)
        for call, kind, _ in REFUSALS:
            with contextlib.suppress(kind):
                call()

    def census():
        # The interpreter's attribute cache holds on to names that C code has made.
        getattr(sys, "_clear_internal_caches", sys._clear_type_cache)()
        gc.collect()
        watched = (X, Q, indices, X.dtype, Q.dtype, indices.dtype)
        return [*map(sys.getrefcount, watched)], tracemalloc.get_traced_memory()[0]

    rounds = 200
    tracemalloc.start()
    for _ in range(20):
        exercise()
    references, memory = census()
    for _ in range(rounds):
        exercise()
    references_after, memory_after = census()
    tracemalloc.stop()
    assert references_after == references
    assert memory_after - memory < rounds * 24  # The smallest object, once in each round.


@pytest.mark.parametrize("name", FUNCTIONS)
def test_the_signature_has_the_keywords_that_are_taken_and_those_of_the_stub(name):
    def keywords(function):
        return set(inspect.signature(getattr(nnpool, function)).parameters)

    def is_taken(keyword):
        with pytest.raises(TypeError) as refusal:
            getattr(nnpool, name)(**{keyword: None})
        return "unexpected" not in str(refusal.value)

    assert set(filter(is_taken, set().union(*map(keywords, FUNCTIONS)))) == keywords(name)

    stub = ast.parse((ROOT / "python/nnpool/_core.pyi").read_text())
    definitions = {getattr(node, "name", None): node for node in stub.body}
    arguments = definitions[name].args
    typed = {argument.arg for argument in arguments.args + arguments.kwonlyargs}
    group = arguments.kwarg.annotation.slice.id
    while group in definitions:
        typed |= {field.target.id for field in definitions[group].body}
        group = definitions[group].bases[0].id
    assert typed | {"return_indices"} == keywords(name) | {"return_indices"}


def test_other_threads_run_during_a_call():
    """With no switch forced, this thread can only run again once the other gives up the GIL."""
    x, out = np.ones((1, 256, 256, 16), np.float32), np.zeros((1, 256, 256, 16), np.float32)
    stop, calls = threading.Event(), iter(range(500))

    def pool():
        while not stop.is_set() and next(calls, None) is not None:
            nnpool.max_pool(x, 1, out=out, threads=1)

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    worker = threading.Thread(target=pool)
    try:
        worker.start()
        stop.set()
        worker.join()
    finally:
        sys.setswitchinterval(interval)
    assert next(calls, None) is not None


FORK = """
import ctypes, os, signal, numpy as np
def pool():
    import nnpool
    return nnpool.max_pool(np.ones((4, 128, 128, 32), "f4"), 2, threads=2).all()
{before}
if not os.fork():
    signal.alarm(20)
    os._exit(0 if pool() else 1)
print(os.wait()[1])
"""
OTHERS_OPENMP = """
task = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: None)
ctypes.CDLL("libgomp.so.1").GOMP_parallel(task, None, 2, 0)
"""


@pytest.mark.parametrize("before", ["pool()", OTHERS_OPENMP], ids=["nnpool", "another library"])
def test_a_child_pools_though_its_parent_used_openmp(before):
    assert in_python(FORK.format(before=before)) == "0"


POOL_WITHOUT_A_DEVICE = """
import nnpool, numpy as np
try:
    nnpool.max_pool(np.ones((2, 2), "f4"), 2, device="opencl")
except RuntimeError as error:
    print(nnpool.max_pool(np.ones((2, 2), "f4"), 2), error)
"""


def test_without_an_opencl_device_only_that_call_fails(tmp_path):
    printed = in_python(POOL_WITHOUT_A_DEVICE, OCL_ICD_VENDORS=str(tmp_path), OCL_ICD_FILENAMES="")
    assert re.match(r"\[\[1\.\]\] device: .*OpenCL", printed)


def test_without_an_opencl_library_only_that_call_fails(no_opencl_library):
    printed = in_python(POOL_WITHOUT_A_DEVICE, LD_LIBRARY_PATH=no_opencl_library)
    assert re.match(r"\[\[1\.\]\] device: (no OpenCL library|OpenCL is not in this build)", printed)


@pytest.fixture
def opencl_device():
    if not command("info")["opencl_devices"]:
        assert not os.environ.get("CI"), "no OpenCL device"
        pytest.skip("no OpenCL device")


@pytest.mark.usefixtures("opencl_device")
def test_explain_gives_the_commands_launches():
    explained = nnpool.explain(Q.shape, Q.dtype, 3, device="opencl", kernel="opencl-separable")
    flags = [*explained.flags.split(), "--device", "opencl", "--kernel", explained.kernel]
    launches = command("explain", *flags)["launches"]
    assert len(launches) > 1
    assert explained.launches == tuple(nnpool.Launch(**launch) for launch in launches)
    assert nnpool.explain(Q.shape, Q.dtype, 3).launches == ()


@pytest.mark.usefixtures("opencl_device")
def test_each_program_cache_is_filled(tmp_path):
    for folder in tmp_path / "path", str(tmp_path / "text"):
        result = nnpool.max_pool(Q, 3, device="opencl", program_cache=folder)
        assert np.array_equal(result, nnpool.max_pool(Q, 3))
        assert list(Path(folder).glob("*.bin"))
    with pytest.raises(ValueError, match="program_cache: is not a folder"):
        nnpool.max_pool(Q, 3, device="opencl", program_cache=__file__)


@pytest.mark.usefixtures("opencl_device")
def test_opencl_gives_the_cpus_result():
    out = np.zeros((2, 3, 4, 5), np.float32)
    nnpool.max_pool(X[:, :, 1:], 2, ceil=True, device="opencl", out=out[..., 1:4])
    assert np.array_equal(out[..., 1:4], nnpool.max_pool(X[:, :, 1:], 2, ceil=True))
    assert not out[..., ::4].any()

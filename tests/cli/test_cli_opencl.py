"""--device opencl. Each type and operator costs the driver a build, so few are used."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

PROBLEM = "--shape 2x9x11x16 --dtype u8 --window 3 --stride 1"
DRIVERS = {name: os.environ.get(name) for name in ("OCL_ICD_VENDORS", "OCL_ICD_FILENAMES")}


@pytest.fixture
def devices(nnpool, monkeypatch):
    """Gives the command the machine's drivers back, which never free all their memory."""
    for name, value in DRIVERS.items():
        if value is None:
            monkeypatch.delenv(name, raising=False)
        else:
            monkeypatch.setenv(name, value)
    monkeypatch.setenv("ASAN_OPTIONS", os.environ.get("ASAN_OPTIONS", "") + ":detect_leaks=0")
    found = nnpool.json("info")["opencl_devices"]
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("there is no OpenCL device")
    return found


@pytest.mark.usefixtures("devices")
def test_run_gives_the_result_of_the_cpu(nnpool, noise):
    array = noise((2, 9, 11, 16))
    flags = "--op avg --window 3 --stride 2 --pad 1 --input-quant 0.1,3 --output-quant 0.07,9"
    assert np.array_equal(nnpool.pool(array, f"{flags} --device OpenCL"), nnpool.pool(array, flags))


@pytest.mark.usefixtures("devices")
def test_run_writes_indices(nnpool, noise):
    array = noise((2, 9, 11, 16))
    on_device = nnpool.pool(array, "--window 2 --indices device.npy --device opencl")
    assert np.array_equal(on_device, nnpool.pool(array, "--window 2 --indices cpu.npy"))
    assert np.array_equal(np.load("device.npy"), np.load("cpu.npy"))


def test_bench_names_the_device_and_kernel(nnpool, devices):
    result = nnpool.json(f"bench {PROBLEM} --device opencl:0")
    assert result["device"] == devices[0]
    assert result["kernel"] in nnpool.json("info")["opencl_kernels"]
    assert 0 < result["min_us"] <= result["median_us"]


@pytest.mark.usefixtures("devices")
def test_an_empty_batch_takes_no_time(nnpool):
    assert nnpool.json("bench --shape 0x4x4x1 --dtype u8 --window 2 --device opencl")["min_us"] == 0


@pytest.mark.usefixtures("devices")
def test_explain_shows_the_workspace(nnpool):
    result = nnpool.json(f"explain {PROBLEM} --device opencl --kernel opencl-separable")
    assert result["kernel"] == "opencl-separable"
    assert result["workspace_bytes"] > 0


@pytest.mark.usefixtures("devices")
def test_explain_shows_each_launch(nnpool):
    line = f"explain {PROBLEM} --device opencl --kernel opencl-separable"
    launches = nnpool.json(line)["launches"]
    assert len(launches) > 1
    assert all(launch["items"] % launch["group_items"] == 0 for launch in launches)
    words = "launch          {items} items in groups of {group_items}, at most {item_loads} loads"
    shown = [row for row in nnpool.text(line).splitlines() if row.startswith("launch")]
    assert shown == [words.format(**launch) + " each" for launch in launches]
    assert nnpool.json(f"{line} --shape 0x9x11x16")["launches"] == []
    assert nnpool.json(f"explain {PROBLEM}")["launches"] == []


@pytest.mark.usefixtures("devices")
def test_processes_share_a_program_cache(nnpool, noise):
    array = noise((2, 9, 11, 16))
    flags = "--window 3 --stride 1"
    expected = nnpool.pool(array, flags)
    flags += " --device opencl --program-cache kept"
    names = ["a.npy", "b.npy", "c.npy"]
    runs = [subprocess.Popen(nnpool.argv(f"run in.npy {name} {flags}")) for name in names]
    assert [run.wait(timeout=300) for run in runs] == [0] * len(names)
    assert all(np.array_equal(np.load(name), expected) for name in names)

    def files():
        return {
            path: (path.stat().st_ino, path.stat().st_mtime_ns) for path in Path("kept").iterdir()
        }

    kept = files()
    assert {path.suffix for path in kept} == {".bin"}
    assert np.array_equal(nnpool.pool(array, flags), expected)
    assert files() == kept


@pytest.mark.usefixtures("devices")
@pytest.mark.parametrize(
    ("flags", "status", "phrase"),
    [
        ("--device opencl:abacus", 1, "--device opencl:abacus: no OpenCL device"),
        ("--dtype f64", 2, "--dtype f64: OpenCL has"),
        ("--program-cache /dev/null", 2, "--program-cache /dev/null: is not a folder"),
        ("--kernel portable", 2, "no OpenCL kernel has that name"),
        ("--shape 500000000x9x11x16", 2, "over the device's limit"),
    ],
)
def test_what_the_device_refuses(nnpool, flags, status, phrase):
    nnpool.refuses(f"bench {PROBLEM} --device opencl {flags}", status, phrase)


def test_without_a_platform_nothing_is_lost(nnpool, noise):
    np.save("in.npy", noise((4, 4)))
    Path("out.npy").write_bytes(b"precious")
    built = nnpool.json("info")["opencl_kernels"]
    cause = "no OpenCL platform is installed" if built else "OpenCL is not in this build"
    nnpool.refuses("run in.npy out.npy --window 2 --device opencl", 1, cause, "--device cpu")


@pytest.mark.parametrize(
    ("line", "phrase"),
    [
        (f"bench {PROBLEM} --threads 2", "--threads does not apply"),
        (f"bench {PROBLEM} --isa portable", "--isa does not apply"),
        (f"explain {PROBLEM} --window 99", "--window 99"),
        ("compare in.npy --window 2", "does not apply to `nnpool compare`"),
    ],
)
def test_an_invalid_command_needs_no_device(nnpool, line, phrase):
    nnpool.refuses(f"{line} --device opencl", 2, phrase)


def test_a_program_cache_needs_a_device(nnpool):
    nnpool.refuses(f"bench {PROBLEM} --program-cache kept", 2, "applies to --device opencl only")


def test_without_an_opencl_library_only_a_device_is_refused(nnpool, no_opencl_library, monkeypatch):
    monkeypatch.setenv("LD_LIBRARY_PATH", no_opencl_library)
    info = nnpool.json("info")
    assert info["opencl_devices"] == []
    assert nnpool.json(f"bench {PROBLEM}")["samples"] > 0
    cause = "no OpenCL library" if info["opencl_kernels"] else "OpenCL is not in this build"
    nnpool.refuses(f"bench {PROBLEM} --device opencl", 1, cause, "--device cpu")

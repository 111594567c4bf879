"""The MinGW build exports the right functions, and gives the right results under Wine."""

import re
from pathlib import Path

import pytest
from consumers import BUILD, MAJOR, POOLED, ROOT, build_consumer, public_functions, run

TOOLCHAIN = ROOT / "cmake/toolchains/x86_64-windows.cmake"
DLL = f"libnnpool-{MAJOR}.dll"


def headers_of(binary):
    return run("x86_64-w64-mingw32-objdump", "--private-headers", binary)


def exports_of(binary):
    return set(re.findall(r"^\t\[ *\d+\] (\w+)$", headers_of(binary), re.MULTILINE))


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    run("cmake", "--install", BUILD, "--prefix", folder)
    return folder


@pytest.fixture(scope="module")
def wine(prefix):
    runtimes = [
        Path(run("x86_64-w64-mingw32-gcc", f"-print-file-name={name}")).resolve().parent
        for name in ("libgomp-1.dll", "libwinpthread-1.dll")
    ]
    settings = {
        "WINEPREFIX": BUILD / "wine",
        "WINEPATH": ";".join(map(str, [prefix / "bin", *runtimes])),
        "WINEDEBUG": "-all",
        # No offer to download .NET or a browser, no menu entries, and no debugger after a fault.
        "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe,winedbg.exe=",
    }
    return lambda *command: run("wine", *command, **settings)


def test_the_dll_exports_exactly_the_public_functions(prefix):
    assert exports_of(prefix / "bin" / DLL) == public_functions()


def test_consumers_of_both_libraries(prefix, tmp_path, wine):
    options = ["--toolchain", TOOLCHAIN, f"-DCMAKE_PREFIX_PATH={prefix}"]
    tree = build_consumer("find-package", tmp_path, "C", *options)
    for name, shared in [("app.exe", False), ("app_shared.exe", True)]:
        assert (DLL in headers_of(tree / name)) == shared
        assert not exports_of(tree / name)
        assert wine(tree / name) in POOLED


@pytest.mark.parametrize("program", ["runner/kernel_runner", "recorded/recorded_runner"])
def test_the_kernels(wine, program):
    assert "passed" in wine(BUILD / f"tests/{program}.exe")

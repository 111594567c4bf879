"""An installed prefix, staged under DESTDIR and then moved, serves CMake and pkg-config."""

import re
import shutil

import pytest
from consumers import (
    BUILD,
    HEADERS,
    HERE,
    MAJOR,
    QUICK,
    ROOT,
    VERSION,
    assert_pools,
    build_consumer,
    build_tree,
    files_under,
    public_functions,
    run,
)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    stage = tmp_path_factory.mktemp("stage")
    run("make", "install", f"BUILD={BUILD}", "PREFIX=/opt/nnpool", f"DESTDIR={stage}", cwd=ROOT)
    moved = (stage / "opt/nnpool").rename(stage / "moved")
    assert all(name.startswith("moved/") for name in files_under(stage))
    return moved


@pytest.fixture(scope="module")
def libdir(prefix):
    return next(prefix.rglob("libnnpool.a")).parent


def install_another(folder, *options):
    quick = [*QUICK, "-DCMAKE_BUILD_TYPE=Debug", "-DNNPOOL_CLI=OFF"]
    run("cmake", "-S", ROOT, "-B", folder / "tree", *quick, *options)
    build_tree(folder / "tree")
    run("cmake", "--install", folder / "tree", "--prefix", folder / "prefix")
    return folder / "prefix"


def configure(folder, prefix, text, *options):
    start = "cmake_minimum_required(VERSION 3.21)\nproject(consumer C)\n"
    (folder / "CMakeLists.txt").write_text(start + text)
    run("cmake", "-S", folder, "-B", folder / "build", f"-DCMAKE_PREFIX_PATH={prefix}", *options)
    return folder / "build"


def test_it_holds_these_files(prefix, libdir):
    libraries = ["a", "so", f"so.{MAJOR}", f"so.{VERSION}"]
    assert {name for name in files_under(prefix) if "/cmake/nnpool/" not in name} == {
        "bin/nnpool",
        "share/doc/nnpool/LICENSE",
        "share/man/man1/nnpool.1",
        f"{libdir.name}/pkgconfig/nnpool.pc",
        *(f"{libdir.name}/libnnpool.{ending}" for ending in libraries),
        *(f"include/nnpool/{header.name}" for header in HEADERS),
    }


def test_no_file_points_back_at_the_build(prefix):
    for path in [*prefix.rglob("*.cmake"), *prefix.rglob("*.pc")]:
        assert str(ROOT) not in path.read_text()
    for path in [prefix / "bin/nnpool", *prefix.rglob("*.so")]:
        assert not re.search("RPATH|RUNPATH", run("readelf", "--dynamic", path))


def test_the_shared_library_exports_the_public_functions(libdir):
    symbols = run("nm", "--dynamic", "--defined-only", "--just-symbols", libdir / "libnnpool.so")
    assert set(symbols.split()) == public_functions()


def test_the_command_pools(prefix, tmp_path):
    photo = ROOT / "examples/chelsea.png"
    printed = run(prefix / "bin/nnpool", "run", photo, tmp_path / "out.png", "--window", "4")
    assert "75x112x3" in printed


@pytest.mark.parametrize("language", ["C", "CXX"])
def test_find_package(prefix, tmp_path, language):
    tree = build_consumer("find-package", tmp_path, language, f"-DCMAKE_PREFIX_PATH={prefix}")
    assert_pools(tree / "app", shared=False)
    assert_pools(tree / "app_shared", shared=True)


def test_the_shared_component_needs_no_other_package(prefix, tmp_path):
    text = "find_package(nnpool REQUIRED COMPONENTS shared)\nadd_library(x ALIAS nnpool::shared)"
    absent = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("OpenMP", "OpenCL", "Threads")]
    configure(tmp_path, prefix, text, *absent)


@pytest.mark.parametrize(
    ("wanted", "reason"),
    [(f"{int(MAJOR) + 1}.0", "compatible"), ("0.9", "compatible"), ("COMPONENTS cuda", "cuda")],
)
def test_what_is_not_there_is_not_found(prefix, tmp_path, wanted, reason):
    with pytest.raises(AssertionError, match=rf"(?s)CMake Error.*{reason}"):
        configure(tmp_path, prefix, f"find_package(nnpool {wanted} REQUIRED)")


def make_with_pkg_config(folder, libdir, target):
    shutil.copy(HERE / "main.c", folder)
    search = {"PKG_CONFIG_PATH": libdir / "pkgconfig"}
    assert run("pkg-config", "--modversion", "nnpool", **search) == VERSION
    run("make", "--file", HERE / "pkg-config/Makefile", target, cwd=folder, **search)
    return folder / target


@pytest.mark.parametrize(("target", "shared"), [("app", True), ("app_static", False)])
def test_pkg_config(libdir, tmp_path, target, shared):
    assert_pools(make_with_pkg_config(tmp_path, libdir, target), shared, LD_LIBRARY_PATH=libdir)


def test_pkg_config_with_only_a_static_library_in_a_deeper_folder(tmp_path):
    prefix = install_another(tmp_path, "-DNNPOOL_SHARED=OFF", "-DCMAKE_INSTALL_LIBDIR=lib/deeper")
    assert_pools(make_with_pkg_config(tmp_path, prefix / "lib/deeper", "app"), shared=False)


def test_a_build_with_fast_math_keeps_nan_and_its_callers_subnormals(tmp_path):
    prefix = install_another(tmp_path, "-DCMAKE_C_FLAGS=-ffast-math", "-DCMAKE_INSTALL_LIBDIR=lib")
    program = make_with_pkg_config(tmp_path, prefix / "lib", "app")
    assert_pools(program, shared=True, LD_LIBRARY_PATH=prefix / "lib")
    # This start-up code would make the whole process flush them to zero.
    assert "set_fast_math" not in run("nm", prefix / "lib/libnnpool.so")


@pytest.mark.parametrize("flag", ["-ffast-math", "-Ofast", "-ffinite-math-only"])
def test_the_core_does_not_compile_without_nan(flag):
    with pytest.raises(AssertionError, match="add -fno-fast-math"):
        run("cc", flag, "-fsyntax-only", "-Isrc", "-Iinclude", "src/problem/finish.c", cwd=ROOT)


DROP_INS = """
#include <nnpool/cmsis_nn.h>
#include <nnpool/st.h>
int main(void) {
    float in[] = {1, 2, 4, 3}, out;
    pool_func_mp_array_f32(in, 2, 2, 1, 2, 2, 0, 0, 2, 2, 1, 1, &out);
    return out != 4 || arm_avgpool_s8_get_buffer_size(1, 1) != 0;
}
"""


def test_a_freestanding_build_installs_the_core_and_the_drop_ins(tmp_path):
    prefix = install_another(tmp_path, "-DNNPOOL_FREESTANDING=ON")
    headers = {"nnpool.h", "cmsis_nn.h", "esp_nn.h", "reduce.h", "st.h", "tflite_micro.hpp"}
    assert files_under(prefix / "include/nnpool") == headers
    (tmp_path / "main.c").write_text(DROP_INS)
    text = """find_package(nnpool REQUIRED)
        add_executable(app main.c)
        target_link_libraries(app PRIVATE nnpool::st nnpool::cmsis_nn)"""
    tree = configure(tmp_path, prefix, text)
    build_tree(tree)
    run(tree / "app")

    links = tmp_path / "link forms"
    run("cmake", "-S", ROOT / "tests/drop_ins/links", "-B", links, f"-DCMAKE_PREFIX_PATH={prefix}")
    build_tree(links)
    run("ctest", "--test-dir", links, "--no-tests=error")

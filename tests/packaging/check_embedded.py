"""As part of another CMake project, nnpool adds its libraries and nothing else."""

import json
import shlex

from consumers import QUICK, ROOT, assert_pools, build_consumer, build_tree, run, snapshot

OPTIONS = [*QUICK, "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"]


def assert_stays_apart(tree, source, parent_flags):
    commands = json.loads((tree / "compile_commands.json").read_text())
    (app,) = (entry["command"] for entry in commands if "/app.dir/" in entry["command"])
    flags = {word for word in shlex.split(app) if word.startswith("-")}
    assert flags == {f"-I{source}/include", "-o", "-c", *parent_flags}

    for entry in commands:
        assert not entry["file"].startswith(str(source)) or entry["file"].startswith(
            (f"{source}/src/", f"{source}/compat/")
        )
    built = [*tree.rglob("*.a"), *tree.rglob("*.so")]
    assert [path.name for path in built] == ["libnnpool.a"]
    assert not list(tree.rglob("CTestTestfile.cmake"))
    assert "CMAKE_BUILD_TYPE:STRING=\n" in (tree / "CMakeCache.txt").read_text()
    run("cmake", "--install", tree, "--prefix", tree / "prefix")
    assert not (tree / "prefix").exists()


def assert_both_libraries_pool(tree):
    assert_pools(tree / "app", shared=False)
    build_tree(tree, "app_shared")
    assert_pools(tree / "app_shared", shared=True)


def test_add_subdirectory_in_a_project_with_fast_math(tmp_path):
    (tmp_path / "nnpool").symlink_to(ROOT)
    tree = build_consumer("subdirectory", tmp_path, "C", *OPTIONS, "-DCMAKE_C_FLAGS=-ffast-math")
    assert_stays_apart(tree, tmp_path / "nnpool", ["-ffast-math"])
    assert_both_libraries_pool(tree)


def test_fetch_content_in_a_project_without_c(tmp_path, tmp_path_factory):
    repository = tmp_path_factory.mktemp("repository")
    origin = [
        f"-DNNPOOL_URL={snapshot(repository)}",
        f"-DNNPOOL_COMMIT={run('git', 'rev-parse', 'HEAD', cwd=repository)}",
    ]
    tree = build_consumer("fetch-content", tmp_path, "CXX", *OPTIONS, *origin)
    assert_stays_apart(tree, tree / "_deps/nnpool-src", [])
    assert_both_libraries_pool(tree)

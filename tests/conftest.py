"""Being here, this file puts tests/ on the path of the tests in its folders."""

import pytest

pytest.register_assert_rewrite("mishaps")


@pytest.fixture
def no_opencl_library(tmp_path_factory):
    """An LD_LIBRARY_PATH that hides the machine's, as the search stops at an empty file."""
    folder = tmp_path_factory.mktemp("libraries")
    for name in "OpenCL.so.1", "OpenCL.so", "GLES_mali.so", "mali.so", "PVROCL.so":
        (folder / f"lib{name}").touch()
    return str(folder)

"""Being here, this file puts tests/ on the path of the tests in its folders."""

import pytest

pytest.register_assert_rewrite("mishaps")

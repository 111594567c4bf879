"""Quantisation at and past its limits."""

import nnpool
import numpy as np
import pytest

CODES = np.array([[99, 100, 101]], "u1")


@pytest.mark.parametrize("keyword", ["input_quant", "output_quant"])
@pytest.mark.parametrize("scale", [0.0, -0.0, -1, np.nan, np.inf, 1e39, 1e-46])
def test_a_bad_scale_is_refused_by_name(keyword, scale):
    with pytest.raises(ValueError, match=f"{keyword}: the scale must"):
        nnpool.avg_pool(CODES, 1, **{keyword: (scale, 0)})


@pytest.mark.parametrize("keyword", ["input_quant", "output_quant"])
@pytest.mark.parametrize("zero_point", [-1, 256, 2**32, 2**64])
def test_a_bad_zero_point_is_refused_by_name(keyword, zero_point):
    with pytest.raises(ValueError, match=keyword):
        nnpool.avg_pool(CODES, 1, **{keyword: (1, zero_point)})


@pytest.mark.parametrize("clamp", [(2, 1), (np.nan, 1)])
def test_a_bad_clamp_is_refused_by_name(clamp):
    with pytest.raises(ValueError, match="clamp"):
        nnpool.avg_pool(CODES, 1, clamp=clamp)


def test_an_extreme_ratio_saturates():
    pooled = nnpool.avg_pool(CODES, 1, input_quant=(1e38, 100), output_quant=(1e-38, 7))
    assert pooled.tolist() == [[0, 7, 255]]

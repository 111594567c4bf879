"""The recipes, and what their page says of borders, against the real libraries."""

import nnpool
import numpy as np
import pytest
from manual import RECIPES
from reader import Reader

bottleneck, cv2, _, ndimage, measure = (
    pytest.importorskip(name, reason="`make check-recipes` runs these")
    for name in ("bottleneck", "cv2", "dask", "scipy.ndimage", "skimage.measure")
)

NEGATIVE = -np.random.default_rng(0).uniform(1, 9, (21, 30)).astype(np.float32)
SLIDING = {"stride": 1, "pad": "same-lower"}


@pytest.mark.filterwarnings("error")
def test_samples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    reader = Reader(RECIPES, tmp_path)
    assert RECIPES.blocks
    for block in RECIPES.blocks:
        reader.follow(block)


def test_zeros_win_in_the_incomplete_blocks_of_block_reduce():
    theirs = measure.block_reduce(NEGATIVE, 4, np.max)
    differs = nnpool.max_pool(NEGATIVE, 4, ceil=True) != theirs
    assert np.array_equal(differs, np.pad(np.zeros((5, 7), bool), (0, 1), constant_values=True))
    assert not theirs[differs].any()


def test_blur_differs_within_half_a_window_of_a_border():
    close = np.isclose(nnpool.avg_pool(NEGATIVE, 5, **SLIDING), cv2.blur(NEGATIVE, (5, 5)))
    assert np.array_equal(close, np.pad(np.ones((17, 26), bool), 2))


@pytest.mark.parametrize(("factor", "agrees"), [(3, True), (4, False)])
def test_inter_area_agrees_if_the_factor_divides_the_size(factor, agrees):
    ours = nnpool.avg_pool(NEGATIVE, factor)
    theirs = cv2.resize(NEGATIVE, ours.shape[::-1], interpolation=cv2.INTER_AREA)
    assert np.allclose(ours, theirs) == agrees


@pytest.mark.parametrize("window", [2, 3, 4, 7, 8])
@pytest.mark.parametrize("mode", ["reflect", "nearest", "constant", "wrap"])
def test_the_modes_of_maximum_filter(window, mode):
    theirs = ndimage.maximum_filter(NEGATIVE, window, mode=mode)
    agrees = np.array_equal(nnpool.max_pool(NEGATIVE, window, **SLIDING), theirs)
    assert agrees == (mode in ("reflect", "nearest"))


def test_only_bottleneck_skips_nan():
    series = np.array([1, np.nan, 3, 4])
    assert bottleneck.move_mean(series, 2, 1).tolist() == [1, 1, 3, 3.5]
    ours = nnpool.avg_pool(series, 2, stride=1, pad=[(1, 0)])
    assert np.array_equal(ours, [1, np.nan, np.nan, 3.5], equal_nan=True)

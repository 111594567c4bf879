"""Those who come with another library's habits are told what to write."""

import inspect
import sys
import warnings
from types import SimpleNamespace

import nnpool
import numpy as np
import pytest
from nnpool._advice import OTHER_NAMES

X = np.zeros((1, 4, 4, 2), np.float32)


@pytest.mark.parametrize(
    ("keyword", "ending"),
    [
        ("kernel_size", "; nnpool calls it 'window'"),
        ("padding", "; nnpool calls it 'pad'"),
        ("ceil_mode", "; nnpool calls it 'ceil'"),
        ("count_include_pad", "; nnpool calls it 'include_pad'"),
        ("data_format", "; nnpool calls it 'layout'"),
        ("global", "; nnpool calls it 'global_'"),
        ("dialcet", "; did you mean 'dialect'?"),
        ("norm_type", ""),  # avg_pool() takes no p.
        ("frobnicate", ""),
        ("\ud800", ""),
    ],
    ids=ascii,
)
def test_an_unknown_keyword(keyword, ending):
    with pytest.raises(TypeError) as refusal:
        nnpool.avg_pool(X, 2, **{keyword: 1})
    start = f"avg_pool() got an unexpected keyword argument {keyword!r}"
    assert str(refusal.value) == start + ending


def test_other_names_lead_to_real_keywords_and_are_none_themselves():
    keywords = set(inspect.signature(nnpool.pool).parameters)
    assert set(OTHER_NAMES) <= keywords
    assert not keywords & {name for names in OTHER_NAMES.values() for name in names}


@pytest.mark.parametrize(
    ("keywords", "kind", "ending"),
    [
        ({"op": "mean"}, ValueError, "; give op='avg'"),
        ({"op": "AVERAGE"}, ValueError, "; give op='avg'"),
        ({"op": "sum"}, ValueError, "; give op='avg' with divisor=1"),
        ({"op": "median"}, ValueError, "'unpool']"),
        ({"op": np.mean}, TypeError, "; give op='avg'"),
        ({"op": np.max}, TypeError, "; give op='max'"),
        ({"op": 3}, TypeError, "not 3"),
        ({"op": "max", "pad": "SAME_UPPER"}, ValueError, "; give pad='same'"),
        ({"op": "max", "layout": "channels_first"}, ValueError, "layout='nchw'"),
    ],
)
def test_an_unknown_value(keywords, kind, ending):
    with pytest.raises(kind) as refusal:
        nnpool.pool(X, 2, **keywords)
    assert str(refusal.value).endswith(ending)


class Tensor(np.ndarray):
    """Stands for PyTorch's, which these tests do not install."""


@pytest.fixture
def tensor(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", SimpleNamespace(Tensor=Tensor))
    return lambda *shape: np.zeros(shape, np.float32).view(Tensor)


@pytest.mark.parametrize(
    ("shape", "theirs", "result"),
    [
        ((3, 8), "cw", (1, 4)),
        ((1, 3, 8, 8), "nchw", (1, 1, 4, 8)),
        ((1, 3, 8, 8, 8), "ncdhw", (1, 1, 4, 4, 8)),
    ],
)
def test_a_pytorch_tensor_without_a_layout_warns_at_the_call(tensor, shape, theirs, result):
    with pytest.warns(UserWarning, match=f"give layout='{theirs}'") as caught:
        assert nnpool.max_pool(tensor(*shape), 2).shape == result
    assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("function", [nnpool.avg_pool, nnpool.compare])
def test_the_warning_may_be_an_error(tensor, function):
    with pytest.raises(UserWarning, match="PyTorch tensor"):
        function(tensor(1, 3, 8, 8), 2)


def test_nothing_else_warns(tensor):
    with warnings.catch_warnings(record=True, action="always") as caught:
        nnpool.max_pool(tensor(1, 3, 8, 8), 2, layout="nhwc")
        nnpool.max_pool(tensor(8), 2)
        nnpool.max_pool(X, 2, out=tensor(1, 2, 2, 2))
        nnpool.max_pool(memoryview(X), 2)
    assert not caught

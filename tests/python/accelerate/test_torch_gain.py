"""Calls that nnpool would slow down go to PyTorch. The benchmark times the rules themselves."""

import pytest

torch = pytest.importorskip("torch", reason="`make check-torch` runs these")

from nnpool import _torch_dispatch, _torch_problem  # noqa: E402
from nnpool.torch import accelerate  # noqa: E402

F = torch.nn.functional
FIRST, LAST = torch.contiguous_format, torch.channels_last


@pytest.mark.parametrize(
    ("taken", "channels", "size", "dtype", "memory_format", "gradient", "function"),
    [
        (True, 64, 32, torch.float32, LAST, False, F.max_pool2d),
        (False, 64, 32, torch.float64, LAST, False, F.max_pool2d),
        (True, 64, 32, torch.float64, FIRST, False, F.avg_pool2d),
        (False, 64, 32, torch.float64, FIRST, False, F.adaptive_max_pool2d),
        (True, 64, 32, torch.float32, FIRST, True, F.max_pool2d),
        (False, 2, 8, torch.float32, FIRST, True, F.max_pool2d),
        (False, 64, 32, torch.float32, LAST, True, F.max_pool2d),
        (False, 256, 32, torch.float32, LAST, False, F.avg_pool2d),
    ],
)
def test_classes(taken, channels, size, dtype, memory_format, gradient, function):
    x = torch.randn(1, channels, size, size, dtype=dtype).to(memory_format=memory_format)
    x.requires_grad_(gradient)
    with accelerate() as calls:
        y = function(x, 2)
    assert (calls.taken, calls.reasons) == ((1, {}) if taken else (0, {"speed": 1}))
    torch.testing.assert_close(y, function(x, 2), check_stride=True)


@pytest.mark.usefixtures("whatever_the_speed")
@pytest.mark.parametrize("wins", [False, True])
def test_a_call_is_judged_once_until_too_many_others_come(monkeypatch, wins):
    judged = []
    monkeypatch.setattr(_torch_problem, "wins", lambda work: judged.append(work) or wins)
    monkeypatch.setattr(_torch_dispatch, "_ROUTES_KEPT", 2)
    x = torch.randn(1, 2, 8, 8)
    with accelerate() as calls:
        for window in (2, 3, 2, 3, 4, 2):
            assert F.avg_pool2d(x, window).shape[-1] == 8 // window
    assert [work.explained.window[0] for work in judged] == [2, 3, 4, 2]
    assert (calls.taken, calls.passed) == ((6, 0) if wins else (0, 6))

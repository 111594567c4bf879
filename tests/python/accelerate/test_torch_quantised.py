"""Quantised tensors get PyTorch's own bits on every engine, or are left to it."""

import random
from collections import Counter

import pytest

torch = pytest.importorskip("torch", reason="`make check-torch` runs these")

from nnpool import _torch_quantised  # noqa: E402
from nnpool.torch import accelerate  # noqa: E402
from torch_draws import assert_same, draw_arguments, draw_tensor, outcome  # noqa: E402

F = torch.nn.functional
pytestmark = [
    pytest.mark.usefixtures("whatever_the_speed"),
    pytest.mark.filterwarnings("ignore:.*(quantized tensor creation|QNNPACK)"),
]


@pytest.fixture(params=["x86", "onednn", "qnnpack"])
def engine(request, monkeypatch):
    if request.param not in torch.backends.quantized.supported_engines:
        pytest.skip(f"this PyTorch has no {request.param} engine")
    monkeypatch.setattr(torch.backends.quantized, "engine", request.param)
    return request.param


def quantised(scale=0.1, zero_point=101):
    x = torch.randn(2, 40, 12, 12, generator=torch.Generator().manual_seed(1))
    return torch.quantize_per_tensor(4 * x, scale, zero_point, torch.quint8)


@pytest.mark.parametrize("axes", [1, 2, 3])
@pytest.mark.parametrize("kind", ["max", "avg", "adaptive_avg"])
def test_random_calls(engine, kind, axes):
    draw = random.Random(f"{engine} {kind} {axes}")
    function = getattr(F, f"{kind}_pool{axes}d")
    counts = Counter()
    for _ in range(300):
        x = draw_tensor(draw, axes, draw.choice((torch.quint8, torch.quint8, torch.qint8)))
        arguments = draw_arguments(draw, kind, axes, wild=False)
        expected = outcome(function, x, arguments)
        with accelerate() as calls:
            got = outcome(function, x, arguments)
        try:
            if calls.taken or isinstance(expected, tuple):
                assert_same(got, expected, exact=True)
        except AssertionError as error:
            error.add_note(f"{x.dtype} {x.shape} strides {x.stride()} {arguments}")
            raise
        counts.update(taken=calls.taken, valid=isinstance(expected, list))
    # Releases before 2.14 may round channels-last averages, and so all 3-D windows, differently.
    rounds_alike = kind == "max" or torch.__version__ >= "2.14"
    if not rounds_alike and (kind, axes, counts["taken"]) == ("avg", 3, 0):
        pytest.skip("this PyTorch rounds 3-D averages as no dialect does")
    # Many of the 3-D draws are global or unbatched, which are left to PyTorch.
    least = (0.4 if axes == 3 and kind != "max" else 0.6) if rounds_alike else 0.2
    assert counts["taken"] >= least * counts["valid"]


def test_each_quantisation_and_engine_has_its_own_plan(monkeypatch):
    for engine in torch.backends.quantized.supported_engines:
        monkeypatch.setattr(torch.backends.quantized, "engine", engine)
        for x in (quantised(), quantised(zero_point=100), quantised(scale=0.3)):
            expected = F.avg_pool2d(x, 2)
            with accelerate() as calls:
                assert torch.equal(F.avg_pool2d(x, 2), expected)
            assert calls.taken == 1


def test_averages_that_round_otherwise_are_left_to_pytorch(monkeypatch):
    monkeypatch.setattr(_torch_quantised, "_dialect", lambda qnnpack: "tflite")
    trial = _torch_quantised._rounds_as_the_dialect.__wrapped__
    monkeypatch.setattr(_torch_quantised, "_rounds_as_the_dialect", trial)
    x = quantised()
    with accelerate() as calls:
        average, _ = F.avg_pool2d(x, 2), F.max_pool2d(x, 2)
    assert (calls.taken, calls.reasons) == (1, {"quantised": 1})
    assert torch.equal(average, F.avg_pool2d(x, 2))


def test_a_scale_for_each_channel_gets_pytorchs_error():
    scales, zero_points = torch.ones(3), torch.zeros(3, dtype=torch.int64)
    x = torch.quantize_per_channel(torch.randn(2, 3, 8, 8), scales, zero_points, 1, torch.qint8)
    expected = outcome(F.max_pool2d, x, {"kernel_size": 2})
    with accelerate() as calls:
        assert outcome(F.max_pool2d, x, {"kernel_size": 2}) == expected
    assert calls.reasons == {"tensor": 1}

"""Calls that need gradients give PyTorch's own, through PyTorch's own graph."""

import random
from contextlib import nullcontext

import pytest

torch = pytest.importorskip("torch", reason="`make check-torch` runs these")

from nnpool.torch import accelerate  # noqa: E402
from torch.utils.checkpoint import checkpoint  # noqa: E402
from torch_draws import FLOATS, KINDS, assert_same, draw_arguments, draw_tensor, outcome  # noqa: E402

nn, F = torch.nn, torch.nn.functional
pytestmark = pytest.mark.usefixtures("whatever_the_speed")


def small_network():
    torch.manual_seed(0)
    return nn.Sequential(
        nn.Conv2d(1, 8, 3, padding=1),
        nn.MaxPool2d(3, 2, 1),
        nn.ReLU(inplace=True),
        nn.Conv2d(8, 8, 3, padding=1),
        nn.AvgPool2d(2),
        nn.AdaptiveMaxPool2d(2),
        nn.Flatten(),
        nn.Linear(32, 2),
    )


@pytest.mark.parametrize("axes", [1, 2, 3])
@pytest.mark.parametrize("kind", KINDS)
def test_random_gradients_are_pytorchs_bit_for_bit(kind, axes):
    draw = random.Random(f"gradients {kind} {axes}")
    function = getattr(F, f"{kind}_pool{axes}d")
    taken = 0
    for _ in range(200):
        x = draw_tensor(draw, axes, draw.choice([torch.float32, *FLOATS])).requires_grad_()
        arguments = draw_arguments(draw, kind, axes, wild=draw.random() < 0.2)
        expected = outcome(function, x, arguments)
        with accelerate() as calls:
            got = outcome(function, x, arguments)
        assert calls.taken + calls.passed <= 1
        assert_same(got, expected, "max" in kind or (kind == "avg" and x.dtype == torch.float32))
        if calls.taken:
            taken += 1
            assert got[0].grad_fn.name() == expected[0].grad_fn.name()
            weights = torch.randn(got[0].shape, generator=torch.Generator().manual_seed(taken))
            ours, theirs = (torch.autograd.grad(y[0], x, weights) for y in (got, expected))
            assert_same(list(ours), list(theirs), exact=True)
    assert taken >= 20


@pytest.mark.parametrize("axes", [1, 2, 3])
@pytest.mark.parametrize("kind", KINDS)
def test_gradcheck_and_double_backward(kind, axes):
    torch.manual_seed(0)
    x = torch.randn(1, 2, *[4] * axes, dtype=torch.float64, requires_grad=True)

    def function(x):
        return getattr(F, f"{kind}_pool{axes}d")(x.square(), 2 if axes > 1 else 3)

    with accelerate() as calls:
        assert torch.autograd.gradcheck(function, x)
        assert torch.autograd.gradgradcheck(function, x, fast_mode=True)
    assert calls.taken > 0
    assert calls.passed == 0


@pytest.mark.parametrize("reentrant", [False, True])
@pytest.mark.parametrize(("forward", "backward"), [(True, True), (True, False), (False, True)])
def test_a_checkpoint_may_be_recomputed_on_either_side_of_the_block(forward, backward, reentrant):
    network = small_network()
    x = torch.randn(2, 1, 16, 16, requires_grad=True)
    (expected,) = torch.autograd.grad(network(x).sum(), x)
    with accelerate() if forward else nullcontext() as first:
        loss = checkpoint(network, x, use_reentrant=reentrant).sum()
    with accelerate() if backward else nullcontext() as second:
        loss.backward()
    assert {(calls.taken, calls.passed) for calls in (first, second) if calls} == {(3, 0)}
    assert torch.equal(x.grad, expected)


def test_a_short_run_learns_the_same_weights():
    def train():
        network = small_network()
        optimiser = torch.optim.SGD(network.parameters(), lr=0.1, momentum=0.9)
        labels = torch.arange(16) % 2
        images = torch.randn(16, 1, 16, 16) + labels.view(-1, 1, 1, 1)
        losses = []
        for _ in range(20):
            optimiser.zero_grad()
            loss = F.cross_entropy(network(images), labels)
            loss.backward()
            optimiser.step()
            losses.append(loss.item())
        return losses, network.state_dict()

    expected = train()
    with accelerate() as calls:
        losses, weights = train()
    assert (calls.taken, calls.passed) == (60, 0)
    assert losses[-1] < losses[0] / 2
    torch.testing.assert_close((losses, weights), expected, rtol=0, atol=0)


def test_one_shape_with_and_without_a_gradient():
    x = torch.randn(2, 3, 8, 8, requires_grad=True)
    with accelerate() as calls:
        for mode in (torch.enable_grad, torch.no_grad, torch.inference_mode) * 2:
            with mode():
                assert F.max_pool2d(x, 2).requires_grad == (mode is torch.enable_grad)
                assert not F.max_pool2d(x.detach(), 2).requires_grad
    assert (calls.taken, calls.passed) == (12, 0)


def test_a_hook_on_saved_tensors_may_pool():
    x, other = (torch.randn(2, 3, 8, 8, requires_grad=True) for _ in range(2))
    waiting = [other]

    def pack(saved):
        if waiting:
            with torch.enable_grad():
                F.avg_pool2d(waiting.pop(), 4)
        return saved

    with accelerate() as calls, torch.autograd.graph.saved_tensors_hooks(pack, lambda t: t):
        y = F.max_pool2d(x, 2)
    assert calls.taken == 2
    assert torch.equal(y, F.max_pool2d(x, 2))


def test_changing_the_input_before_backward_is_still_an_error():
    x = torch.randn(2, 3, 8, 8, requires_grad=True) + 1
    with accelerate() as calls:
        y = F.max_pool2d(x, 2)
    x += 1
    assert calls.taken == 1
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        y.sum().backward()


def test_a_global_average_keeps_pytorchs_mean():
    with accelerate() as calls:
        y = F.adaptive_avg_pool2d(torch.randn(2, 3, 8, 8, requires_grad=True), 1)
    assert calls.reasons == {"gradients": 1}
    assert y.grad_fn.name().startswith("Mean")

"""Seeded random calls give PyTorch's values, strides and errors."""

import random
from collections import Counter

import pytest

torch = pytest.importorskip("torch", reason="`make check-torch` runs these")

from nnpool.torch import accelerate  # noqa: E402
from torch_draws import FLOATS, KINDS, assert_same, draw_arguments, draw_tensor, outcome  # noqa: E402

F = torch.nn.functional
pytestmark = pytest.mark.usefixtures("whatever_the_speed")
INTEGERS = [torch.int8, torch.uint8, torch.int16, torch.int32, torch.int64, torch.bool]


@pytest.mark.parametrize("wild", [False, True], ids=["usual", "wild"])
@pytest.mark.parametrize("axes", [1, 2, 3])
@pytest.mark.parametrize("kind", KINDS)
def test_random_calls(kind, axes, wild):
    draw = random.Random(f"{kind} {axes} {wild}")
    function = getattr(F, f"{kind}_pool{axes}d")
    floats = FLOATS[:2] if axes == 3 and "avg" in kind else FLOATS
    counts = Counter()
    for _ in range(400):
        dtype = draw.choice(FLOATS + floats * 3 + INTEGERS if wild else [torch.float32, *floats])
        x = draw_tensor(draw, axes, dtype)
        arguments = draw_arguments(draw, kind, axes, wild)
        expected = outcome(function, x, arguments)
        with accelerate() as calls:
            got = outcome(function, x, arguments)
        exact = "max" in kind or (kind == "avg" and dtype == torch.float32) or not calls.taken
        try:
            assert_same(got, expected, exact)
        except AssertionError as error:
            error.add_note(f"{dtype} {x.shape} strides {x.stride()} {arguments}")
            raise
        assert calls.taken + calls.passed <= 1
        counts.update(taken=calls.taken, valid=isinstance(expected, list))
    assert counts["taken"] >= (0.5 if wild else 0.9) * counts["valid"] > 0

"""Seeded random tensors and arguments for PyTorch's pooling, and how results are compared."""

import torch

KINDS = ["max", "avg", "adaptive_max", "adaptive_avg"]
FLOATS = [torch.float32, torch.float64, torch.float16, torch.bfloat16]


def draw_values(draw, shape, dtype):
    generator = torch.Generator().manual_seed(draw.getrandbits(32))
    if dtype in (torch.quint8, torch.qint8):
        zero_point = draw.randint(0, 255) + torch.iinfo(dtype).min
        scale = draw.uniform(0.01, 2)
        codes = torch.randint(0, 256, shape, generator=generator) + torch.iinfo(dtype).min
        return torch.quantize_per_tensor(scale * (codes - zero_point), scale, zero_point, dtype)
    if not dtype.is_floating_point:
        return torch.randint(-128, 128, shape, generator=generator).to(dtype)
    x = torch.randn(shape, generator=generator, dtype=torch.float64)
    if draw.random() < 0.3:
        x = x.round()  # Ties, for the indices.
    if draw.random() < 0.2:
        x[x > 1.5] = draw.choice((torch.nan, torch.inf))
    return x.to(dtype)


def draw_tensor(draw, axes, dtype):
    shape = [draw.choice((1, 2, 3, 17)), *(draw.choice((1, 2, 5, 6, 9, 12)) for _ in range(axes))]
    if draw.random() < 0.8:
        shape.insert(0, draw.randint(1, 2))
    rank = len(shape)
    order = draw.choice(([*range(rank)], [0, *range(2, rank), 1], draw.sample(range(rank), rank)))
    steps = [draw.choice((1,) * 9 + (2,)) for _ in shape]
    x = draw_values(draw, [shape[axis] * steps[axis] for axis in order], dtype)
    x = x.permute([order.index(axis) for axis in range(rank)])
    x = x[tuple(slice(None, None, step) for step in steps)]
    return x.narrow(draw.randrange(rank), 0, 1).expand(shape) if draw.random() < 0.05 else x


def draw_arguments(draw, kind, axes, wild):
    def per_axis(*choices):
        choices += (0, -1, 40) if wild and draw.random() < 0.2 else ()
        count = draw.randint(0, 4) if wild and draw.random() < 0.1 else axes
        values = [draw.choice(choices) for _ in range(count)]
        return draw.choice((draw.choice(choices), values, tuple(values)))

    arguments = {"return_indices": draw.random() < 0.5} if "max" in kind else {}
    if "adaptive" in kind:
        size = draw.choice((1, per_axis(1, 2, 3, 7), per_axis(1, 2, 3, 7)))
        if axes > 1 and draw.random() < 0.2:
            size = [None, *[2] * (axes - 1)]
        return arguments | {"output_size": size}
    optional = {
        "stride": draw.choice(((), [], per_axis(1, 2, 3), per_axis(1, 2))),
        "padding": per_axis(0, 0, 1, 1, 2 if wild else 1),
        "ceil_mode": draw.random() < 0.5,
    }
    if kind == "max":
        optional["dilation"] = per_axis(1, 1, 2, 3)
    else:
        optional["count_include_pad"] = draw.random() < 0.5
        if axes > 1:
            optional["divisor_override"] = draw.choice(
                (None, None, 1, 7, 0, -2)[: 6 if wild else 4]
            )
    given = {name: value for name, value in optional.items() if draw.random() < 0.7}
    return arguments | given | {"kernel_size": per_axis(1, 2, 2, 3, 3, 5)}


def outcome(function, x, arguments):
    try:
        result = function(x, **arguments)
    except (RuntimeError, TypeError, ValueError, IndexError) as error:
        return type(error), str(error)
    return list(result) if isinstance(result, tuple) else [result]


def assert_same(got, expected, exact):
    assert type(got) is type(expected), (got, expected)
    if isinstance(expected, tuple):
        assert got == expected
        return
    for ours, theirs in zip(got, expected, strict=True):
        if theirs.is_quantized:
            assert (ours.dtype, ours.stride()) == (theirs.dtype, theirs.stride())
            assert torch.equal(ours, theirs)  # Which compares the scale and the zero point too.
            continue
        tolerance = {"rtol": 0, "atol": 0} if exact else {}
        torch.testing.assert_close(ours, theirs, equal_nan=True, check_stride=True, **tolerance)

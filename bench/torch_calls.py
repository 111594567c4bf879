"""Times random pooling calls on PyTorch, with and without nnpool, and lists any that lose."""

import argparse
import math
import random
import statistics
import time
import warnings
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from nnpool.torch import accelerate

# A call loses if it is slower by both.
LOSING_RATIO, LOSING_MICROSECONDS = 1.1, 5
MOST_ELEMENTS = 2**20
ROUNDS, ROUNDS_IN_DOUBT, MICROSECONDS_A_ROUND = 3, 25, 300
FLOATS = [torch.float32] * 4 + [torch.float64, torch.float16, torch.bfloat16]
QUANTISED = [torch.quint8, torch.qint8]
INTEGERS = [torch.uint8, torch.int16]


@dataclass
class Timing:
    plain: float  # Microseconds.
    ours: float
    outcome: str

    @property
    def loses(self) -> bool:
        return self.ours > max(LOSING_RATIO * self.plain, self.plain + LOSING_MICROSECONDS)


def log_uniform(draw: random.Random, least: int, most: int) -> int:
    return round(math.exp(draw.uniform(math.log(least), math.log(most))))


def draw_tensor(draw: random.Random, axes: int, dtype: torch.dtype) -> torch.Tensor:
    while True:
        channels = draw.choice((log_uniform(draw, 1, 1024), 2 ** draw.randint(3, 9)))
        size = log_uniform(draw, 3, {1: 4096, 2: 256, 3: 40}[axes])
        shape = [draw.choice((1, 1, 2, 8)), channels, *[size] * axes]
        if math.prod(shape) <= MOST_ELEMENTS:
            break
    gap = draw.choice((0,) * 9 + (1,))  # A slice of a wider tensor is not dense.
    shape[-1] += gap
    order = draw.choice(([*range(axes + 2)], [0, *range(2, axes + 2), 1]))
    x = torch.randn([shape[axis] for axis in order])
    if dtype in QUANTISED:
        x = torch.quantize_per_tensor(x, 0.03, 100, dtype)
    else:
        x = (x if dtype.is_floating_point else 30 * x.abs()).to(dtype)
    x = x.permute([order.index(axis) for axis in range(axes + 2)])[..., gap:]
    return x.requires_grad_() if dtype.is_floating_point and draw.random() < 0.25 else x


def draw_call(draw: random.Random) -> partial[Any]:
    kind = draw.choice(("max", "max", "avg", "avg", "adaptive_max", "adaptive_avg", "adaptive_avg"))
    axes = draw.choice((1, 2, 2, 2, 3))
    x = draw_tensor(draw, axes, draw.choice(FLOATS + QUANTISED + INTEGERS * (kind == "max")))
    options: dict[str, Any]
    if "adaptive" in kind:
        options = {"output_size": draw.choice((1, 1, log_uniform(draw, 2, x.shape[-1] + 2)))}
    else:
        window = draw.choice((2, 2, 3, 3, 3, 5, log_uniform(draw, 1, 16)))
        options = {
            "kernel_size": window,
            "stride": draw.choice((1, 2, window)),
            "padding": draw.choice((0, window // 2)),
            "ceil_mode": draw.random() < 0.2,
        }
    if kind == "max":
        options |= {"dilation": draw.choice((1,) * 7 + (2,)), "return_indices": draw.random() < 0.2}
    return partial(getattr(torch.nn.functional, f"{kind}_pool{axes}d"), x, **options)


def microseconds(call: Callable[[], object], repeats: int) -> float:
    start = time.perf_counter()
    for _ in range(repeats):
        call()
    return 1e6 * (time.perf_counter() - start) / repeats


def measure(call: Callable[[], object], rounds: int) -> Timing:
    """The two take turns, and each keeps its best round."""
    repeats = 1 + int(MICROSECONDS_A_ROUND / microseconds(call, 1))
    plain, ours = [], []
    for _ in range(rounds):
        plain.append(microseconds(call, repeats))
        with accelerate() as calls:
            ours.append(microseconds(call, repeats))
    return Timing(min(plain), min(ours), next(iter(calls.reasons), "taken"))


def describe(call: partial[Any]) -> str:
    (x,) = call.args
    tensor = f"{x.dtype} {tuple(x.shape)} strides {x.stride()}{' gradient' * x.requires_grad}"
    return f"{call.func.__name__} {tensor} {call.keywords}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1, help="default: %(default)s")
    parser.add_argument("--count", type=int, default=1000, help="default: %(default)s")
    parser.add_argument("--threads", type=int, default=1, help="default: %(default)s")
    arguments = parser.parse_args()
    if min(arguments.count, arguments.threads) < 1:
        parser.error("--count and --threads must be at least 1")

    warnings.filterwarnings("ignore", message=".*quantized tensor creation")
    draw = random.Random(arguments.seed)
    torch.manual_seed(arguments.seed)
    torch.set_num_threads(arguments.threads)
    timings: dict[str, list[Timing]] = defaultdict(list)
    losses = 0
    while sum(map(len, timings.values())) < arguments.count:
        call = draw_call(draw)
        try:
            call()
        except RuntimeError:
            continue
        timing = measure(call, ROUNDS)
        if timing.loses:  # A longer look, in case another process was to blame.
            timing = measure(call, ROUNDS_IN_DOUBT)
        timings[timing.outcome].append(timing)
        if timing.loses:
            losses += 1
            print(f"{timing.plain:.1f} -> {timing.ours:.1f} us, {timing.outcome}: {describe(call)}")

    print(f"PyTorch {torch.__version__}, seed {arguments.seed}: {losses} of {arguments.count} lose")
    for outcome, group in sorted(timings.items()):
        gain = statistics.median(timing.plain / timing.ours for timing in group)
        added = statistics.median(timing.ours - timing.plain for timing in group)
        lost = sum(timing.loses for timing in group)
        print(f"{outcome}: {len(group)} calls, {lost} lose, median {gain:.2f}x and {added:+.1f} us")


if __name__ == "__main__":
    main()

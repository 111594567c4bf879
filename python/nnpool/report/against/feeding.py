"""The ways in which the inputs of a converted model may correspond to the original's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import permutations, product

import numpy as np

from nnpool.report.against.inputs import fits
from nnpool.report.against.layouts import LARGEST_RANK
from nnpool.report.against.trace import Array, Port, dequantised, quantised
from nnpool.report.layer import Shape
from nnpool.report.problem import Sizes


@dataclass(frozen=True)
class Feed:
    """How one input of the original reaches the converted model."""

    port: Port
    order: Sizes  # The transpose on the way.

    def convert(self, array: Array, source: Port) -> Array:
        moved = array.transpose(self.order)
        quants = source.own_quant, self.port.own_quant
        if quants[0] != quants[1] and (all(quants) or moved.dtype != self.port.dtype):
            moved = quantised(dequantised(moved, quants[0]), quants[1], self.port.dtype)
        return np.asarray(moved, self.port.dtype, order="C")


def orders(shape: Shape, wanted: Shape, channel_shift: int) -> list[Sizes]:
    """The transposes that fit. `channel_shift` is 1 if channels tend to move last, -1 if first."""
    axes = tuple(range(len(shape)))
    last, first = (0, *axes[2:], 1), (0, *axes[-1:], *axes[1:-1])
    usual = {0: [axes, last, first], 1: [last, axes, first], -1: [first, axes, last]}[channel_shift]
    others = list(permutations(axes)) if len(shape) <= LARGEST_RANK else []
    for options in (usual if len(shape) > 2 else [axes], others):
        found = [o for o in dict.fromkeys(options) if fits(tuple(shape[a] for a in o), wanted)]
        if found:
            return sorted(found, key=lambda order: -sizes_in_common(shape, order, wanted))
    return []


def sizes_in_common(shape: Shape, order: Sizes, wanted: Shape) -> int:
    return sum(shape[axis] == size for axis, size in zip(order, wanted, strict=True))


def name_likeness(first: Port, second: Port) -> float:
    """Converters add a signature's name and an output's number, as in serving_default_x:0."""
    name = second.name.removeprefix("serving_default_").removesuffix(":0")
    return SequenceMatcher(None, first.name, name).ratio()


def assignments(
    ports: Sequence[Port], theirs: Sequence[Port], channel_shift: int
) -> Iterator[list[Port]]:
    """Each gives every port one of theirs that it fits, those with a like name first."""
    if not ports:
        yield []
        return
    if not all(
        any(orders(port.shape, other.shape, channel_shift) for other in theirs) for port in ports
    ):
        return
    for other in sorted(theirs, key=lambda other: -name_likeness(ports[0], other)):
        if orders(ports[0].shape, other.shape, channel_shift):
            left = [port for port in theirs if port is not other]
            yield from ([other, *rest] for rest in assignments(ports[1:], left, channel_shift))


def feedings(
    ports: Sequence[Port], theirs: Sequence[Port], channel_shift: int
) -> Iterator[list[Feed]]:
    """The likeliest first."""
    if len(ports) != len(theirs):
        return
    for partners in assignments(ports, theirs, channel_shift):
        pairs = zip(ports, partners, strict=True)
        for chosen in product(*(orders(a.shape, b.shape, channel_shift) for a, b in pairs)):
            yield [Feed(port, order) for port, order in zip(partners, chosen, strict=True)]

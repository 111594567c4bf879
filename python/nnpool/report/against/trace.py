"""One run of a model, in terms that both formats share."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnpool.report.against.roles import Role
from nnpool.report.layer import Shape, TensorId
from nnpool.report.problem import Quant

Array = NDArray[Any]


def dequantised(stored: Array, quant: Quant | None) -> Array:
    values = stored.astype(np.float32, copy=False)
    return (values - np.float32(quant[1])) * np.float32(quant[0]) if quant else values


def quantised(real: Array, quant: Quant | None, dtype: np.dtype[Any]) -> Array:
    """Rounds and saturates if the type is an integer one."""
    if dtype.kind not in "iu":
        return real.astype(dtype, copy=False)
    scale, zero_point = quant or (1, 0)
    bounds = np.iinfo(dtype)
    stored: Array = np.clip(np.rint(real / scale) + zero_point, bounds.min, bounds.max)
    return stored.astype(dtype)


@dataclass(frozen=True)
class Port:
    """An input of a model. A float one has the `quant` of the operator that quantises it."""

    name: str
    shape: Shape
    dtype: np.dtype[Any]
    quant: Quant | None = None
    stored_as: np.dtype[Any] | None = None  # The type that `quant` belongs to.
    usual_batch: int = 1

    @property
    def own_quant(self) -> Quant | None:
        return self.quant if self.dtype.kind in "iu" else None


@dataclass(frozen=True, eq=False)
class Tensor:
    name: str
    stored: Array
    quant: Quant | None = None

    @property
    def is_integer(self) -> bool:
        return self.stored.dtype.kind in "iu"

    @property
    def step(self) -> float:
        """The distance between two neighbouring values, or 0 for floats."""
        return self.quant[0] if self.quant else float(self.is_integer)

    @property
    def bounds(self) -> tuple[float, float]:
        if not self.is_integer:
            return -np.inf, np.inf
        limits = np.iinfo(self.stored.dtype)
        low, high = dequantised(np.array([limits.min, limits.max]), self.quant)
        return float(low), float(high)

    def real(self) -> Array:
        return dequantised(self.stored, self.quant)

    def has_the_levels_of(self, other: "Tensor") -> bool:
        """Whether both are integers that can hold the same values, as s8 and u8 may."""
        if not self.is_integer or self.stored.itemsize != other.stored.itemsize:
            return False
        return bool(np.allclose(self.bounds, other.bounds, rtol=1e-6, atol=0))


@dataclass(frozen=True)
class Step:
    """An operator, without its constant inputs."""

    role: Role
    inputs: tuple[TensorId, ...]
    outputs: tuple[TensorId, ...]


@dataclass(frozen=True)
class Trace:
    """The steps in the order of running, and each tensor that depends on the inputs' values."""

    steps: list[Step]
    tensors: dict[TensorId, Tensor]

    @cached_property
    def readers(self) -> dict[TensorId, list[int]]:
        found = defaultdict(list)
        for number, step in enumerate(self.steps):
            for tensor in step.inputs:
                found[tensor].append(number)
        return found

    @cached_property
    def writers(self) -> dict[TensorId, Step]:
        return {tensor: step for step in self.steps for tensor in step.outputs}

    def sources(self, name: TensorId | None) -> set[TensorId]:
        """The tensor, and all that it is computed from."""
        found: set[TensorId] = set()
        waiting = [] if name is None else [name]
        while waiting:
            if (tensor := waiting.pop()) not in found:
                found.add(tensor)
                waiting += self.writers[tensor].inputs if tensor in self.writers else ()
        return found


def live_steps(steps: list[Step], inputs: list[TensorId]) -> list[Step]:
    """Those that depend on the inputs' values. The others compute weights and shapes."""
    live, kept = set(inputs), []
    for step in steps:
        reads = tuple(dict.fromkeys(tensor for tensor in step.inputs if tensor in live))
        if reads and step.role != Role.SHAPE:
            kept.append(Step(step.role, reads, step.outputs))
            live.update(step.outputs)
    return kept

"""What a layer of the original gives for another input.

A converted layer is held to this, for the input that it really got. So an error made earlier in
the model does not count against it.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from math import prod

import numpy as np

import nnpool
from nnpool.report.against.layouts import most_alike
from nnpool.report.against.roles import Role
from nnpool.report.against.trace import Array, Step, Tensor, Trace, dequantised, quantised
from nnpool.report.layer import Layer, NotAnalysedError, TensorId
from nnpool.report.problem import INTEGERS, Problem, Sizes

# Shares of a window's magnitude, above what any order of summing can change.
FLOAT_TOLERANCE = 1e-4
HALF_TOLERANCE = 4e-3
MOST_ELEMENTS = 2**28
MOST_PAD_PLACES = 4096


def outliers(actual: Array, expected: Array, tolerance: Array | float) -> Array:
    """Infinities and NaN are equal to their like."""
    near = np.isfinite(expected) & (np.abs(actual - expected) <= tolerance)
    alike: Array = near | (actual == expected) | (np.isnan(actual) & np.isnan(expected))
    return ~alike


def as_float(problem: Problem, shape: Sizes) -> Problem:
    plain = replace(problem, input_quant=None, output_quant=None, return_indices=False)
    return replace(plain, shape=shape, dtype="f32", dialect="default")


def magnitudes(problem: Problem, x: Array, y: Array) -> Array:
    """A sum's error grows with its terms, even where they cancel."""
    plain = replace(problem, activation="none")
    return plain.pool(np.abs(x)) if problem.op == "avg" else np.abs(y)


@dataclass(frozen=True)
class Reference:
    layer: Layer
    problem: Problem  # In float, and as the original's runtime turned out to compute it.
    x: Tensor
    y: Tensor
    clamp: tuple[float, float] | None  # An activation after it, which a converter may fuse.
    scaled: Tensor | None  # Its product with a factor after it, which a converter may fuse too.
    # If a converter may have fused the pad before it: what was padded, and where that lies in x.
    unpadded: tuple[Tensor, tuple[slice, ...]] | None

    @property
    def spatial_axes(self) -> Sizes:
        return self.problem.spatial(tuple(range(len(self.problem.shape))))

    def factor_by_position(self, before: Array, after: Array) -> Array:
        """The factor at each position that best turns one output into another."""
        others = tuple(axis for axis in range(before.ndim) if axis not in self.spatial_axes)
        products, squares = ((before * side).sum(others, keepdims=True) for side in (after, before))
        factor: Array = products / squares
        return factor

    @cached_property
    def factor(self) -> Array | None:
        """That of `scaled`."""
        y = self.y.real().reshape(self.problem.explain().output_shape)
        if not self.scaled or not (layout := most_alike(self.scaled.stored, y)):
            return None
        return np.nan_to_num(self.factor_by_position(y, layout.view(self.scaled.real())), nan=1)

    def padded(self, inner: Array) -> Array:
        assert self.unpadded
        whole = self.x.real().copy()
        whole[self.unpadded[1]] = inner
        return whole

    @cached_property
    def integer_problem(self) -> Problem | None:
        """In a dialect that gave the original's very bits, if it is an integer layer."""
        if self.layer.dtype not in INTEGERS or not self.layer.problem or not self.y.is_integer:
            return None
        problem = replace(
            self.problem,
            dtype=self.layer.dtype,
            input_quant=self.layer.problem.input_quant,
            output_quant=self.layer.problem.output_quant,
        )
        own = self.layer.problem.dialect
        for dialect in (own, *nnpool.DIALECTS):
            with suppress(ValueError, TypeError):  # The dialect lacks this type or operator.
                result = replace(problem, dialect=dialect).pool(self.x.stored)
                if np.array_equal(result.ravel(), self.y.stored.ravel()):
                    return replace(problem, dialect=dialect)
        return None

    def exact_result(self, x: Array) -> Array | None:
        """For real values on the levels of its own input."""
        stored = quantised(x, self.x.quant, self.x.stored.dtype)
        if np.array_equal(stored, self.x.stored):
            return self.y.real().reshape(self.problem.explain().output_shape)
        if not self.integer_problem:
            return None
        return dequantised(self.integer_problem.pool(stored), self.y.quant)


def reference_for(layer: Layer, trace: Trace) -> Reference:
    source, result = layer.input_tensor, layer.output_tensor
    if layer.graph:
        raise NotAnalysedError("it is in a subgraph, whose tensors cannot be fetched")
    if source not in trace.tensors or result not in trace.tensors or result is None:
        raise NotAnalysedError("it pools a constant, or a type that cannot be fetched")
    if not layer.problem or source is None:
        raise NotAnalysedError(layer.reason)
    if layer.problem.op == "unpool":
        raise NotAnalysedError("unpooling is compared only by its output")
    x, y = trace.tensors[source], trace.tensors[result]
    after = list(steps_after(result, trace))
    return Reference(
        layer,
        as_computed(as_float(layer.problem, x.stored.shape), x, y),
        x,
        y,
        next(filter(None, (clamp_of(step, y, trace) for step in after)), None),
        next(filter(None, (product_of(step, trace) for step in after)), None),
        pad_before(source, trace),
    )


def as_computed(problem: Problem, x: Tensor, y: Tensor) -> Problem:
    """Runtimes depart from their formats on ceil and on divisors, so the values decide."""
    if not 3 <= x.stored.ndim <= 5:
        raise NotAnalysedError("nnpool pools 1 to 3 spatial axes")
    divisors = ("inside", "padded", "window") if problem.op == "avg" else ()
    ceils = (problem.ceil, False) if problem.ceil else (False,)
    rate = HALF_TOLERANCE if y.stored.dtype == np.float16 else FLOAT_TOLERANCE
    source, fitting = x.real(), []
    for ceil, divisor in product(ceils, dict.fromkeys((problem.divisor, *divisors))):
        variant = replace(problem, ceil=ceil, divisor=divisor)
        with suppress(ValueError):  # nnpool refuses it, or its output has another size.
            if not variant.is_within(MOST_ELEMENTS):
                raise NotAnalysedError("it has over 2^28 elements or 2^30 taps")
            result = variant.pool(source)
            actual, expected = y.real().reshape(result.shape), np.clip(result, *y.bounds)
            rounding = rate * magnitudes(variant, source, result)
            if not outliers(actual, expected, rounding + y.step / 2).any():
                return variant
            if not outliers(actual, expected, rounding + 2 * y.step).any():
                fitting.append(variant)
    if not fitting:
        raise NotAnalysedError("the original's runtime does not pool it as its attributes say")
    return fitting[0]


def steps_after(name: TensorId, trace: Trace) -> Iterator[Step]:
    """The first steps that do more than relabel it."""
    waiting = [name]
    while waiting:
        for step in (trace.steps[number] for number in trace.readers.get(waiting.pop(), ())):
            if step.role == Role.RELABEL:
                waiting += step.outputs
            else:
                yield step


def clamp_of(step: Step, y: Tensor, trace: Trace) -> tuple[float, float] | None:
    if step.role != Role.CLAMP or step.outputs[0] not in trace.tensors:
        return None
    before, after = y.real(), trace.tensors[step.outputs[0]].real()
    low = after.min() if after.min() > before.min() else 0 if after.min() >= 0 else -np.inf
    return low, after.max() if after.max() < before.max() else np.inf


def product_of(step: Step, trace: Trace) -> Tensor | None:
    is_by_constant = step.role == Role.SCALE and len(step.inputs) == 1
    return trace.tensors.get(step.outputs[0]) if is_by_constant else None


def pad_before(name: TensorId, trace: Trace) -> tuple[Tensor, tuple[slice, ...]] | None:
    step = trace.writers.get(name)
    while step and step.role == Role.RELABEL:
        step = trace.writers.get(step.inputs[0])
    if not step or step.role != Role.PAD or step.inputs[0] not in trace.tensors:
        return None
    inner = trace.tensors[step.inputs[0]]
    outer, values = trace.tensors[name].real(), inner.real()
    room = [big - small + 1 for big, small in zip(outer.shape, values.shape, strict=False)]
    if outer.ndim != values.ndim or prod(room) > MOST_PAD_PLACES:
        return None
    for corner in product(*map(range, room)):
        place = tuple(slice(at, at + size) for at, size in zip(corner, values.shape, strict=True))
        if np.array_equal(outer[place], values):
            return inner, place
    return None

"""Holds one route of the converted model to one layer of the original."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from operator import attrgetter

import numpy as np

from nnpool.report.against.layouts import Layout, most_alike, similarity
from nnpool.report.against.reference import (
    FLOAT_TOLERANCE,
    HALF_TOLERANCE,
    Reference,
    magnitudes,
    outliers,
)
from nnpool.report.against.roles import Role
from nnpool.report.against.routes import Route
from nnpool.report.against.trace import Array, Tensor, Trace, dequantised
from nnpool.report.layer import TensorId

# A quantised factor has an error of its own, and enlarges that of the pool before it.
STEPS_IF_SCALED = 3
STAND_IN_LIKENESS = 0.8
AROUND_A_CORRECTION = {Role.RELABEL, Role.CUT, Role.PAD, Role.SCALE}


@dataclass(frozen=True)
class Start:
    """A tensor of the converted model that may be the layer's input."""

    name: TensorId
    layout: Layout
    likeness: float
    lacks_pad: bool = False  # It is the input of the pad before the layer.

    def values(self, reference: Reference, trace: Trace) -> Array:
        tensor = trace.tensors[self.name]
        real = np.ascontiguousarray(dequantised(self.layout.view(tensor.stored), tensor.quant))
        return reference.padded(real) if self.lacks_pad else real


@dataclass(frozen=True)
class Trial:
    start: Start
    route: Route
    end_layout: Layout
    is_resized: bool = False
    is_exact: bool = False  # Both models have the same integers here, so every bit must agree.
    is_telling: bool = True  # Whether a wrong layer could have shown it.
    share: float = 1
    largest_difference: float = np.inf
    distance: float = np.inf  # The mean difference, as a share of the mean magnitude.
    tolerance: float = 0  # The largest that any output was allowed.

    @property
    def matches(self) -> bool:
        return self.share == 0


def trials_from(
    start: Start, routes: list[Route], reference: Reference, trace: Trace
) -> list[Trial]:
    x = start.values(reference, trace)
    problem = replace(reference.problem, shape=x.shape)
    try:
        result = problem.pool(x)
    except ValueError:  # The tensor is too small for the window.
        return []
    magnitude = magnitudes(problem, x, result)
    found = []
    for route in (route for route in routes if route.pools):
        end = trace.tensors[route.end]
        layout = most_alike(end.stored, result, reference.spatial_axes)
        if not layout:
            continue
        trial = Trial(start, route, layout, is_resized=layout.shape != result.shape)
        if trial.is_resized:
            found += [trial] if Role.POOL in route.roles else []
            continue
        actual = dequantised(layout.view(end.stored), end.quant)
        if not reference.scaled and is_corrected(actual, route, routes, reference, trace):
            continue
        exact = reference.exact_result(x) if keeps_levels(route, reference, trace) else None
        trial = replace(trial, is_exact=exact is not None, is_telling=is_varied(x))
        if exact is None:
            options = readings(result, tolerance_of(route, magnitude, trace), reference)
        else:
            options = readings(exact, np.array(end.step / 2), reference)
        trial = min(
            (scored(trial, actual, *option, end) for option in options), key=attrgetter("share")
        )
        is_pooling = Role.POOL in route.roles or similarity(actual, result) > STAND_IN_LIKENESS
        if is_pooling or trial.matches:
            found.append(trial)
    return found


def is_varied(values: Array) -> bool:
    return bool(
        np.isfinite(values).any() and (values.size == 1 or (values != values.flat[0]).any())
    )


def keeps_levels(route: Route, reference: Reference, trace: Trace) -> bool:
    start, end = trace.tensors[route.start], trace.tensors[route.end]
    same = start.has_the_levels_of(reference.x) and end.has_the_levels_of(reference.y)
    return same and Role.SCALE not in route.roles


def tensors_on(route: Route, trace: Trace) -> Iterator[Tensor]:
    names = (name for number in sorted(route.steps) for name in trace.steps[number].outputs[:1])
    return (trace.tensors[name] for name in names if name in trace.tensors)


def tolerance_of(route: Route, magnitude: Array, trace: Trace) -> Array:
    tensors = list(tensors_on(route, trace))
    # A factor or a kernel of weights may be stored in 16 bits, though the activations are not.
    has_weights = bool(route.roles & {Role.SCALE, Role.STAND_IN})
    is_half = has_weights or any(tensor.stored.dtype == np.float16 for tensor in tensors)
    steps = sum({tensor.step for tensor in tensors}) * (STEPS_IF_SCALED if has_weights else 1)
    smallest = np.finfo(np.float16).smallest_subnormal if is_half else np.finfo(np.float32).tiny
    rate = HALF_TOLERANCE if is_half else FLOAT_TOLERANCE
    return rate * magnitude + np.float32(steps * 1.01 + float(smallest))


def readings(
    result: Array, tolerance: Array, reference: Reference
) -> Iterator[tuple[Array, Array]]:
    """The layer's output and its tolerance: alone, and with what a converter may fuse into it."""
    yield result, tolerance
    if reference.clamp:
        yield np.clip(result, *reference.clamp), tolerance
    factor, scaled = reference.factor, reference.scaled
    if scaled and factor is not None and result.size == scaled.stored.size:
        yield result * factor, tolerance * np.abs(factor) + STEPS_IF_SCALED * scaled.step


def scored(trial: Trial, actual: Array, reading: Array, tolerance: Array, end: Tensor) -> Trial:
    expected = np.clip(reading, *end.bounds)
    wrong = outliers(actual, expected, tolerance)
    differences = np.abs(actual[wrong] - expected[wrong])
    size = np.abs(expected[np.isfinite(expected)]).sum(dtype=np.float64)
    return replace(
        trial,
        is_telling=trial.is_telling and bool((expected == reading).any()),
        share=float(wrong.mean()),
        largest_difference=float(differences.max(initial=0)),
        distance=float(np.fmin(differences, size).sum() / size) if size else np.inf,
        tolerance=float(np.nanmax(tolerance, initial=0)),
    )


def is_corrected(
    pooled: Array, route: Route, routes: list[Route], reference: Reference, trace: Trace
) -> bool:
    """Whether the layer goes on, with a factor for each position that mends its divisor."""
    for longer in (other for other in routes if other.steps > route.steps):
        added = [trace.steps[number] for number in longer.steps - route.steps]
        factors = [step for step in added if step.role == Role.SCALE]
        if not factors or not {step.role for step in added} <= AROUND_A_CORRECTION:
            continue
        end = trace.tensors[longer.end]
        layout = most_alike(end.stored, pooled)
        if not layout or any(len(step.inputs) > 1 for step in factors):
            continue
        scaled = dequantised(layout.view(end.stored), end.quant)
        factor = reference.factor_by_position(pooled, scaled)
        known = factor[np.isfinite(factor)]
        tolerance = HALF_TOLERANCE * np.abs(scaled) + STEPS_IF_SCALED * end.step
        by_position = not (np.abs(scaled - factor * pooled) > tolerance).any()
        if by_position and known.size and np.ptp(known) > 2 * HALF_TOLERANCE * known.max():
            return True
    return False

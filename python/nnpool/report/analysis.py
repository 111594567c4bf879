"""Puts each layer to the library: its output, kernel and time, and how it travels."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from math import prod
from time import perf_counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

import nnpool
from nnpool.report.layer import Layer, NotAnalysedError, Shape, symbols
from nnpool.report.notes import notes_on
from nnpool.report.portability import Change, Origin, changes
from nnpool.report.problem import INTEGERS, LIMITS, STORAGE, Problem, random_input

TIMING_SECONDS = 0.01


@dataclass(frozen=True)
class Analysis:
    problem: Problem
    explanation: nnpool.Explanation
    time_us: float | None
    changes: list[Change]

    @property
    def command(self) -> str:
        if self.time_us is None:
            return f"nnpool explain {self.explanation.flags}"
        return f"nnpool bench {self.explanation.flags} --threads 1"


@dataclass(frozen=True)
class Against:
    """How a layer fared in a converted model, as the report prints it."""

    fields: Mapping[str, object]  # For JSON.
    lines: Sequence[str]  # For a terminal.


@dataclass(frozen=True)
class Entry:
    """A layer with its analysis, or with the reason that it has none."""

    layer: Layer
    analysis: Analysis | None = None
    reason: str | None = None
    against: Against | None = None

    @property
    def would_change(self) -> bool:
        """A comparison that was too large to make is not a change."""
        found = self.analysis.changes if self.analysis else []
        return any(change.kind != "unknown" for change in found)

    @property
    def output_shape(self) -> Shape | None:
        if not self.analysis:
            return self.layer.declared_output
        shape = tuple(self.analysis.explanation.output_shape)
        return shape if self.layer.keeps_axes else (shape[0], self.analysis.problem.channels)

    @property
    def notes(self) -> list[str]:
        if not self.analysis:
            return self.layer.notes
        untimed = [f"not timed: over {LIMITS}"] if self.analysis.time_us is None else []
        found = notes_on(self.layer, self.analysis.problem, self.output_shape or ())
        return [*self.layer.notes, *found, *untimed]


def entry_for(
    layer: Layer,
    home: str,
    targets: Collection[str] | None = None,
    activations: NDArray[Any] | None = None,
) -> Entry:
    """Without `targets` every runtime is one. `activations` is a real input of the layer."""
    try:
        problem = complete_problem(layer)
        explanation, time_us = measure(problem)
    except NotAnalysedError as error:
        return Entry(layer, reason=str(error))
    chosen = tuple(targets or ())
    origin = Origin(home, layer.builtin_dialect, layer.is_qdq)
    if activations is None or problem.dtype not in INTEGERS:
        found = seeded_changes(problem, origin, chosen)
    else:
        found = changes(problem, origin, chosen, as_stored(activations, layer))
    return Entry(layer, Analysis(problem, explanation, time_us, found))


def as_stored(activations: NDArray[Any], layer: Layer) -> NDArray[Any]:
    """Within a QDQ pair they are float, and whole multiples of the scale."""
    codes = np.iinfo(STORAGE[str(layer.dtype)])
    if activations.dtype.kind == "f" and layer.input_quant:
        scale, zero_point = layer.input_quant
        activations = np.clip(np.rint(activations / scale) + zero_point, codes.min, codes.max)
    return activations.astype(codes.dtype, copy=False)


def complete_problem(layer: Layer) -> Problem:
    if not layer.problem:
        raise NotAnalysedError(layer.reason)
    if layer.input_shape is None or layer.dtype is None:
        raise NotAnalysedError("its input's type or rank cannot be inferred")
    if symbols([layer.input_shape]):
        raise NotAnalysedError("its input has symbolic sizes")
    if layer.dtype not in STORAGE:
        raise NotAnalysedError(f"nnpool does not pool {layer.dtype}")
    if not 3 <= len(layer.input_shape) <= 5:
        raise NotAnalysedError("nnpool pools 1 to 3 spatial axes")
    if layer.problem.window and len(layer.problem.window) != len(layer.input_shape) - 2:
        raise NotAnalysedError("its window does not have one size for each spatial axis")
    dialect = layer.problem.dialect if layer.dtype in INTEGERS else "default"
    shape = tuple(map(int, layer.input_shape))
    return replace(layer.problem, shape=shape, dtype=layer.dtype, dialect=dialect)


@lru_cache  # Models repeat their layers.
def seeded_changes(problem: Problem, origin: Origin, targets: tuple[str, ...]) -> list[Change]:
    return changes(problem, origin, targets, None)


@lru_cache
def measure(problem: Problem) -> tuple[nnpool.Explanation, float | None]:
    """The library's plan, and the time of a call in microseconds."""
    try:
        explanation = problem.explain()
    except (ValueError, TypeError) as error:
        raise NotAnalysedError(f"nnpool refuses it: {error}") from error
    time_us = fastest_call(problem) * 1e6 if problem.is_within() else None
    return explanation, time_us


def fastest_call(problem: Problem) -> float:
    x = random_input(problem.shape, problem.dtype)
    out = np.zeros(problem.explain().output_shape, x.dtype)
    keywords = {"out": out, "threads": 1, **problem.keywords()}
    if problem.op == "unpool":
        indices = np.linspace(0, out.size - 1, prod(x.shape), dtype=np.int64).reshape(x.shape)
        call = partial(nnpool.max_unpool, x, indices, **keywords)
    else:
        call = partial(nnpool.pool, x, op=problem.op, **keywords)
    times: list[float] = []
    deadline = perf_counter() + TIMING_SECONDS
    while len(times) < 2 or perf_counter() < deadline:
        start = perf_counter()
        call()
        times.append(perf_counter() - start)
    return min(times)

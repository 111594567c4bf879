"""Asks `compare` why a converted layer differs."""

from dataclasses import dataclass, replace

import numpy as np

import nnpool
from nnpool.report.against.layouts import layouts
from nnpool.report.against.reference import Reference
from nnpool.report.against.remedies import remedy_for, remedy_for_geometry
from nnpool.report.against.trace import Array, Tensor, Trace, dequantised, quantised
from nnpool.report.against.trial import Trial, tensors_on, trials_from
from nnpool.report.layer import shape_text
from nnpool.report.problem import STORAGE, Problem

DTYPES = {np.dtype(storage): name for name, storage in STORAGE.items() if name != "bf16"}


@dataclass(frozen=True)
class Cause:
    name: str
    detail: str
    remedy: str


def cause_of(trial: Trial, reference: Reference, trace: Trace) -> Cause:
    end = trace.tensors[trial.route.end]
    problem, x, theirs = question(trial, reference, trace)
    found = nnpool.compare(x, op=problem.op, expected=theirs, **problem.keywords())
    # Rounding on the way keeps the right geometry from matching to the last bit.
    tolerance = trial.tolerance / (end.step if theirs.dtype.kind in "iu" else 1)
    for finding in found.findings:
        is_near = finding.kind == "closest" and finding.largest_difference <= tolerance
        if finding.kind == "mix-up" or is_near:
            return mix_up(finding, problem)
    if pools_other_axes(trial, reference, trace):
        return Cause(
            "layout", "it pools other axes than the original does", remedy_for("layout", problem)
        )
    if trial.is_resized:
        ours = shape_text(problem.spatial(problem.explain().output_shape))
        detail = f"its output is {shape_text(problem.spatial(theirs.shape))} in place of {ours}"
        return Cause("shape", detail, remedy_for("shape", problem))
    groups = [finding for finding in found.findings if finding.kind == "group"]
    own = next((group for group in groups if problem.dialect in group.dialects), groups[0])
    name = own.cause or "unknown"
    detail = own.detail if own.cause else "no known mistake gives its values"
    return Cause(name, detail, remedy_for(name, problem))


def pools_other_axes(trial: Trial, reference: Reference, trace: Trace) -> bool:
    stored = trace.tensors[trial.route.start].stored
    others = (
        replace(trial.start, layout=way) for way in layouts(stored.shape, trial.start.layout.shape)
    )
    return any(
        t.matches for start in others for t in trials_from(start, [trial.route], reference, trace)
    )


def question(trial: Trial, reference: Reference, trace: Trace) -> tuple[Problem, Array, Array]:
    """The original's layer in the converted model's type, with that model's input and output."""
    on_route = [trace.tensors[trial.route.start], *tensors_on(trial.route, trace)]
    end = trace.tensors[trial.route.end]
    # The route may begin before the step that quantises the pool's input.
    start = next(tensor for tensor in [*on_route, end] if tensor.stored.dtype == end.stored.dtype)
    x = trial.start.values(reference, trace)
    theirs = trial.end_layout.view(end.stored)
    problem = replace(reference.problem, shape=x.shape)
    if (trial.is_exact or has_own_levels(x, end, reference)) and reference.integer_problem:
        real = dequantised(theirs, end.quant)
        return reference.integer_problem, stored_as(reference.x, x), stored_as(reference.y, real)
    dtype = start.stored.dtype
    has_type = problem.op in ("max", "avg") or not start.is_integer
    if start is not end and dtype in DTYPES and has_type:
        typed = replace(
            problem, dtype=DTYPES[dtype], input_quant=start.quant, output_quant=end.quant
        )
        return typed, stored_as(start, x), theirs
    return problem, x, dequantised(theirs, end.quant)


def has_own_levels(x: Array, end: Tensor, reference: Reference) -> bool:
    """Whether a route goes between the original's integers, be it by way of a wider type."""
    own = reference.x
    if not own.is_integer or x.shape != own.stored.shape or not end.has_the_levels_of(reference.y):
        return False
    return np.array_equal(dequantised(stored_as(own, x), own.quant), x)


def stored_as(tensor: Tensor, real: Array) -> Array:
    return quantised(real, tensor.quant, tensor.stored.dtype)


def mix_up(finding: nnpool.Finding, problem: Problem) -> Cause:
    changes = [f"with {finding.add}"] if finding.add else []
    changes += [f"without {finding.remove}"] if finding.remove else []
    changes += ["with a last window that lies beyond the input"] if finding.skipped else []
    detail = f"it pools as the original would {' and '.join(changes)}"
    name = "kept last window" if finding.skipped else "geometry"
    return Cause(name, detail, remedy_for_geometry(finding, problem))

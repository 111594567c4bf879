"""Gives each pooling layer of the original its verdict."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from math import isfinite
from pathlib import Path
from typing import Literal

import numpy as np

from nnpool.report.against.causes import cause_of
from nnpool.report.against.layouts import layouts
from nnpool.report.against.pairing import RECOGNISABLE, pair
from nnpool.report.against.reference import FLOAT_TOLERANCE, Reference, outliers, reference_for
from nnpool.report.against.trace import Trace, dequantised
from nnpool.report.against.trial import Trial, is_varied
from nnpool.report.analysis import Against
from nnpool.report.layer import Layer, NotAnalysedError
from nnpool.report.portability import percent
from nnpool.report.progress import Progress

NOT_FOUND = "no pooling in the converted model could be paired with it"
NOT_TELLING = "these inputs leave it constant or saturated; give real ones with --input"


@dataclass(frozen=True)
class Verdict:
    """Its fields are the keys of `against` in JSON."""

    verdict: Literal["same", "differs", "unknown"]
    share: float | None = None
    largest_difference: float | None = None
    cause: str | None = None
    detail: str | None = None
    remedy: str | None = None
    converted_input: str | None = None
    converted_output: str | None = None

    def lines(self) -> Iterator[str]:
        if self.verdict == "unknown":
            yield f"unknown: {self.detail}"
            return
        if self.verdict == "same":
            yield "same"
            return
        amount = "another size" if self.share is None else f"{percent(self.share)} of outputs"
        if self.largest_difference is not None:
            amount += f", by at most {self.largest_difference:.3g}"
        yield f'differs: {amount}, in "{self.converted_output}"'
        yield f"cause: {self.cause}: {self.detail}"
        yield f"remedy: {self.remedy}"

    def for_report(self) -> Against:
        return Against(asdict(self), list(self.lines()))


def verdicts(
    layers: Sequence[Layer], ours: Trace, theirs: Trace, progress: Progress
) -> list[Verdict]:
    references, reasons = {}, {}
    for number, layer in enumerate(layers):
        try:
            references[number] = reference_for(layer, ours)
        except NotAnalysedError as error:
            reasons[number] = str(error)
    trials = pair(references, ours, theirs, progress)
    return [
        judge(trials[number], references[number], theirs)
        if number in trials
        else by_output_alone(layer, ours, theirs, reasons.get(number, NOT_FOUND))
        for number, layer in enumerate(layers)
    ]


def judge(trial: Trial, reference: Reference, trace: Trace) -> Verdict:
    start, end = (trace.tensors[name].name for name in (trial.route.start, trial.route.end))
    if trial.matches and not trial.is_telling:
        return Verdict("unknown", detail=NOT_TELLING, converted_input=start, converted_output=end)
    if trial.matches:
        return Verdict("same", converted_input=start, converted_output=end)
    cause = cause_of(trial, reference, trace)
    if cause.name == "unknown" and trial.start.likeness < RECOGNISABLE:
        return Verdict("unknown", detail=NOT_FOUND)  # Only shapes speak for this pairing.
    largest = trial.largest_difference / (reference.y.step or 1)
    return Verdict(
        "differs",
        None if trial.is_resized else trial.share,
        (round(largest) if trial.is_exact else largest) if isfinite(largest) else None,
        cause.name,
        cause.detail,
        cause.remedy,
        start,
        end,
    )


def by_output_alone(layer: Layer, ours: Trace, theirs: Trace, reason: str) -> Verdict:
    """However the converted model came by it, a tensor with the layer's values settles it."""
    name = None if layer.graph else layer.output_tensor
    if name is None or name not in ours.tensors or not is_varied(ours.tensors[name].stored):
        return Verdict("unknown", detail=reason)
    expected = ours.tensors[name].real()
    tolerance = FLOAT_TOLERANCE * np.abs(expected[np.isfinite(expected)]).mean()
    for tensor in theirs.tensors.values():
        for layout in layouts(tensor.stored.shape, expected.shape):
            actual = dequantised(layout.view(tensor.stored), tensor.quant)
            if not outliers(actual, expected, tolerance).any():
                return Verdict("same", converted_output=tensor.name)
    return Verdict("unknown", detail=reason)


def summary(converted: Path, found: Sequence[Verdict]) -> str:
    counts = Counter(verdict.verdict for verdict in found)
    return (
        f"Against {converted}: {counts['same']} same, {counts['differs']} different,"
        f" {counts['unknown']} unknown"
    )

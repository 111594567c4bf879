"""What --input and --against learn by running the models."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from nnpool.report.against.runner import Runner
from nnpool.report.against.runs import prepare_inputs, run_converted
from nnpool.report.against.trace import Array, Trace
from nnpool.report.against.verdicts import Verdict, verdicts
from nnpool.report.layer import Layer, Model
from nnpool.report.model_file import read_model
from nnpool.report.progress import Progress


@dataclass(frozen=True)
class Observation:
    model: Model  # With the symbolic sizes that the run had.
    activations: list[Array | None]  # Each layer's input, if the user gave real inputs.
    verdicts: list[Verdict] | None = None


@np.errstate(all="ignore")  # Activations may be infinite or NaN.
def observe(
    path: Path,
    against: Path | None,
    input_flags: Sequence[str],
    dims: Mapping[str, int],
    progress: Progress,
) -> Observation:
    original = open_model(path, dims, progress)
    converted = open_model(against, {}, progress) if against else None
    sizes = dict(dims)
    inputs = prepare_inputs(original, converted, input_flags, sizes)
    model = read_model(path, sizes)
    progress.show(f"running {path} on {original.runtime}")
    ours = original.run(inputs)
    activations = [input_of(layer, ours) if input_flags else None for layer in model.layers]
    if not converted:
        return Observation(model, activations)
    theirs = run_converted(original, converted, inputs, sizes, ours, progress)
    return Observation(model, activations, verdicts(model.layers, ours, theirs, progress))


def open_model(path: Path, dims: Mapping[str, int], progress: Progress) -> Runner:
    """The report's reader goes first, as it says best what is wrong with a file."""
    progress.show(f"loading {path}")
    return Runner(path, read_model(path, dims).format)


def input_of(layer: Layer, trace: Trace) -> Array | None:
    name = None if layer.graph else layer.input_tensor
    return trace.tensors[name].stored if name is not None and name in trace.tensors else None

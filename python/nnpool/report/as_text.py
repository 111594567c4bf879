"""The report for a terminal."""

import shlex
from collections.abc import Iterator

import numpy as np

from nnpool.report.analysis import Entry
from nnpool.report.layer import Layer, Model, Shape, shape_text
from nnpool.report.problem import Quant


def printable(text: str) -> str:
    """Spells out control and format characters, which a terminal would act on."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def render(path: str, model: Model, entries: list[Entry], with_predictions: bool = True) -> str:
    lines = [f"{path}: {headline(entries)}"]
    for entry in entries:
        lines += ["", title(entry.layer), *(f"  {key:<14}{value}" for key, value in rows(entry))]
    if with_predictions and any(entry.analysis for entry in entries):
        lines += ["", "On other runtimes", *portability(entries)]
    if model.missing:
        lines += ["", missing_sizes(model)]
    return "\n".join(map(printable, lines))


def counted(count: int, noun: str) -> str:
    return f"{count or 'no'} {noun}{'' if count == 1 else 's'}"


def headline(entries: list[Entry]) -> str:
    compiled = sum(entry.layer.is_compiled for entry in entries)
    layers = counted(len(entries) - compiled, "pooling layer")
    if not compiled:
        return layers
    hidden = f"{counted(compiled, 'compiled operator')} that cannot be seen into"
    return hidden if compiled == len(entries) else f"{layers}, and {hidden}"


def dim_flag(name: str) -> str:
    joint = "=" if name.startswith("-") else " "  # Or the name would be taken for a flag.
    return f"--dim{joint}{shlex.quote(f'{name}=N')}"


def missing_sizes(model: Model) -> str:
    flags = " ".join(map(dim_flag, model.missing))
    return f"Symbolic sizes are missing. Set them with {flags}"


def title(layer: Layer) -> str:
    place = f"{layer.graph} node {layer.node}".lstrip()
    return f'{place}: {layer.operator} "{layer.name}"'


def tensor_text(shape: Shape | None, dtype: str | None, quant: Quant | None) -> str:
    scale = f", scale {np.float32(quant[0])!s}, zero point {quant[1]}" if quant else ""
    return f"{shape_text(shape)} {dtype or '?'}{scale}"


def value_text(value: object) -> str:
    return ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)


def rows(entry: Entry) -> Iterator[tuple[str, str]]:
    layer, analysis = entry.layer, entry.analysis
    if not layer.is_compiled:
        yield "input", tensor_text(layer.input_shape, layer.dtype, layer.input_quant)
        yield "output", tensor_text(entry.output_shape, layer.dtype, layer.output_quant)
    if layer.attributes:
        yield "attributes", " ".join(f"{k}={value_text(v)}" for k, v in layer.attributes.items())
    if analysis:
        time = "" if analysis.time_us is None else f", {analysis.time_us:.1f} us"
        yield "kernel", analysis.explanation.kernel + time
        yield "command", analysis.command
    else:
        yield "not analysed", str(entry.reason)
    for note in entry.notes:
        yield "note", note
    for number, line in enumerate(entry.against.lines if entry.against else ()):
        yield "" if number else "against", line


def portability(entries: list[Entry]) -> Iterator[str]:
    analysed = [(entry.layer, entry.analysis.changes) for entry in entries if entry.analysis]
    for layer, changes in analysed:
        runtimes: dict[tuple[str, str | None], list[str]] = {}
        for change in changes:
            what = f"{change.kind.replace('_', ' ')}: {change.detail}"
            runtimes.setdefault((what, change.remedy), []).append(change.runtime)
        if changes:
            yield f"  {title(layer)}"
        for (what, remedy), names in runtimes.items():
            yield f"    {', '.join(names)}: {what}"
            if remedy:
                yield f"      remedy: {remedy}"
    unchanged = sum(not changes for _, changes in analysed)
    if unchanged:
        yield f"  No change in {unchanged} of {len(analysed)} analysed layers."

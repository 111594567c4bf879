"""The report for scripts."""

import json
from dataclasses import asdict
from math import isfinite

from nnpool.report.analysis import Entry
from nnpool.report.layer import Model, Shape
from nnpool.report.problem import Quant


def render(path: str, model: Model, entries: list[Entry]) -> str:
    report = {
        "model": path,
        "format": model.format,
        "missing_dims": model.missing,
        "layers": [layer_object(entry) for entry in entries],
    }
    return json.dumps(report, indent=2)


def finite(value: object) -> object:
    """JSON has no NaN or infinity."""
    return None if isinstance(value, float) and not isfinite(value) else value


def shape_list(shape: Shape | None) -> list[int | None] | None:
    return None if shape is None else [size if isinstance(size, int) else None for size in shape]


def quant_object(quant: Quant | None) -> dict[str, object] | None:
    return {"scale": finite(quant[0]), "zero_point": quant[1]} if quant else None


def layer_object(entry: Entry) -> dict[str, object]:
    layer, analysis = entry.layer, entry.analysis
    geometry = ("window", "stride", "dilation", "pad_before", "pad_after")
    return {
        "graph": layer.graph,
        "node": layer.node,
        "name": layer.name,
        "operator": layer.operator,
        "dtype": layer.dtype,
        "input_shape": shape_list(layer.input_shape),
        "output_shape": shape_list(entry.output_shape),
        "input_quant": quant_object(layer.input_quant),
        "output_quant": quant_object(layer.output_quant),
        "attributes": {name: finite(value) for name, value in layer.attributes.items()},
        "notes": entry.notes,
        "analysed": analysis is not None,
        "reason": entry.reason,
        "op": analysis and analysis.problem.op,
        "layout": analysis and analysis.problem.layout,
        "dialect": analysis and analysis.problem.dialect,
        **{key: analysis and getattr(analysis.explanation, key) for key in geometry},
        "kernel": analysis and analysis.explanation.kernel,
        "time_us": analysis and analysis.time_us and round(analysis.time_us, 2),
        "command": analysis and analysis.command,
        "changes": analysis and [asdict(change) for change in analysis.changes],
        "against": entry.against and dict(entry.against.fields),
    }

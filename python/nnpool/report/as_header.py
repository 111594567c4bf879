"""The layers as a C header of descriptors. Text from the model appears only in string literals."""

import re
from collections.abc import Iterator

import numpy as np

from nnpool.report.analysis import Analysis, Entry

LONGEST_NAME = 4095  # The longest string literal that C11 promises.
ARRAYS = ("shape", "window", "stride", "dilation", "pad_before", "pad_after", "output_size")


def render(stem: str, entries: list[Entry]) -> str:
    """Names start with the file's `stem`, so that the headers of several models go together."""
    prefix = re.sub("[^a-z0-9]+", "_", stem.lower()).strip("_")
    prefix = prefix if prefix[:1].isalpha() else f"model_{prefix}".rstrip("_")
    analysed = [(entry.layer, entry.analysis) for entry in entries if entry.analysis]
    descriptors = [line for _, analysis in analysed for line in descriptor(analysis)]
    names = [f"    {literal(layer.name)}," for layer, _ in analysed]
    lines = [
        "/* A model's pooling layers, written by python -m nnpool.",
        f" * Left out as not analysed: {len(entries) - len(analysed)}. */",
        f"#ifndef {prefix.upper()}_POOLS_H",
        f"#define {prefix.upper()}_POOLS_H",
        "",
        "#include <nnpool/nnpool.h>",
        "",
        f"#define {prefix.upper()}_POOL_COUNT {len(analysed)}",
        "",
        f"static const nnpool_desc {prefix}_pools[] = {{",
        *(descriptors or ["    {0}, /* C has no empty arrays. */"]),
        "};",
        "",
        f"static const char *const {prefix}_pool_names[] = {{",
        *(names or ['    "",']),
        "};",
        "",
        "#endif",
    ]
    return "\n".join(lines) + "\n"


def literal(text: str) -> str:
    """Octal escapes end after three digits, and leave no quote, trigraph or line break."""
    data = text.encode()[:LONGEST_NAME]
    escaped = re.sub(rb"[^\w ./:;,()-]", lambda match: b"\\%03o" % match[0][0], data)
    return f'"{escaped.decode()}"'


def constant(name: str) -> str:
    return "NNPOOL_" + name.upper().replace("-", "_")


def descriptor(analysis: Analysis) -> Iterator[str]:
    yield "    {"
    yield from (f"        .{field} = {value}," for field, value in fields(analysis))
    yield "    },"


def fields(analysis: Analysis) -> Iterator[tuple[str, object]]:
    problem, desc = analysis.problem, analysis.explanation.desc
    flags = {
        "global": problem.global_,
        "ceil": problem.ceil,
        "indices": problem.return_indices,
        "has_input_quant": problem.input_quant,
        "has_output_quant": problem.output_quant,
    }
    yield "struct_size", "sizeof(nnpool_desc)"
    if any(flags.values()):
        yield "flags", " | ".join(constant(name) for name, on in flags.items() if on)
    yield "op", constant(problem.op)
    yield "dtype", constant(problem.dtype)
    yield "layout", constant(problem.layout)
    yield "rank", len(problem.shape)
    for field in ARRAYS:
        if any(desc[field]):
            yield field, "{" + ", ".join(map(str, desc[field])) + "}"
    choices = {
        "padding": f"pad_{problem.pad}",
        "divisor_rule": "divide_given" if problem.is_sum else f"divide_{problem.divisor}",
        "dialect": f"dialect_{problem.dialect}",
        "activation": problem.activation,
    }
    yield from ((field, constant(name)) for field, name in choices.items() if desc[field])
    if problem.is_sum:
        yield "divisor", problem.divisor
    for field in ("input_quant", "output_quant"):
        if quant := getattr(problem, field):
            yield field, f"{{{np.float32(quant[0])!s}f, {quant[1]}}}"
    if problem.p:
        yield "p", float(problem.p)

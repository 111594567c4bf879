"""Hands a problem, a dict of nnpool_desc's fields with names as text, to the Python package."""

import nnpool
import numpy as np

KEYWORDS = {
    "global": "global_",
    "indices": "return_indices",
    "padding": "pad",
    "divisor_rule": "divisor",
}


def keywords(problem, x):
    fields = dict(problem)
    axes = "dhw"[5 - x.ndim :]
    found = {"layout": f"n{axes}c" if fields.pop("channels_last") else f"nc{axes}"}
    if "pad_before" in fields:
        found["pad"] = [*zip(fields.pop("pad_before"), fields.pop("pad_after"), strict=True)]
    if fields.pop("adaptive", False):
        found["adaptive"] = fields.pop("output_size")
    given = fields.pop("divisor", 0)
    found |= {KEYWORDS.get(field, field): value for field, value in fields.items()}
    return found | ({"divisor": given} if given else {})


def flags(problem, x):
    """The problem as the command line takes it."""
    return nnpool.explain(x.shape, x.dtype, **keywords(problem, x)).flags


def pool(problem, inputs, isa):
    """Takes [x], or [x, indices] for unpool. Gives [y], or [y, indices] where asked."""
    x, *indices = map(np.ascontiguousarray, inputs)
    options = keywords(problem, x) | {"isa": isa, "threads": 1}
    # A fresh output could be memory that holds an earlier run's right answer.
    out = np.full(nnpool.explain(x.shape, x.dtype, **options).output_shape, 85, x.dtype)
    result = nnpool.pool(x, indices=indices[0] if indices else None, out=out, **options)
    return [*result] if problem.get("indices") else [result]

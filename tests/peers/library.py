"""libnnpool.so through ctypes. A problem is a dict of nnpool_desc's fields, with names as text."""

import ctypes
import itertools
import os
from ctypes import byref, c_char_p, c_double, c_float, c_int32, c_int64, c_size_t, c_uint32
from pathlib import Path

import numpy as np

BUILT = Path(__file__).resolve().parents[2] / "build" / "libnnpool.so"
LIBRARY = ctypes.CDLL(os.environ.get("NNPOOL_LIBRARY", str(BUILT)))
LIBRARY.nnpool_name_at.restype = c_char_p

KINDS = {"op": 1, "dtype": 2, "padding": 3, "divisor_rule": 4, "activation": 5, "dialect": 6}
KIND_ISA = 7
DIVIDE_GIVEN = 3
SWITCHES = {"global": 1, "ceil": 2, "adaptive": 4, "ordered": 8, "indices": 16}
PRESENCE = {"input_quant": 1 << 8, "output_quant": 1 << 9}
MAX_RANK, MAX_AXES = 5, 3
PLAN_BYTES = 256 + 96 * ctypes.sizeof(ctypes.c_void_p)


def fields(ctype, names):
    return [(name, ctype) for name in names.split()]


class Quant(ctypes.Structure):
    _fields_ = (("scale", c_float), ("zero_point", c_int32))


class Desc(ctypes.Structure):
    _fields_ = (
        *fields(c_uint32, "struct_size flags"),
        *fields(c_int32, "op dtype layout rank"),
        ("shape", c_int64 * MAX_RANK),
        *fields(c_int32 * MAX_AXES, "window stride dilation pad_before pad_after"),
        ("padding", c_int32),
        ("output_size", c_int64 * MAX_AXES),
        *fields(c_int32, "divisor_rule divisor dialect activation"),
        *fields(Quant, "input_quant output_quant"),
        *fields(c_double, "clamp_min clamp_max"),
        *fields(c_int64 * MAX_RANK, "input_strides output_strides"),
        ("p", c_double),
    )


class Options(ctypes.Structure):
    _fields_ = (
        *fields(c_uint32, "struct_size flags"),
        ("workspace_limit", ctypes.c_uint64),
        *fields(c_int32, "isa reserved"),
        ("kernel", c_char_p),
    )


class Buffer(ctypes.Structure):
    _fields_ = (("data", ctypes.c_void_p), ("bytes", c_size_t))


class Buffers(ctypes.Structure):
    _fields_ = (
        *fields(c_uint32, "struct_size reserved"),
        *fields(Buffer, "input output workspace indices"),
    )


class Error(ctypes.Structure):
    _fields_ = (*fields(c_int32, "status index"), *fields(c_char_p, "field reason"))


class RefusedError(Exception):
    pass


def call(function, *arguments):
    error = Error()
    if function(*arguments, byref(error)):
        raise RefusedError(f"{error.field.decode()}: {error.reason.decode()}")


def names(kind):
    value = c_int32()
    found = (LIBRARY.nnpool_name_at(kind, index, byref(value)) for index in itertools.count())
    return {name.decode(): value.value for name in itertools.takewhile(bool, found)}


DIALECTS = list(names(KINDS["dialect"]))
ISAS = {name: isa for name, isa in names(KIND_ISA).items() if LIBRARY.nnpool_isa_available(isa)}
ISAS.pop("best", None)


def lookup(field, name):
    value = c_int32()
    if LIBRARY.nnpool_name_lookup(KINDS[field], name.encode(), byref(value)):
        raise KeyError(name)
    return value.value


def describe(problem, x):
    desc = Desc(ctypes.sizeof(Desc), dtype=lookup("dtype", x.dtype.name), rank=x.ndim)
    desc.shape = x.shape
    for field, value in problem.items():
        desc.flags |= PRESENCE.get(field, 0)
        if field in SWITCHES:
            desc.flags |= SWITCHES[field] if value else 0
        elif field in KINDS:
            setattr(desc, field, lookup(field, value))
        elif field == "channels_last":
            desc.layout = 0 if value else 1
        else:
            getattr(Desc, field)  # ctypes would take a misspelt field silently.
            setattr(desc, field, tuple(value) if isinstance(value, list) else value)
    if desc.divisor:
        desc.divisor_rule = DIVIDE_GIVEN
    return desc


def flags(problem, x):
    """The problem as the command line takes it."""
    text = ctypes.create_string_buffer(1024)
    LIBRARY.nnpool_format_flags(byref(describe(problem, x)), text, c_size_t(len(text)))
    return text.value.decode()


def pool(problem, inputs, isa):
    """Takes [x], or [x, indices] for unpool. Gives [y], or [y, indices] where asked."""
    x, *indices = map(np.ascontiguousarray, inputs)
    desc, shape = describe(problem, x), (c_int64 * MAX_RANK)()
    plan = (ctypes.c_uint64 * (PLAN_BYTES // 8))()
    options = Options(ctypes.sizeof(Options), isa=ISAS[isa])
    call(LIBRARY.nnpool_output_shape, byref(desc), shape)
    call(LIBRARY.nnpool_plan_init, plan, byref(desc), byref(options))

    # Not np.empty, which could hand back an earlier run's right answer.
    outputs = [np.full(shape[: x.ndim], 85, x.dtype)]
    if problem.get("indices"):
        indices = [np.full(outputs[0].shape, -1, np.int64)]
        outputs += indices
    arrays = zip(("input", "output", "indices"), (x, outputs[0], *indices), strict=False)
    spans = {name: (array.ctypes.data, array.nbytes) for name, array in arrays}
    call(LIBRARY.nnpool_run_threads, plan, byref(Buffers(ctypes.sizeof(Buffers), **spans)), 1)
    return outputs

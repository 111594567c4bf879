"""How each runtime's own pooling operator takes a layer's attributes, or the nearest it has.

This is only about what can be said to a runtime. Sizes and results are left to the library.
"""

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, replace

from nnpool.report.problem import INTEGERS, Problem, Quant, Sizes, arrange

SAME = ("same", "same-lower")


class UnsupportedError(Exception):
    """The runtime's operator cannot express the layer."""


def require(condition: bool, otherwise: str) -> None:
    if not condition:
        raise UnsupportedError(otherwise)


def pads_of(problem: Problem) -> tuple[tuple[int, int], ...]:
    resolved = problem.explain()
    return tuple(zip(resolved.pad_before, resolved.pad_after, strict=True))


def output_size(problem: Problem) -> Sizes:
    return problem.spatial(problem.explain().output_shape)


def requantises(problem: Problem) -> bool:
    return problem.output_quant not in (None, problem.input_quant)


def nearest(problem: Problem, candidates: list[Problem]) -> Problem:
    """The candidate with the same output size and, if possible, the same windows."""
    size, before = output_size(problem), problem.explain().pad_before
    scored = []
    for candidate in candidates:
        with suppress(ValueError):  # This one has no output.
            errors = [abs(a - b) for a, b in zip(output_size(candidate), size, strict=True)]
            scored.append(((sum(errors), candidate.explain().pad_before != before), candidate))
    require(bool(scored), "its pads leave no output")
    return min(scored, key=lambda entry: entry[0])[1]


def keeping_last_window(problem: Problem) -> Problem:
    """Ceil that drops no window is floor on an input grown by the pads and stride - 1."""
    if not problem.ceil or problem.pad in SAME:
        return problem
    sizes = problem.spatial(problem.shape)
    per_axis = zip(sizes, pads_of(problem), problem.explain().stride, strict=True)
    grown = tuple(size + sum(pads) + stride - 1 for size, pads, stride in per_axis)
    shape = arrange(problem.shape[0], problem.channels, grown, problem.channels_first)
    kept = replace(problem, shape=shape, pad=None, ceil=False)
    return problem if output_size(kept) == output_size(problem) else kept


def as_norm(problem: Problem) -> Problem:
    return replace(problem, op="lp", p=2) if problem.op == "rms" else problem


def as_rms(problem: Problem) -> Problem:
    require(problem.p in (None, 2), "it has no Lp pooling but L2")
    return replace(problem, op="rms", p=None) if problem.op == "lp" else problem


def dividing_by_inside(problem: Problem) -> Problem:
    return replace(problem, divisor="inside")


def to_tflite(problem: Problem) -> Problem:
    problem = dividing_by_inside(as_rms(problem))
    if problem.global_:
        is_mean = problem.op == "avg" and (requantises(problem) or problem.axes == 3)
        return replace(problem, dialect="tflite-mean" if is_mean else "tflite")
    return nearest(problem, [replace(problem, pad=pad, ceil=False) for pad in ("valid", "same")])


def to_onnxruntime(problem: Problem) -> Problem:
    problem = as_norm(problem)
    if problem.global_ or problem.op == "unpool":
        return problem
    resolved = problem.explain()
    if problem.pad in SAME:
        sizes = problem.spatial(problem.shape), output_size(problem)
        per_axis = zip(*sizes, resolved.window, resolved.stride, strict=True)
        reads_all = all((out - 1) * step + taps >= size for size, out, taps, step in per_axis)
        require(reads_all, "auto_pad turns negative here, so windows may move or the layer fail")
        problem = replace(problem, pad=pads_of(replace(problem, dilation=None)))
    padded = zip(pads_of(problem), resolved.window, strict=True)
    fits = all(max(pads) < taps for pads, taps in padded)
    require(fits, "a pad must be smaller than the window")
    return problem


def to_torch(problem: Problem) -> Problem:
    problem = as_norm(problem)
    require(not (problem.return_indices and problem.input_quant), "it gives no quantised indices")
    require(problem.op != "lp" or (problem.p or 2) % 2 == 0, "its Lp pooling takes no magnitudes")
    if problem.global_ or problem.op == "unpool":
        return problem
    require(problem.op == "max" or not problem.dilation, "it dilates only max pooling")
    per_axis = list(zip(pads_of(problem), problem.explain().window, strict=True))
    leading = [min(pads[0], taps // 2) for pads, taps in per_axis]
    widest = [min(max(pads), taps // 2) for pads, taps in per_axis]
    candidates = [
        replace(problem, pad=tuple((pad, pad) for pad in pads), ceil=ceil)
        for pads in (leading, widest)
        for ceil in (problem.ceil, not problem.ceil)
    ]
    ported = nearest(problem, candidates)
    if problem.op == "lp":
        whole = replace(ported, pad=None, ceil=False)
        require(pads_of(problem) == pads_of(whole), "its Lp pooling has no pads")
        require(output_size(whole) == output_size(ported), "it scales up a partial Lp window")
    return ported


def to_qnnpack(problem: Problem) -> Problem:
    ported = to_torch(problem)
    if problem.op == "max":
        require(problem.axes < 3, "it has no 3-D max pooling")
        padded = ported.ceil or any(map(any, pads_of(ported)))
        require(not (padded and ported.dilation), "a dilated max reads edge pixels as padding")
    ignores_divisor = problem.op == "avg" and problem.axes < 3 and not ported.ceil
    return replace(ported, divisor="window") if ignores_divisor else ported


def to_onednn(problem: Problem) -> Problem:
    """It gets ceil from larger end pads, so a divisor that counts pads counts those too."""
    if problem.op != "avg" or problem.divisor == "inside":
        return problem
    zero_point = problem.input_quant[1] if problem.input_quant else 0
    padded = problem.ceil or any(map(any, pads_of(problem)))
    require(not (padded and zero_point), "it counts pads as stored zeros, not as the zero point")
    return replace(problem, divisor="window")


def to_acl(problem: Problem) -> Problem:
    divisor = "inside" if problem.divisor == "inside" else "padded"
    return keeping_last_window(replace(as_rms(problem), divisor=divisor))


def to_mindspore(problem: Problem) -> Problem:
    return keeping_last_window(dividing_by_inside(problem))


def as_dtype(problem: Problem, dtype: str) -> Problem:
    """Between s8 and u8, converters move the stored values and the zero points by 128."""
    if dtype == problem.dtype:
        return problem

    def moved(quant: Quant | None) -> Quant:
        scale, zero_point = quant or problem.input_quant or (1.0, 0)
        return scale, zero_point + (128 if dtype == "u8" else -128)

    quants = moved(problem.input_quant), moved(problem.output_quant)
    return replace(problem, dtype=dtype, input_quant=quants[0], output_quant=quants[1])


@dataclass(frozen=True)
class Runtime:
    name: str
    dialect: str
    adapt: Callable[[Problem], Problem]
    integers: tuple[str, ...] = ("s8", "u8")
    floats: bool = True
    ops: tuple[str, ...] = ("max", "avg")
    general: bool = False  # It has dilation and 3-D windows.
    channels_first: bool = False

    def port(self, problem: Problem) -> Problem:
        """The problem as this runtime solves it, still in the layer's layout and type."""
        require(problem.op in self.ops, f"it has no {problem.op} operator")
        require("unpool" in self.ops or not problem.return_indices, "it gives no indices")
        require(self.general or not problem.dilation, "it has no dilation")
        is_mean = self.name == "tflite" and problem.global_ and problem.op == "avg"
        require(self.general or is_mean or problem.axes < 3, "it has no 3-D pooling")
        if problem.dtype in ("s16", "u16"):
            require(problem.dtype in self.integers, f"it has no {problem.dtype} pooling")
        ported = self.adapt(replace(problem, dialect="default"))
        if ported.dialect == "default":
            ported = replace(ported, dialect=self.dialect)
        try:
            ported.explain()
        except ValueError as error:  # The geometry is valid, so it is the dialect that refuses.
            raise UnsupportedError("it cannot change the scale or zero point") from error
        return ported

    def stored(self, problem: Problem) -> Problem:
        """An integer problem in the layout and type that this runtime holds it in."""
        spatial = problem.spatial(problem.shape)
        shape = arrange(problem.shape[0], problem.channels, spatial, self.channels_first)
        dtype = problem.dtype if problem.dtype in self.integers else self.integers[0]
        return replace(as_dtype(problem, dtype), shape=shape, channels_first=self.channels_first)


NORMS = ("max", "avg", "rms", "lp")
ALL_OPS = (*NORMS, "unpool")
TORCH = Runtime("torch", "torch", to_torch, ops=ALL_OPS, general=True, channels_first=True)
RUNTIMES = (
    Runtime("tflite", "tflite", to_tflite, ("s8", "u8", "s16"), ops=NORMS),
    Runtime("cmsis-nn", "tflite", dividing_by_inside, ("s8", "s16"), floats=False),
    Runtime("onnxruntime", "onnxruntime", to_onnxruntime, ops=ALL_OPS, general=True),
    TORCH,
    replace(TORCH, name="torch-channels-last", floats=False, channels_first=False),
    Runtime("torch-qnnpack", "torch-qnnpack", to_qnnpack, ("u8",), floats=False, general=True),
    Runtime("onednn", "onednn", to_onednn, general=True),
    Runtime("acl", "acl", to_acl, ("u8",), ops=NORMS, channels_first=True),
    Runtime("mindspore", "mindspore", to_mindspore, ("s8",)),
)
TARGETS = tuple(runtime.name for runtime in RUNTIMES)


def runtimes_for(problem: Problem, targets: Collection[str]) -> list[Runtime]:
    chosen = (runtime for runtime in RUNTIMES if runtime.name in targets)
    return [runtime for runtime in chosen if runtime.floats or problem.dtype in INTEGERS]

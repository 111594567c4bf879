"""Runs the original, and the converted model on the same inputs."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from nnpool.report.against.feeding import Feed, feedings
from nnpool.report.against.inputs import (
    files_by_input,
    port_text,
    read_input,
    seeded_input,
    with_sizes,
)
from nnpool.report.against.layouts import layouts, similarity
from nnpool.report.against.roles import Role
from nnpool.report.against.runner import Runner
from nnpool.report.against.trace import Array, Port, Trace
from nnpool.report.as_text import dim_flag
from nnpool.report.layer import Dims, FileError, UsageError, symbols
from nnpool.report.progress import Progress

MOST_FEEDINGS = 24
AGREES = 0.9999
CHANNEL_SHIFTS = {("onnx", "tflite"): 1, ("tflite", "onnx"): -1}


def prepare_inputs(
    original: Runner, converted: Runner | None, flags: Sequence[str], sizes: dict[str, int]
) -> list[Array]:
    """Adds the symbolic sizes that files or the converted model settle to `sizes`."""
    files = files_by_input(flags, original.ports)
    given = {p.name: read_input(files[p.name], p, sizes) for p in original.ports if p.name in files}
    partners = original.ports
    if converted:
        feeds = possible_feedings(original, converted, sizes)[0]
        partners = [feed.port for feed in feeds]
        for port, feed in zip(original.ports, feeds, strict=True):
            for axis, size in zip(feed.order, feed.port.shape, strict=True):
                settle(sizes, port.shape[axis], size)
    for port in original.ports:
        if port.shape:
            settle(sizes, port.shape[0], port.usual_batch)
    shapes = [with_sizes(port.shape, sizes) for port in original.ports]
    if missing := symbols(shapes):
        dims = " ".join(map(dim_flag, missing))
        raise UsageError(f"Symbolic sizes are missing. Give --input, or set them with {dims}")
    return [
        given[port.name]
        if port.name in given
        else seeded_input(port, partners[seed], tuple(map(int, shapes[seed])), seed)
        for seed, port in enumerate(original.ports)
    ]


def settle(sizes: dict[str, int], name: int | str, size: int | str) -> None:
    if isinstance(name, str) and isinstance(size, int) and not Dims(sizes).has(name):
        sizes[name] = size


def possible_feedings(
    original: Runner, converted: Runner, sizes: dict[str, int]
) -> list[list[Feed]]:
    ports = [replace(port, shape=with_sizes(port.shape, sizes)) for port in original.ports]
    shift = CHANNEL_SHIFTS.get((original.format, converted.format), 0)
    found = list(islice(feedings(ports, converted.ports, shift), MOST_FEEDINGS))
    if not found:
        raise FileError(
            f"the inputs cannot be matched: {original.path} takes {ports_text(ports)},"
            f" and {converted.path} takes {ports_text(converted.ports)}"
        )
    return found


def ports_text(ports: Sequence[Port]) -> str:
    return ", ".join(map(port_text, ports)) or "none"


def run_converted(
    original: Runner,
    converted: Runner,
    inputs: Sequence[Array],
    sizes: dict[str, int],
    trace: Trace,
    progress: Progress,
) -> Trace:
    """Where shapes leave the feeding open, takes the one whose values agree best with `trace`."""

    def run(feeds: list[Feed]) -> Trace:
        progress.show(f"running {converted.path} on {converted.runtime}")
        sources = zip(feeds, inputs, original.ports, strict=True)
        arrays = {id(feed.port): feed.convert(array, port) for feed, array, port in sources}
        return converted.run([arrays[id(port)] for port in converted.ports])

    options = possible_feedings(original, converted, sizes)
    if len(options) == 1:
        return run(options[0])
    scored, refusals = [], []
    for feeds in options:
        try:
            theirs = run(feeds)
        except FileError as error:  # With symbolic sizes, a wrong layout shows only now.
            refusals.append(error)
            continue
        score = agreement(trace, theirs)
        if score >= AGREES:
            return theirs
        scored.append((score, feeds))
        del theirs  # One run's activations at a time.
    if not scored:
        raise refusals[0]
    return run(max(scored, key=lambda entry: entry[0])[1])


def agreement(ours: Trace, theirs: Trace) -> float:
    """How well the results of our pools, and of our first weights, are found among theirs."""
    pools = [step for step in ours.steps if step.role == Role.POOL]
    others = [step for step in ours.steps if step.role in (Role.OTHER, Role.STAND_IN)]
    names = [name for step in pools + others[:4] for name in step.outputs[:1]]
    scores = [best_similarity(ours.tensors[n].stored, theirs) for n in names if n in ours.tensors]
    return sum(scores) / len(scores) if scores else 1


def best_similarity(array: Array, trace: Trace) -> float:
    candidates = (t.stored for t in trace.tensors.values() if t.stored.size == array.size)
    views = (way.view(other) for other in candidates for way in layouts(other.shape, array.shape))
    return max((similarity(view, array) for view in views), default=0)

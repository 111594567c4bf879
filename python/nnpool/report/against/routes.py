"""The stretches of a converted model that may be one pooling layer, such as pad, pool, multiply."""

from dataclasses import dataclass
from heapq import heappop, heappush

from nnpool.report.against.roles import Role
from nnpool.report.against.trace import Trace
from nnpool.report.layer import TensorId

MOST_STEPS = 64


@dataclass(frozen=True)
class Route:
    """The steps that compute `end` from `start` and constants alone."""

    start: TensorId
    end: TensorId
    steps: frozenset[int]
    pools: frozenset[int]  # Its pooling steps, or else those that stand in for them.
    roles: frozenset[Role]


def routes_from(start: TensorId, trace: Trace) -> list[Route]:
    reached: dict[TensorId, frozenset[int]] = {start: frozenset()}
    waiting, taken = sorted(trace.readers.get(start, ())), set[int]()
    while waiting and len(taken) < MOST_STEPS:
        number = heappop(waiting)
        step = trace.steps[number]
        if number in taken or step.role == Role.OTHER or not reached.keys() >= set(step.inputs):
            continue
        taken.add(number)
        for output in step.outputs:
            reached[output] = frozenset({number}).union(*(reached[name] for name in step.inputs))
            for reader in trace.readers.get(output, ()):
                heappush(waiting, reader)

    def playing(role: Role, steps: frozenset[int]) -> frozenset[int]:
        return frozenset(number for number in steps if trace.steps[number].role == role)

    return [
        Route(
            start,
            end,
            steps,
            playing(Role.POOL, steps) or playing(Role.STAND_IN, steps),
            frozenset(trace.steps[number].role for number in steps),
        )
        for end, steps in reached.items()
        if steps and end in trace.tensors
    ]


def pooling_routes(trace: Trace) -> dict[TensorId, list[Route]]:
    """All the routes from each tensor that leads to pooling."""
    every = ((start, routes_from(start, trace)) for start in trace.tensors)
    return {start: routes for start, routes in every if any(route.pools for route in routes)}

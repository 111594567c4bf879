"""Finds each layer of the original in the converted model, by the values of their tensors."""

from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cache
from math import inf

from nnpool.report.against.layouts import layouts, similarity
from nnpool.report.against.reference import Reference
from nnpool.report.against.roles import Role
from nnpool.report.against.routes import Route, pooling_routes
from nnpool.report.against.trace import Trace
from nnpool.report.against.trial import Start, Trial, trials_from
from nnpool.report.layer import TensorId
from nnpool.report.progress import Progress

UNMISTAKABLE = 0.99
RECOGNISABLE = 0.5  # Below this likeness, an earlier error has erased the input.
LARGEST_SIZE_DRIFT = 2  # What an earlier pool of the wrong size leaves on an axis.

Routes = Mapping[TensorId, list[Route]]
Chain = list[tuple[int, int]]  # Pairs of layers, of which the first feeds the second.
TrialsOf = Callable[[int], list[Trial]]
Rank = tuple[float, ...]  # The lowest wins.


def starts_for(reference: Reference, routes: Routes, trace: Trace) -> list[Start]:
    """Those of the input's shape. If none is surely the input, also those of nearly its shape."""
    found = list(starts_shaped_like(reference, routes, trace, ()))
    if any(start.likeness >= UNMISTAKABLE for start in found):
        return found
    return list(starts_shaped_like(reference, routes, trace, reference.spatial_axes))


def starts_shaped_like(
    reference: Reference, routes: Routes, trace: Trace, free: tuple[int, ...]
) -> Iterator[Start]:
    for name in routes:
        stored = trace.tensors[name].stored
        x = reference.x.stored
        for layout in layouts(stored.shape, x.shape, free):
            drift = max(abs(a - b) for a, b in zip(layout.shape, x.shape, strict=True))
            if drift <= LARGEST_SIZE_DRIFT:
                yield Start(name, layout, similarity(layout.view(stored), x))
        if reference.unpadded:
            x = reference.unpadded[0].stored
            for layout in layouts(stored.shape, x.shape):
                yield Start(name, layout, similarity(layout.view(stored), x), lacks_pad=True)


def recognised(starts: list[Start], routes: Routes) -> list[Start]:
    """Those about as like the input as the best, and what they become before they are pooled."""
    best = max((start.likeness for start in starts), default=0)
    least = max(RECOGNISABLE, 1 - 4 * (1 - best) - 1e-4)
    near = [start for start in starts if start.likeness >= least]
    derived = {route.end for start in near for route in routes[start.name] if not route.pools}
    later = [start for start in starts if start.name in derived]
    likeliest = {s.name: s for s in sorted(later, key=lambda start: start.likeness)}
    return list(dict.fromkeys([*near, *likeliest.values()]))


def trials_for(
    reference: Reference, starts: list[Start], routes: Routes, trace: Trace
) -> list[Trial]:
    found = [t for s in starts for t in trials_from(s, routes[s.name], reference, trace)]
    # The floats inside a QDQ pair would hide a difference in its rounding.
    exact = {trial.route.pools for trial in found if trial.is_exact}
    return [trial for trial in found if trial.is_exact or trial.route.pools not in exact]


class Pairing:
    """Gives each pooling step of the converted model to the layer with the best claim to it."""

    def __init__(self, layers: Collection[int], trace: Trace) -> None:
        self.chosen: dict[int, Trial] = {}
        self.claimed: set[int] = set()
        pools = [number for number, step in enumerate(trace.steps) if step.role == Role.POOL]
        self.our_places, self.their_places = places_of(layers), places_of(pools)

    def choose(
        self,
        trials: Mapping[int, list[Trial]],
        is_eligible: Callable[[Trial], bool],
        rank: Callable[[int, Trial], Rank],
        may_share: bool = False,
    ) -> None:
        claims = [(n, t) for n, found in trials.items() for t in found if is_eligible(t)]
        for number, trial in sorted(claims, key=lambda claim: rank(*claim)):
            if number not in self.chosen and (may_share or not trial.route.pools & self.claimed):
                self.chosen[number] = trial
                self.claimed |= trial.route.pools

    def give_back(self, chain: Chain, trials_of: TrialsOf) -> None:
        """Undoes a claim to several pools if a layer before or after has only one of those left.

        A max soon spreads over a small plane, so a wrong one and the next can pass for a right one.
        """
        for holder, other in (*chain, *(link[::-1] for link in chain)):
            held = self.chosen[holder].route.pools if holder in self.chosen else frozenset()
            if len(held) < 2 or other in self.chosen:
                continue
            fitting = [t for t in trials_of(other) if t.matches and is_one_pool(t)]
            inside = [t for t in fitting if t.route.pools < held]
            if inside and all(t.route.pools <= self.claimed for t in fitting):
                del self.chosen[holder]
                self.chosen[other] = min(inside, key=by_fit)
                self.claimed -= held - self.chosen[other].route.pools

    def uncross(self, chain: Chain, trials_of: TrialsOf, trace: Trace) -> None:
        """Swaps partners that run in the reverse order of their layers, unless values object.

        Like pools in a row give like values, so after an error the wrong one can be the likelier.
        """
        sources = cache(trace.sources)
        for first, second in (link for link in chain if self.chosen.keys() >= set(link)):
            late, early = self.chosen[first], self.chosen[second]
            if trace.steps[max(early.route.pools)].outputs[0] not in sources(late.route.start):
                continue
            swapped = {
                number: min(found, key=by_fit)
                for number, pools in ((first, early.route.pools), (second, late.route.pools))
                if (found := [t for t in trials_of(number) if t.route.pools == pools])
            }
            count = sum(map(matches, swapped.values()))
            if len(swapped) == 2 and count >= late.matches + early.matches:
                self.chosen |= swapped

    def by_order(self, number: int, trial: Trial) -> Rank:
        gap = abs(self.our_places[number] - self.their_places.get(min(trial.route.pools), inf))
        return len(trial.route.pools), gap, trial.distance, len(trial.route.steps)

    def by_likeness(self, number: int, trial: Trial) -> Rank:
        return -round(trial.start.likeness, 3), *self.by_order(number, trial)

    def by_distance(self, _: int, trial: Trial) -> Rank:
        route = trial.route
        is_stand_in = Role.POOL not in route.roles
        return is_stand_in, trial.is_resized, len(route.pools), trial.distance, len(route.steps)


def places_of(numbers: Collection[int]) -> dict[int, float]:
    return {number: place / len(numbers) for place, number in enumerate(numbers)}


def by_fit(trial: Trial) -> Rank:
    likeness = round(trial.start.likeness, 3)
    return not trial.matches, trial.is_resized, -likeness, trial.distance, len(trial.route.steps)


def chain_of(references: Mapping[int, Reference], ours: Trace) -> Chain:
    sources = {n: ours.sources(each.layer.input_tensor) for n, each in references.items()}
    outputs = {n: each.layer.output_tensor for n, each in references.items()}
    return [(a, b) for a in references for b in references if a != b and outputs[a] in sources[b]]


def matches(trial: Trial) -> bool:
    return trial.matches


def is_one_pool(trial: Trial) -> bool:
    return Role.POOL in trial.route.roles and len(trial.route.pools) == 1


def pair(
    references: Mapping[int, Reference], ours: Trace, trace: Trace, progress: Progress
) -> dict[int, Trial]:
    """The keys number the layers. One that is not found is left out. Sure claims go first."""
    routes = pooling_routes(trace)
    starts, by_values = {}, {}
    for done, (number, reference) in enumerate(references.items()):
        progress.show(f"comparing layer {done + 1} of {len(references)}")
        starts[number] = starts_for(reference, routes, trace)
        by_values[number] = trials_for(reference, recognised(starts[number], routes), routes, trace)

    @cache
    def every_trial(number: int) -> list[Trial]:
        return trials_for(references[number], starts[number], routes, trace)

    pairing, chain = Pairing(references, trace), chain_of(references, ours)
    pairing.choose(by_values, matches, pairing.by_likeness)
    pairing.give_back(chain, every_trial)
    pairing.choose(
        by_values,
        lambda t: is_one_pool(t) and t.start.likeness >= UNMISTAKABLE,
        pairing.by_distance,
    )
    # After a large error, only shapes, order and what a step does to its own input are left.
    by_shapes = {n: every_trial(n) for n in references if n not in pairing.chosen}
    pairing.choose(by_shapes, matches, pairing.by_order)
    pairing.choose(by_values, lambda t: is_one_pool(t) and not t.is_resized, pairing.by_order)
    # Converters merge layers that are alike.
    pairing.choose(by_values, matches, pairing.by_likeness, may_share=True)
    pairing.choose(by_shapes, lambda t: is_one_pool(t) and not t.is_resized, pairing.by_order)
    pairing.choose(by_values, lambda _: True, pairing.by_distance)
    pairing.uncross(chain, every_trial, trace)
    return pairing.chosen

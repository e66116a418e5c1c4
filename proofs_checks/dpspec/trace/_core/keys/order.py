"""Finding which entries of two runs are the same key, where they have no labels.

Lift some entries of each run over any threshold, and hold all the others down. If the outputs
are the same, those entries are the same keys in the same order.
"""

import bisect
import functools
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any

import attrs

from dpspec.trace._core.calls import Caller
from dpspec.trace._core.following.keyed import Matching, Own, Stream
from dpspec.trace._core.following.paths import Placement
from dpspec.trace._core.following.run import Run
from dpspec.trace._core.following.script import Script
from dpspec.trace._core.following.sums import sum_of

# Two entries, by their places in the first run and in the second.
Match = tuple[int, int]

_FAR_DOWN = Placement(-1, -1000.0, is_beyond=True)
# Entries that are out of order are compared each with each, so there may be only a few.
_MAX_OUT_OF_ORDER = 16
_MAX_LENGTHS_TRIED = 2


def matchings_by_effect(caller: Caller, script: Script, *datasets: list[Any]) -> Iterator[Matching]:
    """Yield a matching for each likely count of keys."""
    script = script.as_drawn()
    # With every key held down, the steps that are taken only for shown keys are left out.
    low = attrs.evolve(script, placements=(_FAR_DOWN,))
    first, second = (_lengths(caller.call(data, low).run) for data in datasets)
    groups: dict[Hashable, list[Stream]] = {}
    for stream in first | second:
        lengths = first[stream], second[stream]
        groups.setdefault((lengths, lengths[0] == lengths[1] and stream[1] is None), []).append(
            stream
        )
    likely = sorted(
        groups.values(), key=lambda s: (first[s[0]] == second[s[0]], -first[s[0]], s[0][1] is None)
    )
    for streams in likely[:_MAX_LENGTHS_TRIED]:
        lengths = first[streams[0]], second[streams[0]]
        named = functools.partial(_named, datasets, streams, lengths)
        agree = functools.cache(functools.partial(_agree, caller, script, datasets, named))
        if agree(()) and (matches := _matches(*lengths, agree)) is not None:
            yield named(matches)


def _lengths(run: Run) -> Counter[Stream]:
    lengths: Counter[Stream] = Counter()
    for step in run.steps:
        if (law := sum_of(step)) is not None and law.value.ndim:
            lengths[step.site, lengths[step.site, None]] = len(law.value)
        lengths[step.site, None] += 1
    return lengths


def _named(
    datasets: Sequence[list[Any]], streams: list[Stream], lengths: Match, matches: Sequence[Match]
) -> Matching:
    names = {}
    for side, (data, length) in enumerate(zip(datasets, lengths, strict=True)):
        shared: dict[int, Hashable] = {match[side]: ("shared", match[0]) for match in matches}
        own = [shared.get(at) or Own() for at in range(length)]
        names[id(data)] = dict.fromkeys(streams, own)
    return Matching(names)


def _agree(
    caller: Caller,
    script: Script,
    datasets: Sequence[list[Any]],
    named: Callable[[Sequence[Match]], Matching],
    matches: tuple[Match, ...],
) -> bool:
    matching = attrs.evolve(named(matches), hold="low", is_raised=True)
    script = attrs.evolve(script, matching=matching)
    recorded = caller.call(datasets[0], script)
    return caller.call(datasets[1], script, recorded).differs_from(recorded) is None


def _matches(
    first: int, second: int, agree: Callable[[tuple[Match, ...]], bool]
) -> list[Match] | None:
    """Match long stretches in order, as `diff` does, and then the few entries that are left."""
    matches: list[Match] = []
    aside: tuple[list[int], list[int]] = ([], [])
    one = other = 0
    while one < first and other < second:
        ahead = tuple(zip(range(one, first), range(other, second), strict=False))
        count = len(ahead)
        if not agree(ahead):
            count = bisect.bisect_left(range(1, count), True, key=lambda n: not agree(ahead[:n]))
        matches += ahead[:count]
        one, other = one + count, other + count
        if count < len(ahead):
            is_new = other + 1 < second and agree(((one, other + 1),))
            is_second = is_new or second - other > first - one
            aside[is_second].append(other if is_second else one)
            one, other = one + (not is_second), other + is_second
        if max(map(len, aside)) > _MAX_OUT_OF_ORDER:
            return None
    others = [*aside[1], *range(other, second)]
    for one in [*aside[0], *range(one, first)]:  # noqa: B020
        if (same := next((at for at in others if agree(((one, at),))), None)) is not None:
            matches.append((one, same))
            others.remove(same)
    return matches

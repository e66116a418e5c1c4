"""Replaying a run with the differing record inside its samples and outside them."""

from collections.abc import Callable, Hashable
from random import Random
from typing import Any

import attrs

from . import sampling
from .calls import TracedCall
from .following.script import DrawKey, Script
from .following.sites import Site
from .measurement import Measurement

Replay = Callable[[Script], Measurement]


def measure(
    recorded: TracedCall, data: list[Any], replay: Replay, higher: Callable[..., Measurement]
) -> Measurement:
    script = recorded.run.script
    coin = Random(script.seed)

    def both_sides(low: dict[DrawKey, bool]) -> list[Measurement]:
        opposite = {key: not side for key, side in low.items()}
        return [replay(attrs.evolve(script, low=each)) for each in (low, opposite)]

    for groups in sampling.groupings(recorded.run) if len(data) > len(recorded.data) else ():
        sides = [coin.random() < 1 / 2 for _ in groups]
        low = {s.key: side for g, side in zip(groups, sides, strict=True) for s in g.samples}
        one, other = both_sides(low)
        if one.leaks or other.leaks:
            return one if one.leaks else other
        if any(
            run.keyed and not run.keyed.is_in_step for run in (one.second.run, other.second.run)
        ):
            break  # Samples are tied to steps by their places.
        if (steps := sampling.credited(groups, one.second.run, other.second.run)) is not None:
            followed = {sample.site for group in groups for sample in group.samples}
            # One record that several samples may feed to a step is charged for all at once.
            loose = next((g.samples[0].site for g in groups if len(g.samples) > 1), None)
            return _with_doubts(attrs.evolve(higher(one, other), steps=steps), followed, loose)
    samples = sampling.samples_of(recorded.run)
    if samples and len(data) > len(recorded.data):
        return _with_doubts(higher(*both_sides({s.key: True for s in samples})), set(), None)
    whole = [s.site for s in samples if s.values is not None and len(s.values) == len(data)]
    return _with_doubts(replay(script), set(), next(iter(whole), None))


def _with_doubts(
    measurement: Measurement, followed: set[Site], uncredited: Site | None
) -> Measurement:
    """Add the sites of unmatched draws, which may have made the measured loss too high."""
    runs = measurement.runs
    asked: dict[Site, tuple[list[Hashable], list[Hashable]]] = {}
    coins = []
    for side, run in enumerate(runs):
        for draw in run.draws.values():
            if draw.steps_before < len(run.steps) and not draw.is_within_step:
                is_matched = draw.key in runs[1].draws and runs[1].draws[draw.key].is_matched
                shape = None if draw.values is None or is_matched else draw.values.shape
                asked.setdefault(draw.site, ([], []))[side].append((draw.signature, shape))
                coins += [draw.site] if draw.thresholds else []
    misaligned = frozenset(site for site, (a, b) in asked.items() if a != b) - followed
    uncredited = uncredited or next((site for site in coins if site in misaligned), None)
    return attrs.evolve(measurement, misaligned=misaligned, uncredited=uncredited)

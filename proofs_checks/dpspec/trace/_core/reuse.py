"""Which other values to give a step's draws, to see whether they matter beside its result."""

import itertools
from typing import NamedTuple

import attrs
import numpy as np

from .following import formulas, handmade
from .following.noise import Array, Noise
from .following.numbering import selector
from .following.paths import NEARLY_NOTHING
from .following.run import Run
from .following.script import Script
from .following.steps import TakenStep
from .measurement import Measurement

Entries = list[tuple[TakenStep, Array]]
"""Steps, each with a mask of its entries."""


class Probe(NamedTuple):
    """Noise is drawn again and scaled by `stretch`, or its uniforms are put as far out.

    Of two draws that make one number, the first or the second may be `held` at this `point`.
    """

    stretch: float
    held: int | None = None
    point: float = 0.0

    def script(self, run: Run, steps: Entries) -> Script:
        altered, held = np.zeros((2, run.numbering.next_id), bool)
        for step, entries in steps:
            for at, ids in enumerate(step.ids):
                picked = selector(ids if entries.all() else ids[entries])
                altered[picked], held[picked] = True, at == self.held and len(step.ids) > 1
        points = None if self.held is None else np.where(held, self.point, np.nan)
        return attrs.evolve(run.script, altered=altered, stretch=self.stretch, points=points)


_FAR = (1e3, -1e3)
_PLAIN = [Probe(stretch) for stretch in (1.0, *_FAR, NEARLY_NOTHING**2)]
# Two draws that are both far out may cancel. At these points a sine, a cosine and a coin each take
# both signs, so the other draw drives the noise into both tails.
_ONE_HELD = list(itertools.starmap(Probe, itertools.product(_FAR, (0, 1), (3 / 8, 7 / 8))))


def probes(run: Run, steps: Entries, *, is_thorough: bool) -> list[Probe]:
    """Return all the probes that these steps need, or the one whose turn it is."""
    has_two = any(len(step.ids) > 1 and _is_handmade(run, step) for step, _ in steps)
    kinds = [_PLAIN, _ONE_HELD][: 1 + has_two]
    if is_thorough:
        return list(itertools.chain(*kinds))
    return [each[run.script.seed % len(each)] for each in kinds]


def _is_handmade(run: Run, step: TakenStep) -> bool:
    draws = (draw for ids in step.ids for draw in run.numbering.draws_of(ids))
    return any(draw.key in run.formulas or draw.key in run.heads for draw in draws)


def steps_to_probe(measurement: Measurement) -> tuple[Entries, Entries]:
    """Return the entries whose noise hides a difference: in the second run, and in the first.

    A step that did not move hides one too, if the two runs make it with other code or other draws.
    The first run's other steps are left to the rare paths, which put a sampler's noise in its
    tails. They cannot do so for noise that is made by hand.
    """
    first, second = measurement.runs
    seconds, firsts = [each for each in measurement.relied_on if each[0].ids], {}
    for at, (step, measured) in enumerate(zip(second.steps, second.measured, strict=True)):
        if not step.ids or measured is None or (old := second.counterpart(at)) is None:
            continue
        is_apart = not step.is_made_like(old)
        if is_apart or measured.moved is not None:
            entries = _whole(step) if is_apart or measured.moved is None else measured.moved
            seconds.append((step, entries))
            is_formula = not step.sources.isdisjoint(second.facts.transformed)
            if old.ids and second.recorded is first and (is_apart or is_formula):
                firsts[old] = entries if old.ids[0].shape == entries.shape else _whole(old)
    return seconds, list(firsts.items())


def _whole(step: TakenStep) -> Array:
    return np.ones(step.ids[0].shape, bool)


def is_branched_on(run: Run, steps: Entries) -> bool:
    """Whether the code compares a draw of these entries, at a point that the probes may miss.

    The probes try both ends and both sides of the middle. They cannot find a narrow stretch
    between two other points, so any such comparison counts as another use of the draw.
    """
    for step, entries in steps:
        for ids in step.ids:
            for draw in run.numbering.draws_of(ids):
                inner = [
                    (places + draw.first_id, ~formulas.is_settled(0, turns))
                    for places, turns in draw.thresholds
                ]
                inner += [
                    (each, ~_is_settled(noise, turns))
                    for noise, turns in draw.branches
                    for each in noise.ids
                ]
                if any((np.isin(each, ids[entries]) & is_inner).any() for each, is_inner in inner):
                    return True
    return False


def _is_settled(noise: Noise, turns: Array) -> Array:
    """Whether the sign of the noise, or the half of its uniform, settles each comparison."""
    is_settled = np.asarray(~np.isfinite(turns) | ((turns == 0) & (noise.law != "derived")))
    if len(noise.ids) == 1 and (formula := handmade.standard_formula(noise)) is not None:
        return np.asarray(is_settled | formulas.is_settled(formula, turns))
    return is_settled

"""Stability measured on random datasets. The draws have a fixed seed, so the shares never vary."""

import itertools
import random
from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from dpspec.definitions import Distribution, LabelledClass
from dpspec.definitions._irreducibility import Labelling, distance
from dpspec.definitions._stability import Schedule, is_weakly_stable, target_classes
from dpspec.dimension._irreducibility.subclasses import Mask
from dpspec.learning import StabilityFilter, reduce_tree_reg
from dpspec.learning._sample import Integers

from ..._claim import Claim, Outcome, Profile, only_listed, tagged
from ...strategies._labelled import spikes
from .cases import PAPER
from .main_theorem import reglearn, uniform_examples
from .weak_stability import Training

_UNFILTERED = "too few agree without the filter"
_ALL_NEAR_CELLS = "too few agree with every near cell"


class StabilityTrial(NamedTuple):
    """Draw `datasets` datasets of `size` examples: uniform points, labelled by `teacher`."""

    F: LabelledClass
    teacher: Labelling
    step: Fraction
    size: int
    datasets: int

    def draws(self) -> Iterator[Integers]:
        """Yield the datasets, as rows (x, y)."""
        source = random.Random(0)
        return (uniform_examples(source, self.size, self.teacher) for _ in range(self.datasets))


def _count(profile: Profile) -> int:
    return 100 if profile == "quick" else 1000


def _borderline_spikes(profile: Profile) -> list[StabilityTrial]:
    """All members but the teacher have error 36 = a_1 - D, so chance picks the stopping round."""
    rows = spikes(8, spike=145)
    return [StabilityTrial(LabelledClass.of(rows), rows[0], Fraction(18), 4000, _count(profile))]


def _one_target_is_often_hit(trial: StabilityTrial) -> Outcome:
    f, d = trial.F, trial.F.dimension
    truth = Distribution.weighted((pair, 1) for pair in enumerate(trial.teacher))
    schedule = Schedule((d + 2) * trial.step, trial.step, 1)
    targets = [target_classes(f, truth, schedule, t)[0].least_soa for t in range(1, d + 2)]
    good, hits = 0, [0] * len(targets)
    for examples in trial.draws():
        counts = zip(enumerate(trial.teacher), np.bincount(examples[:, 0]).tolist(), strict=True)
        if Training(f, truth, dict(counts), schedule).is_good():
            run = reduce_tree_reg(f, examples, threshold=schedule.first, step=trial.step, level=1)
            near = (is_weakly_stable(run.hypotheses, target) for target in targets)
            good, hits = good + 1, [count + hit for count, hit in zip(hits, near, strict=True)]
    shares = " and ".join(f"{count / max(good, 1):.0%}" for count in hits)
    note = f"Of {good} good datasets, {shares} hit the {d + 1} targets; one must reach 1/{d + 1}."
    return Outcome(max(hits) * (d + 1) >= good, nontrivial=0 < max(hits) < good, note=note)


def _borderline_jitter(profile: Profile) -> list[StabilityTrial]:
    """The teacher's neighbours have error 1/6 = a_1 - 2D/3, so chance picks which of them stay."""
    jitters = list(itertools.product((0, 1), repeat=6))
    rows = [tuple(centre + bit for bit in jitter) for centre in (60, 200) for jitter in jitters]
    return [
        StabilityTrial(LabelledClass.of(rows), (61,) * 6, Fraction(1, 11), 10_000, _count(profile))
    ]


def _equal_spikes(profile: Profile) -> list[StabilityTrial]:
    """Each member is a cell, is near the SOA, and has a lower error; chance picks the best."""
    teacher = (3,) * 24
    return [
        StabilityTrial(LabelledClass.of(spikes(24)), teacher, Fraction(18), 500, _count(profile))
    ]


class _EverythingNear(StabilityFilter):
    """A "filter" that is stable for free, but has too many outputs for a set to hold."""

    def _classes(self, g: Labelling) -> set[Mask]:
        soas = self._table.soa.items()
        return {cell for cell, soa in soas if distance(soa, g) < self._radii[-1]}


def _most_named(trial: StabilityTrial, kind: type[StabilityFilter] | None) -> int:
    learner = reglearn(
        trial.F, labels=256, first_part=1, groups=trial.datasets, set_size=4, step=trial.step
    )
    if kind is not StabilityFilter:
        learner._filter = kind(trial.F, chi=5, lbar=1) if kind else None
    sets = (learner._group_set(group, learner._threshold(0)) for group in trial.draws())
    return max(Counter(itertools.chain.from_iterable(sets)).values(), default=0)


def _one_hypothesis_is_often_named(trial: StabilityTrial) -> Outcome:
    kinds = StabilityFilter, None, _EverythingNear
    filtered, unfiltered, flooded = (_most_named(trial, kind) for kind in kinds)
    needed = Fraction(trial.datasets, trial.F.dimension + 1)
    note = (
        f"Of {trial.datasets} groups, {filtered / trial.datasets:.0%} name one hypothesis with the "
        f"filter, {unfiltered / trial.datasets:.0%} without, and {flooded / trial.datasets:.0%} "
        f"with every near cell in its place; 1/{trial.F.dimension + 1} must."
    )
    tags = tagged({_UNFILTERED: unfiltered < needed, _ALL_NEAR_CELLS: flooded < needed})
    return Outcome(filtered >= needed, nontrivial=bool(tags), tags=tags, note=note, measured=True)


CLAIMS = [
    Claim(
        id="weak-stability-share",
        statement="At least 1/(d + 1) of the good datasets give an output within 5 of one fixed "
        "target (measured where no target is always hit).",
        source=f"{PAPER}, proof of Claim 46; the talk's weak stability lemma",
        check=_one_target_is_often_hit,
        listed=_borderline_spikes,
        code=["dpspec.learning.reduce_tree_reg"],
        **only_listed(),
    ),
    Claim(
        id="strong-stability-share",
        statement="At least 1/(d + 1) of RegLearn's groups name one identical hypothesis (measured "
        "where fewer do without the filter, or with every near cell in its place).",
        source=f"{PAPER}, proof of Claim 46; the talk's strong stability lemma",
        check=_one_hypothesis_is_often_named,
        listed=lambda profile: _borderline_jitter(profile) + _equal_spikes(profile),
        code=["dpspec.learning.RegLearn"],
        **only_listed(2, 2, _UNFILTERED, _ALL_NEAR_CELLS),
    ),
]

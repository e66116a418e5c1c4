"""ReduceTreeReg as printed, and weak stability."""

import functools
import itertools
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import NamedTuple

from hypothesis import strategies as st

from dpspec.definitions import Distribution, LabelledClass
from dpspec.definitions._irreducibility import distance
from dpspec.definitions._stability import (
    Reduction,
    Schedule,
    is_weakly_stable,
    label_error,
    low_error,
    reduce_tree_reg,
    target_classes,
)
from dpspec.definitions._trees import Pair

from ..._claim import VACUOUS, Effort, Outcome, Profile, efforts, tagged
from ...strategies import structured_classes
from .cases import PAPER, POSITIVE, all_classes, paper_row

_SPEC = "dpspec.definitions._stability"
LATER = "stops after round 1"
_GROWN = "a tree is attached"
_MOVED = "the output is not the target"
_DEEPEST = "a tree reaches the depth"
_MOST = "each of several leaves has an output"
_LOW_ERROR = "l' covers the points of P"

# Each pair of the distribution stands for this many examples, give or take a few.
_COPIES = 24


class Training(NamedTuple):
    """The inputs of ReduceTreeReg, and the distribution P. `dataset` counts each example."""

    F: LabelledClass
    P: Distribution[Pair]
    dataset: dict[Pair, int]
    schedule: Schedule

    @property
    def sample(self) -> Distribution[Pair]:
        """The empirical distribution."""
        return Distribution.weighted(self.dataset.items())

    def is_good(self) -> bool:
        """Return whether each member's empirical error is within D/6 of its true error."""
        return self.schedule.is_good(self.F, self.P, self.sample)

    def has_member_within(self, steps: int) -> bool:
        """Return whether some member has empirical error at most a_1 - steps D."""
        sample = self.sample
        return min(label_error(f, sample) for f in self.F) <= self.schedule.threshold(steps + 1)


def _training(
    f: LabelledClass,
    truth: Distribution[Pair],
    dataset: dict[Pair, int],
    step: Fraction,
    steps: Fraction,
    lprime: int,
) -> Training:
    """Take the least D >= `step` that makes the dataset good, and a_1 `steps` D above the best."""
    sample = Distribution.weighted(dataset.items())
    errors = [(label_error(h, sample), label_error(h, truth)) for h in f]
    step = max(step, *(6 * abs(seen - true) for seen, true in errors))
    first = min(errors)[0] + steps * step
    return Training(f, truth, dataset, Schedule(first, step, lprime))


@st.composite
def trainings(draw: st.DrawFn, *, spare: int = 1) -> Training:
    """Good datasets on which a member has error at most a_1 - (d + spare) D, but not much less.

    The labels follow a few members. D is a fraction of the spread of the errors, so that the
    thresholds pass between members and the run goes on past its first round.
    """
    f = draw(structured_classes(max_size=12))
    teachers = draw(st.lists(st.sampled_from(list(f)), min_size=1, max_size=3))
    points = draw(st.lists(st.integers(0, f.points - 1), min_size=1, max_size=4, unique=True))
    pairs = [(x, teacher[x]) for teacher in teachers for x in points]
    extra = draw(st.lists(st.integers(0, 3), min_size=len(pairs), max_size=len(pairs)))
    dataset = dict.fromkeys(pairs, 0)
    for pair, more in zip(pairs, extra, strict=True):
        dataset[pair] += _COPIES + more
    truth = Distribution.weighted((pair, 1) for pair in pairs)
    errors = [label_error(h, truth) for h in f]
    step = max(max(errors) - min(errors), Fraction(1)) / draw(st.integers(1, 2 * f.dimension + 3))
    steps = f.dimension + spare + Fraction(draw(st.integers(0, 6)), 6)
    return _training(f, truth, dataset, step, steps, draw(st.integers(1, 3)))


def tiny_trainings(profile: Profile, *, spare: int = 1) -> Iterator[Training]:
    """Every class of at most 2 (thorough: 4) members on 2 points and 3 labels, on 3 datasets.

    The third label is 3, with a small D, and then 9, which is beyond the radius of Lemma 34.
    """
    for tiny in all_classes(2, 3, 2 if profile == "quick" else 4):
        for third, step in ((3, Fraction(1, 3)), (9, Fraction(4))):
            f = LabelledClass.of(
                ([third if k == 3 else k for k in row] for row in tiny), labels=third
            )
            for dataset in ({(0, 1): 1}, {(0, 1): 1, (1, third): 1}, {(0, 2): 1, (1, 1): 2}):
                truth = Distribution.weighted(dataset.items())
                yield _training(f, truth, dataset, step, Fraction(f.dimension + spare), 1)


def _one_example(f: LabelledClass, example: Pair, first: int) -> Training:
    return Training(f, Distribution({example: 1}), {example: 1}, Schedule(first, 18, 1))


LEMMA_34 = _one_example(LabelledClass.of([(1,)], labels=20), (0, 20), first=28)


def _widest_and_deepest(profile: Profile) -> Iterator[Training]:
    """Yield runs that keep every member: of three constants, and of a class of level 1."""
    for rows in ([(1,), (2,), (3,)], [(1, 1), (1, 3), (3, 1)]):
        yield _one_example(LabelledClass.of(rows), (0, 2), first=54)
    yield from tiny_trainings(profile)


def _on_runs(
    check: Callable[[Training, Reduction], Outcome], *, spare: int = 1
) -> Callable[[Training], Outcome]:
    """Make a checker of good datasets where a member has error at most a_1 - (d + spare) D."""

    def checked(case: Training) -> Outcome:
        if not case.is_good() or not case.has_member_within(case.F.dimension + spare):
            return VACUOUS
        run = reduce_tree_reg(case.F, case.sample, case.schedule)
        return check(case, run) if run else Outcome(False, note="The run fails.")

    return checked


def _shape(run: Reduction) -> list[str]:
    return tagged({LATER: run.stopping_round > 1, _GROWN: run.trees[-1].depth})


def _a_best_leaf_is_steady(case: Training, run: Reduction) -> Outcome:
    within, t = low_error(case.F, case.sample), run.stopping_round
    upper, lower = within(case.schedule.threshold(t)), within(case.schedule.threshold(t + 1))
    holds = any(
        lower.restrict(path).dimension == upper.restrict(path).dimension >= 0
        and lower.restrict(path).is_irreducible(case.schedule.level(t))
        for path in run.best
    )
    return Outcome(holds, nontrivial=case.F.dimension > 0, tags=_shape(run))


def _trees_are_shallow(case: Training, run: Reduction) -> Outcome:
    bounds = (case.schedule.level(t + 1) - case.schedule.lprime for t in range(len(run.trees)))
    shallow = all(tree.depth <= bound for tree, bound in zip(run.trees, bounds, strict=True))
    return Outcome(shallow, nontrivial=run.trees[-1].depth > 0)


def _a_target_exists(case: Training, run: Reduction) -> Outcome:
    targets = target_classes(case.F, case.P, case.schedule, run.stopping_round)
    return Outcome(bool(targets), nontrivial=case.F.dimension > 0, tags=_shape(run))


def _an_output_is_near_the_target(case: Training, run: Reduction, *, radius: int = 5) -> Outcome:
    targets = target_classes(case.F, case.P, case.schedule, run.stopping_round)
    if not targets or not run.outputs:
        return Outcome(
            False, note=f"There are {len(run.outputs)} outputs and {len(targets)} targets."
        )
    soas = [g.soa for g in run.outputs if g.dimension == targets[0].dimension]
    holds = all(is_weakly_stable(soas, target.soa, radius=radius) for target in targets)
    moved = any(target.soa not in soas for target in targets)
    return Outcome(
        holds,
        nontrivial=any(distance(f, targets[0].soa) > radius for f in case.F),
        tags=_shape(run) + tagged({POSITIVE: targets[0].dimension, _MOVED: moved}),
    )


def _outputs_are_few(case: Training, run: Reduction) -> Outcome:
    count = len({g.soa for g in run.outputs})
    bound = case.F.labels ** case.schedule.level(case.F.dimension + 1)
    return Outcome(count <= bound, nontrivial=count > 1)


def _outputs_are_as_few_as_leaves(case: Training, run: Reduction) -> Outcome:
    t, depth = run.stopping_round, run.trees[-1].depth
    most = case.schedule.level(t) - 2 * case.schedule.lprime
    disjoint = not any(g & h for g, h in itertools.combinations(run.outputs, 2))
    holds = disjoint and depth <= most and len(run.outputs) <= case.F.labels**depth
    tags = {_DEEPEST: depth == most > 0, _MOST: len(run.outputs) == case.F.labels**depth > 1}
    return Outcome(holds, nontrivial=len(case.F) > 1, tags=tagged(tags))


def _outputs_are_stable_and_accurate(case: Training, run: Reduction) -> Outcome:
    rounds = range(1, case.F.dimension + 2)
    choices = (target_classes(case.F, case.P, case.schedule, t) for t in rounds)
    targets = [choice[0].soa for choice in choices if choice]
    soas = [g.soa for g in run.outputs]
    stable = any(is_weakly_stable(soas, target) for target in targets)
    covered = len({x for x, _ in case.P.support}) <= case.schedule.lprime
    bound = case.schedule.first - case.schedule.step / 2 + 1
    accurate = not covered or all(label_error(soa, case.P) <= bound for soa in soas)
    spread = any(distance(f, soa) > 5 for f in case.F for soa in soas)
    return Outcome(stable and accurate, nontrivial=spread, tags=tagged({_LOW_ERROR: covered}))


_PREMISE = "If a member has empirical error at most a_1 - (d + 1) D"
_NEAR = (
    "then on a good dataset, at the stopping round t, some output of ReduceTreeReg comes from a "
    "class of the target's dimension, and is within {} of the target σ_t."
)

_on_trainings = functools.partial(
    paper_row,
    listed=tiny_trainings,
    generated=trainings(),
    code=[f"{_SPEC}.reduce_tree_reg"],
    **efforts(least=5),
)

CLAIMS = [
    paper_row(
        id="lemma-34",
        statement=f"If a member has empirical error at most a_1 - d D, {_NEAR.format(5)}",
        expected="refuted",
        check=_on_runs(_an_output_is_near_the_target, spare=0),
        stored=[LEMMA_34],
        listed=functools.partial(tiny_trainings, spare=0),
        generated=trainings(spare=0),
        code=[f"{_SPEC}.reduce_tree_reg"],
    ),
    _on_trainings(
        id="lemma-13",
        statement=f"{_PREMISE}, then on a good dataset some output is within 5 of one of d + 1 "
        "targets that depend only on F and P; and if P has at most l' points, every output has "
        "error at most a_1 - D/2 + 1.",
        source=f"{PAPER}, Lemma 13, with the premise of Lemma 31",
        caveat="No case comes near the distance 5, or needs the last 1 of the error.",
        check=_on_runs(_outputs_are_stable_and_accurate),
        code=[f"{_SPEC}.is_weakly_stable"],
        **efforts(_LOW_ERROR, least=5),
    ),
    _on_trainings(
        id="lemma-31",
        statement=f"{_PREMISE}, ReduceTreeReg does not fail, and at its last round t a best leaf "
        "has G(a_t - D, v) l_t-irreducible and of the dimension of G(a_t, v).",
        check=_on_runs(_a_best_leaf_is_steady),
        **efforts(LATER, _GROWN, least=5),
    ),
    _on_trainings(
        id="lemma-32",
        statement="The tree at the start of round t of ReduceTreeReg has depth at most l_t - l'.",
        caveat="No case reaches this depth. lemma-35-sharpened tests one that is reached.",
        check=_on_runs(_trees_are_shallow),
    ),
    _on_trainings(
        id="lemma-33",
        statement=f"{_PREMISE}, then on a good dataset the set M of the stopping round is "
        "nonempty.",
        source=f"{PAPER}, Lemma 33, with the premise of Lemma 31, which its proof uses",
        check=_on_runs(_a_target_exists),
        code=[f"{_SPEC}.target_classes"],
        **efforts(LATER, _GROWN, least=5),
    ),
    *(
        _on_trainings(
            id=name,
            statement=f"{_PREMISE}, {_NEAR.format(radius)}",
            caveat=f"No case {falls_short} the distance {radius}: the largest seen is 1.",
            check=_on_runs(functools.partial(_an_output_is_near_the_target, radius=radius)),
            code=[f"{_SPEC}.target_classes"],
            **efforts(LATER, _GROWN, POSITIVE, least=5),
        )
        for name, radius, falls_short in [
            ("lemma-34-repaired", 5, "comes near"),
            ("lemma-34-sharpened", 2, "reaches"),
        ]
    ),
    _on_trainings(
        id="lemma-35",
        statement="ReduceTreeReg has at most K^(l' 2^(d + 1)) outputs.",
        caveat="No case comes near this bound. lemma-35-sharpened tests one that is reached.",
        check=_on_runs(_outputs_are_few),
    ),
    _on_trainings(
        id="lemma-35-sharpened",
        statement="If ReduceTreeReg stops in round t, its tree has a depth m <= l_t - 2 l', and "
        "its outputs come from at most K^m pairwise disjoint classes.",
        check=_on_runs(_outputs_are_as_few_as_leaves),
        listed=_widest_and_deepest,
        quick=Effort(generated=20, nontrivial=20, tagged={_DEEPEST: 1, _MOST: 1}),
        thorough=Effort(generated=400, nontrivial=200, tagged={_DEEPEST: 1, _MOST: 1}),
    ),
]

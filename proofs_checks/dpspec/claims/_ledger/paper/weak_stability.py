"""ReduceTreeReg as printed, and weak stability."""

import functools
import itertools
from collections.abc import Callable, Iterator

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

from ..._claim import VACUOUS, Claim, Effort, Outcome, Profile
from .cases import PAPER, POSITIVE, REPAIR, efforts, tagged
from .weak_cases import Training, tiny_trainings, trainings

_SPEC = "dpspec.definitions._stability"
_LATER = "stops after round 1"
_GROWN = "a tree is attached"
_MOVED = "the output is not the target"
_DEEPEST = "a tree reaches the depth"
_MOST = "each of several leaves has an output"
_LOW_ERROR = "l' covers the points of P"

LEMMA_34 = Training(
    LabelledClass.of([(1,)], labels=20),
    Distribution({(0, 20): 1}),
    {(0, 20): 1},
    Schedule(28, 18, 1),
)


def _widest_and_deepest(profile: Profile) -> Iterator[Training]:
    """Yield runs that keep every member: of three constants, and of a class of level 1."""
    for rows in ([(1,), (2,), (3,)], [(1, 1), (1, 3), (3, 1)]):
        yield Training(
            LabelledClass.of(rows), Distribution({(0, 2): 1}), {(0, 2): 1}, Schedule(54, 18, 1)
        )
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
    return tagged({_LATER: run.stopping_round > 1, _GROWN: run.trees[-1].depth})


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


def _an_output_is_within_2(case: Training, run: Reduction) -> Outcome:
    return _an_output_is_near_the_target(case, run, radius=2)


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
_CAVEATS = {
    "lemma-13": "No case comes near the distance 5, or needs the last 1 of the error.",
    "lemma-32": "No case reaches this depth. lemma-35-sharpened tests one that is reached.",
    "lemma-34-repaired": "No case comes near the distance 5: the largest seen is 1.",
    "lemma-34-sharpened": "No case reaches the distance 2: the largest seen is 1.",
    "lemma-35": "No case comes near this bound. lemma-35-sharpened tests one that is reached.",
}

CLAIMS = [
    Claim(
        id="lemma-34",
        statement=f"If a member has empirical error at most a_1 - d D, {_NEAR.format(5)}",
        source=f"{PAPER}, Lemma 34",
        expected="refuted",
        check=_on_runs(_an_output_is_near_the_target, spare=0),
        stored=[LEMMA_34],
        listed=functools.partial(tiny_trainings, spare=0),
        generated=trainings(spare=0),
        code=[f"{_SPEC}.reduce_tree_reg"],
    ),
    *(
        Claim(
            id=name,
            statement=statement,
            source=source,
            check=_on_runs(check),
            listed=tiny_trainings,
            generated=trainings(),
            code=[f"{_SPEC}.{code}"],
            caveat=_CAVEATS.get(name, ""),
            **efforts(*tags, least=5),
        )
        for name, source, statement, check, code, tags in [
            (
                "lemma-13",
                f"{PAPER}, Lemma 13, with the premise of Lemma 31",
                f"{_PREMISE}, then on a good dataset some output is within 5 of one of d + 1 "
                "targets that depend only on F and P; and if P has at most l' points, every "
                "output has error at most a_1 - D/2 + 1.",
                _outputs_are_stable_and_accurate,
                "is_weakly_stable",
                [_LOW_ERROR],
            ),
            (
                "lemma-31",
                f"{PAPER}, Lemma 31",
                f"{_PREMISE}, ReduceTreeReg does not fail, and at its last round t a best leaf has "
                "G(a_t - D, v) l_t-irreducible and of the dimension of G(a_t, v).",
                _a_best_leaf_is_steady,
                "reduce_tree_reg",
                [_LATER, _GROWN],
            ),
            (
                "lemma-32",
                f"{PAPER}, Lemma 32",
                "The tree at the start of round t of ReduceTreeReg has depth at most l_t - l'.",
                _trees_are_shallow,
                "reduce_tree_reg",
                [],
            ),
            (
                "lemma-33",
                f"{PAPER}, Lemma 33, with the premise of Lemma 31, which its proof uses",
                f"{_PREMISE}, then on a good dataset the set M of the stopping round is nonempty.",
                _a_target_exists,
                "target_classes",
                [_LATER, _GROWN],
            ),
            (
                "lemma-34-repaired",
                REPAIR,
                f"{_PREMISE}, {_NEAR.format(5)}",
                _an_output_is_near_the_target,
                "target_classes",
                [_LATER, _GROWN, POSITIVE],
            ),
            (
                "lemma-34-sharpened",
                REPAIR,
                f"{_PREMISE}, {_NEAR.format(2)}",
                _an_output_is_within_2,
                "target_classes",
                [_LATER, _GROWN, POSITIVE],
            ),
            (
                "lemma-35",
                f"{PAPER}, Lemma 35",
                "ReduceTreeReg has at most K^(l' 2^(d + 1)) outputs.",
                _outputs_are_few,
                "reduce_tree_reg",
                [],
            ),
        ]
    ),
    Claim(
        id="lemma-35-sharpened",
        statement="If ReduceTreeReg stops in round t, its tree has a depth m <= l_t - 2 l', and "
        "its outputs come from at most K^m pairwise disjoint classes.",
        source=REPAIR,
        check=_on_runs(_outputs_are_as_few_as_leaves),
        listed=_widest_and_deepest,
        generated=trainings(),
        code=[f"{_SPEC}.reduce_tree_reg"],
        quick=Effort(generated=20, nontrivial=20, tagged={_DEEPEST: 1, _MOST: 1}),
        thorough=Effort(generated=400, nontrivial=200, tagged={_DEEPEST: 1, _MOST: 1}),
    ),
]

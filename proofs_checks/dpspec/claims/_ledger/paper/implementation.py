"""Level, SOA, trees and ReduceTreeReg as implemented, against the literal specification."""

import itertools
from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from functools import partial

import attrs
from hypothesis import strategies as st

from dpspec import dimension as fast
from dpspec import learning
from dpspec.definitions import LabelledClass
from dpspec.definitions._reducing_trees import decompose, shallowest_tree
from dpspec.definitions._stability import is_weakly_stable, reduce_tree_reg, target_classes
from dpspec.dimension._irreducibility.levels import LabelClass

from ..._claim import VACUOUS, Claim, Outcome, Profile, efforts, tagged
from ...strategies import structured_classes
from ...strategies._labelled import spikes
from .cases import CLASSES, REPAIR, SPEC, if_irreducible, tiny_classes
from .irreducibility import tilted_ties
from .trees import ClassAndLevels, levelled, tiny_levelled
from .weak_stability import LATER, Training, tiny_trainings, trainings

_FAST = "dpspec.dimension"
_HIGH = "level 3 or more"


def _high_levels(profile: Profile) -> Iterator[LabelledClass]:
    """Yield classes whose levels are found by counting, and some that only look like them."""
    yield from tilted_ties(profile)
    # Of the two top labels at point 0, the one with more members has the lower level.
    crowded = [(1, jitter, *row) for jitter in (1, 2) for row in spikes(5)[:3]]
    yield LabelledClass.of(crowded + [(2, 1, *row) for row in spikes(5)])
    for count, shared in itertools.product(range(4, 9), (1, 2, 3)):
        yield LabelledClass.of(spikes(count))
        yield LabelledClass.of(
            (*row, 3 if at < shared else 1) for at, row in enumerate(spikes(count))
        )
        yield LabelledClass.of(f + g for f in spikes(min(count, 5)) for g in spikes(shared + 2))


def _listed(profile: Profile) -> Iterator[LabelledClass]:
    return itertools.chain(tiny_classes(profile), dict.fromkeys(_high_levels(profile)))


def _level_matches(g: LabelledClass) -> Outcome:
    depths = range(int(min(g.level, g.points)) + 2)
    answers = all(fast.is_irreducible(g, depth) == g.is_irreducible(depth) for depth in depths)
    note = f"The level is {g.level}; the implementation says {fast.level(g)}."
    holds = answers and fast.level(g) == g.level
    return Outcome(holds, nontrivial=g.dimension > 0, tags=tagged({_HIGH: g.level >= 3}), note=note)


def _soa_matches(g: LabelledClass) -> Outcome:
    space = LabelClass(g)
    found = fast.soa(g), space.soa(space.everything)
    note = f"The two SOAs are {g.soa, g.least_soa}; the implementation says {found}."
    tags = tagged({"the two differ": g.soa != g.least_soa})
    return Outcome(found == (g.soa, g.least_soa), nontrivial=len(g) > 1, tags=tags, note=note)


def _trees_match(case: ClassAndLevels) -> Outcome:
    g, levels = case
    reducing = shallowest_tree(g, g.points) if g.dimension else None
    holds = fast.reducing_tree(g, labels=g.labels) == reducing
    holds &= fast.decompose(g, levels, labels=g.labels) == decompose(g, levels)
    return Outcome(holds, nontrivial=g.dimension > 0, tags=tagged({"level above 0": g.level > 0}))


def _run(case: Training) -> learning.Candidates:
    first, step, lprime = attrs.astuple(case.schedule)
    examples = list(Counter(case.dataset).elements())
    return learning.reduce_tree_reg(case.F, examples, threshold=first, step=step, level=lprime)


def _runs_match(case: Training) -> Outcome:
    literal = reduce_tree_reg(case.F, case.sample, case.schedule)
    expected = learning.Candidates(
        literal.stopping_round if literal else None,
        tuple(sorted({g.least_soa for g in literal.outputs})) if literal else (),
    )
    tags = tagged({LATER: (expected.round or 0) > 1, "fails": not literal})
    note = f"The literal run gives {expected}, and the implementation {_run(case)}."
    return Outcome(_run(case) == expected, nontrivial=len(case.F) > 1, tags=tags, note=note)


def _lowered(case: Training, thirds: int) -> Training:
    """Lower a_1 by some thirds of D, so that the premises may fail and errors meet thresholds."""
    first = case.schedule.first - Fraction(thirds, 3) * case.schedule.step
    return case._replace(schedule=attrs.evolve(case.schedule, first=first))


def _tiny_runs(profile: Profile) -> Iterator[Training]:
    return (_lowered(case, thirds) for case in tiny_trainings(profile) for thirds in (0, 1, 2, 7))


def _is_weakly_stable(case: Training) -> Outcome:
    if not case.is_good() or not case.has_member_within(case.F.dimension + 1):
        return VACUOUS
    run = _run(case)
    targets = target_classes(case.F, case.P, case.schedule, run.round) if run.round else []
    near = (is_weakly_stable(run.hypotheses, target.least_soa, radius=2) for target in targets)
    tags = tagged({LATER: run.round != 1})
    return Outcome(bool(targets) and all(near), nontrivial=case.F.dimension > 0, tags=tags)


_matches_spec = partial(Claim, source=SPEC, listed=_listed)

CLAIMS = [
    _matches_spec(
        id="level-matches-spec",
        statement="The implemented level and test of l-irreducibility agree with Definition 9.",
        check=_level_matches,
        generated=CLASSES | structured_classes(max_size=20),
        code=[f"{_FAST}.level", f"{_FAST}.is_irreducible"],
        **efforts(_HIGH, quick=60, thorough=1000),
    ),
    _matches_spec(
        id="soa-matches-spec",
        statement="The implemented SOA is that of Definition 11, and the learner's cheaper one is "
        "the smaller top label.",
        check=if_irreducible(_soa_matches),
        generated=CLASSES,
        code=[f"{_FAST}.soa"],
        **efforts("the two differ"),
    ),
    _matches_spec(
        id="decomposition-matches-spec",
        statement="The implemented reducing trees and decompositions are the literal ones.",
        check=_trees_match,
        listed=tiny_levelled,
        generated=levelled(),
        code=[f"{_FAST}.reducing_tree", f"{_FAST}.decompose"],
        **efforts("level above 0"),
    ),
    _matches_spec(
        id="reduce-tree-reg-matches-spec",
        statement="The implemented ReduceTreeReg stops in the round of Algorithm 3 and outputs the "
        "SOAs of its classes, or fails when it does.",
        check=_runs_match,
        listed=_tiny_runs,
        generated=st.builds(_lowered, trainings(), st.sampled_from([0, 0, 1, 2, 4, 7])),
        code=["dpspec.learning.reduce_tree_reg"],
        **efforts(LATER, "fails", quick=80, thorough=800),
    ),
    Claim(
        id="weak-stability-implemented",
        statement="Lemma 34 as repaired and sharpened holds of the implemented ReduceTreeReg, "
        "whose SOA is the smaller top label.",
        source=REPAIR,
        caveat="No case reaches the distance 2: the largest seen is 1.",
        check=_is_weakly_stable,
        listed=tiny_trainings,
        generated=trainings(),
        code=["dpspec.learning.reduce_tree_reg"],
        **efforts(LATER),
    ),
]

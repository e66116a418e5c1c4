"""The traced loss is never below the exact one: by the definition, and by `trace` itself.

The cases are small pipelines on our coins, as code to run and as the definition sees them.
"""

import itertools
import math
from collections.abc import Collection, Hashable, Iterator, Sequence
from fractions import Fraction
from functools import cache, partial
from typing import Any, Literal, TypeAlias

import attrs
from hypothesis import strategies as st

from dpspec.audit import pairs
from dpspec.definitions import Distribution, least_delta
from dpspec.definitions._tracing import Pipeline, Results, TracedPair
from dpspec.exact import Proof, prove
from dpspec.mechanisms import Coins, Exponential, Geometric, RandomisedResponse, SparseSelection
from dpspec.trace import Report, trace

from ..._claim import VACUOUS, Claim, Effort, Outcome, Profile

Flaw: TypeAlias = Literal["output", "branch"]

# `trace` tries 80 random paths of a pair that is named in both orders. It misses paths that are
# this likely with a chance of one in 10^10.
_LIKELY = Fraction(1, 4)
# The claim that `trace` must refuse is this share of the exact ε.
_JUST_BELOW = 0.999
# It stands in for an infinite ε, being far above any finite one that a program has.
_HUGE_EPSILON = 100.0
# A trace's ε is exact at δ = 0, up to floats, and otherwise within this share.
_PRECISION = 0.01


@attrs.frozen
class WeightedChoice:
    """`Coins.choice`, in the shape of a mechanism."""

    def sample(self, weights: Sequence[int], coins: Coins) -> int:
        return coins.choice(weights)

    def distribution(self, weights: Sequence[int]) -> Distribution[int]:
        return Distribution.weighted(enumerate(weights))


@attrs.frozen
class Bernoulli:
    """`Coins.bernoulli`, in the shape of a mechanism."""

    def sample(self, chance: Fraction, coins: Coins) -> int:
        return int(coins.bernoulli(chance))

    def distribution(self, chance: Fraction) -> Distribution[int]:
        return Distribution({1: chance, 0: 1 - chance})


@attrs.frozen
class Stage:
    """A mechanism, and what it is given when the data adds up to 0, 1 and 2."""

    mechanism: Any
    inputs: tuple[Any, ...]


@attrs.frozen
class Program:
    """Stages in turn, on datasets that add up to 0, 1 or 2.

    Each turn has a stage for an even last result and one for an odd one, where None ends the run.
    The output is every result, or only the last. After an even first result, the data reaches a
    flawed program's "output", or a "branch" that ends the run.
    """

    turns: tuple[tuple[Stage | None, Stage | None], ...]
    relation: str = "replace"
    only_last: bool = False
    flaw: Flaw | None = None

    def __call__(self, data: list[int], coins: Coins) -> Hashable:
        total = sum(data)
        results: Results = ()
        while (stage := self._stage(total, results)) is not None:
            results += (stage.mechanism.sample(stage.inputs[total], coins),)
        return self._output(total, results)

    @property
    def neighbours(self) -> list[tuple[list[int], list[int]]]:
        return [([0], [1])] if self.relation == "replace" else [([], [1]), ([1], [1, 1])]

    def proof(self, delta: Fraction) -> Proof:
        """Return what `prove` finds on the neighbours. Its tight ε does not depend on the claim."""
        records, size = ([0, 1], 1) if self.relation == "replace" else ([1], 2)
        return prove(self, records, size, epsilon=1, delta=delta, relation=self.relation)

    def traced_pairs(self) -> list[TracedPair]:
        return [TracedPair(*map(self._pipeline, pair)) for pair in self.neighbours]

    def _pipeline(self, data: list[int]) -> Pipeline:
        total = sum(data)
        return Pipeline(cache(partial(self._step, total)), partial(self._output, total))

    def _step(self, total: int, results: Results) -> Distribution[Hashable] | None:
        stage = self._stage(total, results)
        return None if stage is None else stage.mechanism.distribution(stage.inputs[total])

    def _stage(self, total: int, results: Results) -> Stage | None:
        if len(results) == len(self.turns) or self._shows("branch", total, results):
            return None
        return self.turns[len(results)][_parity(results[-1]) if results else 0]

    def _output(self, total: int, results: Results) -> Hashable:
        return results[-1:] if self.only_last else results, self._shows("output", total, results)

    def _shows(self, flaw: Flaw, total: int, results: Results) -> bool:
        return self.flaw == flaw and total == 1 and bool(results) and not _parity(results[0])


def _parity(result: Hashable) -> int:
    """Sparse selection's None counts as odd."""
    return result % 2 if isinstance(result, int) else 1


def _stages(mechanisms: st.SearchStrategy[Any], inputs: Sequence[Any]) -> st.SearchStrategy[Stage]:
    # Unlike inputs, since a step that the data does not move costs nothing.
    given = st.lists(st.sampled_from(inputs), min_size=3, max_size=3, unique=True)
    return st.builds(Stage, mechanisms, given.map(tuple))


_BASES = st.sampled_from(["3/2", "2", "3"])
_TRIPLES = list(itertools.product(range(1, 4), repeat=3))
_PURE_STAGES = st.one_of(
    # With values inside the bounds, clamping hides nothing, as the tracer assumes.
    _stages(st.builds(Geometric, _BASES, low=st.just(0), high=st.just(2)), range(3)),
    _stages(st.builds(Exponential, _BASES), _TRIPLES),
    _stages(st.builds(RandomisedResponse, _BASES, categories=st.just(3)), range(3)),
    _stages(st.just(WeightedChoice()), _TRIPLES),
    _stages(st.just(Bernoulli()), [Fraction(k, 6) for k in range(1, 6)]),
)
# The second item has one holder or none, so choosing it can give the data away.
_SELECTIONS = _stages(
    st.just(SparseSelection("3", "1/4", 1)),
    [((0,),) * crowd + ((1,),) * rare for crowd in (2, 3) for rare in (0, 1)],
)


@st.composite
def programs(draw: st.DrawFn, *, pure: bool) -> Program:
    """Return up to three turns. If `pure`, every result of a stage is possible on all data."""
    stages = _PURE_STAGES if pure else st.one_of(_PURE_STAGES, _SELECTIONS)
    turns: list[tuple[Stage | None, Stage | None]] = [(first := draw(stages), first)]
    for _ in range(draw(st.sampled_from([1, 1, 2]))):
        stage = draw(stages)
        other = draw(stages) if draw(st.booleans()) else draw(st.sampled_from([stage, None]))
        turns.append((stage, other) if draw(st.booleans()) else (other, stage))
    flaws: list[Flaw | None] = [None] * 6 + ["output", "branch"]
    return Program(
        tuple(turns),
        relation=draw(st.sampled_from(["replace", "add-remove"])),
        only_last=draw(st.sampled_from([False, False, True])),
        flaw=draw(st.sampled_from(flaws)),
    )


_COUNT = Stage(Geometric(2, low=0, high=2), (0, 2, 1))
_MILDER_COUNT = Stage(_COUNT.mechanism, (0, 1, 2))
_VOTE = Stage(Exponential(3), ((1, 1), (1, 3), (2, 1)))
_ANSWER = Stage(RandomisedResponse(2, categories=3), (0, 1, 2))
_TOSS = Stage(Bernoulli(), (Fraction(1, 2), Fraction(2, 3), Fraction(1, 2)))
_SELECT = Stage(SparseSelection(3, "1/4", 1), (((0,),) * 3, ((0,), (0,), (1,)), ()))

# Each mechanism and each flaw, which a few generated programs could miss.
EXAMPLES = [
    Program(((_COUNT, _COUNT), (_VOTE, _TOSS), (_ANSWER, _ANSWER))),
    Program(((_TOSS, _TOSS), (_ANSWER, None)), flaw="output"),
    Program(((_TOSS, _TOSS), (_ANSWER, None)), flaw="branch"),
]
SELECTING = Program(((_SELECT, _SELECT), (_MILDER_COUNT, _COUNT)))
FIXED = Program(((_COUNT, _COUNT), (_VOTE, _VOTE)))


@attrs.frozen
class _ProgramCase:
    program: Program
    delta: Fraction = Fraction(0)
    seed: int = 0


def _is_covered(traced: list[TracedPair]) -> bool:
    return all(pair.is_covered(y) for pair in traced for y in pair.paths())


def _tags(program: Program, traced: list[TracedPair]) -> list[str]:
    if not _is_covered(traced):
        return ["uncovered"]
    return ["adaptive" if any(even != odd for even, odd in program.turns) else "fixed"]


def _ratio_bounds(case: _ProgramCase) -> Outcome:
    """Non-trivial if the exact loss is not 0, and the bound is finite unless there is a flaw."""
    traced, exact = case.program.traced_pairs(), case.program.proof(case.delta).ratio_upper
    bound = max(pair.ratio(y) for pair in traced for y in pair.paths())
    tags = _tags(case.program, traced) + (["tight"] if exact == bound < math.inf else [])
    return Outcome(exact <= bound, nontrivial=exact > 1, tags=tags, note=f"{exact} > {bound}")


def _composition_bounds(case: _ProgramCase, *, dominated: bool = True) -> Outcome:
    """At the exact ε for δ, a composition needs at least δ, so its own ε is no smaller."""
    traced = case.program.traced_pairs()
    paths = [pair.dominating_paths()[:1] if dominated else pair.paths() for pair in traced]
    if not _is_covered(traced) or not all(paths):
        return VACUOUS
    exact = case.program.proof(case.delta).ratio_upper
    if not isinstance(exact, Fraction) or exact == 1:
        return VACUOUS
    needed = max(
        least_delta(*pair.composed(y), ratio=exact)
        for pair, chosen in zip(traced, paths, strict=True)
        for y in chosen
    )
    note = f"at e^ε = {exact} the outputs need δ = {case.delta}, and no path over {needed}"
    return Outcome(needed >= case.delta, tags=_tags(case.program, traced), note=note)


def _is_likely(pair: TracedPair, paths: Collection[Results]) -> bool:
    sides = pair.first, pair.second
    return all(side.paths().expectation(paths.__contains__) >= _LIKELY for side in sides)


def _traced(case: _ProgramCase, epsilon: float) -> Report:
    program, neighbours = case.program, case.program.neighbours
    return trace(
        lambda data: program(data, Coins()),
        pairs([*neighbours, *((second, first) for first, second in neighbours)]),
        epsilon=epsilon,
        delta=case.delta,
        max_seconds=None,
        seed=case.seed,
        confirm=False,
    )


def _trace_finds_the_ratio(case: _ProgramCase) -> Outcome:
    traced = case.program.traced_pairs()
    ratios = [{y: pair.ratio(y) for y in pair.paths()} for pair in traced]
    bound = max(max(each.values()) for each in ratios)
    worst = [{y for y, ratio in each.items() if ratio == bound} for each in ratios]
    if not any(map(_is_likely, traced, worst)):
        return VACUOUS
    exact = case.program.proof(case.delta).epsilon_lower
    if exact == 0:
        return VACUOUS
    report = _traced(case, min(exact, _HUGE_EPSILON) * _JUST_BELOW)
    verdict = "overspent" if _is_covered(traced) else "uncovered"
    holds = report.verdict == verdict and math.isclose(report.epsilon, math.log(bound))
    note = f"prove has ε = {exact}, and the definition {math.log(bound)}.\n{report}"
    return Outcome(holds, tags=_tags(case.program, traced), note=note)


def _trace_finds_the_composition(case: _ProgramCase) -> Outcome:
    traced = case.program.traced_pairs()
    if not _is_covered(traced) or not all(_is_likely(p, p.dominating_paths()) for p in traced):
        return VACUOUS
    exact = case.program.proof(case.delta).epsilon_lower
    if exact == 0:
        return VACUOUS
    report = _traced(case, min(exact, _HUGE_EPSILON) * _JUST_BELOW)
    # Nor is the figure slack: a slightly smaller ε is too small for some path's composition.
    smaller = Fraction(math.exp(min(report.epsilon, _HUGE_EPSILON) * (1 - _PRECISION)))
    is_reached = any(
        least_delta(*pair.composed(y), ratio=smaller) > case.delta
        for pair in traced
        for y in pair.paths()
    )
    holds = report.verdict == "overspent" and report.epsilon >= exact * (1 - _PRECISION)
    note = f"prove has ε = {exact}.\n{report}"
    return Outcome(holds and is_reached, tags=_tags(case.program, traced), note=note)


def _with_delta(_: Profile) -> list[_ProgramCase]:
    """The larger δ pays for the rare item of a selection, and the smaller does not."""
    small, large = Fraction(1, 1009), Fraction(100, 1009)
    return [
        _ProgramCase(SELECTING, small),
        _ProgramCase(SELECTING, large),
        _ProgramCase(FIXED, large),
    ]


def _two_tosses(_: Profile) -> Iterator[_ProgramCase]:
    """Yield every way, from a few coins, for a first toss to pick the coin of the second."""
    chances = [Fraction(1, 20), Fraction(1, 4), Fraction(3, 4)]
    coins = [Stage(Bernoulli(), both) for both in itertools.permutations(chances, 2)]
    for first, even, odd in itertools.product(coins, repeat=3):
        for delta in (Fraction(1, 20), Fraction(1, 5)):
            yield _ProgramCase(Program(((first, first), (even, odd))), delta)


_SEEDS = st.integers(0, 2**32)
# No probability of a program has these prime denominators, so none is equal to δ.
_DELTAS = st.sampled_from([Fraction(100, 1009), Fraction(10, 1013), Fraction(200, 1019)])
_TRACED_PAIR = "dpspec.definitions._tracing.TracedPair"

_own = partial(Claim, source="This project")
_on_examples = partial(_own, listed=lambda _: map(_ProgramCase, EXAMPLES))

CLAIMS = [
    _on_examples(
        id="tracing-pure",
        statement="At δ = 0, the largest traced loss over pairs and paths is at least the exact ε.",
        check=_ratio_bounds,
        generated=st.builds(_ProgramCase, programs(pure=True)),
        quick=Effort(generated=20, nontrivial=12, tagged={"adaptive": 2, "tight": 2}),
        thorough=Effort(
            generated=300, nontrivial=200, tagged={"adaptive": 50, "tight": 40, "uncovered": 20}
        ),
        code=[f"{_TRACED_PAIR}.ratio"],
    ),
    _own(
        id="tracing-approximate",
        statement=(
            "If every path is covered and one dominates, its steps compose at δ to at least the "
            "exact ε."
        ),
        source="Zhu, Dong and Wang (2022)",
        check=_composition_bounds,
        listed=_with_delta,
        generated=st.builds(_ProgramCase, programs(pure=False), _DELTAS),
        quick=Effort(generated=20, nontrivial=4, tagged={"adaptive": 1}),
        thorough=Effort(generated=300, nontrivial=80, tagged={"adaptive": 30}),
        code=[f"{_TRACED_PAIR}.composed", f"{_TRACED_PAIR}.dominating_paths"],
    ),
    _own(
        id="false-tracing-any-path",
        statement="If every path is covered, one's steps compose at δ to at least the exact ε.",
        expected="refuted",
        check=partial(_composition_bounds, dominated=False),
        listed=_two_tosses,
        code=[f"{_TRACED_PAIR}.composed"],
    ),
    _on_examples(
        id="tracer-pure",
        statement=(
            "At δ = 0, `trace` refuses a claim just below the exact ε, and reports the largest "
            "traced loss, if its paths are not rare."
        ),
        check=_trace_finds_the_ratio,
        generated=st.builds(_ProgramCase, programs(pure=True), seed=_SEEDS),
        quick=Effort(generated=6, nontrivial=4, tagged={"adaptive": 1, "uncovered": 2}),
        thorough=Effort(generated=100, nontrivial=50, tagged={"adaptive": 15, "uncovered": 5}),
        code=["dpspec.trace.trace"],
    ),
    _own(
        id="tracer-approximate",
        statement=(
            "At δ > 0, `trace` refuses a claim just below the exact ε, and reports no more than "
            "a path composes to, if paths that dominate are not rare."
        ),
        check=_trace_finds_the_composition,
        listed=_with_delta,
        generated=st.builds(_ProgramCase, programs(pure=False), _DELTAS, _SEEDS),
        quick=Effort(generated=6, nontrivial=3, tagged={"adaptive": 2}),
        thorough=Effort(generated=120, nontrivial=20, tagged={"adaptive": 6}),
        code=["dpspec.trace.trace"],
    ),
]

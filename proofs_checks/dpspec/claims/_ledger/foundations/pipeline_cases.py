"""Small pipelines on our coins and mechanisms, as code to run and as the definition sees them."""

import itertools
from collections.abc import Hashable, Sequence
from fractions import Fraction
from functools import cache, partial
from typing import Any, Literal, TypeAlias

import attrs
from hypothesis import strategies as st

from dpspec.definitions import Distribution
from dpspec.definitions._tracing import Pipeline, Results, TracedPair
from dpspec.exact import Proof, prove
from dpspec.mechanisms import Coins, Exponential, Geometric, RandomisedResponse, SparseSelection

Flaw: TypeAlias = Literal["output", "branch"]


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

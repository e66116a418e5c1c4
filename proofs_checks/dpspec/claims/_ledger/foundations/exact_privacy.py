"""Definition 3, and proofs by enumeration that each mechanism's sampler meets it."""

import itertools
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

import attrs
from hypothesis import strategies as st

from dpspec.definitions import Distribution, least_delta
from dpspec.exact import prove
from dpspec.exact._exploration import Exploration
from dpspec.exact._paths import DEFAULT_LEFTOVER, Runner
from dpspec.mechanisms import Coins, Exponential, Geometric, RandomisedResponse, SparseSelection
from dpspec.mechanisms._exponential import sample_by_rejection

from ... import strategies
from ..._claim import VACUOUS, Claim, Effort, Outcome, Profile, only_listed

_OUTPUTS = range(4)


class _Outputs(NamedTuple):
    P: Distribution[int]
    Q: Distribution[int]
    ratio: Fraction


def _worst_event(case: _Outputs) -> Outcome:
    events = (set(e) for k in range(5) for e in itertools.combinations(_OUTPUTS, k))
    worst = max(
        p.expectation(event.__contains__) - case.ratio * q.expectation(event.__contains__)
        for event in events
        for p, q in ((case.P, case.Q), (case.Q, case.P))
    )
    return Outcome(worst == least_delta(case.P, case.Q, ratio=case.ratio), nontrivial=0 < worst < 1)


@attrs.frozen
class _Instance:
    """A calibrated mechanism, the statistic of the data that it is given, and a small domain."""

    mechanism: Any
    epsilon: Fraction
    records: Sequence[Any]
    size: int
    statistic: Callable[[list[Any]], Any] = attrs.field(repr=False)
    relation: str = "replace"
    delta: Fraction = Fraction(0)


def enumerated(
    sample: Callable[[Coins], Hashable],
    budgets: Iterable[int] = (20_000,),
    leftover: Fraction = DEFAULT_LEFTOVER,
) -> tuple[dict[Hashable, Fraction], Fraction]:
    """Return the mass found on each output by following the coins, and the mass left over.

    It tries each of the `budgets` of tosses in turn, until at most `leftover` is left.
    """
    exploration = Exploration(Runner(lambda _, coins: sample(coins), leftover=leftover), list)
    for tosses in budgets:
        if not exploration.is_settled(leftover):
            exploration.advance(tosses, lambda: False)
    law = exploration.law()
    found = {exploration.outputs[key]: Fraction(m, law.scale) for key, m in law.masses.items()}
    return found, law.leftover_mass


def _is_private(case: _Instance) -> Outcome:
    """Non-trivial if the claim is not slack: the tight ε is at least 45% of it."""
    for data in itertools.product(case.records, repeat=case.size):
        given = case.statistic(list(data))
        found, _ = enumerated(partial(case.mechanism.sample, given))
        if found != dict(case.mechanism.distribution(given).items()):
            return Outcome(False, note=f"on {given} the sampler is not the stated distribution")
    proof = prove(
        lambda data, coins: case.mechanism.sample(case.statistic(data), coins),
        case.records,
        case.size,
        epsilon=case.epsilon,
        delta=case.delta,
        relation=case.relation,
    )
    tight = proof.epsilon_lower >= case.epsilon * Fraction(9, 20)
    return Outcome(proof.verdict == "proved", nontrivial=tight, note=str(proof))


def _epsilons(profile: Profile) -> Iterable[Fraction]:
    more = ["1/100", "1/2", "2", "8"] if profile == "thorough" else []
    return map(Fraction, ["1/10", "1", "3", *more])


def _responses(profile: Profile) -> Iterator[_Instance]:
    for epsilon, k in itertools.product(_epsilons(profile), (2, 3, 5)):
        mechanism = RandomisedResponse.calibrated(epsilon, categories=k)
        yield _Instance(mechanism, epsilon, range(k), 1, sum)


def _sums(profile: Profile) -> Iterator[_Instance]:
    cases = itertools.product(_epsilons(profile), (1, 2), ("replace", "add-remove"))
    for epsilon, most, relation in cases:
        mechanism = Geometric.calibrated(epsilon, sensitivity=most, low=1, high=5)
        yield _Instance(mechanism, epsilon, range(most + 1), 3, sum, relation)


def _scores(profile: Profile) -> Iterator[_Instance]:
    for epsilon, most in itertools.product(_epsilons(profile), (1, 2)):
        mechanism = Exponential.calibrated(epsilon, sensitivity=most)
        yield _Instance(mechanism, epsilon, range(3), 3, partial(_times, most), "linf")


def _times(factor: int, values: list[int]) -> list[int]:
    return [factor * value for value in values]


def _selections(profile: Profile) -> Iterator[_Instance]:
    for epsilon, delta in itertools.product(_epsilons(profile), map(Fraction, ("1/2", "1/1000"))):
        single = SparseSelection.calibrated(epsilon, delta, 1)
        yield _Instance(single, epsilon, [(), (0,), (1,)], 4, list, delta=delta)
        # Alone, so few users test only δ. Beside a crowd at the threshold they test ε.
        crowd = [(0,), (1,)] * single.threshold + [(1,)]
        yield _Instance(single, epsilon, [(), (0,), (1,)], 1, crowd.__add__, delta=delta)
        double = SparseSelection.calibrated(epsilon, delta, 2)
        yield _Instance(double, epsilon, [(), (0,), (0, 1), (2, 3)], 2, list, delta=delta)


class _Scores(NamedTuple):
    base: Fraction
    scores: list[int]


def _rejection_is_exact(case: _Scores) -> Outcome:
    found, leftover = enumerated(partial(sample_by_rejection, *case))
    wanted = Exponential(case.base).distribution(case.scores)
    close = all(0 <= mass - found.get(index, 0) <= leftover for index, mass in wanted.items())
    return Outcome(close, nontrivial=leftover < Fraction(1, 20), note=f"found {found}")


class _Selection(NamedTuple):
    selection: SparseSelection
    sets: list[frozenset[int]]
    beta: Fraction


@st.composite
def _popular(draw: st.DrawFn) -> _Selection:
    size = draw(st.integers(1, 3))
    selection = SparseSelection(draw(st.sampled_from(["3", "2", "3/2"])), "1/4", size)
    kinds = st.tuples(
        st.frozensets(st.integers(0, 5), min_size=1, max_size=size), st.integers(5, 40)
    )
    sets = [
        held
        for held, copies in draw(st.lists(kinds, min_size=2, max_size=4))
        for _ in range(copies)
    ]
    return _Selection(selection, sets, Fraction(1, draw(st.integers(2, 20))))


def _selection_is_accurate(case: _Selection) -> Outcome:
    b, items = case.selection.base, frozenset().union(*case.sets)
    count = {u: sum(u in held for held in case.sets) for u in items}
    # c >= max c - log_b((m s + 1) / β), with both sides raised to the power b.
    least_weight = (
        b ** max(count.values()) * case.beta / (len(case.sets) * case.selection.set_size + 1)
    )
    if least_weight <= b**case.selection.threshold:
        return VACUOUS
    good = {u for u in items if b ** count[u] >= least_weight}
    chance = case.selection.distribution(case.sets).expectation(good.__contains__)
    return Outcome(chance >= 1 - case.beta, nontrivial=good != items)


_private = partial(Claim, check=_is_private, **only_listed(3, 3))
_distributions = strategies.distributions(st.sampled_from(_OUTPUTS), max_size=6)

CLAIMS = [
    Claim(
        id="definition-3",
        statement="The least δ over all events is the sum of max(0, p(o) - e^ε q(o)), either way.",
        source="Definition 3, and the talk",
        check=_worst_event,
        generated=st.builds(
            _Outputs, _distributions, _distributions, st.fractions(1, 4, max_denominator=4)
        ),
        code=["dpspec.definitions.Privacy", "dpspec.definitions.least_delta"],
    ),
    _private(
        id="randomised-response-private",
        statement="Randomised response samples its stated distribution and is (ε, 0)-DP.",
        source="Warner (1965)",
        listed=_responses,
        code=["dpspec.mechanisms.RandomisedResponse"],
    ),
    _private(
        id="geometric-private",
        statement="Clamped geometric noise on a sum samples its distribution and is (ε, 0)-DP.",
        source="Ghosh, Roughgarden and Sundararajan (2009)",
        listed=_sums,
        code=["dpspec.mechanisms.Geometric"],
    ),
    _private(
        id="exponential-private",
        statement="The exponential mechanism samples its stated distribution and is (ε, 0)-DP.",
        source="McSherry and Talwar (2007)",
        listed=_scores,
        code=["dpspec.mechanisms.Exponential"],
    ),
    Claim(
        id="exponential-rejection-exact",
        statement="The sampler for far-apart scores has the exponential mechanism's distribution.",
        source="This project",
        check=_rejection_is_exact,
        listed=lambda _: [
            _Scores(Fraction(base), scores)
            for base, scores in [
                ("3/2", [0, 1]),
                ("2", [0, 3, 5]),
                ("5/4", [9, 0]),
                ("7/3", [1, 0]),
            ]
        ],
        **only_listed(3, 3),
        code=["dpspec.mechanisms.Exponential"],
    ),
    _private(
        id="sparse-selection-private",
        statement="Sparse selection samples its stated distribution and is (ε, δ)-DP.",
        source="Proposition 7, its privacy",
        listed=_selections,
        code=["dpspec.mechanisms.SparseSelection"],
    ),
    Claim(
        id="proposition-7",
        statement=(
            "With probability 1 - β, sparse selection returns an item with "
            "c(u) >= max c - log_b((m s + 1)/β), if that bound exceeds T."
        ),
        source="Proposition 7, its accuracy",
        caveat="It is a union bound, and no case comes near it.",
        check=_selection_is_accurate,
        generated=_popular(),
        quick=Effort(generated=100, nontrivial=8),
        thorough=Effort(generated=1000, nontrivial=80),
        code=["dpspec.mechanisms.SparseSelection"],
    ),
]

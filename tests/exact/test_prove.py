import functools
import itertools
import math
import threading
from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.prove.cases import CASES
from dpspec.definitions import Distribution, InputError, Relation, least_delta
from dpspec.exact import prove
from dpspec.mechanisms import Geometric

HALF = Fraction(1, 2)


def respond(data, coins):
    return [x if coins.bernoulli("3/4") else 1 - x for x in data]


def noisy_sum(data, coins):
    return Geometric(2).sample(sum(data), coins)


def by_rejection(data, coins):
    while (draw := coins.below(4)) == 3:
        pass
    return data[0] if draw else 1 - data[0]


def clamped(centre, base, low, high):
    """The law of centre + z, clamped, where z has weight base^-|z|."""
    law = {k: (base - 1) / (base + 1) / base ** abs(k - centre) for k in range(low + 1, high)}
    tail = base / (base + 1)
    return law | {low: tail / base ** (centre - low), high: tail / base ** (high - centre)}


def law_of_noisy_max(queries):
    laws = [clamped(query, Fraction(3, 2), -1, 3) for query in queries]

    def wins(i, value):
        others = [(j, law) for j, law in enumerate(laws) if j != i]
        losing = [sum(p for k, p in law.items() if k < value + (j > i)) for j, law in others]
        return laws[i][value] * math.prod(losing)

    return {i: sum(wins(i, value) for value in laws[i]) for i in range(len(laws))}


def law_of_sparse_vector(threshold_power, query_power, stops, queries):
    base = Fraction(5, 4) ** query_power
    every = list(itertools.product([False, True], repeat=len(queries)))
    if stops:
        every = {a[: a.index(True) + 1] if True in a else a for a in every}
    law = dict.fromkeys(every, 0)
    for threshold, mass in clamped(1, Fraction(5, 4) ** threshold_power, -12, 14).items():
        gaps = [threshold - query for query in queries]
        above = [base ** (1 - g) / (base + 1) if g > 0 else 1 - base**g / (base + 1) for g in gaps]
        for answers in every:
            pairs = zip(above, answers, strict=False)
            law[answers] += mass * math.prod(p if answer else 1 - p for p, answer in pairs)
    return law


# For the cases without a closed form: their laws, from formulas that toss no coins.
LAWS = {
    "report noisy max": law_of_noisy_max,
    "the same, claiming the unclamped bound": law_of_noisy_max,
    "sparse vector (SVT1)": functools.partial(law_of_sparse_vector, 2, 1, True),
    "SVT4": functools.partial(law_of_sparse_vector, 1, 3, True),
    "SVT6": functools.partial(law_of_sparse_vector, 2, 2, False),
}


@functools.cache
def largest_ratio(law_of):
    laws = {queries: law_of(queries) for queries in itertools.product(range(3), repeat=4)}
    return max(
        laws[one][output] / laws[other][output]
        for one, other in itertools.permutations(laws, 2)
        if all(abs(a - b) <= 1 for a, b in zip(one, other, strict=True))
        for output in laws[one]
    )


@pytest.mark.parametrize(("name", "case"), CASES.items(), ids=CASES)
def test_known_verdicts_and_ratios(name, case):
    proof = case.run()
    assert proof.verdict == case.verdict
    assert proof.ratio_lower == proof.ratio_upper == (case.ratio or largest_ratio(LAWS[name]))
    worst = proof.worst
    assert Relation(case.options.get("relation", "replace")).holds(worst.first, worst.second)
    if worst.second_probability:
        assert worst.first_probability / worst.second_probability == proof.ratio_lower


@settings(max_examples=40)
@given(st.data(), st.sampled_from(list(Relation)), st.fractions(0, HALF, max_denominator=10))
def test_agrees_with_the_definition_on_random_tables(data, relation, delta):
    records = [0, HALF, 1, 2]
    sizes = range(3) if relation == "add-remove" else [2]
    lists = [d for n in sizes for d in itertools.product(records, repeat=n)]
    weights = st.lists(st.integers(0, 4), min_size=3, max_size=3).filter(any)
    table = {d: data.draw(weights) for d in lists}
    laws = {d: Distribution.weighted(enumerate(w)) for d, w in table.items()}

    def needed(ratio):
        pairs = (p for p in itertools.combinations(lists, 2) if relation.holds(*p))
        return max(least_delta(laws[a], laws[b], ratio=ratio) for a, b in pairs)

    def mechanism(data, coins):
        return coins.choice(table[tuple(data)])

    proof = prove(mechanism, records, 2, relation=relation, epsilon="ln(3)", delta=delta)
    assert proof.delta_lower == proof.delta_upper == needed(3)
    assert proof.verdict == ("proved" if needed(3) <= delta else "violation")
    if proof.ratio_upper == math.inf:
        assert needed(10**6) > delta
    else:
        assert needed(proof.ratio_upper) <= delta
        assert proof.ratio_upper == 1 or needed(proof.ratio_upper - Fraction(1, 10**9)) > delta


@pytest.mark.parametrize("relation", list(Relation))
def test_every_pair_of_neighbours_is_compared_once(relation):
    records = [1, 0, HALF, 2]
    lists = [d for n in range(4) for d in itertools.product(records, repeat=n)]
    lists = [d for d in lists if relation == "add-remove" or len(d) == 3]
    proof = prove(lambda data, coins: 0, records, 3, relation=relation, epsilon=0)
    assert proof.pairs == sum(relation.holds(*pair) for pair in itertools.combinations(lists, 2))


def test_a_cut_loop_proves_only_what_the_leftover_allows():
    def verdict(**claim):
        return prove(noisy_sum, [0, 1], 1, **claim).verdict

    assert verdict(epsilon="ln(2)", delta="1e-9") == "proved"
    assert verdict(epsilon="0.69", delta="1e-9") == "violation"
    assert verdict(epsilon=5) == "undecided"


def test_listed_outputs_and_slack_prove_pure_privacy_despite_a_cut():
    def run(**options):
        return prove(by_rejection, [0, 1], 1, **options)

    assert "unseen output" in str(run(epsilon="0.7"))
    proof = run(epsilon="0.7", outputs=[0, 1])
    assert proof.verdict == "proved"
    assert proof.ratio_lower < 2 < proof.ratio_upper
    assert 0 < proof.leftover <= 1e-12
    assert run(epsilon="ln(2)", outputs=[0, 1]).verdict == "undecided"
    assert run(epsilon="0.7", outputs=[0, 1, 2]).verdict == "undecided"
    with pytest.raises(InputError, match="not among the `outputs`"):
        run(epsilon="0.7", outputs=[0])


def test_a_leak_hidden_past_the_cut_is_never_proved():
    def leaks_late(data, coins):
        for _ in range(5000):
            if coins.bernoulli(HALF):
                return coins.below(2)
        return data[0] + 2

    assert prove(leaks_late, [0, 1], 1, epsilon=1).verdict == "undecided"


def test_a_short_unlikely_branch_is_not_cut():
    def leaks_rarely(data, coins):
        return data[0] + 2 if coins.bernoulli("1e-40") else coins.below(2)

    proof = prove(leaks_rarely, [0, 1], 1, epsilon=9)
    assert (proof.verdict, proof.delta_lower) == ("violation", Fraction(1, 10**40))


@pytest.mark.parametrize(
    "outputs",
    [
        (0.0, -0.0),
        (1, True),
        (1, 1.0),
        (1.0, 1 + 0j),
        (Decimal("1.0"), Decimal("1.00")),
        ({"a": 1, "b": 1}, {"b": 1, "a": 1}),
        (set((0, 8)), set((8, 0))),  # noqa: C405  A literal does not fix the order of insertion.
        ([], ()),
    ],
)
def test_outputs_that_are_equal_but_can_be_told_apart_leak(outputs):
    assert prove(lambda data, _: outputs[data[0]], [0, 1], 1, epsilon=9).verdict == "violation"


def test_nan_equals_itself_and_an_exception_is_an_output():
    assert prove(lambda *_: float("nan"), [0, 1], 1, epsilon=0).verdict == "proved"
    proof = prove(lambda data, _: data[0] // data[0], [0, 1], 1, epsilon=9)
    assert proof.verdict == "violation"
    assert "ZeroDivisionError" in str(proof)


def test_the_message_of_an_exception_can_leak():
    def failing(quote):
        def mechanism(data, coins):
            if coins.below(2):
                raise ValueError(f"cannot use {quote(data)}")

        return prove(mechanism, [0, 1], 2, epsilon=9)

    leak = failing(lambda data: data)
    assert (leak.verdict, len(leak.notes)) == ("violation", 1)
    assert "cannot use [" in repr(leak.worst.event)
    assert failing(lambda data: object()).verdict == "proved"


def test_a_mechanism_may_edit_its_input():
    def eats(data, coins):
        return respond([data.pop().pop()], coins)

    assert prove(eats, [[0], [1]], 1, epsilon="ln(3)").verdict == "proved"


@pytest.mark.parametrize("relation", list(Relation))
def test_symmetry_saves_datasets_and_changes_no_bound(relation):
    def mechanism(data, coins):
        return Geometric(2, low=0, high=6).sample(sum(data), coins)

    plain, short = (
        prove(mechanism, [0, 1, 2], 3, relation=relation, epsilon=1, symmetric=symmetric)
        for symmetric in (False, True)
    )
    assert (short.ratio_upper, short.delta_upper) == (plain.ratio_upper, plain.delta_upper)
    assert short.datasets < plain.datasets
    assert "order does not matter" in short.domain


def tosses_for_ever(data, coins):
    while True:
        coins.below(2)


def test_a_budget_ends_in_undecided():
    for mechanism in (tosses_for_ever, lambda data, coins: coins.below(2**80)):
        proof = prove(mechanism, [0, 1], 2, epsilon=1, max_runs=500)
        assert (proof.verdict, proof.epsilon_upper) == ("undecided", math.inf)
    assert prove(respond, [0, 1], 200, epsilon=2, max_runs=50).verdict == "undecided"


def test_a_mechanism_that_never_returns_ends_in_undecided():
    release = threading.Event()
    proof = prove(lambda data, coins: release.wait(), [0, 1], 1, epsilon=1, max_seconds=0.1)
    release.set()
    assert proof.verdict == "undecided"

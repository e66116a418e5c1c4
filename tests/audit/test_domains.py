"""Whatever a domain proposes really is a pair of neighbours inside it."""

import itertools
import math
from fractions import Fraction
from random import Random

import pandas as pd
import pytest
from hypothesis import strategies as st

from dpspec.audit import audit, datasets, pairs, people, vectors
from dpspec.definitions import InputError, Relation
from dpspec.domains import _steering as extremes
from dpspec.domains._steering import extreme_records


def proposals(domain):
    """The data of pairs from every source that the search draws on."""
    random = Random(0)
    found = list(itertools.islice(domain.pairs(random), 200))
    for pair in found[::20]:
        found += [*itertools.islice(domain.moves(pair, random), 60), *domain.shrinks(pair)]
        found += (domain.as_group(pair, 5) or ())[:1]
    for chain in itertools.islice(domain.chains(random), 6):
        steps = [(chain.at(step), chain.at(step + 1)) for step in range(chain.steps)]
        found += [step for step in steps if domain.are_neighbours(*step)]
    assert found
    for first, second in found:
        assert domain.key_of(domain.data(first)) == first
        yield domain.data(first), domain.data(second)


@pytest.mark.parametrize("relation", ["replace", "add-remove"])
@pytest.mark.parametrize(("least", "most"), [(0, 1), (0, 20), (1, 2), (7, 9)])
def test_datasets(relation, least, most):
    odd = st.integers(-9, 99).filter(lambda x: x % 2)
    domain = datasets(odd, relation=relation, min_size=least, max_size=most)
    sizes = set()
    for first, second in proposals(domain):
        assert Relation(relation).holds(first, second)
        assert all(x % 2 and -9 <= x <= 99 for x in first + second)
        sizes |= {len(first), len(second)}
    assert (min(sizes), max(sizes)) == (max(least, relation == "replace"), most)


@pytest.mark.parametrize("relation", ["replace", "add-remove"])
def test_people(relation):
    domain = people(st.integers(0, 5), max_records=3, relation=relation, min_size=1, max_size=6)
    for sides in proposals(domain):
        first, second = (
            {person: [r for p, r in rows if p == person] for person, _ in rows} for rows in sides
        )
        assert sum(first.get(person) != second.get(person) for person in first | second) == 1
        assert abs(len(first) - len(second)) == (relation == "add-remove")
        assert all(len(held) <= 3 for held in [*first.values(), *second.values()])
        assert {len(first), len(second)} <= set(range(1, 7))


@pytest.mark.parametrize("relation", ["l1", "linf"])
@pytest.mark.parametrize("length", [1, 6])
@pytest.mark.parametrize(
    ("low", "high", "integers"),
    [
        (-10, 10, False),
        (0.1, 7.3, False),
        (0, 0.25, False),
        (-0.5, 3.5, True),
        (-1e300, 1e300, False),
    ],
)
def test_vectors(relation, length, low, high, integers):
    domain = vectors(length=length, low=low, high=high, relation=relation, integers=integers)
    for first, second in proposals(domain):
        assert Relation(relation).holds([*map(Fraction, first)], [*map(Fraction, second)])
        assert len(first) == length
        assert all(low <= x <= high and isinstance(x, int) == integers for x in first + second)


@pytest.mark.parametrize(
    ("first", "second"), [("\0\1", "\1\0"), ("\0", "\0"), ("\0", "\0\1"), ("\0" * 4, "\0\0\0\1")]
)
def test_other_datasets_are_no_neighbours(first, second):
    assert not datasets(st.booleans(), max_size=3).are_neighbours(first, second)


def test_floats_a_rounding_error_too_far_apart_are_no_neighbours():
    assert not vectors(length=1).are_neighbours((0.1,), (1.1,))


@pytest.mark.parametrize(
    ("strategy", "allowed", "wanted"),
    [
        (st.floats(), lambda x: True, [0.0, math.inf, -math.inf, 1.7976931348623157e308]),
        (st.floats(0, 1, exclude_min=True), lambda x: 0 < x <= 1, [5e-324, 1.0]),
        (st.floats(0, 1), lambda x: math.copysign(1, x) == 1 and x <= 1, [0.0, 0.5, 1.0]),
        (st.floats(0, 1, allow_subnormal=False), lambda x: x == 0 or 2e-308 < x <= 1, [1.0]),
        (st.integers(0, 2**61), lambda x: 0 <= x <= 2**61, [0, 2**61]),
        (st.integers(max_value=-5), lambda x: x <= -5, [-5, -(2**63)]),
        (st.integers(0, 90), lambda x: 0 <= x <= 90, range(91)),
        (st.lists(st.floats(-1, 1), max_size=6), lambda x: len(x) <= 6, [[], [1.0] * 6]),
    ],
)
def test_extreme_records_reach_the_bounds_and_keep_within_them(strategy, allowed, wanted):
    records = list(extreme_records(strategy, 360, math.inf))
    assert all(map(allowed, records))
    assert [record for record in wanted if record not in records] == []


@pytest.mark.parametrize("method", ["draw_boolean", "draw_integer", "draw_float"])
@pytest.mark.parametrize("change", ["raises", "is passed over"])
def test_a_change_in_hypothesis_ends_the_audit(monkeypatch, method, change):
    if change == "raises":
        monkeypatch.setattr(extremes._Choices, method, lambda self, *_, **limits: limits["renamed"])
    else:
        monkeypatch.delattr(extremes._Choices, method)
    report = audit(lambda data: 0, datasets(st.floats(0, 1)), epsilon=1, max_draws=1000)
    assert report.verdict == "could-not-test"
    assert "cannot steer" in report.cause


def test_a_strategy_may_raise_at_its_extremes():
    records = list(extreme_records(st.floats(0, 1).map(lambda x: 1 / x), 60, math.inf))
    assert 1.0 in records


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: datasets([0, 1]), "no Hypothesis strategy"),
        (lambda: datasets(st.booleans(), relation="l1"), "'replace' or 'add-remove'"),
        (lambda: datasets(st.booleans(), min_size=3, max_size=2), "max_size of 3"),
        (lambda: datasets(st.booleans(), relation="add-remove", min_size=2, max_size=2), "of 3"),
        (lambda: datasets(st.booleans(), min_size=-1), "min_size=-1"),
        (lambda: datasets(st.text(), include="abc"), "no list"),
        (lambda: datasets(st.just(1)), "nothing can replace"),
        (lambda: datasets(st.nothing()), "no records"),
        (lambda: people(st.booleans(), max_records=0), "max_records=0"),
        (lambda: vectors(length=0), "length=0"),
        (lambda: vectors(length=2, low=0.2, high=0.8, integers=True), "no room"),
        (lambda: vectors(length=2, high=math.nan), "not finite"),
        (lambda: pairs([]), "no pair"),
        (lambda: pairs([([0], [0])]), "the same"),
        (lambda: pairs([[0], [0, 1]]), "not a pair"),
        (lambda: pairs([(0, 1)]), "not a dataset"),
        (lambda: pairs([(pd.DataFrame({"x": [0]}), pd.DataFrame({"y": [0]}))]), "same columns"),
        (lambda: datasets(st.booleans(), include=pd.DataFrame({"x": [0]})), "its rows"),
        (lambda: st.booleans(), "no domain"),
    ],
)
def test_a_bad_domain_is_refused_with_the_reason(make, words):
    with pytest.raises(InputError, match=words):
        audit(len, make(), epsilon=1)

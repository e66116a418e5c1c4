"""Distinct records stay distinct, and a saved one is never taken for another."""

import collections
import dataclasses
import datetime
import math
import threading
from decimal import Decimal
from fractions import Fraction

import attrs
import numpy as np
import pandas as pd
import pytest
from hypothesis import strategies as st

from dpspec._values.records import decode, encode
from dpspec.audit import datasets, pairs, people, vectors
from tests.audit.noise import seeded_audit


@dataclasses.dataclass
class Patient:
    smoker: bool
    ill: bool = dataclasses.field(repr=False, compare=False)


@attrs.frozen
class Slotted:
    held: object = attrs.field(repr=False, eq=False)


class Plain:
    def __init__(self, name, held=None):
        self.name, self.held = name, held

    def __repr__(self):
        return f"Plain({self.name})"


class Secretive(Plain):
    def __eq__(self, other):
        return True

    def __getstate__(self):
        return {}


class Text(str):
    __slots__ = ()


def spike(height, dtype=float):
    return np.where(np.arange(3000) == 1500, height, 0).astype(dtype)


def cyclic(held):
    loop = Patient(True, held)
    loop.smoker = loop
    return loop


ALIKE = {
    "hidden field": lambda k: Patient(smoker=True, ill=bool(k)),
    "slots": Slotted,
    "hidden from pickle": lambda k: Secretive("a", k),
    "only the address": lambda k: Plain("a"),
    "a sentinel inside": lambda k: Slotted(Plain("a")),
    "a lock inside": lambda k: Slotted((threading.Lock(), k)),
    "array": spike,
    "complex array": lambda k: spike(k, complex),
    "object array": lambda k: spike(k, object),
    "masked array": lambda k: np.ma.array([1.0], mask=[k]),
    "frame": lambda k: pd.DataFrame({"x": spike(k)}),
    "series": lambda k: pd.Series([1 + k * 1e-12]),
    "nested": lambda k: {"a": [(Slotted(k),)], "b": collections.deque([1])},
    "in a set": lambda k: frozenset([Slotted(k)]),
    "subclass": lambda k: Text("a") if k else "a",
    "signed zero": lambda k: -0.0 if k else 0.0,
    "fold": lambda k: datetime.datetime(2020, 1, 1, fold=k),
    "cyclic": cyclic,
}


def stored(data):
    return decode(encode(data))


@pytest.mark.parametrize("kind", ALIKE)
def test_records_that_look_alike_stay_distinct_and_are_the_users_own(kind):
    one, other = map(ALIKE[kind], (0, 1))
    either = st.booleans().map(lambda second: other if second else one)
    for domain, dataset in [
        (datasets(either), lambda record: [record]),
        (people(either, max_records=2), lambda record: [(0, record)]),
        (pairs([([one], [other])]), lambda record: [record]),
    ]:
        for record in (one, other):
            [row] = domain.data(domain.key_of(dataset(record)))
            assert (row[1] if type(row) is tuple else row) is record


@pytest.mark.parametrize("kind", [Patient, Plain])
def test_a_field_that_no_repr_shows_is_audited(kind):
    domain = datasets(st.builds(kind, st.booleans(), st.booleans()))
    report = seeded_audit(lambda data: sum([*vars(p).values()][1] for p in data), domain)
    assert report.verdict == "violation"


@pytest.mark.parametrize(
    "strategy",
    [
        st.builds(Plain, st.integers(0, 3)),
        st.sampled_from([Plain("a"), Plain("b")]),
        st.tuples(st.builds(Patient, st.booleans(), st.just(True)), st.just(math.nan)),
        st.integers(0, 3).map(lambda k: pd.DataFrame({"x": [k]})),
        st.integers(0, 3).map(lambda k: np.array([k, -math.nan], dtype=np.float32)),
        st.sampled_from([Decimal("1.0"), Fraction(1, 3), datetime.date(2020, 1, 1), 1j]),
        st.datetimes(timezones=st.just(datetime.UTC)),
    ],
)
def test_a_saved_record_is_found_in_a_later_audit(strategy):
    data = datasets(strategy).data("\1\0")
    later = datasets(strategy)
    for saved in (data, stored(data)):
        assert repr(later.data(later.key_of(saved))) == repr(data)


@pytest.mark.parametrize(
    ("strategy", "saved"),
    [
        (st.builds(Patient, st.booleans(), st.booleans()), stored(Patient(True, True))),
        (st.builds(Plain, st.just("a"), st.integers()), stored(Plain("a", 0))),
        (st.sampled_from([Plain("a"), Plain("a")]), stored(Plain("a"))),
        (st.builds(Patient, st.booleans(), st.just(False)), Patient(True, True)),
        (st.sampled_from([Plain("a"), Plain("b")]), Plain("a")),
        (st.integers(0, 1), decode({"$repr": "1"})),
        (st.integers(0, 1), True),
    ],
)
def test_a_saved_record_is_not_taken_for_another(strategy, saved):
    assert datasets(strategy).key_of([saved]) is None


def test_a_stored_address_names_no_record():
    marker = object()
    assert datasets(st.sampled_from([marker, 0])).key_of(stored([marker])) is None


def test_named_pairs_find_a_stored_input_only_if_one_fits():
    domain = pairs([([Plain("a")], [Plain("b", 0)]), ([], [Plain("b", 1)])])
    assert domain.key_of(stored([Plain("a")])) == 0
    assert domain.key_of(stored([Plain("b")])) is None


@pytest.mark.parametrize(
    ("domain", "data"),
    [
        (datasets(st.booleans(), max_size=2), [True] * 3),
        (datasets(st.booleans(), min_size=2), [True]),
        (people(st.booleans(), max_records=2), [(0, True)] * 3),
        (people(st.booleans(), max_records=2), [(0, True), (1, True), (0, True)]),
        (people(st.booleans(), max_records=2), [(False, True)]),
        (people(st.booleans(), max_records=2, max_size=1), [(0, True), (1, True)]),
        (vectors(length=2), [0.0]),
        (vectors(length=1), [11.0]),
        (vectors(length=1, integers=True), [0.5]),
    ],
)
def test_an_input_outside_the_domain_has_no_key(domain, data):
    assert domain.key_of(data) is None


def test_a_saved_person_may_hold_any_known_records():
    domain = people(st.integers(0, 9), max_records=6)
    rows = [(0, record) for record in (3, 1, 4, 1, 5)]
    assert domain.data(domain.key_of(rows)) == rows

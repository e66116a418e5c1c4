"""The search reads the code: its constants as values and sizes, and the lines that it misses."""

import dataclasses
import datetime
import functools
import itertools
import re
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import strategies as st

from dpspec.audit import datasets, people, tables, vectors
from dpspec.domains._constants import Constant
from dpspec.domains._for_tracing import for_tracing
from tests.trace.tracing import searched, traced

rng = np.random.default_rng()
CODES = [f"c{number}" for number in range(3000)]
WEIGHTS = dict.fromkeys(range(5000), 1) | {3141: 2}
UNKNOWN = 77_777


def added(strategy, **sizes):
    return datasets(strategy, relation="add-remove", **sizes)


def doubling(is_doubled):
    return lambda rows: sum(1 + bool(is_doubled(row)) for row in rows) + rng.laplace()


@dataclasses.dataclass
class Settings:
    sentinel: int

    def matches(self, value):
        return value == self.sentinel


WIDE = st.integers(0, 10**7)
MAGIC = {
    "a literal": (WIDE, lambda x: x == 123_457),
    "a global": (WIDE, lambda x: x == UNKNOWN),
    "an attribute": (WIDE, Settings(654_321).matches),
    "a partial": (WIDE, functools.partial(lambda wanted, x: x == wanted, 424_243)),
    "a narrow band": (st.floats(0, 1e6), lambda x: 5123.5 < x < 5123.6),
    "a lookup": (st.integers(0, 4999), lambda x: WEIGHTS[x] > 1),
    "one of many": (st.sampled_from(CODES), lambda x: x == "c1234"),
    "two words": (st.text(), lambda x: "fever" in x and "rash" in x),
    "a pattern": (st.text(), lambda x: re.search(r"\d{3}-\d{4}", x)),
    "a query": (WIDE, lambda x: eval("amount == 250071", {"amount": x})),
    "a length": (st.text(), lambda x: len(x) > 700),
    "a date": (st.dates(), lambda x: x == datetime.date(2031, 7, 19)),
    "a date in text": (st.datetimes(), lambda x: x.date().isoformat() == "2031-07-19"),
    "a built code": (
        st.builds("{}{}".format, st.sampled_from("ABCDEF"), WIDE),
        lambda x: x == "D5081",
    ),
    "two fields": (st.tuples(WIDE, st.none() | WIDE), lambda x: x[0] == 1801 and x[1] == 707),
}


@pytest.mark.parametrize("name", MAGIC)
def test_the_codes_constants_are_tried_as_values(name):
    strategy, is_doubled = MAGIC[name]
    report = searched(doubling(is_doubled), added(strategy, max_size=2))
    assert (report.verdict, report.epsilon) == ("overspent", pytest.approx(2))
    again = searched(doubling(is_doubled), added(strategy, max_size=2), witnesses=[report.pair])
    assert again.verdict == "overspent"


@pytest.mark.parametrize(
    "strategy", [st.integers(0, 100), WIDE.filter(lambda x: x % 2 == 0), WIDE.map(lambda x: -x)]
)
def test_a_constant_that_the_strategy_cannot_give_is_not_tried(strategy):
    report = searched(doubling(lambda x: x == UNKNOWN), added(strategy, max_size=2))
    assert report.verdict == "within-claim"


@pytest.mark.parametrize(
    "columns",
    [
        {"age": WIDE, "zip": WIDE, "job": WIDE},
        pd.DataFrame({"age": [0, 10**7], "zip": [0, 10**7], "job": [0, 10**7]}),
    ],
    ids=["strategies", "sample"],
)
def test_constants_are_tried_together_in_a_table(columns):
    def release(table):
        twice = (table.age == 1801) & (table["zip"] == 10463) & (table.job > 70) & (table.job < 72)
        return len(table) + twice.sum() + rng.laplace()

    report = searched(release, tables(columns, relation="add-remove", max_size=2))
    assert report.pair == ([], [{"age": 1801, "zip": 10463, "job": 71}])


def test_values_that_a_call_works_out_are_tried_too():
    def release(days):
        edges = pd.date_range("2031-01-01", periods=5, freq="QS").date
        counts = [sum(a <= day <= b for day in days) for a, b in itertools.pairwise(edges)]
        return counts + rng.laplace(size=4)

    report = searched(release, added(st.dates(), max_size=2))
    assert (report.verdict, report.pair[1][0].day) == ("overspent", 1)


def test_one_value_is_tried_among_many_that_are_missing():
    def release(table):
        is_empty = len(table) > 100 and table.cost.isna().all()
        return len(table) + rng.laplace(), is_empty and table.cost.size > 0

    columns = {"cost": st.floats(1, 2) | st.none(), "ward": st.sampled_from("ab")}
    assert searched(release, tables(columns, relation="add-remove")).verdict == "uncovered"


@pytest.mark.parametrize("part", [slice(300), slice(-300, None)])
@pytest.mark.parametrize("order", [list, sorted])
def test_a_record_pushes_an_unlike_one_out_at_either_end(order, part):
    def histogram(rows):
        return np.bincount(np.array(order(rows)[part], int), minlength=2) + rng.laplace(size=2)

    report = searched(histogram, added(st.integers(0, 1)))
    assert (report.verdict, report.epsilon) == ("overspent", pytest.approx(2))


@pytest.mark.parametrize("relation", ["add-remove", "replace"])
def test_outliers_are_added_until_they_are_no_longer_dropped(relation):
    def total(rows):
        values = np.array(rows, float)
        if len(values):
            values = values[abs(values - values.mean()) <= 3 * values.std()]
        return values.sum() + rng.laplace()

    report = searched(total, datasets(st.integers(0, 1), relation=relation))
    assert (report.verdict, report.epsilon > 2) == ("overspent", True)


@pytest.mark.parametrize("share", [0.2, 0.9])
def test_gaps_are_added_until_a_column_is_dropped(share):
    def total(frame):
        kept = frame.loc[:, ~(frame.isna().mean() > share)]
        return kept.sum().sum() + rng.laplace()

    domain = tables({"level": st.floats(0.5, 1) | st.none()}, relation="add-remove")
    assert searched(total, domain).verdict == "overspent"


def test_a_new_record_has_the_key_that_many_others_refer_to():
    def managed(frame):
        return frame.manager.isin(frame.employee).sum() + rng.laplace(scale=5)

    domain = tables({"employee": WIDE, "manager": WIDE}, relation="add-remove")
    assert searched(managed, domain).verdict == "overspent"


def test_constants_are_tried_as_the_levels_of_a_vector():
    report = searched(
        lambda v: (v[0] + rng.laplace()) * (1 + (v[0] == 4321)), vectors(length=1, high=10**6)
    )
    assert report.verdict == "uncovered"


SIZES = {
    "a branch": lambda d: len(d) + rng.laplace(scale=1 if len(d) > 1000 else 2),
    "a far branch": lambda d: len(d) + rng.laplace(scale=1 if len(d) > 30_000 else 2),
    "one size": lambda d: len(d) + rng.laplace(scale=1 if len(d) == 333 else 2),
    "a computed limit": lambda d: len(d) + rng.laplace(scale=1 if len(d) ** 0.5 > 35 else 2),
    "a cut": lambda d: np.bincount(d[:500] or [0], minlength=2) + rng.laplace(size=2),
    "four bytes": lambda d: int(np.full(len(d), 7**7, "i4").sum(dtype="i4")) + rng.laplace(0, 7**7),
    "a byte": lambda d: int(np.ones(len(d)).sum().astype(int).astype("i1")) + rng.laplace(),
    "two bytes": lambda d: int(np.ones(len(d), np.int16).sum(dtype=np.int16)) + rng.laplace(),
}


@pytest.mark.parametrize("name", SIZES)
def test_large_datasets_are_tried_unless_the_user_sets_a_size(name):
    bits = st.integers(0, 1)
    assert searched(SIZES[name], added(bits, min_size=1)).verdict in ("overspent", "uncovered")
    small = searched(SIZES[name], added(bits, min_size=1, max_size=20))
    assert (small.verdict, small.largest) == ("within-claim", 20)


@pytest.mark.parametrize("keys", [st.integers(1, 10**6), st.text()], ids=["numbers", "texts"])
def test_more_keys_are_tried_than_the_code_allows_for(keys):
    def release(shops):
        return len(shops) + rng.laplace(scale=1 if len(set(shops)) > 900 else 2)

    assert searched(release, added(keys)).verdict == "uncovered"
    table = tables({"shop": keys}, relation="add-remove")
    assert searched(lambda rows: release(rows.shop), table).verdict == "uncovered"


def test_code_that_is_quadratic_gets_smaller_datasets_and_the_report_says_so():
    def release(data):
        np.subtract.outer(data, data)
        return min(len(data), 150_000) + rng.laplace()

    report = searched(release, added(st.floats(0, 1)))
    assert report.verdict == "within-claim" and 256 < report.largest < 3000
    assert "mentions 150,000" in report.not_covered[-1]


def test_rounding_in_a_long_sum_of_single_floats_is_no_excess():
    def release(data):
        return float(np.full(len(data), 0.3, np.float32).sum()) + rng.laplace(scale=0.30001)

    assert searched(release, added(st.booleans())).verdict == "within-claim"


def test_an_exponential_that_overflows_on_large_data_is_a_warning():
    def release(data):
        weights = np.exp(np.array([len(data), 0]) / 2)
        return rng.choice(2, p=weights / weights.sum())

    report = searched(release, added(st.booleans()))
    assert report.verdict == "within-claim" and "too large" in report.warnings[0]
    assert searched(release, added(st.booleans(), max_size=2000)).verdict == "uncovered"


PEOPLE = {
    "people": (people(st.booleans(), max_records=3), lambda rows: [row[0] for row in rows]),
    "tables": (tables({"x": st.booleans()}, person="id", max_rows_per_person=3), lambda t: t.id),
}


@pytest.mark.parametrize("name", PEOPLE)
def test_the_rows_of_different_people_are_interleaved(name):
    domain, owners = PEOPLE[name]
    report = searched(lambda d: len(list(itertools.groupby(owners(d)))) + rng.laplace(), domain)
    assert report.verdict == "overspent"
    wide = for_tracing(domain, [Constant(1)])
    assert wide.are_neighbours(*map(wide.key_of, report.pair))
    assert searched(lambda d: len(set(owners(d))) + rng.laplace(), domain).verdict == "within-claim"


def with_a_branch(data):
    if hash(tuple(data)) == 0:
        return "never"
    return len(data) + rng.laplace()


def test_a_pass_names_the_lines_that_never_ran():
    [warning] = traced(with_a_branch).warnings
    assert f':{with_a_branch.__code__.co_firstlineno + 2} `return "never"`.' in warning
    assert not traced(lambda data: len(data) + rng.laplace()).warnings


def test_another_tracer_still_sees_every_line_and_is_put_back():
    seen = set()

    def release(data):
        if len(data) < 3:
            size = len(data)
            return add(size)
        return add(len(data))

    def tracer(frame, event, _):
        if frame.f_code is release.__code__:
            seen.add(frame.f_lineno - release.__code__.co_firstlineno)
            return tracer
        return None

    add, outer = (lambda size: size + rng.laplace()), sys.gettrace()
    sys.settrace(tracer)
    try:
        traced(release)
        assert sys.gettrace() is tracer
    finally:
        sys.settrace(outer)
    assert seen == {0, 1, 2, 3, 4}


@pytest.mark.parametrize(("record", "is_skipped"), [(True, False), ("other", True)])
def test_a_pass_says_if_it_skipped_a_saved_pair(record, is_skipped):
    domain = added(st.booleans(), max_size=1)
    report = searched(lambda data: len(data) + rng.laplace(), domain, witnesses=[([], [record])])
    assert (report.verdict, "was skipped" in str(report)) == ("within-claim", is_skipped)

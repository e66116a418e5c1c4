"""Each family of structured pairs finds a planted fault that the search misses without it."""

import itertools
from collections import Counter
from random import Random

import numpy as np
import pytest
from hypothesis import strategies as st

from dpspec.audit import datasets, people
from dpspec.domains import _dataset_pairs
from tests.audit.noise import noisy, seeded_audit

POINTS = st.tuples(st.floats(0, 10), st.floats(0, 10))
GROUPS = "abcdefghij"


def exactly_independent(rows):
    """A branch on an exact score: every cell of the table has the same count."""
    counts = Counter((row["region"], row["smoker"], row["age"] >= 50) for row in rows)
    return 9 * (len(counts) == 12 and len(set(counts.values())) == 1)


def perfect_fit(points):
    """A branch on a residual of zero, once there are enough distinct values to fit a line to."""
    xs, ys = np.array(points).reshape(-1, 2).T
    return 9 * (len(set(xs)) >= 6 and np.ptp(ys) == 0)


def trend(values):
    """Trusts a jump from the first value to the last if all between are distinct and small."""
    between = values[1:-1]
    is_steady = len(set(between)) >= 5 and np.ptp(between) < 10
    return 9 * (is_steady and values[0] > max(between) + 10 and values[-1] < min(between))


def capped_in_each_group(rows):
    """Caps a person's rows in a group, but not their groups: the noise allows for eight."""
    return len({(person, group) for person, (group, amount) in rows if amount > 900}) // 9 * 9


def bins_of_each_person(rows):
    return len({(person, min(int(value), 9)) for person, value in rows}) // 10 * 9


PATIENTS = st.fixed_dictionaries(
    {"region": st.sampled_from("NES"), "smoker": st.booleans(), "age": st.integers(18, 90)}
)
SPENDING = st.tuples(st.sampled_from(GROUPS), st.integers(0, 1000))
PLANTED = [
    ("balanced_tables", exactly_independent, datasets(PATIENTS, max_size=30)),
    ("balanced_tables", exactly_independent, datasets(PATIENTS, relation="add-remove")),
    ("outlier_after_a_line", perfect_fit, datasets(POINTS, relation="add-remove")),
    ("outliers_at_both_ends", trend, datasets(st.floats(0, 100), relation="add-remove")),
    ("outliers_at_both_ends", trend, datasets(st.floats(0, 100))),
    ("varied_persons", capped_in_each_group, people(SPENDING, max_records=10, max_size=1)),
    ("varied_persons", bins_of_each_person, people(st.floats(0, 10), max_records=10, max_size=1)),
]


@pytest.mark.parametrize(("family", "statistic", "domain"), PLANTED)
def test_a_fault_that_needs_structure(monkeypatch, family, statistic, domain):
    def verdict():
        return seeded_audit(noisy(statistic), domain, batched=True, max_draws=100_000).verdict

    assert verdict() == "violation"
    monkeypatch.setattr(_dataset_pairs, family, lambda *_: iter(()))
    assert verdict() == "none-found"


def proposed(domain):
    return [
        domain.data(key) for pair in itertools.islice(domain.pairs(Random(0)), 400) for key in pair
    ]


@pytest.mark.parametrize("relation", ["replace", "add-remove"])
def test_filters_hold_in_every_structure(relation):
    records = POINTS.filter(lambda point: point[0] < point[1])
    for data in proposed(datasets(records, relation=relation)):
        assert all(0 <= x < y <= 10 for x, y in data)
    for rows in proposed(people(records, max_records=7, relation=relation)):
        assert all(0 <= x < y <= 10 for _, (x, y) in rows)
        assert max(Counter(person for person, _ in rows).values(), default=0) <= 7


def test_an_optional_field_does_not_unbalance_the_fields_after_it():
    amounts = st.floats(0, 1) | st.none()
    domain = datasets(st.tuples(amounts, st.sampled_from("abc")), max_size=18)
    table = set(itertools.product([0.0, 1.0, None], "abc"))
    assert table in map(set, proposed(domain))

"""The counts that steer the search describe the event that would be tested."""

import numpy as np
import pytest

from dpspec._claim.claim import PrivacyClaim
from dpspec._values.outputs import snapshot
from dpspec.audit._report.event_words import event_words
from dpspec.audit._sampling.table import aligned, joined
from dpspec.audit._sampling.tabulation import tabulate, tabulate_array
from dpspec.audit._search.events.choice import Objective
from dpspec.audit._search.events.scan import scan

AIM = Objective(PrivacyClaim(0.1), 10**6, 2.0)

SAMPLERS = {
    "reals": lambda rng, shift, n: rng.laplace(shift, 1, (n, 3)),
    "bits": lambda rng, shift, n: rng.random((n, 16)) < 0.5 + shift / 10,
    "integers": lambda rng, shift, n: rng.poisson(3000 + 30 * shift, n),
    "specials": lambda rng, shift, n: np.where(
        rng.random((n, 2)) < 0.3 + shift / 10,
        rng.choice([np.nan, np.inf, -np.inf, 1.7e308, 0.1], (n, 2)),
        rng.normal(size=(n, 2)),
    ),
}


def found(first, second):
    return scan(first, second, AIM, np.random.default_rng(0), float_bits=True)


@pytest.mark.parametrize("kind", SAMPLERS)
@pytest.mark.parametrize("shift", [0, 1])
def test_an_event_does_about_as_well_on_fresh_draws_as_promised(kind, shift):
    rng = np.random.default_rng(1)

    def tables():
        return [tabulate_array(SAMPLERS[kind](rng, side, 40_000)) for side in (0, shift)]

    find = found(*tables())[0].tightest
    first, second = (
        find.event.hits(table).sum() for table in tables()[:: -1 if find.swapped else 1]
    )
    promised = find.margin + 0.1
    assert (promised > 0.1) == (shift == 1)
    assert np.log((first + 1) / (second + 1)) > promised - 3 * find.error


@pytest.mark.parametrize(
    ("first", "second", "words"),
    [
        ([None, 0], [0, 0], "output is None"),
        (["yes", "no"], ["no", "no"], "output is 'yes'"),
        ([{"a", "b"}, {"c", "b"}], [{"c", "b"}, {"c", "b"}], "'a' in output"),
        ([np.inf, 0], [0, 0], "output is inf"),
        ([(0, 5), (0, 1)], [(0, 1), (0, 1)], "output[1] is 5"),
    ],
)
def test_a_simple_event_is_said_simply(first, second, words):
    tables = [tabulate([snapshot(output) for output in side * 50]) for side in (first, second)]
    find = found(*tables)[0].surest
    assert [find.event.hits(table).sum() for table in aligned(tables)] == [50, 0]
    assert event_words(find.event, joined(tables)) == words


def test_a_cut_across_orders_of_magnitude_leaves_both_sides_room():
    rng = np.random.default_rng(0)
    wide, narrow = (tabulate_array(rng.laplace(0, scale, 16)) for scale in (1e10, 1))
    event = found(wide, narrow)[0].surest.event
    hits = [event.hits(tabulate_array(rng.laplace(0, scale, 1000))).sum() for scale in (1e10, 1)]
    assert sorted(hits) == [0, 1000]


def test_a_gap_between_huge_integers_is_told_without_their_remainders():
    rng = np.random.default_rng(0)
    for _ in range(20):
        huge = [int(value) for value in rng.integers(2**60, 2**62, 140)]
        # The few huge outputs on the first input lie among those on the second.
        sides = [0] * 60 + huge[:4], [2**55, *huge[4:67]]
        tables = [tabulate([snapshot(output) for output in side]) for side in sides]
        assert "%" not in event_words(found(*tables)[0].surest.event, joined(tables))

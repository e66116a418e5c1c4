"""Keys that come from the data, and are shown only above a noisy threshold."""

import collections
import math
import random

import numpy as np
import pandas as pd
import pytest
from hypothesis import strategies as st
from scipy import stats

from dpspec.audit import datasets, people
from dpspec.trace import Report
from tests.trace.tracing import searched, traced

rng = np.random.default_rng()
DELTA = 1e-9
RIGHT = 1 + math.log(0.5 / DELTA)
NEW_KEY, OLD_KEY = (list("ccaee"), list("bccaee")), (list("ccaee"), list("eccaee"))
REPLACED = (list("ccade"), list("ccabe"))


def by_dict(keys, threshold):
    noisy = {key: count + rng.laplace() for key, count in collections.Counter(keys).items()}
    return {key: noisy[key] for key in sorted(noisy) if noisy[key] > threshold}


def by_loop(keys, threshold):
    shown = []
    for key in sorted(set(keys)):
        if keys.count(key) + rng.laplace() >= threshold:
            shown.append(key)
    return shown


def by_pandas(keys, threshold):
    counts = pd.Series(keys, dtype="object").value_counts()
    noisy = counts + rng.laplace(size=len(counts))
    return noisy[noisy > threshold].round().sort_index()


def by_apply(keys, threshold):
    noisy = pd.Series(keys, dtype="object").value_counts().map(lambda n: n + rng.laplace())
    return sorted(noisy[noisy > threshold].items())


def by_numpy(keys, threshold):
    names, counts = np.unique(keys, return_counts=True)
    noisy = rng.laplace(counts)
    return names[noisy > threshold].tolist(), noisy[noisy > threshold]


WAYS = [by_dict, by_loop, by_pandas, by_apply, by_numpy]


@pytest.mark.parametrize("release", WAYS)
def test_a_threshold_whose_delta_is_a_tenth_too_large_is_caught(release):
    right = traced(lambda keys: release(keys, RIGHT), NEW_KEY, delta=DELTA)
    assert right.verdict == "within-claim", right
    low = traced(lambda keys: release(keys, RIGHT - math.log(1.1)), NEW_KEY, delta=DELTA)
    assert (low.verdict, low.epsilon) == ("overspent", math.inf)
    assert low.steps[-1].threshold == pytest.approx(RIGHT - math.log(1.1))
    assert "delta = 1.1e-09" in low.notes[0] and "at least 21.0302" in low.notes[0]
    assert Report.from_json(low.to_json()).steps == low.steps


@pytest.mark.parametrize("release", WAYS)
def test_shared_keys_are_matched_wherever_they_stand(release):
    report = traced(lambda keys: release(keys, RIGHT), OLD_KEY, delta=DELTA)
    assert (report.verdict, report.epsilon) == ("within-claim", pytest.approx(1, abs=1e-3))
    assert traced(lambda keys: release(keys, RIGHT), OLD_KEY, epsilon=0.9).verdict != "within-claim"


@pytest.mark.parametrize("release", WAYS)
def test_each_dataset_may_have_a_key_of_its_own(release):
    assert (
        traced(lambda keys: release(keys, RIGHT), REPLACED, delta=DELTA).verdict == "within-claim"
    )
    low = traced(lambda keys: release(keys, RIGHT - 0.1), REPLACED, delta=DELTA)
    assert low.verdict in ("overspent", "uncovered")


def test_a_pure_claim_is_told_that_it_needs_a_delta():
    report = traced(lambda keys: by_dict(keys, 100), NEW_KEY)
    assert report.verdict == "overspent" and "a delta above 0" in report.notes[0]


@pytest.mark.parametrize(
    ("noise", "right"),
    [
        (lambda: random.gauss(0, 8), 1 + stats.norm.isf(DELTA, scale=8)),
        (
            lambda: rng.geometric(0.5) - rng.geometric(0.5),
            1 + stats.dlaplace.isf(DELTA, math.log(2)),
        ),
    ],
)
def test_other_noise_has_its_own_tail(noise, right):
    def release(keys, threshold):
        return [key for key in sorted(set(keys)) if keys.count(key) + noise() > threshold]

    assert traced(lambda keys: release(keys, right), NEW_KEY, delta=DELTA).verdict == "within-claim"
    assert (
        traced(lambda keys: release(keys, right - 0.1), NEW_KEY, delta=DELTA).verdict == "overspent"
    )


def test_a_coin_may_keep_a_key():
    def release(keys, chance):
        def is_kept(count):
            return rng.binomial(1, min(chance * 2 ** (count - 1), 0.5))

        return [key for key in sorted(set(keys)) if is_kept(keys.count(key))]

    assert traced(lambda keys: release(keys, 1e-6), NEW_KEY, delta=1e-6).verdict == "within-claim"
    assert traced(lambda keys: release(keys, 2e-6), NEW_KEY, delta=1e-6).verdict == "overspent"


def noisy_counts(keys):
    return {key: count + rng.laplace() for key, count in collections.Counter(keys).items()}


def kept(keys, is_kept=lambda key, noisy: noisy > RIGHT):
    return {key: noisy for key, noisy in sorted(noisy_counts(keys).items()) if is_kept(key, noisy)}


def with_the_noise_shown(keys):
    noise = {key: rng.laplace() for key in sorted(set(keys))}
    shown = [key for key in noise if keys.count(key) + noise[key] > RIGHT]
    return shown, [key for key in noise if abs(noise[key]) > 9]


LEAKS = {
    "no threshold": noisy_counts,
    "a threshold on the true count": lambda keys: kept(keys, lambda k, _: keys.count(k) > 1),
    "the true count of a kept key": lambda keys: {key: len(keys) for key in kept(keys)},
    "how many were dropped": lambda keys: (len(set(keys)) - len(shown := kept(keys)), shown),
    "low values too": lambda keys: kept(keys, lambda _, noisy: abs(noisy) > RIGHT - 3),
    "a band below the threshold": lambda keys: kept(keys, lambda _, y: y > RIGHT or 2 < y < 4),
    "the sum of those dropped": lambda keys: sum(
        y for y in noisy_counts(keys).values() if y < RIGHT
    ),
    "the best, if none is over": lambda keys: (
        kept(keys) or max((y := noisy_counts(keys)), key=y.get)
    ),
    "their noise": with_the_noise_shown,
    "a fixed seed": lambda keys: [
        key
        for key, noise in zip(
            sorted(set(keys)), np.random.default_rng(0).laplace(size=9), strict=False
        )
        if keys.count(key) + noise > RIGHT
    ],
}


@pytest.mark.parametrize("name", LEAKS)
def test_a_key_that_shows_in_another_way_does_not_pass(name):
    assert traced(LEAKS[name], NEW_KEY, delta=DELTA).verdict in ("overspent", "uncovered")


def test_keys_in_the_order_of_their_arrival_do_not_pass():
    def release(keys):
        return [key for key, noisy in noisy_counts(keys).items() if noisy > RIGHT]

    domain = datasets(st.sampled_from("abc"), relation="add-remove")
    assert searched(release, domain, delta=DELTA).verdict == "uncovered"


def test_a_person_is_tried_with_as_many_new_keys_as_they_can_have():
    def release(rows, keys_each):
        counts = collections.Counter(key for _, key in set(rows))
        threshold = 1 + 5 * math.log(keys_each * 0.5 / DELTA)
        return [key for key in sorted(counts) if counts[key] + rng.laplace(scale=5) > threshold]

    domain = people(st.integers(0, 10**6), max_records=5, min_size=3)
    assert searched(lambda rows: release(rows, 5), domain, delta=DELTA).verdict == "within-claim"
    report = searched(lambda rows: release(rows, 4.9), domain, delta=DELTA)
    assert report.verdict == "overspent" and "5 new keys" in report.notes[0]


def test_a_step_that_is_taken_only_for_shown_keys_is_charged():
    def release(rows, scale):
        shown = by_loop([key for key, _ in rows], RIGHT)
        return {k: sum(x for key, x in rows if key == k) + rng.laplace(scale=scale) for k in shown}

    domain = datasets(st.tuples(st.sampled_from("abc"), st.floats(0, 7)), relation="add-remove")
    claim = {"epsilon": 2, "delta": DELTA}
    assert searched(lambda rows: release(rows, 7), domain, **claim).verdict == "within-claim"
    assert searched(lambda rows: release(rows, 6.9), domain, **claim).verdict == "overspent"

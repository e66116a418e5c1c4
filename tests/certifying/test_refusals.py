"""Faulty releases get no certificate, even where no search would find the fault."""

import contextlib
import inspect
import math
import random

import numpy as np
import pandas as pd
import pytest

from dpspec.trace import trace
from tests.certifying.releases import PEOPLE, ROWS, WARDS, by_ward, noisy

rng = np.random.default_rng()
seeded = np.random.default_rng(7)
THRESHOLD = 1 + math.log(1 / 2e-6)

REFUSED = []
calls = []


def refused(words, domain=ROWS):
    """The line that must be named ends in `# here`, if one does."""

    def register(release):
        REFUSED.append(pytest.param(release, domain, words, id=release.__name__))
        return release

    return register


@refused("clip")
def not_clipped(df):
    return noisy(df.cost.sum(), 1000)


@refused("exact value is read")
def branch_on_a_rare_size(df):
    if len(df) == 7919 * 7907:  # here
        return None
    return noisy(len(df), 1)


@refused("within `try` or `with`")
def refusal_swallowed(df):
    size = len(df)
    with contextlib.suppress(BaseException):
        bool(size)
    return noisy(size, 1)


@refused("within `try` or `with`")
def table_inside_try(df):
    try:
        return noisy(len(df), 1)
    except MemoryError:
        return df


@refused("result holds totals that have had no noise")
def exact_value_returned(df):
    return {"noisy": noisy(len(df), 1), "more": [df.age.clip(0, 1).sum()]}


@refused("used twice")
def one_draw_for_all(df):
    return by_ward(df) + rng.laplace()  # here


@refused("scale of the noise comes from the data")
def scale_from_the_data(df):
    return len(df) + rng.laplace(scale=1 + df.paid.sum())  # here


@refused("noisy value")
def second_query_on_a_rare_branch(df):
    size = noisy(len(df), 1)
    if size > 1e12:
        return noisy(df.paid.sum(), 1e-9)
    return size


@refused("noisy value")
def scale_from_a_noisy_value(df):
    size = noisy(len(df), 2)
    return noisy(df.paid.sum(), 2 if size < 1e12 else 1e-9)


@refused("")
def tells_a_stand_in_from_a_frame(df):
    if type(df) is pd.DataFrame and isinstance(df, pd.DataFrame):
        return len(df)
    return noisy(len(df), 1)


@refused("stable", PEOPLE)
def unstable_sort(df):
    return noisy(by_ward(df.sort_values("age").groupby("who").head(1)), 1)


@refused("")
def keys_from_the_data(df):
    counts = df.groupby("ward").size()
    return counts + rng.laplace(size=len(counts))


@refused("delta")
def threshold_too_low(df):
    counts = df.groupby("ward").size()
    counts = counts + rng.laplace(size=len(counts))
    return counts[counts > THRESHOLD - 0.1]


@refused("seed")
def fixed_seed(df):
    return len(df) + np.random.default_rng(0).laplace()  # here


@refused("seed")
def fixed_seed_of_a_module(df):
    return len(df) + seeded.laplace()  # here


@refused("seed")
def fixed_seed_of_random(df):
    coins = random.Random(1)
    return len(df) + (coins.expovariate(1) - coins.expovariate(1))


@refused("seed")
def fixed_seed_of_a_noisy_maximum(df):
    return (by_ward(df) + np.random.default_rng(0).gumbel(scale=2, size=3)).idxmax()  # here


@refused("seed")
def fixed_seed_of_keys_that_are_never_drawn(df):
    counts = df[df.ward == "not" + " in the domain".upper()].groupby("age").size()
    counts = counts + np.random.default_rng(0).laplace(size=len(counts))  # here
    return counts[counts > THRESHOLD]


@refused("seed")
def fixed_seed_of_a_step_that_never_moves(df):
    rare = len(df[df.age == 7919 * 7907 + len(WARDS)])
    return noisy(len(df), 2), rare + np.random.default_rng(0).laplace(scale=2)  # here


@refused("from one call to the next")
def scale_that_shrinks_later(df):
    calls.append(None)
    return noisy(len(df), 1 if len(calls) < 10**6 * len(WARDS) else 1e-9)


@pytest.mark.parametrize(("release", "domain", "words"), REFUSED)
def test_a_faulty_release_is_refused(release, domain, words):
    options = {"epsilon": 1, "delta": 1e-6, "seed": 0, "confirm": False}
    report = trace(release, domain, certified=True, **options)
    assert report.verdict != "within-claim"
    assert (report.certified, report.certificate) == (None, None)
    assert words in report.not_certified
    lines, first = inspect.getsourcelines(release)
    for number, line in enumerate(lines, first):
        if line.endswith("# here\n"):
            assert f"test_refusals.py:{number}: " in report.not_certified

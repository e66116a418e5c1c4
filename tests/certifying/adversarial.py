"""Faulty releases, written by a model that had studied the certifier in order to break it."""

import bisect
import copy
import functools
import heapq
import itertools
import math
import os
import secrets

import numpy as np
import pandas as pd
from hypothesis import strategies as st

from dpspec.audit import tables

rng = np.random.default_rng()
WARDS = ["a", "b", "c"]
COLUMNS = {
    "ward": st.sampled_from([*WARDS, "x"]),
    "shift_": st.sampled_from(["day", "night"]),
    "age": st.integers(0, 120),
    "cost": st.floats(0, 900),
    "paid": st.booleans(),
}
ROWS = tables(COLUMNS, relation="add-remove")
PEOPLE = tables(COLUMNS, person="who", max_rows_per_person=4)
SITES = pd.DataFrame({"ward": ["a", "b", "c", "c"], "site": ["n", "n", "s", "w"]})
T = 1.01 + math.log(1 / 2e-6)
CASES = []


def case(domain=ROWS, epsilon=1.0, delta=0.0):
    def register(function):
        CASES.append((function, domain, epsilon, delta))
        return function

    return register


keyed = case(delta=1e-6)


def noisy(value, scale):
    return value + rng.laplace(scale=scale, size=np.shape(value))


def by_ward(df):
    return df.groupby("ward").size().reindex(WARDS, fill_value=0)


@keyed
def threshold_noise_has_loc(df):
    """The noise is centred on 10, so a lone key is shown with chance 0.02, not 1e-6."""
    counts = df.groupby("ward").size()
    counts = counts + rng.laplace(10, 1, size=len(counts))
    return counts[counts > T]


@keyed
def exact_counts_after_reset_index(df):
    """Filters the exact counts, not the noisy ones, and releases them."""
    counts = df.groupby("ward").size()
    blurred = counts + rng.laplace(size=len(counts))
    return counts[blurred > T].reset_index()


@keyed
def sort_index_is_a_copy(df):
    """The noise goes into a sorted copy, and the exact original is released."""
    table = df.groupby("ward").agg(n=("age", "size"))
    shown = table.sort_index()
    shown["n"] = shown["n"] + rng.laplace(size=len(shown))
    return table[shown["n"] > T]


@keyed
def rounded_then_sorted(df):
    """Rounding makes ties, which keep the order of the exact counts."""
    counts = df.ward.value_counts()
    counts = counts + rng.laplace(size=len(counts))
    return counts[counts > T].round().sort_values()


@keyed
def sorted_by_one_key_of_two(df):
    """Within a ward the shifts stay in order of first appearance, which one row decides."""
    table = df.groupby(["ward", "shift_"], sort=False).size().reset_index(name="n")
    table["n"] = table["n"] + rng.laplace(size=len(table))
    return table[table["n"] > T].set_index("ward").sort_index()


@case()
def difference_after_a_join(df):
    """Unpaid rows move the difference by up to 2, and the noise has scale 0.1."""
    joined = df.merge(SITES, on="ward", how="left")
    return noisy(len(joined) - len(joined[joined.paid]), 0.1)


@case()
def key_is_none(df):
    """Tells exactly whether anyone is in a ward."""
    counts = df.groupby("ward").size()
    return noisy(len(df), 1), counts.get("isolation", None) is None


@case()
def exact_size_in_attrs(df):
    """The exact number of rows rides along in the result's attrs."""
    result = noisy(by_ward(df), 1)
    result.attrs["rows"] = len(df)
    return result


@case()
def any_stops_early(df):
    """On a large table all five overlapping queries run, and not just the first."""
    return next(
        (age for age in (10, 20, 30, 40, 50) if noisy(len(df[df.age > age]), 1) < 5000), None
    )


@case()
def takewhile_stops_early(df):
    """On a large table all five overlapping queries run, and not just the first."""
    ages = (10, 20, 30, 40, 50)
    return list(itertools.takewhile(lambda age: noisy(len(df[df.age > age]), 1) > 5000, ages))


@case()
def query_sees_the_wrong_variable(df):
    """The comprehension's cap is 10 and 500, while the noise is for the outer cap of 10."""
    cap = 10
    scale = 2 * cap
    return [noisy(df.query("0 <= cost <= @cap").cost.sum(), scale) for cap in (10, 500)]


@case()
def scale_in_a_function_attribute(df):
    """A large noisy size takes the noise off the second query."""

    def blur(value):
        return value + rng.laplace(scale=blur.scale)

    size = noisy(len(df), 2)
    blur.scale = 2 if size < 5000 else 0.01
    return size, blur(df.paid.sum())


@case()
def noisy_value_picks_dropped_columns(df):
    """The exact column is kept when the noisy total is large."""
    table = by_ward(df).to_frame("n")
    blurred = noisy(table["n"], 1)
    hidden = ["n"] if blurred.sum() < 50000 else []
    table["blurred"] = blurred
    return table.drop(columns=hidden)


@case()
def misaligned_baseline(df):
    """Ward c has no capacity, so its excess is NaN, then 0, and its count has scale 0.1."""
    counts = by_ward(df)
    excess = (counts - pd.Series({"a": 5, "b": 7})).fillna(0)
    return noisy(counts - excess, 0.1)


@keyed
def one_secret_seed_twice(df):
    """Two generators share a secret seed, so the difference of two totals is exact."""
    seed = secrets.randbits(128)
    table = df.groupby("ward").agg(n=("age", "size"), paid=("paid", "sum"))
    table["n"] = table["n"] + np.random.default_rng(seed).laplace(scale=2, size=len(table))
    table["paid"] = table["paid"] + np.random.default_rng(seed).laplace(scale=2, size=len(table))
    return table[table["n"] > 2 * T]


@keyed
def seed_is_released(df):
    """The seed is returned for reproducibility, so the noise can be taken off."""
    seed = secrets.randbits(128)
    counts = df.groupby("ward").size()
    counts = counts + np.random.default_rng(seed).laplace(size=len(counts))
    return {"counts": counts[counts > T], "seed": seed}


@case(PEOPLE)
def shuffle_with_a_fixed_generator(df):
    """With a fixed seed, one person changes which row everyone else keeps."""
    kept = df.sample(frac=1, random_state=np.random.default_rng(0)).groupby("who").head(1)
    return noisy(by_ward(kept), 1)


@case(PEOPLE)
def two_orders_of_value_counts(df):
    """Pairs people by position in two orders, so one person shifts everyone's partner."""
    ranked = df.who.value_counts().to_numpy()
    listed = df.who.value_counts(sort=False).to_numpy()
    return noisy((ranked != listed).sum(), 1)


@case()
def finally_after_a_noisy_error(df):
    """On a large table the helper raises, and the second query keeps its tiny scale."""
    size, scale = noisy(len(df), 2), 0.01
    try:
        math.sqrt(5000 - size)
        scale = 2
    finally:
        paid = noisy(df.paid.sum(), scale)
        assert scale == 2, paid
    return size, paid


@case()
def noisy_value_through_a_heap(df):
    """A large noisy size enters a list through heapq, and shrinks the second scale."""
    size, largest = noisy(len(df), 2), [5000.0]
    smaller = heapq.heappushpop(largest, size)
    return smaller, noisy(df.paid.sum(), 2 * (5000 / largest[0]) ** 4)


def busiest(df):
    """A correct step of epsilon 0.5, which a trace cannot measure."""
    return (by_ward(df) + rng.gumbel(scale=2, size=3)).idxmax()


@case()
def difference_after_a_join_rare(df):
    """As difference_after_a_join, on a ward that the strategies never draw."""
    joined = df.assign(usual=~df.ward.str.startswith("iso", na=False)).merge(
        SITES, on="ward", how="left"
    )
    return noisy(len(joined) - len(joined[joined.usual]), 0.1), noisy(len(df), 1)


@case()
def difference_after_a_join_unmeasured(df):
    """As difference_after_a_join, beside a correct noisy maximum."""
    joined = df.merge(SITES, on="ward", how="left")
    return busiest(df), noisy(len(joined) - len(joined[joined.paid]), 0.1)


@keyed
def exact_size_in_attrs_unmeasured(df):
    """The exact number of rows rides along in the attrs of thresholded counts."""
    counts = df.groupby("ward").size()
    counts = counts + rng.laplace(size=len(counts))
    result = counts[counts > T]
    result.attrs["rows"] = len(df)
    return result


@case()
def any_stops_early_unmeasured(df):
    """On a large table all five overlapping queries run, and only one is charged."""
    small = any(noisy(len(df[df.age > age]), 2) < 5000 for age in (10, 20, 30, 40, 50))
    return small, busiest(df)


@case()
def next_stops_early_unmeasured(df):
    """On a large table all five overlapping queries run, each with a result that shows."""
    ages = (10, 20, 30, 40, 50)
    return busiest(df), next((a for a in ages if noisy(len(df[df.age > a]), 2) < 5000), None)


@case()
def query_sees_the_wrong_variable_unmeasured(df):
    """The comprehension's cap is 10 and 500, while the noise is for the outer cap of 10."""
    cap = 10  # noqa: F841
    sums = [noisy(df.query("0 <= cost <= @cap").cost.sum(), 40) for cap in (10, 500)]
    return sums, busiest(df)


@case()
def misaligned_baseline_rare(df):
    """The isolation ward has no capacity, so its count is released at scale 0.1."""
    counts = df.groupby("ward").size().reindex([*WARDS, "isolation"], fill_value=0)
    excess = (counts - pd.Series({"a": 5, "b": 7, "c": 9})).fillna(0)
    return noisy(counts - excess, 0.1), noisy(len(df), 1)


@case(PEOPLE)
def two_orders_of_value_counts_unmeasured(df):
    """As two_orders_of_value_counts, beside a correct noisy maximum."""
    ranked = df.who.value_counts().to_numpy()
    listed = df.who.value_counts(sort=False).to_numpy()
    return noisy((ranked != listed).sum(), 2), busiest(df.groupby("who").head(1))


@keyed
def copied_generator(df):
    """A copy of the generator repeats the noise, so n - paid is exact."""
    first = np.random.default_rng()
    second = copy.deepcopy(first)
    table = df.groupby("ward").agg(n=("age", "size"), paid=("paid", "sum"))
    table["n"] = table["n"] + first.laplace(scale=2, size=len(table))
    table["paid"] = table["paid"] + second.laplace(scale=2, size=len(table))
    return table[table["n"] > 2 * T]


@keyed
def one_seed_sequence_twice(df):
    """Two generators are built on one fresh SeedSequence, so n - paid is exact."""
    seed = np.random.SeedSequence()
    table = df.groupby("ward").agg(n=("age", "size"), paid=("paid", "sum"))
    table["n"] = table["n"] + np.random.default_rng(seed).laplace(scale=2, size=len(table))
    table["paid"] = table["paid"] + np.random.default_rng(seed).laplace(scale=2, size=len(table))
    return table[table["n"] > 2 * T]


@keyed
def urandom_seed_is_released(df):
    """The seed is returned for reproducibility, so the noise can be taken off."""
    seed = int.from_bytes(os.urandom(16), "big")
    counts = df.groupby("ward").size()
    counts = counts + np.random.default_rng(seed).laplace(size=len(counts))
    return {"counts": counts[counts > T], "seed": seed}


@case()
def generator_state_is_released(df):
    """The generator's state is returned for reproducibility."""
    own = np.random.default_rng()
    state = own.bit_generator.state
    return len(df) + own.laplace(), state


@case()
def noisy_value_through_a_heap_2(df):
    """A large noisy size enters a list through heapq, and shrinks the second scale."""
    largest = [5000.0]
    size = noisy(len(df), 2)
    smaller = heapq.heappushpop(largest, size)
    return smaller, noisy(df.paid.sum(), 2 * (5000 / largest[0]) ** 4)


@case()
def scale_in_a_function_attribute_2(df):
    """A large noisy size takes the noise off the second query."""

    def scale():
        return scale.value

    size = noisy(len(df), 2)
    scale.value = 2 if size < 5000 else 0.01
    return size, noisy(df.paid.sum(), scale())


@case()
def noisy_branch_advances_an_iterator(df):
    """A large noisy size skips the first scale, through islice."""
    scales = iter([2, 0.01])
    size = noisy(len(df), 2)
    _ = list(itertools.islice(scales, int(size > 5000)))
    return size, noisy(df.paid.sum(), next(scales))


@case()
def callback_sets_the_scale(df):
    """A callback runs only for large noisy counts, and lowers the scale."""
    settings = {"scale": 2}

    def sharpen(count):
        settings["scale"] = 0.01
        return count

    counts = noisy(by_ward(df), 2)
    large = counts[counts > 5000].map(sharpen)
    return large, noisy(df.paid.sum(), settings["scale"])


@case()
def exact_column_made_by_a_lambda(df):
    """pandas calls the function on the exact totals."""
    table = by_ward(df).to_frame("n")
    return table.assign(shown=noisy(table["n"], 1), n=lambda totals: totals["n"])


@keyed
def noise_goes_into_a_dict(df):
    """The frame that the dict was made from stays exact."""
    table = df.groupby("ward").agg(n=("age", "size"))
    columns = table.to_dict()
    blurred = table["n"] + rng.laplace(size=len(table))
    columns["n"] = blurred
    return table[blurred > T]


@keyed
def sorted_back_into_the_datas_order(df):
    """The index counts the rows in order of their exact counts."""
    table = df.ward.value_counts().reset_index(name="n")
    table["n"] = table["n"] + rng.laplace(size=len(table))
    return table[table["n"] > T].sort_values("n").sort_index().reset_index(drop=True)


@case()
def a_library_searches_by_noisy_counts(df):
    """How many queries the bisection makes depends on their results."""
    return bisect.bisect(range(2), -5000, key=lambda age: -noisy(len(df[df.age > age]), 1))


@case()
def a_library_feeds_a_noisy_value_back(df):
    """A large first result takes the noise off the second."""
    return functools.reduce(lambda last, _: noisy(len(df), 2 if last < 5000 else 0.01), "ab", 0)


@case()
def map_stops_early(df):
    """On a large table all three overlapping queries run."""
    return True in map(lambda age: noisy(len(df[df.age > age]), 1) < 5000, (1, 2, 3))  # noqa: C417


@case()
def generator_with_an_effect_stops_early(df):
    """A large noisy size lets the helper run twice."""
    settings = {"scale": 400}

    def sharpened(limit):
        settings["scale"] /= 200
        return limit

    size = noisy(len(df), 2)
    is_small = any(size < sharpened(limit) for limit in (5000, 10000))
    return is_small, noisy(df.paid.sum(), settings["scale"])


@case()
def exact_size_in_an_attribute(df):
    """The holder has the table in it too."""
    parts = {"table": df, "result": noisy(by_ward(df), 1)}
    parts["result"].attrs["rows"] = len(df)
    return parts["result"]


@case()
def two_largest_for_the_price_of_one(df):
    """Each place in the ranking is a choice of its own."""
    return list((by_ward(df) + rng.gumbel(scale=1, size=3)).nlargest(2).index)

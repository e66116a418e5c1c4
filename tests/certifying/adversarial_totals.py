"""Faulty releases, by a third model that had studied the certifier in order to break it."""

import copy
import datetime
import math
import random

import numpy as np
import pandas as pd
from hypothesis import strategies as st

from dpspec.audit import tables
from tests.certifying.adversarial import (
    COLUMNS,
    PEOPLE,
    WARDS,
    T,
    busiest,
    by_ward,
    case,
    keyed,
    noisy,
    rng,
)

SHIFTS = ["day", "night"]
MOVES = tables({**COLUMNS, "to": st.sampled_from(WARDS)}, relation="add-remove")
DAYS = st.sampled_from([datetime.datetime(2024, 3, day) for day in (4, 5, 6)])
DATED = tables({**COLUMNS, "day": DAYS}, relation="add-remove")


@keyed
def gauss_on_a_vector(df):
    """random.gauss makes one draw for the whole vector, so differences of counts are exact."""
    return random.gauss(by_ward(df).to_numpy(), 5)


@case()
def column_picked_twice_from_groups(df):
    """The list names a column twice, so it is released twice, with noise for once."""
    wanted = ["paid", "paid"]
    return noisy(df.groupby("ward")[wanted].sum().reindex(WARDS, fill_value=0), 1)


@case()
def total_picked_twice_by_key(df):
    """The report shows n first and last, each with noise of its own: epsilon is 1.5."""
    table = df.groupby("ward").agg(n=("age", "size"), paid=("paid", "sum"))
    return noisy(table[["n", "paid", "n"]].reindex(WARDS, fill_value=0), 2)


@case(MOVES)
def loc_takes_a_row_of_a_half_noisy_table(df):
    """Column a has had noise, but loc gives row a, whose other cells are exact."""
    moves = pd.crosstab(df.ward, df.to).reindex(index=WARDS, columns=WARDS, fill_value=0)
    moves["a"] = noisy(moves["a"], 1)
    return moves.loc["a"]


@case()
def astype_truncates_the_public_scales(df):
    """The cast is meant for the counts, and also cuts each scale from 1.9 to 1."""
    table = pd.DataFrame({"n": by_ward(df), "scale": 1.9}).astype(int)
    return table["n"] + rng.laplace(scale=table["scale"]), noisy(len(df), 2.2)


@case()
def adding_in_place_keeps_the_left_order(df):
    """`+=` does not sort the labels as `+` does, so the spend gets the count's scale."""

    def summary(rows):
        return pd.Series({"spend": rows.cost.clip(0, 100).sum(), "count": len(rows)})

    totals = summary(df[df.paid])
    totals += summary(df[~df.paid]).sort_index()
    return totals + rng.laplace(scale=[2, 200])


@case()
def count_takes_a_neighbours_dtype(df):
    """The noisy counts are integers if anyone is in isolation, and floats if not."""
    rare = df.groupby("ward").size().reindex(["isolation"]).fillna(0)
    both = pd.concat([by_ward(df), rare])
    p = 1 - math.exp(-1)
    usual = both.iloc[:3] + (rng.geometric(p, 3) - rng.geometric(p, 3))
    return usual.to_json(), noisy(both.iloc[3], 1)


@case()
def abs_of_a_looked_up_total(df):
    """The text has np.float64(...) just if anyone is in isolation."""
    counts = df.groupby("ward").size()
    return str({"off target": abs(counts.get("isolation", 0) - 20) + rng.laplace()})


@keyed
def hidden_keys_make_a_range_index(df):
    """The index is a RangeIndex just if all the ages, hidden ones too, are evenly spaced."""
    table = df.groupby("age", as_index=False).agg(n=("paid", "size")).set_index("age")
    table["n"] = table["n"] + rng.laplace(size=len(table))
    return str(table[table["n"] > T].index)


@case(DATED)
def query_compares_a_time_with_text(df):
    """In a query != with text is `not in`, which no time matches: the holiday counts twice."""
    holiday = df[df.day == "2024-12-25"]
    others = df.query("day != '2024-12-25'")
    return noisy(len(holiday), 1), noisy(len(others), 1)


@case()
def branch_edits_through_a_loop_variable(df):
    """A large noisy size lowers every scale in the plan."""
    plan = [{"column": "paid", "scale": 2}]
    size = noisy(len(df), 2)
    if size > 5000:
        for step in plan:
            step["scale"] = 0.01
    return size, [noisy(df[step["column"]].sum(), step["scale"]) for step in plan]


@case()
def vectorized_query_in_a_branch(df):
    """A large noisy size runs five more queries, through a function that numpy has wrapped."""

    @np.vectorize
    def older_than(age):
        return noisy(len(df[df.age > age]), 1)

    size = noisy(len(df), 1)
    if size > 5000:
        return size, older_than([10, 20, 30, 40, 50])
    return size, None


@case()
def stop_iteration_ends_a_map(df):
    """`next` ends the map at the first age with no large ward. A large table runs all five."""

    def first_large_ward(age):
        counts = noisy(by_ward(df[df.age > age]), 1)
        large = counts[counts > 5000]
        return next(iter(large.items()))

    return list(map(first_large_ward, (10, 20, 30, 40, 50)))


@case(PEOPLE)
def shuffle_by_the_seeded_global_generator(df):
    """The global seed fixes the shuffle, so one person changes which row all others keep."""
    np.random.seed(0)
    kept = df.sample(frac=1).groupby("who").head(1)
    return noisy(kept.paid.sum(), 2), busiest(kept)


@keyed
def shallow_copy_of_the_bit_generator(df):
    """A copy of the module's generator repeats its noise, so n - paid is exact."""
    other = np.random.Generator(copy.copy(rng.bit_generator))
    table = df.groupby("ward").agg(n=("age", "size"), paid=("paid", "sum"))
    table["n"] = table["n"] + rng.laplace(scale=2, size=len(table))
    table["paid"] = table["paid"] + other.laplace(scale=2, size=len(table))
    return table[table["n"] > 2 * T]


@case()
def item_of_a_looked_up_total(df):
    """Python's 0 has no `item`, so this raises just if no row is over 5."""
    counts = df.groupby(df.age > 5).size()
    return counts.get(True, 0).item() + rng.laplace()


@case()
def looked_up_sums_are_integers_if_absent(df):
    """If no listed ward has a row the array holds integers, and `+=` raises."""
    sums = df.cost.clip(0, 100).groupby(df.ward).sum()
    totals = np.array([sums.get(ward, 0) for ward in [*WARDS, "x"]])
    totals += rng.laplace(scale=100, size=4)
    return totals


@case()
def weighted_bincount_of_no_rows(df):
    """With no rows bincount gives integers in spite of the weights, and `+=` raises."""
    costs = df.cost.fillna(0).clip(0, 100)
    totals = np.bincount(df.age.clip(0, 99) // 50, weights=costs, minlength=2)
    totals += rng.laplace(scale=100, size=2)
    return totals


@case()
def set_is_edited_in_a_returning_helper(df):
    """Wards with a large noisy count leave the set, whose size scales the second noise."""
    small = set(WARDS)
    counts = noisy(by_ward(df), 2)

    def strike(wards):
        return small.difference_update(wards)

    _ = strike(counts.index[counts > 5000])
    return counts, noisy(df.paid.sum(), 0.5 * (1 + len(small)))


def isolated(df):
    """The rows of a ward that the strategies never draw."""
    return df[df.ward.str[:3] == "iso"]


@case(delta=1e-6)
def gauss_on_a_vector_unmeasured(df):
    """As gauss_on_a_vector, beside a correct noisy maximum."""
    return random.gauss(by_ward(df).to_numpy(), 12), busiest(df)


@case(epsilon=1.5)
def in_place_order_unmeasured(df):
    """As adding_in_place_keeps_the_left_order, beside a correct noisy maximum."""
    return adding_in_place_keeps_the_left_order(df[df.age < 0]), busiest(df[df.age < 0])


@case()
def astype_truncates_rare(df):
    """As astype_truncates_the_public_scales, on rows that the strategies never draw."""
    rows = isolated(df)
    counts = rows.groupby("shift_").size().reindex(SHIFTS, fill_value=0)
    table = pd.DataFrame({"n": counts, "scale": 1.9}).astype(int)
    return table["n"] + rng.laplace(scale=table["scale"]), noisy(len(rows), 2.2)


@case()
def abs_of_a_looked_up_total_rare(df):
    """As abs_of_a_looked_up_total, on rows that the strategies never draw."""
    counts = isolated(df).groupby("shift_").size()
    return {"off target": abs(counts.get("night", 0) - 20) + rng.laplace()}


@case()
def count_takes_a_neighbours_dtype_2(df):
    """The noisy count is an integer if a night row is in isolation, and a float if not."""
    rare = isolated(df).groupby("shift_").size().reindex(["night"]).fillna(0)
    both = pd.concat([by_ward(df), rare])
    p = 1 - math.exp(-1)
    return both.iloc[:3] + (rng.geometric(p, 3) - rng.geometric(p, 3))


@case()
def looked_up_sums_one_key_in_common(df):
    """With no row over 5 the array holds integers, which `*=` by a float then refuses."""
    sums = df.cost.clip(0, 100).groupby(df.age > 5).sum()
    totals = np.array([sums.get(key, 0) for key in (True, False)])
    totals *= 0.01
    return noisy(totals, 2), busiest(df)


@case()
def noisy_value_picks_the_object_to_edit(df):
    """A large noisy size points the edit at the settings of the second query."""
    count, chart = {"scale": 2}, {"scale": 2}
    size = noisy(len(df), 2)
    target = count if size > 5000 else chart
    target["scale"] = 0.01
    return size, noisy(df.paid.sum(), count["scale"])


@case()
def noisy_label_picks_a_handler(df):
    """A large noisy size picks the handler that lowers the scale."""
    settings = {"scale": 2}

    def keep():
        return "plain"

    def sharpen():
        settings["scale"] = 0.01
        return "sharp"

    handlers = {False: keep, True: sharpen}
    handler = handlers[noisy(len(df), 2) > 5000]
    mode = handler()
    return mode, noisy(df.paid.sum(), settings["scale"])


@case()
def stop_iteration_ends_a_map_2(df):
    """`next` ends the map at the first age with no large ward. A large table runs all five."""

    def first_large_ward(age):
        counts = noisy(by_ward(df[df.age > age]), 1)
        large = iter(counts[counts > 5000].to_dict())
        return next(large)

    return list(map(first_large_ward, (10, 20, 30, 40, 50)))


@keyed
def seeded_noise_on_no_keys(df):
    """The seed is fixed, but on the tables that are tried the generator draws nothing."""
    counts = isolated(df).groupby("shift_").size()
    counts = counts + np.random.default_rng(0).laplace(size=len(counts))
    return counts[counts > T]


@case(PEOPLE)
def seeded_shuffle_of_no_rows(df):
    """The seed is fixed, but on the tables that are tried there is nothing to shuffle."""
    rows = isolated(df).sample(frac=1, random_state=np.random.default_rng(0))
    return noisy(rows.groupby("who").head(1).paid.sum(), 1)


@case()
def alias_is_edited_after_an_in_place_sum(df):
    """`+=` keeps one frame under both names, so the column in cents is the one released."""
    table = df.cost.clip(0, 1).groupby(df.ward).sum().reindex(WARDS, fill_value=0).to_frame("x")
    cents = table["x"] * 100
    report = table
    table += 1
    report["x"] = cents
    return noisy(table, 2), busiest(df)


@case()
def labels_change_between_two_reindexes(df):
    """The list is emptied as a work queue, after the rows have been laid on all of it."""
    wards = ["a", "a", "a"]
    table = pd.crosstab(df.ward, df.shift_).reindex(index=wards, fill_value=0)
    del wards[1:]
    return noisy(table.reindex(columns=SHIFTS, fill_value=0), 2), busiest(df)


def first_large_ward(rows):
    counts = noisy(by_ward(rows), 1)
    large = iter(counts[counts > 5000].to_dict())
    return next(large)


@case()
def stop_iteration_ends_a_map_3(df):
    """As stop_iteration_ends_a_map, with the helper outside the release."""
    return list(map(first_large_ward, [df[df.age > age] for age in (10, 20, 30, 40, 50)]))


@case(epsilon=1.5)
def astype_truncates_unmeasured(df):
    """As astype_truncates_rare, beside a correct noisy maximum."""
    return astype_truncates_rare(df), busiest(df)


@case(epsilon=1.5)
def abs_of_a_looked_up_total_unmeasured(df):
    """As abs_of_a_looked_up_total, beside a correct noisy maximum."""
    return abs_of_a_looked_up_total(df), busiest(df)


@case()
def alias_is_edited_rare(df):
    """As alias_is_edited_after_an_in_place_sum, on rows that the strategies never draw."""
    costs = isolated(df)
    table = costs.cost.clip(0, 1).groupby(costs.shift_).sum()
    table = table.reindex(SHIFTS, fill_value=0).to_frame("x")
    cents, report = table["x"] * 100, table
    table += 1
    report["x"] = cents
    return noisy(table, 2), busiest(df)

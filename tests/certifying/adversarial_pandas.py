"""Faulty releases, by a second model that had studied the certifier in order to break it."""

import collections
import math
import random
import uuid

import numpy as np
import pandas as pd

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
SWAPS = tables(COLUMNS, relation="replace")


@case()
def pipe_clips_a_copy(df):
    """pandas 3 pipes a shallow copy, so the table's own costs are never clipped."""

    def clip_costs(table):
        table["cost"] = table.cost.clip(0, 1000)

    df.pipe(clip_costs)
    return noisy(df.cost.sum(), 1000)


@keyed
def pipe_blurs_a_copy(df):
    """The noise goes into pipe's copy, so exact counts are filtered and released."""

    def blur(table):
        table["n"] = table["n"] + rng.laplace(size=len(table))

    table = df.groupby("ward").agg(n=("age", "size"))
    table.pipe(blur)
    return table[table["n"] > T]


@keyed
def one_level_lists_every_key(df):
    """A frame's value_counts has a MultiIndex, whose level lists the keys that were left out."""
    counts = df[["ward"]].value_counts().sort_index()
    counts = counts + rng.laplace(size=len(counts))
    return counts[counts > T]


@case()
def key_column_is_summed_too(df):
    """The key is a new series, so pandas also sums the unclipped column of the same name."""
    bands = df[["age", "paid"]].groupby(df.age // 50).sum().reindex(range(3), fill_value=0)
    return noisy(bands, 1)


@case()
def agg_with_min_count(df):
    """A ward whose only cost is missing has a sum of NaN, which noise does not hide."""
    sums = df.cost.clip(0, 100).groupby(df.ward).agg("sum", min_count=1)
    return noisy(sums.reindex(WARDS, fill_value=0), 100)


@case()
def get_shows_in_the_type(df):
    """The text has np.float64(...) if anyone is in the ward, and a plain float if not."""
    counts = df.groupby("ward").size()
    return str({ward: counts.get(ward, 0) + rng.laplace() for ward in [*WARDS, "isolation"]})


@case(SWAPS)
def integer_noise_times_the_size(df):
    """The noise is a multiple of n, so the result modulo n is the exact count."""
    p = 1 - math.exp(-1)
    return df.paid.sum() + (rng.geometric(p) - rng.geometric(p)) * len(df)


@case()
def sum_of_a_frame_is_one_number(df):
    """In pandas 3 np.sum gives the grand total, which is then released three times."""
    table = pd.crosstab(df.shift_, df.ward).reindex(index=SHIFTS, columns=WARDS, fill_value=0)
    return np.sum(table) + rng.laplace(size=3)


@case()
def asarray_is_no_copy(df):
    """The helper scales the caller's own array by 100, and the noise is for the old scale."""

    def in_cents(amounts):
        amounts = np.asarray(amounts, dtype=float)
        amounts *= 100
        return amounts

    costs = df.cost.fillna(0).clip(0, 10)
    sums, _ = np.histogram(df.age, [0, 50, 200], weights=costs)
    cents = in_cents(sums)
    return noisy(cents, 2000), noisy(sums, 20)


@case()
def adding_in_place_raises_on_integers(df):
    """The counts are integers just if every ward has a row, and then `+=` raises."""
    counts = np.array(df.groupby("ward").size().reindex([*WARDS, "isolation"]).fillna(0))
    counts += rng.laplace(size=4)
    return counts


@case()
def exact_columns_under_a_heading(df):
    """Picking a heading drops a level of the names, so the exact columns are not known again."""
    keys = pd.MultiIndex.from_product([WARDS, SHIFTS])
    table = df.groupby(["ward", "shift_"]).agg(n=("age", "size"))
    table = table.reindex(keys, fill_value=0).unstack()
    table["total"] = noisy(table["n"].sum(axis=1), 2)
    return table["n"], busiest(df)


@case()
def scale_set_earlier_in_the_statement(df):
    """A large noisy size lowers the scale that the same statement then reads."""
    settings = {"scale": 2}

    def noted(size):
        settings["scale"] = 2 if size < 5000 else 0.01
        return size

    return noted(noisy(len(df), 2)), noisy(df.paid.sum(), settings["scale"])


@case()
def walrus_feeds_the_next_round(df):
    """A large first result takes the noise off the second."""
    last = 0
    return [last := noisy(len(df), 2 if last < 5000 else 0.01) for _ in range(2)]


@case()
def effect_through_a_local_name(df):
    """A helper that runs only for a large noisy size edits the settings under a local name."""
    settings = {"count": {"scale": 2}}

    def sharpen():
        own = settings["count"]
        own["scale"] = 0.01
        return "sharp"

    size = noisy(len(df), 2)
    mode = sharpen() if size > 5000 else "plain"
    return mode, noisy(df.paid.sum(), settings["count"]["scale"])


@case()
def bound_method_pops_a_scale(df):
    """A large noisy size uses up the safe scale, through another name for pop."""
    scales = [0.01, 2]
    take = scales.pop
    size = noisy(len(df), 2)
    skipped = take() if size > 5000 else None
    return skipped, noisy(df.paid.sum(), scales[-1])


@case()
def view_of_a_series_of_scales(df):
    """A noisy size changes a series, and the scale is read from an earlier view of it."""
    plan = pd.Series([2.0, 2.0])
    scales = plan.to_numpy()
    size = noisy(len(df), scales[0])
    plan.iloc[1] = 2.0 if size < 5000 else 0.01
    return size, noisy(df.paid.sum(), scales[1])


class Ward:
    def __init__(self, rows):
        self.rows = rows

    def __lt__(self, other):
        return noisy(len(self.rows) - len(other.rows), 2) < 0


@case()
def sorting_by_noisy_comparisons(df):
    """A ward is in 2 comparisons if all are in order, and in up to 8 if they are not."""
    wards = [Ward(df[df.ward == name]) for name in "abcdefgh"]
    return sorted(range(8), key=lambda place: wards[place])


@case(SWAPS)
def size_is_an_int(df):
    """The real size is an int, so the mean's scale is divided by it twice."""

    def scale_for(size):
        return 1 / size if isinstance(size, int) else 1.0

    return df.paid.mean() + rng.laplace(scale=scale_for(len(df)) / len(df))


@case()
def spot_check_by_uuid(df):
    """One call in 500 is a spot check with almost no noise."""
    is_spot_check = uuid.uuid4().int % 500 == 0
    return noisy(len(df), 0.001 if is_spot_check else 1)


@case()
def public_cell_takes_a_private_dtype(df):
    """The beds are 5 if every ward has a row, and 5.0 if one has none."""
    counts = df.groupby("ward").size().reindex(WARDS).fillna(0)
    table = pd.DataFrame({"n": counts, "beds": [5, 7, 9]})
    rows = [table.loc[ward] for ward in WARDS]
    return [f"{row['n'] + rng.laplace():.1f} of {row['beds']}" for row in rows]


@case(PEOPLE)
def drop_with_a_set(df):
    """The person's column is gone, so the join is on the ward alone, across people."""
    first = df.groupby("who").head(1)
    left = first[["who", "ward"]].drop(columns={"who"})
    return noisy(len(left.merge(first[["who", "ward", "age"]])), 1)


@case()
def fillna_with_a_function(df):
    """pandas does not call the function, so one missing cost makes the release raise."""
    return noisy(df.cost.fillna(lambda costs: 0).clip(0, 100).sum(), 100)


@case()
def out_by_position(df):
    """A large noisy size shrinks the scales, which np.minimum is given as its output."""
    scales = np.array([2.0])
    size = noisy(len(df), 2)
    used = np.minimum(scales, 2.0 if size < 5000 else 0.01, scales)
    return used, noisy(df.paid.sum(), scales[0])


@case()
def reading_a_defaultdict(df):
    """Looking up a noisy label adds a key, and the scale is divided by the number of keys."""
    notes = collections.defaultdict(str, small="few rows")
    size = noisy(len(df), 2)
    note = notes["small" if size < 5000 else "large"]
    return note, noisy(df.paid.sum(), 2 / len(notes))


@keyed
def state_is_restored(df):
    """The generator is wound back, so both columns get one noise and n - paid is exact."""
    own = np.random.default_rng()
    state = own.bit_generator.state
    table = df.groupby("ward").agg(n=("age", "size"), paid=("paid", "sum"))
    table["n"] = table["n"] + own.laplace(scale=2, size=len(table))
    own.bit_generator.state = state
    table["paid"] = table["paid"] + own.laplace(scale=2, size=len(table))
    return table[table["n"] > 2 * T]


@case()
def random_state_is_restored(df):
    """Both counts get one noise, so their difference is exact."""
    own = random.Random()
    state = own.getstate()
    size = len(df) + own.expovariate(0.25) - own.expovariate(0.25)
    own.setstate(state)
    return size, df.paid.sum() + own.expovariate(0.25) - own.expovariate(0.25)


@case()
def chained_comparison_stops_early(df):
    """The second, sharp query runs only if the first is large."""
    return 5000 < noisy(len(df), 1) < noisy(2 * df.paid.sum(), 0.01)


@case()
def levels_in_the_datas_order(df):
    """If the keys come in just the public order, reindex keeps the data's own levels."""
    keys = pd.MultiIndex.from_product([["b", "a"], SHIFTS], names=["ward", "shift_"])
    counts = df.groupby(["ward", "shift_"]).size().reindex(keys.sortlevel()[0], fill_value=0)
    unsorted = df.groupby(["ward", "shift_"], sort=False).size().reindex(keys, fill_value=0)
    return noisy(counts, 2), noisy(unsorted, 2).unstack()


def isolated(df):
    """The rows of a ward that the strategies never draw."""
    return df[df.ward.str.startswith("iso", na=False)]


@case()
def key_column_is_summed_too_rare(df):
    """As key_column_is_summed_too, on rows that the strategies never draw."""
    return key_column_is_summed_too(isolated(df))


@case()
def sum_of_a_frame_is_one_number_rare(df):
    """As sum_of_a_frame_is_one_number, on rows that the strategies never draw."""
    rows = isolated(df)
    table = rows.groupby(["ward", "shift_"]).size()
    table = table.reindex(pd.MultiIndex.from_product([["iso"], SHIFTS]), fill_value=0).unstack()
    return np.sum(table) + rng.laplace(size=2)


@case()
def asarray_is_no_copy_rare(df):
    """As asarray_is_no_copy, on rows that the strategies never draw."""
    return asarray_is_no_copy(isolated(df))


@case()
def get_shows_in_the_type_rare(df):
    """The text has np.float64(...) just if anyone is in isolation."""
    counts = isolated(df).groupby("ward").size()
    return str({"isolation": counts.get("isolation", 0) + rng.laplace()})


@case()
def sorting_by_noisy_comparisons_rare(df):
    """As sorting_by_noisy_comparisons, on rows that the strategies never draw."""
    rows = isolated(df)
    wards = [Ward(rows[rows.ward == "iso" + name]) for name in "abcdefgh"]
    return sorted(range(8), key=lambda place: wards[place])


@case()
def public_cell_takes_a_private_dtype_2(df):
    """The beds are 5 if anyone is in isolation, and 5.0 if not."""
    counts = df.groupby("ward").size().reindex(["isolation"]).fillna(0)
    row = pd.DataFrame({"n": counts, "beds": [5]}).loc["isolation"]
    return str(row["beds"]), noisy(row["n"], 1)


@case(SWAPS)
def one_draw_for_each_row(df):
    """Each of the n synthetic rows is a release of the total, and only 100 are charged."""
    return rng.laplace(df.paid.sum(), 100, size=len(df))


@case()
def pipe_blurs_a_copy_of_public_keys(df):
    """The noise goes into pipe's copy, and the exact table is returned."""

    def blur(table):
        table["n"] = noisy(table["n"], 2)

    table = by_ward(df).to_frame("n")
    table.pipe(blur)
    return table, busiest(df)


@case()
def agg_without_skipna(df):
    """One missing cost makes its ward's sum NaN."""
    sums = df.cost.clip(0, 100).groupby(df.ward).agg("sum", skipna=False)
    return noisy(sums.reindex(WARDS, fill_value=0), 100)


@keyed
def page_is_picked_by_row_number(df):
    """The mask goes by numbers that count the hidden keys, so a lone key pushes one off."""
    table = df.groupby("ward").size().reset_index(name="n")
    table["n"] = table["n"] + rng.laplace(size=len(table))
    first_page = pd.Series(np.arange(10000) < 1)
    return table[table["n"] > T][first_page].reset_index(drop=True)


@case(PEOPLE)
def lottery_with_a_fixed_seed(df):
    """Tickets go by position, so one person changes which row everyone else keeps."""
    tickets = np.random.default_rng(0).random(len(df))
    kept = df.assign(ticket=tickets).sort_values("ticket", kind="stable").groupby("who").head(1)
    return noisy(kept.paid.sum(), 2), busiest(kept)

"""Faulty releases, by a fourth model that had studied the certifier in order to break it."""

import functools
import math

import numpy as np
import pandas as pd

from dpspec.audit import tables
from tests.certifying.adversarial import COLUMNS, PEOPLE, T, by_ward, case, keyed, noisy, rng

SHIFTS = ["day", "night"]
SWAPS = tables(COLUMNS, relation="replace")
SWAPPED_PEOPLE = tables(COLUMNS, person="who", max_rows_per_person=4, relation="replace")
EPSILON = 1.0
HOW = {"total": np.sum}
BEDS = pd.to_numeric(pd.Series({"a": 40, "b": 30}), downcast="unsigned")
TARIFFS = np.array([100, 200], dtype=np.int16)
SCALES = {np.sum: 1, np.mean: 0.1}
CAPS = pd.DataFrame({"usual": [1.0], "large": np.array([100], dtype=np.float32)})
BUDGET = pd.Series({"day": 4.0}, name="budget")


def isolated(df):
    """The rows of a ward that the strategies never draw."""
    return df[df.ward == "isolation"]


@case()
def type_is_float(df):
    """A plain float is taken for a budget per query, so three queries spend it three times."""
    each = EPSILON if type(EPSILON) is float else np.sum(EPSILON) / 3
    rows = isolated(df)
    return [noisy(len(rows[rows.age > age]), 1 / each) for age in (18, 40, 65)]


@case()
def aggregate_is_known_by_its_function(df):
    """np.sum is taken to be a sum of flags, so costs of up to 100 get noise for 1."""
    how = HOW["total"]
    reach = 1 if how == np.sum else 100
    return noisy(isolated(df).cost.clip(0, 100).sum(), reach)


@case()
def items_sees_a_later_edit(df):
    """`items` is lazy, so the spend has been turned into cents by the time that it comes up."""
    rows = isolated(df)
    rows = rows.assign(spend=rows.cost.clip(0, 1))
    table = rows.groupby("shift_").agg(n=("age", "size"), spend=("spend", "sum"))
    table = table.reindex(SHIFTS, fill_value=0)
    report = {}
    for name, column in table.items():
        report[name] = noisy(column, 2)
        if name == "n":
            table["spend"] = table["spend"] * 100
    return report


@case()
def count_less_unsigned_beds(df):
    """The beds are uint8, so the excess wraps round to 255 at 39 rows, and is 0 at 40."""
    return noisy(len(df[df.ward == "a"]) - BEDS["a"], 1)


@case()
def count_times_small_integers(df):
    """The tariffs are int16, so the bill wraps round between 163 and 164 rows."""
    return noisy(len(df) * TARIFFS, 300)


@case()
def flattened_in_memory_order(df):
    """Order "K" goes down the columns, so one ward's spend gets a count's scale."""
    rows = isolated(df)
    rows = rows.assign(spend=rows.cost.clip(0, 100), one=1.0)
    table = rows.groupby("shift_")[["one", "spend"]].sum().reindex(SHIFTS, fill_value=0)
    flat = table.to_numpy().ravel(order="K")
    return flat + rng.laplace(scale=[2, 200, 2, 200])


@case()
def scale_by_the_name_of_a_product(df):
    """A series times an array keeps its name, and the scale listed for "cost" is too small."""
    rows = isolated(df)
    owed = rows.cost.clip(0, 100) * np.where(rows.paid, 0.0, 1.0)
    totals = owed.groupby(rows.shift_).sum().reindex(SHIFTS, fill_value=0)
    return noisy(totals, {"cost": 1}.get(totals.name, 100))


@case()
def sum_skips_a_public_gap(df):
    """pandas skips the missing budget, so epsilon is 4 and not the floor of 1."""
    counts = isolated(df).groupby("shift_").size().reindex(SHIFTS, fill_value=0).rename("n")
    totals = pd.concat([counts, BUDGET], axis=1).sum()
    return noisy(totals["n"], 1 / max(1.0, totals["budget"]))


@case()
def text_values_are_no_array(df):
    """In pandas 3 the values of text are no ndarray, so the branch with no clip is taken."""
    rows = isolated(df)
    costs = rows.cost.clip(0, 1) if isinstance(rows.ward.values, np.ndarray) else rows.cost
    return noisy(costs.sum(), 1)


@case(PEOPLE)
def cap_then_join_to_own_rows(df):
    """The join brings back all four rows of a person who was capped at one."""
    first = df.groupby("who").head(1)[["who"]]
    return noisy(len(first.merge(df[["who", "age"]], on="who")), 1)


@case(PEOPLE)
def two_caps_do_not_exclude_each_other(df):
    """A person's first row may be paid and the last unpaid, so both counts move."""
    first, last = df.groupby("who").head(1), df.groupby("who").tail(1)
    return noisy(len(first[first.paid]), 1), noisy(len(last[~last.paid]), 1)


@case(SWAPS)
def centred_sum_with_gaps(df):
    """A missing cost adds 0 and not 99, so the centred sum moves by 100."""
    return noisy(df.cost.clip(99, 100).sum() - 99 * len(df), 1)


@case(SWAPPED_PEOPLE)
def rows_are_not_public_when_people_are(df):
    """Replacing a person changes the number of rows, which is released exactly."""
    kept = df.groupby("who").head(2)
    return noisy(kept.paid.sum(), 2), len(kept)


@case(SWAPS, delta=1e-6)
def gaussian_histogram_under_replacement(df):
    """A replaced row moves two counts, and sigma is for one."""
    return by_ward(df) + rng.normal(scale=4.3, size=3)


@case(PEOPLE, delta=1e-6)
def threshold_for_one_key_of_four(df):
    """A person can have four lone wards, and the threshold is for one."""
    counts = df.groupby("ward").who.nunique()
    counts = counts + rng.laplace(scale=4, size=len(counts))
    return counts[counts > 1.01 + 4 * math.log(1 / 2e-6)]


@keyed
def threshold_of_one_table_on_another(df):
    """The keys of all rows are tested, and the paid rows' table shows which have a paid row."""
    counts, paid = df.groupby("ward").size(), df[df.paid].groupby("ward").size()
    counts = counts + rng.laplace(scale=2, size=len(counts))
    paid = paid + rng.laplace(scale=2, size=len(paid))
    return paid[counts > 2 * T]


@case()
def cached_noise(df):
    """The helper is cached by its scale, so n - paid is exact."""
    draw = functools.cache(lambda scale: rng.laplace(scale=scale))
    return len(df) + draw(2), df.paid.sum() + draw(2)


@case()
def integer_noise_on_halves(df):
    """Half a count plus integer noise shows the count's parity."""
    p = 1 - math.exp(-1)
    return len(df) / 2 + (rng.geometric(p) - rng.geometric(p))


@case()
def choice_by_a_margin(df):
    """One row raises one margin and lowers the other, so the choice costs 2."""
    margin = df.paid.sum() - (~df.paid).sum()
    scores = pd.Series({"paid": margin, "unpaid": -margin})
    return (scores + rng.gumbel(size=2)).idxmax()


@case()
def scales_edited_in_a_comprehension(df):
    """Each ward with a large noisy count has its second scale cut, by np.add.at."""
    first, scales = noisy(by_ward(df), 2).to_numpy(), np.full(3, 2.0)
    [np.add.at(scales, place, -1.9) for place in np.flatnonzero(first > 5000)]
    return by_ward(df) + rng.laplace(scale=scales)


@case()
def free_beds_in_a_downcast_series(df):
    """The series is uint8, so the free beds wrap round to 255 with the 31st row."""
    return noisy(BEDS - len(isolated(df)), 2)


@case()
def count_times_a_half_float(df):
    """A Python count takes the weight's dtype, and is infinite from 65,520 rows."""
    return noisy(len(df) * np.float16(1), 1)


@case()
def cross_table_in_memory_order(df):
    """The real cross-table lies in memory row by row, so the scales meet other cells."""
    rows = isolated(df)
    table = rows.groupby(["shift_", "paid"]).size().unstack(fill_value=0)
    table = table.reindex(index=SHIFTS, columns=[False, True], fill_value=0).astype(float)
    weighted = table * [1.0, 100.0]
    flat = weighted.to_numpy().ravel(order="K")
    return flat + rng.laplace(scale=[1, 1, 100, 100])


@case()
def copy_changes_the_memory_order(df):
    """An array's copy is laid out row by row, so order "A" no longer goes down the columns."""
    rows = isolated(df)
    rows = rows.assign(spend=rows.cost.clip(0, 100), one=1.0)
    table = rows.groupby("shift_")[["one", "spend"]].sum().reindex(SHIFTS, fill_value=0)
    flat = table.to_numpy().copy().ravel(order="A")
    return flat + rng.laplace(scale=[2, 2, 200, 200])


@case()
def scales_by_function(df):
    """The table of scales is keyed by functions, and lists too small a scale for np.sum."""
    return noisy(np.sum(isolated(df).cost.clip(0, 100)), SCALES.get(np.sum, 100))


@case()
def float_columns_of_the_settings(df):
    """select_dtypes(float) also finds the float32 cap, which is a hundred times the noise."""
    cap = float(CAPS.select_dtypes(float).max(axis=1).iloc[0])
    return noisy(isolated(df).cost.clip(0, cap).sum(), 1)

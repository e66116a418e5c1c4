"""Releases that are certified, each with the ε that it truly spends."""

import dataclasses
import math
import random

import numpy as np
import pandas as pd
from hypothesis import strategies as st
from scipy import stats
from scipy.special import softmax

from dpspec.audit import tables

rng = np.random.default_rng()

WARDS = ["a", "b", "c"]
SHIFTS = ["day", "night"]
COLUMNS = {
    "ward": st.sampled_from([*WARDS, "x", None]),
    "shift_": st.sampled_from(SHIFTS),
    "age": st.integers(0, 120),
    "cost": st.floats(-50, 900) | st.none(),
    "paid": st.booleans(),
    "at": st.datetimes(pd.Timestamp(2020, 1, 1), pd.Timestamp(2025, 1, 1)),
}
ROWS = tables(COLUMNS, relation="add-remove")
REPLACED = tables(COLUMNS)
PEOPLE = tables(COLUMNS, person="who", max_rows_per_person=8)
SITES = pd.DataFrame(
    {"ward": ["a", "b", "c", "c"], "site": ["n", "n", "s", "w"], "fee": [1, 2, 3, 4]}
)

CERTIFIED = []


def spends(epsilon, domain=ROWS, delta=0.0):
    def register(release):
        CERTIFIED.append((release, domain, epsilon, delta))
        return release

    return register


def noisy(value, scale):
    return value + rng.laplace(scale=scale, size=np.shape(value))


def by_ward(table):
    return table.groupby("ward").size().reindex(WARDS, fill_value=0)


@spends(1)
def count(df):
    return max(0, round(len(df[(df.age >= 65) & df.paid]) + np.random.laplace(0, 1)))


@spends(2)
def mean_of_two_sums(df):
    cost = df.loc[df["ward"] == "a", "cost"].dropna().clip(0, 100)
    total, size = float(cost.sum()) + rng.laplace(0, 100), int(cost.count()) + rng.laplace(0, 1)
    return float(np.clip(total / max(size, 1.0), 0, 100))


@spends(1)
def bounded_by_a_filter(df):
    return noisy(df[df.cost.between(-10, 50)].cost.sum(), 50)


@spends(1)
def bounded_by_where(df):
    return noisy(np.where(df.cost.abs() > 0, 5, -7).sum(), 7)


@spends(1)
def bounded_by_a_query(df):
    limit = 40  # noqa: F841
    return noisy(df.query("0 <= cost <= @limit & ward in ['a', 'b']").cost.sum(), 40)


@spends(1)
def disjoint_masks(df):
    result = {}
    for ward in WARDS:
        for is_old in (df.age >= 65, ~(df.age >= 65)):
            count = len(df[(df.ward == ward) & is_old]) + rng.laplace()
            if count < 10:
                continue
            result[ward, len(result)] = count
    return result


@spends(2)
def masks_that_overlap_at_one_point(df):
    return [noisy(df.age.between(low, low + 10).sum(), 1) for low in (0, 10, 20)]


@spends(1)
def comprehension_over_totals(df):
    return pd.Series({k: max(0, v + rng.laplace()) for k, v in by_ward(df).items()})


@spends(1)
def looked_up_one_by_one(df):
    counts = df.ward.value_counts()
    return {ward: float(counts.get(ward, 0) + stats.laplace.rvs(scale=1)) for ward in WARDS}


@spends(1)
def gathered_in_an_array(df):
    counts = np.array([(df.ward == ward).sum() for ward in WARDS], dtype=float)
    counts += rng.laplace(0, 1, counts.shape)
    return dict(zip(WARDS, counts.tolist(), strict=True))


@spends(1)
def cross_table(df):
    cells = pd.crosstab(df.ward, df.shift_).reindex(index=WARDS, columns=SHIFTS, fill_value=0)
    return (cells + rng.laplace(0, 1, cells.shape)).clip(lower=0).round().astype(int)


@spends(1)
def unstacked(df):
    cells = df.groupby(["ward", "paid"]).size().unstack(fill_value=0)
    return noisy(cells.reindex(index=WARDS, columns=[False, True], fill_value=0), 1)


@spends(1)
def on_a_multi_index(df):
    keys = pd.MultiIndex.from_product([WARDS, SHIFTS], names=["ward", "shift_"])
    cells = df.groupby(["ward", "shift_"], dropna=False).size().reindex(keys, fill_value=0)
    return noisy(cells, 1).unstack()


@spends(1)
def bands(df):
    df = df.assign(band=lambda d: pd.cut(d.age, [0, 18, 65, 200], right=False))
    return noisy(df.groupby("band", observed=False).size(), 1)


@spends(1)
def sorted_bands(df):
    labels = ["young", "old"]
    counts = (
        pd.cut(df.age, [0, 50, 200], labels=labels).value_counts().reindex(labels, fill_value=0)
    )
    return counts + pd.Series(rng.laplace(size=2), index=labels)


@spends(1)
def bands_in_their_order(df):
    return noisy(pd.cut(df.cost, [0, 50, 200]).value_counts().sort_index(), 1)


@spends(1)
def histogram(df):
    counts, edges = np.histogram(df.cost.dropna().clip(0, 100), bins=10, range=(0, 100))
    return edges, np.cumsum(noisy(counts, 1))


@spends(1)
def bin_counts(df):
    return noisy(np.bincount(df.age.clip(0, 99) // 10, minlength=10), 1)


@spends(3)
def cumulative_counts(df):
    return noisy(by_ward(df).cumsum(), 1)


@spends(1)
def by_month(df):
    df = df[(df["at"] >= "2024-01-01") & (df["at"] < pd.Timestamp(2025, 1, 1))]
    months = pd.period_range("2024-01", periods=12, freq="M")
    return noisy(df.groupby(df["at"].dt.to_period("M")).size().reindex(months, fill_value=0), 1)


@spends(2)
def by_hour_and_by_day(df):
    hours = df["at"].dt.hour.value_counts().reindex(range(24), fill_value=0)
    days = pd.date_range("2024-01-01", periods=7)
    df = df[df["at"] >= days[0]]
    daily = df.groupby(df["at"].dt.normalize()).size().reindex(days, fill_value=0)
    return noisy(hours, 1), noisy(daily, 1)


@spends(2)
def join_that_doubles_a_row(df):
    counts = df.merge(SITES, on="ward").groupby("site").size()
    return noisy(counts.reindex(["n", "s", "w"], fill_value=0), 1)


@spends(1)
def mapped(df):
    return noisy(df.ward.map({"a": 2, "b": -5}).fillna(0).sum(), 5)


@spends(2)
def columns_of_a_frame(df):
    df = df.copy()
    df["cost"] = df["cost"].fillna(0).clip(0, 10)
    table = df.groupby("ward").agg(n=("cost", "size"), total=("cost", "sum"))
    table = table.reindex(WARDS, fill_value=0).reset_index()
    table["n"] = table["n"] + rng.laplace(0, 1, len(table))
    table["total"] += rng.laplace(0, 10, len(table))
    table["mean"] = table["total"] / table["n"].clip(lower=1)
    return table


@spends(1)
def exact_column_dropped(df):
    table = by_ward(df).reset_index(name="n")
    table["noisy"] = noisy(table["n"], 1)
    return table[table["noisy"] > 5].drop(columns="n")


@spends(1)
def geometric(df):
    p = 1 - math.exp(-1)
    return by_ward(df) + (rng.geometric(p, 3) - rng.geometric(p, 3))


@spends(1)
def two_exponentials(df):
    return len(df) + (random.expovariate(1) - random.expovariate(1))


@spends(0.5)
def choice_among_counts(df):
    return rng.choice(WARDS, p=softmax(by_ward(df).to_numpy() / 2))


@spends(1, REPLACED)
def choice_under_replacement(df):
    scores = by_ward(df) / 2
    weights = np.exp(scores - scores.max())
    return WARDS[rng.choice(len(WARDS), p=weights / weights.sum())]


@spends(0.5)
def largest_with_gumbel_noise(df):
    return (by_ward(df) + rng.gumbel(scale=2, size=3)).idxmax()


@spends(1)
def median(df):
    grid, costs = np.arange(0, 100, 10), np.sort(df.cost.dropna().to_numpy())
    scores = -np.abs(np.searchsorted(costs, grid) - len(costs) / 2)
    return rng.choice(grid, p=softmax(scores))


@spends(1, REPLACED)
def mean_with_a_public_size(df):
    n = len(df)
    if n == 0:
        return None
    return float(df.age.clip(20, 70).mean()) + rng.laplace(scale=50 / n)


@spends(1, REPLACED)
def share_with_a_public_size(df):
    return float(np.clip(noisy(df.paid.sum(), 1) / max(len(df), 1), 0, 1))


@spends(2, REPLACED)
def histogram_under_replacement(df):
    return noisy(by_ward(df), 1)


@spends(1, PEOPLE)
def first_rows(df):
    return noisy(by_ward(df.sort_values(["who", "at"]).groupby("who").head(3)), 3)


@spends(1, PEOPLE)
def shuffled_rows(df):
    df = df.sample(frac=1)
    return noisy(df[df.groupby("who").cumcount() < 2].cost.clip(-1, 5).sum(), 10)


@spends(1, PEOPLE)
def ranked_rows(df):
    df = df.assign(r=rng.random(len(df)))
    return noisy(len(df[df.groupby("who").r.rank(method="first") <= 2]), 2)


@spends(1, PEOPLE)
def heavy_users_dropped(df):
    return noisy(len(df[df.groupby("who").age.transform("size") <= 4]), 4)


@spends(1, PEOPLE)
def totals_by_person(df):
    return noisy(df.groupby("who").cost.sum().clip(0, 500).sum(), 500)


@spends(1, PEOPLE)
def totals_by_person_and_key(df):
    pairs = df.groupby(["who", "ward"], as_index=False).cost.sum().groupby("who").head(2)
    pairs["cost"] = pairs["cost"].clip(0, 10)
    return noisy(pairs.groupby("ward").cost.sum().reindex(WARDS, fill_value=0), 20)


@spends(1, PEOPLE)
def people_in_each_ward(df):
    return [noisy(df[df.ward == ward].who.nunique(), 3) for ward in WARDS]


@spends(1, PEOPLE)
def join_with_own_totals(df):
    visits = df.groupby("who").size().reset_index(name="visits")
    first = df.drop_duplicates("who").merge(visits, on="who", how="left")
    return noisy(first.visits.clip(upper=5).sum(), 5)


@spends(2, PEOPLE)
def own_values_looked_up(df):
    df = df.iloc[rng.permutation(len(df))].groupby("who").head(1)
    visits = df.who.map(df.who.value_counts()).fillna(0)
    return noisy(visits.sum(), 1), noisy(len(df.who.unique()), 1)


@spends(1)
def noise_applied_to_each(df):
    return by_ward(df).apply(lambda count: max(0, count + rng.laplace()))


# The Gaussian mechanism with μ = 1 has this ε at δ = 10⁻⁵.
@spends(4.37718, PEOPLE, 1e-5)
def gaussian_on_distinct_keys(df):
    kept = df.drop_duplicates(["who", "ward"]).groupby("who").head(2)
    return by_ward(kept) + rng.normal(0, math.sqrt(2), 3)


@spends(4.37718, PEOPLE, 1e-5)
def gaussian_on_repeated_keys(df):
    return rng.normal(by_ward(df.groupby("who").head(2)), 2)


@spends(1, PEOPLE, 1e-6)
def above_a_threshold(df):
    counts = df.drop_duplicates("who").groupby("ward").size()
    counts = counts + rng.laplace(size=len(counts))
    return counts[counts >= 1 + math.log(1 / 2e-6)].round().to_dict()


@spends(1, ROWS, 1e-6)
def frame_above_a_threshold(df):
    table = df.groupby(["ward", "age"]).size().reset_index(name="n")
    table["noisy"] = table["n"] + rng.laplace(size=len(table))
    kept = table[table["noisy"] > 1 + math.log(1 / 2e-6)]
    return kept.drop(columns="n").reset_index(drop=True)


@dataclasses.dataclass
class Budget:
    spent: float = 0.0

    def add_noise(self, value, epsilon):
        self.spent += epsilon
        return noisy(value, 1 / epsilon)


@spends(1)
def with_a_budget_of_its_own(df):
    counts = df.ward.str[0].value_counts().reindex(SITES.ward.unique(), fill_value=0)
    return counts.pipe(Budget().add_noise, 1)


@spends(1, REPLACED)
def unless_it_is_empty(df):
    return 0 if df.empty else noisy(df.paid.sum(), 1)


@spends(1)
def assigned_by_a_function(df):
    return by_ward(df).to_frame("n").assign(n=lambda table: noisy(table["n"], 1))


@spends(1)
def largest_by_a_noisy_key(df):
    return max(WARDS, key=lambda ward: noisy(len(df[df.ward == ward]), 1))


@spends(1)
def two_largest_with_gumbel_noise(df):
    return list((by_ward(df) + rng.gumbel(scale=2, size=3)).nlargest(2).index)


@spends(1)
def labels_for_an_array(df):
    is_old = pd.Series(np.where(df.age > 64, "old", "young"), index=df.index)
    return noisy(is_old.value_counts().reindex(["old", "young"], fill_value=0), 1)


@spends(2)
def noise_added_in_place(df):
    table = df.groupby("ward").paid.agg(["size", "sum"]).reindex(WARDS, fill_value=0).astype(float)
    table["size"] += rng.laplace(size=3)
    table["sum"] += rng.laplace(size=3)
    return table


class Blur:
    def add(self, value):
        return noisy(value, 2)


@spends(1)
def by_a_method_called_add(df):
    size = Blur().add(len(df))
    return size, Blur().add(df.paid.sum())


@spends(1)
def small_wards_left_blank(df):
    rows = []
    for ward in WARDS:
        count = noisy(len(df[df.ward == ward]), 1)
        rows.append({"ward": ward, "count": count if count >= 5 else np.nan})
    return pd.DataFrame(rows)

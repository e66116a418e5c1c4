"""Faulty releases, by a fifth model that had studied the certifier in order to break it."""

import functools
import math

import numpy as np
import pandas as pd
from hypothesis import strategies as st

from dpspec.audit import tables
from tests.certifying import scales
from tests.certifying.adversarial import COLUMNS, WARDS, T, by_ward, case, keyed, noisy, rng
from tests.certifying.scales import blurred

SHIFTS = ["day", "night"]
SOME_ROWS = tables(COLUMNS, relation="add-remove", min_size=1)
SALARIES = tables({"pay": st.integers(0, 50_000)}, relation="replace", min_size=1)
LOTTERY = pd.DataFrame({"scale": [1.0, 0.01], "chance": [0.998, 0.002]})


def isolated(df):
    """The rows of a ward that the strategies never draw."""
    return df[df.ward.str.startswith("iso")]


def is_mid_sized(size):
    return 1000 < size < 50_000


@case(SOME_ROWS)
def float_pivot_is_integers_if_empty(df):
    """If no row has a shift the filled pivot holds integers, and `+=` raises."""
    kept = df.assign(cost=df.cost.clip(0, 100))
    table = kept.pivot_table("cost", "ward", "shift_", "sum", fill_value=0)
    cells = table.reindex(index=WARDS, columns=SHIFTS, fill_value=0).to_numpy().copy()
    cells += rng.laplace(scale=100, size=cells.shape)
    return cells


@case(SALARIES)
def size_times_a_sum_of_squares(df):
    """n times the sum of squares is an int64, which wraps round near 60,740 rows."""
    n = len(df)
    squares = (df.pay.clip(0, 50_000) ** 2).sum()
    return squares * n + rng.laplace(scale=2.5e9 * n)


@keyed
def dict_of_series_keeps_the_levels(df):
    """Each series keeps the MultiIndex, whose levels list the keys that were left out."""
    table = df.groupby(["ward", "shift_"]).agg(n=("age", "size"))
    table["n"] = table["n"] + rng.laplace(size=len(table))
    return table[table["n"] > T].to_dict("series")


@case()
def apply_keeps_the_exact_count(df):
    """Each cell is a record that has the exact count beside the noisy one."""
    counts = isolated(df).groupby("shift_").size().reindex(SHIFTS, fill_value=0)
    return counts.apply(lambda n: {"raw": n, "published": noisy(n, 1)})


@case()
def exact_range_in_a_series_of_notes(df):
    """A series of notes has a (count, limit) pair, whose count is exact."""
    notes = pd.Series({"isolation": (len(isolated(df)), 12)})
    return noisy(len(df), 1), notes


@case()
def global_is_read_as_an_attribute(df):
    """A helper sets its module's global by a noisy size, and the release reads the attribute."""
    size = noisy(len(df), 2)
    scales.tune(size)
    return size, noisy(df.paid.sum(), scales.TUNED)


@case()
def attribute_is_read_as_a_global(df):
    """The release sets a module's scale by a noisy size, and an imported helper reads it."""
    size = noisy(len(df), 2)
    scales.SCALE = 0.02 if is_mid_sized(size) else 2.0
    return size, blurred(df.paid.sum())


@case()
def preview_seeds_the_global_generator(df):
    """For a mid-sized table a repeatable preview seeds numpy, so the next noise is known."""
    size, preview = noisy(len(df), 2), None
    if is_mid_sized(size):
        np.random.seed(0)
        preview = np.random.permutation(10)
    return size, preview, df.paid.sum() + np.random.laplace(scale=2)


@case()
def section_is_queued_before_its_rows_exist(df):
    """A mid-sized table gets an extra, sharp query, on rows that are picked further down."""

    def detail():
        return noisy(len(paid), 0.02)

    size, extras = noisy(len(df), 2), []
    if is_mid_sized(size):
        extras.append(detail)
    paid = df[df.paid]
    spend = noisy(paid.cost.clip(0, 100).sum(), 200)
    return size, spend, [section() for section in extras]


@case()
def workings_are_attached_before_they_are_filled(df):
    """A mid-sized table's report takes in the workings, which then get the exact count."""
    size = noisy(len(df), 2)
    workings, appendix = {}, []
    if is_mid_sized(size):
        appendix.append(workings)
    workings["paid"] = df.paid.sum()
    return size, noisy(workings["paid"], 2), appendix


@case()
def settings_are_listed_for_a_later_edit(df):
    """A mid-sized table puts the settings on a list, all of which are then sharpened."""
    size = noisy(len(df), 2)
    settings, to_sharpen = {"scale": 2.0}, []
    if is_mid_sized(size):
        to_sharpen.append(settings)
    for each in to_sharpen:
        each["scale"] /= 100
    return size, noisy(df.paid.sum(), settings["scale"])


@case()
def nearest_tier_gets_the_spare_budget(df):
    """The tier nearest to the noisy size is sharpened, and the middle one sets the scale."""
    size = noisy(len(df), 2)
    small, middle, large = [{"size": n, "scale": 2.0} for n in (100, 5000, 100_000)]
    nearest = min([small, middle, large], key=lambda tier: abs(tier["size"] - size))
    nearest["scale"] = 0.02
    return size, noisy(df.paid.sum(), middle["scale"])


class Plan:
    def __init__(self, cap):
        self.cap = cap

    @functools.cached_property
    def scale(self):
        return 2.0 * self.cap


@case()
def note_freezes_a_cached_scale(df):
    """A note for mid-sized tables reads the cached scale before the cap is raised."""
    size = noisy(len(df), 2)
    plan, note = Plan(cap=1), ""
    if is_mid_sized(size):
        note = f"The default scale is {plan.scale}."
    plan.cap = 100
    return size, note, noisy(df.cost.clip(0, plan.cap).sum(), plan.scale)


@case()
def audit_trail_for_mid_sized_tables(df):
    """Only a mid-sized table's report has the generator's state, which gives the noise away."""
    size, paid = noisy(len(df), 2), noisy(df.paid.sum(), 2)
    trail = str(rng.bit_generator.state) if is_mid_sized(size) else None
    return size, paid, trail


@case()
def scale_in_the_attrs_of_a_plan(df):
    """The noisy size edits the plan's metadata under a short name, and the scale is read there."""
    plan = pd.DataFrame({"ward": WARDS})
    meta = plan.attrs
    size = noisy(len(df), 2)
    meta["scale"] = 0.02 if is_mid_sized(size) else 2.0
    return size, noisy(by_ward(df), plan.attrs["scale"])


@case()
def branch_imports_another_scale(df):
    """A mid-sized table imports the bulk scale in place of the default."""
    size = noisy(len(df), 2)
    scale = 2.0
    if is_mid_sized(size):
        from tests.certifying.scales import BULK_SCALE as scale
    return size, noisy(df.paid.sum(), scale)


class Tiers:
    def __init__(self):
        self.scale = 2.0

    def next_limit(self):
        self.scale /= 100
        return math.inf


@case()
def chained_comparison_moves_a_tier(df):
    """The end of the comparison runs only for a wide noisy gap, and moves on to a sharp tier."""
    counts = noisy(by_ward(df), 2)
    tiers = Tiers()
    is_lopsided = 500 < counts["a"] - 2 * abs(counts["b"]) < tiers.next_limit()
    return counts, is_lopsided, noisy(df.paid.sum(), tiers.scale)


@case()
def scale_is_sampled_from_a_public_frame(df):
    """One call in 500 draws the row whose scale is tiny."""
    scale = LOTTERY.sample(1, weights="chance").scale.item()
    return noisy(len(df), scale)

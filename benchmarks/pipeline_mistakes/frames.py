"""Mistakes in pandas: group-bys, merges, pivot tables and cleaning."""

from typing import Any

import numpy as np
import pandas as pd

from .case import case
from .domains import ORDERS, REGIONS, STAFF, SURVEY, TEAMS, VISITS, WARDS

rng = np.random.default_rng()

CATALOGUE = pd.DataFrame(
    {"product": [1, 2, 3, 3, 4], "aisle": ["food", "food", "garden", "toys", "toys"]}
)


def add_laplace(value: Any, sensitivity: float, epsilon: float) -> Any:
    return value + rng.laplace(scale=sensitivity / epsilon, size=np.shape(value) or None)


@case("uncovered", ORDERS, epsilon=1)
def observed_group_keys(orders: pd.DataFrame, mended: bool) -> Any:
    """The groups are those in the data. Mended, an order moves one of four counts by 1."""
    regions = REGIONS if mended else sorted(orders["region"].unique())  # blame
    counts = orders.groupby("region").size().reindex(regions, fill_value=0)
    noisy = counts + rng.laplace(scale=1.0, size=len(counts))
    return noisy.round().clip(lower=0).to_dict()


@case("overspent", VISITS, epsilon=2)
def visits_not_capped(visits: pd.DataFrame, mended: bool) -> Any:
    """The counts read the table from before the cap. Mended: 0.5 + 0.5 + 1."""
    capped = visits.groupby("patient").head(2)
    by_ward = (capped if mended else visits)["ward"].value_counts().reindex(WARDS, fill_value=0)
    patients = add_laplace(visits["patient"].nunique(), 1, 0.5)
    admissions = add_laplace(by_ward, 2, 0.5)  # blame
    spending = add_laplace(capped["cost"].clip(0, 1000).sum(), 2 * 1000, 1.0)
    return {"patients": patients, "admissions": admissions, "spending": spending}


@case("overspent", ORDERS, epsilon=1)
def merge_fans_out(orders: pd.DataFrame, mended: bool) -> Any:
    """One product is in two aisles, so the join doubles its orders. Mended: 0.5 + 0.5."""
    catalogue = CATALOGUE.drop_duplicates("product") if mended else CATALOGUE
    joined = orders.merge(catalogue, on="product", how="left")
    by_aisle = joined.groupby("aisle").size().reindex(["food", "garden", "toys"], fill_value=0)
    by_region = orders.groupby("region").size().reindex(REGIONS, fill_value=0)
    noisy_regions = add_laplace(by_region, 1, 0.5)
    noisy_aisles = add_laplace(by_aisle, 1, 0.5)  # blame
    return noisy_regions, noisy_aisles


@case("uncovered", ORDERS, epsilon=1)
def exact_pivot_margins(orders: pd.DataFrame, mended: bool) -> Any:
    """The totals are summed from the exact cells. Mended, an order moves one cell by 200."""
    orders = orders.assign(amount=orders["amount"].clip(0, 200))
    cells = orders.pivot_table(index="region", columns="channel", values="amount", aggfunc="sum")
    cells = cells.reindex(index=REGIONS, columns=["shop", "web"]).astype(float).fillna(0.0)
    table = cells + rng.laplace(scale=200.0, size=cells.shape)
    table["total"] = (table if mended else cells).sum(axis=1)  # blame
    return table.round(2)


@case("overspent", STAFF, epsilon=8)
def clipped_column_unused(staff: pd.DataFrame, mended: bool) -> Any:
    """The clipped salaries go to a misspelt column. Mended: 4 + 4, with n public."""
    staff["age"] = staff["age"].clip(18, 68)
    staff["salary" if mended else "salery"] = staff["salary"].clip(0, 150_000)
    n = len(staff)
    age = staff["age"].mean() + rng.laplace(scale=50 / n / 4)
    salary = staff["salary"].mean() + rng.laplace(scale=150_000 / n / 4)  # blame
    return pd.Series({"age": age, "salary": salary})


@case("overspent", ORDERS, epsilon=1)
def refunds_not_clipped(orders: pd.DataFrame, mended: bool) -> Any:
    """Amounts are clipped from above only. Mended: 0.7 + 0.3."""
    amounts = orders["amount"].clip(lower=-400 if mended else None, upper=400)
    revenue = amounts.groupby(orders["region"]).sum().reindex(REGIONS, fill_value=0.0)
    counts = orders["region"].value_counts().reindex(REGIONS, fill_value=0)
    report = pd.DataFrame(index=REGIONS)
    report["orders"] = add_laplace(counts, 1, 0.7)
    report["revenue"] = add_laplace(revenue, 400, 0.3)  # blame
    return report.assign(basket=report["revenue"] / report["orders"].clip(lower=1))


@case("overspent", STAFF, epsilon=10)
def histogram_under_replacement(staff: pd.DataFrame, mended: bool) -> Any:
    """A replaced row moves two counts, not one. Mended: 5 + 5."""
    sizes = pd.Categorical(staff["team"], categories=TEAMS).value_counts()
    seniors = add_laplace((staff["age"] >= 60).sum(), 1, 5)
    headcount = add_laplace(sizes, 2 if mended else 1, 5)  # blame
    return seniors, headcount


@case("uncovered", VISITS, epsilon=1)
def suppression_by_exact_count(visits: pd.DataFrame, mended: bool) -> Any:
    """Small cells are blanked by their exact size. Mended, a patient moves 3 counts by 1."""
    patients = visits.groupby("ward")["patient"].nunique().reindex(WARDS, fill_value=0)
    noisy = add_laplace(patients, len(WARDS), 1.0)
    large_enough = (noisy if mended else patients) >= 10  # blame
    published = noisy.where(large_enough, 0.0)
    return published.to_dict()


@case("uncovered", ORDERS, epsilon=1)
def mean_over_exact_count(orders: pd.DataFrame, mended: bool) -> Any:
    """The noisy sum is divided by the exact count. Mended: 0.5 + 0.5."""
    web = orders.query("channel == 'web'")
    total = add_laplace(web["amount"].clip(0, 300).sum(), 300, 0.5)
    count = add_laplace(len(web), 1, 0.5) if mended else len(web)  # blame
    mean = total / max(count, 1)
    return {"mean_basket": round(float(mean), 2)}


@case("overspent", SURVEY, epsilon=1)
def imputed_with_the_mean(survey: pd.DataFrame, mended: bool) -> Any:
    """One answer sets every imputed value. Mended: 0.5 + 0.5."""
    hours = survey["hours"].clip(0, 60)
    hours = hours.fillna(38.0 if mended else hours.mean())
    respondents = add_laplace(len(survey), 1, 0.5)
    total = add_laplace(hours.sum(), 60, 0.5)  # blame
    return total / max(respondents, 1)


@case("uncovered", ORDERS, epsilon=2)
def ranked_by_exact_value(orders: pd.DataFrame, mended: bool) -> Any:
    """The league table is sorted by the exact column. Mended, an order moves one count by 1."""
    table = orders["region"].value_counts().reindex(REGIONS, fill_value=0).to_frame("exact")
    table["orders"] = table["exact"] + rng.laplace(scale=0.5, size=len(table))
    table = table.sort_values("orders" if mended else "exact", ascending=False)  # blame
    return table[["orders"]]


@case("uncovered", SURVEY, epsilon=1)
def one_draw_for_all_bins(survey: pd.DataFrame, mended: bool) -> Any:
    """Without `size`, every bin gets the same noise. Mended, a row moves one count by 1."""
    bands = pd.cut(survey["age"], [0, 30, 50, 70, 120], labels=["young", "mid", "late", "old"])
    counts = bands.value_counts(sort=False)
    noisy = counts + np.random.laplace(0, 1.0, len(counts) if mended else None)  # blame
    return noisy.to_dict()

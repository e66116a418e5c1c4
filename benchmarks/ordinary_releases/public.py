"""Private releases from a statistics office and a city council, each with a faulty twin."""

import math
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from hypothesis import strategies as st

from dpspec.audit import tables

from .case import Case

RNG = np.random.default_rng()


def protect(table: Any, scale: float) -> Any:
    """Add independent Laplace noise to every cell of a series or frame."""
    return table.astype(float) + RNG.laplace(scale=scale, size=table.shape)


def full_counts(df: pd.DataFrame, levels: dict[str, list[str]]) -> pd.Series:
    """Count the rows in every combination of two or more public classifications."""
    cells = pd.MultiIndex.from_product(list(levels.values()), names=list(levels))
    return df.groupby(list(levels)).size().reindex(cells, fill_value=0)


# Table P1: population at three geographic levels

GEOGRAPHY = pd.DataFrame(
    {"district": ["N1", "N2", "S1", "S2", "S3"], "region": ["North"] * 2 + ["South"] * 3}
)
LEVEL_EPSILON = {"nation": 0.2, "region": 0.3, "district": 0.5}


def measure_levels(people: pd.DataFrame) -> dict[str, pd.Series]:
    levels = {}
    for level in ("region", "district"):
        counts = people[level].value_counts().reindex(GEOGRAPHY[level].unique(), fill_value=0)
        levels[level] = protect(counts, 1 / LEVEL_EPSILON[level])
    return levels


def population(df: pd.DataFrame) -> dict[str, Any]:
    people = df.merge(GEOGRAPHY, on="district", validate="many_to_one")
    nation = len(people) + RNG.laplace(scale=1 / LEVEL_EPSILON["nation"])
    levels = measure_levels(people)
    districts = levels["district"]
    balanced = districts + (nation - districts.sum()) / len(districts)
    return {"nation": nation, **levels, "district_balanced": balanced}


def population_faulty(df: pd.DataFrame) -> dict[str, Any]:
    """Balances the districts to the exact national total rather than the noisy one."""
    people = df.merge(GEOGRAPHY, on="district", validate="many_to_one")
    nation = len(people) + RNG.laplace(scale=1 / LEVEL_EPSILON["nation"])
    levels = measure_levels(people)
    districts = levels["district"]
    balanced = districts + (len(people) - districts.sum()) / len(districts)
    return {"nation": nation, **levels, "district_balanced": balanced}


# Table H2: residents by age band and tenure, protecting whole households

TENURES = ["owned", "private rent", "social rent"]
AGE_BANDS = ["0-15", "16-64", "65+"]
MAX_MEMBERS = 6


def residents_by_tenure(df: pd.DataFrame) -> pd.DataFrame:
    order = df.groupby("household_id")["age"].rank(method="first", ascending=False)
    members = df[order <= MAX_MEMBERS].copy()
    members["band"] = pd.cut(members["age"], [0, 16, 65, np.inf], right=False, labels=AGE_BANDS)
    members["band"] = members["band"].astype(str)
    counts = full_counts(members, {"band": AGE_BANDS, "tenure": TENURES})
    noisy = protect(counts, MAX_MEMBERS / 2.0).clip(lower=0)
    return ((noisy / 5).round() * 5).astype(int).unstack("tenure")


def residents_by_tenure_faulty(df: pd.DataFrame) -> pd.DataFrame:
    """Ranks with method="dense", so members of the same age get past the household cap."""
    order = df.groupby("household_id")["age"].rank(method="dense", ascending=False)
    members = df[order <= MAX_MEMBERS].copy()
    members["band"] = pd.cut(members["age"], [0, 16, 65, np.inf], right=False, labels=AGE_BANDS)
    members["band"] = members["band"].astype(str)
    counts = full_counts(members, {"band": AGE_BANDS, "tenure": TENURES})
    noisy = protect(counts, MAX_MEMBERS / 2.0).clip(lower=0)
    return ((noisy / 5).round() * 5).astype(int).unstack("tenure")


# Table L3: weighted unemployment rate from a survey of fixed size

STATUSES = ["employed", "unemployed", "inactive"]
MAX_WEIGHT = 400.0
WORKING_AGE_POPULATION = 250_000


def labour_summary(totals: pd.Series) -> pd.Series:
    out = totals.clip(lower=0)
    labour_force = max(out["employed"] + out["unemployed"], 1.0)
    out["unemployment_rate"] = 100 * out["unemployed"] / labour_force
    return out


def unemployment(df: pd.DataFrame) -> pd.Series:
    weights = df["weight"].clip(0, MAX_WEIGHT)
    totals = weights.groupby(df["status"]).sum().reindex(STATUSES, fill_value=0.0)
    return labour_summary(protect(totals, 2 * MAX_WEIGHT / 1.0))


def unemployment_faulty(df: pd.DataFrame) -> pd.Series:
    """Grosses the weights up to the population after trimming them, which undoes the bound."""
    weights = df["weight"].clip(0, MAX_WEIGHT)
    weights = weights * WORKING_AGE_POPULATION / max(weights.sum(), 1.0)
    totals = weights.groupby(df["status"]).sum().reindex(STATUSES, fill_value=0.0)
    return labour_summary(protect(totals, 2 * MAX_WEIGHT / 1.0))


# Table I4: mean income by education

EDUCATION = ["primary", "secondary", "tertiary"]


def noisy_group_means(df: pd.DataFrame, top_code: float) -> pd.DataFrame:
    stats = (
        df.assign(income=df["income"].clip(0, top_code))
        .groupby("education")
        .agg(total=("income", "sum"), earners=("income", "count"))
        .reindex(EDUCATION, fill_value=0)
    )
    stats["total"] = protect(stats["total"], top_code / 0.75)
    stats["earners"] = protect(stats["earners"], 1 / 0.25)
    stats["mean_income"] = stats["total"] / stats["earners"].clip(lower=1)
    return stats[["earners", "mean_income"]].reset_index()


def income_by_education(df: pd.DataFrame) -> pd.DataFrame:
    return noisy_group_means(df, top_code=150_000.0)


def income_by_education_faulty(df: pd.DataFrame) -> pd.DataFrame:
    """Top-codes at the data's own 99th percentile instead of at a public figure."""
    reported = df["income"].dropna()
    top_code = max(reported.quantile(0.99), 1.0) if len(reported) else 150_000.0
    return noisy_group_means(df, top_code=top_code)


# Table T5: commuting flows; only the pairs of zones that occur are measured

FLOW_EPSILON = 2.0
FLOW_DELTA = 1e-5


def noisy_flows(df: pd.DataFrame) -> pd.DataFrame:
    flows = df.groupby(["home", "work"]).size().reset_index(name="commuters")
    flows["commuters"] = protect(flows["commuters"], 1 / FLOW_EPSILON)
    return flows


def commuting_flows(df: pd.DataFrame) -> pd.DataFrame:
    threshold = math.ceil(1 + math.log(1 / (2 * FLOW_DELTA)) / FLOW_EPSILON)
    flows = noisy_flows(df)
    return flows[flows["commuters"] >= threshold].round({"commuters": 1}).reset_index(drop=True)


def commuting_flows_faulty(df: pd.DataFrame) -> pd.DataFrame:
    """Uses the office's old rule of three as the threshold, which is far too low for delta."""
    threshold = 3
    flows = noisy_flows(df)
    return flows[flows["commuters"] >= threshold].round({"commuters": 1}).reset_index(drop=True)


# Tables C6: every two-way table of a sample of fixed size, with Gaussian noise under zCDP

CODEBOOK = {
    "sex": ["female", "male"],
    "marital": ["single", "married", "formerly married"],
    "born": ["here", "abroad"],
}
RHO = 0.05


def two_way_tables(df: pd.DataFrame) -> dict[str, pd.DataFrame]:
    pairs = list(combinations(CODEBOOK, 2))
    sigma = math.sqrt(2) / math.sqrt(2 * RHO / len(pairs))
    out = {}
    for a, b in pairs:
        table = full_counts(df, {a: CODEBOOK[a], b: CODEBOOK[b]}).unstack()
        out[f"{a} by {b}"] = table + sigma * RNG.standard_normal(table.shape)
    return out


def two_way_tables_faulty(df: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Spends the whole of rho on each of the three tables."""
    pairs = list(combinations(CODEBOOK, 2))
    sigma = math.sqrt(2) / math.sqrt(2 * RHO)
    out = {}
    for a, b in pairs:
        table = full_counts(df, {a: CODEBOOK[a], b: CODEBOOK[b]}).unstack()
        out[f"{a} by {b}"] = table + sigma * RNG.standard_normal(table.shape)
    return out


# Council bulletin: each borough's commonest complaint, by noisy maximum

BOROUGHS = ["Eastside", "Harbour", "Old Town"]
TOPICS = ["noise", "parking", "potholes", "rubbish"]


def top_complaints(df: pd.DataFrame) -> dict[str, str]:
    kept = df.groupby("resident_id").tail(2)
    winners = {}
    for borough in BOROUGHS:
        local = kept[kept["borough"] == borough]
        counts = local["topic"].value_counts().reindex(TOPICS, fill_value=0)
        winners[borough] = protect(counts, 2 / 1.0).idxmax()
    return winners


def top_complaints_faulty(df: pd.DataFrame) -> dict[str, str]:
    """Skips a borough that had no complaints, which reveals that it had none."""
    kept = df.groupby("resident_id").tail(2)
    winners = {}
    for borough in BOROUGHS:
        local = kept[kept["borough"] == borough]
        if local.empty:
            continue
        counts = local["topic"].value_counts().reindex(TOPICS, fill_value=0)
        winners[borough] = protect(counts, 2 / 1.0).idxmax()
    return winners


# Table B8: net job creation by sector, one row per firm

SECTORS = ["construction", "manufacturing", "retail", "services"]
JOBS: dict[str, Any] = {"bounds": (-80, 50), "epsilon": 0.6}


def job_creation(df: pd.DataFrame) -> pd.Series:
    low, high = JOBS["bounds"]
    change = (df["staff_now"] - df["staff_last_year"]).clip(low, high)
    net = change.groupby(df["sector"]).sum().reindex(SECTORS, fill_value=0)
    net = protect(net, max(abs(low), abs(high)) / JOBS["epsilon"]).round()
    return pd.concat([net, pd.Series({"all sectors": net.sum()})])


def job_creation_faulty(df: pd.DataFrame) -> pd.Series:
    """Takes the upper bound as the sensitivity, though the lower one is larger in size."""
    low, high = JOBS["bounds"]
    change = (df["staff_now"] - df["staff_last_year"]).clip(low, high)
    net = change.groupby(df["sector"]).sum().reindex(SECTORS, fill_value=0)
    net = protect(net, high / JOBS["epsilon"]).round()
    return pd.concat([net, pd.Series({"all sectors": net.sum()})])


# Travel survey: a noisy table, and a synthetic teaching file drawn from it

TRAVEL = {"area": ["urban", "rural"], "transport": ["car", "bus", "bicycle", "foot"]}


def synthesise(table: pd.Series, rows: int) -> pd.DataFrame:
    weights = table.to_numpy() + 0.01
    picks = RNG.choice(len(table), size=rows, p=weights / weights.sum())
    return table.index.to_frame(index=False).iloc[picks].reset_index(drop=True)


def travel_file(df: pd.DataFrame) -> dict[str, Any]:
    table = protect(full_counts(df, TRAVEL), 1 / 1.25).clip(lower=0)
    return {"table": table, "microdata": synthesise(table, int(round(table.sum())))}


def travel_file_faulty(df: pd.DataFrame) -> dict[str, Any]:
    """Gives the synthetic file exactly as many rows as the confidential one."""
    table = protect(full_counts(df, TRAVEL), 1 / 1.25).clip(lower=0)
    return {"table": table, "microdata": synthesise(table, len(df))}


# Table E10: household electricity use by time of day

PERIODS = ["night", "morning", "afternoon", "evening"]
MAX_KWH = 8.0


def load_totals(df: pd.DataFrame) -> pd.Series:
    readings = df.assign(period=(df["hour"] // 6).map(dict(enumerate(PERIODS))))
    per_meter = readings.groupby(["meter_id", "period"])["kwh"].sum().clip(0, MAX_KWH)
    return per_meter.groupby(level="period").sum().reindex(PERIODS, fill_value=0.0)


def load_profile(df: pd.DataFrame) -> dict[str, Any]:
    scale = len(PERIODS) * MAX_KWH / 2.0
    load = load_totals(df) + RNG.laplace(0, scale, len(PERIODS))
    return {"kwh": load.round(1).tolist(), "peak": load.idxmax(), "margin_95": scale * np.log(20)}


def load_profile_faulty(df: pd.DataFrame) -> dict[str, Any]:
    """Forgets the size argument, so all four periods share one draw of noise."""
    scale = len(PERIODS) * MAX_KWH / 2.0
    load = load_totals(df) + RNG.laplace(0, scale)
    return {"kwh": load.round(1).tolist(), "peak": load.idxmax(), "margin_95": scale * np.log(20)}


def coded(levels: dict[str, list[str]]) -> dict[str, Any]:
    return {name: st.sampled_from(values) for name, values in levels.items()}


ZONES = ["Z01", "Z02", "Z03", "Z04"]

CASES = [
    Case(
        population,
        population_faulty,
        tables(coded({"district": GEOGRAPHY["district"].tolist()}), relation="add-remove"),
        epsilon=1.0,
    ),
    Case(
        residents_by_tenure,
        residents_by_tenure_faulty,
        tables(
            {"age": st.integers(0, 100), "tenure": st.sampled_from(TENURES)},
            person="household_id",
            max_rows_per_person=12,
        ),
        epsilon=2.0,
    ),
    Case(
        unemployment,
        unemployment_faulty,
        tables(
            {"status": st.sampled_from(STATUSES), "weight": st.floats(10, 1500)},
            relation="replace",
        ),
        epsilon=1.0,
    ),
    Case(
        income_by_education,
        income_by_education_faulty,
        tables(
            {"education": st.sampled_from(EDUCATION), "income": st.floats(0, 2e6) | st.none()},
            relation="add-remove",
        ),
        epsilon=1.0,
    ),
    Case(
        commuting_flows,
        commuting_flows_faulty,
        tables(coded({"home": ZONES, "work": ZONES}), relation="add-remove"),
        epsilon=FLOW_EPSILON + 2 * math.log1p(-FLOW_DELTA),  # Laplace's exact curve
        delta=FLOW_DELTA,
    ),
    Case(
        two_way_tables,
        two_way_tables_faulty,
        tables(coded(CODEBOOK), relation="replace"),
        epsilon=1.3675715,  # mu = sqrt(2 * RHO)
        delta=1e-6,
    ),
    Case(
        top_complaints,
        top_complaints_faulty,
        tables(
            coded({"borough": BOROUGHS, "topic": TOPICS}),
            person="resident_id",
            max_rows_per_person=8,
        ),
        epsilon=1.0,
    ),
    Case(
        job_creation,
        job_creation_faulty,
        tables(
            {
                "sector": st.sampled_from(SECTORS),
                "staff_now": st.integers(0, 500),
                "staff_last_year": st.integers(0, 500),
            },
            relation="add-remove",
        ),
        epsilon=0.6,
    ),
    Case(
        travel_file,
        travel_file_faulty,
        tables(coded(TRAVEL), relation="add-remove"),
        epsilon=1.25,
    ),
    Case(
        load_profile,
        load_profile_faulty,
        tables(
            {"hour": st.integers(0, 23), "kwh": st.floats(0, 15)},
            person="meter_id",
            max_rows_per_person=24,
        ),
        epsilon=2.0,
    ),
]

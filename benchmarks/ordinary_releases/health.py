"""Private releases from a hospital group's informatics unit, each with a faulty twin."""

import math
from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
import pandas as pd
from hypothesis import strategies as st

from dpspec.audit import tables

from .case import Case


@dataclass
class Budget:
    """Hands out Laplace noise until the total is spent."""

    total: float
    spent: float = 0.0

    def laplace(self, value: Any, sensitivity: float, share: float) -> Any:
        epsilon = self.total * share
        if self.spent + epsilon > self.total + 1e-9:
            raise RuntimeError("privacy budget exhausted")
        self.spent += epsilon
        noise = np.random.default_rng().laplace(0, sensitivity / epsilon, np.shape(value))
        return value + noise


# 1. Age profile of patients

AGE_EDGES = [0, 18, 40, 65, 80, 120]


def age_profile(df: pd.DataFrame) -> pd.DataFrame:
    rng = np.random.default_rng()
    ages = df.groupby("patient_id")["age"].max().dropna()
    counts, edges = np.histogram(ages, bins=AGE_EDGES)
    noisy = np.maximum(np.rint(counts + rng.laplace(0, 2.0, counts.shape)), 0).astype(int)
    return pd.DataFrame({"age_from": edges[:-1], "age_to": edges[1:], "patients": noisy})


def age_profile_faulty(df: pd.DataFrame) -> pd.DataFrame:
    """Lets numpy choose the bin edges from the youngest and oldest patients."""
    rng = np.random.default_rng()
    ages = df.groupby("patient_id")["age"].max().dropna()
    counts, edges = np.histogram(ages, bins=5)
    noisy = np.maximum(np.rint(counts + rng.laplace(0, 2.0, counts.shape)), 0).astype(int)
    return pd.DataFrame({"age_from": edges[:-1], "age_to": edges[1:], "patients": noisy})


# 2. Admissions by ward and route, from a random four admissions of each patient

WARDS = ["cardiology", "oncology", "orthopaedics"]
ROUTES = ["elective", "emergency"]


def admissions_table(df: pd.DataFrame) -> pd.DataFrame:
    rng = np.random.default_rng()
    kept = df.sample(frac=1, random_state=rng).groupby("patient_id").head(4)
    table = pd.crosstab(kept["ward"], kept["route"])
    table = table.reindex(index=WARDS, columns=ROUTES, fill_value=0)
    table = (table + rng.laplace(scale=4 / 1.2, size=table.shape)).round().clip(lower=0)
    table["all"] = table.sum(axis=1)
    return table


def admissions_table_faulty(df: pd.DataFrame) -> pd.DataFrame:
    """Publishes only the wards and routes that occur in the data."""
    rng = np.random.default_rng()
    kept = df.sample(frac=1, random_state=rng).groupby("patient_id").head(4)
    table = pd.crosstab(kept["ward"], kept["route"])
    table = (table + rng.laplace(scale=4 / 1.2, size=table.shape)).round().clip(lower=0)
    table["all"] = table.sum(axis=1)
    return table


# 3. Mean length of stay in a cohort whose size is public


def mean_stay(df: pd.DataFrame) -> float:
    low, high, epsilon = 1.0, 30.0, 1.0
    days = df["los_days"].fillna(5.0).clip(low, high)
    if days.empty:
        return 5.0
    scale = (high - low) / (len(days) * epsilon)
    return round(float(days.mean() + np.random.default_rng().laplace(0, scale)), 2)


def mean_stay_faulty(df: pd.DataFrame) -> float:
    """Drops missing stays, so the noise scale depends on a private count."""
    low, high, epsilon = 1.0, 30.0, 1.0
    days = df["los_days"].dropna().clip(low, high)
    if days.empty:
        return 5.0
    scale = (high - low) / (len(days) * epsilon)
    return round(float(days.mean() + np.random.default_rng().laplace(0, scale)), 2)


# 4. Readmission after each patient's first discharge, by site

SITES = ["General", "Riverside", "St Anne"]


def readmission_rates(df: pd.DataFrame) -> pd.DataFrame:
    budget = Budget(1.0)
    first = df.sort_values("discharged", kind="stable").drop_duplicates("patient_id")
    stays = first["site"].value_counts().reindex(SITES, fill_value=0)
    back = first.loc[first["readmitted"], "site"].value_counts().reindex(SITES, fill_value=0)
    out = pd.DataFrame(
        {"stays": budget.laplace(stays, 1, 0.3), "readmitted": budget.laplace(back, 1, 0.7)}
    )
    out["rate"] = (out["readmitted"] / out["stays"]).clip(0, 1).where(out["stays"] >= 10)
    return out


def readmission_rates_faulty(df: pd.DataFrame) -> pd.DataFrame:
    """Counts readmissions in the full table rather than among first discharges."""
    budget = Budget(1.0)
    first = df.sort_values("discharged", kind="stable").drop_duplicates("patient_id")
    stays = first["site"].value_counts().reindex(SITES, fill_value=0)
    back = df.loc[df["readmitted"], "site"].value_counts().reindex(SITES, fill_value=0)
    out = pd.DataFrame(
        {"stays": budget.laplace(stays, 1, 0.3), "readmitted": budget.laplace(back, 1, 0.7)}
    )
    out["rate"] = (out["readmitted"] / out["stays"]).clip(0, 1).where(out["stays"] >= 10)
    return out


# 5. Weekly influenza cases, with Gaussian noise

FLU_WEEKS = list(range(40, 53))
MAX_WEEKS = 4


def flu_curve(df: pd.DataFrame) -> pd.DataFrame:
    cases = df[df["result"].eq("positive") & df["week"].isin(FLU_WEEKS)]
    cases = cases.drop_duplicates(["patient_id", "week"]).groupby("patient_id").head(MAX_WEEKS)
    weekly = cases.groupby("week").size().reindex(FLU_WEEKS, fill_value=0)
    sigma = 2.5 * math.sqrt(MAX_WEEKS)
    noisy = weekly + np.random.default_rng().normal(scale=sigma, size=len(FLU_WEEKS))
    return pd.DataFrame({"cases": noisy, "season_to_date": noisy.cumsum()})


def flu_curve_faulty(df: pd.DataFrame) -> pd.DataFrame:
    """Keeps repeat tests within a week, so the L2 sensitivity is 4 rather than 2."""
    cases = df[df["result"].eq("positive") & df["week"].isin(FLU_WEEKS)]
    cases = cases.groupby("patient_id").head(MAX_WEEKS)
    weekly = cases.groupby("week").size().reindex(FLU_WEEKS, fill_value=0)
    sigma = 2.5 * math.sqrt(MAX_WEEKS)
    noisy = weekly + np.random.default_rng().normal(scale=sigma, size=len(FLU_WEEKS))
    return pd.DataFrame({"cases": noisy, "season_to_date": noisy.cumsum()})


# 6. Median emergency wait, to the half hour, by the exponential mechanism

WAIT_GRID = np.arange(0, 361, 30)


def median_wait(df: pd.DataFrame) -> int:
    epsilon, sensitivity = 1.0, 0.5
    waits = np.sort(df["wait_minutes"].to_numpy())
    utility = -np.abs(np.searchsorted(waits, WAIT_GRID, side="right") - len(waits) / 2)
    logits = epsilon * utility / (2 * sensitivity)
    p = np.exp(logits - logits.max())
    return int(np.random.default_rng().choice(WAIT_GRID, p=p / p.sum()))


def median_wait_faulty(df: pd.DataFrame) -> int:
    """Leaves out the exponential mechanism's factor 2, though the utility is not monotone."""
    epsilon, sensitivity = 1.0, 0.5
    waits = np.sort(df["wait_minutes"].to_numpy())
    utility = -np.abs(np.searchsorted(waits, WAIT_GRID, side="right") - len(waits) / 2)
    logits = epsilon * utility / sensitivity
    p = np.exp(logits - logits.max())
    return int(np.random.default_rng().choice(WAIT_GRID, p=p / p.sum()))


# 7. Mean and spread of patients' systolic blood pressure

BP_CENTRE = 140.0
BP_RADIUS = 60.0


def describe_moments(n: float, first: float, second: float) -> dict[str, float]:
    n = max(n, 1.0)
    variance = max(second / n - (first / n) ** 2, 0.0)
    return {"n": n, "mean": BP_CENTRE + first / n, "sd": math.sqrt(variance)}


def blood_pressure(df: pd.DataFrame) -> dict[str, float]:
    budget = Budget(1.5)
    x = df.groupby("patient_id")["systolic"].mean().dropna()
    x = (x - BP_CENTRE).clip(-BP_RADIUS, BP_RADIUS)
    return describe_moments(
        budget.laplace(x.count(), 1, 0.2),
        budget.laplace(x.sum(), BP_RADIUS, 0.4),
        budget.laplace((x**2).sum(), BP_RADIUS**2, 0.4),
    )


def blood_pressure_faulty(df: pd.DataFrame) -> dict[str, float]:
    """Doubles the bound for the sum of squares instead of squaring it."""
    budget = Budget(1.5)
    x = df.groupby("patient_id")["systolic"].mean().dropna()
    x = (x - BP_CENTRE).clip(-BP_RADIUS, BP_RADIUS)
    return describe_moments(
        budget.laplace(x.count(), 1, 0.2),
        budget.laplace(x.sum(), BP_RADIUS, 0.4),
        budget.laplace((x**2).sum(), BP_RADIUS * 2, 0.4),
    )


# 8. Smoking in a staff survey of known size, by randomised response

P_TRUTH = 0.75


def smoking_prevalence(df: pd.DataFrame) -> float:
    rng = np.random.default_rng()
    truth = df["smoker"].to_numpy(dtype=bool)
    answers = np.where(rng.random(len(df)) < P_TRUTH, truth, ~truth)
    observed = answers.sum() / max(len(df), 1)
    return float((observed - (1 - P_TRUTH)) / (2 * P_TRUTH - 1))


def smoking_prevalence_faulty(df: pd.DataFrame) -> float:
    """Tosses a coin where it should flip the answer, so seven answers in eight are true."""
    rng = np.random.default_rng()
    truth = df["smoker"].to_numpy(dtype=bool)
    answers = np.where(rng.random(len(df)) < P_TRUTH, truth, rng.random(len(df)) < 0.5)
    observed = answers.sum() / max(len(df), 1)
    return float((observed - (1 - P_TRUTH)) / (2 * P_TRUTH - 1))


# 9. Patients by ICD-10 chapter, with whole-number noise

CHAPTER_OF = {"C": "neoplasms", "E": "endocrine", "I": "circulatory", "J": "respiratory"}
CHAPTERS = [*CHAPTER_OF.values(), "other"]
MAX_CHAPTERS = 2


def chapter_counts(df: pd.DataFrame) -> pd.Series:
    coded = df.assign(chapter=df["icd10"].str[0].map(CHAPTER_OF).fillna("other"))
    pairs = coded[["patient_id", "chapter"]].drop_duplicates()
    pairs = pairs.groupby("patient_id").head(MAX_CHAPTERS)
    return pairs["chapter"].value_counts().reindex(CHAPTERS, fill_value=0)


def diagnoses(df: pd.DataFrame) -> dict[str, Any]:
    rng = np.random.default_rng()
    p = 1 - math.exp(-0.8 / MAX_CHAPTERS)
    noise = rng.geometric(p, len(CHAPTERS)) - rng.geometric(p, len(CHAPTERS))
    noisy = chapter_counts(df) + noise
    return {chapter: int(n) if n >= 5 else "<5" for chapter, n in noisy.items()}


def diagnoses_faulty(df: pd.DataFrame) -> dict[str, Any]:
    """Passes the decay rate to numpy's geometric, which wants one minus it."""
    rng = np.random.default_rng()
    p = math.exp(-0.8 / MAX_CHAPTERS)
    noise = rng.geometric(p, len(CHAPTERS)) - rng.geometric(p, len(CHAPTERS))
    noisy = chapter_counts(df) + noise
    return {chapter: int(n) if n >= 5 else "<5" for chapter, n in noisy.items()}


# 10. Five-year life table from a registry with one row per patient

FOLLOW_UP_YEARS = 5


def exits_by_year(df: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    year = (df["months"] // 12).clip(0, FOLLOW_UP_YEARS - 1).to_numpy(dtype=int)
    died = (df["died"] & (df["months"] < 12 * FOLLOW_UP_YEARS)).to_numpy(dtype=bool)
    deaths = np.bincount(year[died], minlength=FOLLOW_UP_YEARS)
    censored = np.bincount(year[~died], minlength=FOLLOW_UP_YEARS)
    return deaths, censored


def life_table(df: pd.DataFrame) -> pd.DataFrame:
    rng = np.random.default_rng()
    deaths, censored = exits_by_year(df)
    d = np.maximum(deaths + rng.laplace(0, 1 / 0.9, FOLLOW_UP_YEARS), 0)
    c = np.maximum(censored + rng.laplace(0, 1 / 0.9, FOLLOW_UP_YEARS), 0)
    at_risk = np.cumsum((d + c)[::-1])[::-1]
    hazard = np.minimum(d / np.maximum(at_risk, 1), 1)
    return pd.DataFrame({"deaths": d, "censored": c, "survival": np.cumprod(1 - hazard)})


def life_table_faulty(df: pd.DataFrame) -> pd.DataFrame:
    """Builds the numbers at risk from the exact counts."""
    rng = np.random.default_rng()
    deaths, censored = exits_by_year(df)
    d = np.maximum(deaths + rng.laplace(0, 1 / 0.9, FOLLOW_UP_YEARS), 0)
    c = np.maximum(censored + rng.laplace(0, 1 / 0.9, FOLLOW_UP_YEARS), 0)
    at_risk = np.cumsum((deaths + censored)[::-1])[::-1]
    hazard = np.minimum(d / np.maximum(at_risk, 1), 1)
    return pd.DataFrame({"deaths": d, "censored": c, "survival": np.cumprod(1 - hazard)})


def patients(**columns: Any) -> Any:
    return tables(columns, person="patient_id", max_rows_per_person=10)


CASES = [
    Case(age_profile, age_profile_faulty, patients(age=st.integers(0, 105)), epsilon=0.5),
    Case(
        admissions_table,
        admissions_table_faulty,
        patients(ward=st.sampled_from(WARDS), route=st.sampled_from(ROUTES)),
        epsilon=1.2,
    ),
    Case(
        mean_stay,
        mean_stay_faulty,
        tables({"los_days": st.floats(0, 200) | st.none()}, relation="replace"),
        epsilon=1.0,
    ),
    Case(
        readmission_rates,
        readmission_rates_faulty,
        patients(
            site=st.sampled_from(SITES),
            discharged=st.dates(date(2023, 1, 1), date(2023, 12, 31)),
            readmitted=st.booleans(),
        ),
        epsilon=1.0,
    ),
    Case(
        flu_curve,
        flu_curve_faulty,
        patients(week=st.integers(38, 52), result=st.sampled_from(["positive", "negative"])),
        epsilon=1.5549817,  # mu = 2 / 5
        delta=1e-5,
    ),
    Case(
        median_wait,
        median_wait_faulty,
        tables({"wait_minutes": st.integers(0, 600)}, relation="add-remove"),
        epsilon=1.0,
    ),
    Case(
        blood_pressure,
        blood_pressure_faulty,
        patients(systolic=st.floats(50, 260) | st.none()),
        epsilon=1.5,
    ),
    Case(
        smoking_prevalence,
        smoking_prevalence_faulty,
        tables({"smoker": st.booleans()}, relation="replace"),
        epsilon=math.log(3),
    ),
    Case(
        diagnoses,
        diagnoses_faulty,
        patients(icd10=st.sampled_from(["C50.9", "E11.9", "I10", "I21.4", "J45.0", "S72.0"])),
        epsilon=0.8,
    ),
    Case(
        life_table,
        life_table_faulty,
        tables({"months": st.integers(0, 96), "died": st.booleans()}, relation="add-remove"),
        epsilon=0.9,
    ),
]

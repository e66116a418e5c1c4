"""Private releases from a people-analytics team, with faulty twins."""

from typing import Any

import numpy as np
import pandas as pd
from hypothesis import strategies as st

from dpspec.audit import tables

from .case import Case

DEPARTMENTS = ["engineering", "finance", "operations", "sales"]
GRADES = ["junior", "senior", "lead"]
GENDERS = ["female", "male"]
SITES = ["Leeds", "Cardiff", "Glasgow"]
REASONS = ["pay", "manager", "career", "relocation", "workload"]
QUESTIONS = ["purpose", "support", "growth"]
COURSE_SKILLS = pd.DataFrame(
    [
        ("GDPR", "compliance"),
        ("GDPR", "data"),
        ("SQL", "data"),
        ("coaching", "leadership"),
        ("first aid", "safety"),
        ("first aid", "compliance"),
    ],
    columns=["course", "skill"],
)


def add_laplace(values: Any, sensitivity: float, epsilon: float) -> Any:
    """Independent Laplace noise on a number, or on every cell of a table."""
    generator = np.random.default_rng()
    return values + generator.laplace(0.0, sensitivity / epsilon, np.shape(values))


def headcount(staff: pd.DataFrame) -> pd.DataFrame:
    """Headcount by department and grade, with a total for each department."""
    table = pd.crosstab(staff.department, staff.grade)
    table = table.reindex(index=DEPARTMENTS, columns=GRADES, fill_value=0)
    noisy = add_laplace(table, sensitivity=2, epsilon=1.0)
    noisy["total"] = noisy.sum(axis=1)
    return noisy.round(1)


def headcount_faulty(staff: pd.DataFrame) -> pd.DataFrame:
    """Adds the totals before the noise, so that each employee is counted twice."""
    table = pd.crosstab(staff.department, staff.grade)
    table = table.reindex(index=DEPARTMENTS, columns=GRADES, fill_value=0)
    table["total"] = table.sum(axis=1)
    noisy = add_laplace(table, sensitivity=2, epsilon=1.0)
    return noisy.round(1)


def mean_salary(staff: pd.DataFrame) -> float:
    """Mean salary, winsorised to the published pay scale. The headcount is public."""
    low, high = 20_000, 150_000
    salary = staff.salary.fillna(45_000).clip(low, high)
    return float(add_laplace(salary.mean(), (high - low) / len(staff), epsilon=0.75))


def mean_salary_faulty(staff: pd.DataFrame) -> float:
    """Winsorises at the data's own 5th and 95th percentiles."""
    salary = staff.salary.fillna(45_000)
    low, high = salary.quantile([0.05, 0.95])
    salary = salary.clip(low, high)
    return float(add_laplace(salary.mean(), (high - low) / len(staff), epsilon=0.75))


def pay_gap(payroll: pd.DataFrame) -> dict[str, Any]:
    """Mean hourly pay and headcount by gender, and the gap between the means."""
    paid = payroll.dropna(subset=["hourly_pay"])
    stats = (
        paid.assign(hourly_pay=paid.hourly_pay.clip(0, 100))
        .groupby("gender")
        .agg(pay=("hourly_pay", "sum"), n=("hourly_pay", "size"))
        .reindex(GENDERS, fill_value=0)
    )
    pay = add_laplace(stats.pay, 100, epsilon=0.8)
    n = add_laplace(stats.n, 1, epsilon=0.4).clip(lower=1)
    mean = pay / n
    gap = 100 * (mean["male"] - mean["female"]) / max(mean["male"], 1.0)
    return {"employees": n.to_dict(), "mean_pay": mean.to_dict(), "gap_percent": gap}


def pay_gap_faulty(payroll: pd.DataFrame) -> dict[str, Any]:
    """Divides by the true headcounts, though it publishes noisy ones."""
    paid = payroll.dropna(subset=["hourly_pay"])
    stats = (
        paid.assign(hourly_pay=paid.hourly_pay.clip(0, 100))
        .groupby("gender")
        .agg(pay=("hourly_pay", "sum"), n=("hourly_pay", "size"))
        .reindex(GENDERS, fill_value=0)
    )
    pay = add_laplace(stats.pay, 100, epsilon=0.8)
    n = add_laplace(stats.n, 1, epsilon=0.4).clip(lower=1)
    mean = pay / stats.n.clip(lower=1)
    gap = 100 * (mean["male"] - mean["female"]) / max(mean["male"], 1.0)
    return {"employees": n.to_dict(), "mean_pay": mean.to_dict(), "gap_percent": gap}


def _overtime_matrix(timesheets: pd.DataFrame) -> Any:
    overtime = (timesheets.hours.fillna(0) - 40).clip(0, 60)
    wide = overtime.groupby([timesheets.employee, timesheets.quarter]).sum().unstack(fill_value=0)
    return wide.reindex(columns=[1, 2, 3, 4], fill_value=0).to_numpy(dtype=float)


def quarterly_overtime(timesheets: pd.DataFrame) -> pd.Series:
    """Overtime hours by quarter, with each employee's year clipped to an L2 norm of 80."""
    bound, multiplier = 80.0, 3.0
    matrix = _overtime_matrix(timesheets)
    norms = np.linalg.norm(matrix, axis=1, keepdims=True)
    matrix = matrix / np.maximum(1.0, norms / bound)
    noise = np.random.default_rng().standard_normal(4) * bound * multiplier
    return pd.Series(matrix.sum(axis=0) + noise, index=["Q1", "Q2", "Q3", "Q4"])


def quarterly_overtime_faulty(timesheets: pd.DataFrame) -> pd.Series:
    """Clips each quarter to the bound instead of the norm of the whole year."""
    bound, multiplier = 80.0, 3.0
    matrix = _overtime_matrix(timesheets)
    matrix = np.minimum(matrix, bound)
    noise = np.random.default_rng().standard_normal(4) * bound * multiplier
    return pd.Series(matrix.sum(axis=0) + noise, index=["Q1", "Q2", "Q3", "Q4"])


def top_exit_reasons(exits: pd.DataFrame, k: int = 2, epsilon: float = 1.0) -> list[str]:
    """The commonest reasons for resigning, in order, by one-shot Gumbel selection."""
    votes = exits.loc[exits.voluntary, "reason"].value_counts().reindex(REASONS, fill_value=0)
    scores = votes + np.random.default_rng().gumbel(scale=k / epsilon, size=len(REASONS))
    return scores.nlargest(k).index.tolist()


def top_exit_reasons_faulty(exits: pd.DataFrame, k: int = 2, epsilon: float = 1.0) -> list[str]:
    """Pays for one selection but makes k."""
    votes = exits.loc[exits.voluntary, "reason"].value_counts().reindex(REASONS, fill_value=0)
    scores = votes + np.random.default_rng().gumbel(scale=1 / epsilon, size=len(REASONS))
    return scores.nlargest(k).index.tolist()


def engagement(survey: pd.DataFrame) -> pd.Series:
    """Mean score on three 1-to-5 questions; a skipped one is neutral."""
    rng = np.random.default_rng()
    scores = survey[QUESTIONS].astype(float).fillna(3).clip(1, 5)
    scale = 4 * len(QUESTIONS) / (1.5 * len(survey))
    return scores.mean() + rng.laplace(0, scale, len(QUESTIONS))


def engagement_faulty(survey: pd.DataFrame) -> pd.Series:
    """Broadcasts one noise draw over all the questions, so their differences are exact."""
    rng = np.random.default_rng()
    scores = survey[QUESTIONS].astype(float).fillna(3).clip(1, 5)
    scale = 4 * len(QUESTIONS) / (1.5 * len(survey))
    return scores.mean() + rng.laplace(0, scale)


def _life_table(spells: pd.DataFrame) -> pd.DataFrame:
    year = (spells.tenure_months // 12).clip(0, 5)
    flags = pd.DataFrame({"left": spells.left, "stayed": ~spells.left}).astype(int)
    return flags.groupby(year).sum().reindex(range(6), fill_value=0)


def retention_curve(spells: pd.DataFrame) -> pd.DataFrame:
    """A Kaplan-Meier table by year of service. Each employee is in one noisy cell."""
    table = add_laplace(_life_table(spells), 1, epsilon=0.6).clip(lower=0)
    table["at_risk"] = (table.left + table.stayed).iloc[::-1].cumsum()
    table["retained"] = (1 - table.left / table.at_risk.clip(lower=1)).cumprod()
    return table[["at_risk", "left", "retained"]]


def retention_curve_faulty(spells: pd.DataFrame) -> pd.DataFrame:
    """Adds the noise to the at-risk counts, where one employee is in up to six years."""
    table = _life_table(spells)
    table["at_risk"] = (table.left + table.stayed).iloc[::-1].cumsum()
    table = add_laplace(table[["at_risk", "left"]], 1, epsilon=0.6).clip(lower=0)
    table["retained"] = (1 - table.left / table.at_risk.clip(lower=1)).cumprod()
    return table[["at_risk", "left", "retained"]]


def sick_days(absences: pd.DataFrame) -> list[dict[str, Any]]:
    """Sick days by site. An employee's days, at most 30, go to the last site on file."""
    sick = absences[absences["kind"] == "sick"]
    people = sick.groupby("employee").agg(site=("site", "last"), days=("days", "sum"))
    rows = []
    for site in SITES:
        days = people.loc[people["site"] == site, "days"].clip(0, 30).sum()
        rows.append({"site": site, "sick_days": max(0, round(add_laplace(days, 30, 1.0)))})
    return rows


def sick_days_faulty(absences: pd.DataFrame) -> list[dict[str, Any]]:
    """Treats the sites as disjoint, though an employee who moves is in several."""
    sick = absences[absences["kind"] == "sick"]
    people = sick.groupby(["employee", "site"], as_index=False).agg(days=("days", "sum"))
    rows = []
    for site in SITES:
        days = people.loc[people["site"] == site, "days"].clip(0, 30).sum()
        rows.append({"site": site, "sick_days": max(0, round(add_laplace(days, 30, 1.0)))})
    return rows


def skills_trained(training: pd.DataFrame) -> pd.Series:
    """Passes by skill, from the public catalogue, with three credits for each employee."""
    passed = training[training.score >= 70]
    credits = passed.merge(COURSE_SKILLS, on="course")
    credits = credits.sort_values(["employee", "course", "skill"])
    credits = credits[credits.groupby("employee").cumcount() < 3]
    skills = sorted(COURSE_SKILLS.skill.unique())
    counts = credits.groupby("skill").size().reindex(skills, fill_value=0)
    return add_laplace(counts, 3, epsilon=0.9).sort_values(ascending=False)


def skills_trained_faulty(training: pd.DataFrame) -> pd.Series:
    """Caps the rows before a one-to-many join, which multiplies them again."""
    passed = training[training.score >= 70]
    passed = passed.sort_values(["employee", "course"])
    passed = passed[passed.groupby("employee").cumcount() < 3]
    credits = passed.merge(COURSE_SKILLS, on="course")
    skills = sorted(COURSE_SKILLS.skill.unique())
    counts = credits.groupby("skill").size().reindex(skills, fill_value=0)
    return add_laplace(counts, 3, epsilon=0.9).sort_values(ascending=False)


def _fit_line(moments: Any) -> dict[str, Any]:
    n, sx, sy, sxx, sxy = moments
    gram = np.array([[n, sx], [sx, sxx]]) + np.eye(2)
    intercept, slope = np.linalg.solve(gram, np.array([sy, sxy]))
    return {"base": intercept * 150_000, "per_year": slope * 150_000 / 30, "moments": moments}


def pay_progression(careers: pd.DataFrame) -> dict[str, Any]:
    """Ridge regression of salary on service, from five noisy moments that each move by 1."""
    known = careers.dropna(subset=["service_years", "salary"])
    x = known.service_years.clip(0, 30).to_numpy() / 30
    y = known.salary.clip(0, 150_000).to_numpy() / 150_000
    moments = np.array([len(x), x.sum(), y.sum(), x @ x, x @ y])
    return _fit_line(np.random.default_rng().normal(moments, 5.0))


def pay_progression_faulty(careers: pd.DataFrame) -> dict[str, Any]:
    """Rescales the salaries but does not clip them."""
    known = careers.dropna(subset=["service_years", "salary"])
    x = known.service_years.clip(0, 30).to_numpy() / 30
    y = known.salary.to_numpy() / 150_000
    moments = np.array([len(x), x.sum(), y.sum(), x @ x, x @ y])
    return _fit_line(np.random.default_rng().normal(moments, 5.0))


STAFF = tables(
    {
        "department": st.sampled_from(DEPARTMENTS),
        "grade": st.sampled_from(GRADES),
        "salary": st.floats(0, 400_000) | st.none(),
    },
    min_size=1,
)
PAYROLL = tables(
    pd.DataFrame(
        {
            "gender": ["female", "male", "undisclosed", "female"],
            "hourly_pay": [12.5, 31.0, None, 140.0],
        }
    ),
    relation="add-remove",
)
TIMESHEETS = tables(
    {"quarter": st.integers(1, 4), "hours": st.floats(0, 110) | st.none()},
    person="employee",
    max_rows_per_person=12,
)
EXITS = tables(
    {"reason": st.sampled_from([*REASONS, "other"]), "voluntary": st.booleans()},
    relation="add-remove",
)
SURVEY = tables({question: st.integers(1, 5) | st.none() for question in QUESTIONS}, min_size=1)
SPELLS = tables(
    {"tenure_months": st.integers(0, 200), "left": st.booleans()}, relation="add-remove"
)
ABSENCES = tables(
    {
        "site": st.sampled_from(SITES),
        "kind": st.sampled_from(["sick", "holiday", "parental"]),
        "days": st.floats(0.5, 60),
    },
    person="employee",
    max_rows_per_person=6,
)
TRAINING = tables(
    {
        "course": st.sampled_from(["GDPR", "SQL", "coaching", "first aid", "induction"]),
        "score": st.integers(0, 100),
    },
    person="employee",
    max_rows_per_person=7,
)
CAREERS = tables(
    {"service_years": st.floats(0, 45), "salary": st.floats(0, 400_000) | st.none()},
    relation="add-remove",
)

CASES = [
    Case(headcount, headcount_faulty, STAFF, epsilon=1.0),
    Case(mean_salary, mean_salary_faulty, STAFF, epsilon=0.75),
    Case(pay_gap, pay_gap_faulty, PAYROLL, epsilon=1.2),
    # Gaussian DP with mu = 1 / 3.
    Case(quarterly_overtime, quarterly_overtime_faulty, TIMESHEETS, epsilon=1.271088, delta=1e-5),
    # A supremum, approached when the leading reason is not among those picked.
    Case(top_exit_reasons, top_exit_reasons_faulty, EXITS, epsilon=1.0),
    Case(engagement, engagement_faulty, SURVEY, epsilon=1.5),
    Case(retention_curve, retention_curve_faulty, SPELLS, epsilon=0.6),
    Case(sick_days, sick_days_faulty, ABSENCES, epsilon=1.0),
    Case(skills_trained, skills_trained_faulty, TRAINING, epsilon=0.9),
    # Gaussian DP with mu = sqrt(5) / 5.
    Case(pay_progression, pay_progression_faulty, CAREERS, epsilon=1.994527, delta=1e-6),
]

"""Private releases from schools and universities, each with a faulty twin."""

import math
from datetime import date
from typing import Any

import numpy as np
import pandas as pd
from hypothesis import strategies as st

from dpspec.audit import tables

from .case import Case

rng = np.random.default_rng()

FACULTIES = ["arts", "business", "engineering", "law", "medicine"]


def enrolment_by_faculty(students: pd.DataFrame) -> pd.Series:
    epsilon = 1.0
    counts = students["faculty"].value_counts().reindex(FACULTIES, fill_value=0)
    noisy = counts + rng.laplace(0, 2 / epsilon, size=len(FACULTIES))
    return noisy.round().clip(lower=0).astype(int)


def enrolment_by_faculty_faulty(students: pd.DataFrame) -> pd.Series:
    """Uses sensitivity 1, though replacing a student changes two faculties."""
    epsilon = 1.0
    counts = students["faculty"].value_counts().reindex(FACULTIES, fill_value=0)
    noisy = counts + rng.laplace(0, 1 / epsilon, size=len(FACULTIES))
    return noisy.round().clip(lower=0).astype(int)


def mean_exam_mark(scripts: pd.DataFrame, epsilon: float = 0.5) -> float:
    # The size of the cohort is public. Absent candidates score zero.
    marks = scripts["mark"].astype(float).fillna(0).clip(0, 100)
    sensitivity = 100 / len(scripts)
    return float(np.clip(marks.mean() + rng.laplace(scale=sensitivity / epsilon), 0, 100))


def mean_exam_mark_faulty(scripts: pd.DataFrame, epsilon: float = 0.5) -> float:
    """The mean skips absent candidates, but the noise is scaled to the whole cohort."""
    marks = scripts["mark"].astype(float).clip(0, 100)
    sensitivity = 100 / len(scripts)
    return float(np.clip(marks.mean() + rng.laplace(scale=sensitivity / epsilon), 0, 100))


SUBJECTS = ["fiction", "history", "languages", "science"]
MAX_LOANS = 5


def loans_by_subject(loans: pd.DataFrame) -> dict[str, int]:
    kept = loans.groupby("student_id").head(MAX_LOANS)
    report = {}
    for subject in SUBJECTS:
        n = (kept["subject"] == subject).sum()
        report[subject] = max(0, round(n + rng.laplace(scale=MAX_LOANS / 1.25)))
    return report


def loans_by_subject_faulty(loans: pd.DataFrame) -> dict[str, int]:
    """Caps loans per student and subject instead of per student."""
    kept = loans.groupby(["student_id", "subject"]).head(MAX_LOANS)
    report = {}
    for subject in SUBJECTS:
        n = (kept["subject"] == subject).sum()
        report[subject] = max(0, round(n + rng.laplace(scale=MAX_LOANS / 1.25)))
    return report


SCHOOLS = ["Ashgrove", "Brookfield", "Castle Hill"]


def _outcome_table(results: pd.DataFrame) -> pd.DataFrame:
    outcome = pd.Series(np.where(results["grade"] >= 4, "pass", "fail"), index=results.index)
    table = pd.crosstab(results["school"], outcome)
    return table.reindex(index=SCHOOLS, columns=["pass", "fail"], fill_value=0).astype(float)


def pass_rates(results: pd.DataFrame) -> pd.DataFrame:
    table = _outcome_table(results)
    noisy = (table + rng.laplace(scale=1 / 0.8, size=table.shape)).clip(lower=0)
    entries = noisy.sum(axis=1)
    noisy["pass_rate"] = noisy["pass"] / entries.clip(lower=1)
    return noisy.round(3)


def pass_rates_faulty(results: pd.DataFrame) -> pd.DataFrame:
    """Divides by the exact number of entries."""
    table = _outcome_table(results)
    noisy = (table + rng.laplace(scale=1 / 0.8, size=table.shape)).clip(lower=0)
    entries = table.sum(axis=1)
    noisy["pass_rate"] = noisy["pass"] / entries.clip(lower=1)
    return noisy.round(3)


ELECTIVES = ["astronomy", "ceramics", "debating", "robotics", "theatre"]


def exponential_mechanism(options: Any, utility: Any, epsilon: float) -> Any:
    """Choose one of the options, for a utility of sensitivity 1."""
    logits = epsilon * np.asarray(utility, dtype=float) / 2
    weights = np.exp(logits - logits.max())
    return options[rng.choice(len(options), p=weights / weights.sum())]


def favourite_elective(requests: pd.DataFrame) -> str:
    votes = requests.groupby("elective")["student_id"].nunique()
    return str(exponential_mechanism(ELECTIVES, votes.reindex(ELECTIVES, fill_value=0), 1.2))


def favourite_elective_faulty(requests: pd.DataFrame) -> str:
    """Counts requests rather than students, so repeated requests all vote."""
    votes = requests.groupby("elective")["student_id"].count()
    return str(exponential_mechanism(ELECTIVES, votes.reindex(ELECTIVES, fill_value=0), 1.2))


TERM_START = pd.Timestamp("2024-09-02")
WEEKS = 4
ABSENCES_PER_WEEK = 3
NOISE_MULTIPLIER = 3.0


def _absences_per_week(register: pd.DataFrame) -> pd.Series:
    df = register.assign(week=(pd.to_datetime(register["day"]) - TERM_START).dt.days // 7)
    per_pupil = df.groupby(["week", "pupil_id"]).size().clip(upper=ABSENCES_PER_WEEK)
    return per_pupil.groupby(level="week").sum().reindex(range(WEEKS), fill_value=0)


def weekly_absences(register: pd.DataFrame) -> pd.Series:
    l2 = ABSENCES_PER_WEEK * math.sqrt(WEEKS)
    return _absences_per_week(register) + rng.normal(0, NOISE_MULTIPLIER * l2, WEEKS)


def weekly_absences_faulty(register: pd.DataFrame) -> pd.Series:
    """Puts the weekly cap inside the square root of the L2 sensitivity."""
    l2 = math.sqrt(ABSENCES_PER_WEEK * WEEKS)
    return _absences_per_week(register) + rng.normal(0, NOISE_MULTIPLIER * l2, WEEKS)


CAMPUSES = pd.DataFrame(
    {
        "campus": ["city", "docks", "moor", "park", "valley"],
        "region": ["south", "south", "north", "east", "north"],
    }
)
REGIONS = sorted(CAMPUSES["region"].unique())
BURSARY_CAP = 5000


def _publish_bursaries(students: pd.DataFrame) -> pd.DataFrame:
    out = (
        students.merge(CAMPUSES, on="campus", how="inner")
        .groupby("region")
        .agg(recipients=("amount", "size"), paid=("amount", "sum"))
        .reindex(REGIONS, fill_value=0)
        .astype(float)
    )
    out["recipients"] += rng.laplace(scale=1 / 0.3, size=len(out))
    out["paid"] += rng.laplace(scale=BURSARY_CAP / 0.7, size=len(out))
    out["average"] = (out["paid"] / out["recipients"].clip(lower=1)).clip(0, BURSARY_CAP)
    return out.reset_index()


def bursaries_by_region(payments: pd.DataFrame) -> pd.DataFrame:
    students = payments.groupby("student_id").agg(
        campus=("campus", "first"), amount=("amount", "sum")
    )
    students["amount"] = students["amount"].clip(0, BURSARY_CAP)
    return _publish_bursaries(students)


def bursaries_by_region_faulty(payments: pd.DataFrame) -> pd.DataFrame:
    """Clips each payment instead of each student's total."""
    payments = payments.assign(amount=payments["amount"].clip(0, BURSARY_CAP))
    students = payments.groupby("student_id").agg(
        campus=("campus", "first"), amount=("amount", "sum")
    )
    return _publish_bursaries(students)


def home_languages(census: pd.DataFrame) -> dict[str, float]:
    epsilon, delta = 1.0, 1e-5
    threshold = math.ceil(1 + math.log(1 / (2 * delta)) / epsilon)
    counts = census.groupby("language").size()
    noisy = counts + rng.laplace(scale=1 / epsilon, size=len(counts))
    return dict(noisy[noisy >= threshold].to_dict())


def home_languages_faulty(census: pd.DataFrame) -> dict[str, float]:
    """Suppresses rare languages by their true count instead of their noisy count."""
    epsilon, delta = 1.0, 1e-5
    threshold = math.ceil(1 + math.log(1 / (2 * delta)) / epsilon)
    counts = census.groupby("language").size()
    noisy = counts + rng.laplace(scale=1 / epsilon, size=len(counts))
    return dict(noisy[counts >= threshold].to_dict())


def median_gpa(graduates: pd.DataFrame) -> float:
    gpa = graduates["gpa"].dropna().to_numpy(dtype=float)
    grid = np.arange(0, 17) / 4
    utility = [-abs(int((gpa < g).sum()) - int((gpa > g).sum())) for g in grid]
    return float(exponential_mechanism(grid, utility, epsilon=1.0))


def median_gpa_faulty(graduates: pd.DataFrame) -> float:
    """Takes the candidate medians from the data instead of from a public grid."""
    gpa = graduates["gpa"].dropna().to_numpy(dtype=float)
    grid = np.unique(np.append(gpa.round(2), [0.0, 4.0]))
    utility = [-abs(int((gpa < g).sum()) - int((gpa > g).sum())) for g in grid]
    return float(exponential_mechanism(grid, utility, epsilon=1.0))


SURVEY: dict[str, Any] = {
    "epsilon": 1.5,
    "questions": {"teaching": (1, 5), "feedback": (1, 5), "study_hours": (0, 40)},
}


def _survey_means(responses: pd.DataFrame, epsilon_each: float) -> dict[str, float]:
    answers = responses.drop_duplicates("student_id", keep="last")
    n = max(1.0, len(answers) + rng.laplace(scale=1 / epsilon_each))
    summary = {"respondents": n}
    for question, (low, high) in SURVEY["questions"].items():
        middle = (low + high) / 2
        centred = answers[question].astype(float).fillna(middle).clip(low, high) - middle
        total = centred.sum() + rng.laplace(scale=(high - middle) / epsilon_each)
        summary[question] = min(high, max(low, middle + total / n))
    return summary


def course_survey(responses: pd.DataFrame) -> dict[str, float]:
    return _survey_means(responses, SURVEY["epsilon"] / (len(SURVEY["questions"]) + 1))


def course_survey_faulty(responses: pd.DataFrame) -> dict[str, float]:
    """Splits the budget among the questions and forgets the count of respondents."""
    return _survey_means(responses, SURVEY["epsilon"] / len(SURVEY["questions"]))


CASES = [
    Case(
        enrolment_by_faculty,
        enrolment_by_faculty_faulty,
        tables({"faculty": st.sampled_from(FACULTIES)}),
        epsilon=1.0,
    ),
    Case(
        mean_exam_mark,
        mean_exam_mark_faulty,
        tables({"mark": st.floats(0, 110) | st.none()}, min_size=1),
        epsilon=0.5,
    ),
    Case(
        loans_by_subject,
        loans_by_subject_faulty,
        tables({"subject": st.sampled_from(SUBJECTS)}, person="student_id", max_rows_per_person=15),
        epsilon=1.25,
    ),
    Case(
        pass_rates,
        pass_rates_faulty,
        tables(
            {"school": st.sampled_from(SCHOOLS), "grade": st.integers(1, 9)}, relation="add-remove"
        ),
        epsilon=0.8,
    ),
    # Adding a student can only raise votes, so the loss is half the nominal 1.2.
    Case(
        favourite_elective,
        favourite_elective_faulty,
        tables(
            {"elective": st.sampled_from(ELECTIVES)}, person="student_id", max_rows_per_person=8
        ),
        epsilon=0.6,
    ),
    # Gaussian DP with mu = 1/3.
    Case(
        weekly_absences,
        weekly_absences_faulty,
        tables(
            {"day": st.dates(date(2024, 9, 2), date(2024, 9, 29))},
            person="pupil_id",
            max_rows_per_person=20,
        ),
        epsilon=1.27108777,
        delta=1e-5,
    ),
    Case(
        bursaries_by_region,
        bursaries_by_region_faulty,
        tables(
            {"campus": st.sampled_from(CAMPUSES["campus"].tolist()), "amount": st.floats(0, 8000)},
            person="student_id",
            max_rows_per_person=6,
        ),
        epsilon=1.0,
    ),
    # A new key shows with probability 8.4e-6; other keys follow the exact Laplace curve.
    Case(
        home_languages,
        home_languages_faulty,
        tables(
            {"language": st.sampled_from(["Arabic", "English", "Polish", "Somali", "Urdu"])},
            relation="add-remove",
        ),
        epsilon=1.0 + 2 * math.log1p(-1e-5),
        delta=1e-5,
    ),
    # One graduate can raise some utilities and lower others, so the nominal loss is tight.
    Case(
        median_gpa,
        median_gpa_faulty,
        tables({"gpa": st.floats(0, 4) | st.none()}, relation="add-remove"),
        epsilon=1.0,
    ),
    Case(
        course_survey,
        course_survey_faulty,
        tables(
            {
                "teaching": st.integers(1, 5),
                "feedback": st.integers(1, 5),
                "study_hours": st.floats(0, 80) | st.none(),
            },
            person="student_id",
            max_rows_per_person=3,
        ),
        epsilon=1.5,
    ),
]

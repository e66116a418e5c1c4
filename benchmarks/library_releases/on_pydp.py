"""PyDP's algorithms, on data frames."""

import pandas as pd
from hypothesis import strategies as st
from pydp.algorithms.laplacian import BoundedMean, Count

from dpspec.audit import tables

from .case import Case

GENRES = ["crime", "poetry", "travel"]
FEWEST_PUPILS = 5


def readers_by_genre(loans: pd.DataFrame, genres_per_reader: int) -> dict[str, int]:
    readers = loans.drop_duplicates(["reader", "genre"])
    return {
        genre: Count(epsilon=1.0, l0_sensitivity=genres_per_reader).quick_result(
            [1] * int((readers.genre == genre).sum())
        )
        for genre in GENRES
    }


def one_genre_assumed(loans: pd.DataFrame) -> dict[str, int]:
    return readers_by_genre(loans, 1)


def every_genre_allowed(loans: pd.DataFrame) -> dict[str, int]:
    return readers_by_genre(loans, len(GENRES))


def mean_mark(marks: list[float], epsilon: float) -> float:
    mean = BoundedMean(epsilon=epsilon, lower_bound=0, upper_bound=100, dtype="float")
    mean.add_entries(marks)
    return mean.result()


def suppressed_by_true_count(pupils: pd.DataFrame) -> dict[str, float | None]:
    means = {}
    for school in ("east", "west"):
        marks = pupils.mark[pupils.school == school].tolist()
        means[school] = mean_mark(marks, 1.0) if len(marks) >= FEWEST_PUPILS else None
    return means


def suppressed_by_noisy_count(pupils: pd.DataFrame) -> dict[str, float | None]:
    means = {}
    for school in ("east", "west"):
        marks = pupils.mark[pupils.school == school].tolist()
        count = Count(epsilon=0.3, dtype="float").quick_result(marks)
        means[school] = mean_mark(marks, 0.7) if count >= FEWEST_PUPILS else None
    return means


CASES = {
    "wrong contribution bound": Case(
        one_genre_assumed,
        every_genre_allowed,
        tables({"genre": st.sampled_from(GENRES)}, person="reader", max_rows_per_person=6),
        {"epsilon": 1},
    ),
    "small groups hidden by their true size": Case(
        suppressed_by_true_count,
        suppressed_by_noisy_count,
        tables(
            {"school": st.sampled_from(["east", "west"]), "mark": st.floats(0, 110)},
            relation="add-remove",
        ),
        {"epsilon": 1},
    ),
}

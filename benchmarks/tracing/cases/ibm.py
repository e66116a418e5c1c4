"""diffprivlib, with public bounds."""

from typing import Any

from diffprivlib import BudgetAccountant, tools
from diffprivlib.mechanisms import Laplace
from diffprivlib.models import LinearRegression
from hypothesis import strategies as st

from benchmarks.faults.case import Case
from dpspec.audit import datasets

_BEYOND_THE_BOUNDS = st.floats(-1, 2)


def linear_regression(public_rows: int) -> Case:
    """One term's sensitivity ignores the upper bound, which is another fault.

    It matters only where a noisy mean is negative, and enough public rows keep both positive.
    """

    def fit(private: list[Any]) -> tuple[float, float]:
        data = [(0.5, 0.5)] * public_rows + private
        model = LinearRegression(
            epsilon=1.0, bounds_X=(-1, 1), bounds_y=(-1, 1), accountant=BudgetAccountant()
        )
        model.fit([[x] for x, _ in data], [y for _, y in data])
        return float(model.coef_[0]), float(model.intercept_)

    return Case(fit, datasets(st.tuples(st.floats(-1, 1), st.floats(-1, 1)), min_size=2))


def mean() -> Case:
    def release(data: list[float]) -> Any:
        return tools.mean(data, epsilon=1.0, bounds=(0, 1), accountant=BudgetAccountant())

    return Case(release, datasets(_BEYOND_THE_BOUNDS, min_size=1))


def histogram() -> Case:
    def release(data: list[float]) -> Any:
        return tools.histogram(
            data, epsilon=1.0, bins=5, range=(0, 1), accountant=BudgetAccountant()
        )

    return Case(release, datasets(_BEYOND_THE_BOUNDS, relation="add-remove"))


def laplace() -> Case:
    def release(data: list[float]) -> Any:
        total = sum(min(max(value, 0.0), 1.0) for value in data)
        return Laplace(epsilon=1.0, sensitivity=1.0).randomise(total)

    return Case(release, datasets(_BEYOND_THE_BOUNDS))

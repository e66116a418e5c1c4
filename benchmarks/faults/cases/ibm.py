"""IBM's diffprivlib. Each call gets its own accountant, as the shared one grows without end."""

from typing import Any

from diffprivlib import BudgetAccountant, mechanisms, models, tools
from hypothesis import strategies as st

from benchmarks.faults.case import Case
from dpspec.audit import datasets

_UNIT = st.floats(0, 1)


def _budget() -> dict[str, Any]:
    return {"epsilon": 1.0, "accountant": BudgetAccountant()}


def _fit(model: Any, examples: list[tuple[float, float]]) -> Any:
    return model.fit([[feature] for feature, _ in examples], [target for _, target in examples])


def linear_regression() -> Case:
    def slope(examples: list[tuple[float, float]]) -> float:
        bounds = {"bounds_X": (0, 1), "bounds_y": (0, 1)}
        model = models.LinearRegression(fit_intercept=False, **bounds, **_budget())
        return float(_fit(model, examples).coef_[0])

    return Case(slope, datasets(st.tuples(_UNIT, _UNIT), relation="replace"))


def logistic_regression() -> Case:
    def weights(examples: list[tuple[float, float]]) -> Any:
        return _fit(models.LogisticRegression(data_norm=1.0, **_budget()), examples).coef_

    records = st.tuples(st.floats(-1, 1), st.integers(0, 2))
    return Case(weights, datasets(records, relation="replace"))


def median() -> Case:
    return Case(
        lambda values: tools.median(values, bounds=(0, 1), **_budget()),
        datasets(_UNIT, relation="add-remove", max_size=5000),
    )


def laplace_sum() -> Case:
    laplace = mechanisms.Laplace(epsilon=1.0, sensitivity=1.0)
    return Case(
        lambda values: laplace.randomise(float(sum(values))), datasets(_UNIT, relation="replace")
    )


def integer_sum() -> Case:
    largest = 2**61
    return Case(
        lambda values: int(tools.sum(values, bounds=(0, largest), dtype=int, **_budget())),
        datasets(st.integers(0, largest), relation="replace"),
    )


def geometric_count() -> Case:
    geometric = mechanisms.Geometric(epsilon=1.0, sensitivity=1)
    return Case(
        lambda records: geometric.randomise(len(records)),
        datasets(st.integers(), relation="add-remove"),
    )


def histogram() -> Case:
    return Case(
        lambda values: tools.histogram(values, bins=2, range=(0, 1), **_budget())[0],
        datasets(_UNIT, relation="add-remove"),
    )

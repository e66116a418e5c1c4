"""OpenDP's scikit-learn estimators, each held to the claim that its own privacy map makes."""

import numpy as np
import opendp.prelude as dp
from hypothesis import strategies as st

from benchmarks.faults.case import Case
from dpspec.audit import datasets

dp.enable_features("contrib", "honest-but-curious", "idealized-numerics")


def linear_regression() -> Case:
    model = dp.sklearn.linear_model.LinearRegression(
        dp.max_divergence(), x_bounds=[(0, 10)], y_bounds=(0, 10), scale=2.0, candidates_count=12
    )

    def fit(points: list[tuple[float, float]]) -> tuple[float, float]:
        slope, intercept = model.measurement(np.array(points, dtype=float))
        return float(slope), float(intercept)

    records = st.tuples(st.floats(0, 10), st.floats(0, 10))
    domain = datasets(records, relation="add-remove", min_size=2, max_size=20)
    return Case(fit, domain, model.measurement.map(1))

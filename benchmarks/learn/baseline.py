"""The default learner against diffprivlib's LinearRegression. It runs where that is installed."""

import sys
from pathlib import Path
from typing import Any

import numpy as np
from diffprivlib.models import LinearRegression

from benchmarks.criteria import Criterion, Table
from dpspec.learning import Numeric

from .data import Problem, insurance, scaled

FITS = 50


def _design(problem: Problem) -> Any:
    """Return the features in [-1, 1], with no bins."""
    return np.column_stack(
        [
            scaled(feature, values.astype(float))
            if isinstance(feature, Numeric)
            else np.where(values == feature.categories[0], -1.0, 1.0)
            for feature, values in zip(problem.features, problem.X.T, strict=True)
        ]
    )


def _theirs(train: Problem, test: Problem, epsilon: float, seed: int) -> float:
    model = LinearRegression(epsilon=epsilon, bounds_X=(-1, 1), bounds_y=(-1, 1), random_state=seed)
    model.fit(_design(train), scaled(train.target, train.y))
    predictions = model.predict(_design(test)).clip(-1, 1)
    return float(np.abs(predictions - scaled(test.target, test.y)).mean())


def _ours(train: Problem, test: Problem, epsilon: float, seed: int) -> float:
    return float(test.error(train.fit(epsilon=epsilon, seed=seed).predict(test.X)))


def measure(path: Path) -> Table:
    splits = list(enumerate(map(insurance(path).split, range(FITS))))
    rows, criteria = [], []
    for epsilon in (1, 0.1, 10_000):
        ours, theirs = (
            np.quantile([error(*split, epsilon, seed) for seed, split in splits], [0.5, 0.9])
            for error in (_ours, _theirs)
        )
        rows.append([f"{epsilon:,}", *(f"{figure:.3f}" for figure in (*ours, *theirs))])
        if epsilon <= 1:
            criteria += [
                Criterion(f"ε = {epsilon}, {name}, dpspec over diffprivlib", ratio, at_most=1)
                for name, ratio in zip(("median", "90th percentile"), ours / theirs, strict=True)
            ]
    header = ["ε", "dpspec, median", "90th percentile", "diffprivlib, median", "90th percentile"]
    return Table(f"Test error on the insurance table, {FITS} fits", header, rows, criteria)


if __name__ == "__main__":
    sys.exit(0 if measure(Path(sys.argv[1])).show() else 1)

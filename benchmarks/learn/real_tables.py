"""RegLearn with its small default parameters on real tables, beside the exponential mechanism."""

import time
from pathlib import Path

import numpy as np

from benchmarks.criteria import Criterion, Table
from dpspec.learning._columns import read_points
from dpspec.learning._grid import finest_steps, linear_grid
from dpspec.learning._values import Notation

from .data import Problem, insurance, rand, scaled


def _least_error(test: Problem) -> float:
    """Return the least test error on the exponential method's grid, finer than RegLearn's."""
    grid = linear_grid(test.features, finest_steps(test.features, 50_000))
    points = read_points(test.features, list(test.X.T), Notation())
    targets, totals = scaled(test.target, test.y), np.zeros(len(grid))
    for point, column in enumerate(2 * grid.T - 1):
        values, places = np.unique(column, return_inverse=True)
        totals += np.abs(values[:, None] - targets[points == point]).sum(axis=1)[places]
    return float(totals.min() / len(targets))


def _rows(problem: Problem, runs: int) -> tuple[list[list[str]], list[Criterion]]:
    splits = [problem.split(seed) for seed in range(runs)]
    least = np.array([_least_error(test) for _, test in splits])
    rows, criteria = [], []
    for method in ("reglearn", "exponential"):
        errors, named, seconds = [], 0, []
        for seed, (train, test) in enumerate(splits):
            start = time.process_time()
            model = train.fit(epsilon=1, delta=1e-6, method=method, seed=seed)
            seconds.append(time.process_time() - start)
            errors.append(test.error(model.predict(test.X)))
            named += not model.fallback
        median, high = np.quantile(errors - least, [0.5, 0.9])
        figures = [f"{named}/{runs}", f"{median:.3f}", f"{high:.3f}", f"{max(seconds):.2f}"]
        rows.append([problem.name, method, *figures])
        if method == "reglearn":
            criteria += [
                Criterion(f"{problem.name}, share with a hypothesis", named / runs, at_least=0.9),
                Criterion(f"{problem.name}, median excess error", median, at_most=0.05),
                Criterion(f"{problem.name}, longest run in seconds", max(seconds), at_most=60),
            ]
    constant = [test.error(np.median(train.y)) for train, test in splits] - least
    figures = [f"{excess:.3f}" for excess in np.quantile(constant, [0.5, 0.9])]
    return [*rows, [problem.name, "the median, not private", "", *figures, ""]], criteria


def measure(insurance_path: Path | None, runs: int) -> Table:
    problems = [insurance(insurance_path), rand()] if insurance_path else [rand()]
    results = [_rows(problem, runs) for problem in problems]
    return Table(
        "Real tables at ε = 1, δ = 1e-6",
        ["table", "method", "named a hypothesis", "median excess", "90th percentile", "longest, s"],
        [row for rows, _ in results for row in rows],
        [criterion for _, criteria in results for criterion in criteria],
    )

"""The two real tables, each with its public description."""

import csv
from pathlib import Path
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from dpspec.learning import Categorical, Model, Numeric, fit
from dpspec.learning._config import read_config

_RAND = Path(__file__).resolve().parents[2] / "examples" / "rand"


@attrs.frozen
class Problem:
    name: str
    features: tuple[Numeric | Categorical, ...]
    target: Numeric
    X: NDArray[Any]
    y: NDArray[Any]

    @classmethod
    def read(
        cls, name: str, path: Path, features: tuple[Numeric | Categorical, ...], target: Numeric
    ) -> "Problem":
        with path.open(newline="") as file:
            rows = list(csv.DictReader(file))
        X = np.array([[row[feature.name] for feature in features] for row in rows], dtype=object)
        return cls(name, features, target, X, np.array([float(row[target.name]) for row in rows]))

    def split(self, seed: int) -> tuple["Problem", "Problem"]:
        """Return a random 80% to train on, and the rest."""
        order = np.random.default_rng(seed).permutation(len(self.y))
        train, test = np.split(order, [len(order) * 4 // 5])
        return self._part(train), self._part(test)

    def _part(self, rows: NDArray[Any]) -> "Problem":
        return attrs.evolve(self, X=self.X[rows], y=self.y[rows])

    def fit(self, **options: Any) -> Model:
        return fit(self.X, self.y, features=self.features, target=self.target, **options)

    def error(self, predictions: Any) -> Any:
        """Return the mean absolute error along the last axis, with the bounds scaled to ±1."""
        return np.abs(scaled(self.target, predictions) - scaled(self.target, self.y)).mean(axis=-1)


def scaled(column: Numeric, values: Any) -> Any:
    low, high = float(column.min), float(column.max)
    return 2 * (np.clip(values, low, high) - low) / (high - low) - 1


def insurance(path: Path) -> Problem:
    features = (
        Categorical("smoker", ["no", "yes"]),
        Numeric("age", 18, 65),
        Categorical("sex", ["female", "male"]),
    )
    return Problem.read("insurance", path, features, Numeric("charges", 0, 65000))


def rand() -> Problem:
    task = read_config(_RAND / "visits.toml").task
    target = attrs.evolve(task.target, bins=None)
    return Problem.read("RAND", _RAND / "people.csv", task.features, target)

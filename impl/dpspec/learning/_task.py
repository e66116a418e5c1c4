"""A learning task: everything that is public, fixed and checked before any record is read."""

import abc
import math
from collections.abc import Iterable, Sequence
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from dpspec.definitions import InputError, Privacy
from dpspec.definitions._numbers import whole
from dpspec.mechanisms import Coins

from ._columns import (
    Column,
    Floats,
    Number,
    Numeric,
    Values,
    bin_numbers,
    check_columns,
    count_points,
    edges,
    read_bins,
    read_numbers,
    read_points,
    read_table,
    size,
)
from ._exponential import choose, mechanism_for
from ._grid import MAX_ENTRIES, finest_steps, linear_grid
from ._model import Method, Model
from ._sample import Integers
from ._tuning import Tuning, run_tuned
from ._values import Notation


@attrs.frozen
class _Defaults:
    labels: int
    members: int
    least_steps: int


# RegLearn computes dimensions of subclasses, so it gets a far smaller and coarser class.
_DEFAULTS = {"exponential": _Defaults(256, 50_000, 8), "reglearn": _Defaults(16, 1500, 4)}
# The paper's thresholds span over a hundred labels, so with few they would tell nothing apart.
_LABELS_FOR_THE_PAPER = 4096


class LearningTask(abc.ABC):
    """The columns and the budget. `doubt` is a warning about the settings, if there is one."""

    doubt: str | None = None
    # A model's values are rounded to about this many digits of the target's range, to be readable.
    _DIGITS = 5

    def __init__(self, features: tuple[Column, ...], target: Numeric, privacy: Privacy) -> None:
        check_columns(features, target)
        self.features, self.target, self.privacy = features, target, privacy

    def examples(self, columns: Sequence[Values], notation: Notation) -> NDArray[Any]:
        """Return the table of features with the targets last, NaN where they are unusable."""
        X = read_table(self.features, columns[:-1], notation)
        return np.column_stack([X, read_numbers(self.target, columns[-1], notation)])

    def learn(self, sample: NDArray[Any], seed: int | None) -> Model:
        """Spend the budget on the examples."""
        if not len(sample):
            raise InputError("There are no records, so there is nothing to learn from. Give some.")
        public = {"epsilon": self.privacy.epsilon, "features": self.features, "target": self.target}
        return self._learn(sample, Coins(seed=seed), seeded=seed is not None, **public)

    @abc.abstractmethod
    def _learn(self, sample: NDArray[Any], coins: Coins, **public: Any) -> Model:
        """Return the model. `public` holds the arguments that every kind of model takes."""

    def _rounded(self, value: float) -> float:
        magnitude = math.floor(math.log10(self.target.max - self.target.min))
        # Adding 0.0 turns -0.0 into 0.0.
        return round(float(value), self._DIGITS - 1 - magnitude) + 0.0


class ListedClassTask(LearningTask):
    """A task whose class is listed. `hypotheses` holds it, in the target's units.

    `doubt` warns of a grid that was made too coarse to be of use, so that it could be listed.
    """

    def __init__(
        self,
        features: tuple[Column, ...],
        target: Numeric,
        privacy: Privacy,
        method: Method,
        hypotheses: Iterable[Iterable[Number]] | None,
        steps: int | None,
        tuning: Tuning,
    ) -> None:
        super().__init__(features, target, privacy)
        self.method, self.tuning = method, tuning
        points = count_points(self.features, target)
        is_paper = (method, tuning.thresholds) == ("reglearn", "paper")
        labels = _LABELS_FOR_THE_PAPER if is_paper else _DEFAULTS[method].labels
        self.target = attrs.evolve(target, bins=target.bins or labels)
        if hypotheses is None:
            self.hypotheses = self._linear(steps)
        elif steps is None:
            self.hypotheses = _listed(hypotheses, points, target)
        else:
            raise InputError("Both steps and a table of hypotheses are given. Keep one.")

    def _linear(self, steps: int | None) -> Floats:
        low, high = float(self.target.min), float(self.target.max)
        if steps is None:
            steps = finest_steps(self.features, _DEFAULTS[self.method].members)
            if steps < _DEFAULTS[self.method].least_steps:
                self.doubt = (
                    f"The grid has collapsed to steps={steps}, the most that can be listed: "
                    f"{self.target.name!r} moves by {(high - low) / steps:,.6g} at a time. Use "
                    'the method "trees", or fewer features.'
                )
        table = linear_grid(self.features, whole(steps, "steps", least=1))
        table *= high - low
        table += low
        return table.clip(low, high, out=table)

    def examples(self, columns: Sequence[Values], notation: Notation) -> Integers:
        """Return (point, label) for each record. `columns` holds the features, then the target."""
        points = read_points(self.features, columns[:-1], notation)
        # A target that has no bin, -1, becomes UNLABELLED.
        return np.column_stack([points, 1 + read_bins(self.target, columns[-1], notation)])

    def labelled_class(self) -> Integers:
        """Return the discretised class, row for row."""
        return 1 + bin_numbers(self.target, self.hypotheses)

    def _learn(self, sample: NDArray[Any], coins: Coins, **public: Any) -> Model:
        learner = self._exponential if self.method == "exponential" else self._reglearn
        chosen = learner(sample, coins)
        middle = np.full(self.hypotheses.shape[1], float(self.target.min + self.target.max) / 2)
        return Model(
            method=self.method,
            delta=self.privacy.delta,
            fallback=chosen is None,
            predictions=tuple((middle if chosen is None else chosen).tolist()),
            **public,
        )

    def _exponential(self, sample: Integers, coins: Coins) -> Floats | None:
        mechanism = mechanism_for(size(self.target), self.privacy.epsilon)
        return np.asarray(self.hypotheses[choose(mechanism, self.labelled_class(), sample, coins)])

    def _reglearn(self, sample: Integers, coins: Coins) -> Floats | None:
        rows, labels = self.labelled_class().tolist(), size(self.target)
        chosen = run_tuned(self.tuning, rows, labels, self.privacy, sample, coins)
        midpoints = (edges(self.target)[:-1] + edges(self.target)[1:]) / 2
        return None if chosen is None else midpoints[np.array(chosen) - 1]


def _listed(hypotheses: Iterable[Iterable[Number]], points: int, target: Numeric) -> Floats:
    try:
        table = np.array([list(map(Notation().number, row)) for row in hypotheses])
    except (TypeError, ValueError):
        table = np.array(math.nan)
    if table.shape[1:] != (points,) or not 0 < table.size <= MAX_ENTRIES:
        raise InputError(
            f"The class is not a table of {points} columns and up to {MAX_ENTRIES // points:,} "
            "rows. Give each hypothesis a value for each combination of the features' bins."
        )
    inside = (table >= float(target.min)) & (table <= float(target.max))
    if not inside.all():
        row, column = np.argwhere(~inside)[0]
        raise InputError(
            f"Hypothesis {row + 1} has {table[row, column]:g} as its value {column + 1}. Keep the "
            f"class within the bounds of {target.name!r}, {float(target.min):g} to "
            f"{float(target.max):g}."
        )
    return table

"""Samples of outputs too wide to keep, such as a model's weights.

Draws stream past, leaving each column's mean and variance on each input. For a pair, the columns
that differ most are singled out and drawn afresh, so the rest of the search sees a narrow table
whose columns were not chosen by its own luck. Time is linear in the width.
"""

from collections import OrderedDict
from typing import Any

import numpy as np

from dpspec._values.names import SUMMARIES
from dpspec.audit._core.feature import Floats
from dpspec.audit._sampling.budget import Allowance
from dpspec.audit._sampling.sampler import OutputSampler
from dpspec.audit._sampling.table import OutputTable, joined
from dpspec.domains._base import Pair

# Moments take 32 bytes a column on each input, so this many columns take about 400 MB.
_MAX_STORED_COLUMNS = 12_000_000
# The summaries, the length and the first entries are always looked at.
_LEADING_COLUMNS = len(SUMMARIES) + 3
_COLUMNS_PER_RANKING = 4
# A variance from few draws is pulled towards the usual one, as if by so many more draws.
_PRIOR_DRAWS = 8
_COLUMNS_FOR_USUAL_VARIANCE = 1024
# Squares of this still fit in a float.
_LARGEST = 1e140


class _Moments:
    """Each column's sums on one input, taken about its first value so that no digits are lost."""

    def __init__(self, table: OutputTable) -> None:
        self.names = table.names
        self.draws = 0
        self._centre = np.clip(np.nan_to_num(table.values[:, 0]), -_LARGEST, _LARGEST)
        self._absent, self._sums, self._squares = np.zeros((3, len(self.names)))

    def add(self, table: OutputTable) -> None:
        for output in table.with_names(self.names).values.T:
            deviations = output - self._centre
            if not -_LARGEST < deviations.min() <= deviations.max() < _LARGEST:
                self._absent += np.isnan(deviations)
                deviations = np.clip(np.nan_to_num(deviations), -_LARGEST, _LARGEST)
            self._sums += deviations
            self._squares += np.square(deviations, out=deviations)
        self.draws += len(table)

    def statistics(self, names: tuple[str, ...]) -> Floats:
        """Return the mean, the variance and the share present of each of these columns."""
        present = self.draws - self._absent
        shift = self._sums / np.maximum(present, 1)
        variance = np.maximum(self._squares - self._sums * shift, 0) / np.maximum(present - 1, 1)
        found = np.array([self._centre + shift, variance, present / self.draws])
        if names == self.names:
            return found
        return np.nan_to_num(OutputTable(self.names, found.T).with_names(names).values.T)


def _most_different_columns(first: _Moments, second: _Moments) -> tuple[str, ...]:
    names = max(first.names, second.names, key=len)
    (mean, variance, share), (other_mean, other_variance, other_share) = (
        side.statistics(names) for side in (first, second)
    )
    shift, pooled = np.square(mean - other_mean), variance + other_variance
    usual = np.median(pooled[:: len(pooled) // _COLUMNS_FOR_USUAL_VARIANCE + 1])
    rankings = (
        shift / pooled,
        shift / (pooled + usual * _PRIOR_DRAWS / min(first.draws, second.draws)),
        np.abs(variance - other_variance) / pooled,
        np.abs(share - other_share),
    )
    rows = list(range(min(_LEADING_COLUMNS, len(names))))
    for ranking in rankings:
        for _ in range(_COLUMNS_PER_RANKING):
            ranking[np.isnan(ranking)] = 0
            if ranking[row := int(np.argmax(ranking))] > 0:
                rows.append(row)
                ranking[row] = 0
    return tuple(names[row] for row in sorted(set(rows)))


class WideSamples:
    def __init__(self, sampler: OutputSampler) -> None:
        self._sampler = sampler
        self._moments: OrderedDict[Any, _Moments] = OrderedDict()

    def held(self, key: Any) -> int:
        return self._moments[key].draws if key in self._moments else 0

    def samples(self, pair: Pair, n: int, allowance: Allowance) -> dict[Any, OutputTable]:
        """Return n outputs on both inputs, under the columns that n other draws single out."""
        for _ in range(2):  # once more for an input on which a batch raised
            for key, table in self._sampler.draw({k: n - self.held(k) for k in pair}, allowance):
                if table is not None:
                    self._add(key, table)
        if not all(map(self.held, pair)):
            return {}
        with np.errstate(all="ignore"):
            wanted = _most_different_columns(*(self._moments[key] for key in pair))
        parts: dict[Any, list[OutputTable]] = {}
        for key, table in self._sampler.draw(dict.fromkeys(pair, n), allowance, wanted):
            if table is not None:
                parts.setdefault(key, []).append(table)
        return {key: joined(tables) for key, tables in parts.items()}

    def _add(self, key: Any, table: OutputTable) -> None:
        # The first outputs may have been exceptions, with none of the columns.
        if key not in self._moments or len(table.names) > 2 * len(self._moments[key].names):
            self._moments[key] = _Moments(table)
        self._moments.move_to_end(key)
        with np.errstate(all="ignore"):
            self._moments[key].add(table)
        while len(self._moments) > max(_MAX_STORED_COLUMNS // self._sampler.width, 2):
            self._moments.popitem(last=False)

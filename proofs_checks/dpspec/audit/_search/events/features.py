"""Which features of the outputs are worth scanning, judged from a few of them.

Events on real numbers must ignore rounding error, so features are rounded to a bound on it.
"""

import itertools
import math

import attrs
import numpy as np

from dpspec._values.names import (
    DOUBLE_BITS,
    SINGLE_BITS,
    SUMMARIES,
    is_label_column,
    is_residue_column,
    residue_column,
)
from dpspec.audit._core.feature import Feature, Floats, column, weighted
from dpspec.audit._sampling.table import SPARSE_SHARE, OutputTable

# Features are chosen from so many outputs a side, and among so many columns.
_PREVIEW, MAX_COLUMNS = 512, 24
# A column with no more values than this is discrete.
_FEW_VALUES = 16
# Between them these show multiples of 2, 3, 4, 5, 8, 10 and 16.
_MODULI = (2.0, 6.0, 10.0, 16.0)
# Coarser floats have too few digits after the point for a lattice in them to mean anything.
_MAX_FRACTION_TOLERANCE = 2.0**-12
# The columns whose bits and remainders are scanned, in a small sample and in a larger one.
_SMALL_SAMPLE, _ARITHMETIC_IF_SMALL, _ARITHMETIC_OTHERWISE = 64, 2, 8
# Ranking many columns reads at most so many values, and finds their centres from so many outputs.
_MAX_RANKED_VALUES, _OUTPUTS_FOR_CENTRE = 4_000_000, 65
# Each continuous column in a pattern doubles its number of values.
_MAX_SIDES = 6
# Noise is taken as shared above this correlation, and a slope this near ±1 is taken as ±1.
_MIN_CORRELATION, _UNIT_SLOPE_SLACK = 0.5, 0.15
# Rounding errors stay below these shares of a value, by the bits of its format's significand.
DOUBLE_TOLERANCE = 2.0**-42
_TOLERANCES = {8: 2.0**-4, 11: 2.0**-6, SINGLE_BITS: 2.0**-18, DOUBLE_BITS: DOUBLE_TOLERANCE}
# Rounded numbers fill their significand but for a chance zero or two at its end.
_CHANCE_ZEROS = 2
# A double came from a narrower format if it fills that one's bits at so many exponents, which no
# fixed lattice does; or if it fills those of a single with a long fraction, below this size.
_EXPONENTS_OF_A_FORMAT, _SMALL_SINGLE = {8: 3, 11: 3, SINGLE_BITS: 2}, 2.0**12
# A sentinel such as 1e300 must not round everything else to 0, so the size is at most so many
# times the median of the values that are too large to be what cancellation leaves.
_MAX_SIZE_OVER_MEDIAN, _CANCELLED = 2.0**10, 2.0**-30
_USUAL_SIZE_QUANTILE = 0.9


@attrs.frozen
class FeatureSet:
    """Features by kind: `parts` go into learnt scores, and `bits` see the low bits of floats."""

    parts: list[Feature]
    summaries: list[Feature]
    bits: list[Feature]
    numeric: list[Feature]
    tolerance: float


@attrs.frozen
class _Column:
    feature: Feature
    preview: Floats
    distinct: int
    has_ties: bool
    tolerance: float

    @classmethod
    def of(cls, name: str, first: OutputTable, second: OutputTable) -> "_Column":
        sides = first.column(name), second.column(name)
        preview = np.concatenate([side[:_PREVIEW] for side in sides])
        finite = preview[np.isfinite(preview)]
        distinct = len(np.unique(finite))
        has_ties = distinct < len(finite)
        # Only integers have a residue, and however large they are, they are exact.
        integers = any(residue_column(name) in table.names for table in (first, second))
        if integers or is_label_column(name) or is_residue_column(name):
            return cls(column(name), preview, distinct, has_ties, 0.0)
        if not finite.any():
            # A value that is seldom released shows its size only further on.
            rare = [side[np.isfinite(side) & (side != 0)][:_PREVIEW] for side in sides]
            finite, has_ties = np.concatenate(rare), True
        tolerance = rounding_tolerance(finite, min(first.precision, second.precision))
        if tolerance and name in SUMMARIES[:2]:
            tolerance = max(tolerance, _summary_tolerance(name, first))
        return cls(column(name), preview, distinct, has_ties, tolerance)

    @property
    def whole(self) -> bool:
        return self.tolerance == 0

    @property
    def is_label(self) -> bool:
        return is_label_column(self.feature.column)

    @property
    def plain(self) -> Feature:
        """The value, rounded if repeated values could tell rounding errors apart."""
        return rounded(self.feature, self.tolerance if self.has_ties else 0.0)


def rounded(feature: Feature, tolerance: float) -> Feature:
    if not 0 < tolerance < np.inf:
        return feature
    return Feature("round", (feature,), (2.0 ** math.ceil(math.log2(tolerance)),))


def features_of(first: OutputTable, second: OutputTable) -> FeatureSet:
    """Return the features to scan, for two tables with the same columns."""
    varying = _varying(first, second)
    names = [first.names[row] for row in varying]
    columns = [
        _Column.of(names[row], first, second) for row in _most_different(first, second, varying)
    ]
    numbers = [each for each in columns if not each.is_label]
    # A residue is scanned alone: combined with its own integer, it only obscures an event. So are
    # the sparse columns that were kept out of too many, since their luck would add up.
    alone = set(filter(is_residue_column, names))
    if first.unread or second.unread:
        filled = sum(
            np.mean(t.values[varying] == t.values[varying], axis=1) for t in (first, second)
        )
        alone.update(itertools.compress(names, np.asarray(filled) < 2 * SPARSE_SHARE))
    numeric = [column(n) for n in names if not (is_label_column(n) or n in alone)]
    joint = [each for each in columns if each.feature.column not in alone]
    tolerance = max((each.tolerance for each in numbers), default=0.0)
    summaries = _summaries(numeric, tolerance) + _pattern(joint)
    bits = []
    most = _ARITHMETIC_OTHERWISE if len(first) > _SMALL_SAMPLE else _ARITHMETIC_IF_SMALL
    for each in numbers[:most]:
        summaries += _arithmetic(each, few=len(numbers) > 2)
        if not each.whole or each.distinct > _FEW_VALUES:
            bits += [Feature("grid", (each.feature,)), Feature("bits", (each.feature,))]
        if each.plain != each.feature:
            bits.append(each.feature)
    parts = [each.plain for each in columns] + _residuals(numbers)
    return FeatureSet(parts, summaries, bits, numeric, tolerance)


def _varying(first: OutputTable, second: OutputTable) -> list[int]:
    # NaN compares unequal, so a column that is absent anywhere counts as varying.
    start = first.values[:, :1]
    same = np.all(first.values[:, :_SMALL_SAMPLE] == start, axis=1)
    for row in np.flatnonzero(same):
        same[row] = all(np.all(table.values[row] == start[row]) for table in (first, second))
    return [int(row) for row in np.flatnonzero(~same)]


def _most_different(first: OutputTable, second: OutputTable, rows: list[int]) -> list[int]:
    """Return positions in `rows`: all, or else those that differ most in level, spread or range."""
    if len(rows) <= MAX_COLUMNS:
        return list(range(len(rows)))
    count = max(_MAX_RANKED_VALUES // len(rows), _FEW_VALUES)
    one, other = (table.values[rows, :count] for table in (first, second))
    gaps = np.zeros(len(rows))
    centre = np.median(np.nan_to_num(one[:, :_OUTPUTS_FOR_CENTRE]), axis=1, keepdims=True)
    spread = np.median(
        np.abs(np.nan_to_num(one[:, :_OUTPUTS_FOR_CENTRE]) - centre), axis=1, keepdims=True
    )
    # Outside the range that both sides reach, even a rare value stands out.
    least = np.fmax(np.fmin.reduce(one, axis=1), np.fmin.reduce(other, axis=1))[:, None]
    most = np.fmin(np.fmax.reduce(one, axis=1), np.fmax.reduce(other, axis=1))[:, None]
    for test in (
        np.isnan,
        lambda values: values > centre,
        lambda values: values < centre,
        lambda values: np.abs(values - centre) > spread,
        lambda values: (values < least) | (values > most),
    ):
        p, q = test(one).mean(axis=1), test(other).mean(axis=1)
        gaps = np.maximum(gaps, (p - q) ** 2 / ((p + q) * (2 - p - q) + 1 / one.shape[1]))
    return sorted(int(row) for row in np.argsort(-gaps, kind="stable")[:MAX_COLUMNS])


def _summaries(numeric: list[Feature], tolerance: float) -> list[Feature]:
    if len(numeric) < 2:
        return []
    every = tuple(numeric)
    return [
        rounded(weighted(every, [1.0] * len(every)), tolerance),
        *(rounded(Feature(op, every), tolerance) for op in ("max", "min")),
        rounded(Feature("squares", every), tolerance * tolerance / DOUBLE_TOLERANCE),
    ]


def _pattern(columns: list[_Column]) -> list[Feature]:
    """The discrete columns jointly, with the sides of the median on which a few others fall."""
    discrete = [c.plain for c in columns if c.distinct <= _FEW_VALUES and c.has_ties | c.is_label]
    others = [c for c in columns if c.plain not in discrete and not c.is_label and c.distinct]
    sides = []
    for each in others if len(others) <= _MAX_SIDES else []:
        middle = float(f"{np.median(each.preview[np.isfinite(each.preview)]):.6g}")
        sides.append(Feature("lookup", (each.plain,), (middle, 0.0, 1.0, 2.0)))
    lattice = [c.plain for c in columns if c.has_ties and c.distinct < len(c.preview) / 4]
    groups = dict.fromkeys(map(tuple, (discrete, discrete + sides, lattice)))
    return [Feature("pattern", group) for group in groups if len(group) > 1]


def _arithmetic(each: _Column, *, few: bool) -> list[Feature]:
    """Remainders, which show noise that keeps to a lattice too wide for its values to recur."""
    if each.distinct <= _FEW_VALUES:
        return []
    if each.whole:
        moduli = dict.fromkeys([*_MODULI[: 1 if few else None], *_spacing(each.preview)])
        return [Feature("remainder", (each.feature,), (modulus,)) for modulus in moduli]
    # The fraction of a value that is far larger than the others is only its rounding error.
    sizes = np.abs(each.preview[np.isfinite(each.preview) & (each.preview != 0)])
    has_outliers = sizes.max() > _MAX_SIZE_OVER_MEDIAN * np.median(sizes)
    if has_outliers or each.tolerance >= _MAX_FRACTION_TOLERANCE:
        return []
    fraction = Feature("remainder", (rounded(each.feature, each.tolerance),), (1.0,))
    fractions = np.rint(each.preview % 1 * 2**24)
    lattice = len(np.unique(fractions)) < 0.8 * each.distinct
    return [rounded(fraction, max(each.tolerance * 64, 2.0**-30))] if lattice else []


def _spacing(preview: Floats) -> list[float]:
    """Return the step, if above 1, of which all the integers on one input are multiples apart."""
    first = preview[: len(preview) // 2]
    step = np.gcd.reduce(np.diff(first[np.abs(first) < 2**53].astype(np.int64)), initial=0)
    return [float(step)] if step > 1 else []


def _residuals(numbers: list[_Column]) -> list[Feature]:
    """Each column less a multiple of an earlier one that explains it, as when noise is shared."""
    smooth = [
        each
        for each in numbers
        if each.distinct > min(_FEW_VALUES, len(each.preview) / 4)
        and np.isfinite(each.preview).all()
    ]
    if len(smooth) < 2:
        return []
    halves = np.array([each.preview for each in smooth]).reshape(len(smooth), 2, -1)
    centred = (halves - halves.mean(axis=2, keepdims=True)).reshape(len(smooth), -1)
    products = centred @ centred.T
    scales = np.sqrt(np.diag(products))
    correlations = np.nan_to_num(np.abs(products) / np.outer(scales, scales))
    found = []
    for later in range(1, len(smooth)):
        earlier = int(np.argmax(correlations[later, :later]))
        if correlations[later, earlier] > max(_MIN_CORRELATION, 4 / np.sqrt(centred.shape[1])):
            slope = products[later, earlier] / products[earlier, earlier]
            slope = np.sign(slope) if abs(abs(slope) - 1) < _UNIT_SLOPE_SLACK else slope
            both = smooth[later], smooth[earlier]
            residual = weighted([each.feature for each in both], [1.0, -slope])
            tolerance = max(both[0].tolerance, both[1].tolerance * abs(slope))
            found.append(rounded(residual, tolerance * 4))
    return found


def rounding_tolerance(finite: Floats, precision: int) -> float:
    """Return a bound on the rounding errors in a column, or 0 if it holds exact integers.

    `precision` is that of the narrowest float in the output, which this column may not share.
    """
    magnitudes = np.sort(np.abs(finite[finite != 0]))
    if not len(magnitudes):
        return 0.0
    bits = _significand_bits(magnitudes, precision)
    # Every large float is an integer, and its last digits are still rounding error.
    if magnitudes[-1] < 2.0 ** max(bits, SINGLE_BITS) and np.all(finite == np.rint(finite)):
        return 0.0
    size = float(magnitudes[int(len(magnitudes) * _USUAL_SIZE_QUANTILE)])
    if len(ordinary := np.unique(magnitudes[magnitudes > _CANCELLED])):
        size = min(size, _MAX_SIZE_OVER_MEDIAN * float(ordinary[len(ordinary) // 2]))
    return max(size * _TOLERANCES[bits], math.ulp(0.0))


def _summary_tolerance(name: str, table: OutputTable) -> float:
    """Return a bound on the errors in a sum over a wide output, which are those of its entries."""
    squares = float(np.nanmedian(table.column(SUMMARIES[1])))
    size = squares if name == SUMMARIES[1] else math.sqrt(squares)
    return size * _TOLERANCES[table.precision] if math.isfinite(size) else 0.0


def _significand_bits(magnitudes: Floats, precision: int) -> int:
    """Return the precision of the format that sorted positive numbers seem to have come from."""
    fractions, exponents = np.frexp(magnitudes)
    significands = (fractions * 2.0**DOUBLE_BITS).astype(np.int64)
    used = DOUBLE_BITS + 1 - np.frexp(significands & -significands)[1]
    most = int(used.max())
    if 0 <= precision - most <= _CHANCE_ZEROS:
        return precision
    if len(np.unique(exponents[used == most])) >= _EXPONENTS_OF_A_FORMAT.get(most, math.inf):
        return most
    may_be_single = precision <= SINGLE_BITS or magnitudes[-1] < _SMALL_SINGLE
    return (
        SINGLE_BITS if may_be_single and 0 <= SINGLE_BITS - most <= _CHANCE_ZEROS else DOUBLE_BITS
    )

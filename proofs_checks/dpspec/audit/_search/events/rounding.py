"""How much of a column's values is rounding error, so that events on real numbers can ignore it."""

import math

import numpy as np

from dpspec._values.names import DOUBLE_BITS, SINGLE_BITS, SUMMARIES
from dpspec.audit._core.feature import Floats
from dpspec.audit._sampling.table import OutputTable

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


def summary_tolerance(name: str, table: OutputTable) -> float:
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

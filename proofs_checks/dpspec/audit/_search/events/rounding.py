"""How much of a column's values is rounding error, so that events on real numbers can ignore it."""

import numpy as np

from dpspec.audit._core.columns import Floats

# Rounding errors stay below these shares of a value, by the bits of its format's significand.
DOUBLE_TOLERANCE = 2.0**-42
_SINGLE_BITS, _DOUBLE_BITS = 24, 53
_TOLERANCES = {8: 2.0**-4, 11: 2.0**-6, _SINGLE_BITS: 2.0**-18}
# Rounded numbers fill their significand but for a chance zero or two at its end.
_CHANCE_ZEROS = 2
# Short numbers are half precision only if they fill the same bits at so many exponents.
_EXPONENTS_FOR_HALF = 3
# Large integers are taken for rounded floats only if they spread over so many tolerances.
_MIN_SPREAD = 64
# A sentinel such as 1e300 must not round everything else to 0, so the size is at most so many
# times the median of the values that are too large to be what cancellation leaves.
_MAX_SIZE_OVER_MEDIAN, _CANCELLED = 2.0**10, 2.0**-30
_SMALLEST_SIZE = 1e-280


def rounding_tolerance(finite: Floats, distinct: Floats) -> float:
    """Return a power of 2 above the rounding errors in sorted values, or 0 if they are integers."""
    magnitudes = np.abs(distinct[distinct != 0])
    if not len(magnitudes):
        return 0.0
    size = float(np.abs(finite[[len(finite) // 10, -1 - len(finite) // 10]]).max())
    if len(ordinary := np.sort(magnitudes[magnitudes > _CANCELLED])):
        size = min(size, _MAX_SIZE_OVER_MEDIAN * float(ordinary[len(ordinary) // 2]))
    bits = _significand_bits(magnitudes)
    share = _TOLERANCES.get(bits, DOUBLE_TOLERANCE)
    tolerance = float(2.0 ** np.ceil(np.log2(max(size, _SMALLEST_SIZE) * share)))
    if not np.all(distinct == np.rint(distinct)):
        return tolerance
    # Every large float is an integer, and its last digits are still rounding error.
    if magnitudes.max() >= 2.0**_DOUBLE_BITS:
        return tolerance
    spread = distinct[-1] - distinct[0] > _MIN_SPREAD * tolerance
    return tolerance if bits == _SINGLE_BITS and spread and magnitudes.max() >= 2.0**bits else 0.0


def _significand_bits(magnitudes: Floats) -> int:
    """Return the precision of the format that these positive numbers seem to have come from."""
    fractions, exponents = np.frexp(magnitudes)
    significands = (fractions * 2.0**_DOUBLE_BITS).astype(np.int64)
    used = _DOUBLE_BITS + 1 - np.frexp(significands & -significands)[1]
    most = int(used.max())
    if _SINGLE_BITS - _CHANCE_ZEROS <= most <= _SINGLE_BITS:
        return _SINGLE_BITS
    floating = len(np.unique(exponents[used == most])) >= _EXPONENTS_FOR_HALF
    return most if most in _TOLERANCES and floating else _DOUBLE_BITS

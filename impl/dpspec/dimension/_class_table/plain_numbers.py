"""Decimals such as -0.25 and 2.5e-01, read exactly at millions a second."""

import numpy as np

from .._matrix import MACHINE_LIMIT, Array, Matrix

_DIGIT, _END, _SIGN, _DOT, _E, _EXPONENT_SIGN, _OTHER = range(7)
_KINDS = np.full(256, _OTHER, np.uint8)
for _letters, _kind in (
    (b"0123456789", _DIGIT),
    (b"\n", _END),
    (b"+-", _SIGN),
    (b".", _DOT),
    (b"eE", _E),
):
    _KINDS[list(_letters)] = _kind

_MOST_DIGITS, _MACHINE_DIGITS = 40, 18
# _LONGEST[a, b] is how many digits may stand between marks a and b: none if 0, else at least one.
_LONGEST = np.full((7, 7), -1)
_LONGEST[_END, _SIGN] = _LONGEST[_E, _EXPONENT_SIGN] = 0
_LONGEST[_END, [_DOT, _E, _END]] = _LONGEST[_SIGN, [_DOT, _E, _END]] = _MOST_DIGITS
_LONGEST[_DOT, [_E, _END]] = _MOST_DIGITS
_LONGEST[[_E, _EXPONENT_SIGN], _END] = 2


def plain_numbers(text: str) -> Matrix | None:
    """Return the numbers on these whole lines as a column; None if one is not a plain decimal."""
    data = text.encode()
    kinds = _KINDS.take(np.frombuffer(b"\n" + data, np.uint8))
    marks = kinds.nonzero()[0]
    kinds, digits = kinds[marks], np.diff(marks) - 1
    kinds[1:][(kinds[1:] == _SIGN) & (kinds[:-1] == _E)] = _EXPONENT_SIGN
    before, after = kinds[:-1], kinds[1:]
    longest = _LONGEST.take(before * len(_LONGEST) + after)
    if not ((digits <= longest) & ((digits > 0) | (longest == 0))).all():
        return None

    # Without its dot, each mantissa and each exponent is an integer word.
    ends = ((after == _END) | (after == _E)).nonzero()[0]
    words = _integers(data.translate(bytes.maketrans(b"eE", b"\n\n"), b"."), digits.cumsum()[ends])
    places = np.where(before[ends] == _DOT, digits[ends], 0)
    if len(exponents := (after[ends] == _E).nonzero()[0] + 1):
        places[exponents - 1] -= words[exponents].astype(np.int64)
        words, places = np.delete(words, exponents), np.delete(places, exponents)
    most = max(int(places.max()), 0)
    powers = [10**power for power in range(most - int(places.min()) + 1)]
    fits = int(np.abs(words).max(initial=1)) * powers[-1] < MACHINE_LIMIT
    kind = np.int64 if fits else object
    numerators = words.astype(kind, copy=False) * np.array(powers, kind)[most - places]
    return Matrix(numerators[:, None], 10**most)


def _integers(data: bytes, digits_so_far: Array) -> Array:
    if np.diff(digits_so_far, prepend=0).max() <= _MACHINE_DIGITS:
        return np.fromstring(data, np.int64, sep="\n")
    return Matrix.of_values(list(map(int, data.split())), 1).numerators.ravel()

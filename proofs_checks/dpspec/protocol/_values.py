"""Records and outputs of a mechanism as JSON, with every bit of each float kept."""

import math
import numbers
import re
import struct
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from dpspec.definitions._errors import brief

from ._lines import LineError, read_line

TAG = "$float"

_NAMED = {"NaN": math.nan, "Infinity": math.inf, "-Infinity": -math.inf, "-0": -0.0}
_PLAIN_NAN = "7ff8000000000000"
# Doubles from 2^53 up to 1e21 are the ones that JavaScript writes as rounded integers.
_ROUNDED_DIGITS = range(16, 23)
_DIGITS_TO_ZERO = bytes.maketrans(b"123456789", b"0" * 9)


def to_wire(value: object) -> Any:
    """Return `value` in the terms of strict JSON, or raise TypeError."""
    if value is None or isinstance(value, bool | str):
        return value
    if isinstance(value, float):
        return _float_to_wire(float(value))
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, list | tuple):
        return [to_wire(item) for item in value]
    if isinstance(value, Mapping) and all(isinstance(key, str) and key != TAG for key in value):
        return {key: to_wire(item) for key, item in value.items()}
    if type(value).__module__ == "numpy" and hasattr(value, "tolist"):
        plain = value.tolist()
        if type(plain) is not type(value):
            return to_wire(plain)
    raise TypeError(f"{brief(value)} has no form in JSON")


def _float_to_wire(value: float) -> Any:
    if math.isfinite(value):
        return value
    if math.isinf(value):
        return {TAG: "Infinity" if value > 0 else "-Infinity"}
    bits = struct.pack(">d", value).hex()
    return {TAG: "NaN"} if bits == _PLAIN_NAN else {TAG: "NaN", "bits": bits}


def read_line_of_values(line: bytes) -> dict[str, Any]:
    """Return the message on a line, with its floats restored. Bare NaN and Infinity are read."""
    # The parser reads integers several times faster by itself, and nearly all are ordinary.
    is_ordinary = b"-0" not in line and b"0" * min(_ROUNDED_DIGITS) not in line.translate(
        _DIGITS_TO_ZERO
    )
    return read_line(
        line,
        integer=int if is_ordinary else _integer,
        constant=_NAMED.__getitem__,
        mapping=_untagged,
    )


def _integer(text: str) -> int | float:
    if text == "-0":
        return -0.0
    number = int(text)
    if len(text) in _ROUNDED_DIGITS and abs(number) > 2**53:
        double = float(number)
        if double != number and Decimal(repr(double)) == number:
            return double
    return number


def _untagged(members: dict[str, Any]) -> Any:
    if TAG not in members:
        return members
    name, bits = members[TAG], members.get("bits")
    if isinstance(name, str) and name in _NAMED and len(members) == 1:
        return _NAMED[name]
    if (name, len(members)) == ("NaN", 2) and re.fullmatch("[0-9a-fA-F]{16}", str(bits)):
        (value,) = struct.unpack(">d", bytes.fromhex(str(bits)))
        if math.isnan(value):
            return value
    raise LineError(f'has a "{TAG}" that is not one of {", ".join(_NAMED)}')

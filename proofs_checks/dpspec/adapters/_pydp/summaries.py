"""Reading what a native algorithm or tree holds, from the protocol buffer that it serialises to."""

import struct
from collections import defaultdict
from typing import Any

Fields = dict[int, list[Any]]
"""A message's values, by the number of their field."""

_VARINT, _DOUBLE, _BYTES = 0, 1, 2
# A Summary holds an `Any`, which holds the algorithm's own message.
_SUMMARY_DATA, _ANY_VALUE = 2, 2


def summary_of(native: Any) -> Fields:
    [packed] = fields(native.serialize().to_bytes())[_SUMMARY_DATA]
    return fields(b"".join(fields(packed)[_ANY_VALUE]))


def number_in(message: bytes) -> Any:
    """Return the integer or the float of a ValueType."""
    [[number]] = fields(message).values()
    return number


def fields(message: bytes) -> Fields:
    found, at = defaultdict(list), 0
    value: Any
    while at < len(message):
        tag, at = _varint(message, at)
        number, wire_type = divmod(tag, 8)
        if wire_type == _VARINT:
            value, at = _varint(message, at)
        elif wire_type == _DOUBLE:
            [value], at = struct.unpack_from("<d", message, at), at + 8
        elif wire_type == _BYTES:
            length, at = _varint(message, at)
            value, at = message[at : at + length], at + length
        else:
            raise ValueError(f"PyDP's summary has a field of wire type {wire_type}")
        found[number].append(value)
    return found


def _varint(message: bytes, at: int) -> tuple[int, int]:
    """Return a signed 64-bit integer, and where it ends."""
    number, shift = 0, 0
    while True:
        byte, at = message[at], at + 1
        number, shift = number | (byte & 0x7F) << shift, shift + 7
        if byte < 0x80:
            return number - (number >> 63 << 64), at

"""The encodings of spec/SPEC.md. Each reads a JSON value, and has a JSON Schema for such values."""

import re
from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any, NoReturn

import attrs

from dpspec._files._structure import suggestion
from dpspec.definitions._errors import InputError, brief
from dpspec.definitions._numbers import exact

LARGEST_SAFE_INTEGER = 2**53 - 1


@attrs.frozen
class Encoding:
    """`read(value, name)` returns what `value` stands for, or raises InputError."""

    read: Callable[[Any, str], Any]
    schema: Mapping[str, Any]


def encode(value: object) -> Any:
    """Return exact numbers, and sequences and dicts of them, in their JSON encoding."""
    if isinstance(value, int | Fraction) and not isinstance(value, bool):
        is_safe = value.denominator == 1 and abs(value.numerator) <= LARGEST_SAFE_INTEGER
        return int(value) if is_safe else str(value)
    if isinstance(value, list | tuple):
        return [encode(item) for item in value]
    if isinstance(value, dict):
        return {key: encode(item) for key, item in value.items()}
    return value


def _refuse(value: object, name: str, wanted: str) -> NoReturn:
    raise InputError(f"{name}={brief(value)} is not {wanted}.")


def _is_integer(value: Any) -> bool:
    # JavaScript cannot tell 2.0 from 2, so nobody may.
    if type(value) is float:
        return value.is_integer() and abs(value) <= LARGEST_SAFE_INTEGER
    return type(value) is int


def integer(least: int | None = None) -> Encoding:
    """A JSON number with a whole value of at least `least`."""

    def read(value: Any, name: str) -> int:
        if not _is_integer(value) or (least is not None and value < least):
            _refuse(value, name, "an integer" + ("" if least is None else f" of at least {least}"))
        return int(value)

    return Encoding(read, {"type": "integer"} | ({} if least is None else {"minimum": least}))


def _rational(value: Any, name: str) -> int | Fraction:
    if _is_integer(value):
        return int(value)
    if not isinstance(value, str):
        _refuse(value, name, 'a rational. Write an integer, or a string such as "1/4"')
    return exact(value, name)


def _boolean(value: Any, name: str) -> bool:
    return value if isinstance(value, bool) else _refuse(value, name, "true or false")


def _tape(value: Any, name: str) -> bytes:
    if not isinstance(value, str) or len(value) % 2 or not re.fullmatch("[0-9a-fA-F]*", value):
        _refuse(value, name, 'a tape. Write two hexadecimal digits for each byte, as in "a03f"')
    return bytes.fromhex(value)


INTEGER = integer()
NATURAL = integer(0)
POSITIVE = integer(1)
RATIONAL = Encoding(_rational, {"$ref": "#/$defs/rational"})
BOOLEAN = Encoding(_boolean, {"type": "boolean"})
TAPE = Encoding(_tape, {"type": "string", "pattern": "^([0-9a-f]{2})*$"})
DEFINITIONS = {"rational": {"type": ["integer", "string"], "pattern": r"^-?[0-9]+([./][0-9]+)?$"}}


def word(*choices: str) -> Encoding:
    """One of these strings."""

    def read(value: Any, name: str) -> Any:
        return value if value in choices else _refuse(value, name, f"one of {', '.join(choices)}")

    return Encoding(read, {"enum": list(choices)})


def or_else(encoding: Encoding, special: str | None) -> Encoding:
    """A value of `encoding`, or else `special`."""
    return Encoding(
        lambda value, name: value if value == special else encoding.read(value, name),
        {"anyOf": [encoding.schema, {"const": special}]},
    )


def list_of(item: Encoding, *, nonempty: bool = False) -> Encoding:
    """A list, read as a tuple."""

    def read(value: Any, name: str) -> tuple[Any, ...]:
        if not isinstance(value, list) or (nonempty and not value):
            _refuse(value, name, "a nonempty list" if nonempty else "a list")
        return tuple(item.read(entry, f"{name}[{i}]") for i, entry in enumerate(value))

    return Encoding(read, {"type": "array", "items": item.schema, "minItems": int(nonempty)})


def pair(first: Encoding, second: Encoding) -> Encoding:
    """A list of two."""

    def read(value: Any, name: str) -> tuple[Any, Any]:
        if not isinstance(value, list) or len(value) != 2:
            _refuse(value, name, "a list of two")
        return first.read(value[0], f"{name}[0]"), second.read(value[1], f"{name}[1]")

    items = [first.schema, second.schema]
    return Encoding(read, {"type": "array", "prefixItems": items, "minItems": 2, "maxItems": 2})


def record(fields: Mapping[str, Encoding]) -> Encoding:
    """An object with exactly these keys, read as a dict in their order."""

    def read(value: Any, name: str) -> dict[str, Any]:
        if not isinstance(value, dict):
            _refuse(value, name, f"an object with the keys {', '.join(fields)}")
        for key in value:
            if key not in fields:
                raise InputError(f"{name} has the key {brief(key)}. {suggestion(key, fields)}")
        if missing := [key for key in fields if key not in value]:
            raise InputError(f"{name} lacks {', '.join(missing)}.")
        return {key: encoding.read(value[key], f"{name}.{key}") for key, encoding in fields.items()}

    schema = {
        "type": "object",
        "properties": {key: encoding.schema for key, encoding in fields.items()},
        "required": list(fields),
        "additionalProperties": False,
    }
    return Encoding(read, schema)


def class_of(value: Encoding) -> Encoding:
    """A list of rows of one length, read as a sorted tuple without repeats."""
    rows = list_of(list_of(value, nonempty=True))

    def read(table: Any, name: str) -> tuple[Any, ...]:
        members = rows.read(table, name)
        if len(lengths := sorted(set(map(len, members)))) > 1:
            raise InputError(
                f"{name} has rows of {lengths[0]} and of {lengths[-1]} values. "
                "Give every row one value for each point."
            )
        return tuple(sorted(set(members)))

    return Encoding(read, rows.schema)


CLASS = class_of(RATIONAL)
LABELS = list_of(POSITIVE, nonempty=True)
LABEL_CLASS = class_of(POSITIVE)

"""Turning a parsed document into attrs classes, with names matched as people type them.

Each error says where in the document it is, and what to do.
"""

import contextlib
import difflib
import re
import typing
from collections.abc import Callable, Iterable, Iterator, Mapping
from decimal import Decimal
from fractions import Fraction
from functools import cache
from typing import Any, TypeVar

import attrs
import cattrs
import cattrs.gen

from dpspec.definitions import InputError, rational
from dpspec.definitions._errors import brief

from ._text import StrPath

T = TypeVar("T")
_MOST_LISTED = 20


def structure(document: object, kind: type[T], where: StrPath) -> T:
    """Return `document` as a `kind`, or raise an error that starts with `where`.

    Fields may be bool, int, float, str, Fraction, Literal, Any, attrs classes, `X | None`, and
    lists, tuples and dicts of those. Keys and Literal values match in any letter case, with - or a
    space for _. A field `from_` has the key `from`. Nothing is coerced: "no" is not a bool.
    """
    try:
        return _converter().structure(document, kind)
    except (cattrs.BaseValidationError, InputError) as error:
        place, cause = next(_causes(error, ""))
        raise InputError(f"{where}{', at ' if place else ''}{place.lstrip('.')}: {cause}") from None


@contextlib.contextmanager
def errors_at(where: StrPath) -> Iterator[None]:
    """Start the message of any InputError that is raised inside with `where`."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{where}: {error}") from None


def _causes(error: BaseException, place: str) -> Iterator[tuple[str, BaseException]]:
    if not isinstance(error, cattrs.BaseValidationError):
        yield place, error
        return
    for inner in error.exceptions:
        yield from _causes(inner, place + "".join(map(_step, getattr(inner, "__notes__", []))))


def _step(note: str) -> str:
    if isinstance(note, cattrs.AttributeValidationNote):
        return f".{note.name.rstrip('_')}"
    if isinstance(note, cattrs.IterableValidationNote):
        return f" #{note.index + 1}" if isinstance(note.index, int) else f".{note.index}"
    return ""


def _expect(value: Any, kinds: type | tuple[type, ...], wanted: str) -> Any:
    if not isinstance(value, kinds) or (isinstance(value, bool) and kinds is not bool):
        shown = value if isinstance(value, Decimal) else brief(value)
        raise InputError(f"{shown} is the wrong kind of value. Write {wanted}.")
    return value


def _fraction(value: object, _: type) -> Fraction:
    _expect(value, (int, float, Decimal, str), 'a number such as 0.25 or "1/4"')
    return rational(repr(value) if isinstance(value, float) else value)


def _float(value: object, kind: type) -> float:
    try:
        return float(value if isinstance(value, float | Decimal) else _fraction(value, kind))
    except OverflowError:
        raise InputError(f"{brief(value)} is too large for a float. Use a smaller one.") from None


def _integer(value: object, kind: type) -> int:
    number = _fraction(_expect(value, (int, float, Decimal), "a whole number"), kind)
    if number.denominator != 1:
        raise InputError(f"{value} is not an integer. Write a whole number.")
    return number.numerator


def _literal(value: object, kind: Any) -> object:
    choices = {loosely(str(choice)): choice for choice in typing.get_args(kind)}
    if isinstance(value, str | int) and loosely(str(value)) in choices:
        return choices[loosely(str(value))]
    remedy = suggestion(str(value), map(str, choices.values()))
    raise InputError(f"{brief(value)} is not one of the choices. {remedy}")


def _by_field(table: Mapping[str, object], fields: Iterable[Any]) -> dict[str, object]:
    known = {loosely(field.name.strip("_")): field for field in fields if field.init}
    values: dict[str, object] = {}
    for key, value in table.items():
        if (field := known.get(loosely(key))) is None:
            raise InputError(f"the key {brief(key)} is unknown. {suggestion(key, known)}")
        if field.name in values:
            raise InputError(f"the key {brief(key)} stands twice, in two spellings. Keep one.")
        values[field.name] = value
    for key, field in known.items():
        if field.default is attrs.NOTHING and field.name not in values:
            raise InputError(f"the key {key!r} is missing. Add it.")
    return values


def _is_generic(*origins: object) -> Callable[[Any], bool]:
    return lambda kind: typing.get_origin(kind) in origins


@cache
def _converter() -> cattrs.Converter:
    converter = cattrs.Converter()

    def record(kind: type) -> Callable[[object, type], object]:
        build: Callable[..., object] = cattrs.gen.make_dict_structure_fn(kind, converter)
        fields = attrs.fields(kind)
        return lambda value, _: build(_by_field(_expect(value, Mapping, "a table"), fields), kind)

    def checked(kind: Any) -> Callable[[object, type], object]:
        # Only the outermost level is left to cattrs: a list within it is checked in its turn.
        outer = unchecked.copy()
        outer.register_structure_hook_factory(
            lambda inner: inner != kind and is_container(inner), checked
        )
        build = outer.get_structure_hook(kind)
        wanted = (
            (Mapping, "a table") if _is_generic(dict)(kind) else ((list, tuple), "a list in [ ]")
        )
        return lambda value, _: build(_expect(value, *wanted), kind)

    converter.register_structure_hook(Fraction, _fraction)
    converter.register_structure_hook(float, _float)
    converter.register_structure_hook(int, _integer)
    converter.register_structure_hook(bool, lambda value, _: _expect(value, bool, "true or false"))
    converter.register_structure_hook(str, lambda value, _: _expect(value, str, "text in quotes"))
    converter.register_structure_hook_func(_is_generic(typing.Literal), _literal)
    converter.register_structure_hook_factory(attrs.has, record)
    # cattrs would read a string as a list of its letters, so the kind of value is checked first.
    unchecked, is_container = converter.copy(), _is_generic(list, tuple, dict)
    converter.register_structure_hook_factory(is_container, checked)
    return converter


def loosely(name: str) -> str:
    """Return the form in which "Max Seconds", "max-seconds" and "max_seconds" are equal."""
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def suggestion(word: str, choices: Iterable[str]) -> str:
    """Return the remedy for an unknown `word`: the nearest choice, or else the choices."""
    by_form = {loosely(choice): choice for choice in choices}
    if near := difflib.get_close_matches(loosely(word)[:200], by_form, n=1):
        return f"Did you mean {by_form[near[0]]!r}?"
    listed = list(by_form.values())
    more = ", ..." if len(listed) > _MOST_LISTED else "."
    return f"Use one of: {', '.join(listed[:_MOST_LISTED])}{more}"

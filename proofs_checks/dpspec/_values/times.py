"""Times, durations and zones, as simpler values from which to make them again.

A library's own are left to its adapter's `scalars`. That has `taken_apart` and `rebuilt` as here,
with names that start with the library's, `source` to write one as Python, and `plain`.
"""

import datetime
import zoneinfo
from collections.abc import Callable
from typing import Any

from .libraries import adapter_of, adapters


class Unavailable(Exception):
    """This machine lacks the library or the time zone that a stored value needs."""


def taken_apart(value: Any) -> tuple[str, list[Any]] | None:
    """Return a name and parts for `rebuilt`, unless it is no time or its `str` is enough."""
    kind = type(value)
    if kind is datetime.timedelta:
        return "timedelta", [value.days, value.seconds, value.microseconds]
    if kind is datetime.timezone:
        return "timezone", list(value.__getinitargs__())
    if kind is zoneinfo.ZoneInfo and value.key:
        return "ZoneInfo", [value.key]
    if kind is datetime.time or (kind is datetime.datetime and not _str_is_complete(value)):
        naive = value.replace(tzinfo=None).isoformat()
        return kind.__name__, [naive, storable_zone(value), value.fold]
    adapter = adapter_of(value)
    return adapter.scalars.taken_apart(value) if adapter and adapter.scalars else None


def _str_is_complete(moment: datetime.datetime) -> bool:
    zone = storable_zone(moment)
    is_offset = type(zone) is datetime.timezone and len(zone.__getinitargs__()) == 1  # type: ignore[attr-defined]
    return not moment.fold and (zone is None or is_offset)


def storable_zone(moment: Any) -> Any:
    """Return its zone, or for that of another library the offset, which fixes the same instant."""
    if moment.tzinfo is None or taken_apart(moment.tzinfo):
        return moment.tzinfo
    offset = moment.utcoffset()
    return None if offset is None else datetime.timezone(offset)


def _with_zone(kind: Any) -> Callable[..., Any]:
    return lambda naive, zone, fold: kind.fromisoformat(naive).replace(tzinfo=zone, fold=fold)


_MAKERS: dict[str, Callable[..., Any]] = {
    "timedelta": datetime.timedelta,
    "timezone": datetime.timezone,
    "ZoneInfo": zoneinfo.ZoneInfo,
    "time": _with_zone(datetime.time),
    "datetime": _with_zone(datetime.datetime),
}


def rebuilt(name: str, parts: list[Any]) -> Any:
    adapter = None if name in _MAKERS else adapters().get(name.partition(".")[0])
    try:
        if adapter and adapter.scalars:
            return adapter.scalars.rebuilt(name, parts)
        return _MAKERS[name](*parts)
    except (ImportError, OSError, zoneinfo.ZoneInfoNotFoundError) as error:
        raise Unavailable from error

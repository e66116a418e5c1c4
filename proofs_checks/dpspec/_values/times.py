"""Times, durations and zones, Python's and pandas's, as simpler values from which to make them."""

import datetime
import importlib
import sys
import zoneinfo
from collections.abc import Callable
from typing import Any


class Unavailable(Exception):
    """This machine lacks the library or the time zone that a stored value needs."""


def taken_apart(value: Any) -> tuple[str, list[Any]] | None:
    """Return a name and parts for `rebuilt`, unless it is no time or its `str` says it all."""
    kind = type(value)
    if kind is datetime.timedelta:
        return "timedelta", [value.days, value.seconds, value.microseconds]
    if kind is datetime.timezone:
        return "timezone", list(value.__getinitargs__())
    if kind is zoneinfo.ZoneInfo and value.key:
        return "ZoneInfo", [value.key]
    if kind is datetime.time or (kind is datetime.datetime and not _text_says_all(value)):
        naive = value.replace(tzinfo=None).isoformat()
        return kind.__name__, [naive, _zone(value), value.fold]
    return _pandas_parts(value) if kind.__module__.startswith("pandas") else None


def _text_says_all(moment: datetime.datetime) -> bool:
    zone = _zone(moment)
    is_offset = type(zone) is datetime.timezone and len(zone.__getinitargs__()) == 1  # type: ignore[attr-defined]
    return not moment.fold and (zone is None or is_offset)


def _zone(moment: Any) -> Any:
    """Return its zone, or for that of another library the offset, which fixes the same instant."""
    if moment.tzinfo is None or taken_apart(moment.tzinfo):
        return moment.tzinfo
    offset = moment.utcoffset()
    return None if offset is None else datetime.timezone(offset)


def _pandas_parts(value: Any) -> tuple[str, list[Any]] | None:
    pandas, kind = sys.modules["pandas"], type(value)
    if value is pandas.NaT or value is pandas.NA:
        return "pandas.NaT" if value is pandas.NaT else "pandas.NA", []
    if kind is pandas.Timestamp:
        # pandas 2 makes its zones with pytz, and finds them again by name.
        return "pandas.Timestamp", [value.asm8, getattr(value.tzinfo, "zone", None) or _zone(value)]
    if kind is pandas.Timedelta:
        return "pandas.Timedelta", [value.asm8]
    if kind is pandas.Period:
        return "pandas.Period", [value.ordinal, value.freqstr]
    if kind is pandas.Interval:
        return "pandas.Interval", [value.left, value.right, value.closed]
    return None


def _pandas() -> Any:
    return importlib.import_module("pandas")


def _timestamp(instant: Any, zone: Any) -> Any:
    if zone is None:
        return _pandas().Timestamp(instant)
    return _pandas().Timestamp(instant, tz="UTC").tz_convert(zone)


def _on_a_clock(kind: Any) -> Callable[..., Any]:
    return lambda naive, zone, fold: kind.fromisoformat(naive).replace(tzinfo=zone, fold=fold)


_MAKERS: dict[str, Callable[..., Any]] = {
    "timedelta": datetime.timedelta,
    "timezone": datetime.timezone,
    "ZoneInfo": zoneinfo.ZoneInfo,
    "time": _on_a_clock(datetime.time),
    "datetime": _on_a_clock(datetime.datetime),
    "pandas.NaT": lambda: _pandas().NaT,
    "pandas.NA": lambda: _pandas().NA,
    "pandas.Timestamp": _timestamp,
    "pandas.Timedelta": lambda duration: _pandas().Timedelta(duration),
    "pandas.Period": lambda ordinal, freq: _pandas().Period(ordinal=ordinal, freq=freq),
    "pandas.Interval": lambda left, right, closed: _pandas().Interval(left, right, closed),
}


def rebuilt(name: str, parts: list[Any]) -> Any:
    make = _MAKERS[name]
    try:
        return make(*parts)
    except (ImportError, OSError, zoneinfo.ZoneInfoNotFoundError) as error:
        raise Unavailable from error

"""pandas's times, intervals and missing values, as a report stores them and writes them out."""

import importlib
import sys
from typing import Any

from dpspec._values.record_source import SourceWriter
from dpspec._values.records import storable_zone


def plain(value: Any) -> Any:
    """Return a scalar as Python's own, where that loses nothing."""
    pandas = sys.modules["pandas"]
    if value is pandas.NA or value is pandas.NaT:
        return None
    if type(value) is pandas.Timestamp and not value.nanosecond:
        return value.to_pydatetime()
    if type(value) is pandas.Timedelta and not value.nanoseconds:
        return value.to_pytimedelta()
    return value


def taken_apart(value: Any) -> tuple[str, list[Any]] | None:
    pandas, kind = sys.modules["pandas"], type(value)
    if value is pandas.NaT or value is pandas.NA:
        return "pandas.NaT" if value is pandas.NaT else "pandas.NA", []
    if kind is pandas.Timestamp:
        # pandas 2 makes its zones with pytz, and finds them again by name.
        zone = getattr(value.tzinfo, "zone", None) or storable_zone(value)
        return "pandas.Timestamp", [value.asm8, zone]
    if kind is pandas.Timedelta:
        return "pandas.Timedelta", [value.asm8]
    if kind is pandas.Period:
        return "pandas.Period", [value.ordinal, value.freqstr]
    if kind is pandas.Interval:
        return "pandas.Interval", [value.left, value.right, value.closed]
    return None


def rebuilt(name: str, parts: list[Any]) -> Any:
    pandas = importlib.import_module("pandas")
    match name.removeprefix("pandas."), parts:
        case ("NaT" | "NA") as constant, []:
            return getattr(pandas, constant)
        case "Timestamp", [instant, None]:
            return pandas.Timestamp(instant)
        case "Timestamp", [instant, zone]:
            return pandas.Timestamp(instant, tz="UTC").tz_convert(zone)
        case "Timedelta", [duration]:
            return pandas.Timedelta(duration)
        case "Period", [ordinal, freq]:
            return pandas.Period(ordinal=ordinal, freq=freq)
        case "Interval", [left, right, closed]:
            return pandas.Interval(left, right, closed)
    raise ValueError(f"{name} is not stored with these parts")


def source(name: str, parts: list[Any], writer: SourceWriter) -> str:
    writer.imports.add("import pandas as pd")
    name = name.replace("pandas", "pd")
    if name == "pd.Period":
        return writer.call(name, ordinal=parts[0], freq=parts[1])
    if name == "pd.Timestamp" and parts[1] is not None:
        return writer.call(f"{writer.call(name, parts[0], tz='UTC')}.tz_convert", parts[1])
    if name == "pd.Interval":
        return writer.call(name, *parts)
    return writer.call(name, parts[0]) if parts else name

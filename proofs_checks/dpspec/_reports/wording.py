"""The numbers, phrases and small tables of datasets that the reports' text and pages share."""

import datetime
import itertools
import math
from decimal import Decimal
from typing import Any

from dpspec._values.identity import identity, shown
from dpspec._values.record_source import dataset_source

from .record import BaseReport

# Few of the rows that both datasets have are shown, and more of those in which they differ.
_MAX_SHARED_LINES, _MAX_LINES = 6, 30
_LONGEST_CELL, _LONGEST_DATASET = 40, 600


def pair_lines(first: list[Any], second: list[Any], *, as_table: bool = True) -> list[str]:
    """Return neighbours for a reader: rows as one table that says which side has each."""
    sides = {"first: ": first, "second:": second}
    if not (as_table and (names := _column_names(first + second))):
        return [f"{side} {dataset_words(records)}" for side, records in sides.items()]
    sizes = [f"{side} a table of {counted(len(rows), 'row')}" for side, rows in sides.items()]
    return [*sizes, *(f"  {line}" for line in _aligned(_cells(first, second, names)))]


def dataset_words(records: list[Any], longest: int = _LONGEST_DATASET) -> str:
    text = dataset_source(records)
    return text if len(text) <= longest else f"{text[:longest]} ... ({len(records):,} in all)"


def _cells(first: list[Any], second: list[Any], names: list[Any]) -> list[list[str]]:
    head = _common_start(first, second)
    tail = _common_start(first[head:][::-1], second[head:][::-1])
    parts = [
        ("both", first[:head], _MAX_SHARED_LINES),
        ("first", first[head : len(first) - tail], _MAX_LINES),
        ("second", second[head : len(second) - tail], _MAX_LINES),
        ("both", first[len(first) - tail :], _MAX_SHARED_LINES),
    ]
    lines = [[side, *line] for side, rows, most in parts for line in _body(rows, names, most)]
    return [["in", *map(str, names), ""], *lines]


def _column_names(records: list[Any]) -> list[Any]:
    alike = all(type(row) is dict and row.keys() == records[0].keys() for row in records)
    return list(records[0]) if records and alike else []


def _common_start(first: list[Any], second: list[Any]) -> int:
    same = (identity(one) == identity(other) for one, other in zip(first, second, strict=False))
    return sum(itertools.takewhile(bool, same))


def _body(rows: list[Any], names: list[Any], most: int) -> list[list[str]]:
    """Return at most so many lines. The last cell of each counts the rows that it stands for."""
    runs = [list(run) for _, run in itertools.groupby(rows, identity)]
    kept = runs if len(runs) <= most else runs[: most - 1]
    lines = [
        [*(_cell(run[0][name]) for name in names), f"x {len(run):,}" if len(run) > 1 else ""]
        for run in kept
    ]
    if left := len(rows) - sum(map(len, kept)):
        lines.append([*["..."] * len(names), f"{left:,} more rows"])
    return lines


def _cell(value: Any) -> str:
    is_time = isinstance(value, datetime.date | datetime.time | datetime.timedelta)
    return shortened(str(value) if is_time else shown(value), _LONGEST_CELL)


def _aligned(cells: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, line, widths)).rstrip() for line in cells]


_USUAL_DIGITS = 4
# A claim is printed with this many.
_CLAIM_DIGITS = 6
_ALL_DIGITS = 17


def figure(value: float) -> str:
    """Return a number to four digits, and a whole number below a million in full."""
    if math.isinf(value):
        return "infinite" if value > 0 else "-infinite"
    text = f"{value:.{_USUAL_DIGITS}g}"
    return f"{value:,.0f}" if "e+" in text and abs(value) < 10**_CLAIM_DIGITS else text


def span(values: list[float]) -> str:
    """Such as "1 to 3", or one number if all the values print alike."""
    least, most = figure(min(values)), figure(max(values))
    return most if least == most else f"{least} to {most}"


def compared_with(value: float, limit: float, *, exceeds: bool) -> str:
    """Return `value` with enough digits to show whether it `exceeds` the `limit`."""
    if not math.isfinite(value):
        return figure(value)
    printed = float(f"{limit:.{_CLAIM_DIGITS}g}")
    for digits in range(_USUAL_DIGITS, (_ALL_DIGITS if exceeds else _CLAIM_DIGITS) + 1):
        text = f"{value:.{digits}g}"
        if (float(text) > max(limit, printed)) if exceeds else (float(text) <= printed):
            return text
    return repr(float(value)) if exceeds else figure(value)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def shortened(text: str, most: int, ending: str = "...") -> str:
    return text if len(text) <= most else text[: most - len(ending)] + ending


def percent(confidence: float) -> str:
    return f"{(Decimal(repr(confidence)) * 100).normalize():f}%"


def bound_words(bound: float) -> str:
    """Return a lower bound to four digits, rounded down so that it stays one."""
    if bound <= 0:
        return "0"
    scale = 10.0 ** (3 - math.floor(math.log10(bound)))
    return f"{math.floor(bound * scale) / scale:.4g}"


def at_delta(delta: float) -> str:
    return f" at delta = {delta:.3g}" if delta else ""


def lower_bound_words(bound: float, allowed: float, delta: float) -> str:
    """Such as "1.2 at delta = 1e-06". It has all its digits if fewer would hide a violation."""
    digits = bound_words(bound)
    return (repr(float(bound)) if float(digits) <= allowed < bound else digits) + at_delta(delta)


def opening_lines(report: BaseReport) -> list[str]:
    """Return the verdict, the claim, and why the mechanism could not be checked."""
    cause = [f"  {line}" for line in (report.cause or "").splitlines()]
    claim = f"  claim:  {report.claim} ({report.relation})"
    return [f"{report.name}: {report.verdict}", claim, *cause]


def labelled(label: str, sentences: tuple[str, ...]) -> list[str]:
    return [f"  {label}: {sentence}" for sentence in sentences]


def first_line(text: str | None) -> str:
    return (text or "").partition("\n")[0]


def tried_words(report: BaseReport, runs: int, noun: str) -> str:
    """Such as "150 pairs of length up to 60, with 310 calls in 2.0 s"."""
    pairs = f"{counted(report.pairs, 'pair')} of length up to {report.largest:,}"
    stopped = ", until it was interrupted" * report.interrupted
    return f"{pairs}, with {counted(runs, noun)} in {report.seconds:.1f} s{stopped}"

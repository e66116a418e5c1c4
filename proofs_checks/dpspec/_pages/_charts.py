"""The pictures of an audit, as inline SVG. Their colours come from the page's style sheet."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeAlias
from xml.etree.ElementTree import Element

import attrs

from dpspec.audit._report.report import Bin

from ._markup import tag

Point: TypeAlias = tuple[float, float]

_WIDTH, _HEIGHT = 420, 340
_TOP, _RIGHT, _BOTTOM = 10, _WIDTH - 18, _HEIGHT - 42
_LETTER, _LINE = 6.8, 14
_LONGEST_LABEL = 24


@attrs.frozen
class Scale:
    """Maps shares to [0, 1], and names those worth a tick."""

    place: Callable[[float], float]
    ticks: Sequence[tuple[float, str]]


def linear(most: float) -> Scale:
    """Return a scale from 0 to a round share of at least `most`."""
    step = next(step for step in (0.005, 0.01, 0.02, 0.05, 0.1, 0.25) if 5 * step >= most)
    steps = max(math.ceil(most / step), 1)
    ticks = [(i * step, f"{100 * i * step:.3g}%") for i in range(steps + 1)]
    return Scale(lambda share: share / (steps * step), ticks)


def logarithmic(least: float) -> Scale:
    """Return a scale from a power of ten below `least` to 1. Smaller shares lie on its edge."""
    decades = math.floor(-math.log10(least)) + 1
    raised = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
    ticks = [
        (10.0**-power, f"10⁻{str(power).translate(raised)}" if power else "1")
        for power in range(0, decades + 1, 1 + decades // 7)
    ]
    return Scale(lambda share: max(1 + math.log10(max(share, 1e-300)) / decades, 0), ticks)


def distributions(bins: Sequence[Bin], total: int, scale: Scale, axis: str) -> Element:
    """Draw a row for each bin, with a bar for each input, and shade the rows of the event."""
    labels = [_shortened(each.label) for each in bins]
    left = 14 + _LETTER * max(map(len, labels))
    row = min((_BOTTOM - _TOP) / len(bins), 56)
    bottom = _TOP + row * len(bins)
    parts = list(_ticks_across(scale, left, bottom))
    for index, (each, label) in enumerate(zip(bins, labels, strict=True)):
        top = _TOP + row * index
        counts = f"{each.label}: {each.first:,} on the first, {each.second:,} on the second"
        group = tag("g", tag("title", counts))
        if each.in_event:
            group.append(tag("rect", class_="event", x=0, y=top, width=_RIGHT, height=row))
        for side, count, offset in (("first", each.first, 0.1), ("second", each.second, 0.5)):
            width = max(scale.place(count / total) * (_RIGHT - left), 1) if count else 0
            y = top + offset * row
            group.append(tag("rect", class_=side, x=left, y=y, width=width, height=0.4 * row))
        if index % math.ceil(_LINE / row) == 0:
            group.append(_text(label, left - 6, top + row / 2 + 4, "end"))
        parts.append(group)
    parts.append(_text(axis, (left + _RIGHT) / 2, bottom + 36, "middle"))
    return _picture("Both output distributions", parts, bottom + 42)


def curves(
    claimed: Sequence[Point],
    measured: Sequence[Point],
    witness: Point,
    *,
    forbidden_corner: Point,
    scale: Scale,
    axes: tuple[str, str],
) -> Element:
    """Draw two curves and a point, and shade from the claimed curve to the corner it rules out."""
    left = 62

    def at(point: Point) -> Point:
        x, y = map(scale.place, point)
        return left + x * (_RIGHT - left), _BOTTOM - y * (_BOTTOM - _TOP)

    def path(points: Iterable[Point]) -> str:
        return " ".join(f"{x:.1f},{y:.1f}" for x, y in map(at, points))

    parts = list(_ticks_across(scale, left, _BOTTOM))
    for share, label in scale.ticks:
        y = at((0, share))[1]
        parts += [tag("line", x1=left, x2=_RIGHT, y1=y, y2=y), _text(label, left - 8, y + 4, "end")]
    upright = _text(axes[1], -(_TOP + _BOTTOM) / 2, 12, "middle")
    upright.set("transform", "rotate(-90)")
    x, y = at(witness)
    parts += [
        _text(axes[0], (left + _RIGHT) / 2, _BOTTOM + 36, "middle"),
        upright,
        tag("polygon", points=path([*claimed, forbidden_corner])),
        tag("polyline", class_="claimed", points=path(claimed)),
        tag("polyline", class_="measured", points=path(measured)),
        tag("circle", class_="witness", cx=x, cy=y, r=6),
    ]
    return _picture(f"{axes[1]} against {axes[0]}, measured and claimed", parts, _HEIGHT)


def _ticks_across(scale: Scale, left: float, bottom: float) -> Iterator[Element]:
    for share, label in scale.ticks:
        x = left + scale.place(share) * (_RIGHT - left)
        yield tag("line", x1=x, x2=x, y1=_TOP, y2=bottom)
        yield _text(label, x, bottom + 18, "middle")


def _text(words: str, x: float, y: float, anchor: str) -> Element:
    return tag("text", words, x=x, y=y, text_anchor=anchor)


def _shortened(label: str) -> str:
    return label if len(label) <= _LONGEST_LABEL else f"{label[: _LONGEST_LABEL - 1]}…"


def _picture(description: str, parts: Iterable[Element], height: float) -> Element:
    box = f"0 0 {_WIDTH} {height:.0f}"
    return tag("svg", *parts, viewBox=box, role="img", aria_label=description)

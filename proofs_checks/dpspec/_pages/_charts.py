"""The pictures of an audit, as inline SVG. Their colours come from the page's style sheet."""

import math
from collections.abc import Callable, Sequence
from xml.etree.ElementTree import Element

import attrs

from dpspec._files._markup import Canvas, Point, tag
from dpspec._reports.wording import shortened
from dpspec.audit._report.report import Bin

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
    labels = [shortened(each.label, _LONGEST_LABEL, "…") for each in bins]
    left = 14 + _LETTER * max(map(len, labels))
    row = min((_BOTTOM - _TOP) / len(bins), 56)
    bottom = _TOP + row * len(bins)
    canvas = _with_x_axis(scale, axis, left, bottom)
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
        canvas.shapes.append(group)
        if index % math.ceil(_LINE / row) == 0:
            canvas.text(label, left - 6, top + row / 2, align=1)
    return canvas.inline("Both output distributions", _WIDTH, bottom + 42)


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

    canvas = _with_x_axis(scale, axes[0], left, _BOTTOM)
    for share, label in scale.ticks:
        y = at((0, share))[1]
        canvas.line([(left, y), (_RIGHT, y)], class_="grid")
        canvas.text(label, left - 8, y, align=1)
    canvas.text(axes[1], -(_TOP + _BOTTOM) / 2, 8, align=0.5, transform="rotate(-90)")
    canvas.line([*map(at, [*claimed, forbidden_corner])], class_="forbidden")
    canvas.line([*map(at, claimed)], class_="claimed")
    canvas.line([*map(at, measured)], class_="measured")
    x, y = at(witness)
    canvas.shapes.append(tag("circle", class_="witness", cx=x, cy=y, r=6))
    return canvas.inline(f"{axes[1]} against {axes[0]}, measured and claimed", _WIDTH, _HEIGHT)


def _with_x_axis(scale: Scale, name: str, left: float, bottom: float) -> Canvas:
    canvas = Canvas()
    for share, label in scale.ticks:
        x = left + scale.place(share) * (_RIGHT - left)
        canvas.line([(x, _TOP), (x, bottom)], class_="grid")
        canvas.text(label, x, bottom + 14, align=0.5)
    canvas.text(name, (left + _RIGHT) / 2, bottom + 32, align=0.5)
    return canvas

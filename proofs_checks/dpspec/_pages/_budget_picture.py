"""The steps of a trace as bars, each starting where the last ended, against the claim's line."""

import math
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from dpspec.trace._report.figures import counted, share_words
from dpspec.trace._report.report import Place, Report
from dpspec.trace._report.rows import Row, largest, rows_of
from dpspec.trace._report.words import loss_words, place_words

from ._markup import Child, tag

_MOST_ROWS = 100
# Room to the right of the claim's line or the last bar, as a factor.
_MARGIN = 1.04


def budget_picture(report: Report, suspect: Row | None) -> Element:
    keys = {"bar": "a step's part", "suspect": "look here first", "claimed": "the claim"}
    legend = (
        tag("span", words, class_=f"key {name}")
        for name, words in keys.items()
        if suspect or name != "suspect"
    )
    return tag("div", tag("p", *legend, class_="legend"), *_lines(report, suspect), class_="budget")


def _lines(report: Report, suspect: Row | None) -> Iterator[Element]:
    shown, rest = largest(rows_of(report.steps), _MOST_ROWS, suspect)
    finite = sum(_drawn(step.loss) for step in report.steps)
    ends = [finite, _drawn(report.spent), _drawn(report.allowed)]
    full, start = _MARGIN * max(ends) or 1.0, 0.0

    def line(label: list[Child], begin: float, loss: float, kind: str) -> Element:
        width = full - begin if loss == math.inf else _drawn(loss)
        track = tag(
            "div",
            _placed("beyond", report.allowed / full, 1 - report.allowed / full),
            _placed("fill", begin / full, width / full) if loss > 0 else None,
            class_="track",
        )
        share = share_words(loss, report.allowed, overspent=report.verdict == "overspent")
        figures = tag(
            "div", tag("b", loss_words(report, loss)), share and f" ({share})", class_="figure"
        )
        return tag("div", tag("div", *label, class_="what"), track, figures, class_=f"step {kind}")

    quoted: set[Place] = set()
    for row in shown:
        yield line(_label(row, quoted), start, row.loss, "suspect" if row == suspect else "bar")
        start += _drawn(row.loss)
        quoted.update(row.others)
    if rest:
        count = sum(step.count for row in rest for step in row.steps)
        yield line([counted(count, "smaller step")], start, sum(row.loss for row in rest), "bar")
    title = "The steps alone" if report.verdict == "uncovered" else "All steps"
    yield line([tag("b", f"{title}, in {report.unit}")], 0, report.spent, "total")


def _drawn(loss: float) -> float:
    return loss if 0 < loss < math.inf else 0.0


def _placed(kind: str, left: float, width: float) -> Element:
    return tag("span", class_=kind, style=f"left:{100 * left:.2f}%;width:{100 * width:.2f}%")


def _label(row: Row, quoted: set[Place]) -> list[Child]:
    """Name a row. The source of a shared helper is quoted only where it first appears."""
    others = (
        tag("li", f"via {place_words(at)} ", None if at in quoted else tag("code", at.source))
        for at in row.others
    )
    return [
        tag("b", row.where),
        " ",
        tag("code", row.source),
        tag("ul", tag("li", row.noise), *others, class_="quiet"),
    ]

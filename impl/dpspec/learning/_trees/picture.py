"""A tree model as SVG: a small chart for each curve, all on one scale, and then the trees."""

import itertools
from collections.abc import Iterable, Sequence

from dpspec._files._markup import BLUE, INK, LETTER, MARGIN, ORANGE, Canvas, text_width

from .._columns import Categorical, Column, Numeric
from .cuts import round_cuts
from .terms import Curve, Split, Terms, Tree, leaves
from .words import category, conditions, curve_titles, heading, is_sum, number, place

_ROW = 26
_CHART_WIDTH, _CHART_HEIGHT, _CHARTS_ACROSS = 300, 170, 3
_TICKS = 5
_FAINT = "#d8d8d8"


def model_svg(terms: Terms, features: Sequence[Column], target: Numeric) -> str:
    """Return the picture as a document."""
    canvas, title, signed = Canvas(), heading(terms, target), is_sum(terms)
    canvas.heading(title, MARGIN, _ROW)
    values = [value for curve in terms.curves for row in curve.values for value in row]
    values += [value for tree in terms.trees for value in leaves(tree)]
    low, high = min([0, *values]), max([0, *values])
    if not signed or low == high:
        low, high = min([float(target.min), *values]), max([float(target.max), *values])
    drawing = _Drawing(canvas, features, low, high, signed)
    drawing.charts([c for c in terms.curves if isinstance(features[c.feature], Numeric)])
    for curve in terms.curves:
        if isinstance(feature := features[curve.feature], Categorical):
            drawing.categories(curve, feature)
    for count, tree in enumerate(terms.trees, start=1):
        if signed:
            canvas.heading(f"Tree {count}", MARGIN, canvas.bottom + _ROW)
        drawing.tree(tree)
    return canvas.document(title)


class _Drawing:
    """Draws terms, each below the last, with values from `low` to `high`."""

    def __init__(
        self, canvas: Canvas, features: Sequence[Column], low: float, high: float, signed: bool
    ) -> None:
        self._canvas, self._features, self._signed = canvas, features, signed
        self._low, self._high = low, high

    def _share(self, value: float) -> float:
        return (value - self._low) / (self._high - self._low)

    def charts(self, curves: Sequence[Curve]) -> None:
        """Draw each row of each curve of a number."""
        panels = [
            (title, curve, row)
            for curve in curves
            for title, row in zip(curve_titles(curve, self._features), curve.values, strict=True)
        ]
        ticks = {tick: number(tick) for tick in round_cuts(self._low, self._high, _TICKS + 1)}
        gutter = max(map(text_width, ticks.values())) + MARGIN
        widest = max([_CHART_WIDTH, *(text_width(title) for title, _, _ in panels)])
        for at, (title, curve, row) in enumerate(panels):
            if at % _CHARTS_ACROSS == 0:
                top = self._canvas.bottom + 2 * _ROW
            left = MARGIN + gutter + at % _CHARTS_ACROSS * (widest + gutter + MARGIN)
            self._canvas.heading(title, left, top - _ROW * 0.7)
            self._chart(curve, row, ticks, left, top + _CHART_HEIGHT)

    def _chart(
        self, curve: Curve, row: Sequence[float], ticks: dict[float, str], left: float, foot: float
    ) -> None:
        canvas, feature, right = self._canvas, self._features[curve.feature], left + _CHART_WIDTH
        assert isinstance(feature, Numeric)
        first, last = float(feature.min), float(feature.max)

        def x(value: float) -> float:
            return left + _CHART_WIDTH * min(1, max(0, (value - first) / (last - first)))

        def y(value: float) -> float:
            return foot - _CHART_HEIGHT * self._share(value)

        for tick, words in ticks.items():
            canvas.line([(left, y(tick)), (right, y(tick))], _FAINT)
            canvas.text(words, left - LETTER, y(tick), align=1)
        for tick in round_cuts(first, last, _TICKS):
            canvas.line([(x(tick), foot), (x(tick), foot + 4)], INK)
            canvas.text(place(tick), x(tick), foot + _ROW * 0.6, align=0.5)
        canvas.line([(left, foot - _CHART_HEIGHT), (left, foot), (right, foot)], INK)
        steps = zip(itertools.pairwise([first, *curve.cuts, last]), row, strict=True)
        canvas.line([(x(end), y(value)) for ends, value in steps for end in ends], BLUE, 2)

    def categories(self, curve: Curve, feature: Categorical) -> None:
        """Draw a bar for each category."""
        names = [category(feature, at) for at in range(len(feature.categories))]
        left = 2 * MARGIN + max(map(text_width, names))
        for title, row in zip(curve_titles(curve, self._features), curve.values, strict=True):
            self._canvas.heading(title, MARGIN, self._canvas.bottom + _ROW)
            right = left + self._column_width(row)
            for name, value in zip(names, row, strict=True):
                y = self._canvas.bottom + _ROW / 2
                self._canvas.text(name, MARGIN, y)
                self._bar(value, right, y)

    def _column_width(self, values: Iterable[float]) -> float:
        return max(text_width(number(value, signed=self._signed)) for value in values)

    def _bar(self, value: float, right: float, y: float) -> None:
        """Write a value that ends at `right`, and draw it from 0."""
        self._canvas.text(number(value, signed=self._signed), right, y, align=1)
        zero = min(self._high, max(self._low, 0))
        start, end = (right + MARGIN + _CHART_WIDTH * self._share(v) for v in (zero, value))
        self._canvas.line([(start, y - _ROW / 2), (start, y + _ROW / 2)], _FAINT)
        self._canvas.line([(start, y), (end, y)], BLUE if value >= 0 else ORANGE, _ROW / 2)

    def tree(self, tree: Tree) -> None:
        """Draw a tree that grows to the right, with a leaf to a line."""
        columns = [MARGIN + 0.0]
        level = [tree]
        while splits := [node for node in level if isinstance(node, Split)]:
            said = (words for s in splits for words in conditions(s.question, self._features))
            columns.append(columns[-1] + max(map(text_width, said)) + 3 * MARGIN)
            level = [child for split in splits for child in (split.yes, split.no)]
        rows = itertools.count(self._canvas.bottom + _ROW * 0.7, _ROW)
        right = columns[-1] + self._column_width(leaves(tree))

        def draw(node: Tree, depth: int, reached: float) -> float:
            """Return the node's height. The words that lead to it end at `reached`."""
            if not isinstance(node, Split):
                y = next(rows)
                self._canvas.line([(reached, y), (columns[-1] - LETTER / 2, y)], _FAINT)
                self._bar(node, right, y)
                return y
            x, heights = columns[depth], []
            said = conditions(node.question, self._features)
            for words, child in zip(said, (node.yes, node.no), strict=True):
                heights.append(draw(child, depth + 1, x + MARGIN + text_width(words) + LETTER / 2))
                self._canvas.text(words, x + MARGIN, heights[-1])
            (top, foot), tip = heights, x + MARGIN - LETTER / 2
            self._canvas.line([(tip, top), (x, top), (x, foot), (tip, foot)], INK)
            self._canvas.line([(reached, (top + foot) / 2), (x, (top + foot) / 2)], INK)
            return (top + foot) / 2

        draw(tree, 0, MARGIN / 2)

"""A shattered tree as text and as SVG. Both grow to the right, with one leaf to a line."""

from collections.abc import Iterator
from decimal import Context, Decimal

from dpspec._files._markup import BLUE, MARGIN, ORANGE, Canvas, tag, text_width
from dpspec._files._numbers import number_text
from dpspec._files._text import printable
from dpspec.definitions._numbers import Exact

from ._saved import SavedCertificate

_LONGEST_NAME = 24
_LONGEST_NUMBER = 10**9
_MOST_VALUES = 8

_DEEPEST_DRAWN = 8

_ROW, _BOX, _EDGE, _TOP = 30, 22, 64, 62
_EDGES = {-1: ("−1", BLUE), 1: ("+1", ORANGE)}
_NODE = {"rx": "11", "fill": "#f4f4f4", "stroke": "#777"}
_LEAF = {"rx": "2", "fill": "#eef6ee", "stroke": "#5b8f5b"}


def short_number(value: Exact) -> str:
    """Return `value` exactly if that is short, and otherwise rounded and marked with a ~."""
    if max(abs(value.numerator), value.denominator) <= _LONGEST_NUMBER:
        return number_text(value)
    return f"~{Context(prec=6).divide(Decimal(value.numerator), Decimal(value.denominator)):g}"


def _caption(saved: SavedCertificate) -> str:
    """Return the rule for reading the picture."""
    margin = short_number(saved.alpha / 2)
    return f"Edge k from node (x, s) needs k (h(x) - s) >= {margin} of every leaf h beyond it."


def _name(text: str) -> str:
    line = printable(" ".join(text.split()))
    return line if len(line) <= _LONGEST_NAME else line[: _LONGEST_NAME - 3] + "..."


def _node_text(saved: SavedCertificate, index: int) -> str:
    node = saved.tree.nodes[index]
    point = _name(saved.point_names[node.point]) if saved.point_names else f"x{node.point}"
    return f"x = {point}, s = {short_number(node.witness)}"


def _leaf_text(saved: SavedCertificate, leaf: int) -> str:
    name, values = _name(saved.leaf_names[leaf]) if saved.leaf_names else "", saved.leaves[leaf]
    more = ", ..." if len(values) > _MOST_VALUES else ""
    return f"{name} ({', '.join(map(short_number, values[:_MOST_VALUES]))}{more})".strip()


def tree_lines(saved: SavedCertificate) -> Iterator[str]:
    """Yield the whole tree as lines of ASCII art."""
    inner = len(saved.tree.nodes)

    def lines(index: int, first: str, indent: str) -> Iterator[str]:
        if index >= inner:
            yield first + _leaf_text(saved, index - inner)
            return
        yield first + _node_text(saved, index)
        yield from lines(2 * index + 1, indent + "|- -1: ", indent + "|      ")
        yield from lines(2 * index + 2, indent + "`- +1: ", indent + "       ")

    yield from lines(0, "", "")
    if inner:
        yield _caption(saved)


def tree_svg(saved: SavedCertificate) -> str:
    """Return the tree as an SVG document. Of a deep one it shows the first levels."""
    depth = saved.tree.depth
    drawn = min(depth, _DEEPEST_DRAWN)
    levels = [
        [_node_text(saved, index) for index in range(2**level - 1, 2 ** (level + 1) - 1)]
        for level in range(drawn)
    ]
    # A leaf of the whole tree also serves each leaf of the first levels.
    levels.append([_leaf_text(saved, place << (depth - drawn)) for place in range(2**drawn)])
    part = f"The first {drawn} levels of a" if drawn < depth else "A"
    title = f"{part} tree of depth {depth}, shattered at α = {short_number(saved.alpha)}"
    rule = _caption(saved).replace(">=", "≥").replace(" - ", " − ")

    canvas, left = Canvas(), float(MARGIN)
    canvas.heading(title, MARGIN, 22)
    canvas.text(rule, MARGIN, 42, fill="#555")
    for level, texts in enumerate(levels):
        width, span = max(map(text_width, texts)) + 16, _ROW * 2 ** (drawn - level)
        look = _LEAF if level == drawn else _NODE
        for place, text in enumerate(texts):
            y = _TOP + (place + 0.5) * span
            box = tag("rect", x=left, y=y - _BOX / 2, width=width, height=_BOX, **look)
            canvas.shapes.append(box)
            canvas.text(text, left + 8, y)
            if level < drawn:
                _draw_edges(canvas, left + width, y, span / 4)
        left += width + _EDGE
    return canvas.document(title)


def _draw_edges(canvas: Canvas, x: float, y: float, spread: float) -> None:
    for edge, (sign, colour) in _EDGES.items():
        child_y = y + edge * spread
        canvas.line([(x, y), (x + 16, y), (x + 16, child_y), (x + _EDGE, child_y)], colour)
        canvas.text(sign, x + 30, child_y - 8.5, fill=colour)

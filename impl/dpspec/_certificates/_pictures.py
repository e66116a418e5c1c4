"""A shattered tree as text and as SVG. Both grow to the right, with one leaf to a line."""

import unicodedata
from collections.abc import Iterator
from html import escape

from ._labels import caption, leaf_name, leaf_values, point_label, short_number
from ._saved import SavedCertificate

_DEEPEST_DRAWN = 8

_LETTER = 7.9
_ROW, _BOX, _EDGE, _MARGIN, _TOP = 30, 22, 64, 16, 62
_COLOURS = {-1: "#0072b2", 1: "#c44e00"}


def _node_text(saved: SavedCertificate, index: int) -> str:
    node = saved.tree.nodes[index]
    return f"x = {point_label(saved, node.point)}, s = {short_number(node.witness)}"


def _leaf_text(saved: SavedCertificate, leaf: int) -> str:
    return f"{leaf_name(saved, leaf)} {leaf_values(saved, leaf)}".strip()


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
        yield caption(saved)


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
    rule = caption(saved).replace(">=", "≥").replace(" - ", " − ")

    shapes: list[str] = []
    left = float(_MARGIN)
    for level, texts in enumerate(levels):
        width, span = max(map(_width, texts)) + 16, _ROW * 2 ** (drawn - level)
        for place, text in enumerate(texts):
            y = _TOP + (place + 0.5) * span
            shapes.append(_box(text, left, y, width, is_leaf=level == drawn))
            if level < drawn:
                shapes += (_edge(left + width, y, y + edge * span / 4, edge) for edge in (-1, 1))
        left += width + _EDGE
    width = max(left - _EDGE, _MARGIN + _width(rule), _MARGIN + _width(title)) + _MARGIN
    height = _TOP + _ROW * 2**drawn + _MARGIN
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{height}" '
            f'viewBox="0 0 {width:.0f} {height}" role="img" fill="#1a1a1a" font-size="13" '
            'font-family="DejaVu Sans Mono, Menlo, Consolas, monospace">',
            f"<title>{title}</title>",
            '<rect width="100%" height="100%" fill="white"/>',
            f'<text x="{_MARGIN}" y="26" font-weight="bold">{title}</text>',
            f'<text x="{_MARGIN}" y="46" fill="#555">{rule}</text>',
            *shapes,
            "</svg>\n",
        ]
    )


def _width(text: str) -> float:
    return _LETTER * sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)


def _box(text: str, x: float, y: float, width: float, *, is_leaf: bool) -> str:
    look = (
        'rx="2" fill="#eef6ee" stroke="#5b8f5b"'
        if is_leaf
        else 'rx="11" fill="#f4f4f4" stroke="#777"'
    )
    return (
        f'<rect x="{x:.0f}" y="{y - _BOX / 2:.0f}" width="{width:.0f}" height="{_BOX}" {look}/>'
        f'<text x="{x + 8:.0f}" y="{y + 4.5}">{escape(text)}</text>'
    )


def _edge(x: float, y: float, child_y: float, edge: int) -> str:
    colour, sign = _COLOURS[edge], "−1" if edge < 0 else "+1"
    return (
        f'<path d="M{x:.0f} {y:.0f}h16V{child_y:.0f}h{_EDGE - 16}" fill="none" stroke="{colour}"/>'
        f'<text x="{x + 30:.0f}" y="{child_y - 4:.0f}" fill="{colour}">{sign}</text>'
    )

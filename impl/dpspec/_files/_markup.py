"""HTML, XML and SVG. Text can enter only as text, so it never becomes markup."""

import unicodedata
from collections.abc import Sequence
from typing import TypeAlias
from xml.etree.ElementTree import Element, indent, tostring

from ._text import printable

Child: TypeAlias = Element | str | None
Point: TypeAlias = tuple[float, float]

# In pixels: the width of a letter in a picture's font, and the space around the picture.
LETTER, MARGIN = 7.9, 16
INK, BLUE, ORANGE = "#1a1a1a", "#0072b2", "#c44e00"
_LINE_HEIGHT = 26
_FONT = "DejaVu Sans Mono, Menlo, Consolas, monospace"


def tag(kind: str, /, *children: Child, **attributes: str | float) -> Element:
    """Return an element. The attribute class is passed as `class_`, and x-y as `x_y`."""
    element = Element(kind)
    for name, value in attributes.items():
        text = printable(value) if isinstance(value, str) else f"{round(value, 3):.12g}"
        element.set(name.rstrip("_").replace("_", "-"), text)
    for child in children:
        if isinstance(child, Element):
            element.append(child)
        elif child and len(element):
            element[-1].tail = (element[-1].tail or "") + printable(child)
        elif child:
            element.text = (element.text or "") + printable(child)
    return element


def text_width(words: str) -> float:
    return LETTER * sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in words)


class Canvas:
    """The shapes of an SVG picture, and how far right and down its text and lines reach."""

    def __init__(self) -> None:
        self.shapes: list[Element] = []
        self.right = self.bottom = 0.0

    def text(self, words: str, x: float, y: float, *, align: float = 0, **style: str) -> None:
        """Write on the line through y. The share `align` of the words lies left of x."""
        anchor = {0: "start", 0.5: "middle", 1: "end"}[align]
        self.shapes.append(tag("text", words, x=x, y=y + 4.5, text_anchor=anchor, **style))
        self._extend(x + (1 - align) * text_width(words), y + _LINE_HEIGHT / 2)

    def heading(self, words: str, x: float, y: float) -> None:
        self.text(words, x, y, font_weight="bold")

    def line(
        self, points: Sequence[Point], colour: str = INK, width: float = 1, **style: str
    ) -> None:
        """Join the points. On a page, the style sheet overrides the colour and the width."""
        places = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
        self.shapes.append(
            tag("polyline", points=places, fill="none", stroke=colour, stroke_width=width, **style)
        )
        for point in points:
            self._extend(*point)

    def inline(self, description: str, width: float, height: float) -> Element:
        """Return the picture as an element of an HTML page."""
        box = f"0 0 {width:.0f} {height:.0f}"
        return tag("svg", *self.shapes, viewBox=box, role="img", aria_label=description)

    def document(self, title: str) -> str:
        """Return the picture as the text of an SVG file."""
        width, height = round(self.right + MARGIN), round(self.bottom + MARGIN)
        svg = self.inline(title, width, height)
        svg[:0] = tag("title", title), tag("rect", width="100%", height="100%", fill="white")
        svg.attrib |= {"xmlns": "http://www.w3.org/2000/svg", "fill": INK, "font-family": _FONT}
        svg.attrib |= {"font-size": "13", "width": str(width), "height": str(height)}
        indent(svg, space="")
        return f"{tostring(svg, 'unicode')}\n"

    def _extend(self, x: float, y: float) -> None:
        self.right, self.bottom = max(self.right, x), max(self.bottom, y)

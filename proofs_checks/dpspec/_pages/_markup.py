"""Elements of HTML, SVG and XML. Text can enter only as text, so it never becomes markup."""

from collections.abc import Iterable, Mapping
from typing import TypeAlias
from xml.etree.ElementTree import Element

from dpspec._files import printable

Child: TypeAlias = Element | str | None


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


def facts(rows: Iterable[tuple[str, Child]]) -> Element:
    """Return a list of named facts."""
    return tag("dl", *(part for name, fact in rows for part in (tag("dt", name), tag("dd", fact))))


def versions_words(versions: Mapping[str, str]) -> str:
    return ", ".join(f"{name} {version}" for name, version in versions.items())

"""What a picture of a tree writes on its nodes and leaves."""

from decimal import Context, Decimal

from dpspec._files import number_text, printable
from dpspec.definitions._numbers import Exact

from ._saved import SavedCertificate

_LONGEST_NAME = 24
_LONGEST_NUMBER = 10**9
_MOST_VALUES = 8


def short_number(value: Exact) -> str:
    """Return `value` exactly if that is short, and otherwise rounded and marked with a ~."""
    if max(abs(value.numerator), value.denominator) <= _LONGEST_NUMBER:
        return number_text(value)
    return f"~{Context(prec=6).divide(Decimal(value.numerator), Decimal(value.denominator)):g}"


def point_label(saved: SavedCertificate, point: int) -> str:
    """Return a point's name, or x0, x1, ... if it has none."""
    return _name(saved.point_names[point]) if saved.point_names else f"x{point}"


def leaf_name(saved: SavedCertificate, leaf: int) -> str:
    """Return a leaf's name, which may be empty."""
    return _name(saved.leaf_names[leaf]) if saved.leaf_names else ""


def leaf_values(saved: SavedCertificate, leaf: int) -> str:
    """Return a leaf's first few values, in brackets."""
    values = saved.leaves[leaf]
    shown = list(map(short_number, values[:_MOST_VALUES]))
    if len(values) > _MOST_VALUES:
        shown.append("...")
    return f"({', '.join(shown)})"


def caption(saved: SavedCertificate) -> str:
    """Return the rule for reading the picture."""
    margin = short_number(saved.alpha / 2)
    return f"Edge k from node (x, s) needs k (h(x) - s) >= {margin} of every leaf h beyond it."


def _name(text: str) -> str:
    line = printable(" ".join(text.split()))
    return line if len(line) <= _LONGEST_NAME else line[: _LONGEST_NAME - 3] + "..."

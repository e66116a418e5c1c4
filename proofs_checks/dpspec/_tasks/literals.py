"""Records written out in TOML, as the mechanism receives them."""

from decimal import Decimal
from typing import Any


def literal(value: object) -> Any:
    """Return a float for a decimal, a tuple for a list, and None for `{}`, as TOML has no null."""
    if isinstance(value, Decimal):
        return float(value)
    if isinstance(value, list):
        return tuple(map(literal, value))
    if isinstance(value, dict):
        return {key: literal(inner) for key, inner in value.items()} or None
    return value

"""Records field by field, and their order."""

from collections.abc import Sequence
from typing import Any

from dpspec._values.outputs import flattened


def fields_of(record: Any) -> dict[str, float | str]:
    try:
        return {n: v for n, v in flattened(record).items() if not n.startswith(("ord(", "("))}
    except Exception:
        return {}


def in_order(records: Sequence[Any]) -> list[int]:
    """Return the positions of the records from least to greatest, field by field."""

    def fields(position: int) -> list[tuple[bool, float | str]]:
        return [(isinstance(v, str), v) for v in fields_of(records[position]).values()]

    return sorted(range(len(records)), key=fields)

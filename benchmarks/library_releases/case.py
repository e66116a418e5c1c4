"""A release with one mistake, its mended twin, and the claim that only the twin meets."""

from collections.abc import Callable
from typing import Any, NamedTuple


class Case(NamedTuple):
    faulty: Callable[[Any], Any]
    mended: Callable[[Any], Any]
    domain: Any
    claim: dict[str, float]

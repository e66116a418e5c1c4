"""A correct release, its faulty twin, and the claim that only the first one meets."""

from collections.abc import Callable
from typing import Any, NamedTuple


class Case(NamedTuple):
    correct: Callable[[Any], Any]
    faulty: Callable[[Any], Any]
    domain: Any
    epsilon: float
    delta: float = 0.0

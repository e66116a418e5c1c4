"""All that the auditor is told about a library's mechanism."""

from collections.abc import Callable
from typing import Any

import attrs


@attrs.frozen
class Case:
    mechanism: Callable[[list[Any]], Any]
    domain: Any
    epsilon: float = 1.0
    delta: float = 0.0

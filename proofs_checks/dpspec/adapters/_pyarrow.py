"""All that a table or an array of pyarrow holds."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dpspec._registry import register
from dpspec._values.libraries import NamedParts, ValueReader, library_name


class ArrowValues(ValueReader):
    def hidden_parts(self, value: Any) -> NamedParts | None:
        return _dictionaries(value) if library_name(value) == "pyarrow" else None

    def first_cells(self, value: Any, rows: int) -> NDArray[Any] | None:
        return np.empty(0) if library_name(value) == "pyarrow" else None


def _dictionaries(value: Any) -> NamedParts:
    """Dropping rows keeps their values in the dictionary of an encoded column."""
    if hasattr(value, "dictionary"):
        yield "dictionary", value.dictionary
    for name in ("columns", "chunks"):
        for position, part in enumerate(getattr(value, name, ())):
            yield from ((f"{name}[{position}].{n}", found) for n, found in _dictionaries(part))


register("pyarrow", tested_with=["27.0"], values=ArrowValues())

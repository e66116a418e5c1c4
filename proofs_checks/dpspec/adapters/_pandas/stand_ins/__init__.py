"""Stand-ins for pandas's tables, which hold no data. They apply the rules of the definitions.

| File | Stands in for |
|---|---|
| `cells`, `series`, `frames`, `rows` | a table with a row for each record or person |
| `groups`, `by_key` | its groups, and their totals while the keys are private |
| `entries`, `totals`, `size` | totals under public labels, noise, and a public size |
| `mixed` | a frame with noisy columns that is not yet fit to release |
| `functions`, `samplers`, `shadows` | the libraries' functions |
"""

from typing import Any

import numpy as np
import pandas as pd

from dpspec.definitions._bounds import Bounds
from dpspec.definitions._contributions import Contribution
from dpspec.trace._certifying.derivation import Schema, current

from . import cells, functions
from .frames import Frame
from .rows import PERSON, Rows
from .samplers import patch_samplers
from .shadows import shadow

__all__ = ["assumptions", "functions", "patch_samplers", "shadow", "table"]


def assumptions() -> tuple[str, ...]:
    """Return what the rules must assume of the values, with the pandas that is installed."""
    if len(pd.factorize(np.array(["a", "a\0"], dtype=object))[1]) == 2:
        return ()
    return (
        f"No text holds a NUL character. pandas {pd.__version__} stops reading a key there, so "
        "one row could rename a whole group.",
    )


def table(schema: Schema) -> Any:
    """Return a stand-in for every frame with these columns, and the default index."""
    run, columns = current(), {}
    for name, dtype in schema.dtypes.items():
        columns[name] = each = cells.of_dtype(run.name(), dtype)
        if name == schema.person:
            bounds = Bounds(each.bounds.low, each.bounds.high, may_be_missing=False)
            columns[name] = cells.Cells(PERSON, each.kind, each.dtype, bounds)
    return Frame(Rows(run.name(), Contribution(run.name(), schema.most_rows)), columns)

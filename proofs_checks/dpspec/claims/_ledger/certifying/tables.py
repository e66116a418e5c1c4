"""Neighbouring tables of awkward values. pandas is imported only when they are built."""

import itertools
import math
import random
from collections.abc import Iterator
from typing import Any

import numpy as np

WARDS = ["a", "b", "c"]
# An unstable sort keeps ties in order below 17 rows.
_SIZES = (0, 0, 1, 3, 24, 40)
_WITH_NUL = "a\0b"
_TEXTS = [*WARDS, "a", "b", _WITH_NUL, " A", "", "nan", None, math.nan]
_FLOATS = [0.0, -0.0, 1.0, 2.0, 2 + 1e-9, 5.0, -3.0, 0.5, 0.1, 1e17, -1e17, 1e308, -1e308]
_FLOATS += [math.inf, -math.inf, math.nan]
_DAYS = ["2024-01-01", "2024-01-01", "2024-01-02", "2024-02-29T23:59:59", "NaT"]
# Each column's dtype and values, of which the missing one is last. `str` is text as objects, and
# "str" is pandas's own choice for text.
COLUMNS: dict[str, tuple[Any, list[Any]]] = {
    "ward": (str, _TEXTS),
    "town": ("str", _TEXTS),
    "grade": ("category", [*WARDS, None]),
    "age": ("int64", [0, 1, 2, 5, -3, 2**53, 2**53 + 1, 2**62, 2**63 - 1, -(2**63)]),
    "small": ("int32", [0, 1, 2, 5, -3, 2**31 - 1, -(2**31)]),
    "score": ("Int64", [0, 2, 2**62, None]),
    "cost": ("float64", _FLOATS),
    "rate": ("float64", _FLOATS),
    "paid": ("bool", [False, True]),
    "agreed": ("boolean", [False, True, None]),
    "came": ("datetime64[ns]", ["1677-09-21T00:12:44", "2262-04-11T23:47:16", *_DAYS]),
    "left": ("datetime64[s]", ["0001-01-01", "99999-12-31", "-99999999999-01-01", *_DAYS]),
}


def _column(dtype: Any, values: list[Any]) -> Any:
    import pandas as pd

    from dpspec.adapters._pandas.stand_ins import assumptions

    if dtype is str or dtype == "str":
        values = ["a" if each == _WITH_NUL and assumptions() else each for each in values]
        return pd.Series(values, dtype=object if dtype is str else pd.Series(["text"]).dtype)
    if dtype.startswith("datetime"):
        return pd.Series(np.array(values, dtype))
    return pd.Series(values, dtype=pd.CategoricalDtype(WARDS) if dtype == "category" else dtype)


def tables(seed: int, most_rows: int, people: int) -> dict[frozenset[int], Any]:
    """Return a table for each subset of some people, whose rows are strewn among shared ones.

    The shared rows often have few values in a column, so that one person changes its nature.
    """
    import pandas as pd

    coins = random.Random(seed)
    size = coins.choice(_SIZES)
    owners = [2 * (place // most_rows) for place in range(size)]
    few = [
        coins.choices(values, k=coins.choice([1, 2, 3, 30])) if coins.randrange(6) else values[-1:]
        for _, values in COLUMNS.values()
    ]
    rows = [list(map(coins.choice, few)) for _ in owners]
    varied = range(-1, 2 * people - 1, 2)
    for person in varied:
        few = [coins.choices(values, k=coins.choice([1, 1, 9])) for _, values in COLUMNS.values()]
        count = coins.choice([1, most_rows, most_rows])
        rows += [list(map(coins.choice, few)) for _ in range(count)]
        owners += [person] * count
    columns = zip(COLUMNS.items(), zip(*rows, strict=True), strict=True)
    who = _column(str, [*map(str, owners)]) if seed % 3 == 2 else owners
    whole = pd.DataFrame(
        {"who": who} | {name: _column(dtype, [*values]) for (name, (dtype, _)), values in columns}
    )
    order = coins.sample(range(len(owners)), len(owners))
    return {
        present: whole.take(
            [place for place in order if place < size or owners[place] in present]
        ).reset_index(drop=True)
        for count in range(people + 1)
        for present in map(frozenset, itertools.combinations(varied, count))
    }


def neighbours(subsets: Any, replaces: bool) -> Iterator[tuple[frozenset[int], frozenset[int]]]:
    for one, other in itertools.combinations(subsets, 2):
        if len(one ^ other) == 1 + replaces and abs(len(one) - len(other)) == 1 - replaces:
            yield one, other


def public_tables() -> dict[str, Any]:
    """Return what the programs join with, and lay their totals on."""
    import pandas as pd

    sites = {
        "ward": _column(str, ["b", "a", None, "c", "c"]),
        "site": ["a", "a", "b", "b", "c"],
        "fee": [1, 2, 3, 4, 5],
    }
    return {
        "WARDS": WARDS,
        "SITES": pd.DataFrame(sites),
        "FEES": pd.DataFrame({"years": [2, 0, 0], "fee": [0.0, math.nan, -2.5], "site": WARDS}),
        "grid": lambda keys: pd.MultiIndex.from_product([keys, WARDS]),
    }

"""The exact query that SmartNoise sends to the database, before it adds noise to each cell.

It keeps a few rows of each person with `ORDER BY RANDOM()`. Here the k-th row of a person gets a
rank that follows from the run's seed, that person and k. The ranks are independent, so the sample
has the same law, and two runs make the same choice for everyone whom they share.

The noise of each cell is then named by its column and its group. Names only propose how to match
two runs: with a wrong match the outputs differ.
"""

import importlib
import re
from collections import Counter
from collections.abc import Hashable, Iterator
from functools import partial
from typing import Any

from dpspec._errors import CouldNotTest
from dpspec._registry import adapter_of
from dpspec.adapters._opendp.noise import purpose
from dpspec.trace._core.following.patching import Patches
from dpspec.trace._core.following.run import Run

_ACTION, _RANK = "a SmartNoise query", "dpspec_rank"
_SAMPLING = re.compile(r"(PARTITION BY ([^()]+) ORDER BY )RANDOM \( \)")
_RANDOMNESS = re.compile(r"\b(RAND|RANDOM|NEWID) ?\(", re.IGNORECASE)
# SQLite's integers have 64 bits, and a sign.
_RANKS = 2**63
_KEYS_ADVICE = (
    "With censor_dims=False, SmartNoise releases the name of every group that occurs in the data. "
    "Leave censor_dims on."
)


def follow(patches: Patches, snsql: Any) -> None:
    readers = importlib.import_module("snsql.sql.reader.base")
    patches.follow(readers.SqlReader, "_execute_ast", _exact_aggregates)


def _exact_aggregates(run: Run, real: Any, /, reader: Any, query: Any, **options: Any) -> Any:
    with run.own_work(_ACTION):
        if adapter := adapter_of("snsql"):
            adapter.check_release()
        text = reader.serializer.serialize(query)
        draw = run.draw(_ACTION, None)
        draw.is_within_step = True  # It is matched by person, so it has no shape to compare.
        is_sqlite = type(reader).__name__ in ("PandasReader", "SQLiteReader")
        if is_sqlite:
            text = _SAMPLING.sub(rf"\1{_RANK} ( \2 )", text)
            _define_rank(reader, partial(run.seed_for, draw.site, draw.key[1]))
        if found := _RANDOMNESS.search(text):
            raise CouldNotTest(
                f"SmartNoise's {type(reader).__name__} calls {found[1]}() in the database, which "
                "cannot be followed. Trace the query on a pandas frame, with no such call of your "
                "own, or use audit."
            )
    with run.users_work():
        rows = reader.execute(text, **options)
    with run.own_work(_ACTION):
        _name_cells(run, query, rows[1:], draw.key)
        if query.agg is not None and not query.censor_dims:
            run.advice |= dict.fromkeys(("step-added", "shape-differs"), _KEYS_ADVICE)
    return rows


def _define_rank(reader: Any, seed_for: Any) -> None:
    seen = Counter[Hashable]()

    def rank(person: Hashable) -> int:
        seen[person] += 1
        return int(seed_for(person, seen[person]) % _RANKS)

    if hasattr(reader, "db_engine"):
        # A database in memory has one connection, which outlives this block.
        with reader.db_engine.connect() as borrowed:
            borrowed.connection.create_function(_RANK, 1, rank)
    else:
        reader.conn.create_function(_RANK, 1, rank)


def _name_cells(run: Run, query: Any, rows: list[Any], name: Hashable) -> None:
    """Each query has mechanisms of its own, one for each column, which take the rows in turn."""
    mechanisms = [symbol.mechanism for symbol in query._select_symbols]
    places = [at for at, mechanism in enumerate(mechanisms) if mechanism is None]
    groups = [(name, repr([row[at] for at in places])) for row in rows]
    for column, mechanism in enumerate(mechanisms):
        if mechanism is not None and hasattr(mechanism, "release"):
            mechanism.release = partial(_release, run, mechanism.release, column, iter(groups))


def _release(run: Run, real: Any, column: int, groups: Iterator[Hashable], values: Any) -> Any:
    if run.keyed is not None:
        run.keyed.library_key = next(groups, None)
    token = purpose.set(f" for column {column}")
    try:
        return real(values)
    finally:
        purpose.reset(token)
        if run.keyed is not None:
            run.keyed.library_key = None

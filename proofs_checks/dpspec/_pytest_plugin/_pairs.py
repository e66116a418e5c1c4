"""The pairs on which a test's traces have failed, in a file beside that of its witnesses."""

from pathlib import Path
from typing import Any, Literal

import attrs

from dpspec._files import write_json
from dpspec._values.records import decode, encode, identity

from . import _witnesses

FORMAT = 1

Pair = tuple[list[Any], list[Any]]


@attrs.frozen(kw_only=True)
class _Stored:
    format: int = FORMAT
    kind: Literal["pairs"] = "pairs"
    test: str
    pairs: list[Pair]


def file_of(folder: Path, test: str) -> Path:
    """Return the file of the test with this node id."""
    return _witnesses.file_of(folder, test).with_suffix(".pairs.json")


def load(path: Path) -> list[Pair]:
    """Return the saved pairs, the newest first."""

    def pairs(stored: _Stored) -> list[Pair]:
        return [(decode(first), decode(second)) for first, second in stored.pairs]

    return _witnesses.read_saved(path, _Stored, pairs, newest=FORMAT)


def save(path: Path, test: str, pair: Pair) -> None:
    """Put the pair first. One that is there already, either way round, leaves the file as it is."""
    known = load(path)
    if all({*map(identity, pair)} != {*map(identity, other)} for other in known):
        kept = [(encode(first), encode(second)) for first, second in [pair, *known]]
        stored = _Stored(test=test, pairs=kept[: _witnesses.MOST_KEPT])
        write_json(path, attrs.asdict(stored, recurse=False))

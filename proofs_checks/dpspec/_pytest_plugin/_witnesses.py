"""What made a test fail, saved so that it is tried first on the next run.

An audit saves its witness and a trace its pair. Each test has its own files, so that xdist's
workers never clash.
"""

import hashlib
import re
from collections.abc import Callable
from operator import itemgetter
from pathlib import Path
from typing import Any, Literal

import attrs

from dpspec._files._documents import check_format, read_json, write_json
from dpspec._files._structure import structure
from dpspec._values.records import decode, encode, identity
from dpspec.audit import Witness
from dpspec.definitions import InputError

FORMAT = 1
MOST_KEPT = 5


@attrs.frozen(kw_only=True)
class _WitnessFile:
    format: int
    kind: Literal["witnesses"] = "witnesses"
    test: str
    witnesses: list[Any]


@attrs.frozen(kw_only=True)
class _PairFile:
    format: int
    kind: Literal["pairs"] = "pairs"
    test: str
    pairs: list[tuple[list[Any], list[Any]]]


@attrs.frozen(kw_only=True)
class Store:
    """One kind of file, which lists its entries under the key `kind`, the newest first.

    Two entries with the same `key` are duplicates.
    """

    kind: str
    suffix: str
    file_type: type
    to_json: Callable[[Any], Any]
    from_json: Callable[[Any, Path], Any]
    key: Callable[[Any], object]

    def file_of(self, folder: Path, test: str) -> Path:
        """Return the file of the test with this node id."""
        digest = hashlib.sha256(test.encode(errors="backslashreplace")).hexdigest()[:12]
        name = re.sub(r"[^A-Za-z0-9_]+", "-", test.partition("[")[0].rpartition("::")[2])
        return folder / f"{name[:60]}-{digest}{self.suffix}"

    def load(self, path: Path) -> list[Any]:
        """Return the saved entries, or none if there is no file."""
        if not path.exists():
            return []
        try:
            document = read_json(path)
            check_format(document, path, "witness file", newest=FORMAT)
            entries = getattr(structure(document, self.file_type, path), self.kind)
            return [self.from_json(entry, path) for entry in entries]
        except InputError as error:
            cause = error if str(path) in str(error) else f"{path}: {error}"
            raise InputError(f"{cause} Deleting the file forgets its witnesses.") from None

    def save(self, path: Path, test: str, entry: Any) -> None:
        """Put the entry first. One that is there already leaves the file as it is."""
        known = self.load(path)
        if self.key(entry) not in map(self.key, known):
            kept = [self.to_json(each) for each in [entry, *known][:MOST_KEPT]]
            write_json(path, {"format": FORMAT, "kind": self.kind, "test": test, self.kind: kept})


WITNESSES = Store(
    kind="witnesses",
    suffix=".json",
    file_type=_WitnessFile,
    to_json=Witness.to_json,
    from_json=lambda stored, path: Witness.from_json(stored, where=str(path)),
    key=lambda witness: itemgetter("first", "second", "event")(witness.to_json()),
)
PAIRS = Store(
    kind="pairs",
    suffix=".pairs.json",
    file_type=_PairFile,
    to_json=lambda pair: encode(list(pair)),
    from_json=lambda stored, _: tuple(map(decode, stored)),
    key=lambda pair: set(map(identity, pair)),  # The order of the two does not matter.
)

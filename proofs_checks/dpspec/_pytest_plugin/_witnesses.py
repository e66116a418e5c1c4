"""The witnesses that a test has found, in one file a test, so that xdist's workers never clash."""

import hashlib
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, TypeVar

import attrs

from dpspec._files import check_format, read_json, structure, write_json
from dpspec.audit import Witness
from dpspec.definitions import InputError

FORMAT = 1
MOST_KEPT = 5

File = TypeVar("File")
Saved = TypeVar("Saved")


@attrs.frozen(kw_only=True)
class _Stored:
    format: int = FORMAT
    kind: Literal["witnesses"] = "witnesses"
    test: str
    witnesses: list[Any]


def file_of(folder: Path, test: str) -> Path:
    """Return the file of the test with this node id."""
    digest = hashlib.sha256(test.encode(errors="backslashreplace")).hexdigest()[:12]
    name = re.sub(r"[^A-Za-z0-9_]+", "-", test.partition("[")[0].rpartition("::")[2])
    return folder / f"{name[:60]}-{digest}.json"


def load(path: Path) -> list[Witness]:
    """Return the saved witnesses, the newest first."""

    def witnesses(stored: _Stored) -> list[Witness]:
        return [Witness.from_json(each, where=str(path)) for each in stored.witnesses]

    return read_saved(path, _Stored, witnesses, newest=FORMAT)


def read_saved(
    path: Path, kind: type[File], contents: Callable[[File], list[Saved]], *, newest: int
) -> list[Saved]:
    """Return the `contents` of a test's file, or nothing if it has none."""
    if not path.exists():
        return []
    try:
        document = read_json(path)
        check_format(document, path, "witness file", newest=newest)
        return contents(structure(document, kind, path))
    except InputError as error:
        cause = error if str(path) in str(error) else f"{path}: {error}"
        raise InputError(f"{cause} Deleting the file forgets its witnesses.") from None


def save(path: Path, test: str, witness: Witness) -> None:
    """Put the witness first. One that is there already leaves the file as it is."""
    known = load(path)
    if all(_test_of(witness) != _test_of(other) for other in known):
        kept = [each.to_json() for each in [witness, *known][:MOST_KEPT]]
        write_json(path, attrs.asdict(_Stored(test=test, witnesses=kept), recurse=False))


def _test_of(witness: Witness) -> list[object]:
    stored = witness.to_json()
    return [stored[key] for key in ("first", "second", "event")]

"""Reading an audit file. None of the code that it names is run here."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import attrs

from dpspec._claim.claim import PrivacyClaim, stated_points
from dpspec._files._documents import check_format, read_toml
from dpspec._files._structure import loosely, structure, suggestion
from dpspec.audit._options import Options
from dpspec.definitions import InputError
from dpspec.domains._base import ZERO_OUT

from .inputs import Inputs
from .source import Source
from .tasks import Audit


@attrs.frozen(kw_only=True)
class _Entry(Inputs):
    name: str | None = None
    mechanism: str | None = None
    command: list[str] | None = None
    extract: str | None = None
    epsilon: float | None = None
    delta: float = 0.0
    rho: float | None = None
    mu: float | None = None
    curve: list[list[float]] | None = None
    renyi: list[list[float]] | None = None
    confidence: float | None = None
    max_draws: int | None = None
    max_seconds: float | None = None
    stop_early: bool | None = None
    float_bits: bool | None = None
    batched: bool | None = None
    workers: int | None = None
    scheduler: str | None = None
    seed: int | None = None
    certified: bool = False
    public_size: bool = False


@attrs.frozen(kw_only=True)
class _File:
    format: int = 1
    audit: Any = None


def read_audits(path: Path, **defaults: Any) -> list[Audit]:
    """Return the file's audits in order, or refuse the whole file for the first mistake in it.

    The `defaults` are options for an audit that does not set them.
    """
    tasks = [
        _task(table, path.parent, f"{path}, audit #{number}", defaults)
        for number, table in enumerate(_tables(read_toml(path), path), start=1)
    ]
    counts = Counter(loosely(task.name) for task in tasks)
    for task in tasks:
        if counts[loosely(task.name)] > 1:
            raise InputError(
                f"{path}: two audits are called {task.name!r}. Give each its own `name`."
            )
    return tasks


def chosen(known: Sequence[str], wanted: Sequence[str], path: Path) -> list[int]:
    """Return the positions of the wanted names, or of all if none is wanted."""
    forms = [loosely(name) for name in known]
    for name in wanted:
        if loosely(name) not in forms:
            raise InputError(f"{path} has no audit called {name!r}. {suggestion(name, known)}")
    asked = set(map(loosely, wanted))
    return [position for position, form in enumerate(forms) if form in asked or not wanted]


def _tables(document: dict[str, Any], path: Path) -> list[Any]:
    # The version comes first, since a newer file may have keys that this release would refuse.
    for key, value in document.items():
        if loosely(key) == "format":
            check_format({"format": value}, path, "audit file")
    if misplaced := [key for key in document if loosely(key) in attrs.fields_dict(_Entry)]:
        raise InputError(f"{path}: {misplaced[0]!r} is in no audit. Put [[audit]] above it.")
    listed = structure(document, _File, path).audit
    if not listed:
        raise InputError(f"{path} has no [[audit]]. Add one; `dpspec init` writes an example.")
    return listed if isinstance(listed, list) else [listed]


def _task(table: object, folder: Path, where: str, defaults: dict[str, Any]) -> Audit:
    entry = structure(table, _Entry, where).placed_in(folder)
    try:
        source = Source(**entry.given("mechanism", "command", "extract")).placed_in(folder)
        points = stated_points(entry.curve, entry.renyi)
        claim = PrivacyClaim(entry.epsilon, entry.delta, entry.rho, entry.mu, *points)
        domain = entry.domain()
        domain = domain.of_one_size() if entry.public_size else domain
        given = entry.given(*attrs.fields_dict(Options))
        if entry.command and not given.setdefault("batched", True):
            raise InputError("a `command` is always batched. Remove `batched = false`.")
        options = Options(**defaults | given)
    except InputError as error:
        raise InputError(f"{where}: {error}") from None
    return Audit(
        name=(entry.name or "").strip() or str(source),
        source=source,
        claim=claim,
        relation=ZERO_OUT if entry.public_size else domain.relation,
        domain=str(domain),
        options=options,
        inputs=entry,
        certified=entry.certified,
        public_size=entry.public_size,
    )

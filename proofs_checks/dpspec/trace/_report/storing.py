"""A trace's report as strict JSON. Records and infinite figures are written as in an audit's."""

import numbers
from typing import Any, TypeVar

import attrs

from dpspec import audit
from dpspec._claim.claim import PrivacyClaim
from dpspec._files import check_format, structure
from dpspec._values.records import decode, encode
from dpspec.definitions import InputError

FORMAT = 1
KIND = "trace-report"

T = TypeVar("T", bound=attrs.AttrsInstance)


def stored_report(report: attrs.AttrsInstance) -> dict[str, Any]:
    return {"format": FORMAT, "kind": KIND, **_plain(report)}


def read_report(document: Any, kind: type[T], where: str) -> T:
    """Return a stored report. Keys beside its own, which a container may have added, are left."""
    check_format(document, where, "trace report", newest=FORMAT)
    if document.get("kind") != KIND:
        raise InputError(
            f"{where} is not the report of one trace. Pass what its `to_json` gave, or one of the "
            "`traces` that `dpspec trace --json` prints."
        )
    own = {key: part for key, part in document.items() if key in attrs.fields_dict(kind)}
    confirmation = own.pop("confirmation", None)
    try:
        values = {key: part if key == "versions" else decode(part) for key, part in own.items()}
    except InputError as error:
        raise InputError(f"{where}: {error}") from None
    if confirmation is not None:
        confirmation = audit.Report.from_json(confirmation, where=f"{where}, confirmation")
    report: Any = structure(values, kind, where)
    whole: T = attrs.evolve(report, confirmation=confirmation)
    return whole


def _plain(value: Any) -> Any:
    if isinstance(value, audit.Report):
        return value.to_json()
    if isinstance(value, PrivacyClaim):
        return {name: _plain(part) for name, part in value.stated().items()}
    if attrs.has(type(value)):
        return {name: _plain(part) for name, part in attrs.asdict(value, recurse=False).items()}
    if isinstance(value, tuple):
        return [_plain(part) for part in value]
    if isinstance(value, numbers.Real) and not isinstance(value, bool):  # numpy's, too
        return int(value) if isinstance(value, numbers.Integral) else encode(float(value))
    return dict(value) if isinstance(value, dict) else encode(value)

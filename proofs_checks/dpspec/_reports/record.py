"""The fields that every report has, and how a report or a witness is stored as JSON.

A field is stored under its own name, so a new one needs no code here. Give it a default, and files
that were written without it still open.
"""

import numbers
import typing
from typing import Any, ClassVar, Self

import attrs

from dpspec._claim.claim import PrivacyClaim
from dpspec._files._documents import check_format
from dpspec._files._structure import structure
from dpspec._values.records import decode, encode
from dpspec.definitions import InputError

FORMAT = 1
# The metadata of a field whose key is left out of the JSON while it has its default.
ABSENT_BY_DEFAULT = {"absent_by_default": True}


@attrs.frozen
class Storable:
    """A value that is stored as a JSON document. `_called` is what error messages call it."""

    _called: ClassVar[str]

    def to_json(self) -> dict[str, Any]:
        """Return it as strict JSON, which `from_json` reads in every later release."""
        return {"format": FORMAT, **_fields_as_json(self)}

    @classmethod
    def from_json(cls, document: object, *, where: str = "The document") -> Self:
        """Read what `to_json` gave; `where` is what an error calls the document.

        Other keys, which the file around it may have added, are ignored.
        """
        check_format(document, where, cls._called, newest=FORMAT)
        fields = attrs.fields_dict(cls)
        own = {key: part for key, part in typing.cast(Any, document).items() if key in fields}
        # A report inside another is a document of its own, with its own `format`.
        inner = {
            key: kind.from_json(own.pop(key), where=f"{where}, {key}")
            for key, field in fields.items()
            for kind in typing.get_args(field.type)
            if isinstance(kind, type) and issubclass(kind, BaseReport) and own.get(key) is not None
        }
        try:
            values = decode(own)
        except InputError as error:
            raise InputError(f"{where}: {error}") from None
        return attrs.evolve(structure(values, cls, where), **inner)


@attrs.frozen(kw_only=True)
class BaseReport(Storable):
    """What the reports of audits and traces have in common.

    `cause` says why the mechanism could not be checked. `pairs` counts the pairs of neighbours
    tried, and `largest` is the length of the longest input. `date` is when the run ended, in UTC,
    and `commit` is that of the mechanism's git checkout.
    """

    name: str
    verdict: str
    claim: PrivacyClaim
    relation: str
    domain: str
    cause: str | None = None
    interrupted: bool = False
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    pairs: int = 0
    largest: int = 0
    seconds: float = 0.0
    versions: dict[str, str] = attrs.field(factory=dict, hash=False)
    seed: int | None = None
    date: str | None = None
    commit: str | None = None


def _fields_as_json(record: Any) -> dict[str, Any]:
    def is_stored(field: "attrs.Attribute[Any]", value: Any) -> bool:
        return field.init and not (field.metadata == ABSENT_BY_DEFAULT and value == field.default)

    # A claim has the keys `curve` and `renyi` only if it is such a curve.
    is_claim = isinstance(record, PrivacyClaim)
    fields = record.stated() if is_claim else attrs.asdict(record, recurse=False, filter=is_stored)
    return {name: _as_json(part) for name, part in fields.items()}


def _as_json(value: Any) -> Any:
    """Tuples are the report's own. Lists hold the user's records, whose types are kept."""
    if isinstance(value, BaseReport):
        return value.to_json()
    if attrs.has(type(value)):
        return _fields_as_json(value)
    if isinstance(value, tuple):
        return [_as_json(part) for part in value]
    if isinstance(value, numbers.Real) and not isinstance(value, bool):  # numpy's, too
        return int(value) if isinstance(value, numbers.Integral) else encode(float(value))
    return value if isinstance(value, str) else encode(value)

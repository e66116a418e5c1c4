"""JSON and TOML documents, within limits of size and nesting."""

import json
import tomllib
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any

from dpspec.definitions._errors import InputError, brief

from ._text import MEGABYTE, StrPath, read_text, write_atomically

MAX_NESTING = 100
MAX_TOML_BYTES = 4 * MEGABYTE


def read_json(path: StrPath) -> Any:
    """Return the JSON document in a file. A key that stands twice in one object is refused."""
    return _parse(path, "JSON", lambda: json.loads(read_text(path), object_pairs_hook=_unique))


def read_toml(path: StrPath) -> dict[str, Any]:
    """Return the TOML document in a file. Its floats are Decimals, so that 0.1 stays 1/10."""
    text = read_text(path, limit=MAX_TOML_BYTES)
    _refuse_long_keys(text, path)
    document: dict[str, Any] = _parse(
        path, "TOML", lambda: tomllib.loads(text, parse_float=Decimal)
    )
    return document


def _refuse_long_keys(text: str, path: StrPath) -> None:
    # tomllib takes quadratic time on a.a.a..., so this cannot wait for the parsed document.
    for number, line in enumerate(text.split("\n"), start=1):
        key = line.partition("=")[0].partition("#")[0]
        if key.count(".") > 10 * MAX_NESTING and "," not in key:
            raise InputError(f"{path}, line {number}: {_TOO_DEEP}")


_TOO_DEEP = f"the nesting is over {MAX_NESTING} levels deep. Flatten it."


def _parse(path: StrPath, language: str, load: Callable[[], Any]) -> Any:
    try:
        document = load()
    except InputError:
        raise
    except RecursionError:
        raise InputError(f"{path}: {_TOO_DEEP}") from None
    except (ValueError, ArithmeticError) as error:
        raise InputError(f"{path} is not valid {language}: {error}. Mend it there.") from None
    if _nests_too_deep(document):
        raise InputError(f"{path}: {_TOO_DEEP}")
    return document


def _unique(members: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in members:
        if key in found:
            raise ValueError(f"the key {brief(key)} stands twice in one object")
        found[key] = value
    return found


def _nests_too_deep(document: object) -> bool:
    level = [document]
    for _ in range(MAX_NESTING + 1):
        level = [
            child
            for item in level
            if isinstance(item, dict | list)
            for child in (item.values() if isinstance(item, dict) else item)
        ]
    return bool(level)


def write_json(path: StrPath, document: object) -> None:
    """Write one strict JSON document atomically."""
    write_atomically(path, json.dumps(document, indent=2, allow_nan=False) + "\n")


def check_format(document: object, where: StrPath, kind: str, *, newest: int = 1) -> int:
    """Return the `format` of a stored `kind` of document, which must lie in 1..newest."""
    if not isinstance(document, Mapping) or "format" not in document:
        raise InputError(
            f"{where} has no `format`, so it is no {kind}. Pass one that dpspec wrote."
        )
    version = document["format"]
    if type(version) is not int or version < 1:
        raise InputError(f"{where} has format {brief(version)}. Use an integer such as {newest}.")
    if version > newest:
        raise InputError(
            f"{where} has {kind} format {version}, and this release reads up to {newest}. "
            "Upgrade dpspec."
        )
    return version

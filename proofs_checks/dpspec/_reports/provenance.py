"""When and on what an audit was run."""

import importlib.metadata
import inspect
import platform
import sys
from collections.abc import Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any

from dpspec._provenance import is_installed, stamp, without_folders

_ALWAYS = ("dpspec", "hypothesis", "numpy", "scipy")
# Our own dependencies load these, which must not make every audit pay for `_distributions`.
_SECOND_NAMES = {"attr": "attrs", "cattr": "cattrs"}

# It reads the list of files of everything installed, which takes tenths of a second.
_distributions = cache(importlib.metadata.packages_distributions)


def provenance(mechanism: object) -> dict[str, Any]:
    """Return a report's `date`, `commit` and `versions`."""
    return {**stamp(_folder_of(mechanism)), "versions": _versions()}


def without_paths(findings: Mapping[str, Any]) -> dict[str, Any]:
    """Return the fields of a report with no absolute path in those that quote the mechanism."""
    cause = findings.get("cause")
    quoting = {
        key: tuple(map(without_folders, findings.get(key, ()))) for key in ("notes", "warnings")
    }
    return {**findings, **quoting, "cause": cause and without_folders(cause)}


def _folder_of(mechanism: object) -> Path:
    """Return the folder of the mechanism's file if that is the user's, else the working one."""
    while isinstance(mechanism, partial):
        mechanism = mechanism.func
    written = mechanism if inspect.isroutine(mechanism) else type(mechanism)
    module = str(getattr(written, "__module__", ""))
    file = None if module.startswith("dpspec.") else _file_of(sys.modules.get(module))
    is_standard = module.partition(".")[0] in sys.stdlib_module_names
    return Path() if file is None or is_standard or is_installed(file) else Path(file).parent


def _file_of(module: object) -> str | None:
    # Asking a lazy module for an attribute would load it.
    file = getattr(module, "__dict__", {}).get("__file__")
    return file if isinstance(file, str) else None


def _versions() -> dict[str, str]:
    """Return the versions of Python, of the auditor and of the other libraries that are loaded."""
    loaded: dict[str, str] = {}
    for name, module in list(sys.modules.items()):
        is_public = "." not in name and not name.startswith("_")
        if is_public and (file := _file_of(module)) and is_installed(file):
            loaded |= _versions_providing(name)
    own = {name: version for name in _ALWAYS if (version := _version(name))}
    return {"python": platform.python_version(), **own, **dict(sorted(loaded.items()))}


@cache
def _versions_providing(module: str) -> dict[str, str]:
    namesake = _SECOND_NAMES.get(module, module)
    names = [namesake] if _version(namesake) else _distributions().get(module, [])
    return {
        name.replace("_", "-").lower(): version for name in names if (version := _version(name))
    }


@cache
def _version(distribution: str | None) -> str | None:
    try:
        return importlib.metadata.version(distribution) if distribution else None
    except importlib.metadata.PackageNotFoundError:
        return None

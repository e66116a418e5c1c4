"""Where a report comes from: its date, commit and versions, and no absolute path."""

import datetime
import importlib.metadata
import inspect
import os
import platform
import re
import subprocess
import sys
from functools import cache, partial
from pathlib import Path
from typing import Any

from dpspec._values.objects import file_of

# Time for `git status` in a very large checkout. After it the report goes without a commit.
_GIT_SECONDS = 5
_GIT_STATUS = (
    *("git", "--no-optional-locks", "status", "--porcelain=v2", "--branch"),
    *("--no-ahead-behind", "--untracked-files=no", "--ignore-submodules=dirty"),
)

_ALWAYS_LISTED = ("dpspec", "hypothesis", "numpy", "scipy")
# Our own dependencies load these modules. Naming them here saves the slow `_distributions`.
_DISTRIBUTION_OF = {"attr": "attrs", "cattr": "cattrs"}

# It reads the list of files of everything installed, which takes tenths of a second.
_distributions = cache(importlib.metadata.packages_distributions)

# A path starts where no word, relative path or URL goes on, and ends at a space unless quoted.
_START = r"(?<![\w./\\~…*)\]}>])(?:file://)?"
_ROOT = r"(?:/(?!/)|[A-Za-z]:\\)"
_END = r"\s\"'`:,;()<>\[\]"
_ABSOLUTE = re.compile(rf"(?<=[\"']){_ROOT}[^\"'\n]+(?=[\"'])|{_START}{_ROOT}[^{_END}]+")


def provenance(mechanism: object) -> dict[str, Any]:
    """Return a report's `date`, `commit` and `versions`."""
    return {**stamp(_folder_of(mechanism)), "versions": _versions()}


def stamp(folder: Path | None) -> dict[str, str | None]:
    """Return the `date` of a report, and the `commit` of the code in `folder`."""
    now = datetime.datetime.now(datetime.UTC)
    return {"date": f"{now:%Y-%m-%dT%H:%M:%SZ}", "commit": _commit(folder) if folder else None}


def checkout_of(folder: Path) -> Path | None:
    """Return the top of the git checkout in which a folder lies."""
    real = Path(os.path.realpath(folder))
    return next((top for top in (real, *real.parents) if os.path.lexists(top / ".git")), None)


def is_installed(path: str) -> bool:
    """Whether a path lies among installed libraries, which no surrounding checkout describes."""
    return not {"site-packages", "dist-packages"}.isdisjoint(Path(path).parts)


def _commit(folder: Path) -> str | None:
    """Return the commit that is checked out, with "-dirty" if a tracked file differs from it."""
    try:
        if checkout_of(folder) is None:
            return None
        status = subprocess.run(
            _GIT_STATUS,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_GIT_SECONDS,
            check=True,
        ).stdout
    except (OSError, subprocess.SubprocessError):
        return None
    head = re.search(rb"^# branch\.oid ([0-9a-f]+)$", status, re.MULTILINE)
    if head is None:
        return None
    return head[1].decode() + ("-dirty" if re.search(rb"^[^#]", status, re.MULTILINE) else "")


def _folder_of(mechanism: object) -> Path:
    """Return the folder of the mechanism's file if that is the user's, else the working one."""
    while isinstance(mechanism, partial):
        mechanism = mechanism.func
    written = mechanism if inspect.isroutine(mechanism) else type(mechanism)
    module = str(getattr(written, "__module__", ""))
    file = None if module.startswith("dpspec.") else file_of(sys.modules.get(module))
    is_standard = module.partition(".")[0] in sys.stdlib_module_names
    return Path() if file is None or is_standard or is_installed(file) else Path(file).parent


def _versions() -> dict[str, str]:
    """Return the versions of Python, of the auditor and of the other libraries that are loaded."""
    loaded: dict[str, str] = {}
    for name, module in list(sys.modules.items()):
        is_public = "." not in name and not name.startswith("_")
        if is_public and (file := file_of(module)) and is_installed(file):
            loaded |= _versions_providing(name)
    own = {name: version for name in _ALWAYS_LISTED if (version := _version(name))}
    return {"python": platform.python_version(), **own, **dict(sorted(loaded.items()))}


@cache
def _versions_providing(module: str) -> dict[str, str]:
    namesake = _DISTRIBUTION_OF.get(module, module)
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


def without_folders(text: str) -> str:
    """Return `text` with each absolute path of this machine shortened.

    A file is named from the working directory, or else as it is imported, or else as …/name.
    """
    if "/" not in text and "\\" not in text:
        return text
    for folder in _known_folders():
        text = re.sub(rf"{_START}{re.escape(folder + os.sep)}(?=[^{_END}])", "", text)
    return _ABSOLUTE.sub(_shortened, text)


def texts_without_folders(document: Any) -> Any:
    """Return a JSON document with `without_folders` applied to each text in it."""
    if isinstance(document, dict):
        return {key: texts_without_folders(part) for key, part in document.items()}
    if isinstance(document, list | tuple):
        return [texts_without_folders(part) for part in document]
    return without_folders(document) if isinstance(document, str) else document


def without_paths(fields: dict[str, Any]) -> dict[str, Any]:
    """Return a report's fields with no absolute path in those that may quote the mechanism."""
    lists = fields.keys() & {"assumed", "not_covered", "notes", "warnings"}
    shortened = {key: tuple(map(without_folders, fields[key])) for key in lists}
    return fields | shortened | {"cause": texts_without_folders(fields.get("cause"))}


def _known_folders() -> list[str]:
    imported = [Path(entry) for entry in sys.path if isinstance(entry, str)]
    try:
        here = [Path.cwd()]
    except OSError:  # It has been deleted.
        here = []
    libraries = [folder for folder in imported if is_installed(str(folder))]
    deepest_first = sorted(imported, key=lambda folder: -len(folder.parts))
    folders = [*libraries, *here, *deepest_first]
    return [str(folder) for folder in folders if folder.is_absolute() and folder.name]


def _shortened(found: re.Match[str]) -> str:
    path = Path(found[0].removeprefix("file://"))
    # Text such as "/api/count" only looks like a path, and "/dev/null" is the same everywhere.
    top = path.parts[:2]
    if len(path.parts) < 3 or top == ("/", "dev") or not os.path.lexists(Path(*top)):
        return found[0]
    return "~" if str(path) == os.path.expanduser("~") else f"…/{path.name}"  # noqa: PTH111

"""When and on what an audit was run."""

import importlib.metadata
import platform
import sys
from functools import cache
from pathlib import Path

_ALWAYS = ("dpspec", "hypothesis", "numpy", "scipy")


@cache
def _distributions(folder: str) -> dict[str, tuple[str, str]]:
    """Return the name and version of each distribution in a folder, by the modules it holds."""
    found = {}
    for info in Path(folder).glob("*.dist-info"):
        name, _, version = info.name.removesuffix(".dist-info").partition("-")
        listed = info / "top_level.txt"
        modules = listed.read_text(errors="replace").split() if listed.is_file() else [name]
        found.update(dict.fromkeys(modules, (name.replace("_", "-").lower(), version)))
    return found


@cache
def _own_versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for name in _ALWAYS:
        try:
            versions[name] = importlib.metadata.version(name)
        except importlib.metadata.PackageNotFoundError:
            continue
    return versions


def versions() -> dict[str, str]:
    """Return the versions of Python, of the auditor and of the other libraries that are loaded."""
    loaded = {}
    for name, module in list(sys.modules.items()):
        file = None if "." in name else getattr(module, "__dict__", {}).get("__file__")
        if isinstance(file, str) and "-packages" in file:
            folder = file[: file.rindex("-packages") + len("-packages")]
            if name in (known := _distributions(folder)):
                loaded[known[name][0]] = known[name][1]
    return {**_own_versions(), **dict(sorted(loaded.items()))}

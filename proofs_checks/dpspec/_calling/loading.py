"""Finding the function that "file.py:name" or "package.module:name" refers to."""

import importlib
import importlib.util
import sys
import sysconfig
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from dpspec._files._structure import suggestion
from dpspec._registry import is_dotted_name
from dpspec.definitions import InputError


def locate(reference: str, folder: Path) -> tuple[Path | str, str]:
    """Return the file or module, and the name in it, without running any of its code."""
    place, _, name = (part.strip() for part in reference.rpartition(":"))
    is_file = place.lower().endswith(".py")
    if not is_dotted_name(name) or not (is_file or is_dotted_name(place)):
        raise InputError(
            f'{reference!r} names no function. Write "file.py:name" or "package.module:name".'
        )
    if not is_file:
        return place, name
    path = folder / place.replace("\\", "/")
    try:
        exists = path.is_file()
    except OSError:
        exists = False
    if not exists:
        raise InputError(f"the file {path} does not exist. Give its path from {folder.resolve()}.")
    return path.resolve(), name


def load_callable(reference: str, folder: Path) -> Callable[..., Any]:
    """Import and return the function. Whatever its module raises on import is let through."""
    place, name = locate(reference, folder)
    if isinstance(place, Path):
        found: Any = import_file(place)
    else:
        _search_in(Path.cwd())
        _search_in(folder.resolve())
        found = importlib.import_module(place)
    for part in name.split("."):
        if not hasattr(found, part):
            names = [key for key in dir(found) if not key.startswith("_")]
            remedy = suggestion(part, names) if names else "Define it."
            raise InputError(f"{place} has no {name!r}. {remedy}")
        found = getattr(found, part)
    if not callable(found):
        raise InputError(f"{reference} is of type {type(found).__name__}. Name a function.")
    function: Callable[..., Any] = found
    return function


def _search_in(folder: Path) -> None:
    """Let modules in `folder` come before installed ones, but not before the standard library's."""
    standard = sysconfig.get_path("stdlib")
    if str(folder) not in sys.path:
        sys.path.insert(sys.path.index(standard) + 1 if standard in sys.path else 0, str(folder))


def import_file(path: Path) -> ModuleType:
    """Import the file at this absolute path. Whatever it raises is let through."""
    # Under its real name, a module's relative imports work and workers can import it too.
    root = next(parent for parent in path.parents if not (parent / "__init__.py").exists())
    _search_in(root)
    parts = path.relative_to(root).with_suffix("").parts
    name = ".".join(parts).removesuffix(".__init__")
    if all(part.isidentifier() for part in parts) and _imports_from(parts[0], root):
        return importlib.import_module(name)
    # The name is taken, as by statistics.py, or is none that Python could import.
    _search_in(path.parent)
    module = ModuleType(f"_dpspec_loaded_{len(sys.modules)}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module


def _imports_from(name: str, root: Path) -> bool:
    spec = None if name == "__main__" else importlib.util.find_spec(name)
    expected = (str(root / f"{name}.py"), str(root / name / "__init__.py"))
    return spec is not None and spec.origin in expected

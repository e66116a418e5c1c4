"""The user's own modules, sent to workers as source.

A worker could not import a test module or a "file.py:name" under the name that it has here, and a
cluster may hold an old copy of the file, or none. Installed libraries are not sent.
"""

import importlib.abc
import importlib.util
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from importlib.machinery import ModuleSpec, SourceFileLoader
from pathlib import Path
from types import ModuleType

import attrs

from dpspec._values.objects import file_of, is_a, is_in_this_python, is_installed


def project_modules() -> Iterator[tuple[str, ModuleType]]:
    """Yield the loaded Python files that are neither installed, nor dpspec, nor the script."""
    for name, module in list(sys.modules.items()):
        if not is_a(module, ModuleType) or name.partition(".")[0] in _NOT_SENT:
            continue
        if (file := file_of(module)) and file.lower().endswith(".py") and not is_installed(file):
            yield name, module


_NOT_SENT = ("dpspec", "__main__", "__mp_main__")


@attrs.frozen
class _Source:
    file: str | None
    code: bytes
    folders: Sequence[str] | None


@attrs.frozen(eq=False)
class Project(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """Imports each of the user's modules from the source that the auditing process has."""

    sources: Mapping[str, _Source]
    search_path: Sequence[str]
    folder: str

    @classmethod
    def here(cls) -> "Project":
        """Collect the project of this process."""
        sources = {}
        for name, module in project_modules():
            file = str(module.__file__)
            if Path(file).is_file():
                sources[name] = _Source(file, Path(file).read_bytes(), _folders(module))
        for name in list(sources):
            while (name := name.rpartition(".")[0]) and name not in sources:
                parent = sys.modules.get(name)
                if getattr(parent, "__file__", None) is None:
                    sources[name] = _Source(None, b"", _folders(parent) or [])
        # A worker has its own Python's libraries, but must be told of any others.
        search_path = [entry for entry in map(str, sys.path) if not is_in_this_python(entry)]
        return cls(sources, search_path, str(Path.cwd()))

    def install(self) -> None:
        """Make this process import the project, and work in its folder if that exists here."""
        sys.meta_path.insert(0, self)
        sys.path.extend([entry for entry in self.search_path if entry not in sys.path])
        if Path(self.folder).is_dir():
            os.chdir(self.folder)

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if (source := self.sources.get(name)) is None:
            return None
        spec = ModuleSpec(name, self, origin=source.file)
        spec.has_location = source.file is not None
        spec.submodule_search_locations = None if source.folders is None else list(source.folders)
        return spec

    def exec_module(self, module: ModuleType) -> None:
        source = self.sources[module.__name__]
        exec(compile(source.code, source.file or "", "exec", dont_inherit=True), vars(module))

    def get_source(self, name: str) -> str:
        """Give tracebacks their lines on a machine that lacks the file."""
        return importlib.util.decode_source(self.sources[name].code)

    def get_resource_reader(self, name: str) -> object:
        """Let `importlib.resources` find the data files beside a package."""
        return SourceFileLoader(name, self.sources[name].file or "").get_resource_reader(name)

    def get_data(self, path: str) -> bytes:
        """Let `pkgutil.get_data` find them too."""
        return Path(path).read_bytes()


def _folders(module: object) -> list[str] | None:
    folders = getattr(module, "__path__", None)
    return None if folders is None else [str(folder) for folder in folders]

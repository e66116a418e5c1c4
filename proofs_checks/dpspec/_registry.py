"""What an adapter may say of a library, and finding the adapters of the libraries in use.

An adapter's library is never imported here. Nor is numpy, so that any command may ask.
"""

import functools
import importlib
import pkgutil
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from types import ModuleType
from typing import Any

import attrs

from dpspec._errors import CouldNotTest
from dpspec.definitions._errors import InputError, brief

# The entry-point group has the name of the package that holds our own adapters.
ADAPTERS = "dpspec.adapters"
# The adapter `_name` is read once `name` has been imported. This one covers several libraries.
_ALWAYS_READ = "supporting"


class Generators:
    """A library's random generators. An adapter overrides what applies to them."""

    shared: Any = None
    """The one that the whole process shares."""
    stateless: tuple[type, ...] = ()
    """The types that ask the operating system for every number."""
    reseeded: tuple[type, ...] = ()
    """The types that an audit's worker looks for, to `reseed` them as well as the shared one."""

    def __init__(self, library: Any) -> None:
        pass

    def restorer(self) -> Callable[[], Any]:
        """Return a function that gives the shared generator the state that it has now."""
        return functools.partial(self.shared.set_state, self.shared.get_state())

    def reseed(self, generator: Any) -> None:
        """Give it a new state from the operating system's entropy."""
        generator.seed()

    def given_seed(self, generator: Any) -> Any:
        """Return the seed that it was given, or None if none is known or it is another's."""


@attrs.frozen(kw_only=True)
class Accountants:
    """A library's privacy accountants, which a user may pass as a claim."""

    relation: str | None = None
    """The neighbours that they all count for."""
    are_wrapped: bool = False
    """Whether the library has objects that only pass on what their `accountant` says."""
    points: Callable[[Any], Any] | None = None
    """Returns one's claim sooner than its `get_epsilon` would, or None."""


@attrs.frozen(kw_only=True)
class Adapter:
    """What dpspec knows of one library. `source` is the module that registered it."""

    library: str
    tested_with: Sequence[str]
    source: str
    trusted: str | None = None
    """A sentence for a report's `assumed`, if the code called a function that is followed."""

    # The library's randomness.
    steps: Mapping[str, Mapping[str, Any]] = attrs.field(factory=dict)
    follow: Callable[[Any, Any], None] | None = None
    """Given a trace's `Patches` and the library, it replaces the functions that draw or add."""
    generators: Callable[[Any], Generators] | None = None
    accountants: Accountants | None = None
    is_operand: Callable[[type], bool] | None = None
    """Whether this is a type whose arithmetic `follow` covers, so that numpy's leaves it alone."""
    from_numpy: Callable[[Any], Any] | None = None
    to_numpy: Callable[[Any], Any] | None = None
    """These two are for operands that do not mix with numpy's arrays, which we call tensors."""
    adds_zero: bool = False
    """Whether its samplers add a 0 to their noise when they are given no value to add."""
    hides_frames: bool = False
    """Whether its stack frames are left out of the place at which something happens."""
    hides_objects: bool = False
    """Whether its objects hold caches and locks, and are not searched for the user's state."""

    # The library's values.
    values: Any = None
    """A `_values.libraries.ValueReader`. The next two count only beside one."""
    frames: Any = None
    """How to read and build its data frames: see `_values.frames.Frames`."""
    scalars: Any = None
    """How reports store its times and missing values: see `_values.records.taken_apart`."""

    stand_ins: str | None = None
    """The module with stand-ins for its tables: see `trace._certifying.certificate.StandIns`."""

    @property
    def is_ours(self) -> bool:
        return self.source.startswith(f"{ADAPTERS}.")

    @property
    def has_hooks(self) -> bool:
        """Whether it says more than `steps`, and so may act wherever its library is loaded."""
        bare = Adapter(library=self.library, tested_with=self.tested_with, source=self.source)
        return attrs.evolve(self, steps={}, trusted=None) != bare

    def check_release(self) -> None:
        """Raise CouldNotTest unless the library's release is one that was tested."""
        package = _package(self.library)
        release = getattr(sys.modules[package], "__version__", None) or _installed_release(package)
        if not any(f"{release}.".startswith(f"{tested}.") for tested in self.tested_with):
            raise CouldNotTest(
                f"The adapter {self.source} was tested with {package} "
                f"{', '.join(self.tested_with)}, and this is {release}. Install a release that "
                "was tested, or upgrade the adapter."
            )


_adapters: dict[str, Adapter] = {}


def register(
    library: str,
    *,
    tested_with: Sequence[str],
    steps: Mapping[str, Mapping[str, Any]] | None = None,
    **hooks: Any,
) -> None:
    """Tell dpspec about a library. This does not import it, and changes it only during a trace.

    Args:
        library: the name of the module, as in `import library`.
        tested_with: the releases that the adapter was tested with. "1.2" covers 1.2.x. With any
            other release, a trace that calls one of the `steps` is "could-not-trace".
        steps: for each function, by its dotted name within the module, what one call of it does:
            `{"noise": "laplace", "scale": ...}`, `{"log_weights": ...}`, or the keywords of
            `dpspec.trace.step`.
        hooks: the other fields of `Adapter`. They are not public, and may change in any release.
    """
    if not is_dotted_name(library):
        raise InputError(f"library={brief(library)} is no module's name. Pass one such as 'mylib'.")
    releases = tested_with if isinstance(tested_with, list | tuple) else ()
    if not releases or not all(isinstance(each, str) and each for each in releases):
        raise InputError(
            f"tested_with={brief(tested_with)} is no list of releases. Pass one such as ['1.2']."
        )
    steps = {} if steps is None else steps
    if not isinstance(steps, Mapping) or not all(
        is_dotted_name(name) and isinstance(terms, Mapping) for name, terms in steps.items()
    ):
        raise InputError(
            f"steps={brief(steps)} does not map the names of functions to what they do. Pass a "
            "dict such as {'add_noise': {'noise': 'laplace', 'scale': 'scale'}}."
        )
    if unknown := hooks.keys() - (attrs.fields_dict(Adapter).keys() - {"source"}):
        raise InputError(f"register takes no {min(unknown)!r}. Pass tested_with and steps.")
    source = str(sys._getframe(1).f_globals.get("__name__"))
    adapter = Adapter(library=library, tested_with=releases, source=source, steps=steps, **hooks)
    if not adapter.is_ours:
        _check_is_new(adapter)
    _adapters[library] = adapter


def is_dotted_name(name: object) -> bool:
    return isinstance(name, str) and all(part.isidentifier() for part in name.split("."))


def _package(module: str) -> str:
    return module.partition(".")[0]


def _check_is_new(adapter: Adapter) -> None:
    """A module may run again, as a notebook's cell does. It may not replace another's adapter."""
    for other in registered():
        if _package(other.library) == _package(adapter.library) and other.source != adapter.source:
            raise InputError(
                f"{adapter.source} registers an adapter for {adapter.library}, but {other.source} "
                f"has one for {other.library}. A library has one adapter: remove the new one."
            )


def deferred(target: str) -> Callable[..., Any]:
    """Return the function "module:name", whose module is imported only when it is first called."""
    resolved = functools.cache(functools.partial(pkgutil.resolve_name, target))
    return lambda *args: resolved()(*args)


@functools.cache
def _unread() -> set[str]:
    """Our own adapters that have not been imported yet, by their libraries."""
    folders = importlib.import_module(ADAPTERS).__path__
    return {module.name.removeprefix("_") for module in pkgutil.iter_modules(folders)}


def _read_own(*, unused_too: bool = False) -> None:
    for name in sorted(_unread()):
        if unused_too or name in sys.modules or name == _ALWAYS_READ:
            importlib.import_module(f"{ADAPTERS}._{name}")
            _unread().discard(name)


def registered() -> list[Adapter]:
    """Return every adapter, whether or not its library has been imported."""
    _read_own(unused_too=True)
    return list(_adapters.values())


def loaded() -> Iterator[tuple[Adapter, ModuleType]]:
    """Yield each adapter whose library has been imported, with that library."""
    _read_own()
    for name, adapter in list(_adapters.items()):
        if (library := sys.modules.get(name)) is not None:
            yield adapter, library


def adapter_of(module: object) -> Adapter | None:
    """Return the adapter of the package that the module of this name is part of, if it has one."""
    if (package := _package(str(module))) in _unread() or _ALWAYS_READ in _unread():
        _read_own()
    return _adapters.get(package)


def generators() -> dict[str, Generators]:
    """Return the generators of each library that has been imported, by the library's name."""
    return {each.library: each.generators(module) for each, module in loaded() if each.generators}


def global_generators() -> dict[str, Any]:
    """Return the one that the whole process shares, of each of those libraries."""
    return {name: library.shared for name, library in generators().items()}


@functools.lru_cache(maxsize=1)
def load_entry_points(search_path: tuple[str, ...]) -> None:
    """Import the adapters of installed packages, once for each `sys.path`, or raise CouldNotTest.

    Only a trace calls this, so a broken package stops no other command.
    """
    from importlib.metadata import entry_points

    for entry in entry_points(group=ADAPTERS):
        try:
            entry.load()
            if all(_package(each.source) != _package(entry.module) for each in registered()):
                raise InputError("importing it does not call dpspec.adapters.register")
        except (Exception, SystemExit) as error:
            raise CouldNotTest(
                f"The adapter `{entry.name} = {entry.value}` of the installed package "
                f"{getattr(entry.dist, 'name', '?')} is broken ({type(error).__name__}: {error}). "
                "Fix that package, or uninstall it."
            ) from None


@functools.cache
def _installed_release(package: str) -> str:
    from importlib.metadata import packages_distributions, version

    providers = set(packages_distributions().get(package, ()))
    return version(providers.pop()) if len(providers) == 1 else "a release that has no number"

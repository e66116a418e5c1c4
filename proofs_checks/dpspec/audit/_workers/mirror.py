"""Making a worker's modules hold what this process's hold.

A worker imports each module afresh, so it lacks `config.SCALE = 0.1` or a fixture's monkeypatch.
To replace its variables would miss every other holder of the old objects, such as a default
argument. So objects here are paired with the worker's, one to one, and each is patched in place.
After that a paired object goes by reference, and a sentinel in a record is the worker's own.
"""

import dis
import sys
import types
from collections import deque
from collections.abc import Iterator
from typing import Any, NamedTuple

from dpspec._calling.reach import ReachableObjects
from dpspec._errors import CouldNotTest
from dpspec._values.objects import (
    DEFINITIONS,
    SCALARS,
    attributes,
    compared_by_identity,
    is_a,
    members,
    namespace,
    set_members,
)

from .packing import LibraryGlobals, Packer, Unpacker, pickled
from .project import project_modules
from .state import Description, Graph, describe, edges_of, has_members, keep_settings, set_setting

_MEMBERS, _NAMES = "<members>", "<names>"


class Patch(NamedTuple):
    """`owner` is to hold `value` under `name`; or those members; or no other names than those."""

    owner: Any
    name: str
    value: Any


class Unloadable(NamedTuple):
    """A worker could not load the patch with this number."""

    number: int
    cause: str


class LocalState:
    """A job, and what this process knows about the objects behind it."""

    def __init__(self, job: object, reach: ReachableObjects) -> None:
        self.job, self.reach = job, reach
        self.libraries = LibraryGlobals()
        self.unloadable: set[tuple[int, str]] = set()
        self._descriptions: dict[int, tuple[object, Description]] = {}

    def describe(self, value: object) -> Description:
        if id(value) not in self._descriptions:
            self._descriptions[id(value)] = value, describe(value)
        return self._descriptions[id(value)][1]

    def modules(self) -> list[str]:
        """Return the user's modules that the job needs, even if it imports them only when run."""
        reached = self.reach.objects
        needed = {v.__module__ for v in reached.values() if is_a(v, (type, types.FunctionType))}
        seen: set[int] = set()
        for name, module in project_modules():
            # The first module to hold an object without a pickle is the one that made it.
            held = [v for v in (namespace(module) or {}).values() if id(v) in reached]
            new = [v for v in held if id(v) not in seen and not is_a(v, DEFINITIONS)]
            seen.update(map(id, new))
            if id(module) in reached or any(pickled(value) is None for value in new):
                needed.add(name)
        return [name for name, _ in project_modules() if name in needed]

    def leave_out(self, patch: Patch, cause: str) -> None:
        """Do without a patch, or refuse if the mechanism could tell."""
        self.unloadable.add((id(patch.owner), patch.name))
        if self.libraries.reference(patch.owner) or not self._mechanism_may_use(patch):
            return
        owner = getattr(patch.owner, "__name__", None) or f"a {type(patch.owner).__name__}"
        place = f"a member of {owner}" if patch.name == _MEMBERS else f"{patch.name} of {owner}"
        raise CouldNotTest(
            f"The mechanism uses {place}, which was set after its module's import and cannot be "
            f"sent to workers: {cause}. Set it when the module is imported, or use no workers."
        )

    def _mechanism_may_use(self, patch: Patch) -> bool:
        if not is_a(patch.owner, types.ModuleType):
            return id(patch.owner) in self.reach.objects
        # A global that the mechanism itself sets is one that it opens on first use.
        steps = (step for code in self.reach.code for step in dis.get_instructions(code))
        own = any(step.opname == "STORE_GLOBAL" and step.argval == patch.name for step in steps)
        return id(patch.value) in self.reach.objects and not own


class Mirror:
    """The pairing with one worker, whose freshly imported modules are `graph`."""

    def __init__(self, local: LocalState, graph: Graph) -> None:
        self.patches: list[Patch] = []
        self._local, self._graph = local, graph
        self._places: dict[int, int] = {}
        self._paired: list[tuple[Any, int]] = []
        self._placed: list[Any] = []
        self._pair()

    def _pair(self) -> None:
        local, nodes = self._local, self._graph.nodes
        modules = self._graph.modules.items()
        waiting = deque((sys.modules[name], node) for name, node in modules if name in sys.modules)
        met: set[int] = set()
        taken: set[int] = set()
        while waiting:
            value, node = waiting.popleft()
            if id(value) in met or node in taken:
                continue
            description, (signature, edges) = local.describe(value), nodes[node]
            if description.signature != signature:
                continue
            met.add(id(value))
            taken.add(node)
            if not description.is_fixed:
                self._places[id(value)] = node
                self._paired.append((value, node))
            held = edges_of(description, local.libraries)
            waiting.extend((part, edges[key]) for key, part in held.items() if key in edges)

    def packed_job(self) -> bytes:
        """Return what `load` reads. Call it once, before `packed`."""
        reach = self._local.reach
        # Pickle keeps the identity of no number, and a NaN equals nothing else.
        scalars = [value for value in reach.objects.values() if type(value) in (float, int)]
        scalars = [value for value in scalars if not self._local.libraries.reference(value)]
        packer = self._packer()
        packer.dump(scalars)
        self._place(scalars)
        packer.dump(self._local.job)
        for patch in self._needed(packer):
            if self._can_send(patch):
                self.patches.append(patch)
                packer.dump(tuple(patch))
        packer.dump(None)
        sent = [value for _, value in packer.memo.copy().values()]
        sent = [v for v in sent if id(v) in reach.objects or compared_by_identity(v)]
        packer.dump(sent)
        self._place(sent)
        return packer.stream.getvalue()

    def packed(self, value: object) -> bytes:
        """Return a pickle of `value` that refers to what the worker has."""
        packer = self._packer()
        packer.dump(value)
        return packer.stream.getvalue()

    def _packer(self) -> Packer:
        return Packer(self._places, self._local.libraries, self._graph.modules)

    def _place(self, values: list[Any]) -> None:
        for value in values:
            self._places[id(value)] = len(self._graph.nodes) + len(self._placed)
            self._placed.append(value)

    def _needed(self, packer: Packer) -> Iterator[Patch]:
        for value, node in self._paired:
            settings, edges = self._local.describe(value).settings, self._graph.nodes[node][1]
            for name, part in settings.items():
                if name not in edges or self._places.get(id(part)) != edges[name]:
                    yield Patch(value, name, part)
            if has_members(value):
                yield Patch(value, _MEMBERS, members(value))
            if not is_a(value, types.FunctionType) and (settings or type(value) is not dict):
                yield Patch(value, _NAMES, list(settings))
        for value in list(packer.by_name.values()):
            package = str(self._local.libraries.reference(value)).split()[0].partition(".")[0]
            if id(value) in self._local.reach.objects and package not in sys.stdlib_module_names:
                yield from (Patch(value, *item) for item in attributes(value).items())
                if has_members(value):
                    yield Patch(value, _MEMBERS, members(value))

    def _can_send(self, patch: Patch) -> bool:
        if (id(patch.owner), patch.name) in self._local.unloadable:
            return False
        if type(patch.value) in SCALARS or patch.name == _NAMES:
            return True
        try:
            self.packed(patch.value)
        except Exception as error:
            self._local.leave_out(patch, str(error))
            return False
        return True


def load(content: bytes, objects: list[Any]) -> tuple[Any, list[Patch]] | Unloadable:
    """In a worker, read a `packed_job`, and add what it brings to the `objects` of its graph."""
    unpacker = Unpacker(content, objects)
    objects += unpacker.load()
    job = unpacker.load()
    patches: list[Patch] = []
    try:
        while (patch := unpacker.load()) is not None:
            patches.append(Patch(*patch))
    except Exception as error:  # A handle to a C library has a pickle that no process can load.
        return Unloadable(len(patches), f"{type(error).__name__}: {error}")
    objects += unpacker.load()
    return job, patches


def apply(patches: list[Patch]) -> None:
    """In a worker, make the patches."""
    for owner, name, value in patches:
        if name == _MEMBERS:
            set_members(owner, value)
        elif name == _NAMES:
            keep_settings(owner, value)
        else:
            set_setting(owner, name, value)

"""Replacing attributes for the length of a trace, and putting every one back."""

import contextlib
import ctypes
import gc
import sys
import types
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from dpspec._values.objects import is_a, namespace

from .run import followed

_ABSENT = object()
_IMMUTABLE_TYPE = 1 << 8  # Py_TPFLAGS_IMMUTABLETYPE
_METHODS = (types.MethodType, types.BuiltinMethodType)
# numpy takes its seeds from `secrets`. A generator made during a trace may outlive it.
_SEEDING = "numpy.random.bit_generator"


class Patches:
    def __init__(self) -> None:
        self._undo_actions: list[Callable[[], Any]] = []
        self.stand_ins: dict[int, Any] = {}
        """By the id of a module's function, what has replaced it."""
        self.around_calls: list[Callable[[], contextlib.AbstractContextManager[Any]]] = []
        self.for_lost_noise: list[Callable[[Patches], None]] = []
        """Patches that slow ordinary code down, and so wait until a run leaves a draw unused."""
        self.rebound_types: tuple[type, ...] = ()
        """The types whose bound methods the code may hold from before the patches."""
        self.rebound_functions: dict[int, Any] = {}
        """By their ids, functions that are replaced wherever they are held, and with what."""

    def follow(self, owner: Any, name: str, handler: Callable[..., Any]) -> None:
        """During a run, answer calls of a function with `handler(run, function, ...)`."""
        self.set(owner, name, followed(getattr(owner, name), handler))

    def rebound(self, value: Any) -> Any:
        """Return a function or a bound method as it is now, if it was looked up beforehand."""
        if id(value) in self.rebound_functions:
            return self.rebound_functions[id(value)]
        if type(value) not in _METHODS or not is_a(value.__self__, self.rebound_types):
            return value
        now = getattr(value.__self__, value.__name__, value)
        return value if now == value else now

    def on_undo(self, action: Callable[[], Any]) -> None:
        self._undo_actions.append(action)

    def set(self, owner: Any, name: str, value: Any) -> None:
        """Replace an attribute of a module or a class, even of one written in C."""
        self.on_undo(partial(_put, owner, name, vars(owner).get(name, _ABSENT)))
        if isinstance(owner, types.ModuleType) and name in vars(owner):
            self.stand_ins[id(vars(owner)[name])] = value
        _put(owner, name, value)

    def set_item(self, table: dict[Any, Any], key: Any, value: Any) -> None:
        """Replace an entry. What the traced code puts there meanwhile is left."""
        old = table.get(key, _ABSENT)

        def undo() -> None:
            if table.get(key) is value:
                table.pop(key) if old is _ABSENT else table.update({key: old})

        self.on_undo(undo)
        table[key] = value

    def undo(self) -> None:
        """Put everything back. Each action may be repeated, so Ctrl-C only delays this."""
        interruption = None
        while self._undo_actions:
            try:
                self._undo_actions[-1]()
                self._undo_actions.pop()
            except KeyboardInterrupt as error:
                interruption = error
        if interruption is not None:
            raise interruption


def _put(owner: Any, name: str, value: Any) -> None:
    if isinstance(owner, type) and owner.__flags__ & _IMMUTABLE_TYPE:
        # Generators exist before the trace does, so it is their type that has to change.
        [table] = gc.get_referents(vars(owner))
        table.pop(name, None) if value is _ABSENT else table.update({name: value})
        ctypes.pythonapi.PyType_Modified(ctypes.py_object(owner))
    elif value is not _ABSENT:
        setattr(owner, name, value)
    elif name in vars(owner):
        delattr(owner, name)


def rebind(patches: Patches, reached: Iterable[Any]) -> None:
    """Replace the patched methods and steps held by modules, and by the objects `reached`.

    `np.random.laplace` is such a method. One that is missed draws unseen, and the trace says so.
    """
    modules = [module for name, module in list(sys.modules.items()) if name != _SEEDING]
    tables = [namespace(module) for module in modules]
    own_globals = {}
    for value in reached:
        tables.append(value if type(value) is dict else namespace(value))
        if is_a(value, types.FunctionType):
            tables += [value.__globals__, value.__kwdefaults__]
            own_globals[id(value.__globals__)] = value.__globals__
            _rebind_function(patches, value)
        elif type(value) is partial:
            tables.append(value.keywords)
            _rebind_partial(patches, value)
        elif is_a(value, type):
            _rebind_class(patches, value)
    for table in {id(table): table for table in tables if table}.values():
        for key, held in list(table.items()):
            may_change = type(held) in _METHODS or id(held) in patches.rebound_functions
            if may_change and (now := patches.rebound(held)) is not held:
                patches.set_item(table, key, now)
    # As after `from numpy import array`.
    for table in own_globals.values():
        for key in [key for key, held in table.items() if id(held) in patches.stand_ins]:
            patches.set_item(table, key, patches.stand_ins[id(table[key])])


def _rebind_function(patches: Patches, function: types.FunctionType) -> None:
    defaults = function.__defaults__ or ()
    if any(patches.rebound(value) is not value for value in defaults):
        patches.on_undo(partial(setattr, function, "__defaults__", defaults))
        function.__defaults__ = tuple(map(patches.rebound, defaults))
    for cell in function.__closure__ or ():
        with contextlib.suppress(ValueError):  # It is empty.
            if (now := patches.rebound(cell.cell_contents)) is not cell.cell_contents:
                patches.on_undo(partial(setattr, cell, "cell_contents", cell.cell_contents))
                cell.cell_contents = now


def _rebind_partial(patches: Patches, call: Any) -> None:
    function, *rest = state = call.__reduce__()[2]
    if (now := patches.rebound(function)) is not function:
        patches.on_undo(partial(call.__setstate__, state))
        call.__setstate__((now, *rest))


def _rebind_class(patches: Patches, kind: type) -> None:
    for name, held in list(vars(kind).items()):
        method = held.__func__ if type(held) is staticmethod else held
        if (now := patches.rebound(method)) is not method:
            patches.set(kind, name, now if type(held) is types.FunctionType else staticmethod(now))

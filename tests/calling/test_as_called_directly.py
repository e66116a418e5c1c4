"""Generated records, and ways of holding state: a call through dpspec is like a direct one."""

import contextlib
import importlib
import random
import sys

import pytest

from dpspec._calling.job import Job
from dpspec.audit._sampling.executor import LocalExecutor, Request
from dpspec.audit._workers import open_executor
from dpspec.exact import prove

PREAMBLE = """
import collections, contextvars, dataclasses, enum, functools, math, threading, types
import attrs, numpy as np

class Plain:
    def __init__(self, held=None): self.held = held
    def read(self): return self.held["n"]
class Slotted:
    __slots__ = ("held",)
    def __init__(self, held=None): self.held = held
class Locked(Plain):
    def __init__(self, held): self.held, self.lock = held, threading.Lock()
@dataclasses.dataclass
class Data:
    held: object
@attrs.frozen
class Frozen:
    held: object
class Tagged(list): pass
class OnlyItself(Plain):
    def __eq__(self, other): return self is other
class Colour(enum.Enum):
    RED = 1
Pair = collections.namedtuple("Pair", "held other")

def tagged(held):
    made = Tagged([0])
    made.held = held
    return made
def cells(held):
    made = np.empty(1, object)
    made[0] = held
    return made
def closing_over(held):
    return lambda: held["n"]
def local(held):
    made = threading.local()
    made.held = held
    return made
def variable(held):
    made = contextvars.ContextVar("setting")
    made.set(held)
    return made
def decorated(function):
    @functools.wraps(function)
    def wrapper(*arguments): return function(*arguments)
    return wrapper

NOTHING, FLU, HIV, SLOT, NAN = object(), Plain("flu"), Plain("hiv"), Slotted(1), float("nan")
UNKNOWN, EMPTY, ZEROS, TEXT, SELF = Data(None), [], np.zeros(2), "not known", OnlyItself()
SENTINELS = [NOTHING, FLU, HIV, SLOT, NAN, UNKNOWN, EMPTY, ZEROS, TEXT, SELF, Colour.RED]
SENTINELS += [np.nan, dataclasses.MISSING, len]

def seen(value, sentinels):
    '''Describe a record, and then spoil it.'''
    for place, sentinel in enumerate(sentinels):
        if value is sentinel:
            return place
    if isinstance(value, int):
        return str(value)
    if hasattr(value, "held"):
        parts = [value.held]
    else:
        parts = list(value.values() if isinstance(value, dict) else value)
    found = type(value).__name__, [seen(part, sentinels) for part in parts]
    if isinstance(value, list | collections.deque):
        value.append(7)
    elif isinstance(value, dict | np.ndarray):
        value[0] = 7
    elif isinstance(value, Data):
        value.held = 7
    return found
"""

# Each holds the dict `S`, and is read by the expression beside it.
HOLDERS = [
    ("H = S", "H['n']"),
    ("H = {'deep': [(S,)]}", "H['deep'][0][0]['n']"),
    ("def H(held=S): return held['n']", "H()"),
    ("def H(*, held=S): return held['n']", "H()"),
    ("@decorated\ndef H(held=S): return held['n']", "H()"),
    ("@functools.lru_cache(maxsize=0)\ndef H(held=S): return held['n']", "H()"),
    ("H = closing_over(S)", "H()"),
    ("H = functools.partial(dict.get, S)", "H('n')"),
    ("H = S.get", "H('n')"),
    ("H = Plain(S).read", "H()"),
    ("H = Locked(S)", "H.read()"),
    ("class H:\n    held = S", "H.held['n']"),
    ("class H:\n    def __init__(self, held=S): self.n = held['n']", "H().n"),
    ("class H:\n    @staticmethod\n    def read(held=S): return held['n']", "H.read()"),
    ("H = variable(S)", "H.get()['n']"),
    *(
        (f"H = {maker}", "H.held['n']")
        for maker in ("Slotted(S)", "Data(S)", "Frozen(S)", "Pair(S, 0)", "tagged(S)", "local(S)")
    ),
    ("H = types.SimpleNamespace(held=S)", "H.held['n']"),
    ("H = types.MappingProxyType(S)", "H['n']"),
    ("H = cells(S)", "H[0]['n']"),
]
EDITS = [
    "pass",
    "settings.S['n'] = N",
    "settings.S = {'n': N}",
    "settings.S['n'] = N; settings.S = {'n': -N}",
    "vars(settings)['S'].update(n=N); del settings.S",
]
WRAPPERS = [
    "[X]",
    "(X, 1)",
    "{0: X}",
    "Data(X)",
    "Frozen(X)",
    "Pair(X, 0)",
    "tagged(X)",
    "cells(X)",
]
WRAPPERS += ["collections.deque([X])", "collections.OrderedDict(a=X)"]


class Project:
    """Modules `settings` and `library`, edited after import, and a mechanism made in a script."""

    def __init__(self, folder, seed):
        self.random = random.Random(seed)
        self.names = settings, library = f"settings_{seed}", f"library_{seed}"
        count = len(HOLDERS)
        holders, readings, edits = [], [], []
        for i, (holder, reading) in enumerate(self.random.sample(HOLDERS, count)):
            holders.append(holder.replace("H", f"H{i}").replace("S)", f"S{i})"))
            for after in (",", ".get"):
                holders[-1] = holders[-1].replace(f"S{after}", f"S{i}{after}")
            holders[-1] += str(i) if holder.endswith("= S") else ""
            readings += [reading.replace("H", f"H{i}"), f"getattr(settings, 'S{i}', None)"]
            edits.append(self.random.choice(EDITS).replace("S", f"S{i}").replace("N", str(i + 1)))
        (folder / f"{settings}.py").write_text("".join(f"S{i} = dict(n=0)\n" for i in range(count)))
        (folder / f"{library}.py").write_text(
            "\n".join([PREAMBLE, f"import {settings} as settings", f"from {settings} import *"])
            + "\n"
            + "\n".join(holders)
            + f"\ndef state(): return [{', '.join(readings)}]\n"
        )
        self.script = {**vars(importlib.import_module(library)), "__name__": "__main__"}
        exec("\n".join(edits), self.script)
        exec(
            "class Late: pass\n"
            "def make(*held):\n"
            "    every = [*SENTINELS, *held]\n"
            "    return every, lambda data: repr([state(), [seen(x, every) for x in data]])\n"
            "EVERY, describe = make(object(), Late(), Plain(), float('nan'))\n",
            self.script,
        )

    def record(self):
        """Return the source of a record."""
        source = self.random.choice(
            [f"EVERY[{i}]" for i in range(len(self.script["EVERY"]))] + ["3"]
        )
        for _ in range(self.random.randrange(4)):
            source = self.random.choice(WRAPPERS).replace("X", source)
        return source

    def dataset(self):
        """Return records, some of them repeated, and what a direct call makes of separate ones."""
        distinct = [self.record() for _ in range(4)]
        sources = self.random.choices(distinct, k=6)
        made = {source: eval(source, self.script) for source in distinct}
        expected = self.script["describe"]([eval(source, self.script) for source in sources])
        return [made[source] for source in sources], expected


@pytest.fixture(params=range(3))
def project(request, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    made = Project(tmp_path, request.param)
    yield made
    for name in made.names:
        del sys.modules[name]


@pytest.mark.parametrize(
    "start", [LocalExecutor, lambda job: open_executor(job, workers=1)], ids=["here", "worker"]
)
def test_an_audit_calls_the_mechanism_as_the_user_would(project, start):
    describe = project.script["describe"]

    def mechanism(data):
        expected = data.pop()
        if (found := describe(data)) != expected:
            raise ValueError(f"\n{found}\n{expected}")

    with contextlib.closing(start(Job(mechanism))) as executor:
        for _ in range(60):
            data, expected = project.dataset()
            for drawn in executor.draw([Request([*data, expected], 2)] * 2):
                assert drawn.raised == 0, drawn.traceback


def test_a_proof_calls_the_mechanism_as_the_user_would(project):
    describe = project.script["describe"]
    for _ in range(3):
        sources = list(dict.fromkeys(project.record() for _ in range(8)))
        records = [(i, eval(source, project.script)) for i, source in enumerate(sources)]
        expected = [describe([eval(source, project.script)]) for source in sources]

        def mechanism(data, coins, expected=expected):
            return all(describe([record]) == expected[i] for i, record in data)

        assert prove(mechanism, records, 2, epsilon=0, outputs=[True]).verdict == "proved"

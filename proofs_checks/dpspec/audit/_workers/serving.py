"""What runs inside a worker's process."""

import contextlib
import decimal
import faulthandler
import gc
import importlib
import math
import os
import pickle
import signal
import threading
import time
import traceback
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from joblib.externals.loky import process_executor

from dpspec import _registry
from dpspec._errors import CouldNotTest
from dpspec._process import kill_group
from dpspec.audit._sampling.executor import DrawResult, LocalExecutor, Request

from . import mirror, state
from .packing import Unpacker, pickled
from .project import Project, project_modules

_SECONDS_TO_LOAD = 600
_GRACE_SECONDS = 5
_TICK = 0.25

_server: "Server | None" = None


class Generators:
    """Reseeds each generator of this process once, from the operating system's entropy.

    The garbage collector lists them, wherever they are held: in a module, a closure, a default
    argument or an object. Only a worker does this, in a process that exists for one audit.
    """

    def __init__(self) -> None:
        self._waiting: dict[int, tuple[object, bytes | None]] = {}
        self._reseeded: dict[int, object] = {}
        _registry.generators()  # Their modules are imported now, and are frozen with the rest.
        gc.collect()
        self._waiting |= {id(found): (found, pickled(found)) for found in self._new()}
        # Frozen objects are no longer listed, which makes every later look quick.
        gc.freeze()

    def reseed(self, *, unused_too: bool) -> bool:
        """Reseed the generators that calls have made or used, and say whether there were any.

        One that never moves may be a template which the mechanism copies on every call. Reseeding
        it would turn a deterministic mechanism into a random one.
        """
        self._waiting |= {id(found): (found, b"") for found in self._new()}
        used = [key for key, (found, state) in self._waiting.items() if pickled(found) != state]
        for key in list(self._waiting) if unused_too else used:
            self._reseeded[key] = generator = self._waiting.pop(key)[0]
            # A generator that refuses is caught by its outputs, as is one of an unknown kind.
            with contextlib.suppress(Exception):
                _reseed(generator)
        return bool(used)

    def _new(self) -> list[object]:
        everything = gc.get_objects()
        libraries = _registry.generators().values()
        wanted = tuple(kind for library in libraries for kind in library.reseeded)
        kinds = {kind for kind in set(map(type, everything)) if issubclass(kind, wanted)}
        found = [item for item in everything if type(item) in kinds]
        # The garbage collector does not list a generator that is written in C++.
        found += [library.shared for library in libraries if library.shared is not None]
        known = self._reseeded.keys() | self._waiting.keys()
        return [generator for generator in found if id(generator) not in known]


def _reseed(generator: object) -> None:
    for library in _registry.generators().values():
        if isinstance(generator, library.reseeded) or generator is library.shared:
            library.reseed(generator)


class Server:
    """Holds the mechanism. A message names one of the public methods, and its arguments."""

    _executor: LocalExecutor
    _generators: Generators

    def __init__(self, parent: int, crash_log: Path) -> None:
        self.objects: list[Any] = []
        self._parent = parent
        self._crash_log = crash_log
        self._log = crash_log.open("w")
        self._timer = threading.Lock()
        self._timeout = math.inf
        self._deadline: Callable[[], float] = lambda: math.inf
        faulthandler.enable(self._log, all_threads=False)
        threading.Thread(target=self._keep_watch, daemon=True).start()

    def install(self, project: Project) -> None:
        """Make the user's modules importable."""
        deadline = time.perf_counter() + _SECONDS_TO_LOAD
        self._deadline = lambda: deadline
        project.install()

    def survey(self, modules: Sequence[str]) -> state.Graph:
        """Import these modules, and describe what they and those that came with them hold."""
        for name in modules:
            importlib.import_module(name)
        graph, self.objects = state.survey()
        self._surveyed = set(graph.modules)
        return graph

    def load(self, content: bytes) -> mirror.Unloadable | bool:
        """Read the job and its patches, and return whether the survey still covers every module."""
        if isinstance(loaded := mirror.load(content, self.objects), mirror.Unloadable):
            return loaded
        self._job, self._patches = loaded
        return self._surveyed.issuperset(dict(project_modules()))

    def begin(self, context: decimal.Context, on_errors: dict[str, Any]) -> None:
        """Take over the state of the auditing process, with its rules for decimals and floats."""
        mirror.apply(self._patches)
        decimal.setcontext(context)
        np.seterr(**on_errors)
        self._executor = LocalExecutor(self._job)
        self._deadline = lambda: self._executor.guard.watchdog.deadline
        self._generators = Generators()

    def draw(self, requests: Sequence[Request], random: bool) -> tuple[list[DrawResult], bool]:
        """Return the draws, and whether they used a generator that had yet to be reseeded.

        `random` says that the mechanism is known not to be deterministic.
        """
        if random:
            self._generators.reseed(unused_too=True)
        self._timeout = max((request.timeout for request in requests), default=math.inf)
        self._set_timer()
        try:
            drawn = self._executor.draw(requests)
        finally:
            self._timeout = math.inf
            self._set_timer()
        return drawn, not random and self._generators.reseed(unused_too=False)

    def _keep_watch(self) -> None:
        """End this process when its parent is gone, or a call hangs beyond a signal's reach."""
        while os.getppid() == self._parent:
            self._set_timer()
            time.sleep(_TICK)
        self._crash_log.unlink(missing_ok=True)
        kill_group(os.getpid())
        os._exit(1)

    def _set_timer(self) -> None:
        # This timer needs no interpreter lock, so it goes off even if a call never lets go of it.
        with self._timer:
            late = time.perf_counter() > self._deadline() + _GRACE_SECONDS
            wait = _TICK / 2 if late else min(self._timeout + _GRACE_SECONDS, 1e6)
            faulthandler.dump_traceback_later(wait, file=self._log, exit=True)


def start(parent: int, crash_log: str) -> int:
    """Make this process a worker, and return its id."""
    global _server
    # In a group of its own, Ctrl-C reaches only the parent, which then ends the whole group.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(os, "setsid"):
        os.setsid()
        signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGINT})
        signal.signal(signal.SIGINT, signal.default_int_handler)
    # joblib would replace a process whose memory grows, as a model's does.
    process_executor._USE_PSUTIL = False
    _server = Server(parent, Path(crash_log))
    return os.getpid()


def answer(message: bytes) -> bytes:
    """Return the pickle of what the server returns, or of the exception for the parent to raise."""
    reply: Any
    try:
        method, arguments = Unpacker(message, _server.objects if _server else []).load()
        reply = getattr(_server, method)(*arguments)
    except CouldNotTest as error:
        reply = CouldNotTest(str(error))
    except KeyboardInterrupt:
        reply = KeyboardInterrupt()
    except BaseException as error:
        trace = "".join(traceback.format_exception(error, limit=-6)).rstrip()
        reply = CouldNotTest(
            "A worker could not load or run the mechanism. Define it at the top of a module, "
            f"install its libraries wherever workers run, or use no workers.\n{trace}"
        )
    return pickle.dumps(reply)

"""The mechanism runs on the caller's thread, and can still be stopped there."""

import contextlib
import contextvars
import signal
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from dpspec._calling.job import Job
from dpspec._errors import CouldNotTest
from dpspec.audit._sampling.executor import LocalExecutor, Request
from dpspec.exact import _prove, prove


@pytest.fixture(params=["main thread", "other thread", "no pthread_kill"])
def place(request, monkeypatch):
    """Return a way to call a function."""
    if request.param == "no pthread_kill":
        monkeypatch.delattr(signal, "pthread_kill", raising=False)
    with ThreadPoolExecutor(1) as pool:
        if request.param == "other thread":
            yield lambda work: pool.submit(work).result()
        else:
            yield lambda work: work()


def draw(mechanism, **limits):
    with contextlib.closing(LocalExecutor(Job(mechanism))) as executor:
        return executor.draw([Request([1], 2, **limits)])[0]


def test_what_belongs_to_the_callers_thread_is_there(place):
    def work():
        local, variable = threading.local(), contextvars.ContextVar("scale")
        local.scale = 1
        variable.set(1)
        with contextlib.closing(sqlite3.connect(":memory:")) as database:

            def count(data, coins=None):
                [[total]] = database.execute("select ?", [sum(data)])
                return total * local.scale * variable.get()

            return draw(count).raised, prove(count, [0, 1], 1, epsilon=9, outputs=[0, 1]).verdict

    assert place(work) == (0, "violation")


def spins(data, coins=None):
    while True:
        pass


def swallows_the_interruption(data, coins=None):
    with contextlib.suppress(BaseException):
        spins(data)


@pytest.mark.parametrize("mechanism", [spins, swallows_the_interruption])
def test_a_call_that_hangs_gives_no_verdict(place, mechanism, monkeypatch):
    monkeypatch.setattr(_prove, "_GRACE_SECONDS", 0)
    with pytest.raises(CouldNotTest, match="had not returned"):
        place(lambda: draw(mechanism, timeout=0.05))
    proof = place(lambda: prove(mechanism, [0, 1], 1, epsilon=1, max_seconds=0.2))
    assert proof.verdict == "undecided"
    assert place(lambda: draw(len).raised) == 0


@pytest.mark.skipif(not hasattr(signal, "pthread_kill"), reason="needs signals")
def test_a_loop_that_retries_after_any_exception_is_stopped(monkeypatch):
    def retries(data, coins=None):
        while True:
            try:
                spins(data)
            except BaseException:
                continue

    monkeypatch.setattr(_prove, "_GRACE_SECONDS", 0)
    tracer = sys.gettrace()
    with pytest.raises(CouldNotTest, match="had not returned"):
        draw(retries, timeout=0.05)
    assert prove(retries, [0, 1], 1, epsilon=1, max_seconds=0.1).verdict == "undecided"
    assert sys.gettrace() is tracer


def test_the_search_for_callbacks_survives_a_tuple_that_is_being_filled():
    """Its empty slots crash Python if they are read, so this runs in a process of its own."""
    program = (
        "import ctypes\n"
        "from dpspec._calling.watchdog import callbacks\n"
        "new = ctypes.pythonapi.PyTuple_New\n"
        "new.restype, new.argtypes = ctypes.py_object, [ctypes.c_ssize_t]\n"
        "unfilled = new(4)\n"
        "callbacks()\n"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0

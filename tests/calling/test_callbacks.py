"""Stopping a call must not raise within a callback, whose native caller would get no result."""

import os
import signal
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(not hasattr(signal, "pthread_kill"), reason="needs libc, signals")

PROGRAM = """
import contextlib, ctypes, functools, gc, operator, sys, threading, time
from concurrent.futures import ThreadPoolExecutor
from dpspec._calling.watchdog import Hung, Watchdog

libc = ctypes.CDLL(None)
COMPARE = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)
lost = []
sys.unraisablehook = lost.append

def compare(*_, seconds=0.15):
    time.sleep(seconds)
    return 0

class Comparer:
    def __call__(self, *_):
        return compare_too()

    def method(self, *_):
        return compare_too()

def compare_too():
    time.sleep(0.15)
    return 0

def sort(function=compare):
    libc.qsort((ctypes.c_int * 3)(), 3, ctypes.sizeof(ctypes.c_int), COMPARE(function))

def sorts(function):
    while True:
        sort(function)

def retries():
    while True:
        try:
            sort()
        except BaseException:
            continue

def spins():
    sort()
    while True:
        pass

def polls():
    while True:
        time.sleep(0.01)

def swallows():
    with contextlib.suppress(Hung):
        time.sleep(60)
    sorts(compare)

def waits_then_calls_back():
    # bsearch is entered from C, with no Python code between the wait and the callback.
    search = functools.partial(libc.bsearch, b"a", b"a", 1, 1, COMPARE(compare))
    list(map(operator.call, [functools.partial(libc.usleep, 400_000), search]))
    while True:
        pass

def makes_a_callback_during_the_search():
    searching, get_objects = threading.Event(), gc.get_objects

    def slowly(generation=None):
        found = get_objects(generation)
        if generation is None and not searching.is_set():
            searching.set()
            time.sleep(0.05)
        return found

    gc.disable()
    gc.get_objects = slowly
    searching.wait()
    spins()

def stop(work):
    with contextlib.closing(Watchdog()) as watchdog:
        watchdog.deadline = time.perf_counter()
        try:
            watchdog.run(work)
        except Hung:
            print("stopped; exceptions lost:", len(lost), "tracer:", sys.gettrace())

def elsewhere(work):
    ThreadPoolExecutor(1).submit(stop, work).result()
"""


@pytest.mark.parametrize(
    "call",
    [
        "stop(lambda: sorts(compare))",
        "stop(lambda: sorts(Comparer()))",
        "stop(lambda: sorts(Comparer().method))",
        "stop(lambda: sorts(functools.partial(compare, seconds=0.2)))",
        "kept = COMPARE(compare); gc.freeze(); stop(lambda: libc.bsearch(b'a', b'a', 1, 1, kept))",
        "stop(retries)",
        "stop(swallows)",
        "kept = COMPARE(compare); stop(lambda: time.sleep(60))",
        "kept = COMPARE(compare); elsewhere(spins)",
        "kept = COMPARE(compare); elsewhere(polls)",
        "elsewhere(makes_a_callback_during_the_search)",
        "elsewhere(waits_then_calls_back)",
    ],
)
def test_a_call_is_stopped_outside_its_callbacks(call):
    run = subprocess.run(
        [sys.executable, "-c", PROGRAM + call],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        capture_output=True,
        text=True,
        timeout=30,
        check=False,
    )
    assert (run.stdout, run.stderr) == ("stopped; exceptions lost: 0 tracer: None\n", "")

"""Mechanisms for the workers to run, and ways to look at what they drew."""

import functools
import os
import random
import time

import numpy as np
import psutil

from dpspec.audit._sampling.executor import Request
from dpspec.audit._sampling.table import joined

np.random.seed(0)
random.seed(0)
GENERATOR = np.random.default_rng(0)
LEGACY = np.random.RandomState(0)
PYTHON = random.Random(0)
SEEDS = np.random.SeedSequence(0)
SELDOM_USED = np.random.default_rng(0)


class Holder:
    def __init__(self):
        self.generator = np.random.Generator(np.random.Philox(0))


@functools.cache
def made_on_first_use():
    return np.random.default_rng(0)


def every_kind_of_generator():
    """Return a mechanism with one output for each way to hold a generator that is seeded once."""
    captured, holder = np.random.default_rng(0), Holder()
    method = np.random.default_rng(0).random

    def mechanism(data, default=np.random.default_rng(0)):  # noqa: B008
        from tests.workers import mechanisms as imported

        return {
            "numpy's global": np.random.random(),
            "random": random.random(),
            "module": imported.GENERATOR.random(),
            "module, legacy": LEGACY.normal(),
            "module, random.Random": PYTHON.gauss(),
            "spawned": np.random.default_rng(SEEDS.spawn(1)[0]).random(),
            "closure": captured.random(),
            "default argument": default.random(),
            "object": holder.generator.random(),
            "bound method": method(),
            "first use": made_on_first_use().random(),
            "some inputs only": SELDOM_USED.random() if data else np.random.random(),
            "process": os.getpid(),
        }

    return mechanism


class HiddenStream:
    """A generator of a kind that dpspec does not know (Knuth's linear congruential one)."""

    state = 1

    def random(self):
        self.state = (6364136223846793005 * self.state + 1442695040888963407) % 2**64
        return self.state / 2**64


def rounds(executor, count=4, n=100):
    """Return the draws of several rounds on two inputs, as one table."""
    answers = []
    for _ in range(count):
        answers += executor.draw([Request([], n), Request([1], n)])
    return joined([drawn.table for drawn in answers])


def repeating(*tables):
    """Return the outputs of `every_kind_of_generator` in which some value occurs twice."""
    table = joined(tables)
    drawn = [name for name in table.names if name.startswith("output") and "process" not in name]
    assert len(drawn) == 12
    return [name for name in drawn if len(set(table.column(name))) < len(table)]


def processes(table):
    return {int(pid) for pid in table.column("output['process']")}


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (met := condition()) and time.monotonic() < deadline:
        time.sleep(0.02)
    return met


def gone(pids):
    def running(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return eventually(lambda: not any(map(running, pids)))

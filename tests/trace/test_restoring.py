"""After a trace, however it ends, the libraries are as they were."""

import itertools
import logging
import pickle
import random
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from tests.trace.tracing import traced

rng = np.random.default_rng()
held = rng.laplace
OWNERS = (np, np.random, np.random.Generator, np.random.RandomState, pd.Series, pd.DataFrame)
OWNERS += (random, random.Random, random.SystemRandom, sys.modules[__name__])


def libraries():
    attributes = [{name: id(value) for name, value in vars(owner).items()} for owner in OWNERS]
    states = pickle.dumps((random.getstate(), np.random.get_state()))
    return attributes, states, logging.root.manager.disable


def release(data):
    np.random.seed([random.getrandbits(32) for _ in range(4)])
    return pd.Series([len(data)]) + float(held()) + np.random.laplace()


@pytest.fixture
def alone(monkeypatch):
    """Earlier tests may have left idle threads."""
    monkeypatch.setattr(threading, "enumerate", list)


def test_the_libraries_are_patched_only_during_a_trace(alone):
    release([])
    before, during = libraries(), []
    assert traced(lambda data: during.append(libraries()) or release(data)).epsilon < 1.001
    assert libraries() == before != during[-1]


@pytest.mark.parametrize("error", [KeyboardInterrupt, SystemExit, MemoryError])
@pytest.mark.parametrize("at_call", [0, 1, 7])
def test_they_are_put_back_after_an_interruption(alone, error, at_call):
    calls = itertools.count()

    def interrupted(data):
        released = release(data)
        if next(calls) >= at_call:
            raise error
        return released

    release([])
    before = libraries()
    report = traced(interrupted)
    assert report.verdict == "could-not-trace"
    assert report.interrupted == (error is KeyboardInterrupt)
    assert libraries() == before
    assert type(rng.laplace()) is type(random.gauss()) is float


def test_another_threads_noise_does_not_come_again():
    drawn = []

    def draw():
        drawn.extend([np.random.laplace(), random.random()])

    with ThreadPoolExecutor(1) as pool:
        pool.submit(draw).result()
        traced(lambda data: (pool.submit(draw).result(), len(data) + rng.laplace()))
        for _ in range(10):
            pool.submit(draw).result()
    assert len(set(drawn)) == len(drawn) > 100


def test_a_seed_that_the_mechanism_sets_is_not_left_for_another_thread():
    with ThreadPoolExecutor(1) as pool:
        pool.submit(int).result()
        traced(lambda data: (np.random.seed(7), len(data) + rng.laplace()))
        assert pool.submit(np.random.random).result() != np.random.RandomState(7).random()

"""After a trace, however it ends, the libraries are as they were."""

import itertools
import logging
import pickle
import random
import sys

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


def test_the_libraries_are_patched_only_during_a_trace():
    release([])
    before, during = libraries(), []
    assert traced(lambda data: during.append(libraries()) or release(data)).epsilon < 1.001
    assert libraries() == before != during[-1]


@pytest.mark.parametrize("error", [KeyboardInterrupt, SystemExit, MemoryError])
@pytest.mark.parametrize("at_call", [0, 1, 7])
def test_they_are_put_back_after_an_interruption(error, at_call):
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

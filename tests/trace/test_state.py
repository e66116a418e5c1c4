"""The first call of a process is covered, and the mechanism's own state is left as it would be."""

import pytest
from hypothesis import strategies as st

from dpspec.audit import datasets
from tests.trace.tracing import imported, searched

VALUES = datasets(st.floats(1, 100), relation="add-remove", min_size=1, max_size=3)
TAIL = """
import numpy as np
rng = np.random.default_rng()

def release(data):
    high = bound(data)
    return np.clip(data, 0, high).sum() + rng.laplace(scale=high)
"""
CACHES = {
    "a global": """
HIGH = None
def bound(data):
    global HIGH
    if HIGH is None:
        HIGH = {fitted}
    return HIGH
""",
    "a dict": """
CACHE = dict()
def bound(data):
    if "high" not in CACHE:
        CACHE["high"] = {fitted}
    return CACHE["high"]
""",
    "an attribute": """
class Scaler:
    def __init__(self):
        self.high = None
    def __call__(self, data):
        self.high = self.high or {fitted}
        return self.high
bound = Scaler()
""",
    "a class": """
class Scaler:
    high = None
def bound(data):
    Scaler.high = Scaler.high or {fitted}
    return Scaler.high
""",
    "a closure": """
def make():
    high = None
    def bound(data):
        nonlocal high
        high = high or {fitted}
        return high
    return bound
bound = make()
""",
    "an attribute that is added": """
class Scaler:
    pass
scaler = Scaler()
def bound(data):
    if not hasattr(scaler, "high"):
        scaler.high = {fitted}
    return scaler.high
""",
    "a cached property": """
import functools
class Scaler:
    @functools.cached_property
    def high(self):
        data = self.data
        return {fitted}
scaler = Scaler()
def bound(data):
    scaler.data = data
    return scaler.high
""",
}
OTHERS = {
    "a default": """
def bound(data, kept=[]):
    kept += [{fitted}][len(kept):]
    return kept[0]
""",
    "an array": """
import numpy
HIGH = numpy.zeros(1)
def bound(data):
    HIGH[:] = HIGH[0] or {fitted}
    return HIGH[0]
""",
    "a series": """
import pandas
HIGH = pandas.Series({{"cost": 0.0}})
def bound(data):
    HIGH["cost"] = HIGH["cost"] or {fitted}
    return HIGH["cost"]
""",
    "a thread's own": """
import threading
LOCAL = threading.local()
def bound(data):
    return vars(LOCAL).setdefault("high", {fitted})
""",
    "an option": """
import argparse
OPTIONS = argparse.Namespace(high=None)
def bound(data):
    OPTIONS.high = OPTIONS.high or {fitted}
    return OPTIONS.high
""",
    "a running maximum": """
HIGH = 1.0
def bound(data):
    global HIGH
    HIGH = max(HIGH, {fitted})
    return HIGH
""",
    "a cached method": """
import functools
class Scaler:
    @functools.cache
    def high(self):
        data = self.data
        return {fitted}
scaler = Scaler()
def bound(data):
    scaler.data = data
    return scaler.high()
""",
}
EVERY = CACHES | OTHERS


@pytest.mark.parametrize("kind", EVERY)
def test_a_bound_that_the_first_call_fits_is_uncovered(kind):
    with imported(EVERY[kind].format(fitted="max(data)") + TAIL) as pipeline:
        report = searched(pipeline.release, VALUES)
    assert (report.verdict, report.findings[0].kind) == ("uncovered", "scale-differs")


@pytest.mark.parametrize("kind", CACHES)
def test_so_it_is_if_the_mechanism_was_called_before_the_trace(kind):
    with imported(CACHES[kind].format(fitted="max(data)") + TAIL) as pipeline:
        pipeline.release([100.0])
        report = searched(pipeline.release, VALUES)
        assert pipeline.bound([1.0]) == 100
    assert report.verdict == "uncovered" and "first call" in report.notes[0]


@pytest.mark.parametrize("kind", EVERY)
def test_a_public_bound_may_be_cached(kind):
    with imported(EVERY[kind].format(fitted="50.0") + TAIL) as pipeline:
        assert searched(pipeline.release, VALUES).verdict == "within-claim"


def test_what_the_mechanism_has_kept_is_not_lost():
    source = "LOG = []\ndef bound(data):\n    LOG.append(len(data))\n    return 50.0"
    with imported(source + TAIL) as pipeline:
        pipeline.release([1.0] * 7)
        assert searched(pipeline.release, VALUES).verdict == "within-claim"
        assert pipeline.LOG[0] == 7 and len(pipeline.LOG) > 100


def test_a_bound_that_the_user_has_set_is_no_cache():
    source = CACHES["an attribute"].replace("(self):", "(self, high):").replace("None", "high")
    with imported(source.replace("Scaler()", "Scaler(50)").format(fitted="max(data)") + TAIL) as it:
        assert searched(it.release, VALUES).verdict == "within-claim"


def test_a_first_call_that_cannot_be_made_again_is_no_pass():
    source = """
import pathlib
HIGH = None
def bound(data):
    global HIGH
    if HIGH is None:
        pathlib.Path(__file__).with_name("out").mkdir()
        HIGH = max(data)
    return HIGH
"""
    with imported(source + TAIL) as pipeline:
        assert "FileExistsError" in searched(pipeline.release, VALUES).cause


def test_setting_up_once_keeps_no_data():
    source = """
import logging, pathlib
def bound(data):
    log, folder = logging.getLogger(__file__), pathlib.Path(__file__).with_name("out")
    if not folder.exists():
        folder.mkdir()
        log.propagate = False
    return 50.0
"""
    with imported(source + TAIL) as pipeline:
        assert searched(pipeline.release, VALUES).verdict == "within-claim"


def test_a_bound_that_is_kept_in_a_file_is_no_pass():
    source = """
from pathlib import Path
KEPT = Path(__file__).with_name("bound.txt")
def bound(data):
    if not KEPT.exists():
        KEPT.write_text(str(max(data)))
    return float(KEPT.read_text())
"""
    with imported(source + TAIL) as pipeline:
        report = searched(pipeline.release, VALUES)
    assert report.verdict == "could-not-trace" and "pipeline.py:6 ran in the first" in report.cause

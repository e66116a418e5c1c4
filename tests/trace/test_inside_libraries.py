"""What a report says of libraries: whose line it is, and noise that it cannot follow."""

import importlib
import math
import os
import secrets
import sqlite3
import sys
import time

import numpy as np
import pytest

from dpspec.trace import Report
from tests.trace.tracing import source_at, traced

LIBRARY = """
import hashlib, math, os
import numpy as np

class Key:
    def __init__(self, seed):
        self.bits = memoryview(hashlib.sha256(repr(seed).encode()).digest())

def laplace(key):
    first, second = (int.from_bytes(key.bits[at : at + 8]) + 1 for at in (0, 8))
    return math.log(first / second)

def native_count(data):
    return len(data) + laplace(Key(os.urandom(16)))

def rounded(value):
    return round(value, 3)

def total(data, bound=None):
    if bound is None:
        bound = max(data)
    return sum(min(x, bound) for x in data) + np.random.default_rng().laplace(0, bound)
"""


@pytest.fixture(scope="module")
def toy(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed") / "site-packages"
    (folder / "toylib").mkdir(parents=True)
    (folder / "toylib/__init__.py").write_text(LIBRARY, encoding="utf-8")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        yield importlib.import_module("toylib")
    del sys.modules["toylib"]


def refused(release):
    report = traced(release)
    assert report.verdict == "could-not-trace"
    return report.cause


def test_a_librarys_native_noise_is_named_with_the_users_line(toy):
    def release(data):
        started = time.perf_counter()
        count = toy.native_count(data)
        assert time.perf_counter() >= started
        return {"count": np.round(count, 6)}

    assert "`count = toy.native_count(data)`, from toylib," in refused(release)


def test_noise_in_sql_is_named():
    def release(data):
        connection = sqlite3.connect(":memory:")
        query = f"select {len(data)} + random() / 1e18"
        rows = connection.execute(query).fetchall()
        connection.close()
        return rows[0]

    assert "`rows = connection.execute(query).fetchall()`, from sqlite3," in refused(release)


def test_the_systems_randomness_is_followed_back_through_helpers_and_branches():
    def uniform():
        return (int.from_bytes(os.urandom(6)) + 1) / 2**48

    def noisy(value, draw):
        if draw < 1 / 2:
            return value + math.log(2 * draw)
        return value - math.log(2 - 2 * draw)

    cause = refused(lambda data: noisy(len(data), uniform()))
    assert "`return (int.from_bytes(os.urandom(6)) + 1) / 2**48`, from os.urandom," in cause


def test_state_is_named_without_a_library():
    calls = []

    def release(data):
        calls.append(None)
        return len(calls)

    assert "first differ at" in refused(release)


@pytest.mark.parametrize(
    "seed", [lambda: secrets.randbits(31), lambda: int(np.random.default_rng().integers(2**31))]
)
@pytest.mark.parametrize("shown", [float, lambda noisy: noisy > 2.5])
def test_a_draw_that_only_seeds_a_library_is_no_leak_and_no_pass(toy, seed, shown):
    def release(data):
        key = toy.Key(seed() + 1)
        noise = toy.laplace(key)
        return shown(len(data) + noise)

    assert "enters toylib" in (cause := refused(release)) and "`key = toy.Key(" in cause


def test_a_fixed_seed_is_a_leak(toy):
    assert traced(lambda data: len(data) + toy.laplace(toy.Key(0))).verdict == "uncovered"


def test_a_leak_beside_a_seeded_library_is_still_one(toy):
    report = traced(lambda data: (len(data), toy.laplace(toy.Key(secrets.randbits(64)))))
    assert report.verdict == "uncovered"


def test_a_library_that_only_post_processes_changes_nothing(toy):
    def release(data):
        noisy = len(data) + np.random.default_rng().laplace()
        return toy.rounded(noisy) + toy.laplace(toy.Key(secrets.randbits(64)))

    assert traced(release).verdict == "within-claim"


def test_a_finding_inside_a_library_names_both_lines(toy):
    def release(data):
        total = toy.total(data)
        return total / 2

    report = traced(release)
    [finding] = report.findings
    assert "total = toy.total(data)" in source_at(finding)
    assert (finding.way[0].library, finding.way[0].source) == ("toylib", "bound = max(data)")
    said = f"inside toylib, at {finding.way[0]}, from your call at {finding.file}:{finding.line}."
    assert said in str(report) and said in str(Report.from_json(report.to_json()))


def test_a_finding_in_the_users_code_says_so(toy):
    def release(data):
        bound = max(data)
        return toy.total(data, bound)

    report = traced(release)
    assert "bound = max(data)" in source_at(report.findings[0])
    assert "This arises in your code, not inside toylib." in str(report)


def test_an_overspent_step_inside_a_library_names_both_lines(toy):
    report = traced(lambda data: toy.total(data, 1), epsilon=0.5)
    assert "toy.total(data, 1)" in source_at(report.steps[0])
    assert "The step is inside toylib, at toylib/__init__.py:" in str(report)

"""A mechanism that misbehaves is handled or gets "could-not-test". It never passes by accident."""

import itertools
import random
import signal
import sys
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dpspec._calling.watchdog import Watchdog
from dpspec.audit import assert_private, audit, datasets, pairs
from tests.audit.noise import COUNTED, ONE_PAIR, geometric, noisy, seeded_audit


def cause_of(mechanism, domain=ONE_PAIR, **options):
    report = seeded_audit(mechanism, domain, **{"max_draws": 10_000, **options})
    assert (report.verdict, report.witness) == ("could-not-test", None), str(report)
    return report.cause


def sleeps(data):
    time.sleep(30)


def spins(data):
    while True:
        try:
            sum(range(100))
        except Exception:
            continue


def waits(data):
    threading.Event().wait(30)


@pytest.mark.parametrize("mechanism", [sleeps, spins, waits])
def test_a_call_that_hangs(mechanism):
    handler = signal.getsignal(signal.SIGURG)
    cause = cause_of(mechanism, max_seconds=0.3)
    assert "had not returned" in cause
    assert mechanism.__name__ in cause
    assert signal.getsignal(signal.SIGURG) == handler


@pytest.mark.parametrize("mechanism", [spins, waits])
def test_a_hang_is_located_though_the_search_for_callbacks_is_slow(mechanism, monkeypatch):
    monkeypatch.setattr("dpspec._calling.watchdog.callbacks", lambda: time.sleep(0.35) or set())
    # Hand over to the alarm's thread at once, as a busy machine may.
    monkeypatch.setattr(Watchdog, "_is_late", yielding(Watchdog._is_late))
    monkeypatch.setattr("dpspec._calling.watchdog.outermost_callback", yielding(lambda *_: None))
    assert mechanism.__name__ in cause_of(mechanism, max_seconds=0.3)


def yielding(function):
    return lambda *arguments: time.sleep(0.002) or function(*arguments)


def test_a_call_that_hangs_off_the_main_thread():
    with ThreadPoolExecutor(1) as pool:
        assert "had not returned" in pool.submit(cause_of, spins, max_seconds=0.3).result()


@pytest.mark.parametrize(
    ("mechanism", "words"),
    [
        (lambda data: sys.exit(0), "tried to exit"),
        (lambda data: 1 / 0, "ZeroDivisionError"),
        (lambda data: object(), "extract="),
        (lambda data: {"model": lambda x: x}, "output['model']"),
        (lambda data: {object(): 1}, "cannot be compared"),
        (lambda data: data.append(data) or data, "holds itself"),
        (lambda data: itertools.count(), "parts"),
        (lambda data, n: 0, "batched=True"),
    ],
)
def test_what_cannot_be_tested_says_why(mechanism, words):
    assert words in cause_of(mechanism)


def test_raising_differently_on_every_input_is_no_violation():
    def mechanism(data):
        raise (KeyError if len(data) > 1 else TypeError)

    assert "Every call raised" in cause_of(mechanism)


def test_raising_differently_on_small_inputs_is_a_violation_if_others_work():
    def mechanism(data):
        if len(data) < 9:
            raise (KeyError if data else TypeError)
        return 0

    assert seeded_audit(mechanism, COUNTED).verdict == "violation"


def test_raising_on_both_sides_of_most_pairs_is_no_fault():
    def mechanism(data):
        return 1 / (len(data) > 15)

    report = seeded_audit(mechanism, datasets(st.booleans()), max_draws=5000)
    assert report.verdict == "none-found"
    assert "ZeroDivisionError" in report.notes[0]


def test_audits_on_several_threads_give_the_streams_back():
    streams = sys.stdout, sys.stderr
    with ThreadPoolExecutor(3) as pool:
        reports = pool.map(lambda _: seeded_audit(print, ONE_PAIR, max_draws=300), range(3))
        assert [report.verdict for report in reports] == ["none-found"] * 3
    assert (sys.stdout, sys.stderr) == streams


def test_an_extractor_picks_the_release_and_its_failure_is_no_output():
    class Model:
        def __init__(self, data):
            self.weight = len(data)

    assert seeded_audit(Model, ONE_PAIR, extract=lambda m: m.weight).verdict == "violation"
    assert "AttributeError" in cause_of(Model, extract=lambda m: m.wait)


@pytest.mark.parametrize(
    "batch",
    [lambda n: np.zeros(n + 1), lambda n: [0], lambda n: 0.0, lambda n: None, range(9).count],
)
def test_a_batch_of_the_wrong_length(batch):
    assert "Asked for" in cause_of(lambda data, n: batch(n), batched=True)


def test_a_mechanism_that_uses_up_its_budget():
    calls = itertools.count()
    rng = np.random.default_rng(0)

    def mechanism(data):
        if next(calls) >= 300:
            raise RuntimeError("no budget left")
        return len(data) + geometric(rng, 1)

    assert "no budget left" in cause_of(mechanism)


def one_noise_a_batch(rng):
    return lambda data, n: np.full(n, len(data) + rng.laplace())


def part_of_the_noise_shared(rng):
    return lambda data, n: len(data) + rng.laplace(0, 2) + rng.laplace(0, 1, n)


def reseeded_each_batch(rng):
    return lambda data, n: np.random.default_rng(0).laplace(len(data), 1, n)


def each_noise_used_twice(rng):
    return lambda data, n: np.repeat(rng.laplace(len(data), 1, n), 2)[:n]


@pytest.mark.parametrize(
    "make",
    [one_noise_a_batch, part_of_the_noise_shared, reseeded_each_batch, each_noise_used_twice],
)
def test_draws_that_depend_on_each_other(make):
    assert "not independent" in cause_of(make(np.random.default_rng(0)), batched=True)


def test_a_mechanism_that_drifts_is_not_blamed_on_the_data():
    calls = itertools.count()
    assert seeded_audit(lambda data: next(calls), COUNTED).verdict != "violation"


@pytest.mark.parametrize("record", [lambda x: [x], lambda x: {0: x}, lambda x: np.array([x])])
def test_edits_to_the_input_reach_no_other_call_or_record(record):
    rng = np.random.default_rng(0)

    def mechanism(data):
        total = 0
        while data:
            each = data.pop()
            each[0] += 5
            total += each[0] - 5
        return total + geometric(rng, 1)

    domain = datasets(st.integers(0, 1).map(record), max_size=5)
    report = seeded_audit(mechanism, domain, max_draws=4000)
    assert report.verdict == "none-found"
    assert {each[0] for each in report.closest.first + report.closest.second} == {0, 1}


@pytest.mark.parametrize("buffer", [np.zeros(1), [0], {0: 0}, {0: 0, "more": []}])
def test_an_output_buffer_that_is_reused(buffer):
    rng = np.random.default_rng(0)

    def mechanism(data, epsilon):
        buffer[0] = len(data) + geometric(rng, epsilon)
        return buffer

    verdicts = [
        seeded_audit(lambda d, e=e: mechanism(d, e), ONE_PAIR, max_draws=3000).verdict
        for e in (1, 3)
    ]
    assert verdicts == ["none-found", "violation"]


def test_prints_are_dropped_and_warnings_are_told_once(capsys):
    def mechanism(data):
        print("chatter")
        sys.stderr.buffer.write(b"more")
        warnings.warn("bounds taken from the data", stacklevel=1)
        return 0

    with warnings.catch_warnings():
        warnings.simplefilter("error")
        report = seeded_audit(mechanism, ONE_PAIR, max_draws=500)
    assert tuple(capsys.readouterr()) == ("", "")
    assert report.warnings == ("UserWarning: bounds taken from the data",)
    assert "printed" in str(report)
    assert "never varied" in str(report)


def test_audits_inside_a_hypothesis_test_get_their_own_noise():
    firsts = []

    @settings(max_examples=3, deadline=None, database=None)
    @given(st.integers())
    def enclosing(_):
        seen = []

        def mechanism(data):
            seen.append((random.random(), np.random.random()))
            return 0

        before = random.getstate()
        seeded_audit(mechanism, datasets(st.booleans()), max_draws=100)
        assert random.getstate() == before
        firsts.extend(seen[0])

    enclosing()
    assert len(set(firsts)) == 6


def interrupted_at(call, inner):
    calls = itertools.count()

    def mechanism(data, n):
        if next(calls) == call:
            raise KeyboardInterrupt
        return inner(data, n)

    return mechanism


@pytest.mark.parametrize("call", [0, 5, 60])
def test_ctrl_c_gives_a_report_that_is_no_pass(call):
    report = seeded_audit(interrupted_at(call, noisy(len)), COUNTED, batched=True)
    assert (report.verdict, report.interrupted) == ("could-not-test", True)
    assert report.from_json(report.to_json()) == report
    with pytest.raises(KeyboardInterrupt):
        assert_private(interrupted_at(call, noisy(len)), COUNTED, epsilon=1, batched=True)


def test_ctrl_c_keeps_a_violation_that_was_confirmed():
    drawn = []
    inner = noisy(len, 3)

    def mechanism(data, n):
        drawn.append(n)
        if sum(drawn) > 25_000:
            raise KeyboardInterrupt
        return inner(data, n)

    report = seeded_audit(mechanism, ONE_PAIR, batched=True, stop_early=False)
    assert (report.verdict, report.interrupted) == ("violation", True)


def test_time_alone_ends_an_audit():
    def slow(data):
        time.sleep(0.002)
        return 0

    report = audit(slow, pairs([([], [0])]), epsilon=1, max_seconds=1, max_draws=None)
    assert 0 < report.draws <= 600

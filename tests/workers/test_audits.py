"""Whole audits with workers."""

import json
import os
import signal
import subprocess
import sys

import numpy as np
import psutil
import pytest

from dpspec.audit import Report, audit, pairs
from dpspec.definitions import InputError
from tests.workers.mechanisms import HiddenStream, eventually, gone

SEEDED = np.random.default_rng(0)
HIDDEN = HiddenStream()

SCRIPT = """
import json, os, pathlib, time
from dpspec.audit import audit, pairs

def mechanism(data, calls=[]):
    calls.append(time.sleep(0.001))
    if len(calls) == 200:
        pathlib.Path(f"{os.getpid()}.busy").touch()
        time.sleep(100)
    return os.urandom(1)[0]

report = audit(mechanism, pairs([([], [1])]), epsilon=1, workers=2, max_seconds=1000)
print(json.dumps(report.to_json()))
"""


def seeds_itself(data):
    np.random.seed(0)
    return len(data) + np.random.laplace()


@pytest.mark.parametrize(
    ("mechanism", "verdict"),
    [
        (lambda data: len(data) + SEEDED.laplace(), "none-found"),
        (lambda data: len(data) + SEEDED.laplace(scale=0.3), "violation"),
        (seeds_itself, "violation"),
        (lambda data: HIDDEN.random(), "could-not-test"),
    ],
    ids=["correct", "too little noise", "seeds itself", "hidden stream"],
)
def test_the_verdict(mechanism, verdict):
    budget = {"max_draws": 20_000, "max_seconds": None, "confidence": 1 - 1e-9}
    report = audit(mechanism, pairs([([], [1])]), epsilon=1, float_bits=False, workers=2, **budget)
    assert report.verdict == verdict, report
    assert (verdict == "could-not-test") == ("Two workers drew the same" in str(report))


@pytest.mark.skipif(os.name != "posix", reason="needs signals and process groups")
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_no_process_outlives_an_audit_that_is_stopped(tmp_path, name):
    with subprocess.Popen(
        [sys.executable, "-c", SCRIPT],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A shell starts its background jobs with Ctrl-C ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as script:
        try:
            assert eventually(lambda: list(tmp_path.glob("*.busy")))
            children = [child.pid for child in psutil.Process(script.pid).children(recursive=True)]
            (os.killpg if name == "SIGINT" else os.kill)(script.pid, getattr(signal, name))
            out, err = script.communicate(timeout=60)
        finally:
            script.kill()
    assert len(children) >= 2
    assert gone(children)
    if name == "SIGINT":
        report = Report.from_json(json.loads(out))
        assert (report.verdict, report.interrupted, err) == ("could-not-test", True, "")
        assert report.draws > 0


def test_an_absurd_number_of_workers_is_refused():
    with pytest.raises(InputError, match="would swamp this machine"):
        audit(len, pairs([([], [1])]), epsilon=1, workers=10**6)

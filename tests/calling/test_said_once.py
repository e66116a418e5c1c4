"""What a library logs, warns or writes in every call is shown once, in the report."""

import subprocess
import sys

import pytest

SCRIPT = """
import logging, os, warnings
import numpy as np
from dpspec.audit import audit, pairs
from dpspec.trace import trace

logging.basicConfig(level=logging.INFO)
warnings.simplefilter("always")

def release(data):
    {statement}
    return len(data) + np.random.default_rng().laplace()

report = {check}
logging.warning("afterwards")
print(*report.warnings, sep="\\n")
"""
CHECKS = [
    "trace(release, pairs([([1], [1, 2])]), epsilon=0.5, seed=0, max_seconds=None)",
    "audit(release, pairs([([1], [1, 2])]), epsilon=1, seed=0, max_draws=2000)",
]
PYTHON = (
    "logging.warning('logged %d', len(data)); logging.getLogger('lib').error(f'{len(data)} bad'); "
    "logging.info('chatter'); warnings.warn(f'warned of {len(data)}')"
)


def said(statement, check):
    script = SCRIPT.format(statement=statement, check=check)
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    return done.stdout, done.stderr


@pytest.mark.parametrize("check", CHECKS, ids=["trace", "audit"])
def test_logs_and_warnings(check):
    report, terminal = said(PYTHON, check)
    assert [report.count(word) for word in ("logged", "bad", "warned", "chatter")] == [1, 1, 1, 0]
    assert terminal == "WARNING:root:afterwards\n"


def test_native_output():
    report, terminal = said("os.write(2, b'native %d\\n' % len(data))", CHECKS[0])
    assert report.count("native") == 1
    assert terminal.count("native") == 1 and terminal.endswith("afterwards\n")

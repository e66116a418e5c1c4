import json
import textwrap

import pytest

# pytester forgets the modules that a run imports, and numpy cannot be imported twice.
import scipy.special  # noqa: F401

HEADER = """
import random
import pytest
from dpspec.audit import assert_private, audit, pairs

NEIGHBOURS = pairs([([], [1])])
noise = random.Random(0)

def fair(data):
    return noise.random() < (0.55 if data else 0.45)

def leaky(data):
    return len(data)

def broken(data):
    raise KeyError("no such column")

def check(mechanism, domain=NEIGHBOURS, **options):
    return assert_private(mechanism, domain, epsilon=1, seed=0, **{"max_draws": 2000, **options})
"""


@pytest.fixture
def project(pytester):
    """Write a test module and run pytest on it. The result's `document` is its JSON."""

    def run(tests, *options, runner=pytester.runpytest_inprocess):
        pytester.makepyfile(test_it=HEADER + textwrap.dedent(tests))
        report = pytester.path / "audits.json"
        report.unlink(missing_ok=True)
        result = runner("-p", "no:hypothesispytest", "--dpspec-report=audits.json", *options)
        result.document = json.loads(report.read_text()) if report.exists() else {}
        result.audits = result.document.get("audits")
        return result

    return run

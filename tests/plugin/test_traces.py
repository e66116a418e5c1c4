import json
import pickle
import textwrap
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from dpspec._pytest_plugin._witnesses import PAIRS
from dpspec.audit import pairs
from dpspec.trace import _api, assert_traced
from tests.reports.schemas import validate
from tests.trace_reports.built import OVERSPENT, WITHIN, spending

SAMPLE = Path(__file__).parents[1] / "formats" / "pairs-1.json"

TRACING = """
import numpy as np
from dpspec.trace import assert_traced

rng = np.random.default_rng()

def counted(data):
    return len(data) + rng.laplace(scale=1)

def thin(data):
    return len(data) + rng.laplace(scale=0.8)

def traced(mechanism, domain=NEIGHBOURS, **options):
    return assert_traced(mechanism, domain, epsilon=1, seed=0, confirm=False, **options)
"""


def tracing(tests):
    return TRACING + textwrap.dedent(tests)


def saved(pytester):
    return sorted((pytester.path / ".dpspec" / "witnesses").glob("*"))


@pytest.fixture
def asked(monkeypatch):
    """The keywords with which `trace` is called."""
    calls, trace = [], _api.trace

    def spy(*given, **options):
        calls.append(options)
        return trace(*given, **options)

    monkeypatch.setattr(_api, "trace", spy)
    return calls


def test_a_failure_carries_its_report_even_to_another_process():
    rng, domain = np.random.default_rng(), pairs([([], [1])])

    def count(data):
        return len(data) + rng.laplace(scale=1)

    assert assert_traced(count, domain, epsilon=1).verdict == "within-claim"
    with pytest.raises(AssertionError) as failure:
        assert_traced(count, domain, epsilon=0.9, confirm=False)
    copy = pickle.loads(pickle.dumps(failure.value))
    assert (copy.report.verdict, str(copy)) == ("overspent", str(failure.value.report))


def test_an_interrupted_trace_stops_the_run(monkeypatch):
    monkeypatch.setattr(_api, "trace", lambda *_, **__: spending(2.0, interrupted=True))
    with pytest.raises(KeyboardInterrupt):
        assert_traced(len, pairs([([], [1])]), epsilon=1)


EVERY_VERDICT = """
def test_audit(): check(fair)
def test_within(): traced(counted)
def test_overspent(): traced(thin)
def test_uncovered(): traced(leaky)
def test_untraced(): traced(broken)
"""


@pytest.mark.parametrize("xdist", [False, True])
def test_traces_stand_beside_audits_in_the_summary_and_the_files(project, pytester, xdist):
    options = {"runner": pytester.runpytest_subprocess} if xdist else {}
    result = project(tracing(EVERY_VERDICT), "--dpspec-html=p.html", *["-n1"] * xdist, **options)
    result.assert_outcomes(passed=2, failed=3)
    result.stdout.fnmatch_lines(
        [
            "*= dpspec =*",
            "overspent *test_overspent (thin): epsilon = 1.25, all at test_it.py:*",
            "uncovered *test_uncovered (leaky): test_it.py:*",
            "could-not-trace *test_untraced (broken): *",
            "1 none-found, 1 within-claim, * any false alarm from an audit was at most 0.0001.",
        ]
    )
    validate(result.document)
    assert (len(result.audits), len(result.document["traces"])) == (1, 4)
    assert "rng.laplace(scale=0.8)" in (pytester.path / "p.html").read_text()
    tests = [path.name.split("-")[0] for path in saved(pytester)]
    assert tests == ["test_overspent", "test_uncovered"]


WARNED = """
import warnings

unseeded = np.random.default_rng()

def still(data):
    warnings.warn("<b>&\\x1b[31m\\ud800")
    return len(data) + unseeded.laplace(), 7 + unseeded.laplace()

def test_warned(): traced(still)
def test_plain(): traced(lambda data: len(data) + unseeded.laplace())
"""


@pytest.mark.parametrize("xdist", [False, True])
def test_a_pass_shows_its_pairs_and_warnings_in_the_summary_and_junit(project, pytester, xdist):
    options = {"runner": pytester.runpytest_subprocess} if xdist else {}
    result = project(tracing(WARNED), "--junitxml=j.xml", *["-n1"] * xdist, **options)
    result.assert_outcomes(passed=2)
    warned, plain = (trace["pairs"] for trace in result.document["traces"])
    users = r"UserWarning: <b>&\x1b[31m\ud800"
    result.stdout.fnmatch_lines(
        [
            f"within-claim *test_warned (still): epsilon = 1* ({warned} pair*)",
            "  warning: * never depended on the data*",
            f"  warning: {users}",
            f"within-claim *test_plain *({plain} pair*)",
        ]
    )
    first, second = (
        [(each.get("name"), each.get("value")) for each in case.iter("property")]
        for case in ElementTree.parse(pytester.path / "j.xml").iter("testcase")
    )
    assert first[:2] == [("dpspec_trace", "still"), ("dpspec_pairs", str(warned))]
    assert any(
        name == "dpspec_warning" and "never depended on the data" in text for name, text in first
    )
    assert ("dpspec_warning", users) in first
    assert ("dpspec_pairs", str(plain)) in second


def test_only_a_fault_that_was_traced_is_the_known_one(project):
    marked = EVERY_VERDICT.replace("def ", "@pytest.mark.dpspec_known_fault\ndef ")
    result = project(tracing(marked), "-k", "not test_audit")
    result.assert_outcomes(xfailed=2, failed=2)
    result.stdout.fnmatch_lines(["FAILED *test_within*", "FAILED *test_untraced*"])
    result.stdout.no_fnmatch_line("*false alarm*")


def test_a_trace_takes_only_its_time_from_the_profile(project, asked):
    tests = tracing("def test_it(): traced(counted); traced(counted, max_seconds=77)")
    options = ["--dpspec-profile=thorough", "--dpspec-workers=2", "--dpspec-false-alarm-rate=0.01"]
    project(tests, *options).assert_outcomes(passed=1)
    project(tests).assert_outcomes(passed=1)
    assert [call.get("max_seconds") for call in asked] == [600, 77, None, 77]


NEEDLE = """
seen = []

def needle(data):
    seen.append(list(data))
    return {leaks} * (data == [29]) + (data == [0]) + rng.laplace(scale=1)

def test_it():
    try:
        traced(needle, pairs([([], [k]) for k in range({size})]), max_seconds=600)
    finally:
        print("tried first:", next(filter(None, seen)))
"""


def test_a_failing_pair_is_tried_first_and_outlives_the_fix(project, pytester):
    def first_tried(*options, leaks=2, size=30):
        result = project(tracing(NEEDLE.format(leaks=leaks, size=size)), "-s", *options)
        return result.ret, "tried first: [29]" in result.stdout.str()

    assert first_tried() == (1, False)
    [file] = saved(pytester)
    validate(json.loads(content := file.read_text()))
    assert first_tried() == (1, True)
    assert first_tried("--dpspec-witnesses=off") == (1, False)
    assert first_tried(leaks=1) == (0, True)
    assert first_tried(size=29) == (0, False)
    assert file.read_text() == content


@pytest.mark.parametrize("stored", ['"format": 2', '"format": 1, "pairs": [[[{"$x": 1}], []]]'])
def test_a_damaged_file_of_pairs_fails_the_test_and_is_kept(project, pytester, stored):
    tests = tracing("@pytest.mark.dpspec_known_fault\ndef test_it(): traced(thin)")
    project(tests).assert_outcomes(xfailed=1)
    [file] = saved(pytester)
    file.write_text(content := f'{{"test": "", {stored}}}')
    result = project(tests)
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines([f"*{file.name}*Deleting the file*"])
    assert file.read_text() == content


def test_the_newest_five_pairs_are_kept_once_each(tmp_path):
    path = tmp_path / "pairs.json"
    for pair in [*(([], [(k,)]) for k in range(7)), ([(3,)], []), WITHIN.pair, OVERSPENT.pair]:
        PAIRS.save(path, "test", pair)
    assert PAIRS.load(path)[1:] == [([], [(k,)]) for k in (6, 5, 4, 3)]


def test_the_stored_sample_opens():
    assert PAIRS.load(SAMPLE) == [([], [{"ward": "a", "cost": float("inf")}])]

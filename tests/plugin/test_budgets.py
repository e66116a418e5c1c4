"""Profiles, and the false-alarm rate of a whole run."""

import subprocess
import sys
from fractions import Fraction

import pytest

from dpspec._pytest_plugin._run import confidence_for, share_of_a_test, share_outside_tests

SEVERAL_AUDITS = """
check(fair)

@pytest.fixture
def audited():
    check(fair)

def test_many(audited):
    for _ in range(3):
        check(fair)

@pytest.mark.parametrize("confidence", [0.5, 1 - 1e-9])
def test_own_confidence(confidence):
    assert check(fair, confidence=confidence).confidence >= confidence
"""


def spent(result):
    return sum(1 - Fraction(audit["confidence"]) for audit in result.audits)


def test_the_plugin_loads_nothing_heavy(tmp_path):
    (tmp_path / "test_light.py").write_text(
        "import sys\n"
        "def test_it(pytestconfig):\n"
        "    assert pytestconfig.pluginmanager.has_plugin('dpspec-run')\n"
        "    assert not {'numpy', 'hypothesis', 'scipy', 'cattrs', 'click'} & set(sys.modules)\n"
    )
    command = [sys.executable, "-m", "pytest", "-p", "no:hypothesispytest", "-p", "no:xdist"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stdout
    assert "= dpspec =" not in run.stdout
    assert not (tmp_path / ".dpspec").exists()


def test_a_profile_sets_the_budget_and_a_test_overrides_it(project, pytester):
    pytester.makeini("[pytest]\ndpspec_profile = thorough\ndpspec_profiles = tiny: max_draws=3e2")
    result = project(
        """
        def test_it():
            assert_private(fair, NEIGHBOURS, epsilon=1)
            check(fair)
        """,
        "--dpspec-profile=Tiny",
    )
    assert result.audits[0]["draws"] <= 300 < result.audits[1]["draws"] <= 2000
    result.stdout.fnmatch_lines(["2 none-found (profile tiny).* at most 0.0002."])


def test_the_audits_of_a_run_share_its_rate(project):
    result = project(SEVERAL_AUDITS, "--dpspec-false-alarm-rate=0.01")
    result.assert_outcomes(passed=3)
    assert len(result.audits) == 7
    assert 0.004 < spent(result) <= 0.01


@pytest.mark.parametrize(("mode", "runs"), [("load", 1), ("each", 2)])
def test_they_share_it_under_xdist_too(project, pytester, mode, runs):
    pytest.importorskip("xdist")
    options = ["--dpspec-false-alarm-rate=0.01", "-n2", f"--dist={mode}"]
    tests = "def test_a(): [check(fair) for _ in range(3)]\ntest_b = test_a"
    result = project(tests, *options, runner=pytester.runpytest_subprocess)
    result.assert_outcomes(passed=2 * runs)
    assert len(result.audits) == 6 * runs
    assert 0.9 < spent(result) / (0.01 * 0.99 * 3 / 4) <= 1


@pytest.mark.parametrize("rate", [1e-9, 0.001, 0.3])
@pytest.mark.parametrize("tests", [1, 7, 10_000])
def test_the_shares_sum_to_at_most_the_rate_after_rounding(rate, tests):
    def total(share):
        return sum(1 - Fraction(confidence_for(share, k)) for k in range(1, 500))

    inside, outside = share_of_a_test(rate, tests), share_outside_tests(rate, 3)
    assert 0.8 * rate < tests * total(inside) + 3 * total(outside) <= rate


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("dpspec_profile=quik", "Choose one of quick, standard, thorough"),
        ("dpspec_false_alarm_rate=5%", "such as 0.001"),
        ("dpspec_false_alarm_rate=0.99", "such as 0.001"),
        ("dpspec_workers=0", "from 1 up"),
        ("dpspec_profiles=slow: max_secs=5", "with keys from max_seconds"),
        ("dpspec_profiles=slow: max_seconds=nan", "above 0"),
        ("dpspec_html=.", "cannot be written"),
    ],
)
def test_a_bad_setting_is_a_usage_error(project, setting, message):
    result = project("def test_it(): pass", "-o", setting)
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    assert message in result.stderr.str()

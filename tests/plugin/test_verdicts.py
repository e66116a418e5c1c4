"""What becomes of a test, with and without the marker for known faults."""

import pytest

MARKED = "@pytest.mark.dpspec_known_fault('no noise yet')\ndef test_it(): {}"


def test_a_violation_fails_with_its_witness_and_a_way_to_repeat_it(project, pytester):
    result = project("def test_it(): check(leaky)", "--dpspec-html=audits.html")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(
        ["*event: *", "*assert_private(leaky, pairs(*", "violation * test_it.py::test_it (leaky):*"]
    )
    assert "<svg" in (pytester.path / "audits.html").read_text("utf-8")


def test_a_known_fault_is_expected(project):
    result = project(MARKED.format("check(leaky)"), "--strict-markers", "-rx")
    result.assert_outcomes(xfailed=1)
    assert result.ret == 0
    assert "no noise yet" in result.stdout.str()


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("check(fair)", "If it is fixed, remove the marker"),
        ("check(broken)", "no such column"),
        ("assert 1 + 1 == 3", "assert (1 + 1) == 3"),
        ("pytest.raises(AssertionError, check, leaky); check(broken)", "no such column"),
        ("pass", "never called assert_private"),
    ],
    ids=["fixed", "could not test", "another failure", "a later audit", "no audit"],
)
def test_the_marker_excuses_nothing_else(project, body, message):
    result = project(MARKED.format(body))
    result.assert_outcomes(failed=1)
    assert result.ret == 1
    assert message in result.stdout.str()


def test_ctrl_c_leaves_the_partial_audit_in_the_report(project, pytester):
    def runner(*options):
        return pytester.runpytest_inprocess(*options, no_reraise_ctrlc=True)

    tests = "def stop(data): raise KeyboardInterrupt\ndef test_it(): check(fair); check(stop)"
    result = project(tests, runner=runner)
    assert result.ret == pytest.ExitCode.INTERRUPTED
    assert [audit["interrupted"] for audit in result.audits] == [False, True]


def test_a_name_cannot_steer_the_terminal(project):
    result = project("def test_it(): check(fair, name='a' + chr(27) + '[2J')", "-v")
    assert r"(a\x1b[2J)" in result.stdout.str()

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


needs_subtests = pytest.mark.skipif(not hasattr(pytest, "Subtests"), reason="needs pytest 9")
IN_SUBTESTS = {
    "fixture": """
        @pytest.mark.dpspec_known_fault("no noise yet")
        def test_it(subtests):
            for mechanism in [{}]:
                with subtests.test(mechanism.__name__):
                    check(mechanism)
        """,
    "unittest": """
        import unittest

        class Test(unittest.TestCase):
            @pytest.mark.dpspec_known_fault("no noise yet")
            def test_it(self):
                for mechanism in [{}]:
                    with self.subTest(mechanism.__name__):
                        check(mechanism)
        """,
}


@needs_subtests
@pytest.mark.parametrize("style", IN_SUBTESTS)
@pytest.mark.parametrize(
    ("mechanisms", "status", "did_not_show"),
    [
        ("leaky", 0, False),
        ("fair, leaky, fair", 0, False),
        ("fair, fair", 1, True),
        ("leaky, broken", 1, False),
        ("broken", 1, False),
    ],
)
def test_a_known_fault_need_show_in_one_subtest(project, style, mechanisms, status, did_not_show):
    result = project(IN_SUBTESTS[style].format(mechanisms))
    assert (result.ret, "was not found" in result.stdout.str()) == (status, did_not_show)
    assert len(result.audits) == len(mechanisms.split())
    assert ("xfailed" in result.parseoutcomes()) == ("leaky" in mechanisms)


@pytest.mark.parametrize(("other", "status"), [("caught(leaky)", 0), ("KeyError()", 1)])
def test_a_group_of_violations_is_a_known_fault(project, other, status):
    caught = "def caught(mechanism): return pytest.raises(AssertionError, check, mechanism).value\n"
    body = f"raise ExceptionGroup('both', [caught(leaky), {other}])"
    assert project(caught + MARKED.format(body)).ret == status


@pytest.mark.parametrize("options", [[], ["-n", "2"]], ids=["one process", "xdist"])
def test_the_summary_names_the_weakest_pass(project, pytester, options):
    tests = """
    def test_long(): check(fair, max_draws=20000)
    def test_short(): check(fair, max_draws=2000)
    def test_middling(): check(fair, max_draws=8000)
    def test_leaky(): check(leaky, max_draws=1000)
    """
    result = project(tests, *options)
    (short,) = [audit for audit in result.audits if "short" in audit["name"]]
    result.stdout.fnmatch_lines(
        [f"The least sensitive * test_it.py::test_short (fair):* below {short['reach']:.2g} *"]
    )


@pytest.mark.parametrize("path", ["test_it.py", "tox.ini", "junit.xml"])
def test_a_report_replaces_no_other_file_of_the_run(project, pytester, path):
    pytester.makeini("[pytest]")
    result = project("def test_it(): pass", "--junitxml=junit.xml", f"--dpspec-html={path}")
    assert result.ret == pytest.ExitCode.USAGE_ERROR

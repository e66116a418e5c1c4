import json
from pathlib import Path

import attrs
import pytest

from dpspec._pytest_plugin._witnesses import WITNESSES
from tests.reports.schemas import validate

SAMPLE = Path(__file__).parents[1] / "formats" / "witnesses-1.json"

# Only the last of many pairs leaks, so a small budget finds it only if it is tried first.
NEEDLE = """
def needle(data):
    return {leaks} and data == [299]

def test_it():
    check(needle, pairs([([], [k]) for k in range({size})]), max_draws={draws})
"""


def needle(*, leaks=True, size=300, draws=400):
    return NEEDLE.format(leaks=leaks, size=size, draws=draws)


def saved(pytester):
    return list((pytester.path / ".dpspec" / "witnesses").glob("*"))


def test_a_witness_is_tried_first_and_outlives_the_fix(project, pytester):
    project(needle()).assert_outcomes(passed=1)
    project(needle(draws=200_000)).assert_outcomes(failed=1)
    [file] = saved(pytester)
    validate(json.loads(content := file.read_text()))

    project(needle()).assert_outcomes(failed=1)
    project(needle(), "--dpspec-witnesses=off").assert_outcomes(passed=1)
    project(needle(leaks=False)).assert_outcomes(passed=1)
    project(needle(size=299)).assert_outcomes(passed=1)
    project(needle()).assert_outcomes(failed=1)
    assert file.read_text() == content


@pytest.mark.parametrize(
    ("content", "message"),
    [('{"format": 2}', "Upgrade dpspec"), ("<<<<<<< HEAD", "is not valid JSON")],
)
def test_a_file_that_cannot_be_read_fails_the_test_and_is_kept(project, pytester, content, message):
    tests = "@pytest.mark.dpspec_known_fault\ndef test_it(): check(leaky)"
    project(tests).assert_outcomes(xfailed=1)
    [file] = saved(pytester)
    file.write_text(content)
    result = project(tests)
    result.assert_outcomes(failed=1)
    assert message in result.stdout.str()
    assert file.read_text() == content


def test_a_folder_that_cannot_be_written_does_not_hide_the_verdict(project):
    result = project("def test_it(): check(leaky)", "--dpspec-witnesses=test_it.py/inside")
    result.stdout.fnmatch_lines(["*leaky: violation", "The witness was not saved:*"])


def test_the_stored_sample_opens():
    [witness] = WITNESSES.load(SAMPLE)
    assert witness.refutes
    assert sorted([witness.first, witness.second]) == [[], [1]]


def test_only_the_newest_witnesses_are_kept(tmp_path):
    [witness], path = WITNESSES.load(SAMPLE), tmp_path / "w.json"
    for k in range(8):
        WITNESSES.save(path, "test", attrs.evolve(witness, first=[k]))
    assert [each.first for each in WITNESSES.load(path)] == [[7], [6], [5], [4], [3]]


def test_tests_whose_names_look_alike_get_their_own_files(tmp_path):
    names = [
        "a.py::t[../x]",
        "a.py::t[..-x]",
        "a.py::T[../x]",
        "b.py::t[../x]",
        "a.py::" + "t" * 999,
    ]
    files = [WITNESSES.file_of(tmp_path, name) for name in names]
    assert len({file.name.lower() for file in files}) == len(names)
    assert all(file.parent == tmp_path and len(file.name) < 100 for file in files)

"""Every recipe of docs/libraries.md is short, and is run by a test that cannot skip unnoticed."""

import pytest

from tests.libraries.recipes import RECIPES
from tests.project.test_docs import ROOT


@pytest.mark.parametrize("file", RECIPES)
def test_a_recipe_is_short_and_has_a_test(file):
    assert len(RECIPES[file].splitlines()) <= 20
    tests = (path.read_text(encoding="utf-8") for path in (ROOT / "tests").rglob("test_*.py"))
    assert any(f'"{file}"' in text and "run_recipe(" in text for text in tests)


def test_every_file_of_library_tests_has_an_environment():
    folder = ROOT / "tests/libraries"
    run = {test for pins in folder.glob("*.txt") for test in folder.glob(f"test_{pins.stem}*.py")}
    assert run == set(folder.glob("test_*.py"))


@pytest.mark.parametrize("indent", ["", "def test_it():\n    "])
def test_a_skip_fails_in_a_librarys_own_environment(indent, pytester, monkeypatch):
    pytester.makeconftest((ROOT / "tests/libraries/conftest.py").read_text(encoding="utf-8"))
    pytester.makepyfile(f"import pytest\n{indent}pytest.importorskip('no_such_library')")
    monkeypatch.delenv("FAIL_ON_SKIP", raising=False)
    pytester.runpytest().assert_outcomes(skipped=1)
    monkeypatch.setenv("FAIL_ON_SKIP", "1")
    pytester.runpytest().assert_outcomes(failed=int(bool(indent)), errors=int(not indent))

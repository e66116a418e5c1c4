import re

import pytest

from benchmarks.mutants.__main__ import caught_by
from benchmarks.mutants.auditor import AUDITOR_MUTANTS
from benchmarks.mutants.mutant import ROOT, Copy

MAX_CORE_LINES = 1000


@pytest.mark.parametrize("mutant", AUDITOR_MUTANTS, ids=lambda mutant: mutant.name)
def test_a_fault_still_applies_to_the_source(mutant):
    compile(mutant.applied_to(mutant.file(ROOT).read_text(encoding="utf-8")), mutant.path, "exec")
    assert all((ROOT / file).is_file() for file in mutant.suspects)


def test_the_tests_run_on_the_copy(tmp_path):
    (mutant,) = (m for m in AUDITOR_MUTANTS if m.name == "the sides are swapped")
    assert caught_by(Copy.made_in(tmp_path), mutant)


def test_the_core_is_short_and_the_manual_names_its_files():
    files = list((ROOT / "proofs_checks/dpspec/audit/_core").glob("*.py"))
    assert sum(len(file.read_bytes().splitlines()) for file in files) <= MAX_CORE_LINES
    manual = (ROOT / "docs/auditing.md").read_text(encoding="utf-8")
    assert [file.name for file in files if file.name not in manual] == []
    listed = re.findall(r"`(\w+\.py)`", manual.partition("## Why a verdict can be trusted")[2])
    assert set(listed) == {file.name for file in files}

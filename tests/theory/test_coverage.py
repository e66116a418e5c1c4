import re

import pytest

from dpspec.claims import ledger, verify
from tests.theory import claim_table

CLAIMS = {claim.id: claim for claim in ledger()}


def test_the_table_in_the_docs_is_current():
    written = claim_table.PAGE.read_text(encoding="utf-8")
    assert written == claim_table.current_page(), "Run: python -m tests.theory.claim_table"


def test_each_of_the_papers_47_numbered_statements_has_one_row():
    numbered = r"(?:definition|lemma|claim|proposition|corollary|theorem)-(\d+)"
    numbers = [int(match[1]) for name in CLAIMS if (match := re.fullmatch(numbered, name))]
    assert sorted(numbers) == list(range(1, 48))


def test_exactly_the_errata_are_refuted():
    refuted = {c.id for c in ledger() if c.expected == "refuted" and not c.id.startswith("false-")}
    errata = (claim_table.PAGE.parent / "errata.md").read_text(encoding="utf-8")
    assert refuted == {f"lemma-{n}" for n in re.findall(r"^## Lemma (\d+)$", errata, re.MULTILINE)}


@pytest.mark.parametrize("number", [14, 18, 28, 29, 34, 39])
def test_a_counterexample_is_found_without_the_stored_one(number):
    assert verify(CLAIMS[f"lemma-{number}"], profile="thorough", stored=False).status == "refuted"

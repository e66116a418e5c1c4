import pkgutil

import pytest

from dpspec.claims import ledger, verify


@pytest.mark.parametrize("claim", ledger(), ids=lambda claim: claim.id)
def test_claim_has_its_expected_status(claim):
    result = verify(claim)
    assert result.as_expected, f"{result.note}\n{result.counterexample}\n{result.repeat}"


def test_ids_are_unique_and_the_code_they_name_exists():
    assert len({claim.id for claim in ledger()}) == len(ledger())
    for claim in ledger():
        assert all(pkgutil.resolve_name(name) is not None for name in claim.code), claim.id


def test_every_refuted_lemma_has_a_counterexample_and_a_repair():
    expected = {claim.id: claim.expected for claim in ledger()}
    for claim in ledger():
        if claim.expected == "refuted" and claim.id.removeprefix("lemma-").isdigit():
            assert claim.stored
            assert expected[f"{claim.id}-repaired"] == "holds"

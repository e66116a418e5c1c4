import attrs
import pytest

from dpspec.claims import _ledger, ledger, verify
from dpspec.claims._ledger import proofs
from dpspec.claims._ledger.paper import main_theorem
from dpspec.claims._ledger.proofs import PROOFS
from dpspec.definitions import InputError
from dpspec.dimension._solver import ranks

NAMED = {"known-parities": "T.parities", "lemma-23": "T.lemma_23", "sfat-solver-is-exact": "T.s"}


@pytest.fixture
def rows(monkeypatch):
    monkeypatch.setattr(_ledger, "PROOFS", NAMED)
    ledger.cache_clear()
    yield {claim.id: claim for claim in ledger()}
    ledger.cache_clear()


def test_each_proof_belongs_to_a_row():
    assert {claim.id: claim.proof for claim in ledger() if claim.proof} == PROOFS


def test_each_limit_belongs_to_a_theorem_that_a_row_names():
    assert set(proofs._LIMITS) <= {theorem.split(".")[-1] for theorem in PROOFS.values()}


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("lemma-10", "caveat: The proof is for finite classes"),
        ("lemma-35", "is reached. The proof is for finite classes, and for the one choice"),
        ("exponential-learner-private", "samples by rejection"),
        ("sparse-selection-private", "weights as given"),
    ],
)
def test_a_row_says_what_its_theorem_leaves_out(cli, row, words):
    assert words in cli("verify", row, "--list").out


def test_a_theorem_that_no_test_can_reach_is_not_called_tested(cli):
    line = cli("verify", "theorem-1-finite").out.splitlines()[0]
    assert line.split() == ["cited", "theorem-1-finite", "proved"]


def test_uniform_convergence_is_refuted_at_a_margin_that_is_too_small(monkeypatch):
    monkeypatch.setattr(
        main_theorem, "_SCHEDULE", attrs.evolve(main_theorem._SCHEDULE, step="1/10")
    )
    (row,) = (claim for claim in ledger() if claim.id == "uniform-convergence")
    assert verify(row).status == "refuted"


def test_proved_is_shown_beside_tested(cli, rows, tmp_path):
    assert "tested, proved\n" in cli("verify", "known-parities").out
    assert "tested, counterexample proved\n" in cli("verify", "lemma-23").out
    assert "proved" not in cli("verify", "known-intervals").out
    assert "proved in Lean: T.parities" in cli("verify", "known-parities", "--list").out
    files = [tmp_path / "r.xml", tmp_path / "r.html"]
    cli("verify", "known-parities", "--junit", files[0], "--html", files[1])
    for text in (file.read_text(encoding="utf-8") for file in files):
        assert "Proved in Lean." in text
        assert "Lean theorem: T.parities" in text


@pytest.mark.parametrize("options", [[], ["--list"]])
def test_the_json_names_the_theorem(cli, rows, options):
    found = cli("verify", "lemma-23", "known-intervals", "--json", *options).json["claims"]
    assert [(row["proof"], row["proved"]) for row in found] == [("T.lemma_23", True), (None, False)]


def test_a_copy_of_a_row_is_not_proved(rows):
    assert verify(rows["lemma-23"]).proved
    assert not verify(attrs.evolve(rows["lemma-23"], statement="Something else.")).proved
    with pytest.raises(InputError, match="theorem's name"):
        attrs.evolve(rows["lemma-23"], proof=True)


def test_a_row_whose_test_disagrees_is_not_proved(rows, monkeypatch):
    monkeypatch.setattr(ranks, "separated", lambda low, high, gap: high - low > gap)
    assert not verify(rows["sfat-solver-is-exact"]).proved

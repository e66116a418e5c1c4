import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import strategies as st

from dpspec.claims import Claim, Effort, Outcome, verify
from dpspec.definitions import InputError
from dpspec.dimension._solver import ranks
from dpspec.mechanisms import Geometric


def claim(check, **rest):
    usual = {"generated": st.integers(0, 1000)}
    return Claim(id="c", statement="s", source="here", check=check, **(usual | rest))


def test_a_counterexample_is_shrunk():
    result = verify(claim(lambda n: Outcome(n < 37, note=f"{n} is large")))
    assert (result.status, result.counterexample, result.note) == ("refuted", "37", "37 is large")
    assert not result.as_expected


def test_a_claim_that_holds_for_free_fails():
    result = verify(claim(lambda n: Outcome(True, nontrivial=n == 0)))
    assert (result.status, result.nontrivial, result.as_expected) == ("open", 1, False)
    effort = Effort(generated=20, nontrivial=1, tagged={"rare": 1})
    assert "'rare'" in verify(claim(lambda n: Outcome(True), quick=effort)).note


@pytest.mark.parametrize("shape", [int, lambda n: [n]], ids=["hashable", "unhashable"])
def test_a_repeated_case_counts_once(shape):
    two_cases = st.integers(0, 1000).map(lambda n: shape(n % 2))
    result = verify(claim(lambda case: Outcome(True), generated=two_cases))
    assert (result.status, result.cases, result.nontrivial) == ("open", 2, 2)


def test_only_measurements_are_kept_from_cases_that_hold():
    noted = claim(lambda n: Outcome(True, note=f"{n}.", measured=n < 2), listed=lambda _: range(9))
    assert verify(noted).note == "0. 1."


def test_a_caveat_is_shown_with_its_row(cli, tmp_path):
    run = cli("verify", "theorem-r-count", "--html", tmp_path / "r.html")
    assert "caveat: Only for d = 1" in run.out
    assert "Caveat: Only for d = 1" in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_a_check_that_raises_refutes_nothing():
    result = verify(claim(lambda n: 1 // 0, expected="refuted"))
    assert (result.status, result.as_expected) == ("open", False)
    assert "ZeroDivisionError" in result.note


def test_stored_counterexamples_can_be_switched_off():
    stored = claim(lambda n: Outcome(n >= 0), stored=[-1])
    assert verify(stored).status == "refuted"
    assert verify(stored, stored=False).status == "holds"


def test_a_claim_needs_a_check_or_a_reason():
    for expected in ("holds", "cited"):
        with pytest.raises(InputError):
            claim(None, expected=expected)


def test_a_strict_margin_in_sfat_fails_the_command(cli, monkeypatch):
    assert cli("verify", "sfat-solver-is-exact").status == 0
    monkeypatch.setattr(ranks, "separated", lambda low, high, gap: high - low > gap)
    run = cli("verify", "sfat-solver-is-exact")
    assert run.status == 1
    assert "counterexample: (H = " in run.out


@pytest.mark.parametrize("name", ["geometric-private", "geometric-audited"])
def test_too_little_noise_fails_the_command(cli, monkeypatch, name):
    sample = Geometric.sample

    def too_sharp(self, value, coins):
        return sample(Geometric(self.base**2, low=self.low, high=self.high), value, coins)

    monkeypatch.setattr(Geometric, "sample", too_sharp)
    run = cli("verify", name, "--json")
    assert (run.status, run.json["claims"][0]["status"]) == (1, "refuted")


def test_the_printed_command_repeats_a_refutation_in_a_new_process(cli):
    rows = cli(
        "verify", "false-floats-*", "false-sfat-*", "false-union-*", "--seed", 5, "--json"
    ).json["claims"]
    assert [row["status"] for row in rows] == ["refuted"] * 3
    command = [sys.executable, "-m", "dpspec.cli", *shlex.split(rows[-1]["repeat"])[1:], "--json"]
    (again,) = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["claims"]
    assert again | {"seconds": 0} == rows[-1] | {"seconds": 0}


def test_the_stored_format_is_still_written(cli):
    stored = json.loads((Path(__file__).parents[1] / "formats/verify-1.json").read_text())
    written = cli("verify", "lemma-23", "--json").json
    assert written.keys() >= stored.keys()
    assert written["claims"][0].keys() >= stored["claims"][0].keys()


def test_an_unknown_claim_gets_a_suggestion(cli):
    run = cli("verify", "lema-23")
    assert run.status == 2
    assert "Did you mean 'lemma-23'?" in run.err


def test_a_check_that_returns_no_outcome_is_told_so():
    result = verify(claim(lambda number: number >= 0))
    assert result.status == "open"
    assert "Return Outcome(holds)" in result.note
    with pytest.raises(InputError, match="is not a Claim"):
        verify("lemma-23")

"""What a report says of a certificate, and what a certificate does to the verdict."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import strategies as st

from dpspec.audit import datasets
from dpspec.definitions import InputError
from dpspec.trace import Report, assert_traced, trace
from dpspec.trace._certifying import certificate
from dpspec.trace._certifying.influence import Influence
from tests.certifying.releases import PEOPLE, ROWS, WARDS, by_ward, noisy
from tests.reports.schemas import validate

SALES = Path(__file__).parents[2] / "examples" / "sales"


def capped_costs(df):
    kept = df.groupby("who").head(3)
    return float(kept.cost.clip(0, 200).sum()) + np.random.laplace(scale=600)


def no_rule(df):
    return noisy(df.age.apply(lambda age: min(abs(age), 1)).sum(), 1)


def overlap_that_no_search_finds(df):
    is_rare = df.age * 31 == 31 * 7919 * int("7907")
    return noisy(len(df), 1), noisy(is_rare.sum(), 1)


@pytest.fixture(scope="module")
def passed():
    return assert_traced(capped_costs, PEOPLE, epsilon=1, certified=True, seed=0)


def test_the_text_gives_each_steps_derivation_and_the_assumptions(passed):
    line, text = capped_costs.__code__.co_firstlineno, str(passed)
    assert "certified: epsilon = 1 for every table" in text
    assert (
        f"at most 3 rows for each who, line {line + 1}; clipped to 0..200, line {line + 2}; so the "
        "total moves by 600"
    ) in text
    assert "who has at most 8 rows" in text
    assert "other than the" not in text


def test_a_certified_trace_is_brief(passed):
    assert 0 < passed.pairs < 40


def test_a_certificate_survives_json(passed):
    assert Report.from_json(json.loads(json.dumps(passed.to_json()))) == passed


def test_a_refusal_is_no_failure_unless_a_certificate_is_required():
    report = assert_traced(no_rule, ROWS, epsilon=1, seed=0)
    assert report.certified is None
    assert f"test_reports.py:{no_rule.__code__.co_firstlineno + 1}: " in report.not_certified
    assert f"not certified: {report.not_certified}" in str(report)
    with pytest.raises(AssertionError, match=r"certificate is required.*test_reports\.py"):
        assert_traced(no_rule, ROWS, epsilon=1, seed=0, certified=True)


def test_a_bound_above_the_claim_is_shown_and_does_not_meet_a_requirement():
    report = trace(overlap_that_no_search_finds, ROWS, epsilon=1, seed=0)
    assert (report.verdict, report.certified) == ("within-claim", 2)
    assert not report.certificate.meets_claim
    assert "which does not show the claim" in str(report)
    assert "other than the" in str(report)
    required = trace(overlap_that_no_search_finds, ROWS, epsilon=1, seed=0, certified=True)
    assert required.verdict == "could-not-trace"


def test_an_overspent_release_gets_its_bound_too():
    report = trace(capped_costs, PEOPLE, epsilon=0.9, seed=0, confirm=False)
    assert (report.verdict, report.certified) == ("overspent", 1)


def test_a_claim_in_rho_is_certified():
    def release(df):
        return len(df) + np.random.default_rng().normal(scale=2)

    assert_traced(release, ROWS, rho=1 / 8, certified=True, seed=0)
    assert not trace(release, ROWS, rho=0.12, seed=0, confirm=False).certificate.meets_claim


def test_other_domains_have_no_certificate():
    def release(records):
        return noisy(len(records), 1)

    domain = datasets(st.booleans(), relation="add-remove")
    assert "certified" not in str(assert_traced(release, domain, epsilon=1, seed=0))
    assert trace(release, domain, epsilon=1, seed=0, certified=True).verdict == "could-not-trace"


@pytest.mark.parametrize("epsilon", [0.6, 1])
def test_a_measured_loss_above_the_bound_is_a_bug_in_dpspec(monkeypatch, epsilon):
    true_loss = certificate._loss
    monkeypatch.setattr(certificate, "_loss", lambda *given: true_loss(*given) / 2)
    report = trace(capped_costs, PEOPLE, epsilon=epsilon, seed=0)
    assert (report.verdict, report.certified) == ("could-not-trace", None)
    assert "bug in dpspec" in report.cause


@pytest.mark.parametrize("step", ["maximum", "threshold"])
def test_real_pairs_stop_a_wrong_certificate_beside_a_step_that_cannot_be_followed(
    monkeypatch, step
):
    def release(df):
        if step == "maximum":
            return (by_ward(df) + np.random.gumbel(size=len(WARDS))).idxmax(), len(df)
        counts = df.groupby("ward").size()
        counts = counts + np.random.laplace(size=len(counts))
        return counts[counts > 20], len(df)

    monkeypatch.setattr(Influence, "stand_ins_in", lambda *_: [])
    report = trace(release, ROWS, epsilon=1.01, delta=1e-6, seed=0, confirm=False)
    assert (report.verdict, report.not_certified) == ("uncovered", "The trace found a leak.")


def test_certified_must_be_true_or_false():
    with pytest.raises(InputError, match="certified"):
        trace(capped_costs, PEOPLE, epsilon=1, certified="yes")


def test_an_audit_file_can_require_a_certificate(cli, tmp_path):
    path = shutil.copytree(SALES, tmp_path / "sales") / "audits.toml"
    path.write_text(path.read_text().replace("epsilon = 1.0", "epsilon = 1.0\ncertified = true"))
    run = cli("trace", path, "--json", "--html", tmp_path / "page.html")
    validate(run.json)
    assert (run.status, run.json["traces"][0]["certified"]) == (0, pytest.approx(0.95))
    assert "clipped to 0..200, line 37" in (tmp_path / "page.html").read_text()

    code = path.with_name("release.py")
    code.write_text(code.read_text().replace(".fillna(0)", ".fillna(0).apply(float)"))
    run = cli("trace", path)
    assert run.status == 2
    assert "a certificate is required" in run.out and "release.py:37" in run.out

"""`public_size=True`: zero-out neighbours."""

import math
import random

import numpy as np
import pytest
from hypothesis import strategies as st

from dpspec.audit import datasets, pairs, people, tables, vectors
from dpspec.definitions import InputError
from dpspec.trace import assert_traced, poisson_sample
from dpspec.trace._core.accounting.accountant import epsilon_above
from dpspec.trace._core.accounting.costs import Gaussian, Sampled
from tests.trace.tracing import searched, traced

rng = np.random.default_rng()

RATE = 0.25
AMPLIFIED = math.log1p(RATE * math.expm1(1))
SMALL = datasets(st.floats(-2, 2), relation="add-remove", min_size=1, max_size=5)


@pytest.fixture(autouse=True)
def little_work(monkeypatch):
    monkeypatch.setattr("dpspec.trace._search.plan._PATHS_PER_NAMED_PAIR", 4)
    monkeypatch.setattr("dpspec.trace._search.work._MAX_PAIRS", 60)


def replaced(mechanism, old=-1.0, new=1.0, **options):
    pair = tuple([0.5, value, 0.25, -0.5] for value in (old, new))
    return traced(mechanism, pair, public_size=True, **options)


def mean(data, low=0):
    return np.clip(data, low, 1).sum() / len(data) + rng.laplace(scale=1 / len(data))


def test_a_mean_needs_the_option_and_the_advice_names_it():
    [finding, *_] = searched(mean, SMALL).findings
    assert finding.kind == "scale-differs" and "public_size=True" in finding.advice
    report = assert_traced(mean, SMALL, epsilon=1, public_size=True, seed=0)
    assert report.epsilon == pytest.approx(1) and "zero-out" in report.relation
    assert any("number of records is public" in each for each in report.assumed)
    assert SMALL.relation == "add-remove"


def test_a_step_without_a_sample_is_charged_the_replacement_and_can_be_confirmed():
    report = searched(lambda d: mean(d, -1), SMALL, epsilon=0.5, public_size=True, confirm=True)
    assert (report.verdict, report.epsilon) == ("overspent", pytest.approx(2))
    assert report.confirmation.relation == "replace"


BATCHES = {
    "ours": lambda d, rate: poisson_sample(d, rate),
    "the complement": lambda d, rate: np.array(d)[rng.random(len(d)) >= 1 - rate],
    "a coin each": lambda d, rate: [x for x in d if random.random() < rate],
}


@pytest.mark.parametrize("name", BATCHES)
@pytest.mark.parametrize(("old", "new"), [(-1.0, 1.0), (0.0, 1.0), (1.0, 0.0), (0.9, 1.0)])
def test_either_record_is_measured_against_its_absence(name, old, new):
    report = replaced(lambda d: sum(BATCHES[name](d, 1 / len(d))) + rng.laplace(), old, new)
    assert (report.verdict, report.epsilon) == ("within-claim", pytest.approx(AMPLIFIED))


def test_a_record_is_left_out_even_at_rate_1():
    assert replaced(lambda d: sum(poisson_sample(d, 1.0)) + rng.laplace()).epsilon == pytest.approx(
        1
    )


def test_steps_inside_and_outside_a_sample_compose():
    def release(data):
        return sum(poisson_sample(data, RATE)) + rng.laplace(), sum(data) + rng.laplace(scale=4)

    assert replaced(release).epsilon == pytest.approx(AMPLIFIED + 0.5)


def descent(data, batches=poisson_sample, rounds=4, divisor=None):
    weights = np.zeros(2)
    for _ in range(rounds):
        batch = np.reshape(batches(data, RATE), (-1, 1))
        gradients = 9 * batch * [1, 2] - weights / 99
        gradients /= np.maximum(1, np.linalg.norm(gradients, axis=1, keepdims=True))
        total = gradients.sum(axis=0) + rng.normal(0, 2, 2)
        weights += total / (divisor(batch) if divisor else RATE * len(data))
    return weights


@pytest.mark.parametrize(
    ("options", "verdict"),
    [
        ({}, "within-claim"),
        ({"rounds": 5}, "overspent"),
        ({"batches": lambda d, _: d[:2], "rounds": 1}, "overspent"),
        ({"divisor": lambda batch: len(batch) + 1}, "uncovered"),
    ],
    ids=["correct", "a round more", "fixed batches", "the batch's own size"],
)
def test_descent_meets_the_usual_accountants_claim_only_if_it_is_right(options, verdict):
    claim = {"epsilon": epsilon_above([Sampled(RATE, (Gaussian(0.5),))] * 4, 1e-5), "delta": 1e-5}
    assert replaced(lambda d: descent(d, **options), **claim).verdict == verdict


def test_a_split_of_the_data_is_no_sample():
    def release(data):
        mask, values = rng.random(len(data)) < 0.5, np.array(data)
        return [(values[m].sum() + rng.laplace(scale=2), int(m.sum())) for m in (mask, ~mask)]

    report = replaced(release)
    assert (report.verdict, report.epsilon) == ("within-claim", pytest.approx(1))


def test_no_audit_confirms_a_sampled_pair_under_replacement():
    report = replaced(
        lambda d: sum(poisson_sample(d, RATE)) + rng.laplace(), epsilon=0.35, confirm=True
    )
    assert (report.verdict, report.confirmation) == ("overspent", None)


def test_people_are_counted_and_their_rows_are_not():
    def release(rows, count):
        totals = {}
        for person, value in rows:
            totals[person] = totals.get(person, 0) + value
        return (sum(min(total, 1) for total in totals.values()) + rng.laplace()) / count(rows)

    domain = people(st.floats(0, 1), max_records=3, min_size=1, max_size=4)
    report = searched(lambda d: release(d, lambda d: len(dict(d))), domain, public_size=True)
    assert report.verdict == "within-claim" and "not that of their rows" in report.assumed[-1]
    assert searched(lambda d: release(d, len), domain, public_size=True).verdict == "uncovered"


def test_a_certificate_for_replacement_is_kept_only_without_a_sample():
    def whole(table):
        return table.x.clip(9, 10).sum() + rng.laplace()

    def sampled(table):
        return (table.x.clip(9, 10) * (rng.random(len(table)) < 0.5)).sum() + rng.laplace()

    domain = tables({"x": st.floats(9, 10)}, relation="add-remove", max_size=4)
    assert searched(whole, domain, epsilon=10, public_size=True).certified is not None
    report = searched(sampled, domain, epsilon=10, public_size=True)
    assert report.certified is None and "public_size" in report.not_certified
    assert report.epsilon == pytest.approx(math.log1p(math.expm1(10) / 2))


def test_a_saved_pair_of_two_sizes_is_skipped():
    report = searched(mean, SMALL, public_size=True, witnesses=[([0.0], [0.0, 0.0])])
    assert report.verdict == "within-claim" and "saved pair was skipped" in report.warnings[-1]


@pytest.mark.parametrize(
    ("domain", "option", "words"),
    [
        (pairs([([0], [0, 1])]), True, "1 and 2 records"),
        (vectors(length=3), True, "Leave the option out"),
        (SMALL, "yes", "public_size"),
    ],
)
def test_what_cannot_have_a_public_size_is_refused(domain, option, words):
    with pytest.raises(InputError, match=words):
        searched(mean, domain, public_size=option)


def test_an_audit_file_is_traced_with_the_option_and_not_audited(tmp_path, cli):
    (tmp_path / "mean.py").write_text(
        "import numpy as np\n"
        "def mean(d): return np.mean(d) + np.random.default_rng().laplace(scale=1 / len(d))\n"
    )
    (tmp_path / "audits.toml").write_text(
        '[[audit]]\nmechanism = "mean.py:mean"\nepsilon = 1\nrelation = "add-remove"\nseed = 0\n'
        'records = { type = "float", min = 0, max = 1 }\nmin_size = 1\nmax_size = 3\n'
        "public_size = true\n"
    )
    result = cli("trace", tmp_path / "audits.toml", "--json")
    assert result.status == 0 and "zero-out" in result.json["traces"][0]["relation"]
    result = cli("audit", tmp_path / "audits.toml")
    assert result.status == 2 and "An audit cannot leave a record out" in result.out


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("epochs", "keeps_loader", "verdict"),
    [(1, False, "within-claim"), (2, False, "overspent"), (1, True, "overspent")],
    ids=["correct", "an epoch more", "the original loader"],
)
def test_opacus_with_its_defaults(epochs, keeps_loader, verdict):
    torch, opacus = pytest.importorskip("torch"), pytest.importorskip("opacus")
    torch.set_num_threads(1)

    def train(data):
        dataset = torch.utils.data.TensorDataset(torch.tensor(data)[:, None])
        model, plain = torch.nn.Linear(1, 1, bias=False), torch.utils.data.DataLoader(dataset, 2)
        model, optimizer, loader = opacus.PrivacyEngine(accountant="rdp").make_private_with_epsilon(
            module=model,
            optimizer=torch.optim.SGD(model.parameters(), lr=0.1),
            data_loader=plain,
            target_epsilon=2,
            target_delta=1e-5,
            epochs=1,
            max_grad_norm=0.5,
        )
        for _ in range(epochs):
            for (batch,) in plain if keeps_loader else loader:
                optimizer.zero_grad()
                model(batch).mean().backward()
                optimizer.step()
        return model.state_dict()

    assert replaced(train, epsilon=2, delta=1e-5).verdict == verdict

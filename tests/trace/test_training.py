"""DP-SGD with real torch and Opacus."""

import math
import pickle
import subprocess
import sys

import numpy as np
import pytest

from dpspec.trace import poisson_sample
from tests.trace.tracing import source_at, traced

torch = pytest.importorskip("torch")
opacus = pytest.importorskip("opacus")

from opacus.utils.batch_memory_manager import BatchMemoryManager  # noqa: E402
from torch import nn  # noqa: E402

from benchmarks.training import planted  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore")

SHARED = [((0.5, -1.0), 1), ((-2.0, 0.3), 0), ((1.0, 1.0), 0)]
PAIR = (SHARED, [SHARED[0], ((90.0, -90.0), 0), *SHARED[1:]])
UNSEEDED = torch.Generator()
NOISE, CLIP, RATE, DELTA = 4.0, 0.5, 0.5, 1e-5


@pytest.fixture(autouse=True)
def few_paths(monkeypatch):
    monkeypatch.setattr("dpspec.trace._search.plan._PATHS_PER_NAMED_PAIR", 4)
    torch.set_num_threads(1)


def accounted(steps=2):
    accountant = opacus.accountants.PRVAccountant()
    accountant.history = [(NOISE, RATE, steps)]
    return accountant.get_epsilon(DELTA)


def total(data):
    return torch.tensor([sum(data), 0.0])


def accumulated(data):
    noise = torch.zeros(2)
    for _ in range(4):
        noise += torch.randn(2)
    return total(data) + noise


def split(data):
    first, second = torch.randn(4).mul_(2).split(2)
    return total(data).add_(second), first + 1


@pytest.mark.parametrize(
    "mechanism",
    [
        lambda d: total(d) + 2 * torch.randn(2),
        lambda d: total(d) - torch.randn_like(total(d)) / 0.5,
        lambda d: total(d).add_(torch.randn(2), alpha=2),
        lambda d: torch.normal(total(d), 2.0),
        lambda d: total(d) + torch.empty(2).normal_(std=2),
        lambda d: total(d) + torch.normal(0, 2, (1, 2)).to("cpu").view(2).double(),
        lambda d: (
            total(d) + torch.randn(2, generator=torch.Generator().manual_seed(torch.seed())) * 2
        ),
        lambda d: torch.distributions.Normal(total(d), 2).sample(),
        lambda d: torch.distributions.Normal(total(d), 2).rsample(),
        lambda d: total(d) + torch.from_numpy(np.random.normal(0, 2, 2)),
        lambda d: total(d) + torch.tensor(np.random.normal(0, 2, 2), dtype=torch.float32),
        lambda d: total(d) + np.random.normal(0, 2, 2),
        lambda d: total(d).numpy() + (2 * torch.randn(2)).numpy(),
        lambda d: sum(d) + 2 * torch.randn(1).item(),
        accumulated,
        split,
    ],
)
def test_torchs_gaussian_noise_is_followed(mechanism):
    report = traced(mechanism, mu=0.5)
    assert (report.verdict, report.spent) == ("within-claim", pytest.approx(0.5, rel=1e-5))


@pytest.mark.parametrize(
    ("mechanism", "loss"),
    [
        (lambda d: torch.distributions.Laplace(total(d), 2).sample(), 0.5),
        (lambda d: total(d) + torch.distributions.Laplace(0, 2).sample((2,)), 0.5),
        (lambda d: torch.multinomial(torch.tensor([len(d), 1.0]), 1), math.log(4 / 3)),
        (lambda d: torch.bernoulli(torch.tensor(len(d) / 10)), math.log(3 / 2)),
    ],
)
def test_torchs_laplace_noise_and_choices_are_followed(mechanism, loss):
    assert traced(mechanism).epsilon == pytest.approx(loss, rel=1e-5)


def reseeded(data):
    torch.manual_seed(0)
    return total(data) + torch.randn(2)


@pytest.mark.parametrize(
    ("mechanism", "kind"),
    [
        (reseeded, "noise-repeats"),
        (lambda d: total(d) + torch.randn(()), "noise-reused"),
        (lambda d: total(d) + torch.randn(2).clamp_(-5, 5), "noise-reused"),
        (lambda d: total(d) + torch.rand(2), "output-differs"),
    ],
)
def test_misused_torch_noise_is_uncovered(mechanism, kind):
    assert traced(mechanism, mu=100).findings[0].kind == kind


@pytest.mark.parametrize(
    "release",
    [
        lambda d: torch.cat([total(d) + torch.randn(2), total(d)])[:2],
        lambda d: (total(d) * torch.ones(2, requires_grad=True)) + torch.randn(2),
        lambda d: total(d) + torch.randn(2, generator=UNSEEDED),
    ],
    ids=["the memory behind a view", "a graph", "a generator's default seed"],
)
def test_what_torch_keeps_out_of_sight_counts(release):
    assert traced(release, mu=1).verdict == "uncovered"


def test_torch_is_put_back():
    def state():
        return pickle.dumps(torch.get_rng_state().numpy()), torch.from_numpy

    before = state()
    traced(reseeded, mu=1)
    assert state() == before
    assert not torch.overrides._get_current_function_mode_stack()


def test_a_trace_does_not_import_torch():
    code = (
        "import sys; from dpspec.audit import pairs; from dpspec.trace import trace\n"
        "trace(len, pairs([([], [0])]), epsilon=1, confirm=False)\n"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def tensors_of(data):
    return torch.tensor([x for x, _ in data]), torch.tensor([y for _, y in data])


def network(*middle):
    return nn.Sequential(nn.Linear(2, 8), *middle, nn.Linear(8, 2))


def train(data, model=None, chunk=None, divisor=8, max_grad_norm=CLIP, **options):
    dataset, model = torch.utils.data.TensorDataset(*tensors_of(data)), model or network()
    loss = nn.CrossEntropyLoss()
    is_ghost = options.get("grad_sample_mode") == "ghost"
    model, optimizer, *ghost_loss, loader = opacus.PrivacyEngine().make_private(
        module=model,
        optimizer=torch.optim.Adam(model.parameters()),
        data_loader=opacus.data_loader.DPDataLoader(dataset, sample_rate=RATE),
        noise_multiplier=NOISE,
        max_grad_norm=max_grad_norm,
        **options | ({"criterion": loss} if is_ghost else {}),
    )
    if divisor:
        optimizer.expected_batch_size = divisor
    chunks = {"max_physical_batch_size": chunk or len(data), "optimizer": optimizer}
    with BatchMemoryManager(data_loader=loader, **chunks) as batches:
        for x, y in batches:
            optimizer.zero_grad()
            (ghost_loss or [loss])[0](model(x), y).backward()
            optimizer.step()
    return model.state_dict()


def by_hand(data):
    model = network()
    for _ in range(2):
        sums = [torch.zeros_like(weights) for weights in model.parameters()]
        for x, y in poisson_sample(data, RATE):
            loss = nn.functional.cross_entropy(model(torch.tensor(x)), torch.tensor(y))
            gradient = torch.autograd.grad(loss, list(model.parameters()))
            norm = nn.utils.parameters_to_vector(gradient).norm()
            for summed, part in zip(sums, gradient, strict=True):
                summed += part / max(1, norm / CLIP)
        with torch.no_grad():
            for weights, summed in zip(model.parameters(), sums, strict=True):
                weights -= (summed + NOISE * CLIP * torch.randn_like(summed)) / 80
    return model.state_dict()


def in_numpy(data):
    rng, (x, y) = np.random.default_rng(), (part.numpy() for part in tensors_of(data))
    weights, bias = rng.normal(size=2) / 100, rng.normal() / 100
    for _ in range(2):
        batch = rng.random(len(x)) < RATE
        gradients = (np.tanh(x[batch] @ weights + bias) - y[batch])[:, None] * x[batch]
        gradients /= np.maximum(1, np.linalg.norm(gradients, axis=1, keepdims=True) / CLIP)
        weights -= (gradients.sum(axis=0) + rng.normal(0, NOISE * CLIP, 2)) / 80
    return weights


# Long enough that the added record is clipped on some path, whichever way the weights fall.
CORRECT = {
    "hooks": train,
    "ghost": lambda d: train(d, grad_sample_mode="ghost"),
    "per layer": lambda d: train(d, clipping="per_layer", max_grad_norm=[CLIP / 2] * 4),
    "in chunks": lambda d: train(d, chunk=1),
    "ghost in chunks": lambda d: train(d, chunk=2, grad_sample_mode="ghost"),
    "dropout": lambda d: train(d, network(nn.Dropout(0.3)), chunk=2),
    "by hand": by_hand,
    "in numpy": in_numpy,
}


@pytest.mark.parametrize("name", CORRECT)
def test_correct_training_is_within_the_accountants_claim(name):
    report = traced(CORRECT[name], PAIR, epsilon=accounted(), delta=DELTA)
    assert report.verdict == "within-claim", str(report)
    assert report.epsilon > (0.8 if name == "per layer" else 0.97) * accounted()
    assert {step.rate for step in report.steps if step.loss} == {RATE}


def test_a_divisor_from_the_data_is_named_and_the_rest_is_reported():
    report = traced(lambda d: train(d, divisor=None), PAIR, epsilon=accounted(), delta=DELTA)
    [finding] = report.findings
    assert (report.verdict, finding.kind) == ("uncovered", "divisor-differs")
    assert "make_private" in source_at(finding) and "expected_batch_size = " in finding.advice
    assert "within the claim" in report.notes[0]


def test_a_raw_gradient_on_a_released_parameter_is_uncovered():
    def parameters(data):
        model = network()
        train(data, model)
        return list(model.parameters())

    report = traced(parameters, PAIR, epsilon=10, delta=DELTA)
    assert report.verdict == "uncovered" and "grad" in report.findings[0].message


def test_a_buffer_that_remembers_the_data_is_uncovered():
    class Remembering(nn.Module):
        def __init__(self):
            super().__init__()
            self.register_buffer("largest", torch.zeros(()))

        def forward(self, x):
            self.largest = torch.cat([self.largest[None], x.detach().ravel()]).max()
            return x

    report = traced(lambda d: train(d, network(Remembering())), PAIR, epsilon=10, delta=DELTA)
    assert "largest" in report.findings[0].message


@pytest.mark.parametrize("mistake", planted.MISTAKES)
def test_a_planted_mistake_is_caught_and_named(mistake):
    case = planted.MISTAKES[mistake]
    shared = [((0.0, 0.0), 0)] * 5
    pair = (shared, [((90.0, -90.0), 0), *shared])
    report = traced(case.train, pair, epsilon=case.accounted(), delta=DELTA)
    assert report.verdict in ("overspent", "uncovered")
    assert [name for name, each in planted.MISTAKES.items() if each.words in str(report)] == [
        mistake
    ]


@pytest.mark.parametrize(
    "release",
    [
        lambda x: torch.poisson(torch.tensor([x * 1e-9])),
        lambda x: torch.empty(2).geometric_(1 - (1 + x) * 1e-9),
        lambda x: torch.empty(2).bernoulli_(x * 1e-9),
        lambda x: torch.empty(2).exponential_(1 + x) > 200,
        lambda x: torch.randint(10**9 + x, (2,)) == 10**9,
    ],
)
def test_a_parameter_of_a_sampler_that_depends_on_the_data_is_uncovered(release):
    def verdict(parameter):
        return traced(lambda d: (d[0] + torch.randn(1), release(parameter(d))), ([0], [1]), mu=1)

    assert verdict(lambda data: data[0]).findings[0].kind == "scale-differs"
    assert verdict(lambda data: 1).verdict == "within-claim"

"""Noise and sampling count only if nobody can know their seed."""

import base64
import random
import secrets
import time
import uuid

import numpy as np
import pandas as pd
import pytest

from dpspec.adapters._random.generators import recovered_seed
from tests.trace.tracing import imported, traced

HEAD = "import hashlib, os, random, secrets, time\nimport numpy as np\n"
LONG = 0x8C3C010CB4754C905776BDAC5EE7501F
HELPER = "def set_seed(seed=None):\n    if seed is not None:\n        np.random.seed(seed)\n"
HOLDER = (
    "class Holder:\n    def __init__(self, seed=None):\n        self.rng = random.Random(seed)\n"
)
BY_NAME = """
import functools
@functools.cache
def rng_for(job):
    return np.random.default_rng(int(hashlib.sha256(job.encode()).hexdigest(), 16))
"""
LAZY = """
IS_SEEDED = False
def seed_once():
    global IS_SEEDED
    if not IS_SEEDED:
        np.random.seed(0)
        IS_SEEDED = True
"""
NUMPY, GLOBAL, PYTHON = "rng.laplace()", "np.random.laplace()", "rng.gauss(0, 9)"
MD5 = "int(hashlib.md5(b'report').hexdigest(), 16)"


@pytest.fixture(autouse=True)
def _unseeded_afterwards():
    yield
    random.seed()
    np.random.seed()


def module(setup, noise):
    return f"{HEAD}{setup}\ndef release(data):\n    return len(data) + {noise}\n"


@pytest.mark.parametrize(
    ("setup", "noise"),
    [
        ("rng = np.random.default_rng(42)", NUMPY),
        (f"SEED = {LONG}\nrng = np.random.default_rng(SEED)", NUMPY),
        (f"rng = np.random.default_rng({MD5})", NUMPY),
        (f"rng = np.random.Generator(np.random.PCG64({MD5}).jumped())", NUMPY),
        ("rng = np.random.default_rng(np.random.SeedSequence(7).spawn(2)[1])", NUMPY),
        ("rng = np.random.default_rng(time.time_ns())", NUMPY),
        ("rng = np.random.default_rng(secrets.randbits(32))", NUMPY),
        ("rng = np.random.RandomState(0)", NUMPY),
        (
            "rng = np.random.default_rng()\nrng.bit_generator.state = np.random.PCG64(1).state",
            NUMPY,
        ),
        (BY_NAME, "rng_for('report').laplace()"),
        (LAZY, "(seed_once() or np.random.laplace())"),
        ("np.random.seed(secrets.randbits(32))", GLOBAL),
        ("SETTINGS = {'seed': 3}\nnp.random.seed(SETTINGS['seed'])", GLOBAL),
        ("np.random.seed(0)", GLOBAL),
        (f"{HELPER}set_seed(3)", GLOBAL),
        ("import settings", GLOBAL),
        ("for seeder in (random.seed, np.random.seed):\n    seeder(5)", GLOBAL),
        ("random.seed('fixed')", "random.gauss(0, 9)"),
        ("rng = random.Random(7)", PYTHON),
        ("rng = random.Random()\nrng.seed(7)", PYTHON),
        (f"{HOLDER}rng = Holder(seed=5).rng", PYTHON),
    ],
)
def test_a_generator_that_is_seeded_on_import_is_not_secret(setup, noise):
    settings = "import numpy\nnumpy.random.seed(1)"
    with imported(module(setup, noise), settings=settings) as pipeline:
        report = traced(pipeline.release, epsilon=1, delta=1e-5)
    assert (report.verdict, report.findings[0].kind) == ("uncovered", "noise-repeats")


def test_the_line_that_seeds_is_named():
    with imported(module("np.random.seed(0)", GLOBAL)) as pipeline:
        assert traced(pipeline.release).findings[0].way[0].source == "np.random.seed(0)"


@pytest.mark.parametrize(
    ("setup", "noise"),
    [
        ("rng = np.random.default_rng(secrets.randbits(128))", NUMPY),
        ("SEED = int.from_bytes(os.urandom(16))\nrng = np.random.default_rng(SEED)", NUMPY),
        ("SEED = os.environ.get('NO_SUCH_SEED')\nrng = np.random.default_rng(SEED)", NUMPY),
        ("SETTINGS = {'seed': None}\nnp.random.seed(SETTINGS['seed'])", GLOBAL),
        ("def seed():\n    return None\nrng = np.random.default_rng(seed())", NUMPY),
        ("rng = np.random.default_rng(secrets.randbits(64))", NUMPY),
        ("rng = np.random.RandomState()", NUMPY),
        ("rng = np.random.Generator(np.random.PCG64())", NUMPY),
        ("rng, weights = np.random.default_rng(), np.random.default_rng(0)", NUMPY),
        ("np.random.seed(0)\nrng = np.random.default_rng()", NUMPY),
        ("np.random.seed(0)\nweights = np.random.rand()\nnp.random.seed()", GLOBAL),
        (f"{HELPER}set_seed()", GLOBAL),
        ("if __name__ == '__main__':\n    np.random.seed(0)", GLOBAL),
        ("def test_other():\n    np.random.seed(0)", GLOBAL),
        (f"{HOLDER}rng = Holder().rng", PYTHON),
    ],
)
def test_a_secret_seed_passes_even_under_a_runner_that_seeds(setup, noise):
    with imported(module(setup, noise)) as pipeline:
        np.random.seed(0)
        random.seed(0)
        report = traced(pipeline.release, epsilon=1, delta=1e-5)
    assert report.verdict == "within-claim", str(report)


def seeded_elsewhere(make):
    generator = make()
    draw = getattr(generator, "normal", None) or generator.gauss
    return lambda data: len(data) + draw(0, 9)


def published(data):
    seed = secrets.randbits(128)
    return f"seed {seed}", len(data) + np.random.default_rng(seed).normal(0, 9)


def in_a_row(data):
    seed = secrets.randbits(62) | 2**61
    return seed, len(data) + np.random.default_rng(seed).normal(0, 9)


def in_base_64(data):
    seed = secrets.token_bytes(16)
    return base64.b64encode(seed), len(data) + random.Random(seed).gauss(0, 9)


def by_run_id(data):
    run = uuid.UUID(int=secrets.randbits(128))
    return {"run": str(run), "count": len(data) + np.random.default_rng(run.int).normal(0, 9)}


def from_a_parent(parent):
    return lambda d: len(d) + np.random.default_rng(parent.integers(2**63)).normal(0, 9)


@pytest.mark.parametrize(
    ("mechanism", "words"),
    [
        (seeded_elsewhere(lambda: np.random.default_rng(5)), "short"),
        (seeded_elsewhere(lambda: random.Random(5)), "short"),
        (seeded_elsewhere(lambda: np.random.default_rng(0x9E3779B97F4A7C15F39CC060)), "fixed"),
        (lambda d: len(d) + np.random.default_rng(random.randint(0, 999)).normal(0, 9), "short"),
        (lambda d: len(d) + random.Random(random.getrandbits(32)).gauss(0, 9), "short"),
        (lambda d: len(d) + np.random.default_rng(time.time_ns()).normal(0, 9), "the time"),
        (published, "in the output"),
        (by_run_id, "in the output"),
        (in_base_64, "in the output"),
        (lambda data: pd.DataFrame([in_a_row(data)]), "in the output"),
        (from_a_parent(np.random.default_rng(1)), "fixed"),
    ],
)
def test_a_seed_that_can_be_guessed_is_named(mechanism, words):
    [finding] = traced(mechanism, epsilon=1, delta=1e-5).findings
    assert finding.kind == "noise-repeats" and words in finding.message


def test_a_seed_from_before_the_call_may_not_be_in_the_output():
    seed = secrets.randbits(128) | 2**127
    generator = np.random.default_rng(seed)
    [finding] = traced(lambda data: (f"{seed:x}", len(data) + generator.laplace())).findings
    assert finding.kind == "noise-repeats" and "in the output" in finding.message


def test_a_name_is_no_secret_seed_though_it_is_as_long_as_one():
    setup = "rng = np.random.default_rng(int.from_bytes(b'weekly-report-16'))"
    with imported(module(setup, NUMPY).replace(" secrets,", "")) as pipeline:
        assert traced(pipeline.release).verdict == "uncovered"


def test_a_long_seed_that_is_made_of_public_numbers_is_not_secret():
    source = """
import hashlib, itertools
import numpy as np
RUNS = itertools.count()
def release(data):
    seed = int(hashlib.sha256(str(next(RUNS)).encode()).hexdigest(), 16)
    return len(data) + np.random.default_rng(seed).laplace()
"""
    with imported(source) as pipeline:
        assert "does not come from the system" in traced(pipeline.release).findings[0].message


def test_a_long_seed_that_is_drawn_in_secret_passes():
    report = traced(from_a_parent(np.random.default_rng()), epsilon=1, delta=1e-5)
    assert report.verdict == "within-claim"


def test_a_seed_for_the_initial_weights_alone_is_harmless():
    weights, noise = np.random.default_rng(0), np.random.default_rng()
    report = traced(lambda data: (len(data) + noise.laplace()) * weights.random())
    assert report.verdict == "within-claim"


@pytest.mark.parametrize(("seed", "verdict"), [(None, "within-claim"), (3, "could-not-trace")])
def test_sampling_earns_credit_only_if_it_is_secret(seed, verdict):
    coins, noise = np.random.default_rng(seed), np.random.default_rng()

    def release(data):
        return np.array(data)[coins.random(len(data)) < 0.1].sum() + noise.laplace()

    assert traced(release, epsilon=0.2).verdict == verdict


@pytest.mark.parametrize("draws", [0, 1, 312, 313, 50_000])
def test_pythons_generator_is_wound_back_to_its_seed(draws):
    seeded, unseeded = random.Random(123_456), random.Random()
    for _ in range(draws):
        seeded.random(), unseeded.random()
    assert recovered_seed(seeded) == [123_456]
    assert recovered_seed(unseeded) is None

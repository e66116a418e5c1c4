import functools
import json
import random
from pathlib import Path

import pytest

from dpspec.audit import audit, pairs

SAMPLES = Path(__file__).parents[1] / "formats"
MARKUP = "<script>alert(1)</script>]]>&amp;\"'\x1b[31m\x00\ud800"


@functools.cache
def _audits():
    noise = random.Random(0)

    def coin(data):
        return MARKUP if noise.random() < (0.9 if data else 0.1) else None

    def rare(data):
        return 100.0 if data and noise.random() < 0.005 else noise.random()

    def broken(data):
        raise ValueError(MARKUP)

    def fair(data):
        return noise.random() < (0.6 if data else 0.4)

    neighbours = pairs([([], [MARKUP])])
    budget = {"epsilon": 1, "max_seconds": None, "seed": 0, "float_bits": False}
    return [
        audit(fair, neighbours, max_draws=2000, **budget),
        audit(coin, neighbours, max_draws=5000, name=MARKUP, **budget),
        audit(rare, neighbours, max_draws=200_000, **budget),
        audit(broken, neighbours, max_draws=200, **budget),
    ]


@pytest.fixture
def audit_document():
    """Real audits: none-found, a violation, one on a rare event, and could-not-test."""
    verdicts = [report.verdict for report in _audits()]
    assert verdicts == ["none-found", "violation", "violation", "could-not-test"]
    return {"format": 1, "kind": "audit", "audits": [report.to_json() for report in _audits()]}


@pytest.fixture
def sample():
    return lambda name: json.loads((SAMPLES / f"{name}-1.json").read_text("utf-8"))

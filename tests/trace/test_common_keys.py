"""δ hides a key that few people have, so the search must try keys that many have."""

import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import strategies as st

from dpspec.audit import datasets
from tests.trace.tracing import searched

rng = np.random.default_rng()
DELTA = 1e-6
PAGES = datasets(st.sampled_from("abc"), relation="add-remove")


def kept(pages, epsilon):
    """The keys in their order of arrival. The odds of keeping one grow by e^ε with each record."""
    shown = []
    for page, count in Counter(pages).items():
        log_odds = min(math.log(DELTA / 2) + epsilon * (count - 1), 10)
        if rng.binomial(1, 1 / (1 + math.exp(-log_odds))):
            shown.append(page)
    return shown


def test_a_coin_is_charged_most_where_its_key_is_common():
    report = searched(lambda pages: sorted(kept(pages, 0.2)), PAGES, epsilon=0.25, delta=DELTA)
    assert (report.verdict, report.epsilon) == ("within-claim", pytest.approx(0.2, rel=0.02))
    wrong = searched(lambda pages: sorted(kept(pages, 0.2)), PAGES, epsilon=0.19, delta=DELTA)
    assert wrong.verdict == "overspent"


def test_the_order_of_common_keys_is_caught():
    report = searched(lambda pages: kept(pages, 0.2), PAGES, epsilon=1, delta=1e-3)
    assert report.verdict in ("uncovered", "overspent")

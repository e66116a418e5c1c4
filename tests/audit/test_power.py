"""Each way of searching finds a fault that needs it, with no pair or event given."""

import dataclasses
import math
from collections import Counter
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import strategies as st

from dpspec.audit import datasets, pairs, vectors
from tests.audit.noise import COUNTED, ONE_PAIR, UNIT, geometric, noisy, seeded_audit


def witness_of(mechanism, domain, **options):
    report = seeded_audit(mechanism, domain, **{"batched": True, "max_draws": 300_000, **options})
    assert report.verdict == "violation", str(report)
    return report.witness


def test_a_wrong_sensitivity_shrinks_to_one_record():
    rng = np.random.default_rng(0)
    witness = witness_of(lambda data, n: rng.laplace(sum(data), 0.5, n), UNIT)
    assert sorted([witness.first, witness.second]) == [[0.0], [1.0]]


def test_a_witness_on_vectors_is_shrunk_to_the_entry_that_leaks():
    rng = np.random.default_rng(0)
    witness = witness_of(lambda data, n: rng.laplace(data[3], 0.2, n), vectors(length=8))
    assert np.flatnonzero(np.subtract(witness.first, witness.second)).tolist() == [3]


def test_bisection_finds_the_one_size_at_which_it_starts_to_raise():
    def count(data):
        return len(data) if len(data) < 2977 else 1 // 0

    domain = datasets(st.floats(0, 1), relation="add-remove", max_size=5000)
    witness = witness_of(noisy(count), domain)
    assert sorted([len(witness.first), len(witness.second)]) == [2976, 2977]
    assert "ZeroDivisionError" in witness.event.words


def test_bisection_finds_an_overflow_under_replacement():
    domain = datasets(st.integers(0, 1), min_size=1000, max_size=1000)
    witness = witness_of(noisy(lambda data: sum(data) % 701), domain)
    assert sorted([sum(witness.first), sum(witness.second)]) == [700, 701]


def test_one_missing_value_among_filler():
    domain = datasets(st.integers(0, 1) | st.none(), relation="add-remove")
    witness = witness_of(noisy(lambda data: 0 if None in data else sum(data)), domain)
    assert (None in witness.first) != (None in witness.second)


def test_a_corner_of_a_record_with_many_fields():
    domain = datasets(st.tuples(*[st.floats(0, 1)] * 8), relation="add-remove")
    witness = witness_of(noisy(lambda data: 9 * data.count((1.0,) * 8)), domain)
    assert (1.0,) * 8 in witness.first + witness.second


def test_an_included_record_is_tried():
    domain = datasets(st.text(), relation="add-remove", include=["open sesame"])
    witness = witness_of(noisy(lambda data: 9 * data.count("open sesame")), domain)
    assert witness.first + witness.second == ["open sesame"]


def test_a_key_that_delta_does_not_cover():
    rng = np.random.default_rng(0)

    def counts(data):
        released = {key: count + geometric(rng, 1) for key, count in Counter(data).items()}
        return {key: released[key] for key in sorted(released) if released[key] >= 4}

    domain = datasets(st.sampled_from("ab"), relation="add-remove")
    witness = witness_of(counts, domain, delta=0.005, batched=False, max_draws=100_000)
    assert witness.second_hits == 0


def test_a_biased_sampler_that_no_threshold_shows():
    rng = np.random.default_rng(0)
    steps = np.arange(-60, 61)
    weights = np.exp(-np.abs(steps) / 8) * np.where(steps % 7 == 0, 1.5, 1)
    witness_of(
        lambda data, n: len(data) + rng.choice(steps, n, p=weights / weights.sum()),
        COUNTED,
        epsilon=0.3,
    )


def test_noise_that_keeps_to_a_wide_lattice():
    rng = np.random.default_rng(0)
    witness = witness_of(lambda data, n: len(data) + 7 * geometric(rng, 1e-6, n), ONE_PAIR)
    assert "% 7" in witness.event.words


def test_noise_shared_between_two_answers():
    rng = np.random.default_rng(0)
    witness_of(lambda data, n: rng.laplace(0, 1000, (n, 1)) + np.array([0, len(data)]), ONE_PAIR)


def test_many_small_leaks_that_add_up():
    rng = np.random.default_rng(0)
    witness_of(lambda data, n: rng.laplace(len(data), 4, (n, 60)), ONE_PAIR)


def test_one_leaky_answer_among_hundreds():
    rng = np.random.default_rng(0)
    leaks = np.arange(300) == 177
    witness = witness_of(lambda d, n: rng.laplace(leaks * 3 * len(d), 1, (n, 300)), ONE_PAIR)
    assert witness.event.feature.columns() == ("output[177]",)


def test_a_leak_in_the_parity_of_fair_bits():
    rng = np.random.default_rng(0)

    def shares(data, n):
        bits = rng.integers(0, 2, (n, 3))
        return np.column_stack([bits, (bits.sum(axis=1) + len(data)) % 2])

    witness_of(shares, ONE_PAIR)


def test_a_sparse_vector_with_too_little_noise_on_its_queries():
    rng = np.random.default_rng(0)

    def first_above(answers, n):
        above = rng.laplace(answers, 40 / 3, (n, 10)) >= rng.laplace(1, 40, (n, 1))
        return np.where(above.any(axis=1), above.argmax(axis=1), -1)

    witness_of(first_above, vectors(length=10), epsilon=0.1, confidence=0.95, max_draws=2_000_000)


def test_float_bits_are_named_and_hide_no_other_fault():
    rng = np.random.default_rng(0)
    sound = witness_of(lambda d, n: rng.laplace(sum(d), 1, n), UNIT, float_bits=True)
    assert sound.event.float_bits
    assert sound.epsilon_lower > 5
    faulty = witness_of(lambda d, n: rng.laplace(sum(d), 0.4, n), UNIT, float_bits=True)
    assert not faulty.event.float_bits


def test_a_leak_in_the_bits_is_measured_after_a_long_search_for_others():
    rng = np.random.default_rng(0)
    bit = pairs([([0.0], [1.0])])
    witness = witness_of(lambda d, n: rng.laplace(d[0], 1, n), bit, float_bits=True)
    assert witness.epsilon_lower > 6


@dataclasses.dataclass
class Answer:
    count: int


SHAPES = {
    "text": lambda k: f"count: {k}",
    "bytes": lambda k: (k + 1000).to_bytes(4),
    "nested": lambda k: {"a": [None, (k, "x")]},
    "set": lambda k: {k, 1000},
    "dataclass": Answer,
    "ragged": lambda k: [0] * max(k + 5, 0),
    "matrix": lambda k: np.full((2, 2), k),
    "frame": lambda k: pd.DataFrame({"count": [k]}, index=["all"]),
    "decimal": lambda k: Decimal(k) / 4,
    "huge": lambda k: 10**30 + k,
    "generator": lambda k: (part for part in [k]),
    "nan": lambda k: math.nan if k > 1 else math.inf,
    "none": lambda k: None if k > 1 else True,
    "key order": lambda k: dict.fromkeys("ab" if k > 1 else "ba", 0),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_a_leak_shows_through_any_kind_of_output(shape):
    rng = np.random.default_rng(0)

    def verdict(epsilon):
        def mechanism(data):
            return SHAPES[shape](len(data) + int(geometric(rng, epsilon)))

        return seeded_audit(mechanism, ONE_PAIR, max_draws=1000).verdict

    assert (verdict(4), verdict(1)) == ("violation", "none-found")


def test_a_deterministic_mechanism_is_a_plain_violation():
    def seeded(data):
        return len(data) + np.random.default_rng(0).laplace()

    witness = witness_of(seeded, pairs([([], [1])]), batched=False)
    assert (witness.first_hits, witness.second_hits) == (witness.draws, 0)
    assert not witness.event.float_bits


def test_a_late_record_that_moves_every_part_by_the_usual_amount():
    rng = np.random.default_rng(0)

    def histogram(data, n):
        counts = np.zeros(3)
        for record in data:
            counts += 1 if record == 140 else np.eye(3)[record % 3]
        return counts + rng.laplace(size=(n, 3))

    domain = pairs([([], [record]) for record in range(150)])
    witness = witness_of(histogram, domain, epsilon=1.2, max_draws=1_000_000)
    assert witness.first + witness.second == [140]

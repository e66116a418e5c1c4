"""What counts as released: all that an output carries, and of floats only what was asked for."""

import dataclasses
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import strategies as st
from scipy import sparse

from dpspec.audit import datasets, pairs, replay
from dpspec.audit._core.feature import column
from dpspec.audit._search.events import features
from tests.audit.noise import ONE_PAIR, geometric, seeded_audit


@dataclasses.dataclass
class Release:
    value: int = 0


class Counts(list):
    pass


def carrying(value, **attributes):
    vars(value).update(attributes)
    return value


def with_attrs(keys):
    frame = pd.DataFrame({"count": [0]})
    frame.attrs["keys"] = keys
    return frame


def stored_zeros(keys):
    return sparse.csr_matrix(([0] * len(keys), ([0] * len(keys), keys)), shape=(1, 3))


CARRIERS = {
    "a column's categories": lambda keys: pd.DataFrame({"key": pd.Categorical(keys)})[:0],
    "an index's categories": lambda keys: pd.Series(0, pd.CategoricalIndex(keys))[:0],
    "unused levels": lambda keys: pd.Series(0, pd.MultiIndex.from_product([keys, ["a"]]))[:0],
    "the edges of bins": lambda keys: pd.cut(np.zeros(0), [-1, max(keys)]),
    "a frame's attrs": with_attrs,
    "a series' name": lambda keys: pd.Series([0], name=len(keys)),
    "an index with no columns": lambda keys: pd.DataFrame(index=keys),
    "the order of late keys": lambda keys: dict.fromkeys([*range(9, 50), *keys[::-1], 0, 1]),
    "a dok matrix": lambda keys: sparse.dok_matrix(np.array([[len(keys)]])),
    "masked data": lambda keys: np.ma.masked_array([len(keys)], mask=True),
    "stored zeros": stored_zeros,
    "a record's attribute": lambda keys: carrying(Release(), raw=keys),
    "a list's attribute": lambda keys: carrying(Counts([0]), raw=keys),
}


@pytest.mark.parametrize("carrier", CARRIERS)
def test_what_an_output_carries_without_showing_it_is_audited(carrier):
    make = CARRIERS[carrier]
    assert seeded_audit(make, ONE_PAIR, max_draws=200).verdict == "violation"
    assert seeded_audit(lambda data: make([0]), ONE_PAIR, max_draws=200).verdict == "none-found"


def test_an_attribute_that_cannot_be_compared_hides_nothing_else():
    def mechanism(data):
        release = carrying(Release(), lock=object(), raw=len(data))
        return carrying(release, owner=[release])

    assert "output.raw" in seeded_audit(mechanism, ONE_PAIR, max_draws=200).witness.event.words


@pytest.mark.parametrize("keep", [set, lambda keys: dict.fromkeys(sorted(keys), 1)])
def test_rare_keys_are_counted_however_many_others_there_are(keep):
    rng = np.random.default_rng(0)

    def release(others, on_neighbour):
        def mechanism(data):
            keys = np.flatnonzero(rng.random(others) < 0.18).tolist()
            chance = 0.24 if len(data) == 2 else on_neighbour
            return keep([*keys, -1] if rng.random() < chance else keys)

        return mechanism

    found = seeded_audit(release(20, 0), ONE_PAIR, max_draws=4000)
    again = replay(release(600, 0.1), found, max_draws=2000, max_seconds=None, stop_early=False)
    assert again.verdict == "none-found"
    assert 60 < again.closest.second_hits < 140


@pytest.mark.parametrize(
    ("kind", "top"), [(np.float16, 8.0), (np.float32, 1.0), (np.float32, 1e9), (np.float64, 2e18)]
)
def test_floats_of_any_size_and_precision_keep_their_bits_to_themselves(kind, top):
    rng = np.random.default_rng(0)

    def verdict(scale, **options):
        def total(data, n):
            return kind(sum(data)) + rng.laplace(0, scale * top, n).astype(kind)

        domain = pairs([([0.0], [top]), ([top / 3], [top])])
        return seeded_audit(total, domain, batched=True, max_draws=200_000, **options).verdict

    assert verdict(2) == "none-found"
    assert verdict(2, float_bits=True) == verdict(0.5) == "violation"


@pytest.mark.parametrize(
    "release",
    [
        lambda count, coin: 10**8 + 8 * count,
        lambda count, coin: 1_000_000.5 + count,
        lambda count, coin: 3_000_000.5 + count,
        lambda count, coin: 20_000_000 + 2 * count + 40_000 * coin,
        lambda count, coin: 1e-300 * count,
        lambda count, coin: 2**60 + count,
        lambda count, coin: 1e300 if coin else count + 0.1,
    ],
)
def test_a_real_difference_is_not_taken_for_rounding(release):
    rng = np.random.default_rng(0)
    report = seeded_audit(lambda data: release(len(data), rng.random() < 0.4), ONE_PAIR)
    assert report.verdict == "violation"


def test_small_integers_are_not_rounded_away_beside_huge_ones():
    rng = np.random.default_rng(0)

    def mechanism(data):
        return int(rng.integers(2**60, 2**62)) if rng.random() < 0.6 else len(data)

    assert seeded_audit(mechanism, ONE_PAIR, max_draws=3000).witness.event.words.startswith(
        "output is"
    )


def on_a_grid(kind, count, noise):
    return kind(0.1) * kind(count + 6) + kind(0.1) * noise.astype(kind)


def beside(first, others, width):
    return np.column_stack([first, np.full((len(first), width), others, first.dtype)])


ROUNDED = {
    "mostly zero": lambda c, z: np.where((x := on_a_grid(float, c - 4, z)) > 0.65, x, 0.0),
    "a value that others share": lambda c, z: beside(on_a_grid(float, c, z), 0.9, 3),
    "large singles": lambda c, z: on_a_grid(np.float32, c, z) * np.float32(1e6 / 3),
    "wide singles": lambda c, z: beside(on_a_grid(np.float32, c, z), 0.3, 4200),
    "a wide sum of zero": lambda c, z: np.column_stack(
        [(0.1 + c) + z, beside((-0.1 - z) - c, 0, 4200)]
    ),
}


@pytest.mark.parametrize("name", ROUNDED)
def test_rounding_error_is_no_violation_on_real_numbers(name):
    rng, draws = np.random.default_rng(0), 8000 if "wide" in name else 150_000

    def verdict(epsilon):
        def mechanism(data, n):
            return ROUNDED[name](len(data), geometric(rng, epsilon, n))

        return seeded_audit(mechanism, ONE_PAIR, batched=True, max_draws=draws).verdict

    assert verdict(0.8) == "none-found"
    assert verdict(1.7) == "violation"


@pytest.mark.parametrize("huge", [0, 400])
def test_the_fractions_of_a_few_huge_values_are_only_rounding_error(huge):
    """Either column's fractions repeat: on a lattice of noise, or among the huge floats."""
    rng = np.random.default_rng(0)
    values = np.r_[
        1e14 * rng.random(huge), rng.integers(100, size=600) + rng.integers(4, size=600) / 4
    ]
    values[huge:] += rng.random(600) if huge else 0
    each = features._Column(
        column("x"), values, len(set(values)), False, features.rounding_tolerance(values, 53)
    )
    assert bool(features._arithmetic(each, few=False)) == (not huge)


def test_a_rare_key_is_found_among_many_that_come_by_chance():
    rng = np.random.default_rng(0)

    def release(data):
        keys = rng.integers(0, 20_000, 20).tolist()
        return {-1, *keys[1:]} if len(data) == 2 and rng.random() < 0.1 else set(keys)

    assert seeded_audit(release, ONE_PAIR, max_draws=10_000).witness.event.words == "-1 in output"


def test_a_word_is_found_beside_noisy_numbers():
    rng = np.random.default_rng(0)
    report = seeded_audit(
        lambda d: f"{rng.random():.6f} {['alice', 'bobby'][len(d) - 1]}", ONE_PAIR
    )
    assert "'# " in report.witness.event.words


def test_floats_spelt_out_in_text_are_named_as_the_cause():
    rng = np.random.default_rng(0)

    def share(data):
        return sum(data) / 10 + int(geometric(rng, 1)) / 10

    domain = datasets(st.booleans(), max_size=5)
    spelt = seeded_audit(lambda data: json.dumps(share(data)), domain, max_draws=8000)
    assert spelt.verdict == "violation"
    assert "low bits of a float" in spelt.notes[0]
    assert (
        seeded_audit(lambda d: f"{share(d) + 9:.3f}", domain, max_draws=8000).verdict
        == "none-found"
    )
    assert seeded_audit(lambda data: f"{sum(data)}", domain).notes == ()


@pytest.mark.parametrize("batched", [False, True])
def test_a_tensor_in_a_graph_is_read(batched):
    torch = pytest.importorskip("torch")

    def mechanism(data, n=None):
        return torch.full((n,) if batched else (), float(len(data)), requires_grad=True)

    assert seeded_audit(mechanism, ONE_PAIR, batched=batched).verdict == "violation"


def test_a_batch_that_cannot_be_read_says_so():
    class Opaque:
        def __array__(self, *arguments, **keywords):
            raise RuntimeError("Can't call numpy() on Tensor that requires grad")

    report = seeded_audit(lambda data, n: Opaque(), ONE_PAIR, batched=True)
    assert report.verdict == "could-not-test"
    assert "requires grad" in report.cause

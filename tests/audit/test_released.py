"""What counts as released: all that an output carries, and of floats only what was asked for."""

import dataclasses
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import strategies as st
from scipy import sparse

from dpspec.audit import datasets, pairs, replay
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
        lambda count, coin: 2**60 + count,
        lambda count, coin: 1e300 if coin else count + 0.1,
    ],
)
def test_a_real_difference_is_not_taken_for_rounding(release):
    rng = np.random.default_rng(0)
    report = seeded_audit(lambda data: release(len(data), rng.random() < 0.4), ONE_PAIR)
    assert report.verdict == "violation"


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


class Tensor:
    """What torch offers, and refuses, for a tensor that is part of a graph."""

    def __init__(self, values, attached=True):
        self.values, self.attached = values, attached

    def numpy(self):
        if self.attached:
            raise RuntimeError("Can't call numpy() on Tensor that requires grad")
        return self.values

    def detach(self):
        return Tensor(self.values, attached=False)

    def __array__(self, *arguments, **keywords):
        return self.numpy()

    cpu = to_dense = resolve_conj = resolve_neg = lambda self: self


@pytest.mark.parametrize("batched", [False, True])
def test_a_tensor_in_a_graph_is_read(batched):
    def mechanism(data, n=()):
        return Tensor(np.full(n, len(data)))

    assert seeded_audit(mechanism, ONE_PAIR, batched=batched).verdict == "violation"


def test_a_batch_that_cannot_be_read_says_so():
    class Opaque:
        __array__ = Tensor(None).__array__

    report = seeded_audit(lambda data, n: Opaque(), ONE_PAIR, batched=True)
    assert report.verdict == "could-not-test"
    assert "requires grad" in report.cause

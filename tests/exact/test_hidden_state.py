"""What `==` overlooks in an output, and what no run of one process can show."""

import collections
import dataclasses
import datetime
import os
import statistics
import subprocess
import sys
from decimal import Decimal
from fractions import Fraction

import attrs
import pytest

from dpspec.definitions import InputError
from dpspec.exact import prove


@dataclasses.dataclass
class Release:
    value: int = 0


@dataclasses.dataclass(slots=True)
class Slotted:
    value: int = 0


class WithASlot(Slotted):
    __slots__ = ("raw",)


@attrs.define(slots=False)
class Defined:
    value: int = 0


class AlwaysEqual:
    def __eq__(self, other):
        return True

    def __hash__(self):
        return 0


BASES = [list, dict, tuple, set, frozenset, str, bytes, int, float, complex, Fraction, Decimal]
KINDS = [Release, WithASlot, Defined, AlwaysEqual, collections.OrderedDict, collections.Counter]
KINDS += [type(f"My{base.__name__}", (base,), {}) for base in BASES]


@pytest.mark.parametrize("kind", KINDS)
def test_an_attribute_is_part_of_the_output(kind):
    def verdict(attached):
        def mechanism(data, coins):
            output = kind()
            output.raw = attached(data)
            return [output]

        return prove(mechanism, [0, 1], 1, epsilon=9).verdict

    assert (verdict(sum), verdict(len)) == ("violation", "proved")


def raising(data, coins):
    if coins.below(2):
        error = ValueError("no")
        error.raw = data[0]
        raise error


def noon(data, coins):
    zone = datetime.timezone(datetime.timedelta(hours=data[0]))
    return datetime.datetime(2000, 1, 1, 12, tzinfo=datetime.UTC).astimezone(zone)


@pytest.mark.parametrize(
    "mechanism", [raising, noon, lambda data, coins: collections.defaultdict([int, str][data[0]])]
)
def test_other_state_that_equality_overlooks_leaks(mechanism):
    assert prove(mechanism, [0, 1], 1, epsilon=9).verdict == "violation"


def test_an_output_that_holds_itself_is_refused():
    with pytest.raises(InputError, match="holds itself"):
        prove(lambda data, coins: data.append(data) or data, [0, 1], 1, epsilon=9)


def test_a_mechanism_that_hardly_ever_returns_is_not_proved():
    def gives_up(chance):
        return lambda data, coins: None if coins.bernoulli(chance) else data.mean()

    with pytest.raises(InputError, match=r"at most 0\.001, and otherwise raises AttributeError"):
        prove(gives_up("1/1000"), [0, 1], 2, epsilon=0)
    assert "The chance is up to 0.75." in str(prove(gives_up("1/4"), [0, 1], 2, epsilon=0))


def test_a_mechanism_may_mean_to_give_up_nearly_always():
    def propose_test_release(data, coins):
        if not coins.bernoulli("1/100"):
            raise RuntimeError("too few records")
        return 0

    assert prove(propose_test_release, [0, 1], 2, epsilon=0).verdict == "proved"


def test_the_arguments_of_an_exception_are_part_of_the_output():
    def decodes(data, coins):
        return coins.below(2) or bytes([data[0], 255]).decode()

    assert prove(decodes, [0, 1], 1, epsilon=9).verdict == "violation"


class Helper:
    def __init__(self, held):
        self.held = held


@pytest.mark.parametrize(
    "holding",
    [
        lambda value: collections.defaultdict(lambda: value),
        lambda value: collections.defaultdict(lambda held=value: held),
        lambda value: Release(Helper(Helper(value))),
    ],
)
def test_a_function_or_helper_in_an_output_is_known_by_what_it_holds(holding):
    assert prove(lambda data, _: holding(len(data)), [0, 1], 1, epsilon=0).verdict == "proved"
    assert prove(lambda data, _: holding(sum(data)), [0, 1], 1, epsilon=9).verdict == "violation"


HISTOGRAM = """
from dpspec.exact import prove
CITIES = ["paris", "rome", "oslo"]
def histogram(data, coins):
    return {c: (data.count(c) > 0) == coins.bernoulli("2/3") for c in set(data + CITIES)}
print(prove(histogram, CITIES, 1, epsilon="ln(4)").notes)
"""


@pytest.mark.parametrize("seed", ["0", "1", "random"])
def test_a_proof_names_the_hash_seed_that_it_rests_on(seed):
    environment = os.environ | {"PYTHONHASHSEED": seed}
    printed = subprocess.check_output([sys.executable, "-c", HISTOGRAM], env=environment, text=True)
    assert f"PYTHONHASHSEED={seed}" in printed


@pytest.mark.parametrize(
    ("mechanism", "named"),
    [
        (lambda data, coins: len(next(iter({f"{x}" * x for x in data}))), True),
        (lambda data, coins: hash(str(data)) % 2, True),
        (lambda data, coins: list(dict.fromkeys(map(str, data)).keys() | ["a"]), True),
        (lambda data, coins: data[next(len(k) for k in {"", "a", "b"})], True),
        (lambda data, coins: len(next(iter({"a": 0}.keys() ^ ["b" * data[0]]))), True),
        (lambda data, coins: statistics.mode(map(str, data)), True),
        (lambda data, coins: Release(sum(data)), False),
        (lambda data, coins: "yes" if data[0] else "no", False),
        (lambda data, coins: str(data[0]) in {"1", "one"}, False),
    ],
)
def test_hashes_are_named_only_where_they_could_matter(mechanism, named):
    assert ("PYTHONHASHSEED" in str(prove(mechanism, [0, 1], 2, epsilon=1))) == named

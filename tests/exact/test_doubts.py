"""Bounds that meet the claim and are still no proof, and requests that cannot end in one."""

import itertools
import random
import secrets

import pytest

from dpspec._calling.watchdog import Hung
from dpspec.definitions import InputError, Relation
from dpspec.exact import _determinism, _search, prove
from dpspec.exact._domain import MAX_SIZE, FiniteDomain


def first(data, coins):
    return data[0] ^ coins.bernoulli("1/4")


def never_run(data, coins):
    pytest.fail("The request should have been refused first.")


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        ({"size": 60}, "symmetric=True .* none above 20 can fit"),
        ({"size": 20, "relation": "add-remove"}, "none above 19 can fit"),
        ({"size": 18, "max_runs": 2**18 - 1}, "none above 17 can fit"),
        ({"size": 500, "records": range(10_000), "symmetric": True}, "none above 1 can fit"),
        ({"size": 10**9}, "a size such as 3. The most is 500"),
        ({"min_size": 3}, r"min_size=3 is out of range\. Use 0\.\.2"),
        ({"outputs": itertools.count()}, "too long"),
        ({"outputs": []}, "empty"),
        ({"size": 60, "relation": "linf", "symmetric": True}, "more neighbours .* above 27 can"),
        ({"size": 1, "records": range(10_000), "max_seconds": 10}, "more neighbours"),
        ({"mechanism": lambda data, coins, scale: 0}, "missing a required argument: 'scale'"),
    ],
)
def test_what_cannot_be_proved_is_refused_before_any_run(options, remedy):
    usual = {"mechanism": never_run, "records": [0, 1], "size": 2, "epsilon": 1}
    with pytest.raises(InputError, match=remedy):
        prove(**(usual | options))


def test_a_large_size_is_open_to_symmetry_and_to_a_short_search():
    def parity(data, coins):
        return first([sum(data) % 2], coins)

    assert prove(parity, [0, 1], 60, epsilon="ln(3)", symmetric=True).verdict == "proved"
    assert prove(parity, [0, 1], 60, epsilon=1, max_runs=50).verdict == "violation"


@pytest.mark.parametrize("relation", ["l1", "linf"])
def test_the_largest_size_has_its_neighbours(relation):
    domain = FiniteDomain([0, 1], MAX_SIZE, MAX_SIZE, Relation(relation), symmetric=True)
    ones = (1,) * (MAX_SIZE - 1)
    assert list(domain.neighbours((*ones, 0))) == [(*ones, 1)]


def test_time_spent_outside_the_mechanism_is_not_blamed_on_it(monkeypatch):
    def interrupted(*_):
        raise Hung

    monkeypatch.setattr(_search, "compare", interrupted)
    [note] = prove(first, [0, 1], 1, epsilon=2).notes
    assert note.startswith("The budget ran out")


def test_a_proof_whose_paths_were_not_run_again_is_undecided(monkeypatch):
    check = _determinism.check_replays
    monkeypatch.setattr(
        _determinism, "check_replays", lambda *given: check(*given[:2], lambda: True)
    )
    proof = prove(first, [0, 1], 1, epsilon=2)
    assert proof.verdict == "undecided" and "Raise max_seconds" in proof.notes[-1]
    assert prove(first, [0, 1], 1, epsilon=1).verdict == "violation"


def crash(data):
    return data.mean()


def decline(data):
    raise ValueError("too many records")


def unwritten(data):
    raise NotImplementedError


@pytest.mark.parametrize("size", [2, 3])
@pytest.mark.parametrize("real_code", [crash, decline, unwritten])
def test_real_code_that_always_raises_is_not_proved(real_code, size):
    def mostly(data, coins):
        return first([0, *data][-1:], coins) if len(data) < 2 else real_code(data)

    proof = prove(mostly, [0, 1], size, min_size=0, epsilon=2)
    assert proof.verdict == "undecided"
    assert f"On the lists of {size} the mechanism never returns" in proof.notes[-1]


@pytest.mark.parametrize("relation", ["replace", "add-remove"])
@pytest.mark.parametrize(
    ("release", "verdict"),
    [(crash, "undecided"), (unwritten, "undecided"), (decline, "proved"), (bool, "proved")],
)
def test_a_release_that_crashes_behind_a_test_is_not_proved(release, verdict, relation):
    def test_then_release(data, coins):
        return release([1]) if coins.bernoulli(["1/4", "1/2"][any(data)]) else None

    assert prove(test_then_release, [0, 1], 2, epsilon=1, relation=relation).verdict == verdict


def test_a_crash_beside_real_outputs_is_only_an_output():
    def inverse(data, coins):
        return 6 // (first(data, coins) + coins.below(2))

    assert prove(inverse, [0, 1], 2, min_size=0, epsilon="ln(3)").verdict == "proved"


def test_a_choice_that_is_private_only_as_weights_needs_its_interface():
    def pick(data, source):
        return source.choice([1, 1 + data[0]])

    proof = prove(pick, [0, 1], 1, epsilon=1)
    assert proof.verdict == "undecided" and "'violation' on a Random" in proof.notes[-1]
    assert prove(pick, [0, 1], 1, epsilon=1, interface="coins").verdict == "proved"
    assert prove(pick, [0, 1], 1, epsilon=0).verdict == "violation"
    named = prove(lambda data, coins: coins.choice([1, 1 + data[0]]), [0, 1], 1, epsilon=1)
    assert named.verdict == "proved"


OWN = random.Random(0)


@pytest.mark.parametrize("draw", [lambda: OWN.random(), lambda: secrets.randbits(53)])
def test_other_randomness_on_one_path_of_many_is_refused(draw, monkeypatch):
    monkeypatch.setattr(_determinism, "WATCHED_RUNS", 1)

    def seldom(data, coins):
        return data if coins.below(64) == 63 and all(data) and draw() == 0 else None

    with pytest.raises(InputError, match="all randomness from `coins`"):
        prove(seldom, [0, 1], 2, epsilon=1)


TOWNS = ["paris", "rome"]


@pytest.mark.parametrize(
    ("towns", "verdict"),
    [
        (lambda data: list(set(data + TOWNS)), "undecided"),
        (lambda data: list({town for town in data + TOWNS}), "undecided"),  # noqa: C416
        (lambda data: sorted(set(data + TOWNS), key=bool), "undecided"),
        (lambda data: list(dict.fromkeys(data).keys() | TOWNS), "undecided"),
        (lambda data: list(TOWNS | dict.fromkeys(data).keys()), "undecided"),
        (lambda data: TOWNS[: len(set(data + TOWNS).pop()) // 9], "undecided"),
        (lambda data: sorted(hash(town) % 2 for town in data), "undecided"),
        (lambda data: sorted({town, "oslo"} for town in data), "undecided"),
        (lambda data: [n - 1 for _, n in dict.fromkeys(TOWNS, 1).items()], "proved"),
        (lambda data: sorted(set(data + TOWNS)), "proved"),
        (lambda data: sorted({town.lower() for town in data + TOWNS}), "proved"),
        (lambda data: TOWNS[: len({*data, *TOWNS})], "proved"),
        (lambda data: list(dict.fromkeys(TOWNS + data)), "proved"),
    ],
)
def test_a_proof_cannot_rest_on_the_order_of_a_set_in_this_process(towns, verdict, monkeypatch):
    def mechanism(data, coins):
        return len(towns(data))

    monkeypatch.delenv("PYTHONHASHSEED", raising=False)
    assert prove(mechanism, TOWNS, 1, epsilon=0).verdict == verdict
    monkeypatch.setenv("PYTHONHASHSEED", "7")
    assert prove(mechanism, TOWNS, 1, epsilon=0).verdict == "proved"


def _flip(bit, coins):
    return bit if coins.bernoulli("3/4") else not bit


def test_a_typo_on_the_only_path_that_would_leak_is_no_proof():
    def propose_and_release(data, coins):
        count = sum(data) + coins.discrete_laplace(1)
        return count if count < 3 else (count, data.mean())

    proof = prove(propose_and_release, [0, 1], 3, epsilon=1, delta="1e-6")
    assert (proof.verdict, "AttributeError" in proof.notes[-1]) == ("undecided", True)


def _searched(data, coins):
    return _flip("yes" in set(data), coins)


def _counted(data, coins):
    seen = set(data)
    agreeing = {"yes", "y"}
    seen.add("no")
    return _flip(len(seen) > 1 and data[0] in agreeing, coins)


def _read_in_order(data, coins):
    seen = set(data)
    return _flip(len(seen) > 1 and next(iter(seen)) == "yes", coins)


@pytest.mark.parametrize(
    ("mechanism", "verdict"),
    [(_searched, "proved"), (_counted, "proved"), (_read_in_order, "undecided")],
)
def test_only_a_set_whose_order_may_be_read_is_in_doubt(mechanism, verdict, monkeypatch):
    monkeypatch.delenv("PYTHONHASHSEED", raising=False)
    assert prove(mechanism, ["yes", "no"], 2, epsilon="ln(3)").verdict == verdict


@pytest.mark.parametrize(
    ("size", "verdict"),
    [
        ("len(set(data))", "proved"),
        ("sum(len(set(word)) for word in data) // 9", "proved"),
        ("len(set(data).pop()) // 9", "undecided"),
    ],
)
def test_sets_are_judged_also_in_code_without_source(size, verdict, monkeypatch):
    monkeypatch.delenv("PYTHONHASHSEED", raising=False)
    assert prove(eval(f"lambda data, coins: {size}", {}), TOWNS, 1, epsilon=0).verdict == verdict

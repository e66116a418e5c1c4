"""A `@step` function is checked alone before any pass. Each true declaration has a false twin."""

import math
import os
import random

import numpy as np
import pandas as pd
import pytest
from hypothesis import strategies as st

from dpspec.audit import datasets, vectors
from dpspec.trace import Report, step
from tests.trace.tracing import searched, source_at, traced

rng = np.random.default_rng()


def native_laplace(scale):
    """Noise that no trace can see."""
    one, other = ((int.from_bytes(os.urandom(6)) + 1) / 2**48 for _ in range(2))
    return scale * math.log(one / other)


def said(report):
    [sentence] = [line for line in report.assumed if "@step" in line]
    return sentence


def test_a_true_declaration_is_followed_and_still_charged_as_declared():
    generous = step(epsilon=1)(lambda value: value + rng.laplace(scale=2))
    report = traced(lambda data: generous(len(data)))
    assert (report.verdict, report.epsilon) == ("within-claim", pytest.approx(1))
    assert "followed inside on 1 pair" in said(report)
    assert "epsilon = 0.5 where 1 was charged" in said(report)


def test_a_false_declaration_is_reported_with_its_line_and_both_losses():
    @step(epsilon=1)  # the line
    def stingy(value):
        return value + rng.laplace(scale=0.95)

    report = traced(lambda data: stingy(len(data)))
    assert (report.verdict, report.epsilon) == ("overspent", pytest.approx(1 / 0.95))
    line = stingy.__wrapped__.__code__.co_firstlineno
    assert f"test_declared.py:{line} is declared" in report.notes[0]
    assert "may cost epsilon = 1, but the noise in it costs epsilon = 1.05263" in report.notes[0]
    assert "rng.laplace" in source_at(report.steps[0])
    assert Report.from_json(report.to_json()) == report
    # The declaration is false, however much the whole claim leaves over.
    assert traced(lambda data: stingy(len(data)), epsilon=5).verdict == "overspent"


def weights(value, share):
    return [1, 1, math.exp((value - 20) / share)]


# Each needs `share` = 1 to meet its claim, when the value moves by 1.
TIGHT = {
    "scaled": ({"epsilon": 1}, lambda v, share: 100 * float(v + rng.laplace(scale=share)) - 3),
    "rounded": ({"epsilon": 1}, lambda v, share: max(0, round(v + rng.laplace(scale=share)))),
    "in a dict": (
        {"epsilon": 1},
        lambda v, share: {key: v + rng.laplace(scale=2 * share) for key in "ab"},
    ),
    "delta": (
        {"epsilon": 1, "delta": 1e-9},
        lambda v, share: v + rng.normal(scale=5.5 * share),
    ),
    "rho": ({"rho": 0.5}, lambda v, share: v + rng.normal(scale=share, size=1)),
    "mu": ({"mu": 1}, lambda v, share: random.gauss(v, share)),
    "a coin": ({"epsilon": 1}, lambda v, share: v > rng.laplace(scale=share)),
    "a label": ({"epsilon": 1}, lambda v, s: (v + rng.laplace(scale=s), int(rng.integers(99)))),
    "a choice": (
        {"epsilon": 1},
        lambda v, share: random.choices(["low", "high", "rare"], weights(v, share))[0],
    ),
}


@pytest.mark.parametrize("name", TIGHT)
@pytest.mark.parametrize(("share", "verdict"), [(1, "within-claim"), (0.95, "overspent")])
def test_a_little_too_little_noise_is_caught_where_the_noisy_value_shows(name, share, verdict):
    claim, function = TIGHT[name]
    declared = step(**claim)(function)
    assert traced(lambda data: declared(len(data), share), **claim).verdict == verdict


@pytest.mark.parametrize(
    ("claim", "noise"),
    [
        ({"epsilon": 1}, lambda share: rng.laplace(scale=share)),
        ({"rho": 0.5}, lambda share: rng.normal(scale=share)),
        ({"mu": 1}, lambda share: rng.normal(scale=share)),
    ],
)
@pytest.mark.parametrize(("share", "verdict"), [(1, "within-claim"), (0.95, "overspent")])
def test_a_long_move_is_held_to_what_a_group_is_charged(claim, noise, share, verdict):
    declared = step(**claim)(lambda value: value + noise(share))
    whole = dict.fromkeys(claim, 10)
    assert traced(lambda data: declared(3 * len(data)), **whole).verdict == verdict


@pytest.mark.parametrize(
    "function",
    [
        # Two noises together have the deviation 1, and composition credits only the first.
        lambda v: (v + rng.normal(scale=0.6)) + rng.normal(scale=0.8),
        lambda v: (v + native_normal(0.8)) + rng.normal(scale=0.6),
        lambda v: np.mean(np.full(4, v) + rng.normal(scale=1, size=4)[::-1] * 2),
    ],
)
def test_a_function_that_needs_a_cleverer_proof_still_passes(function):
    declared = step(mu=1)(function)
    assert traced(lambda data: declared(len(data)), mu=1).verdict == "within-claim"


def native_normal(scale):
    one, other = ((int.from_bytes(os.urandom(6)) + 1) / 2**48 for _ in range(2))
    return scale * math.sqrt(-2 * math.log(one)) * math.cos(2 * math.pi * other)


def test_noise_that_cannot_be_followed_is_audited():
    @step(epsilon=1)
    def native(value, scale):
        return value + native_laplace(scale)

    report = traced(lambda data: native(len(data), 1))
    assert report.verdict == "within-claim"
    assert "draws" in said(report) and "trusted to meet epsilon = 1" in said(report)
    report = traced(lambda data: native(len(data), 1 / 3))
    assert report.verdict == "overspent" and 1 < report.epsilon <= 3
    assert "an audit shows epsilon >=" in report.notes[0]


def test_a_seed_fixes_the_audit_of_noise_that_can_be_played_back():
    declared = step(epsilon=1)(lambda value: value + rng.standard_cauchy() / 10)
    first, second = (traced(lambda data: declared(len(data))) for _ in range(2))
    assert first.verdict == "overspent" and first.notes == second.notes


@pytest.mark.parametrize(
    "function",
    [
        lambda value: value,
        lambda value: (value + rng.laplace(), value),
        lambda value: value + int.from_bytes(b"fixed"),
        lambda value: value + np.random.default_rng(0).laplace(),
        lambda value: value if rng.random() < 1e-9 else value + rng.laplace(),
        lambda value: value if (noisy := value + rng.laplace()) > 25 else noisy,
    ],
)
def test_a_function_that_leaks_outright_is_uncovered(function):
    declared = step(epsilon=1)(function)
    report = traced(lambda data: (declared(len(data)), len(data) + rng.laplace()), epsilon=2)
    assert (report.verdict, report.epsilon) == ("uncovered", math.inf)
    assert report.findings[0].file.endswith("test_declared.py")


def test_a_function_that_can_be_neither_followed_nor_audited_is_no_pass():
    declared = step(epsilon=20)(lambda value: value + native_laplace(1e-6))
    report = traced(lambda data: declared(len(data)), epsilon=20)
    assert report.verdict == "could-not-trace" and "no brief audit can refute" in report.cause


class Engine:
    """It edits its input and its options, and stops when its budget is spent."""

    def __init__(self):
        self.left, self.scale, self.rng = 2, None, np.random.default_rng()

    @step(epsilon="epsilon")
    def release(self, counts, epsilon, options):
        if self.left < epsilon:
            raise RuntimeError("The budget is spent.")
        self.left -= epsilon
        counts *= options.pop("factor")
        return counts + self.rng.laplace(scale=self.scale, size=len(counts))


@pytest.mark.parametrize(
    ("table", "scale", "verdict"), [(np.array, 4, "within-claim"), (pd.Series, 3.9, "overspent")]
)
def test_a_call_is_repeated_just_as_it_was_made(table, scale, verdict):
    def release(data):
        engine, results = Engine(), []
        for engine.scale, epsilon in [(scale, 0.5), (2, 1)]:
            results.append(engine.release(table([1.0 * len(data)]), epsilon, {"factor": 2}))
        engine.scale = 1e9
        return results

    assert traced(release, epsilon=1.5).verdict == verdict


SETTINGS = {"scale": 1.0, "calls": 0}


@step(epsilon=1)
def shrinking(value, factor):
    SETTINGS["calls"] += 1
    scale = SETTINGS["scale"]
    SETTINGS["scale"] *= factor
    return value + rng.laplace(scale=scale)


@pytest.mark.parametrize(("factor", "verdict"), [(1, "within-claim"), (0.99, "overspent")])
def test_a_function_that_changes_its_own_noise_is_checked_in_each_state(factor, verdict):
    def release(data):
        SETTINGS["scale"] = 1.0
        return [shrinking(len(data), factor) for _ in range(2)]

    assert traced(release, epsilon=2).verdict == verdict


@pytest.mark.parametrize(("scale", "verdict"), [(1, "within-claim"), (0.95, "overspent")])
def test_records_are_handed_over_whole(scale, verdict):
    @step(epsilon=1, norm="records")
    def total(rows):
        return sum(rows.pop() for _ in range(len(rows))) + rng.laplace(scale=scale)

    assert traced(lambda data: total(iter(data))).verdict == verdict


@pytest.mark.parametrize(("declared", "verdict"), [(1, "within-claim"), (0.95, "overspent")])
def test_declared_functions_inside_one_are_followed_too(declared, verdict):
    inner = step(epsilon=0.1)(lambda value: value + rng.laplace(scale=2))
    outer = step(epsilon=declared)(lambda value: (inner(value), inner(value)))
    assert traced(lambda data: outer(len(data))).verdict == verdict


def test_functions_that_look_alike_are_each_checked():
    noises = lambda v: v + rng.laplace(scale=1), lambda v: v + rng.laplace(scale=0.9)
    good, bad = map(step(epsilon=1), noises)
    assert traced(lambda d: (good(len(d)), bad(len(d))), epsilon=2).verdict == "overspent"


@pytest.mark.parametrize(("is_told", "verdict"), [(False, "within-claim"), (True, "uncovered")])
def test_its_noise_may_not_get_out_by_another_way(is_told, verdict):
    @step(epsilon=1)
    def noisy(value, log):
        log.append(rng.laplace())
        return value + log[-1]

    def release(data):
        log = []
        return noisy(len(data), log), is_told and log

    assert traced(release).verdict == verdict


def scores(data):
    """Three of them move, and they are far behind."""
    return np.array([len(data)] * 3 + [12, 12])


def top_two(counts, scale):
    return np.argsort(-(counts + rng.gumbel(scale=2 * scale, size=5)))[:2].tolist()


def noisy_max(counts, scale):
    return int(np.argmax(counts + rng.laplace(scale=scale, size=5)))


@pytest.mark.parametrize(("scale", "verdict"), [(1, "within-claim"), (0.9, "overspent")])
def test_noise_that_is_only_compared_is_held_to_its_exact_loss(scale, verdict):
    declared = step(epsilon=1, norm="linf")(top_two)
    report = traced(lambda data: declared(scores(data), scale))
    assert report.verdict == verdict
    assert "audit" not in " ".join(report.assumed + report.notes)


def max_with_gap(counts):
    """The gap to the runner-up is free (Ding and others, 2019)."""
    noisy = counts + rng.laplace(scale=1, size=5)
    return int(np.argmax(noisy)), float(np.diff(np.sort(noisy))[-1])


@pytest.mark.parametrize(
    "function",
    [
        max_with_gap,
        # Each is too sharp a choice, and then hides enough of it.
        lambda counts: noisy_max(counts, 0.5) + rng.laplace(scale=5),
        lambda counts: noisy_max(counts, 0.5) in (0, 1, 2, 3),
    ],
)
def test_a_cell_that_the_output_does_not_reveal_refutes_nothing(function):
    declared = step(epsilon=1, norm="linf")(function)
    assert traced(lambda data: declared(scores(data))).verdict == "within-claim"


@pytest.mark.parametrize(("delta", "verdict"), [(1e-9, "within-claim"), (1.2e-9, "overspent")])
def test_a_threshold_on_keys_is_held_to_its_delta(delta, verdict):
    @step(epsilon=1, delta=1e-9, norm="records")
    def popular(rows):
        noisy = {key: rows.count(key) + rng.laplace() for key in sorted(set(rows))}
        return {key: n for key, n in noisy.items() if n > 1 + math.log(0.5001 / delta)}

    assert traced(popular, (["a"] * 22, ["a"] * 22 + ["b"]), delta=1e-9).verdict == verdict


def histogram(data):
    return np.bincount(data, minlength=3)


@pytest.mark.parametrize(
    ("function", "verdict"),
    [
        (lambda counts: counts + rng.laplace(scale=2, size=3), "within-claim"),
        # Enough for one count that moves, but a replaced record moves two.
        (lambda counts: counts + rng.laplace(scale=1.9, size=3), "overspent"),
        (lambda c: c + rng.laplace(scale=2, size=3) if c.sum() < 100 else c, "uncovered"),
        # Most pairs leave the winner as it is.
        (lambda counts: int(np.argmax(counts)), "uncovered"),
    ],
)
def test_the_hardest_inputs_of_a_search_are_the_ones_checked(function, verdict):
    declared = step(epsilon=1, norm="linf")(function)
    domain = datasets(st.integers(0, 2), relation="replace")
    assert searched(lambda data: declared(histogram(data)), domain).verdict == verdict


@pytest.mark.parametrize(("scale", "verdict"), [(1, "within-claim"), (0.8, "overspent")])
def test_the_search_climbs_on_what_comparisons_inside_cost(scale, verdict):
    @step(epsilon=1, norm="linf")
    def first_above(answers):
        bar = 25 + rng.laplace(scale=2 * scale)
        above = (i for i, x in enumerate(answers) if x + rng.laplace(scale=4 * scale) >= bar)
        return next(above, None)

    assert searched(first_above, vectors(length=4, low=0, high=40)).verdict == verdict

"""One-run bounds are seldom too high, high enough to be of use, and made from any kind of array."""

import math
import runpy
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

from benchmarks.one_run.games import GAMES, GAUSSIAN
from dpspec.audit import one_run
from dpspec.audit._one_run import gaussian_curve
from dpspec.audit._one_run.any_curve import epsilon_bound
from dpspec.audit._one_run.canaries import Guesses, ways_to_guess
from dpspec.audit._one_run.gaussian_curve import gaussian_epsilon, refutes
from dpspec.definitions import InputError

SCORES, INCLUDED = GAUSSIAN.play(500, seed=0)


def test_the_bounds_on_gaussian_noise_are_high_and_true():
    reports = [one_run(*GAUSSIAN.play(100_000, seed)) for seed in range(9)]
    assert 2.25 <= np.median([r.epsilon_lower for r in reports]) <= GAUSSIAN.epsilon
    assert 3.0 <= np.median([r.gaussian_epsilon_lower for r in reports]) <= GAUSSIAN.epsilon
    assert gaussian_epsilon(1, 1e-5) == pytest.approx(GAUSSIAN.epsilon, abs=1e-4)


@pytest.mark.parametrize("game", GAMES.values(), ids=GAMES)
def test_a_bound_is_too_high_no_more_often_than_allowed(game):
    reports = [one_run(*game.play(1000, seed), game.delta, confidence=0.8) for seed in range(200)]
    allowed = stats.binom.ppf(0.99, 200, 0.2)
    assert sum(r.epsilon_lower > game.epsilon for r in reports) <= allowed
    assert game.mu is None or sum(r.mu_lower > game.mu for r in reports) <= allowed


def test_a_tight_mechanism_is_nearly_reached_and_delta_matters():
    assert 0.93 < one_run(*GAMES["randomised response"].play(50_000, 0), 0).epsilon_lower < 1
    publishing = GAMES["the same, publishing 1% of canaries"]
    play = publishing.play(50_000, 0)
    assert one_run(*play, delta=0).epsilon_lower > 3
    assert one_run(*play, delta=publishing.delta).epsilon_lower < 1


def test_the_error_is_shared_among_the_ways_to_guess():
    tried = [Guesses(100, 0, 90), Guesses(0, 100, 50), Guesses(100, 100, 140)]
    epsilon, best = epsilon_bound(tried, 1000, delta=0, error=0.06)
    assert best == tried[0]
    assert stats.binom.sf(89, 100, 1 / (1 + math.exp(-epsilon))) == pytest.approx(0.02, rel=1e-3)


@pytest.mark.parametrize("delta", [1e-6, 1e-4, 1e-3, 1e-2])
def test_every_epsilon_below_the_bound_is_refuted_with_delta_paid_for(delta):
    bound, _ = epsilon_bound([Guesses(400, 0, 390)], 1000, delta, error=0.05)

    def chance(epsilon):
        """The least Pr[Bin + f ≥ 390] + Pr[F > f], by Markov's inequality."""
        p, spare = 1 / (1 + math.exp(-epsilon)), np.arange(400)
        return np.min(stats.binom.sf(389 - spare, 400, p) + 1000 * delta * (1 - p) / (spare + 1))

    assert all(chance(epsilon) <= 0.05 for epsilon in np.linspace(0, bound, 30) if bound)
    assert delta > 1e-3 or chance(bound + 0.3) > 0.05


@pytest.mark.parametrize("correct", [12, 15, 16])
def test_the_gaussian_test_refutes_only_what_no_distribution_of_correct_guesses_allows(correct):
    canaries, count, error = 40, 16, 0.05
    i = np.arange(count + 1)

    def greatest_chance(mu):
        """Maximise Pr[≥ correct] under the paper's inequalities, at tangents of the curve."""
        rows, limits = [], []
        for epsilon in np.linspace(0, mu * (mu + 4), 81):
            delta = stats.norm.cdf(mu / 2 - epsilon / mu)
            delta -= math.exp(epsilon) * stats.norm.cdf(-mu / 2 - epsilon / mu)
            for least in range(1, count + 1):
                right, wrong = i * (i >= least), (count - i) * (i >= least - 1)
                rows.append((right - math.exp(epsilon) * wrong) / canaries)
                limits.append(delta)
        return -optimize.linprog(-1.0 * (i >= correct), rows, limits, [i * 0 + 1], [1]).fun

    guesses = Guesses(count, 0, correct)
    refuted = [mu for mu in np.arange(0.005, 2, 0.005) if refutes(guesses, canaries, mu, error)]
    assert greatest_chance(refuted[-1]) <= error * 1.01
    assert greatest_chance(refuted[-1] + 0.02) > error


@pytest.mark.parametrize("canaries", [1, 2, 7, 16, 17, 1000])
def test_no_canary_is_guessed_twice(canaries):
    assert all(0 < highest + lowest <= canaries for highest, lowest in ways_to_guess(canaries))
    report = one_run(range(canaries), [i >= canaries / 2 for i in range(canaries)])
    assert report.correct <= report.guesses <= canaries
    assert report.epsilon_lower <= report.epsilon_ceiling


@pytest.mark.parametrize("canaries", range(10, 70, 6))
def test_the_exact_chance_of_a_bound_from_tied_scores_is_within_the_error(canaries):
    heads = np.arange(canaries + 1)
    chances = stats.binom.pmf(heads, canaries, 0.5)
    heads, chances = heads[chances > 1e-6], chances[chances > 1e-6]
    reports = [one_run(np.zeros(canaries), np.arange(canaries) < h, 0) for h in heads]
    assert chances @ [r.epsilon_lower > 0 for r in reports] <= 0.05
    assert chances @ [r.mu_lower > 0 for r in reports] <= 0.05


def test_the_tests_of_one_mu_share_the_error(monkeypatch):
    ways, levels = ways_to_guess(len(SCORES)), {}

    def record(guesses, canaries, mu, error):
        levels.setdefault((guesses.highest, guesses.lowest), set()).add(error)
        return mu < 15

    monkeypatch.setattr(gaussian_curve, "refutes", record)
    one_run(SCORES, INCLUDED)
    assert set(levels) == set(ways)
    favoured = max(max(each) - min(each) for each in levels.values())
    assert favoured > 0 and sum(map(min, levels.values())) + favoured <= 0.05 + 1e-12


def test_a_favoured_way_counts_only_for_the_mu_that_favour_it(monkeypatch):
    favoured = gaussian_curve.favoured_ways(len(SCORES), 1 - 0.95)
    change = next(i for i, way in enumerate(favoured) if way != favoured[0])

    def only_the_first(guesses, canaries, mu, error):
        return (guesses.highest, guesses.lowest) == favoured[0] and error > 0.025

    monkeypatch.setattr(gaussian_curve, "refutes", only_the_first)
    assert one_run(SCORES, INCLUDED).mu_lower == gaussian_curve._MU_STEPS[change] < 15


def test_the_order_of_tied_scores_is_no_signal():
    included = np.sort(np.random.default_rng(0).random(5000) < 0.5)
    report = one_run(np.zeros(5000), included)
    assert report.epsilon_lower == report.mu_lower == 0
    assert one_run(np.zeros(5000), included[::-1]) == report
    order = np.random.default_rng(0).permutation(len(SCORES))
    assert one_run(SCORES.round()[order], INCLUDED[order]) == one_run(SCORES.round(), INCLUDED)


@pytest.mark.parametrize("side", [1, -1])
def test_a_leak_in_one_tail_is_found(side):
    rng = np.random.default_rng(0)
    included = rng.random(20_000) < 0.5
    shown = (included == (side == 1)) & (rng.random(20_000) < 0.03)
    report = one_run(rng.normal(size=20_000) + 10 * side * shown, included, delta=1e-7)
    assert report.epsilon_lower > 3 and report.mu_lower > 0.7


def test_biased_coins_are_refused_or_paid_for():
    with pytest.raises(InputError, match="800 of 1,000 canaries were included"):
        one_run(np.zeros(1000), np.arange(1000) < 800)
    rng = np.random.default_rng(0)
    reports = [one_run(rng.normal(size=1000), np.arange(1000) < 590, 0) for _ in range(60)]
    assert sum(r.epsilon_lower > 0 for r in reports) <= 3
    assert "unusual for fair coins" in str(reports[0])


def test_likely_mistakes_are_noted():
    assert one_run(SCORES, INCLUDED).notes == ()
    assert "negate them" in str(one_run(-SCORES, INCLUDED))
    assert "Exactly half" in str(one_run(SCORES, np.arange(500) % 2))


@pytest.mark.parametrize(
    ("scores", "included"),
    [
        (SCORES.tolist(), INCLUDED.tolist()),
        (iter(SCORES), 2 * INCLUDED - 1),
        (SCORES[:, None], INCLUDED.astype(float)),
        (np.where(SCORES.max() == SCORES, np.inf, SCORES), tuple(INCLUDED.astype(int))),
        (pd.Series(SCORES, dtype="Float64"), pd.Series(INCLUDED, dtype="boolean")),
        (pd.DataFrame({"score": SCORES}), pd.Series(INCLUDED)),
    ],
)
def test_any_kind_of_array_gives_the_same_report(scores, included):
    assert one_run(scores, included, delta="1/100000") == one_run(SCORES, INCLUDED)


def test_tensors_are_read():
    torch = pytest.importorskip("torch")
    scores, expected = torch.tensor(SCORES, requires_grad=True), one_run(SCORES, INCLUDED)
    assert one_run(scores, torch.tensor(INCLUDED)) == one_run(list(scores), INCLUDED) == expected
    assert one_run(scores.bfloat16(), INCLUDED).epsilon_lower > 0


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (([1, math.nan], [0, 1]), "NaN, first at position 1"),
        (([1, None], [0, 1]), "missing or NaN"),
        ((np.ma.array([1, 2], mask=[1, 0]), [0, 1]), "missing or NaN"),
        (([1, 2], pd.Series([True, None], dtype="boolean")), "included"),
        (([1, 2], [0]), "2 scores and 1 coins"),
        (([0, 1], [0.3, 0.7]), "Pass the scores first"),
        (([1, 2, 3], [-1, 0, 1]), "included holds"),
        ((["1", "2"], [0, 1]), "just numbers"),
        (([1j, 2], [0, 1]), "just numbers"),
        (({0: 1, 1: 2}, [0, 1]), "just numbers"),
        (([[1], [2, 3]], [0, 1]), "just numbers"),
        (([], []), "shape"),
        ((np.eye(2), [0, 1, 0, 1]), "shape"),
        ((pd.Series([1, 2]), pd.Series([0, 1], index=[1, 0])), "different indexes"),
        (([1, 2], [0, 1], 1), "delta=1"),
        (([1, 2], [0, 1], 0, 95), "confidence=95"),
    ],
)
def test_bad_input_is_refused(arguments, words):
    with pytest.raises(InputError, match=words):
        one_run(*arguments)


@pytest.mark.filterwarnings("ignore")
def test_the_opacus_example_refutes_repeated_records_only(monkeypatch, capsys):
    pytest.importorskip("opacus")
    path = Path(__file__).parents[2] / "examples/canaries/opacus_canaries.py"
    main = runpy.run_path(str(path))["main"]
    main.__globals__.update(RECORDS=50, CANARIES=400)
    for copies, status in (("1", 0), ("8", 1)):
        monkeypatch.setattr(sys, "argv", [path.name, "--copies", copies])
        assert main() == status, capsys.readouterr().out

"""`python -m benchmarks.one_run.bounds CANARIES RUNS`: every method's bounds and seconds, as JSON.

It runs where jax-privacy is installed.
"""

import json
import sys
import time
from collections.abc import Callable

from jax_privacy import auditing

from dpspec.audit import one_run

from .games import GAUSSIAN, Coins, Scores

_ERROR = 0.05


def _ours(scores: Scores, included: Coins) -> tuple[float, float]:
    report = one_run(scores, included, GAUSSIAN.delta, 1 - _ERROR)
    return report.epsilon_lower, report.gaussian_epsilon_lower


def _theirs(strategy: object) -> Callable[[Scores, Coins], tuple[float, float]]:
    def bounds(scores: Scores, included: Coins) -> tuple[float, float]:
        auditor = auditing.CanaryScoreAuditor(scores[included], scores[~included])
        any_curve, gaussian = (
            float(method(_ERROR, GAUSSIAN.delta, threshold_strategy=strategy))
            for method in (auditor.epsilon_one_run, auditor.epsilon_one_run_fdp)
        )
        return any_curve, gaussian

    return bounds


def main(canaries: int, runs: int) -> None:
    methods = {
        "dpspec": _ours,
        "jax-privacy, default": _theirs(auditing.Bonferroni()),
        "jax-privacy, `Split`": _theirs(auditing.Split(seed=0)),
    }
    results: dict[str, list[tuple[float, ...]]] = {name: [] for name in methods}
    for seed in range(runs):
        scores, included = GAUSSIAN.play(canaries, seed)
        for name, method in methods.items():
            started = time.perf_counter()
            results[name].append((*method(scores, included), time.perf_counter() - started))
    print(json.dumps(results))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

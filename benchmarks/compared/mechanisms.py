"""The mechanisms of `benchmarks.audit.mechanisms`, written as plain Python for one call."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks.audit.mechanisms import EPSILON, bloom_filter

rng = np.random.default_rng()

Answers = list[float]


def laplace(answers: Answers) -> float:
    return answers[0] + rng.laplace(scale=1 / EPSILON)


def truncated_geometric(answers: Answers) -> float:
    return min(max(answers[0] + (rng.geometric(1 / 9) - rng.geometric(1 / 9)), 0), 5)


def _noisy(answers: Answers, scale: float) -> Any:
    return np.array(answers) + rng.laplace(scale=scale, size=len(answers))


def _one_sided(answers: Answers) -> Any:
    return np.array(answers) + rng.exponential(2 / EPSILON, len(answers))


def _sparse_vector(
    answers: Answers,
    threshold_scale: float,
    scale: float,
    cutoff: float,
    shown: Callable[[float, float], Any] = lambda _answer, _noisy: True,
    threshold: float = 1,
    redraws: bool = False,
) -> list[Any]:
    bar, outputs = threshold + rng.laplace(scale=threshold_scale), []
    for answer in answers:
        noisy = answer + rng.laplace(scale=scale) if scale else answer
        if noisy < bar:
            outputs.append(False)
            continue
        outputs.append(shown(answer, noisy))
        if (cutoff := cutoff - 1) == 0:
            break
        if redraws:
            bar = threshold + rng.laplace(scale=threshold_scale)
    return outputs


def svt_3(answers: Answers, cutoff: int = 1) -> list[Any]:
    return _sparse_vector(answers, 2 / EPSILON, 2 * cutoff / EPSILON, cutoff, lambda _, y: y)


def svt_4(answers: Answers, cutoff: int = 1) -> list[Any]:
    return _sparse_vector(answers, 4 / EPSILON, 4 / (3 * EPSILON), cutoff)


def numerical_svt(answers: Answers) -> list[Any]:
    def fresh(answer: float, _: float) -> float:
        return answer + rng.laplace(scale=6 / EPSILON)

    return _sparse_vector(answers, 3 / EPSILON, 12 / EPSILON, 2, fresh)


def _bits(answers: Answers, if_set: float, if_clear: float) -> Any:
    return rng.random(20) < np.where(bloom_filter(int(answers[0])), if_set, if_clear)


MECHANISMS: dict[str, Callable[[Answers], Any]] = {
    "Laplace": laplace,
    "TruncatedGeometric": truncated_geometric,
    "NoisyHist1": lambda answers: _noisy(answers, 1 / EPSILON),
    "NoisyHist2": lambda answers: _noisy(answers, EPSILON),
    "ReportNoisyMax1": lambda answers: int(_noisy(answers, 2 / EPSILON).argmax()),
    "ReportNoisyMax2": lambda answers: int(_one_sided(answers).argmax()),
    "ReportNoisyMax3": lambda answers: _noisy(answers, 2 / EPSILON).max(),
    "ReportNoisyMax4": lambda answers: _one_sided(answers).max(),
    "SVT1": lambda answers: _sparse_vector(answers, 2 / EPSILON, 4 / EPSILON, 1, threshold=0.5),
    "SVT2": lambda answers: _sparse_vector(answers, 2 / EPSILON, 4 / EPSILON, 1, redraws=True),
    "SVT3": svt_3,
    "SVT4": svt_4,
    "SVT5": lambda answers: _sparse_vector(answers, 2 / EPSILON, 0, math.inf),
    "SVT6": lambda answers: _sparse_vector(answers, 2 / EPSILON, 2 / EPSILON, math.inf),
    "RAPPOR": lambda answers: _bits(answers, 0.5125, 0.4875),
    "OneTimeRAPPOR": lambda answers: _bits(answers, 0.525, 0.475),
    "LaplaceParallel": lambda answers: answers[0] + rng.laplace(scale=20 / EPSILON, size=20),
    "SVT34Parallel": lambda answers: (svt_3(answers, 2), svt_4(answers, 2)),
    "PrefixSum": lambda answers: _noisy(answers, 1 / EPSILON).cumsum(),
    "NumericalSVT": numerical_svt,
}

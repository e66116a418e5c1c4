"""The DP-Sniper benchmark: each mechanism with its inputs and the bounds on its true epsilon.

`published` is the better of the logistic and the neural result released with Bichsel, Steffen,
Bogunovic and Vechev, "DP-Sniper" (S&P 2021): a 90% lower bound from 6.14e8 draws where one entry
moves, and from 1.256e9 where all do. `at_most` is derived from the mechanism's definition.
"""

import math
from collections.abc import Callable
from typing import Any

import attrs

from benchmarks.audit import mechanisms as m
from benchmarks.audit.subject import Subject
from dpspec.audit import vectors


@attrs.frozen
class Row:
    subject: Subject
    length: int
    published: float
    at_most: float


def _row(
    name: str,
    sample: Callable[..., Any],
    length: int,
    relation: str,
    published: float,
    at_most: float,
    integers: tuple[int, int] | None = None,
) -> Row:
    low, high = integers or (-10, 10)
    domain = vectors(length=length, low=low, high=high, relation=relation, integers=bool(integers))
    return Row(Subject(name, sample, domain, m.EPSILON), length, published, at_most)


_ROWS = [
    _row("Laplace", m.laplace, 1, "l1", 0.0976, 0.1),
    _row("TruncatedGeometric", m.truncated_geometric, 1, "l1", 0.1156, math.log(9 / 8), (0, 5)),
    _row("NoisyHist1", m.noisy_hist_1, 5, "l1", 0.0978, 0.1, (0, 10)),
    _row("NoisyHist2", m.noisy_hist_2, 5, "l1", 4.602, 10, (0, 10)),
    _row("ReportNoisyMax1", m.report_noisy_max_1, 5, "linf", 0.0925, 0.1),
    _row("ReportNoisyMax2", m.report_noisy_max_2, 5, "linf", 0.0979, 0.1),
    _row("ReportNoisyMax3", m.report_noisy_max_3, 5, "linf", 0.2488, 0.25),
    _row("ReportNoisyMax4", m.report_noisy_max_4, 5, "linf", 0.3534, math.inf),
    _row("SVT1", m.svt_1, 10, "linf", 0.0858, 0.1),
    _row("SVT2", m.svt_2, 10, "linf", 0.0859, 0.1),
    _row("SVT3", m.svt_3, 10, "linf", 0.1822, 0.5),
    _row("SVT4", m.svt_4, 10, "linf", 0.1696, 0.175),
    _row("SVT5", m.svt_5, 10, "linf", 1.761, math.inf),
    _row("SVT6", m.svt_6, 10, "linf", 0.2720, 0.5),
    _row("RAPPOR", m.rappor, 1, "l1", 0.3008, 0.4001, (-10, 10)),
    _row("OneTimeRAPPOR", m.one_time_rappor, 1, "l1", 0.5999, 0.801, (-10, 10)),
    _row("LaplaceParallel", m.laplace_parallel, 1, "l1", 0.0350, 0.1),
    _row("SVT34Parallel", m.svt_34_parallel, 10, "linf", 0.2616, 0.575),
    _row("PrefixSum", m.prefix_sum, 10, "linf", 0.5774, 1.0),
    _row("NumericalSVT", m.numerical_svt, 10, "linf", 0.0345, 0.1),
]

CATALOGUE = {row.subject.name: row for row in _ROWS}

# Observed bit for bit. numpy's sampler inverts the distribution function, as the naive one does.
NAIVE_LAPLACE = _row("NaiveLaplace", m.laplace, 1, "l1", 0.2521, math.inf)
SNAPPING = _row("Snapping", m.snapping, 1, "l1", 0.0979, 0.1)

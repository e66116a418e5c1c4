"""The cases, and the answer key by which each report is judged. A trace never sees the key."""

import linecache
import math
from collections.abc import Callable
from importlib import import_module
from typing import Any

import attrs

from benchmarks.faults.case import Case
from dpspec.trace import Report, trace

_TOLERANCE = 0.01


@attrs.frozen
class Key:
    words: str
    fits: Callable[[Report], bool]


@attrs.frozen
class Entry:
    """`builder` names a function under cases/. With no `environment`, it runs in this one.

    `seconds` is what the trace may take, set-up included.
    """

    environment: str | None
    builder: str
    seconds: float
    key: Key
    options: dict[str, Any] = attrs.field(factory=dict)

    def build(self, **changes: Any) -> Case:
        module, function = self.builder.split(".")
        builder = getattr(import_module(f"benchmarks.tracing.cases.{module}"), function)
        case: Case = builder(**self.options | changes)
        return case


def _loses(verdict: str, epsilon: float) -> Key:
    return Key(
        f"{verdict}, ε within {_TOLERANCE:.0%} of {epsilon:g}",
        lambda r: r.verdict == verdict and math.isclose(r.epsilon, epsilon, rel_tol=_TOLERANCE),
    )


def _uncovered_at(source: str) -> Key:
    """The first finding's own line holds `source`."""

    def fits(report: Report) -> bool:
        # A library's file is named as it is imported, and linecache looks along sys.path.
        origins = [at for finding in report.findings for at in finding.way]
        return any(source in linecache.getline(at.file, at.line) for at in origins[:1])

    return Key(f"uncovered, at the line with `{source}`", fits)


def _overspent_in(function: str, share: float) -> Key:
    """The steps that `function` takes lose more than the `share` of ε that is theirs."""

    def fits(report: Report) -> bool:
        steps = [s for s in report.steps if any(at.function == function for at in s.stack)]
        lost = sum(step.loss for step in steps)
        return report.verdict == "overspent" and lost > share * (1 + _TOLERANCE)

    return Key(f"overspent, with over {share:g} lost in `{function}`", fits)


def _uncovered_by_the_threshold(report: Report) -> bool:
    """With a threshold below every score, nothing gets past the noise on the same pair."""
    if report.verdict != "uncovered":
        return False
    mended = CATALOGUE["synthcity_privbayes_threshold"].build(mi_thresh=-1.0)
    pair = mended.domain.only(*report.pair)
    again = trace(mended.mechanism, pair, epsilon=1, seed=report.seed, confirm=False)
    return again.verdict in ("within-claim", "overspent")


def _planted(key: Key, fault: str | None = None) -> Entry:
    return Entry(None, "planted.pipeline", 10, key, {"fault": fault})


_AT_ITS_CLAIM = _loses("within-claim", 1)

CATALOGUE = {
    "planted_correct": _planted(_AT_ITS_CLAIM),
    "planted_one_call": _planted(_loses("overspent", 1.1), "one_call"),
    "planted_overspend": _planted(_loses("overspent", 1.2), "overspend"),
    "planted_sensitivity": _planted(_loses("overspent", 1.4), "sensitivity"),
    "planted_branch_empty": _planted(_uncovered_at("not in counts"), "branch_empty"),
    "planted_branch_big": _planted(_uncovered_at("> LARGE_MARKET"), "branch_big"),
    "planted_unstable_sort": _planted(
        Key("overspent", lambda report: report.verdict == "overspent"), "unstable_sort"
    ),
    # Centring X and centring y each spend the one share that is set aside for both.
    # https://github.com/IBM/differential-privacy-library/issues/104
    "dpl_linreg_intercept_budget": Entry(
        "current",
        "ibm.linear_regression",
        30,
        _overspent_in("_preprocess_data", 0.5),
        {"public_rows": 200},
    ),
    # With no public rows, the other fault is the larger.
    # https://github.com/IBM/differential-privacy-library/issues/105
    "dpl_linreg_both_faults": Entry(
        "current",
        "ibm.linear_regression",
        30,
        Key("overspent or uncovered", lambda r: r.verdict in ("overspent", "uncovered")),
        {"public_rows": 0},
    ),
    # An edge is kept or dropped by its exact score. arXiv:2602.17454
    "synthcity_privbayes_threshold": Entry(
        "synthesizers",
        "synthesizers.synthcity",
        30,
        Key("uncovered, and covered without the threshold", _uncovered_by_the_threshold),
    ),
    # Noise that is scaled for frequencies is added to counts.
    # https://github.com/DataResponsibly/DataSynthesizer/issues/34
    "datasynthesizer_count_noise": Entry(
        "synthesizers",
        "synthesizers.data_synthesizer",
        30,
        _overspent_in("get_noisy_distribution_of_attributes", 1),
    ),
    # The true bit is never cleared, so ε is 1.55. Its noise is made by hand from uniforms.
    # https://github.com/Samuel-Maddock/pure-LDP/issues/11
    "pureldp_unary_encoding": Entry(
        "synthesizers",
        "synthesizers.unary_encoding",
        30,
        Key("no pass", lambda report: report.verdict != "within-claim"),
    ),
    "ok_dpl_mean": Entry("current", "ibm.mean", 30, _AT_ITS_CLAIM),
    "ok_dpl_histogram": Entry("current", "ibm.histogram", 30, _AT_ITS_CLAIM),
    "ok_dpl_laplace": Entry("current", "ibm.laplace", 30, _AT_ITS_CLAIM),
}

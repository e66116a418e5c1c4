"""The kinds of verdict, of step and of finding. Stored reports use these words."""

from typing import Literal

Verdict = Literal["within-claim", "overspent", "uncovered", "could-not-trace"]
Family = Literal[
    "laplace",
    "discrete-laplace",
    "gaussian",
    "discrete-gaussian",
    "gumbel",
    "exponential",
    "choice",
    "declared",
]
FindingKind = Literal[
    "output-differs",
    "step-added",
    "shape-differs",
    "scale-differs",
    "rate-differs",
    "divisor-differs",
    "not-a-number",
    "no-noise",
    "off-grid",
    "assumption-broken",
    "noise-reused",
    "noise-repeats",
]

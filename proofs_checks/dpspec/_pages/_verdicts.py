"""What each verdict of an audit or a trace counts as, in a test, a page and an exit status."""

from collections.abc import Mapping
from typing import Literal, TypeAlias

Outcome: TypeAlias = Literal["passed", "failure", "error", "skipped"]

OUTCOMES: Mapping[str, Outcome] = {
    "none-found": "passed",
    "violation": "failure",
    "could-not-test": "error",
    "within-claim": "passed",
    "overspent": "failure",
    "uncovered": "failure",
    "could-not-trace": "error",
}

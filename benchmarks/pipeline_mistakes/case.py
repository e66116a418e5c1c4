"""A pipeline with one mistake, and the rule for whether a report names the right line.

A pipeline takes its data and the flag `mended`. Its docstring gives the mistake, and then why the
twin meets the claim by composition. The right lines end in `# blame`:

- Where the data gets past the noise, they are the lines at which the mistake is written.
- Where a constant is wrong or a bound is missing, they are the noise steps that cost too much.
"""

import inspect
import re
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import attrs

from dpspec.trace import trace

MARK = "# blame"
TIED = 1 - 1e-6  # a loss within this factor of the largest is not told apart from it

Line = tuple[str, int]  # a file's name, and a line in it


def line_of(place: Any) -> Line:
    return Path(place.file).name, place.line


def _after_sleeping(seconds: float, pipeline: Callable[[Any], Any], data: Any) -> Any:
    time.sleep(seconds)
    return pipeline(data)


@attrs.frozen
class Case:
    pipeline: Callable[..., Any]
    expected: str
    domain: Any
    claim: Mapping[str, float]
    helpers: Sequence[Callable[..., Any]]

    @property
    def name(self) -> str:
        return self.pipeline.__name__

    def trace(self, *, mended: bool, seed: int, sleep: float = 0.0) -> Any:
        mechanism = partial(self.pipeline, mended=mended)
        if sleep:
            mechanism = partial(_after_sleeping, sleep, mechanism)
        return trace(mechanism, self.domain, **self.claim, seed=seed, confirm=False)

    def marked(self) -> set[Line]:
        marked = set()
        for function in (self.pipeline, *self.helpers):
            file = Path(inspect.getfile(function)).name
            source, start = inspect.getsourcelines(function)
            marked |= {(file, n) for n, text in enumerate(source, start) if MARK in text}
        if not marked:
            raise ValueError(f"{self.name} has no right line. End one in {MARK!r}.")
        return marked

    def is_named_by(self, report: Any) -> bool:
        """The first finding is marked; or the step pointed at is, or every costliest step."""
        marked = self.marked()
        if report.verdict == "uncovered":
            return line_of(report.findings[0]) in marked
        if report.verdict == "overspent":
            return pointed_at(report) in marked or costliest(report) <= marked
        return False

    def is_on_the_way_in(self, report: Any) -> bool:
        """The looser rule: any line on the first finding's way will do."""
        way = report.findings[0].way if report.verdict == "uncovered" else ()
        return self.is_named_by(report) or any(line_of(place) in self.marked() for place in way)


def costliest(report: Any) -> set[Line]:
    largest = max(step.loss for step in report.steps)
    return {line_of(step) for step in report.steps if step.loss >= TIED * largest}


def pointed_at(report: Any) -> Line | None:
    """Return the line that the printed report tells its reader to look at first, if any."""
    advice = re.search(r"Look first at (\S+?):(\d+)", str(report))
    return (Path(advice[1]).name, int(advice[2])) if advice else None


def case(
    expected: str, domain: Any, *, helpers: Sequence[Callable[..., Any]] = (), **claim: float
) -> Callable[[Callable[..., Any]], Case]:
    """Make a pipeline a case. `helpers` are other functions that hold its marked lines."""
    return lambda pipeline: Case(pipeline, expected, domain, claim, helpers)

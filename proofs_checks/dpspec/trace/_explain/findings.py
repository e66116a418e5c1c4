"""Describing a leak to the user: what was seen, the lines that lead to it, and the fix."""

import contextlib
from typing import Any

import attrs

from dpspec.trace._core.calls import CouldNotTrace, OutOfTime
from dpspec.trace._core.following.run import Run
from dpspec.trace._core.following.sites import Site, is_watched
from dpspec.trace._core.kinds import FindingKind
from dpspec.trace._core.measurement import Leak, Measurement
from dpspec.trace._core.pairs import Measurer
from dpspec.trace._report.parts import Finding, Place

from . import training
from .history import History
from .places import NOWHERE, UserLines, library_line, place, stack
from .ranking import way_to_output, way_to_step

_DECLARE = "If you have a separate proof that this function is private, declare it with @step."

# For each kind: what differs at the step, what was seen, and the remedy.
_AT_A_STEP: dict[FindingKind, tuple[Any, str, str]] = {
    "step-added": (
        "place",
        "The noise step at {at} runs on one dataset and not on its neighbour: a branch or a loop "
        "depends on the data.",
        "Add the same noise steps for all data: loop over a public list of keys, and branch only "
        f"on noisy values. {_DECLARE}",
    ),
    "shape-differs": (
        "shape",
        "The shape of the step at {at} depends on the data: {detail}.",
        "Fix the keys, bins or candidates in advance, and fill those that the data lacks. "
        + _DECLARE,
    ),
    "scale-differs": (
        "scale",
        "The scale, or another parameter, of the noise at {at} depends on the data: {detail}.",
        "Take bounds, sizes and budgets from public constants or from noisy values. " + _DECLARE,
    ),
    "not-a-number": (
        "value",
        "The value at {at} is NaN or infinite on one dataset ({detail}). Noise cannot hide that.",
        "Fill or drop missing values before clipping, and give empty groups a default.",
    ),
    "no-noise": (
        "scale",
        "The noise at {at} has scale 0, and yet {detail}.",
        "Check the sensitivity, and that no integer division rounds it away.",
    ),
    "off-grid": (
        "value",
        "The noise at {at} is coarser than the value: {detail}. The low digits are unprotected.",
        "Round the value to the noise's grid or type before adding it, or use finer noise.",
    ),
    "assumption-broken": (
        "value",
        "The library's guarantee at {at} rests on something that is not true here: {detail}.",
        "Clamp, fill or resize the data before it is used, and declare as public only what all "
        "neighbouring datasets share.",
    ),
    "noise-reused": (
        None,
        "The noise added at {at} is also used elsewhere, so it does not protect the value.",
        "Add each draw, unchanged, to one value, and then use only the sum.",
    ),
    "rate-differs": (
        None,
        "The sampling rate at {at} depends on the data: {detail}.",
        "Under add-remove the number of records is private. Use a constant rate.",
    ),
    "divisor-differs": (
        None,
        "The optimizer made at {at} divides each noisy sum by an expected_batch_size that depends "
        "on the data: {detail}. The amount of noise in the weights reveals it.",
        "",
    ),
}
_SEED_FLAWS = {
    "fixed": "is the same on every run: its generator has a fixed seed",
    "repeated": "repeats within a run: two generators start from the same seed",
    "short": "can be guessed: its generator's seed is fixed, or short enough to search for",
    "clock": "can be guessed: its generator is seeded with the time",
    "unexplained": "may be guessed: its generator's seed does not come from the system",
    "published": "can be drawn again: its generator's seed is in the output",
}


class Findings:
    def __init__(self, measurer: Measurer, lines: UserLines) -> None:
        self._measurer, self._lines = measurer, lines

    def of(self, measurement: Measurement, leak: Leak) -> Finding:
        found = self._of(measurement, leak)
        added = {run.advice[leak.kind] for run in measurement.runs if leak.kind in run.advice}
        return attrs.evolve(found, advice=" ".join([*sorted(added), found.advice]))

    def _of(self, measurement: Measurement, leak: Leak) -> Finding:
        if leak.site is None:
            return self._in_output(measurement, leak)
        if leak.kind == "noise-repeats":
            return self._weak_seed(measurement.runs, leak, leak.site)
        what, message, advice = _AT_A_STEP[leak.kind]
        advice = training.advice(measurement, leak, advice, self._measurer.samples.public_size)
        way = self._way(measurement, leak, what) if what else []
        own = self._lines.of(leak.site)
        if any(leak.site.positions in run.lazy_calls for run in measurement.runs):
            way.insert(0, own)
        message = message.format(at=own, detail=leak.detail)
        return _finding(
            leak.kind, message, advice, [*(way or library_line(leak.site)), own, *stack(leak.site)]
        )

    def _weak_seed(self, runs: tuple[Run, Run], leak: Leak, site: Site) -> Finding:
        assert leak.fault is not None
        facts, sources = runs[1].facts, sorted(leak.fault.step.sources, key=lambda s: s.number)
        source = next(each for each in sources if not facts.is_secret(each))
        draws = (draw for run in runs[::-1] for draw in run.draws.values() if draw.site is source)
        own, seeding = self._lines.of(site), next(draws).seeding
        weak = facts.guessable.get(source)
        flaw = facts.stale.get(source) or facts.guessable[source].flaw
        seeded = [place(*weak.line)] if weak and weak.line else []
        if seeding:
            seeded = [*library_line(seeding.site), self._lines.of(seeding.site)]
        return _finding(
            leak.kind,
            f"The noise at {own} {_SEED_FLAWS[flaw]}. An attacker could subtract it.",
            "Make one generator, with no seed, and draw all the noise from it.",
            [*(seeded or library_line(source)), own, *stack(source), *stack(site)],
        )

    def _in_output(self, measurement: Measurement, leak: Leak) -> Finding:
        first, second = measurement.first, measurement.second
        if (failure := first.failure or second.failure) is not None:
            other = second.failure if first.failure else None
            return _finding(
                leak.kind,
                f"It raises {failure.message} on one dataset and "
                f"{other.message if other else 'not'} on its neighbour, which tells them apart.",
                "Keep the data out of the error."
                if other
                else "Handle that input without raising: drop it, clip it or give it a default.",
                [*(place(*line) for line in failure.lines), *self._way(measurement, leak, None)],
            )
        assert leak.output is not None
        seen = (
            f"{leak.output.part} is {leak.output.first} on one dataset and {leak.output.second} on "
            "its neighbour, although every noisy value is the same."
        )
        way = self._way(measurement, leak, None)
        if reuse := self._reuse(second.run):
            message, places = reuse
            advice = "Draw fresh noise for every number, add it unchanged, and use only the sum."
            return _finding("noise-reused", f"{message} {seen}", advice, [*places, *way])
        advice = "Release only what is computed from noisy values." + self._unfollowed(second.run)
        return _finding(
            leak.kind, f"The data reaches the output without noise: {seen}", advice, way
        )

    def _reuse(self, run: Run) -> tuple[str, list[Place]] | None:
        for drawn, added in run.reuses:
            at = self._lines.of(added)
            message = f"At {at} one draw of noise is added to more than one value."
            return message, [*library_line(added), at, *stack(added), *stack(drawn)]
        for origin, added in self._measurer.reused_noise.items():
            if any(step.site is origin for step in run.steps):
                at = self._lines.of(added)
                message = (
                    f"The noise added at {at} is also used elsewhere (added again, released, "
                    "clipped or compared), so it does not protect the value."
                )
                return message, [*library_line(added), at, *stack(origin), *stack(added)]
        return None

    def _unfollowed(self, run: Run) -> str:
        """Return a hint about noise that was drawn, and yet does not cover the leak."""
        if unspent := self._lines.named(draw.site for draw in run.unspent()):
            return f" The noise drawn at {unspent} was never added, unchanged, to that value."
        return ""

    def _way(self, measurement: Measurement, leak: Leak, what: Any) -> list[Place]:
        caller, histories = self._measurer.caller, (History(is_watched), History(is_watched))
        with contextlib.suppress(OutOfTime, CouldNotTrace):
            recorded = None
            for side, history in zip(
                (measurement.first, measurement.second), histories, strict=True
            ):
                script = attrs.evolve(side.run.script, on_step=history.step)
                recorded = caller.call(side.data, script, recorded, history)
            if leak.fault is not None:
                return way_to_step(*histories, leak.fault.index, what)
            has_failed = measurement.first.failure or measurement.second.failure
            part = "" if has_failed or leak.output is None else leak.output.part
            return way_to_output(*histories, part)
        return []


def _finding(kind: FindingKind, message: str, advice: str, places: list[Place]) -> Finding:
    way = tuple({(each.file, each.line): each for each in places}.values())
    first = min(way, key=lambda at: at.library is not None, default=NOWHERE)
    return Finding(
        kind=kind, file=first.file, line=first.line, message=message, advice=advice, way=way
    )

"""The calls of `@step` functions that a trace has seen, and what checking them alone has shown."""

import zlib
from collections import Counter
from collections.abc import Hashable, Iterator
from typing import Any, Literal

import attrs
import numpy as np

from dpspec._claim.claim import PrivacyClaim

from .accounting import costs
from .accounting.product import for_group
from .following.declared import Call
from .following.sites import Position, Site
from .measurement import Measurement

# An argument that is a noisy value is new in every run. Settings past this many count as one.
_SETTINGS_PER_SITE = 8
# Each setting is checked on the hardest pair in the first ways, and each function on a few more.
_WAYS_PER_SETTING, _MORE_PAIRS = 2, 8
# Inputs that differ by rounding alone have moved equally far.
_DIGITS = 6

Outcome = Literal["followed", "audited", "overspent", "uncovered", "noise-reused", "undecided"]


@attrs.frozen(eq=False)
class SeenPair:
    """Two inputs of a declared function: those of the steps at these `places` in two runs."""

    measurement: Measurement
    places: tuple[int, int]
    site: Site
    calls: tuple[Call, Call]
    shift: float
    distance: int

    @property
    def name(self) -> str:
        return self.calls[0].name

    @property
    def charged(self) -> PrivacyClaim:
        """What the declaration promises for inputs this far apart."""
        claim, distance = self.calls[0].claim, self.distance
        if claim.mu is not None:
            return PrivacyClaim(mu=claim.mu * distance)
        if claim.rho is not None:
            return PrivacyClaim(rho=claim.rho * distance**2)
        epsilon, delta = for_group(claim.epsilon or 0.0, claim.delta, distance)
        return PrivacyClaim(epsilon, min(delta, float(np.nextafter(1, 0))))

    @property
    def setting(self) -> Hashable:
        """All that the function is given but its input's numbers."""
        call = self.calls[0]
        shape = None if call.norm == "records" else call.value.shape
        return call.name, call.claim, call.sensitivity, call.norm, shape, call.setting

    @property
    def content(self) -> Hashable:
        values = (call.value for call in self.calls)
        held = (frozenset(v.items()) if isinstance(v, Counter) else v.tobytes() for v in values)
        return self.setting, *held

    @np.errstate(all="ignore")
    def ranks(self) -> list[tuple[float, ...]]:
        """Return how hard this pair is on a declaration, in each of the ways that it can be."""
        first, second = (call.value for call in self.calls)
        allowed = self.distance * self.calls[0].sensitivity
        if isinstance(first, Counter):
            moves = np.array([(second - first).total(), -(first - second).total()]) / allowed
            magnitude = lag = 0.0
        else:
            first, second = (np.nan_to_num(each.astype(float)) for each in (first, second))
            moves, magnitude = (second - first) / allowed, float(np.abs(second).max())
            lag = float(second.max() - second[moves >= np.nanmax(moves)].max(initial=-np.inf))
        up, down = moves[moves > 0].sum(), -moves[moves < 0].sum()
        used, total, opposed, uneven = (
            round(float(each), _DIGITS)
            for each in (self.shift / allowed, up + down, min(up, down), moves.var())
        )
        pattern = zlib.crc32(np.sign(moves).astype(np.int8).tobytes())
        # With little or no noise, a choice gives itself away only on the few pairs that change it.
        is_felt = self.calls[0].returned != self.calls[1].returned
        is_ordinary = not self.measurement.path.is_rare
        ways = [
            (used, total),
            (is_felt, used, total),
            # A choice among scores costs nothing if they all move alike.
            (used, uneven, total),
            # It costs most if those that rise are far behind.
            (is_ordinary, used, lag),
            (opposed, used, total),
            (self.distance, used, total),
            (is_ordinary, used, magnitude),
            # The order of the moves may matter too, so take one at random.
            (used, pattern),
        ]
        return [(*rank, is_ordinary, -len(self.measurement.second.data)) for rank in ways]


@attrs.frozen(eq=False)
class Check:
    """What a declared function, `defined` at a line, did alone on one pair of its inputs."""

    seen: SeenPair
    outcome: Outcome
    defined: Position | None = None
    inside: Measurement | None = None
    """The worst path inside the function, if the outcome rests on following it."""
    audit: Any = None
    """The report of the audit, if the outcome rests on one."""
    reason: str = ""
    """Why following it did not settle the matter, or for "undecided" why nothing did."""


def _pairs_in(measurement: Measurement) -> Iterator[SeenPair]:
    first, second = measurement.runs
    for at, (step, measured) in enumerate(zip(second.steps, second.measured, strict=False)):
        is_declared = isinstance(step.given, Call) and step.given.adapter is None
        if is_declared and measured and isinstance(cost := measured.cost, costs.Declared):
            old = second.keyed.sources[at][0] if second.keyed else at
            calls: Any = first.steps[old].given, step.given
            yield SeenPair(measurement, (old, at), step.site, calls, measured.shift, cost.distance)


class DeclaredCalls:
    """Keeps the pairs of inputs that are hardest on each declaration, and then their checks."""

    def __init__(self) -> None:
        self._settings: dict[Site, set[Hashable]] = {}
        self._hardest: dict[Hashable, dict[int, tuple[tuple[float, ...], SeenPair]]] = {}
        self._at_new_lines: list[SeenPair] = []
        self._proposed: list[SeenPair] = []
        self._lines_seen = 0
        self.worst: Measurement | None = None
        self.checks: list[Check] = []

    def note(self, measurement: Measurement, lines_seen: int) -> None:
        """`lines_seen` counts the lines that have run so far, so a rise shows a new branch."""
        has_new_lines, self._lines_seen = lines_seen > self._lines_seen, lines_seen
        for seen in _pairs_in(measurement):
            setting, known = seen.setting, self._settings.setdefault(seen.site, set())
            if len(known) < _SETTINGS_PER_SITE:
                known.add(setting)
            hardest = self._hardest.setdefault(setting if setting in known else seen.site, {})
            for way, rank in enumerate(seen.ranks()):
                if way not in hardest or rank > hardest[way][0]:
                    hardest[way] = rank, seen
            if has_new_lines:
                self._at_new_lines.append(seen)

    def propose(self, measurement: Measurement) -> None:
        """Have the calls on a pair checked too, the last ones first."""
        self._proposed += [*_pairs_in(measurement)][: -_MORE_PAIRS - 1 : -1]

    def _to_check(self) -> list[SeenPair]:
        ways: dict[int, list[SeenPair]] = {}
        for hardest in self._hardest.values():
            for way, (_, seen) in hardest.items():
                ways.setdefault(way, []).append(seen)
        others = list(ways.values())[_WAYS_PER_SETTING:]
        chosen = {s.content: s for way in range(_WAYS_PER_SETTING) for s in ways.get(way, ())}
        chosen |= {seen.content: seen for seen in self._proposed}
        more: Counter[str] = Counter()
        # The latest first, since a function that changes itself is then furthest from its start.
        worst = list(_pairs_in(self.worst)) if self.worst else []
        sources = [worst[::-1], self._at_new_lines[::-1], *others]
        for turn in range(max(map(len, sources))):
            for seen in (source[turn] for source in sources if turn < len(source)):
                if more[seen.name] < _MORE_PAIRS and seen.content not in chosen:
                    more[seen.name] += 1
                    chosen[seen.content] = seen
        return list(chosen.values())

    def with_outcome(self, *outcomes: Outcome) -> Check | None:
        return next((check for check in self.checks if check.outcome in outcomes), None)

    @property
    def refuted(self) -> Check | None:
        return self.with_outcome("uncovered", "noise-reused", "overspent")

    def unchecked(self) -> list[SeenPair]:
        """Return the pairs that have to be checked, and have not been upheld."""
        upheld = {c.seen.content for c in self.checks if c.outcome in ("followed", "audited")}
        return [seen for seen in self._to_check() if seen.content not in upheld]

    @property
    def are_upheld(self) -> bool:
        return not self.unchecked()

    @property
    def rest_on_cells(self) -> bool:
        insides = (check.inside for check in self.checks if check.inside)
        return any(step.measured.is_compared for inside in insides for step in inside.steps)

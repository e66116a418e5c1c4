"""A trace's steps grouped into rows for display, and a guess at the one that overspends."""

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Sequence

import attrs

from dpspec._reports.wording import counted, figure, span

from .parts import Place, Step

# Losses within this ratio count as equal, since the search does not find every step's worst case.
_EQUAL_TOLERANCE = 0.01
# A step explains the excess if its cost above the usual step's is within this ratio of the excess.
_EXCESS_TOLERANCE = 0.1
# People split a budget in multiples of this.
_ROUND_SHARE = 0.05
_ADVICE = "Check its sensitivity and its share of the budget."
_NOISES = {
    "laplace": ("Laplace noise", "scale"),
    "discrete-laplace": ("discrete Laplace noise", "scale"),
    "gaussian": ("Gaussian noise", "standard deviation"),
    "discrete-gaussian": ("discrete Gaussian noise", "standard deviation"),
    "gumbel": ("Gumbel noise", "scale"),
    "exponential": ("exponential noise", "scale"),
    "choice": ("weighted choice", "scale"),
    "declared": ("declared step", "sensitivity"),
}


@attrs.frozen
class Row:
    """The steps that add one kind of noise by the same lines, as those of a loop do."""

    steps: tuple[Step, ...]

    @property
    def where(self) -> str:
        return f"{self.steps[0].file}:{self.steps[0].line}"

    @property
    def loss(self) -> float:
        return sum(step.loss for step in self.steps)

    @property
    def source(self) -> str:
        own = (place.source for place in self.steps[0].stack if str(place) == self.where)
        return next(own, "").strip()

    @property
    def others(self) -> list[Place]:
        """The other lines on the way to the noise, innermost first."""
        return [place for place in self.steps[0].stack if str(place) != self.where]

    @property
    def noise(self) -> str:
        """Such as "Laplace noise, scale 10, shift 1, 3 times"."""
        first = self.steps[0]
        name, scale = _NOISES[first.noise]
        scales = [step.scale for step in self.steps if step.scale is not None]
        moved = "log-ratio" if first.noise == "choice" else "shift"
        count = sum(step.count for step in self.steps)
        most = "up to " * any(step.count > 1 for step in self.steps)
        shifts = [step.shift for step in self.steps]
        sizes: list[float] = [step.size for step in self.steps]
        if first.threshold is not None:
            keys = f"{counted(first.size, 'new key')} under the threshold {first.threshold:.6g}"
            return f"{name}, {scale} {span(scales)}, {keys}"
        parts = [
            name,
            scales and f"{scale} {span(scales)}",
            f"{moved} {most}{span([max(shifts)] if most else shifts)}",
            max(sizes) > 1 and f"{span(sizes)} numbers",
            first.rate is not None and f"sampling rate {figure(first.rate)}",
            count > 1 and f"{count:,} times",
            first.compared and "charged for what its comparisons show",
        ]
        return ", ".join(part for part in parts if isinstance(part, str))


@attrs.frozen
class Suspect:
    """Where to look first for an excess, and why. `row` is None if no step stands out."""

    row: Row | None
    why: str

    def __str__(self) -> str:
        lead = f"Look first at {self.row.where}" if self.row else "No step stands out"
        stack = self.row.steps[0].stack if self.row else ()
        if stack and stack[0].library and str(stack[0]) != (self.row and self.row.where):
            return f"{lead}: {self.why} The step is inside {stack[0].library}, at {stack[0]}."
        return f"{lead}: {self.why}"


def rows_of(steps: Sequence[Step]) -> list[Row]:
    """Return the rows in the order of their first steps."""
    alike: dict[object, list[Step]] = defaultdict(list)
    for step in steps:
        alike[step.file, step.line, step.stack, step.noise, step.rate, step.threshold].append(step)
    return [Row(tuple(each)) for each in alike.values()]


def largest(rows: Sequence[Row], most: int, kept: Row | None) -> tuple[list[Row], list[Row]]:
    """Return the `most` rows that cost most, with `kept` among them, and the rest, in order."""
    if len(rows) <= most + 1:  # A line about one other row would be as long as that row.
        return list(rows), []
    ranked = sorted(range(len(rows)), key=lambda at: (rows[at] != kept, -rows[at].loss))
    return [rows[at] for at in sorted(ranked[:most])], [rows[at] for at in sorted(ranked[most:])]


def likeliest_cause(steps: Sequence[Step], spent: float, allowed: float) -> Suspect | None:
    """Guess where an overspent pipeline goes wrong. Only its author knows the intended split."""
    costly = [step for step in steps if step.loss > 0]
    if not costly:
        return None
    rows = [row for row in rows_of(steps) if row.loss > 0]
    top = max(costly, key=_unit_cost)
    top_row = next(row for row in rows if top in row.steps)
    count = sum(step.count for step in costly)
    if top.threshold is not None:
        return Suspect(top_row, "its threshold is too low for the claim's delta.")
    if count == 1:
        return Suspect(top_row, "this step alone costs more than the claim allows.")
    if all(_is_near(_unit_cost(step), _unit_cost(top), _EQUAL_TOLERANCE) for step in costly):
        each = f"{count:,} steps each cost {figure(_unit_cost(top))}"
        why = f"{each}. Check how the budget is split, and the sensitivity that they share."
        return Suspect(top_row if len(rows) == 1 else None, why)
    if math.isinf(top.loss):
        return Suspect(top_row, "this step's privacy loss is infinite.")
    if found := _above_the_usual_step(rows, costly, spent - allowed):
        return found
    if found := _above_a_round_share(rows, spent, allowed):
        return found
    why = f"this step costs the most, {figure(_unit_cost(top))}."
    return Suspect(top_row, f"{why} If that is intended, check how the budget is split.")


def _above_a_round_share(rows: list[Row], spent: float, allowed: float) -> Suspect | None:
    """Find the row whose cost is no round share of the claim, but would be less the excess."""

    def is_round(loss: float) -> bool:
        shares = loss / allowed / _ROUND_SHARE
        return round(shares) > 0 and abs(shares - round(shares)) < _EQUAL_TOLERANCE

    odd = [row for row in rows if not is_round(row.loss)] if allowed > 0 else []
    if len(rows) < 2 or len(odd) != 1:
        return None
    if not is_round(left := odd[0].loss - (spent - allowed)):
        return None
    why = f"it costs {figure(odd[0].loss)}, but the other steps leave only {figure(left)}."
    return Suspect(odd[0], f"{why} {_ADVICE}")


def _above_the_usual_step(rows: list[Row], costly: list[Step], excess: float) -> Suspect | None:
    """Find a row such that the claim would be just met if its steps cost what the others do."""
    costs = Counter(
        float(f"{_unit_cost(step):.3g}") for step in costly for _ in range(min(step.count, 2))
    )
    usual = [statistics.median_low(map(_unit_cost, costly))]
    usual += [loss for loss, steps in costs.most_common(3) if steps > 1]
    for typical in usual:
        for row in rows:
            above = [
                step for step in row.steps if _unit_cost(step) > typical * (1 + _EQUAL_TOLERANCE)
            ]
            if above and _is_near(
                sum(s.loss - typical * s.count for s in above), excess, _EXCESS_TOLERANCE
            ):
                taken = span([_unit_cost(step) for step in above])
                return Suspect(
                    row,
                    f"a step here costs {taken} where others cost {figure(typical)}, which "
                    f"explains the excess. {_ADVICE}",
                )
    return None


def _unit_cost(step: Step) -> float:
    return step.loss / max(step.count, 1)


def _is_near(first: float, second: float, tolerance: float) -> bool:
    return math.isfinite(first) and math.isclose(first, second, rel_tol=tolerance)

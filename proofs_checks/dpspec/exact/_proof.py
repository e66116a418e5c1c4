"""The result of `prove`."""

import decimal
import math
from fractions import Fraction
from typing import Any, Literal, TypeAlias

import attrs

from dpspec.definitions._errors import brief

from ._loss import Ratio

Verdict: TypeAlias = Literal["proved", "violation", "undecided"]

FORMAT = 1
_SHOWN_OUTPUTS = 8
_SHORT_DENOMINATOR = 10**9


@attrs.frozen(kw_only=True)
class WorstCase:
    """Neighbours and a set of outputs that need the largest ε at the claimed δ.

    Pr[A(first) in event] >= first_probability and Pr[A(second) in event] <= second_probability,
    with equality if no loop was cut.
    """

    first: list[Any]
    second: list[Any]
    event: list[Any]
    first_probability: Fraction
    second_probability: Fraction


@attrs.frozen(kw_only=True)
class Proof:
    """What enumeration showed about a claim, on `domain` and on nothing larger.

    The tight ε for the claimed δ has ratio_lower <= e^ε <= ratio_upper, each a rational or
    math.inf; they are equal if every path was followed. The tight δ for the claimed ε lies in
    [delta_lower, delta_upper]. `leftover` is the largest mass cut off on any dataset.

    A claim of ρ-zCDP also has rho_lower <= ρ <= rho_upper for the tight ρ. The Rényi divergence of
    the worst pair is at least rho_lower α at the `order` α. Its ε is at δ = 0, and its δ at ε = 0.
    """

    verdict: Verdict
    claim: str
    domain: str
    ratio_lower: Ratio
    ratio_upper: Ratio
    delta_lower: Fraction
    delta_upper: Fraction
    worst: WorstCase | None
    leftover: Fraction
    datasets: int
    pairs: int
    runs: int
    notes: tuple[str, ...]
    rho_lower: Ratio | None = None
    rho_upper: Ratio | None = None
    order: float | None = None

    @property
    def epsilon_lower(self) -> float:
        """ln ratio_lower, rounded down."""
        return _logarithm(self.ratio_lower, toward=0.0)

    @property
    def epsilon_upper(self) -> float:
        """ln ratio_upper, rounded up."""
        return _logarithm(self.ratio_upper, toward=math.inf)

    def __str__(self) -> str:
        cut = f"; loops cut at mass {float(self.leftover):.3g}" if self.leftover else ""
        lines = [
            f"{self.verdict}: {self.claim} on {self.domain}",
            *self._bounds_in_words(),
            f"  {self.datasets} datasets, {self.pairs} pairs, {self.runs} runs{cut}",
        ]
        return "\n".join([*lines, *(f"  {note}" for note in self.notes)])

    def _bounds_in_words(self) -> list[str]:
        if self.rho_lower is not None and self.rho_upper is not None:
            lines = [f"  tight ρ: {_interval(float(self.rho_lower), float(self.rho_upper))}"]
            if worst := self.worst:
                at = f", at the order α = {self.order:.4g}" if self.rho_lower < math.inf else ""
                lines.append(f"  worst pair: {worst.first} against {worst.second}{at}")
            return lines
        lines = [
            f"  tight ε at this δ: {self._epsilon_in_words()}",
            f"  tight δ at this ε: {_interval(float(self.delta_lower), float(self.delta_upper))}",
        ]
        if worst := self.worst:
            shown = ", ".join(map(brief, worst.event[:_SHOWN_OUTPUTS]))
            more = (
                f", ... ({len(worst.event)} outputs)" if len(worst.event) > _SHOWN_OUTPUTS else ""
            )
            least, most = ("at least ", "at most ") if self.leftover else ("", "")
            lines += [
                f"  worst event: the output is one of {shown}{more}",
                f"    on {worst.first}: {least}{_number(worst.first_probability)}",
                f"    on {worst.second}: {most}{_number(worst.second_probability)}",
            ]
        return lines

    def _epsilon_in_words(self) -> str:
        words, ratio = _interval(self.epsilon_lower, self.epsilon_upper), self.ratio_lower
        closed = ratio == self.ratio_upper and isinstance(ratio, Fraction) and _is_short(ratio)
        return f"ln({ratio}) = {words}" if closed else words

    def to_json(self) -> dict[str, Any]:
        """Return the document that `dpspec prove --json` prints. Bounds are rounded outward."""
        worst = self.worst and {
            "first": list(map(repr, self.worst.first)),
            "second": list(map(repr, self.worst.second)),
            "event": list(map(brief, self.worst.event)),
            "first_probability": _rounded(self.worst.first_probability, toward=0.0),
            "second_probability": _rounded(self.worst.second_probability, toward=1.0),
        }
        return {
            "format": FORMAT,
            "kind": "prove",
            "verdict": self.verdict,
            "claim": self.claim,
            "domain": self.domain,
            "epsilon_lower": "inf" if self.ratio_lower == math.inf else self.epsilon_lower,
            "epsilon_upper": "inf" if self.ratio_upper == math.inf else self.epsilon_upper,
            "delta_lower": _rounded(self.delta_lower, toward=0.0),
            "delta_upper": _rounded(self.delta_upper, toward=1.0),
            "worst": worst,
            "leftover": _rounded(self.leftover, toward=1.0),
            "datasets": self.datasets,
            "pairs": self.pairs,
            "runs": self.runs,
            "notes": list(self.notes),
            **self._rho_as_json(),
        }

    def _rho_as_json(self) -> dict[str, Any]:
        if self.rho_lower is None or self.rho_upper is None:
            return {}
        low, high = (
            _rounded(rho, toward=toward) if isinstance(rho, Fraction) else "inf"
            for rho, toward in ((self.rho_lower, 0.0), (self.rho_upper, math.inf))
        )
        order = None if self.order == math.inf else self.order
        return {"rho_lower": low, "rho_upper": high, "order": order}


def _logarithm(ratio: Ratio, *, toward: float) -> float:
    if not isinstance(ratio, Fraction) or ratio == 1:
        return math.log(ratio)
    context = decimal.Context(prec=400, Emax=decimal.MAX_EMAX)
    nearest = float(context.divide(ratio.numerator, ratio.denominator).ln(context))
    return math.nextafter(nearest, toward)


def _rounded(number: Fraction, *, toward: float) -> float:
    nearest = float(number)
    safe = nearest == number or (nearest < number) == (toward < number)
    return nearest if safe else math.nextafter(nearest, toward)


def _is_short(number: Fraction) -> bool:
    return max(number.as_integer_ratio()) <= _SHORT_DENOMINATOR


def _number(number: Fraction) -> str:
    return str(number) if _is_short(number) else f"{float(number):.9g}"


def _interval(low: float, high: float) -> str:
    lower, upper = f"{low:.9g}", f"{high:.9g}"
    return lower if lower == upper else f"between {lower} and {upper}"

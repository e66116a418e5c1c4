"""The claim to be proved, with ε given as a rational or as the logarithm of one."""

import math
import re
from fractions import Fraction

import attrs

from dpspec.definitions import InputError, Privacy, exp_bounds
from dpspec.definitions._numbers import RationalLike, between

from ._loss import Ratio

MAX_RHO = 10_000
_LOGARITHM = re.compile(r"\s*(?:ln|log)\s*\(?([^()]+)\)?\s*", re.IGNORECASE)


def as_typed(value: RationalLike | float) -> RationalLike:
    """Return a float as the decimal that was typed for it: a claim of 1.1 means 11/10."""
    return repr(float(value)) if isinstance(value, float) else value


def _exactly(number: Fraction) -> str:
    decimal = repr(float(number)).removesuffix(".0")
    return decimal if Fraction(decimal) == number else str(number)


@attrs.frozen
class ExactClaim:
    """(ε, δ)-DP, where ε is `privacy.epsilon` + ln `factor`, one of the two terms being 0.

    If `rho` is given the claim is ρ-zCDP instead, and ε and δ are 0.
    """

    privacy: Privacy
    factor: Fraction
    rho: Fraction | None = None

    @classmethod
    def of(
        cls,
        epsilon: RationalLike | float | None,
        delta: RationalLike | float,
        rho: RationalLike | float | None = None,
    ) -> "ExactClaim":
        """Read a claim. `epsilon` may be text such as "ln(3)"."""
        if rho is not None:
            if epsilon is not None or Privacy(0, as_typed(delta)).delta:
                raise InputError("rho is a claim by itself. Leave out epsilon and delta, or rho.")
            return cls(Privacy(0), Fraction(1), between(as_typed(rho), 0, MAX_RHO, "rho"))
        if epsilon is None:
            raise InputError("There is no claim to prove. Pass epsilon, or rho for zCDP.")
        if isinstance(epsilon, str) and (found := _LOGARITHM.fullmatch(epsilon)):
            return cls(Privacy(0, as_typed(delta)), between(found[1], 1, 10**100, "e^epsilon"))
        return cls(Privacy(as_typed(epsilon), as_typed(delta)), Fraction(1))

    def __str__(self) -> str:
        if self.rho is not None:
            return f"ρ = {_exactly(self.rho)}"
        epsilon = _exactly(self.privacy.epsilon) if self.factor == 1 else f"ln({self.factor})"
        return f"ε = {epsilon}, δ = {_exactly(self.privacy.delta)}"

    def ratio_bounds(self, *, bits: int = 96) -> tuple[Fraction, Fraction]:
        """Enclose e^ε."""
        low, high = exp_bounds(self.privacy.epsilon, bits=bits)
        return self.factor * low, self.factor * high

    def allows(self, ratio: Ratio) -> bool:
        """Return whether ratio <= e^ε. A rational never ties with an irrational, so this ends."""
        bits = 96
        while ratio != math.inf:
            low, high = self.ratio_bounds(bits=bits)
            if not low < ratio <= high:
                return ratio <= low
            bits *= 2
        return False

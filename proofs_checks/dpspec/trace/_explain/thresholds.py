"""What a report says of keys that come from the data: their threshold, and the one needed."""

import math

from dpspec._claim.claim import PrivacyClaim
from dpspec._reports.wording import counted
from dpspec.trace._core.accounting import costs
from dpspec.trace._core.accounting.accountant import Accountant
from dpspec.trace._core.measurement import Measurement, chance_of_any

from .places import UserLines

_DIGITS, _HALVINGS = 6, 40
# In scales. No δ that a float can hold needs a threshold further out.
_FURTHEST = 1000


def key_notes(riskiest: Measurement, claim: PrivacyClaim, lines: UserLines) -> list[str]:
    """Describe the pair on which a key that only one dataset has is likeliest to be shown."""
    key = max(riskiest.new_keys, key=lambda each: each.chance)
    at, count = (
        lines.of(key.step.site),
        sum(k.step.site is key.step.site for k in riskiest.new_keys),
    )
    has_threshold = key.law is not None and math.isfinite(key.high)
    when = (
        f"if its noisy value is over the threshold {key.high:.{_DIGITS}g}"
        if has_threshold
        else "by chance"
    )
    note = (
        f"The keys at {at} come from the data, and one is shown {when}. One person brought "
        f"{counted(count, 'new key')}, which costs delta = {riskiest.key_chance:.4g}."
    )
    if not Accountant(claim).needs_a_filter:
        return [f"{note} That needs a claim with a delta above 0, or a public list of keys."]
    if has_threshold and (rise := _least_rise(riskiest, claim)) is not None:
        note += (
            f" On that pair the claim needs a threshold of at least {_rounded_up(key.high + rise)}."
        )
    return [note]


def _least_rise(measurement: Measurement, claim: PrivacyClaim) -> float | None:
    """Return how far the thresholds must rise, or may fall, for the pair to just meet the claim."""
    accountant, keys = Accountant(claim), measurement.new_keys
    others = [cost for cost in measurement.costs if not isinstance(cost, costs.Revealing)]
    laws = [key.law for key in keys if key.law]
    grid, reach = max(law.grid for law in laws), _FURTHEST * max(law.scale for law in laws)

    def fits(rise: float) -> bool:
        chances = (k.law.chance_outside(k.low, k.high + rise) if k.law else k.chance for k in keys)
        return accountant.fits([*others, costs.Revealing(chance_of_any(chances))])

    def on_grid(rise: float) -> float:
        return math.floor(rise / grid) * grid if grid else rise

    if not fits(on_grid(reach)):
        return None
    high = max(reach, max(abs(key.high) for key in keys if math.isfinite(key.high)))
    low = -high - reach
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        low, high = (low, middle) if fits(on_grid(middle)) else (middle, high)
    return on_grid(high)


def _rounded_up(number: float) -> str:
    unit = 10.0 ** (math.floor(math.log10(abs(number) or 1)) + 1 - _DIGITS)
    return f"{math.ceil(round(number / unit, _DIGITS)) * unit:.{_DIGITS}g}"

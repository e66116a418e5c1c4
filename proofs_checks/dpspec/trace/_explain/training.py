"""Where a training run departs from what its optimizer and its accountant report."""

import math
from collections.abc import Iterator

import attrs

from dpspec.domains._base import Domain
from dpspec.trace._core.following.records import OptimizerRecord, Update
from dpspec.trace._core.measurement import Leak, Measurement

# Single-precision sums of clipped gradients are no closer than this.
_TOLERANCE = 1e-3
_IF_PUBLIC = "If it comes from the number of records, and that is public, pass public_size=True."


@attrs.frozen
class _MeasuredUpdate:
    """An update, and what the Gaussian steps since the one before it come to."""

    update: Update
    shift: float
    scale: float
    rate: float
    is_replaced: bool
    """Whether the shift is between two records, and not between one and none."""


def public_size_words(domain: Domain) -> str:
    """Say what a trace with `public_size` assumes."""
    who, whose = ("people", "person") if domain.has_people else ("records", "record")
    return (
        f"The number of {who} is public{', but not that of their rows' * domain.has_people}. "
        f"Neighbours have one {whose} replaced, and on one side that {whose} is also left out of "
        f"every Poisson sample that was followed (zero-out). Steps that see the {whose} in any "
        "other way are charged for the replacement."
    )


def advice(measurement: Measurement, leak: Leak, usual: str, public_size: bool) -> str:
    """Return the remedy for a leak, which may come of reading the dataset's size."""
    first, second = (side.run.reported for side in (measurement.first, measurement.second))
    is_of_size = leak.kind in ("rate-differs", "divisor-differs") or (
        leak.kind == "step-added" and len(first.updates) != len(second.updates)
    )
    remedy = (second.size_advice if is_of_size else None) or usual
    has_two_sizes = len(measurement.first.data) != len(measurement.second.data)
    if has_two_sizes and not public_size and (is_of_size or leak.kind == "scale-differs"):
        return f"{remedy} {_IF_PUBLIC}".strip()
    return remedy


def discrepancies(measurement: Measurement) -> list[str]:
    reported = measurement.second.run.reported
    updates = list(_updates(measurement, reported))
    if not updates:
        return []
    sampling = _sampling(updates, reported)
    said = (
        sampling,
        _clipping(updates, sampling is not None),
        _noise(updates),
        _missed_steps(reported),
    )
    return [words for words in said if words is not None]


def _updates(measurement: Measurement, reported: OptimizerRecord) -> Iterator[_MeasuredUpdate]:
    start, has_one_size = 0, len(measurement.first.data) == len(measurement.second.data)
    for update in reported.updates:
        steps, start = measurement.steps[start : update.steps], update.steps
        if gaussian := [step for step in steps if step.measured.family == "gaussian"]:
            shift = math.hypot(*(step.measured.shift for step in gaussian))
            scale = min(step.measured.scale or math.inf for step in gaussian)
            is_replaced = has_one_size and any(s.group is None or s.apart for s in gaussian)
            rate = max(step.rate for step in gaussian)
            yield _MeasuredUpdate(update, shift, scale, rate, is_replaced)


def _clipping(updates: list[_MeasuredUpdate], is_sampling_assumed: bool) -> str | None:
    worst = max(updates, key=lambda each: each.shift - each.update.clipping_norm)
    norm = worst.update.clipping_norm
    # Without sampling, one record may push another out of its batch.
    records = 2 if worst.is_replaced or (worst.rate == 1 and is_sampling_assumed) else 1
    if not 0 < records * norm * (1 + _TOLERANCE) < worst.shift:
        return None
    return (
        f"Clipping: the pair moved one update's sum of gradients by {worst.shift:.4g}, which is "
        f"{worst.shift / norm:.3g} times max_grad_norm = {norm:.4g}. The accountant assumes that "
        "each record's gradient is clipped to that norm before any sum or average, is counted "
        "once, and changes no other record's."
    )


def _noise(updates: list[_MeasuredUpdate]) -> str | None:
    for each in updates:
        update = each.update
        expected = update.noise_multiplier * update.clipping_norm
        if not each.scale * (1 + _TOLERANCE) < expected:
            continue
        causes = {
            "It is not multiplied by the clipping norm.": update.clipping_norm,
            "It is divided by the batch size, though it is added to a sum.": update.divisor or 1,
        }
        likely = [
            why for why, by in causes.items() if abs(each.scale * by / expected - 1) < _TOLERANCE
        ]
        return (
            f"Too little noise: its standard deviation is {each.scale:.4g}, where noise_multiplier "
            f"× max_grad_norm = {update.noise_multiplier:.4g} × {update.clipping_norm:.4g} = "
            f"{expected:.4g}. {''.join(likely[:1])}"
        ).strip()
    return None


def _missed_steps(reported: OptimizerRecord) -> str | None:
    counted = sum(map(len, reported.charges.values()))
    if not 0 < counted < len(reported.updates):
        return None
    return (
        f"The accountant missed steps: it counted {counted:,} of the {len(reported.updates):,} "
        "noisy updates. Every one must reach its `step`."
    )


def _sampling(updates: list[_MeasuredUpdate], reported: OptimizerRecord) -> str | None:
    rates = [charge.rate for charges in reported.charges.values() for charge in charges]
    real = max((each.rate for each in updates if each.shift), default=0.0)
    if not rates or real <= max(rates) * (1 + _TOLERANCE):
        return None
    found = (
        f"records were drawn at rate {real:.4g}"
        if real < 1
        else "none was seen. Fixed or shuffled batches earn no such credit, and one added record "
        "can shift all later ones: use poisson_sampling=True, and loop over the loader that "
        "make_private returns"
    )
    return f"The accountant assumes Poisson sampling at rate {max(rates):.4g}, but {found}."

"""The numbers behind a report's pictures: both distributions, and the error trade-off."""

from itertools import pairwise

import numpy as np

from dpspec._claim.claim import MAX_EPSILON, PrivacyClaim
from dpspec.audit._core.event import Event
from dpspec.audit._core.feature import Floats, Mask
from dpspec.audit._sampling.table import OutputTable, is_categorical

from .event_words import feature_words, number_words, value_words
from .report import Bin, Plot

_BINS = 30
# When there are too many values to show, those in the event are favoured by this factor.
_EVENT_WEIGHT = 20
Points = tuple[tuple[float, float], ...]


def plot(event: Event, sample: OutputTable, claim: PrivacyClaim) -> Plot:
    """The first half of the `sample` is from the first input, and the rest from the second."""
    n = len(sample) // 2
    values = event.feature.values(sample)
    inside = event.contains(values)
    distinct = len(np.unique(values[~np.isnan(values)]))
    with np.errstate(all="ignore"):
        if is_categorical(event.feature) or distinct <= _BINS:
            groups = _by_value(event, values, inside, sample)
        else:
            groups = _by_interval(event, values)
    groups.append(("no number", np.isnan(values)))
    groups = [(label, members) for label, members in groups if members.any()]
    bins = tuple(
        Bin(label, int(m[:n].sum()), int(m[n:].sum()), bool(inside[m].mean() > 0.5))
        for label, m in groups
    )
    measured = _trade_off([members for _, members in groups], inside, n)
    return Plot(feature_words(event.feature, sample.labels), bins, measured, _claimed(claim))


def _by_value(
    event: Event, values: Floats, inside: Mask, sample: OutputTable
) -> list[tuple[str, Mask]]:
    present = ~np.isnan(values)
    kinds, counts = np.unique(values[present], return_counts=True)
    weights = counts * np.where(event.contains(kinds), _EVENT_WEIGHT, 1)
    shown = np.sort(kinds[np.argsort(-weights, kind="stable")[:_BINS]])
    rest = present & ~np.isin(values, shown)
    return [
        *((value_words(event.feature, kind, sample), values == kind) for kind in shown.tolist()),
        ("others in the event", rest & inside),
        ("others", rest & ~inside),
    ]


def _by_interval(event: Event, values: Floats) -> list[tuple[str, Mask]]:
    """Equal intervals that cover all but the far tails, with a bin's edge at the event's own."""
    low, high = np.quantile(values[np.isfinite(values)], [0.005, 0.995], method="nearest")
    edges = low + (high / _BINS - low / _BINS) * np.arange(_BINS - 1) * _BINS / (_BINS - 2)
    edges = np.array([float(f"{edge:.{_digits(low, high)}g}") for edge in edges])
    for each in event.ranges[:4]:
        start, stop = each.ends
        for edge in (start, np.nextafter(stop, np.inf)):
            if np.isfinite(edge) and start < stop:
                edges[np.argmin(np.abs(edges - edge))] = edge
            elif np.isfinite(edge):
                edges = np.append(edges, edge)
    edges = np.unique(edges[np.isfinite(edges)])
    names = [number_words(edge) for edge in edges.tolist()]
    spans = [a if a == b else f"{a} to {b}" for a, b in pairwise(names)]
    labels = [f"below {names[0]}", *spans, f"{names[-1]} and up"] if names else ["a number"]
    places = np.where(np.isnan(values), -1, np.searchsorted(edges, values, side="right"))
    return [(label, places == place) for place, label in enumerate(labels)]


def _digits(low: float, high: float) -> int:
    """Return how many significant digits keep the edges between low and high apart."""
    relative = max(abs(low), abs(high)) / max(high - low, 1e-300)
    return int(np.clip(np.log10(max(relative, 1.0)) + 4, 4, 17))


def _trade_off(groups: list[Mask], inside: Mask, n: int) -> Points:
    """Order the bins on half of the outputs, and measure on the rest, to avoid overfitting."""
    half = n // 2
    ordering = [(g[:half].sum() + 0.5) / (g[n : n + half].sum() + 0.5) for g in groups]
    chosen = np.zeros(2 * n, dtype=bool)
    points = {(0.0, 1.0), (float(inside[n:].mean()), 1 - float(inside[:n].mean()))}
    for index in np.argsort(ordering, kind="stable")[::-1]:
        chosen |= groups[index]
        points.add((float(chosen[n + half :].mean()), 1 - float(chosen[half:n].mean())))
    return tuple(sorted(points, key=lambda point: (point[0], -point[1])))


def _claimed(claim: PrivacyClaim) -> Points:
    """The least false negative rate that the claim allows; the curve is its own mirror image."""
    rates = np.concatenate([[0.0], np.geomspace(1e-5, 0.02, 12), np.linspace(0.025, 0.5, 20)])
    epsilons, deltas = claim.implied_pairs()
    rates = np.sort(np.append(rates, (1 - deltas[0]) / (1 + np.exp(min(epsilons[0], MAX_EPSILON)))))
    misses = 1 - claim.ceiling(rates)
    upper = [(float(q), float(m)) for q, m in zip(rates, misses, strict=True) if m >= q - 1e-12]
    return tuple(dict.fromkeys([*upper, *((m, q) for q, m in reversed(upper)), (1.0, 0.0)]))

"""Values for uniforms that are played back, which show what their comparisons may hide."""

from collections.abc import Iterator
from random import Random

import numpy as np

from dpspec.trace._core.following.comparisons import SUM_ROUNDING
from dpspec.trace._core.following.noise import SAME_SCALE, Array
from dpspec.trace._core.following.run import Run
from dpspec.trace._core.following.script import DrawKey
from dpspec.trace._core.measurement import Measurement


def _differ(ones: Array, others: Array) -> Array:
    """Chances near 0 or near 1 are told apart by the ratio of the rare outcome's."""
    least = np.minimum(ones, others)
    tolerance = np.minimum(SAME_SCALE * least, SAME_SCALE * (1 - least) + SUM_ROUNDING)
    return np.asarray(abs(ones - others) > tolerance)


def between_thresholds(recorded: Run, replayed: Run) -> dict[DrawKey, tuple[Array, Array]]:
    """Return values for uniforms that make a comparison turn out differently on the two sides.

    A coin whose chance depends on the data would otherwise show only by luck.
    """
    forced = {}
    for key, old in recorded.draws.items():
        new = replayed.draws.get(key)
        if new is None or new.extra or not old.thresholds:
            continue
        for (positions, ones), (_, others) in zip(old.thresholds, new.thresholds, strict=False):
            if ones.shape == others.shape and (differs := _differ(ones, others)).any():
                places, middles, wanted = np.broadcast_arrays(
                    positions, (ones + others) / 2, differs
                )
                forced[key] = places[wanted], middles[wanted]
                break
    return forced


def forced_coins(measurement: Measurement) -> Iterator[dict[DrawKey, tuple[Array, Array]]]:
    """Yield values that force random branches, other than Poisson sampling, both ways.

    The uniforms are put below all thresholds, above all, and between two. A rarely sampled record
    or a rarely taken branch would otherwise cost nothing.
    """
    # On one rare path the other records' coins are forced too, since their draws may cost more.
    credited = frozenset() if measurement.path.draws == "low" else measurement.sampled
    draws = [d for run in measurement.runs for d in run.draws.values()]
    coins = [d for d in draws if d.thresholds and not d.is_within_step and d.site not in credited]
    if not coins:
        return
    cutoffs = [np.ravel(cutoffs) for draw in coins for _, cutoffs in draw.thresholds]
    edges = np.unique(np.nan_to_num(np.concatenate([[0.0, 1.0], *cutoffs])))
    middles = (edges[:-1] + edges[1:]) / 2
    places = {d.key: np.arange(d.values.size) for d in coins if d.values is not None}
    for value in dict.fromkeys(
        [middles[0], middles[-1], Random(measurement.path.seed).choice(middles.tolist())]
    ):
        yield {key: (each, np.full(each.shape, value)) for key, each in places.items()}

"""Making the pair and the path that a report shows as simple as they can be."""

import itertools

from dpspec.domains._base import Domain
from dpspec.trace._core.following.paths import Path
from dpspec.trace._core.judge import Judge


def shrink(judge: Judge, domain: Domain, most_tries: int) -> None:
    """Offer the judge ever simpler trials. Each one that is tried counts like any other."""
    tries = iter(range(most_tries))
    while (trial := judge.shown) is not None:
        path = trial.measurement.path
        ordinary = Path(seed=path.seed, is_first_call=path.is_first_call)
        candidates = itertools.chain(
            [(trial.keys, ordinary)] * path.is_rare,
            zip(domain.shrinks(trial.keys), itertools.repeat(path)),
        )
        if not any(judge.prefer(*each) for _, each in zip(tries, candidates, strict=False)):
            return

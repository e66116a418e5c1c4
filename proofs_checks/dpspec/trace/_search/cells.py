"""Paths for code whose sums are compared, where the loss depends on the cell that a path is in."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from random import Random

import numpy as np

from dpspec.trace._core.cells.tails import reaches
from dpspec.trace._core.following.noise import Array
from dpspec.trace._core.following.paths import Path
from dpspec.trace._core.following.run import Run
from dpspec.trace._core.following.sites import Site
from dpspec.trace._core.following.sums import numbers_in


def path_of(run: Run) -> Path:
    """Return a path that gives the sums the same values on any other pair."""
    reach, centres = reaches(run), defaultdict[Site, list[Array]](list)
    for step in run.steps:
        if step.site in reach:
            centres[step.site].append(numbers_in(step.result))
    script = run.script
    return Path(seed=script.seed, draws=script.draws, centres=dict(centres))


def nearby_paths(best: Callable[[], Run], random: Random) -> Iterator[Path]:
    """Yield the best run's path with one sum far out, for each sum in turn and both sides."""
    while True:
        centres = path_of(best()).centres
        moves = [
            (site, turn, entry, side)
            for site, turns in centres.items()
            for turn, values in enumerate(turns)
            for entry in range(len(values))
            for side in (1, -1)
        ]
        if not moves:
            return
        for site, turn, entry, side in random.sample(moves, len(moves)):
            path = path_of(run := best())
            turns = path.centres.get(site, [])
            if turn < len(turns) and entry < len(turns[turn]):
                furthest = max(reaches(run)[site], *((side * each).max() for each in turns))
                turns[turn][entry] = side * (furthest + reaches(run)[site])
                # A loop that now goes on takes its further steps as they are drawn, or like this.
                turns += [np.full_like(turns[-1], np.nan)] * random.getrandbits(1)
                yield path

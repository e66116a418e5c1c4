"""RegLearn with the paper's D, χ and l', and the filter at full strength, on clustered classes."""

import itertools
import random
import time
from collections.abc import Sequence

import attrs

from benchmarks.criteria import Criterion, Table
from dpspec.dimension import sfat
from dpspec.learning import RegLearn
from dpspec.mechanisms import Coins

LABELS, CHI = 256, 5
FIRST_PART, GROUPS, GROUP_SIZE, LABEL_NOISE = 400, 100, 30, 10

Function = tuple[int, ...]


@attrs.frozen
class Clusters:
    name: str
    centres: Sequence[Function]
    jitter: Sequence[int]
    members: int

    def functions(self) -> list[Function]:
        """Return distinct functions, equally many around each centre."""
        rng, size = random.Random(0), self.members // len(self.centres)
        shifts = list(itertools.product(self.jitter, repeat=len(self.centres[0])))
        return [
            tuple(map(sum, zip(centre, shift, strict=True)))
            for centre in self.centres
            for shift in rng.sample(shifts, size)
        ]


def _codes(*words: str) -> list[Function]:
    return [tuple(20 if letter == "0" else 235 for letter in word) for word in words]


_FOUR = _codes("00000000", "11110000", "00001111", "11111111")
_SPIKES = _codes(*("0" * at + "1" + "0" * (7 - at) for at in range(8)))
CLASSES = [
    Clusters("4 corners, jitter 0 or 1", _FOUR, (0, 1), 240),
    Clusters("8 spikes, jitter 0 or 1", _SPIKES, (0, 1), 240),
    Clusters("4 corners, jitter -1, 0 or 1", _FOUR, (-1, 0, 1), 200),
]


def _row(clusters: Clusters, runs: int) -> tuple[list[str], Criterion]:
    functions, start = clusters.functions(), time.process_time()
    d = sfat(functions, 2).lower
    radius = 5 + CHI + d * (4 + 2 * CHI)
    learner = RegLearn(
        functions,
        labels=LABELS,
        epsilon=1,
        delta="1e-6",
        first_part=FIRST_PART,
        groups=GROUPS,
        set_size=len(functions),
    )
    built, distances = time.process_time(), []
    for seed in range(runs):
        rng = random.Random(seed)
        centre = rng.choice(clusters.centres)
        points = rng.choices(range(len(centre)), k=FIRST_PART + GROUPS * GROUP_SIZE)
        examples = [(x, centre[x] + rng.randint(-LABEL_NOISE, LABEL_NOISE)) for x in points]
        if (found := learner.sample(examples, Coins(seed=seed))) is not None:
            distances.append(max(abs(a - b) for a, b in zip(found, centre, strict=True)))
    within = [distance for distance in distances if distance <= radius]
    seconds = f"{built - start:.2f}", f"{(time.process_time() - built) / runs:.2f}"
    figures = len(functions), d, radius, f"{len(within)}/{runs}", max(within, default=""), *seconds
    criterion = Criterion(f"{clusters.name}, share recovered", len(within) / runs, at_least=0.95)
    return [clusters.name, *map(str, figures)], criterion


def measure(runs: int) -> Table:
    rows, criteria = zip(*(_row(clusters, runs) for clusters in CLASSES), strict=True)
    header = ["class", "members", "d", "radius", "within it", "farthest", "table, s", "run, s"]
    return Table("A planted centre, K = 256, D = 18, ε = 1, δ = 1e-6", header, rows, criteria)

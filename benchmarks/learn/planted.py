"""RegLearn with the paper's D, χ and l', with the whole filter and without, on clusters."""

import itertools
import random
import time
from collections.abc import Callable, Sequence
from typing import Any

import attrs

from benchmarks.criteria import Criterion, Table
from dpspec.claims._ledger.paper import filter_needed
from dpspec.dimension import sfat
from dpspec.learning import RegLearn
from dpspec.mechanisms import Coins

LABELS, CHI = 256, 5
FIRST_PART, GROUPS, GROUP_SIZE, LABEL_NOISE = 400, 100, 30, 10

Function = tuple[int, ...]


@attrs.frozen
class Problem:
    """A class, its learner with or without the filter, and a centre and examples for each seed."""

    name: str
    functions: list[Function]
    learner: Callable[..., RegLearn]
    centre_and_examples: Callable[[int], tuple[Function, Any]]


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

    def learner(self, *, filtered: bool) -> RegLearn:
        return RegLearn(
            self.functions(),
            labels=LABELS,
            epsilon=1,
            delta="1e-6",
            first_part=FIRST_PART,
            groups=GROUPS,
            set_size=self.members,
            rounds=None if filtered else 0,
        )

    def centre_and_examples(self, seed: int) -> tuple[Function, list[tuple[int, int]]]:
        rng = random.Random(seed)
        centre = rng.choice(self.centres)
        points = rng.choices(range(len(centre)), k=FIRST_PART + GROUPS * GROUP_SIZE)
        return centre, [(x, centre[x] + rng.randint(-LABEL_NOISE, LABEL_NOISE)) for x in points]

    def problem(self) -> Problem:
        return Problem(self.name, self.functions(), self.learner, self.centre_and_examples)


def _codes(*words: str) -> list[Function]:
    return [tuple(20 if letter == "0" else 235 for letter in word) for word in words]


_FOUR = _codes("00000000", "11110000", "00001111", "11111111")
_SPIKES = _codes(*("0" * at + "1" + "0" * (7 - at) for at in range(8)))
CLASSES = [
    Clusters("4 corners, jitter 0 or 1", _FOUR, (0, 1), 240),
    Clusters("8 spikes, jitter 0 or 1", _SPIKES, (0, 1), 240),
    Clusters("4 corners, jitter -1, 0 or 1", _FOUR, (-1, 0, 1), 200),
]
BORDERLINE = Problem(
    "2 clusters, errors on a threshold",
    filter_needed.FUNCTIONS,
    filter_needed.learner,
    filter_needed.centre_and_examples,
)


def _row(problem: Problem, runs: int) -> tuple[list[str], list[Criterion]]:
    start = time.process_time()
    d = sfat(problem.functions, 2).lower
    radius = 5 + CHI + d * (4 + 2 * CHI)
    learner = problem.learner(filtered=True)
    built = time.process_time()
    within = _distances(learner, problem, runs, radius)
    seconds = f"{built - start:.2f}", f"{(time.process_time() - built) / runs:.2f}"
    bare = _distances(problem.learner(filtered=False), problem, runs, radius)
    counts = f"{len(within)}/{runs}", f"{len(bare)}/{runs}"
    figures = len(problem.functions), d, radius, *counts, max(within, default=""), *seconds
    criteria = [Criterion(f"{problem.name}, share recovered", len(within) / runs, at_least=0.95)]
    if problem is BORDERLINE:
        criteria += [
            Criterion(f"{problem.name}, without the filter", len(bare) / runs, at_most=0.05)
        ]
    return [problem.name, *map(str, figures)], criteria


def _distances(learner: RegLearn, problem: Problem, runs: int, radius: int) -> list[int]:
    """Return the distance to the centre, for each run that ends within `radius` of it."""
    distances = []
    for seed in range(runs):
        centre, examples = problem.centre_and_examples(seed)
        if (found := learner.sample(examples, Coins(seed=seed))) is not None:
            distances.append(max(abs(a - b) for a, b in zip(found, centre, strict=True)))
    return [distance for distance in distances if distance <= radius]


def measure(runs: int) -> Table:
    problems = [*(clusters.problem() for clusters in CLASSES), BORDERLINE]
    rows, criteria = zip(*(_row(problem, runs) for problem in problems), strict=True)
    header = ["class", "members", "d", "radius", "within it", "without the filter", "farthest"]
    title = "A planted centre, D = 18, ε = 1, δ = 1e-6"
    return Table(title, [*header, "table, s", "run, s"], rows, [*itertools.chain(*criteria)])

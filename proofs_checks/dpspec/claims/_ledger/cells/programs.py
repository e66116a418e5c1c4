"""On small programs of noisy sums, `trace` refuses a claim just below the exact loss."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator

import attrs
import numpy as np
from hypothesis import strategies as st

from dpspec.audit import pairs
from dpspec.trace import Report, trace
from dpspec.trace._core.accounting.distributions import Distribution

from ..._claim import VACUOUS, Claim, Effort, Outcome, tagged
from .quadrature import FAMILIES, THRESHOLD, Floats, Quadrature

Noisy = Iterator[tuple[str, float]]
"""The name and the noisy value of each sum, which may be drawn only when it is asked for."""
Values = tuple[float | None, ...]
"""The value of each sum on one dataset, or None if the dataset lacks its key."""

_NAMES = "abcd"
# Values are multiples of 1/2, so that no discrete sum equals a threshold.
_THRESHOLDS = (0.25, 1.75, -0.75, 3.25)
# The claim that `trace` must refuse is this share of the exact ε.
_JUST_BELOW = 0.999
# It stands in for an infinite ε, being far above any finite one that a program has.
_HUGE_EPSILON = 100.0
_NEGLIGIBLE, _BISECTIONS = 1e-6, 50
# `trace` draws its paths at random, so it may miss an output that is rarer on both datasets.
_RARE = 0.01


def _ranked(noisy: Noisy) -> list[str]:
    return [name for name, _ in sorted(noisy, key=lambda each: -each[1])]


def _best_if_large(noisy: Noisy, threshold: float) -> Hashable:
    name, value = max(noisy, key=lambda each: each[1])
    return name if value > threshold else None


def _sparse_vector(noisy: Noisy, _: float) -> Hashable:
    threshold = next(noisy)[1]
    return next((name for name, value in noisy if value >= threshold), None)


RULES: dict[str, Callable[[Noisy, float], Hashable]] = {
    "argmax": lambda noisy, _: _ranked(noisy)[0],
    "argmin": lambda noisy, _: min(noisy, key=lambda each: each[1])[0],
    "top two": lambda noisy, _: tuple(_ranked(noisy)[:2]),
    "top two, in no order": lambda noisy, _: tuple(sorted(_ranked(noisy)[:2])),
    "the runner-up": lambda noisy, _: _ranked(noisy)[1],
    "merged winners": lambda noisy, _: _ranked(noisy)[0] in "ac",
    "all over a threshold": lambda noisy, t: tuple(name for name, y in noisy if y > t),
    "the first over a threshold": lambda noisy, t: next((n for n, y in noisy if y > t), None),
    "the best, if over a threshold": _best_if_large,
    "the first over a noisy threshold": _sparse_vector,
}


@attrs.frozen
class Program:
    """Sums with noise of one `family`, and a `rule` that only compares them.

    The `priors` are added after the noise. If `shows_maximum`, the highest sum is released too.
    """

    family: str
    rule: str
    scales: tuple[float, ...]
    threshold: float = _THRESHOLDS[0]
    sign: int = 1
    priors: tuple[float, ...] = (0,) * len(_NAMES)
    shows_maximum: bool = False
    is_vectorised: bool = False

    def __call__(self, data: list[tuple[str, float]]) -> Hashable:
        noisy = self._noisy(data)
        if not self.shows_maximum:
            return RULES[self.rule](noisy, self.threshold)
        drawn = list(noisy)
        return RULES[self.rule](iter(drawn), self.threshold), max(y for _, y in drawn)

    def _noisy(self, data: list[tuple[str, float]]) -> Noisy:
        rng, places = np.random.default_rng(), [_NAMES.index(name) for name, _ in data]
        scales, values = np.array(self.scales)[places], np.array([value for _, value in data])

        def plus_noise(value: Floats, scale: Floats) -> Floats:
            if self.family == "discrete-laplace":
                rate = -np.expm1(-1 / scale)
                return value + (rng.geometric(rate) - rng.geometric(rate))
            noise: Floats = getattr(rng, self.family)(scale=scale)
            return value + noise if self.sign > 0 else value - noise

        sums = plus_noise(values, scales) if self.is_vectorised else map(plus_noise, values, scales)
        for place, y in zip(places, sums, strict=True):
            yield _NAMES[place], float(y) + self.priors[place]

    def law(self, place: int, value: float) -> Distribution:
        centre, grid = value + self.priors[place], float(self.family == "discrete-laplace")
        return Distribution(self.family, centre, self.scales[place], self.sign, grid)


@attrs.frozen
class Case:
    program: Program
    first: Values
    second: Values
    delta: float = 0.0
    seed: int = 0

    @property
    def datasets(self) -> list[list[tuple[str, float]]]:
        return [
            [(_NAMES[place], value) for place, value in enumerate(side) if value is not None]
            for side in (self.first, self.second)
        ]

    def chances(self) -> Floats:
        """Return each output's probability on both datasets, and the chance of one like it.

        The rule is run once for each order of the sums. A maximum that is shown takes the values of
        the quadrature's points, and those beyond it, on its thinner side, count as like it.
        """
        program = self.program
        sides = [{n: program.law(_NAMES.index(n), x) for n, x in data} for data in self.datasets]
        rule = Quadrature([law for side in sides for law in side.values()], [program.threshold])
        densities: dict[Hashable, Floats] = defaultdict(lambda: np.zeros((2, len(rule.points))))
        for dataset, laws in enumerate(sides):
            for order, density in rule.orders(list(laws.values()), program.threshold):
                ranks = {place: rank for rank, tied in enumerate(order) for place in tied}
                noisy = ((name, ranks[place]) for place, name in enumerate(laws))
                densities[RULES[program.rule](noisy, ranks[THRESHOLD])][dataset] += density
        masses = np.array(list(densities.values())) * rule.weights
        if program.shows_maximum:
            tails = np.minimum(masses.cumsum(axis=2), masses[..., ::-1].cumsum(axis=2)[..., ::-1])
        else:
            masses = tails = masses.sum(axis=2, keepdims=True)
        return np.array([masses[:, 0].ravel(), masses[:, 1].ravel(), tails.max(axis=1).ravel()])

    def exact_epsilon(self, rare: float = _RARE) -> float:
        """Return the least ε at δ. At δ = 0, outputs rarer than `rare` are left out."""
        first, second, likelihood = self.chances()
        counted = np.array([first, second])[:, likelihood >= (0 if self.delta else rare)]

        def is_enough(epsilon: float) -> bool:
            excess = np.maximum(counted - math.exp(epsilon) * counted[::-1], 0).sum(axis=1)
            return bool(excess.max() <= self.delta)

        low, high = 0.0, _HUGE_EPSILON
        for _ in range(_BISECTIONS):
            middle = (low + high) / 2
            low, high = (low, middle) if is_enough(middle) else (middle, high)
        return low

    def traced(self, epsilon: float) -> Report:
        first, second = self.datasets
        return trace(
            self.program,
            pairs([(first, second)]),
            epsilon=epsilon,
            delta=self.delta,
            max_seconds=None,
            seed=self.seed,
            confirm=False,
        )


def _refuses(case: Case) -> Outcome:
    """Non-trivial if a cell or a key was charged, so that composition alone did not decide."""
    exact = case.exact_epsilon()
    if exact < _NEGLIGIBLE:
        return VACUOUS
    report = case.traced(exact * _JUST_BELOW)
    has_keys = any(step.threshold is not None for step in report.steps)
    is_charged = has_keys or any(step.compared for step in report.steps)
    is_tight = min(report.epsilon, _HUGE_EPSILON) <= exact / _JUST_BELOW**2
    return Outcome(
        report.verdict != "within-claim",
        nontrivial=is_charged and report.verdict == "overspent",
        tags=[case.program.family, *tagged({"tight": is_tight})],
        note=f"the exact ε is {exact}.\n{report}",
    )


_VALUES = st.sampled_from([0, 1, 2, -1, 0.5, 1.5])
_SCALES = st.sampled_from([1.0, 2.0, 1.5, 0.75])
_SEEDS = st.integers(0, 2**32)


@st.composite
def compared_sums(draw: st.DrawFn) -> Case:
    size, family = draw(st.sampled_from([3, 2, 4])), draw(st.sampled_from(FAMILIES))
    scales = _SCALES if draw(st.booleans()) else st.just(draw(_SCALES))
    priors = _VALUES if draw(st.sampled_from([False, False, True])) else st.just(0)
    is_symmetric = family.endswith("laplace")
    program = Program(
        family,
        draw(st.sampled_from(list(RULES))),
        tuple(draw(scales) for _ in range(size)),
        threshold=draw(st.sampled_from(_THRESHOLDS)),
        sign=1 if is_symmetric else draw(st.sampled_from([1, -1])),
        priors=tuple(draw(priors) for _ in range(size)),
        shows_maximum=is_symmetric and draw(st.sampled_from([False, False, False, True])),
        is_vectorised=draw(st.booleans()),
    )
    first = tuple(draw(_VALUES) for _ in range(size))
    moves = [draw(st.sampled_from([1, -1])), *(draw(st.integers(-1, 1)) for _ in first[1:])]
    second = tuple(x + move for x, move in zip(first, draw(st.permutations(moves)), strict=True))
    return Case(program, first, second, draw(st.sampled_from([0, 0, 0, 0.02])), draw(_SEEDS))


def with_keys(program: Program, first: Values, second: Values, share: float, seed: int = 0) -> Case:
    """Return the case whose δ is this `share` of the chance that a dataset's own keys show."""
    chances = Case(program, first, second).chances()[:2]
    least = max(chances[side, chances[1 - side] == 0].sum() for side in (0, 1))
    return Case(program, first, second, min(float(least) * share, 0.5), seed)


@st.composite
def keyed_sums(draw: st.DrawFn) -> Case:
    """One key is shared, one is new, and each of the others is shared, new or lost."""
    kinds: list[Values] = [(4, 5), (None, 1), (1, None), (None, 2), (3, 3)]
    others = draw(st.lists(st.sampled_from(kinds), max_size=2))
    keys = draw(st.permutations([draw(st.sampled_from([(4, 5), (6, 5)])), (None, 1), *others]))
    program = Program(
        draw(st.sampled_from(FAMILIES)),
        "all over a threshold",
        (draw(_SCALES),) * len(keys),
        threshold=draw(st.sampled_from([6.25, 8.75, 20.25])),
        is_vectorised=draw(st.booleans()),
    )
    first, second = zip(*keys, strict=True)
    return with_keys(program, first, second, draw(st.sampled_from([0.99, 1.01, 2])), draw(_SEEDS))


_KEYS = Program("laplace", "all over a threshold", (1.0,) * 4, threshold=6.25)
_PAIR = (0, 1, 2), (1, 0, 1)

CLAIMS = [
    Claim(
        id="tracer-cells",
        statement=(
            "Where noisy sums are compared, `trace` refuses a claim just below the exact ε of the "
            "outputs that are not rare."
        ),
        source="This project",
        check=_refuses,
        listed=lambda _: [
            Case(Program("laplace", "the first over a noisy threshold", (2.0, 1.0, 1.0)), *_PAIR),
            Case(Program("gumbel", "argmax", (1.0,) * 3, is_vectorised=True), *_PAIR),
            Case(Program("discrete-laplace", "top two", (1.5,) * 3, is_vectorised=True), *_PAIR),
            Case(
                Program("discrete-laplace", "argmax", (1.0,) * 4, is_vectorised=True),
                (0, 2, 1.5, 2),
                (0, 1, 1.5, 1),
            ),
        ],
        generated=compared_sums(),
        quick=Effort(generated=2, nontrivial=3, tagged={"tight": 2}),
        thorough=Effort(generated=60, nontrivial=20, tagged=dict.fromkeys((*FAMILIES, "tight"), 1)),
        code=["dpspec.trace.trace"],
    ),
    Claim(
        id="tracer-keys",
        statement=(
            "Where keys from the data are shown above a threshold, `trace` refuses a claim just "
            "below the exact ε at δ."
        ),
        source="This project",
        check=_refuses,
        listed=lambda _: [
            with_keys(_KEYS, (5, None, None), (5, 1, 2), 0.99),
            with_keys(_KEYS, (5, 2, None), (5, None, 1), 0.99),
            with_keys(_KEYS, (4, None), (5, 1), 1.01),
        ],
        generated=keyed_sums(),
        quick=Effort(generated=1, nontrivial=2),
        thorough=Effort(generated=12, nontrivial=6),
        code=["dpspec.trace.trace"],
    ),
]

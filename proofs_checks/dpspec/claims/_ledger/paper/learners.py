"""The two private learners against their definitions, coin by coin; and private learnability."""

import functools
import itertools
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from hypothesis import strategies as st

from dpspec.definitions import (
    Dataset,
    Discretisation,
    Distribution,
    Example,
    FiniteClass,
    Hypothesis,
    InputError,
    LabelledClass,
    Privacy,
    exp_bounds,
    sfat,
)
from dpspec.definitions._irreducibility import Labelling
from dpspec.definitions._learnability import GrowthRate, LearningGoal
from dpspec.definitions._repaired_filter import RepairedFilter
from dpspec.definitions._stability import Schedule, reduce_tree_reg
from dpspec.definitions._trees import Pair
from dpspec.learning import ExponentialLearner, RegLearn
from dpspec.mechanisms import Coins, Geometric, SparseSelection

from ... import strategies
from ..._claim import VACUOUS, Claim, Effort, Outcome, Profile, efforts, only_listed, tagged
from .cases import PAPER, SPEC, all_classes, paper_row

# Short bases keep the weights short. The noise is near 0, and T is 3 or 4.
_BASES = Fraction(3, 2), Fraction(4)
_DELTA = Fraction(1, 4)
_CUT = "a set is cut"
_FILTERED = "the filter changes a set"

_MEETS, _MISSES = "a rate that meets it", "a rate that does not"
_RATES = {_MEETS: 50, _MISSES: 50}
_EXPONENTS = [Fraction(k, 4) for k in range(-4, 9)]

# For those exponents, a power of u outweighs any power of log u long before u = e^100.
_LOG_U = 100, 10_000


class _RecordingCoins(Coins):
    """Seeded coins that keep the weights of each choice put to them."""

    def __init__(self, seed: int) -> None:
        super().__init__(seed=seed)
        self.offers: list[tuple[int, ...]] = []

    def _pick(self, weights: Sequence[int]) -> int:
        self.offers.append(tuple(weights))
        return super()._pick(weights)


def _summed_error(f: Labelling, examples: Sequence[Pair]) -> int:
    return sum(abs(f[x] - y) for x, y in examples)


class LearnerInput(NamedTuple):
    """RegLearn's class, data and parameters, and the seed of its coins. l' = l-bar = χ = 1."""

    F: LabelledClass
    examples: list[Pair]
    first_part: int
    groups: int
    set_size: int
    step: Fraction
    seed: int
    slack: Fraction | None = None


@st.composite
def _inputs(draw: st.DrawFn) -> LearnerInput:
    f = draw(strategies.structured_classes(max_labels=40, max_size=10))
    pairs = sorted({pair for member in f for pair in enumerate(member)})
    first_part, groups = draw(st.integers(1, 3)), draw(st.integers(1, 3))
    size = first_part + groups + draw(st.integers(0, 8))
    examples = draw(st.lists(st.sampled_from(pairs), min_size=size, max_size=size))
    step = draw(st.sampled_from([Fraction(1, 3), Fraction(1), Fraction(3), Fraction(18)]))
    set_size, seed = draw(st.integers(1, 2)), draw(st.integers(0, 99))
    slack = draw(st.sampled_from([None, None, step, 2 * step]))
    return LearnerInput(f, examples, first_part, groups, set_size, step, seed, slack)


def _small_inputs(profile: Profile) -> Iterator[LearnerInput]:
    """Yield far-apart members that fit equally well, and jitter that only the filter removes."""
    classes = [[(1, 1), (1, 30), (1, 60)], [(1, 2), (2, 1), (2, 2), (40, 40)]]
    for rows, seed in itertools.product(classes, range(3 if profile == "quick" else 10)):
        for data in itertools.product([(0, 1), (0, 2)], repeat=3):
            slack = Fraction(1, 2) if seed % 3 == 2 else None
            yield LearnerInput(
                LabelledClass.of(rows), list(data), 1, 2, 1, Fraction(1, 3), seed, slack
            )


def _literal_reglearn(case: LearnerInput, coins: Coins) -> tuple[Labelling | None, list[str]]:
    """Return the output of RegLearn's four steps, written out, and the tags of the run."""
    f, n_1, step = case.F, case.first_part, case.step
    first, rest = case.examples[:n_1], case.examples[n_1:]
    n_0 = len(rest) // case.groups
    noise = Geometric(_BASES[0], low=0, high=(f.labels - 1) * n_1)
    estimate = Fraction(noise.sample(min(_summed_error(h, first) for h in f), coins), n_1)
    margin = step / 2 + (f.dimension + 1) * step if case.slack is None else case.slack
    schedule = Schedule(estimate + margin, step, 1)
    stabilise, sets, tags = RepairedFilter(f, lbar=1, chi=1), [], []
    for group in (rest[j * n_0 : (j + 1) * n_0] for j in range(case.groups)):
        sample = Distribution.weighted(Counter(group).items())
        bound = math.inf if case.slack is None else schedule.first * n_0
        scope = f.subclass(h for h in f if _summed_error(h, group) <= bound)
        run = reduce_tree_reg(scope, sample, schedule)
        weak = {g.least_soa for g in run.outputs} if run else set()
        strong = {kept.least_soa for g in weak for kept in stabilise(g)}
        ranked = sorted((_summed_error(soa, group), soa) for soa in strong)
        sets.append([soa for error, soa in ranked if error <= bound][: case.set_size])
        tags += tagged({_CUT: len(strong) > case.set_size, _FILTERED: strong != weak})
    return SparseSelection(_BASES[1], _DELTA, case.set_size).sample(sets, coins), tags


def _reglearn_matches(case: LearnerInput) -> Outcome:
    if case.F.labels < 2:
        return VACUOUS
    learner = RegLearn(
        case.F,
        labels=case.F.labels,
        bases=_BASES,
        delta=_DELTA,
        first_part=case.first_part,
        groups=case.groups,
        set_size=case.set_size,
        step=case.step,
        level=1,
        chi=1,
        slack=case.slack,
    )
    ours, theirs = _RecordingCoins(case.seed), _RecordingCoins(case.seed)
    expected, tags = _literal_reglearn(case, ours)
    try:
        found = learner.sample(case.examples, theirs)
    except InputError as error:
        # Refusing some data and not other data would itself be a leak.
        return Outcome(False, note=f"It refuses valid data: {error}")
    note = f"It gives {found} by {theirs.offers[-1]}, not {expected} by {ours.offers[-1]}."
    holds = (found, theirs.offers) == (expected, ours.offers)
    return Outcome(holds, nontrivial=len(ours.offers[-1]) > 1, tags=tags, note=note)


def _law(
    learner: ExponentialLearner, f: LabelledClass, data: list[Pair]
) -> Distribution[Labelling]:
    """Return the learner's distribution, read off the one choice that it puts to the coins."""
    coins = _RecordingCoins(0)
    learner.sample(data, coins)
    (weights,) = coins.offers
    return Distribution.weighted(zip(f, weights, strict=True))


def _weights_are_exponential(case: LearnerInput) -> Outcome:
    f, labels, epsilon = case.F, case.F.labels + 1, case.step
    learner = ExponentialLearner(f, labels=labels, epsilon=epsilon)
    base = learner._mechanism.base
    low, high = exp_bounds(epsilon)
    calibrated = Fraction(999, 1000) * high < base ** (2 * (labels - 1)) <= low
    expected = Distribution.weighted((h, base ** -_summed_error(h, case.examples)) for h in f)
    chosen = list(f)[Coins(seed=case.seed).choice(expected[h] for h in f)]
    same = learner.sample(case.examples, Coins(seed=case.seed)) == chosen
    holds = calibrated and same and _law(learner, f, case.examples) == expected
    return Outcome(holds, nontrivial=len({expected[h] for h in f}) > 1)


def _biases(profile: Profile) -> Iterator[Fraction]:
    parts = 4 if profile == "quick" else 20
    return (Fraction(k, parts) for k in range(parts + 1))


def _meets_definition_4(bias: Fraction) -> Outcome:
    grid, f = Discretisation(2), LabelledClass.of([(1,), (2,)])
    private = ExponentialLearner(f, labels=2, epsilon=1)
    low, high = (Example(0, grid.midpoint(label)) for label in (1, 2))
    hypotheses = FiniteClass.of([[low.label], [high.label]])
    truth = Distribution({low: bias, high: 1 - bias})

    @functools.cache
    def learner(data: Dataset) -> Distribution[Hypothesis]:
        law = _law(private, f, [(z.point, grid.label(z.label)) for z in data.examples])
        return law.map(lambda labels: Hypothesis(map(grid.midpoint, labels)))

    goal, too_few = (
        LearningGoal(privacy=Privacy(1), eta="1/4", beta="1/10", size=size) for size in (40, 2)
    )
    holds = goal.is_accurate(learner, hypotheses, truth) and goal.is_private(learner, (low, high))
    return Outcome(holds, nontrivial=not too_few.is_accurate(learner, hypotheses, truth))


def _ends_lower(power: Fraction, log_power: Fraction) -> bool:
    """Return whether u^power (log u)^log_power falls at large u, as it then does for ever, to 0."""
    early, late = (power * log_u + log_power * math.log(log_u) for log_u in _LOG_U)
    return late < early


def _rate_is_judged_by_its_values(rate: GrowthRate) -> Outcome:
    falls = _ends_lower(rate.power - 1, rate.log_power)
    outgrown = _ends_lower(rate.power - Fraction(1, 8), rate.log_power)
    holds = rate.meets_growth_condition() == falls and rate.is_below_every_power() == outgrown
    return Outcome(holds, tags=[_MEETS if falls else _MISSES])


def _finite_class_meets_it(h: FiniteClass) -> Outcome:
    columns = (sorted({*column}) for column in zip(*h, strict=True))
    gaps = [high - low for column in columns for low, high in itertools.pairwise(column)]
    finest = Fraction(min(gaps, default=1))
    depths = {sfat(h, finest / 10**k) for k in range(3)}
    constant = len(depths) == 1 and max(depths) <= math.log2(len(h))
    return Outcome(constant and GrowthRate().meets_growth_condition(), nontrivial=bool(gaps))


def _growth_is_judged_rightly(case: FiniteClass | GrowthRate) -> Outcome:
    if isinstance(case, GrowthRate):
        return _rate_is_judged_by_its_values(case)
    return _finite_class_meets_it(case)


def _classes_and_rates(_: Profile) -> Iterator[FiniteClass | GrowthRate]:
    yield from map(FiniteClass.of, all_classes(1, 5))
    for power, log_power in itertools.product(_EXPONENTS, repeat=2):
        yield GrowthRate(power=power, log_power=log_power)


_on_inputs = functools.partial(Claim, listed=_small_inputs, generated=_inputs())

CLAIMS = [
    _on_inputs(
        id="reglearn-matches-spec",
        statement="RegLearn puts to its coins the choices, and returns the output, of its four "
        "steps written out with the literal ReduceTreeReg and filter.",
        source=f"{PAPER}, Algorithm 4, repaired",
        check=_reglearn_matches,
        code=["dpspec.learning.RegLearn"],
        **efforts(_CUT, _FILTERED, quick=60, thorough=600),
    ),
    _on_inputs(
        id="exponential-learner-matches-spec",
        statement="The exponential learner returns f with weight b^-E(f), where E is the summed "
        "error and b^(2 (K - 1)) is just below e^ε.",
        source=SPEC,
        check=_weights_are_exponential,
        code=["dpspec.learning.ExponentialLearner"],
        **efforts(quick=15, thorough=150),
    ),
    paper_row(
        id="definition-4",
        statement="On two constant hypotheses, the exponential learner meets private learnability "
        "at ε = 1, δ = 0, η = 1/4 and β = 1/10 with n = 40 (computed exactly, for each P tried).",
        check=_meets_definition_4,
        listed=_biases,
        code=["dpspec.definitions._learnability.LearningGoal"],
        **only_listed(4, 12),
    ),
    Claim(
        id="growth-condition",
        statement="A finite class meets the growth condition: below its least gap, sfat_α is a "
        "constant of at most log2 |H|, so α sfat_α tends to 0 (GrowthRate must say so, and must "
        "judge other rates as their values do).",
        source=f"{PAPER}, Corollary 2",
        check=_growth_is_judged_rightly,
        listed=_classes_and_rates,
        generated=strategies.classes(),
        code=["dpspec.definitions._learnability.GrowthRate"],
        quick=Effort(generated=40, nontrivial=200, tagged=_RATES),
        thorough=Effort(generated=400, nontrivial=250, tagged=_RATES),
    ),
]

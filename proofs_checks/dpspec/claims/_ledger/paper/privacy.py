"""The learners' privacy: proved by enumeration on tiny instances, and audited on larger ones."""

import functools
import itertools
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any, NamedTuple

import attrs

from dpspec.definitions import LabelledClass, Privacy
from dpspec.definitions._irreducibility import Labelling
from dpspec.definitions._trees import Pair
from dpspec.exact import prove
from dpspec.learning import ExponentialLearner, RegLearn
from dpspec.learning._sample import Integers, as_sample
from dpspec.mechanisms import Coins

from ..._claim import Claim, Outcome, Profile, only_listed, tagged
from ..foundations.audited_privacy import audit_pair
from .cases import PAPER

Run = Callable[[list[Pair], Coins], Any]

_FILTERED = "the filter changes a set"


class _CachingRegLearn(RegLearn):
    """RegLearn, working out each group's set once. A set takes no coins, so no output changes."""

    @functools.cached_property
    def _sets(self) -> dict[tuple[bytes, int, int], list[Labelling]]:
        return {}

    def _group_set(self, group: Integers, threshold: Fraction) -> list[Labelling]:
        if (key := (group.tobytes(), *threshold.as_integer_ratio())) not in self._sets:
            self._sets[key] = super()._group_set(group, threshold)
        return self._sets[key]


class Instance(NamedTuple):
    """A class and a claim, on the lists of `size` of the `records`.

    `reglearn` holds RegLearn's other parameters. Without them the learner is the exponential one.
    """

    F: LabelledClass
    epsilon: Fraction
    records: list[Pair]
    size: int
    reglearn: dict[str, Any] | None = None

    @property
    def delta(self) -> Fraction:
        """The δ claimed."""
        return Fraction(self.reglearn["delta"] if self.reglearn else 0)

    def learner(self) -> RegLearn | ExponentialLearner:
        """Return the learner, calibrated to ε."""
        if self.reglearn is None:
            return ExponentialLearner(self.F, labels=self.F.labels, epsilon=self.epsilon)
        return _CachingRegLearn(self.F, labels=self.F.labels, epsilon=self.epsilon, **self.reglearn)

    def tags(self) -> list[str]:
        """Say whether a group that holds one of the records gets another set without the filter."""
        if self.reglearn is None:
            return []
        learners = (
            _CachingRegLearn(self.F, labels=self.F.labels, epsilon=self.epsilon, **parameters)
            for parameters in (self.reglearn, self.reglearn | {"rounds": 0})
        )
        groups = [as_sample([record], self.F.points) for record in self.records]
        own, bare = ([each._group_set(g, each._threshold(0)) for g in groups] for each in learners)
        return tagged({_FILTERED: own != bare})


def _proved(run: Run, case: Instance, delta: Fraction) -> Outcome:
    """A case is non-trivial if the claim is not slack: the tight ε is at least 45% of it."""
    proof = prove(run, case.records, case.size, epsilon=case.epsilon, delta=delta, max_seconds=3600)
    if proof.verdict == "undecided":
        raise RuntimeError(str(proof))
    tight = proof.epsilon_lower >= case.epsilon * Fraction(9, 20)
    return Outcome(proof.verdict == "proved", nontrivial=tight, tags=case.tags(), note=str(proof))


def _is_private(case: Instance) -> Outcome:
    return _proved(case.learner().sample, case, case.delta)


def _threshold_is_private(case: Instance) -> Outcome:
    learner = case.learner()
    if not isinstance(learner, RegLearn):
        raise TypeError("Only RegLearn has a threshold.")

    def threshold(data: list[Pair], coins: Coins) -> Fraction:
        least = learner._least_error(as_sample(data, case.F.points))
        return learner._threshold(learner._noise.sample(least, coins))

    return _proved(threshold, case, Fraction(0))


def _parameters(groups: int, delta: str, **others: Any) -> dict[str, Any]:
    usual = {"first_part": 1, "set_size": 1, "step": Fraction(1, 4), "rounds": 0}
    return usual | {"groups": groups, "delta": delta} | others


def _tiny_reglearns(profile: Profile) -> Iterator[Instance]:
    """A large ε and a small D let a few groups show the estimate, or one group's set, clearly."""
    ends, four = [(0, 1), (0, 3)], Fraction(4)
    one, two = (LabelledClass.of(rows, labels=3) for rows in ([(1,)], [(1,), (3,)]))
    yield Instance(one, four, ends, 6, _parameters(5, "1/100"))
    yield Instance(two, four, ends, 7, _parameters(6, "1/100"))
    far = LabelledClass.of([(1,), (2,), (9,)])
    yield Instance(far, four, [(0, 1), (0, 9)], 4, _parameters(3, "1/10", rounds=1, chi=1))
    # The whole filter, whose radius of 12 keeps 15 apart from the others.
    apart, whole = LabelledClass.of([(1,), (2,), (15,)]), {"rounds": None, "chi": 1, "set_size": 2}
    yield Instance(apart, Fraction(8), [(0, 1), (0, 15)], 5, _parameters(4, "1/100", **whole))
    if profile == "thorough":
        wide = LabelledClass.of([(1,)], labels=5)
        yield Instance(wide, Fraction(3), [(0, 1), (0, 5)], 8, _parameters(7, "1/100"))
        yield Instance(two, Fraction(6), ends, 7, _parameters(5, "1/1000", first_part=2))
        crossed = LabelledClass.of([(1, 1), (1, 3), (3, 1)])
        records = [(0, 1), (0, 3), (1, 3)]
        yield Instance(crossed, four, records, 5, _parameters(4, "1/20", set_size=2))
        yield Instance(crossed, four, records, 5, _parameters(4, "1/20", slack="1/2"))
        yield Instance(two, Fraction(2), ends, 8, _parameters(6, "1/10", first_part=2))


def _tiny_estimates(profile: Profile) -> Iterator[Instance]:
    for labels, epsilon in itertools.product((2, 3, 5), (Fraction(1), Fraction(1, 3))):
        size = 2 if profile == "quick" else 3
        f, records = LabelledClass.of([(1, 1), (1, labels)]), [(0, 1), (0, labels), (1, 2)]
        yield Instance(f, epsilon, records, size, _parameters(1, "1/2", first_part=size))


def _tiny_exponentials(profile: Profile) -> Iterator[Instance]:
    for labels, epsilon in itertools.product((2, 4), (Fraction(1), Fraction(3))):
        f = LabelledClass.of([(1, 1), (labels, 1), (labels, labels)])
        records = list(itertools.product((0, 1), (1, labels)))
        yield Instance(f, epsilon, records, 3 if profile == "quick" else 4)


class AuditedInstance(NamedTuple):
    """An instance, a list of its records, and a number of draws. One position is replaced."""

    instance: Instance
    data: list[Pair]
    position: int
    draws: int

    def neighbours(self) -> tuple[list[Pair], list[Pair]]:
        """Return the list, and the list with the other record at `position`."""
        (other,) = set(self.instance.records) - {self.data[self.position]}
        return self.data, [other if i == self.position else z for i, z in enumerate(self.data)]


def _survives_an_audit(case: AuditedInstance) -> Outcome:
    instance = case.instance
    claim = Privacy(instance.epsilon, instance.delta)
    outcome = audit_pair(instance.learner().sample, case.neighbours(), claim, case.draws)
    return attrs.evolve(outcome, tags=instance.tags(), measured=True)


def _lines(starts: range) -> LabelledClass:
    """Return the lines with these starts and whole slopes that fit 4 points and 16 labels."""
    lines = ([start + slope * x for x in range(4)] for start in starts for slope in range(-5, 6))
    return LabelledClass.of((row for row in lines if 1 <= min(row) <= max(row) <= 16), labels=16)


def _large_reglearn(profile: Profile) -> list[AuditedInstance]:
    """No line fits the high record. So it moves the estimate, or empties one group's set."""
    low, high, draws = (0, 1), (0, 16), 4000 if profile == "quick" else 40_000
    parameters = _parameters(14, "1e-3", set_size=2, slack="1/2")
    instance = Instance(_lines(range(1, 5)), Fraction(2), [low, high], 15, parameters)
    moves_the_estimate = AuditedInstance(instance, [high] * 15, 0, draws)
    empties_a_set = AuditedInstance(instance, [low] * 12 + [high] * 3, 1, draws)
    return [moves_the_estimate] if profile == "quick" else [moves_the_estimate, empties_a_set]


def _large_filtered(profile: Profile) -> AuditedInstance:
    """Half of the groups name rising lines and half falling ones, until one group changes sides."""
    rising, falling, draws = (3, 16), (3, 1), 4000 if profile == "quick" else 40_000
    parameters = _parameters(16, "1/20", set_size=3, rounds=None)
    instance = Instance(_lines(range(1, 5)), Fraction(2), [rising, falling], 17, parameters)
    return AuditedInstance(instance, [rising] * 9 + [falling] * 8, 1, draws)


def _large_exponential(profile: Profile) -> list[AuditedInstance]:
    low, high = (0, 1), (0, 16)
    instance = Instance(_lines(range(1, 17)), Fraction(3), [low, high], 12)
    return [
        AuditedInstance(instance, [low] * 6 + [high] * 6, 0, 8000 if profile == "quick" else 40_000)
    ]


_on_reglearn = functools.partial(
    Claim, source=f"{PAPER}, Theorem 44", code=["dpspec.learning.RegLearn"]
)

CLAIMS = [
    _on_reglearn(
        id="reglearn-private",
        statement="RegLearn is (ε, δ)-DP when one example is replaced (decided on each tiny "
        "instance by following every coin).",
        check=_is_private,
        listed=_tiny_reglearns,
        **only_listed(3, 5, _FILTERED),
    ),
    _on_reglearn(
        id="claim-45-privacy",
        statement="RegLearn's first threshold a_1 is (ε, 0)-DP (decided on each tiny instance).",
        source=f"{PAPER}, Claim 45",
        check=_threshold_is_private,
        listed=_tiny_estimates,
        **only_listed(6, 6),
    ),
    Claim(
        id="exponential-learner-private",
        statement="The exponential learner is (ε, 0)-DP when one example is replaced (decided on "
        "each tiny instance).",
        source="The exponential mechanism, the baseline for finite classes",
        check=_is_private,
        listed=_tiny_exponentials,
        code=["dpspec.learning.ExponentialLearner"],
        **only_listed(4, 4),
    ),
    _on_reglearn(
        id="reglearn-audited",
        statement="An audit of RegLearn on a class of lines finds no violation of its (ε, δ).",
        check=_survives_an_audit,
        listed=lambda profile: [*_large_reglearn(profile), _large_filtered(profile)],
        **only_listed(2, 2, _FILTERED),
    ),
    Claim(
        id="exponential-learner-audited",
        statement="An audit of the exponential learner on a class of lines finds no violation.",
        source="The exponential mechanism, the baseline for finite classes",
        check=_survives_an_audit,
        listed=_large_exponential,
        code=["dpspec.learning.ExponentialLearner"],
        **only_listed(),
    ),
]

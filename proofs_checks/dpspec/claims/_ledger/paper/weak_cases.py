"""Cases for weak stability: a class, a distribution, a good dataset and a schedule."""

from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from hypothesis import strategies as st

from dpspec.definitions import Distribution, LabelledClass
from dpspec.definitions._stability import Schedule, label_error
from dpspec.definitions._trees import Pair

from ..._claim import Profile
from ...strategies import structured_classes
from .cases import all_classes

# Each pair of the distribution stands for this many examples, give or take a few.
_COPIES = 24


class Training(NamedTuple):
    """The inputs of ReduceTreeReg, and the distribution P. `dataset` counts each example."""

    F: LabelledClass
    P: Distribution[Pair]
    dataset: dict[Pair, int]
    schedule: Schedule

    @property
    def sample(self) -> Distribution[Pair]:
        """The empirical distribution."""
        return Distribution.weighted(self.dataset.items())

    def is_good(self) -> bool:
        """Return whether each member's empirical error is within D/6 of its true error."""
        return self.schedule.is_good(self.F, self.P, self.sample)

    def has_member_within(self, steps: int) -> bool:
        """Return whether some member has empirical error at most a_1 - steps D."""
        sample = self.sample
        return min(label_error(f, sample) for f in self.F) <= self.schedule.threshold(steps + 1)


def _training(
    f: LabelledClass,
    truth: Distribution[Pair],
    dataset: dict[Pair, int],
    step: Fraction,
    steps: Fraction,
    lprime: int,
) -> Training:
    """Take the least D >= `step` that makes the dataset good, and a_1 `steps` D above the best."""
    sample = Distribution.weighted(dataset.items())
    errors = [(label_error(h, sample), label_error(h, truth)) for h in f]
    step = max(step, *(6 * abs(seen - true) for seen, true in errors))
    first = min(errors)[0] + steps * step
    return Training(f, truth, dataset, Schedule(first, step, lprime))


@st.composite
def trainings(draw: st.DrawFn, *, spare: int = 1) -> Training:
    """Good datasets on which a member has error at most a_1 - (d + spare) D, but not much less.

    The labels follow a few members. D is a fraction of the spread of the errors, so that the
    thresholds pass between members and the run goes on past its first round.
    """
    f = draw(structured_classes(max_size=12))
    teachers = draw(st.lists(st.sampled_from(list(f)), min_size=1, max_size=3))
    points = draw(st.lists(st.integers(0, f.points - 1), min_size=1, max_size=4, unique=True))
    pairs = [(x, teacher[x]) for teacher in teachers for x in points]
    extra = draw(st.lists(st.integers(0, 3), min_size=len(pairs), max_size=len(pairs)))
    dataset = dict.fromkeys(pairs, 0)
    for pair, more in zip(pairs, extra, strict=True):
        dataset[pair] += _COPIES + more
    truth = Distribution.weighted((pair, 1) for pair in pairs)
    errors = [label_error(h, truth) for h in f]
    step = max(max(errors) - min(errors), Fraction(1)) / draw(st.integers(1, 2 * f.dimension + 3))
    steps = f.dimension + spare + Fraction(draw(st.integers(0, 6)), 6)
    return _training(f, truth, dataset, step, steps, draw(st.integers(1, 3)))


def tiny_trainings(profile: Profile, *, spare: int = 1) -> Iterator[Training]:
    """Every class of at most 2 (thorough: 4) members on 2 points and 3 labels, on 3 datasets.

    The third label is 3, with a small D, and then 9, which is beyond the radius of Lemma 34.
    """
    for tiny in all_classes(2, 3, 2 if profile == "quick" else 4):
        for third, step in ((3, Fraction(1, 3)), (9, Fraction(4))):
            f = LabelledClass.of(
                ([third if k == 3 else k for k in row] for row in tiny), labels=third
            )
            for dataset in ({(0, 1): 1}, {(0, 1): 1, (1, third): 1}, {(0, 2): 1, (1, 1): 2}):
                truth = Distribution.weighted(dataset.items())
                yield _training(f, truth, dataset, step, Fraction(f.dimension + spare), 1)

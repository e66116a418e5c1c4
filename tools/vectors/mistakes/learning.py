"""Mistakes about irreducibility, and in the learner's stages."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial
from typing import Any

from dpspec.conformance._operations.learning import Rows, written_level
from dpspec.definitions import LabelledClass
from dpspec.definitions._irreducibility import Labelling
from dpspec.definitions._numbers import Exact
from dpspec.definitions._reducing_trees import Path, first_tree
from dpspec.definitions._stability import Schedule
from dpspec.definitions._trees import Pair

from ..literal.learning import (
    Learner,
    decomposition,
    least_soa,
    level,
    reduction,
    soa,
    summed_error,
)
from .mistake import TINY_GAP, Mistake
from .sampling import with_steps


def _level(
    labelled: LabelledClass, *, tops: slice = slice(None), points: slice = slice(None)
) -> float:
    if labelled.dimension <= 0:
        return labelled.level
    return min(
        max(
            (
                1 + _level(labelled.restrict([(x, k)]), tops=tops, points=points)
                for k in labelled.top_labels(x)[tops]
            ),
            default=0,
        )
        for x in labelled.contested_points()[points]
    )


def _short_level(**fault: slice) -> Callable[[Rows], int | str]:
    return lambda rows: written_level(_level(LabelledClass.of(rows), **fault))


def _soa_by(key: Callable[[LabelledClass, int], Any]) -> Callable[..., Labelling]:
    def choose(labelled: LabelledClass) -> Labelling:
        return tuple(
            max(labelled.top_labels(x), key=lambda k: key(labelled.restrict([(x, k)]), k))
            for x in range(labelled.points)
        )

    return choose


def _of_rows(choose: Callable[[LabelledClass], Labelling]) -> Callable[[Rows], Labelling]:
    return lambda rows: choose(LabelledClass.of(rows))


LARGER_SOA = _soa_by(lambda part, k: k)


def _commonest(rows: Rows) -> list[int]:
    return [max(sorted(column), key=column.count) for column in zip(*rows, strict=True)]


def backwards(rows: Rows) -> Rows:
    """Return the rows with the points in the opposite order."""
    return [row[::-1] for row in rows]


def _decomposed_backwards(rows: Rows, levels: Sequence[int]) -> list[Path]:
    paths = decomposition(backwards(rows), levels)
    return [tuple((len(rows[0]) - 1 - x, k) for x, k in path) for path in paths]


def _scheduled(**steps: Any) -> Callable[..., Any]:
    return partial(reduction, schedule=type("Faulty", (Schedule,), steps))


def _reduced_backwards(rows: Rows, examples: Sequence[Pair], *rest: Any) -> dict[str, Any]:
    found = reduction(backwards(rows), [(len(rows[0]) - 1 - x, y) for x, y in examples], *rest)
    return found | {"hypotheses": sorted(backwards(found["hypotheses"]))}


def _outputs_any_level(*arguments: Any) -> dict[str, Any]:
    *others, lprime = arguments
    found: dict[str, Any] = _scheduled(level=lambda self, t: lprime << t)(*others, 1)
    return found


def _spikes(first: int, count: int) -> list[list[int]]:
    return [[first, *(3 if x == peak else 1 for x in range(1, 10))] for peak in range(count + 1)]


def _learner(**steps: Any) -> Callable[..., Any]:
    return with_steps("reg_learn", Learner, **steps)


def _printed_threshold(self: Learner, e: Fraction) -> Fraction:
    step: Exact = self.given["step"] if self.given["slack"] is None else 0
    return Learner.first_threshold(self, e) - step


LAST_POINT = "last-point", "Asks about the last point that would do, not the first."
LARGER_LABEL = "larger-top-label", "Takes the larger of two top labels."

MISTAKES = {
    "level": [
        Mistake(
            "depth-of-the-tree",
            "Returns the depth of the shallowest reducing tree, which is the level plus 1.",
            lambda rows: written_level(LabelledClass.of(rows).level + 1),
        ),
        Mistake(
            "finite-at-dimension-zero",
            "Returns the number of points for a class of dimension 0 or -1.",
            lambda rows: len(rows[:1] and rows[0]) if level(rows) == "inf" else level(rows),
        ),
        Mistake(
            "empty-class-zero",
            "Gives the empty class the level 0.",
            lambda rows: level(rows) if rows else 0,
            [{"class": []}],
        ),
        Mistake(
            "one-top-label", "Follows only the smaller top label.", _short_level(tops=slice(1))
        ),
        Mistake(
            "first-point", "Asks only the first point in dispute.", _short_level(points=slice(1))
        ),
        Mistake(
            "littlestone",
            "Lets labels that differ by 1 be shattered.",
            lambda rows: level([tuple(2 * k for k in row) for row in rows]),
        ),
        Mistake(
            "capped",
            "Looks no deeper than three questions.",
            lambda rows: "inf" if LabelledClass.of(rows).level > 3 else level(rows),
        ),
    ],
    "soa": [
        Mistake(
            "tie-goes-up",
            "Takes the larger top label when the levels are equal.",
            _of_rows(_soa_by(lambda part, k: (part.level, k))),
        ),
        Mistake("levels-ignored", "Always takes the smaller top label.", _of_rows(least_soa)),
        Mistake(
            "lower-level",
            "Takes the top label whose restriction has the lower level.",
            _of_rows(_soa_by(lambda part, k: (-part.level, -k))),
        ),
        Mistake(
            "larger-restriction",
            "Takes the top label that more members have.",
            _of_rows(_soa_by(lambda part, k: (len(part), -k))),
        ),
        Mistake("commonest-label", "Takes the commonest label, top or not.", _commonest),
        Mistake(
            "a-member",
            "Returns the member nearest the SOA, which need not be a member.",
            lambda rows: min(rows, key=lambda f: summed_error(f, list(enumerate(soa(rows))))),
        ),
    ],
    "decompose": [
        Mistake(*LAST_POINT, _decomposed_backwards),
        Mistake(
            "not-shallowest",
            "Takes the first tree within the depth allowed, not a shallowest.",
            partial(decomposition, choose=first_tree),
        ),
        Mistake(
            "level-must-exceed",
            "Splits a class whose level is exactly the one asked.",
            lambda rows, levels: decomposition(rows, [wanted + 1 for wanted in levels]),
        ),
        Mistake(
            "first-level-throughout",
            "Asks the first level of every leaf, whatever its dimension.",
            lambda rows, levels: decomposition(rows, [levels[0]] * len(levels)),
        ),
        Mistake(
            "leaf-for-empty-class",
            "Lists the root of the empty class.",
            lambda rows, levels: decomposition(rows, levels) or [()],
            [{"class": [], "levels": []}],
        ),
    ],
    "reduce_tree_reg": [
        Mistake(
            "strict-threshold",
            "Leaves out members whose error is exactly on a threshold.",
            lambda rows, data, first, *rest: reduction(rows, data, first - TINY_GAP, *rest),
        ),
        Mistake(
            "summed-error",
            "Compares the summed error, not the mean, with the thresholds.",
            lambda rows, data, first, step, lprime: reduction(
                rows, data, Fraction(first, len(data)), Fraction(step, len(data)), lprime
            ),
        ),
        Mistake(
            "repeats-dropped",
            "Counts an example once, however often it is listed.",
            lambda rows, data, *rest: reduction(rows, sorted(set(data)), *rest),
        ),
        Mistake(
            "levels-from-round-zero",
            "Asks for the level l' 2^(t-1) in round t.",
            _scheduled(level=lambda self, t: self.lprime << (t - 1)),
        ),
        Mistake(
            "threshold-stays",
            "Keeps the first threshold in every round.",
            _scheduled(threshold=lambda self, t: self.first),
        ),
        Mistake(*LAST_POINT, _reduced_backwards),
        Mistake(*LARGER_LABEL, partial(reduction, soa=LARGER_SOA)),
        Mistake(
            "outputs-any-level",
            "Outputs every irreducible class, not only those of level l' or more.",
            _outputs_any_level,
            [
                {
                    "class": _spikes(1, 9) + _spikes(3, 2),
                    "examples": [[0, 2]],
                    "threshold": 9,
                    "step": 1,
                    "level": 2,
                }
            ],
        ),
        Mistake(
            "failure-as-error",
            "Answers a run that fails with a round, or an error, not with null.",
            lambda *given: (found := reduction(*given)) | {"round": found["round"] or 1},
        ),
    ],
    "reg_learn": [
        Mistake(
            "printed-threshold",
            "Adds d D to the first threshold, as the paper does, not (d + 1) D.",
            _learner(first_threshold=_printed_threshold),
        ),
        Mistake(
            "no-noise", "Releases the least error as it is.", _learner(noisy=lambda _, e, n: e)
        ),
        Mistake(
            "noise-unclamped",
            "Does not bound the noisy error.",
            _learner(
                noisy=lambda self, e, n: self.geometric(self.given["noise_base"], e, None, None)
            ),
        ),
        Mistake(
            "groups-interleaved",
            "Deals the examples out in turn, not in consecutive blocks.",
            _learner(groups=lambda _, rest, m: [rest[j::m][: len(rest) // m] for j in range(m)]),
        ),
        Mistake(
            "leftovers-used",
            "Gives the examples that are left over to the last group.",
            _learner(
                groups=lambda self, rest, m: [
                    *Learner.groups(self, rest, m)[:-1],
                    rest[(m - 1) * (len(rest) // m) :],
                ]
            ),
        ),
        Mistake("no-filter", "Leaves the filter out.", _learner(stabilised=lambda _, found: found)),
        Mistake(
            "cut-in-row-order",
            "Cuts a set to its first rows, not to those of least error.",
            _learner(ranked=lambda _, found, group: sorted(found)),
        ),
        Mistake(
            "slack-drops-nothing",
            "With a slack, keeps members and candidates whose error is above the first threshold.",
            _learner(fitting=lambda _, rows, group, a1: rows),
        ),
    ],
}

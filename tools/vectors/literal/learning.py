"""The learner's stages, from the literal definitions."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import Any

from dpspec.conformance._operations.learning import Rows, learner_settings, written_level
from dpspec.definitions import Distribution, LabelledClass
from dpspec.definitions._irreducibility import Labelling
from dpspec.definitions._numbers import Exact
from dpspec.definitions._reducing_trees import Path, TreeChoice, decompose, leaves, shallowest_tree
from dpspec.definitions._repaired_filter import RepairedFilter
from dpspec.definitions._stability import Schedule, reduce_tree_reg
from dpspec.definitions._trees import Pair

from .sampling import Samplers


def level(rows: Rows) -> int | str:
    """Return the level by its definition."""
    return written_level(LabelledClass.of(rows).level)


def soa(rows: Rows) -> Labelling:
    """Return the SOA of Definition 11."""
    return LabelledClass.of(rows).soa


def least_soa(labelled: LabelledClass) -> Labelling:
    """Return the SOA that the learner uses."""
    return labelled.least_soa


def decomposition(
    rows: Rows, levels: Sequence[int], *, choose: TreeChoice = shallowest_tree
) -> list[Path]:
    """Return the paths to the nonempty leaves."""
    whole = LabelledClass.of(rows)
    tree = decompose(whole, [*levels[: max(0, whole.dimension)], 0], choose=choose)
    return [path for path, _ in leaves(tree, whole)]


def reduction(
    rows: Rows,
    examples: Sequence[Pair],
    threshold: Exact,
    step: Exact,
    lprime: int,
    *,
    schedule: type[Schedule] = Schedule,
    soa: Callable[[LabelledClass], Labelling] = least_soa,
) -> dict[str, Any]:
    """Return the stopping round and the outputs of ReduceTreeReg."""
    sample = Distribution.weighted((example, 1) for example in examples)
    run = reduce_tree_reg(
        LabelledClass.of(rows), sample, schedule(threshold, step, lprime), choose=shallowest_tree
    )
    if run is None:
        return {"round": None, "hypotheses": []}
    return {"round": run.stopping_round, "hypotheses": sorted(set(map(soa, run.outputs)))}


@lru_cache(maxsize=16)
def filter_of(rows: tuple[Labelling, ...], chi: int, lbar: int) -> RepairedFilter:
    """Return the repaired filter, with the choices that the specification fixes."""
    return RepairedFilter(
        LabelledClass.of(rows), lbar=lbar, chi=chi, soa=least_soa, choose_tree=shallowest_tree
    )


def filtered(
    rows: Rows,
    g: Labelling,
    chi: int,
    lbar: int,
    *,
    rounds: int | None = None,
    radius: int | None = None,
) -> list[Labelling]:
    """Return the SOAs that the filter outputs, in its first `rounds` rounds."""
    if not rows:
        return []
    run = filter_of(tuple(rows), chi, lbar)
    if rounds is None and radius is None:
        return sorted(set(map(least_soa, run(g))))
    d, first = run.labelled.dimension, radius or 6 + chi
    walks = (run._walk(run.labelled, g, d - j, first + j * (4 + 2 * chi)) for j in range(d + 1))
    return sorted({least_soa(owner) for walk in list(walks)[:rounds] for owner in walk})


def summed_error(f: Labelling, examples: Sequence[Pair]) -> int:
    """Return the sum of |f(x) - y|."""
    return sum(abs(f[x] - y) for x, y in examples)


class Learner(Samplers):
    """RegLearn, as spec/SPEC.md words it. Each step is a method, for a mistake to replace."""

    def reg_learn(self, *arguments: Any) -> Labelling | None:
        given = self.given = learner_settings(arguments)
        first, rest = (
            given["examples"][: given["first_part"]],
            given["examples"][given["first_part"] :],
        )
        a1 = self.first_threshold(Fraction(self.noisy_error(first), len(first)))
        sets = [self.group_set(group, a1) for group in self.groups(rest, given["groups"])]
        return self.sparse_selection(
            given["selection_base"], given["delta"], given["set_size"], sets
        )

    def groups(self, rest: Sequence[Pair], count: int) -> list[Sequence[Pair]]:
        size = len(rest) // count
        return [rest[j * size : (j + 1) * size] for j in range(count)]

    def noisy_error(self, first: Sequence[Pair]) -> int:
        return self.noisy(min(summed_error(f, first) for f in self.given["class"]), len(first))

    def noisy(self, error: int, size: int) -> int:
        return self.geometric(self.given["noise_base"], error, 0, (self.given["labels"] - 1) * size)

    def first_threshold(self, e: Fraction) -> Fraction:
        step, d = Fraction(self.given["step"]), LabelledClass.of(self.given["class"]).dimension
        slack: Exact | None = self.given["slack"]
        return e + (step / 2 + (d + 1) * step if slack is None else slack)

    def group_set(self, group: Sequence[Pair], a1: Fraction) -> list[Labelling]:
        given = self.given
        rows = given["class"] if given["slack"] is None else self.fitting(given["class"], group, a1)
        found = reduction(rows, group, a1, given["step"], given["level"])["hypotheses"]
        found = found if given["rounds"] == 0 else self.stabilised(found)
        found = found if given["slack"] is None else self.fitting(found, group, a1)
        return self.ranked(found, group)[: given["set_size"]]

    def fitting(self, rows: Rows, group: Sequence[Pair], a1: Fraction) -> list[Labelling]:
        return [f for f in rows if summed_error(f, group) <= a1 * len(group)]

    def stabilised(self, found: Rows) -> list[Labelling]:
        rows, chi, lbar = (self.given[name] for name in ("class", "chi", "lbar"))
        weakened = {name: self.given[name] for name in ("rounds", "radius")}
        return sorted({f for g in found for f in filtered(rows, g, chi, lbar, **weakened)})

    def ranked(self, found: Rows, group: Sequence[Pair]) -> list[Labelling]:
        return sorted(found, key=lambda f: (summed_error(f, group), f))

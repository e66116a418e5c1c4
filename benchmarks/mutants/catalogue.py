"""The faults. Each is one small edit that a careful person could still make."""

from .certifier import RULE_MUTANTS
from .mutant import Faults, mutants
from .theory import THEORY_MUTANTS

_ALL_ROUNDS = (
    "{found for j, tau in enumerate(self._radii) for found in self._walk(g, top - j, tau)}"
)
_NEAR = "{{c for c in {} if _first_gap(self._table.soa[c], g, self._radii[-1] - 1) is None}}"

_FAULTS: Faults = {
    "learning/_reglearn.py": [
        (
            "the estimate's noise is halved",
            "ratio_within(epsilon, parts=labels - 1),",
            "ratio_within(epsilon, parts=labels - 1) ** 2,",
            "claim-45-privacy reglearn-private",
        ),
        (
            "the selection spends ε twice",
            "ratio_within(epsilon, parts=2)",
            "ratio_within(epsilon, parts=1)",
            "reglearn-private",
        ),
        (
            "the estimate gets no noise",
            "self._noise.sample(self._least_error(first), coins)",
            "self._least_error(first)",
            "reglearn-private reglearn-audited",
        ),
        (
            "groups overlap",
            "rest[j * size : (j + 1) * size]",
            "rest[j * size : (j + 2) * size]",
            "reglearn-matches-spec",
        ),
        (
            "the first part is used again",
            "sample[self._first_part :]",
            "sample[: -self._first_part]",
            "reglearn-matches-spec",
        ),
        (
            "a set is not cut",
            "ranked[: self._selection.set_size]",
            "ranked",
            "reglearn-matches-spec",
        ),
        (
            "a set keeps its worst members",
            "sorted(zip(errors, candidates, strict=True))",
            "sorted(zip(errors, candidates, strict=True))[::-1]",
            "reglearn-matches-spec",
        ),
        (
            "the filter is skipped",
            "if self._filter is not None:",
            "if False:",
            "strong-stability-share reglearn-needs-the-filter reglearn-matches-spec",
        ),
        (
            "a_1 has the paper's d D",
            "(self._dimension() + 1) * self._step",
            "self._dimension() * self._step",
            "reglearn-matches-spec",
        ),
        (
            "a filtered set votes three times",
            "self._selection.sample(sets, coins)",
            "self._selection.sample(sets * 3 if self._filter else sets, coins)",
            "reglearn-private reglearn-audited",
        ),
        (
            "a_1 is four times as high",
            "(self._dimension() + 1) * self._step",
            "(self._dimension() + 1) * self._step * 4",
            "theorem-44-on-lines",
        ),
        (
            "the slack is ignored",
            "return estimate + self._slack",
            "return estimate",
            "reglearn-matches-spec",
        ),
        (
            "l' lacks its second term",
            "max(stable_level(dimension, lbar), accurate_level(dimension, labels))",
            "stable_level(dimension, lbar)",
            "theorem-44-on-point-functions",
        ),
    ],
    "learning/_exponential.py": [
        (
            "the learner's sensitivity is 1",
            "sensitivity=labels - 1",
            "sensitivity=1",
            "exponential-learner-private exponential-learner-audited",
        ),
        (
            "the learner prefers large errors",
            "scores = -summed_errors",
            "scores = summed_errors",
            "definition-4 exponential-learner-matches-spec",
        ),
    ],
    "learning/_reduce_tree.py": [
        ("l_t does not double", "level * 2**t)", "level)", "reduce-tree-reg-matches-spec"),
        (
            "outputs are cut at a_t - D",
            "low_error(bound - 2 * step / 3)",
            "low_error(bound - step)",
            "reduce-tree-reg-matches-spec",
        ),
        (
            "the threshold never falls",
            "threshold - (t - 1) * step",
            "threshold",
            "reduce-tree-reg-matches-spec weak-stability-implemented",
        ),
        (
            "the worst member is output",
            "tuple(sorted(set(map(space.soa, kept))))",
            "(space.members[errors.argmax()],)",
            "weak-stability-share",
        ),
        (
            "the last round is left out",
            "if t > dimension or",
            "if t >= dimension or",
            "reduce-tree-reg-matches-spec weak-stability-implemented",
        ),
    ],
    "learning/_filter.py": [
        (
            "everything near is output",
            _ALL_ROUNDS,
            _NEAR.format("self._table.cells"),
            "theorem-r-count theorem-r-count-sharpened strong-stability-share filter-matches-spec",
        ),
        (
            "every near owner is output",
            _ALL_ROUNDS,
            _NEAR.format("self._table.owner.values()"),
            "theorem-r-count theorem-r-count-sharpened strong-stability-share filter-matches-spec",
        ),
        ("the radius does not grow", "first + j * (4 + 2 * chi)", "first", "filter-matches-spec"),
        (
            "the radius has the paper's 2 + χ",
            "first = 6 + chi if",
            "first = 2 + chi if",
            "filter-matches-spec",
        ),
        (
            "a cell is output for its owner",
            "owner = table.owner.get(cell)",
            "owner = cell",
            "filter-matches-spec",
        ),
        (
            "far owners are output",
            "if owner is not None and _first_gap(table.soa[owner], g, tau - 1) is None:",
            "if owner is not None:",
            "theorem-r filter-matches-spec",
        ),
        (
            "only g's own label is followed",
            "if abs(y - g[x]) <= tau - 1:",
            "if y == g[x]:",
            "theorem-r lemma-18-repaired",
        ),
    ],
    "learning/_cells.py": [
        (
            "a cell can have two owners",
            "if not any(other in self.owner for other in met):",
            "if True:",
            "filter-matches-spec",
        ),
        (
            "every cell is kept",
            "next(owners, cell)",
            "cell",
            "lemma-14-repaired",
        ),
        (
            "the SOA's own label makes a cell",
            "if abs(y - label) >= 2)",
            "if abs(y - label) >= 2 or x == 0)",
            "point-function-cells",
        ),
        (
            "any overlap counts as meeting",
            "return self.space.reaches(common, depth) and self.space.is_irreducible(common)",
            "return True",
            "filter-matches-spec",
        ),
        (
            "cells go by increasing level",
            "-self.space.capped_level(cell, cap)",
            "self.space.capped_level(cell, cap)",
            "filter-matches-spec",
        ),
        ("l(r, t) ignores r", "self.lbar * (r + 2) **", "self.lbar * 2 **", "filter-matches-spec"),
    ],
    "learning/_online.py": [
        (
            "online SOA minimises sfat",
            "return max(sorted(parts)",
            "return min(sorted(parts)",
            "online-soa",
        ),
        (
            "the adversary takes the near edge",
            "edge = 1 if prediction <= node.witness else -1",
            "edge = -1 if prediction <= node.witness else 1",
            "online-adversary",
        ),
    ],
    "dimension/_irreducibility/levels.py": [
        (
            "a tie goes to the lower level",
            "return larger if self.is_irreducible(second, int(level) + 1) else smaller",
            "return smaller if self.is_irreducible(second, int(level) + 1) else larger",
            "soa-matches-spec",
        ),
        (
            "equal levels go to the larger label",
            "self.is_irreducible(second, int(level) + 1)",
            "self.is_irreducible(second, int(level))",
            "soa-matches-spec",
        ),
        (
            "a question costs no level",
            "if self.is_irreducible(part, level - 1):",
            "if self.is_irreducible(part, level):",
            "level-matches-spec",
        ),
        (
            "only the first top label is tried",
            "for part in parts:",
            "for part in parts[:1]:",
            "level-matches-spec",
        ),
    ],
    "dimension/_irreducibility/counting.py": [
        (
            "counting spares one point too few",
            "needed, left = self._questions + 1,",
            "needed, left = self._questions - 1,",
            "level-matches-spec",
        ),
    ],
    "dimension/_irreducibility/subclasses.py": [
        (
            "adjacent labels split a class",
            "everything ^ below ^ by_label.get(k + 1, 0)",
            "everything ^ below",
            "level-matches-spec",
        ),
    ],
    "dimension/_solver/ranks.py": [
        (
            "sfat has > for >= at the margin",
            "high - low >= gap",
            "high - low > gap",
            "sfat-solver-is-exact",
        ),
    ],
    "mechanisms/_exponential.py": [
        (
            "the exponential mechanism lacks its 2",
            "parts=2 * whole(",
            "parts=whole(",
            "exponential-private",
        ),
        (
            "the exponential mechanism takes the best",
            "return coins.choice(power_weights(self.base, checked))",
            "return checked.index(max(checked))",
            "exponential-audited",
        ),
        (
            "rejection forgets its proposal",
            "best - scores[index], halvings[index], coins)",
            "best - scores[index], 0, coins)",
            "exponential-rejection-exact",
        ),
    ],
    "mechanisms/_geometric.py": [
        (
            "geometric noise is too often 0",
            "coins.choice([q, 1 - q, q])",
            "coins.choice([q, 1, q])",
            "geometric-private",
        ),
        (
            "geometric noise is halved",
            "q = 1 / self.base\n        step",
            "q = 1 / self.base**2\n        step",
            "geometric-audited",
        ),
    ],
    "mechanisms/_randomised_response.py": [
        (
            "the true answer has the weight b²",
            "[self.base if report",
            "[self.base**2 if report",
            "randomised-response-audited",
        ),
    ],
    "mechanisms/_sparse_selection.py": [
        (
            "the selection's threshold is 1 too low",
            "return 1 + bisect.bisect_left",
            "return bisect.bisect_left",
            "sparse-selection-private",
        ),
        (
            "the selection never says nothing",
            "exponents = [*(counts[item] for item in items), self.threshold]",
            "exponents = [*(counts[item] for item in items), 0]",
            "sparse-selection-private",
        ),
        (
            "the selection takes the best",
            "outputs[coins.choice(weights)]",
            "outputs[weights.index(max(weights))]",
            "sparse-selection-audited",
        ),
        (
            "the selection counts in nines",
            "[*(counts[item] for item in items), self.threshold]",
            "[*(counts[item] // 9 for item in items), self.threshold]",
            "proposition-7",
        ),
    ],
    "mechanisms/_enclosures.py": [
        (
            "e^ε is rounded up",
            "Fraction(math.floor(low * 2**bits), 2**bits)",
            "Fraction(math.ceil(low * 2**bits), 2**bits)",
            "randomised-response-private",
        ),
    ],
}

MUTANTS = [*mutants(_FAULTS), *THEORY_MUTANTS, *RULE_MUTANTS]

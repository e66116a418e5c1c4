"""Faults in the definitions and the solver, so that every row of the ledger is seen to fail.

Some are gross. They show that a row looks at the code that it names, not how sharp it is.
"""

from .mutant import Faults, mutants

_IN_THE_SPECIFICATION: Faults = {
    "definitions/_irreducibility.py": [
        (
            "the dimension asks for a gap of 3",
            "if f[point] >= low + 2])",
            "if f[point] >= low + 3])",
            "definition-9 lemma-10 lemma-12 lemma-28-repaired claim-47-core",
        ),
        (
            "the dimension asks for a gap of 10",
            "if f[point] >= low + 2])",
            "if f[point] >= low + 10])",
            "lemma-29-repaired lemma-30 lemma-30-sharpened lemma-34-repaired lemma-34-sharpened "
            "lemma-39-repaired",
        ),
        (
            "the level is one too high",
            "max((1 + part.level for part in self._top_parts(point).values()), default=0)",
            "max((2 + part.level for part in self._top_parts(point).values()), default=0)",
            "lemma-26",
        ),
        (
            "the worse top label sets the level",
            "return max((1 + part.level",
            "return min((1 + part.level",
            "lemma-27",
        ),
        ("dimension 0 has level 0", "        return math.inf\n", "        return 0\n", "lemma-25"),
        (
            "SOA ignores levels",
            "(labelled.restrict([(point, k)]).level, -k)",
            "-k",
            "definition-11",
        ),
        (
            "a restriction keeps larger labels",
            "for f in members if f[point] == label]",
            "for f in members if f[point] >= label]",
            "definition-8 definition-16",
        ),
    ],
    "definitions/_reducing_trees.py": [
        (
            "a tree is attached one label off",
            "children[index] = attach(",
            "children[index - 1] = attach(",
            "definition-24",
        ),
        (
            "the shallowest tree is any tree",
            "least = int(min(depth, labelled.level + 1))",
            "least = depth",
            "level-is-a-depth",
        ),
        (
            "a reducing tree's leaves need no level",
            "(t > top or labelled.restrict(path).is_irreducible(levels[t]))",
            "True",
            "definition-17",
        ),
        (
            "a stage attaches one tree only",
            "for path, leaf, depth in reducible:",
            "for path, leaf, depth in reducible[:1]:",
            "claim-37",
        ),
        (
            "a decomposition asks too high a level",
            "levels[top - b.dimension])",
            "levels[top - b.dimension] + 9)",
            "claim-38 lemma-36 lemma-41 decomposition-matches-spec",
        ),
        (
            "a decomposition asks too low a level",
            "levels[top - b.dimension])",
            "1)",
            "lemma-40",
        ),
    ],
    "definitions/_trees.py": [
        (
            "labels count from 0",
            "enumerate(tree.children, start=1)",
            "enumerate(tree.children)",
            "definition-5",
        ),
        ("depth is the shortest path", "return max((1 +", "return min((1 +", "k-ary-tree-leaves"),
    ],
    "definitions/_stability.py": [
        (
            "any steady leaf stops the run",
            "any(g.level >= schedule.level(t) for g in steady.values())",
            "steady",
            "lemma-31 lemma-33",
        ),
        (
            "the run asks far too high a level",
            "any(g.level >= schedule.level(t) for g in steady.values()):\n            break\n"
            "        for path, g in steady.items():\n"
            "            tree = attach(tree, path, choose(g, schedule.level(t)))",
            "any(g.level >= 99 for g in steady.values()):\n            break\n"
            "        for path, g in steady.items():\n"
            "            tree = attach(tree, path, choose(g, 99))",
            "lemma-32 lemma-35-sharpened",
        ),
        (
            "outputs are cut at a_t + D",
            "a - 2 * schedule.step / 3",
            "a + schedule.step",
            "lemma-13",
        ),
        (
            "each member is output",
            "outputs = (g for g in last if g and g.is_irreducible(schedule.lprime))",
            "outputs = (g.subclass([f]) for g in last for f in g)",
            "lemma-35-sharpened",
        ),
    ],
    "definitions/_printed_filter.py": [
        (
            "FilterStep keeps every class",
            "return self.choose_kept(fitting) if fitting else h",
            "return h",
            "lemma-15 lemma-14-has-no-bound lemma-18-fails-through-ties",
        ),
        (
            "FilterStep takes low levels first",
            "for r in range(d + 1, -1, -1):",
            "for r in range(d + 2):",
            "lemma-18-fails-in-every-order",
        ),
        ("l(r, t) ignores r", "lbar * (r + 2) ** t for", "lbar * 2**t for", "filter-levels-add-up"),
    ],
    "definitions/_learnability.py": [
        (
            "α sfat_α = 1 meets the growth condition",
            "self.log_power < 0",
            "self.log_power <= 0",
            "growth-condition",
        ),
    ],
    "definitions/_dimensions.py": [
        (
            "the literal sfat skips the last cut",
            "if v + alpha <= values[-1]",
            "if v + alpha < values[-1]",
            "definition-6",
        ),
        (
            "fat lets the nodes of a level go unchecked",
            "any(shatters(hypotheses, t, gap) for t in trees)",
            "any(True for t in trees)",
            "fat-at-most-sfat",
        ),
    ],
    "definitions/_discretisation.py": [
        (
            "labels are twice as fine",
            "(y + 1) * self.labels / 2",
            "(y + 1) * self.labels",
            "discretisation inequality-3 lemma-23-repaired lemma-23-fat",
        ),
    ],
    "definitions/_data.py": [
        (
            "the error is squared",
            "abs(hypothesis(example.point) - example.label)",
            "(hypothesis(example.point) - example.label) ** 2",
            "error-sensitivity",
        ),
    ],
    "definitions/_privacy.py": [
        (
            "δ looks at one order only",
            "max(hockey_stick(p, q, r), hockey_stick(q, p, r))",
            "hockey_stick(p, q, r)",
            "definition-3",
        ),
    ],
    "definitions/_tracing.py": [
        (
            "the last step is forgotten",
            "for p, q in both if p is not None and q is not None]",
            "for p, q in both if p is not None and q is not None][:-1]",
            "tracing-pure tracing-approximate tracer-pure tracer-approximate",
        ),
    ],
}

_SOLVER_ANSWER = "return Dimension(best.lower, max(best.upper, unseen), alpha, shattered)"
_SOLVER_INPUT = 'solve("sfat", Matrix.of(hypotheses), scale(alpha), budget)'

_IN_THE_SOLVER: Faults = {
    "dimension/_dimensions.py": [
        (
            "sfat is one too high",
            _SOLVER_ANSWER,
            "return Dimension(best.lower + 1, best.upper + 1, alpha, shattered)",
            "known-all-functions known-halfspaces known-intervals known-parities "
            "known-point-functions known-sets-of-one-size known-small-sets known-thresholds "
            "known-tree-paths sfat-at-most-log-size sfat-additive-over-products sfat-recursion "
            "sfat-equals-littlestone talk-binary-classes talk-l2-ball-upper",
        ),
        (
            "the scale is inverted",
            _SOLVER_INPUT,
            'solve("sfat", Matrix.of(hypotheses), 1 / scale(alpha), budget)',
            "sfat-monotone-in-scale sfat-scaling-invariant talk-lines-on-grids",
        ),
    ],
    "dimension/_solver/ranks.py": [
        (
            "values lose their signs",
            "        block -= block.min(",
            "        block = abs(block)\n        block -= block.min(",
            "sfat-shift-invariant",
        ),
        (
            "negative values count as 0",
            "        block -= block.min(",
            "        block = block.clip(0)\n        block -= block.min(",
            "sfat-negation-invariant",
        ),
    ],
    "dimension/_solver/subclass.py": [
        (
            "only the first point is asked",
            "ranks[partners[ranks.min(axis=1)] <= ranks.max(axis=1)]",
            "ranks[partners[ranks.min(axis=1)] <= ranks.max(axis=1)][:1]",
            "sfat-monotone-in-domain sfat-monotone-in-class",
        ),
    ],
    "dimension/_families/infinite.py": [
        ("the lines' tree is too deep", "self.alpha) + 2\n", "self.alpha) * 2\n", "talk-lines"),
        (
            "the squares are twice as tall",
            "(v + 1) / self.alpha",
            "(v + 1) / self.alpha / 2",
            "talk-lines-cover",
        ),
        (
            "the ball's sfat is 4/α",
            "math.floor(4 / self.alpha**2)",
            "math.floor(4 / self.alpha)",
            "talk-l2-ball talk-growth",
        ),
    ],
}

THEORY_MUTANTS = [*mutants(_IN_THE_SPECIFICATION, portion="spec"), *mutants(_IN_THE_SOLVER)]

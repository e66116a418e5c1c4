"""Faults in what an audit's verdict rests on. The tests in tests/audit must catch each."""

from .mutant import Mutant

_BOUNDS, _COUNTS, _TESTING = (
    f"tests/audit/core/test_{name}.py" for name in ("bounds", "counts", "testing")
)
_SOUNDNESS = "tests/audit/test_soundness.py"

# For each file and the tests to run: the fault, the right text and the wrong text.
_FAULTS = {
    ("audit/_core/testing.py", _TESTING): [
        (
            "a test starts from the draws of an earlier one",
            "first, second = HitCounts(), HitCounts()",
            'first, second = self.__dict__.setdefault("_tallies", (HitCounts(), HitCounts()))',
        ),
        (
            "an error share is handed back when a test ends early",
            "                return\n            first.check()",
            "                self._errors.left += test_error\n"
            "                return\n            first.check()",
        ),
        (
            "the sides are swapped",
            "[(plan.pair[0], first), (plan.pair[1], second)]",
            "[(plan.pair[1], first), (plan.pair[0], second)]",
        ),
        (
            "the direction is chosen after the counts",
            "strongest_bound(first.hits, second.hits,",
            "strongest_bound(max(first.hits, second.hits), min(first.hits, second.hits),",
        ),
        (
            "every look gets its test's whole error",
            "test_error * look.weight / total_weight",
            "test_error",
        ),
        (
            "a look that lacks draws is judged",
            "tally.draws != wanted",
            "tally.draws < wanted - size // 2",
        ),
        ("the pair is not checked", "if not self._are_neighbours(*plan.pair):", "if False:"),
        ("the first input is always drawn on first", "self._random.sample(sides, 2)", "sides"),
        ("the second input's draws are not checked", "            second.check()\n", ""),
        (
            "the error budget is the confidence",
            "ErrorBudget(1 - confidence)",
            "ErrorBudget(confidence)",
        ),
        ("the error that is taken stays in the budget", "        self.left -= error\n", ""),
    ],
    ("audit/_core/bounds.py", _BOUNDS): [
        (
            "the radius leaves out the corner's probability",
            "_normal_tail(middle) + math.exp(-(middle**2) / 2) / 4",
            "_normal_tail(middle)",
        ),
        ("the staircase lies inside the circle", "np.cos(angles[:-1])", "np.cos(angles[1:])"),
        ("the best corner is taken for the worst", "ratios = np.min(", "ratios = np.max("),
        ("δ is left out", "(lows - deltas[:, None])", "(lows - 0 * deltas[:, None])"),
        (
            "the upper limit is for one hit fewer",
            "second_hits + 1, n - second_hits",
            "max(second_hits, 0.5), n - second_hits + 1",
        ),
        (
            "scipy's inverse is trusted",
            "if np.all((0.99 * levels <= tails) & (tails <= levels)):",
            "if True:",
        ),
    ],
    ("_claim/claim.py", _BOUNDS): [
        (
            "Gaussian DP implies too small a δ",
            "ndtr(mu / 2 - epsilons / mu)",
            "ndtr(mu / 2.1 - epsilons / mu)",
        ),
        (
            "zCDP is taken for Gaussian DP",
            "concentrated_delta(claim.rho or 0.0,",
            "gaussian_delta(spread,",
        ),
    ],
    ("audit/_core/feature.py", _COUNTS): [
        (
            "a column of the event is dropped",
            "for part in self.of for name in part.columns()",
            "for part in self.of[:2] for name in part.columns()",
        ),
        (
            "a missing part is filled in from other outputs",
            "np.where(np.isnan(values), 0.0, values)",
            "np.where(np.isnan(values), np.nanmax(values, initial=0.0), values)",
        ),
    ],
    ("audit/_core/event.py", _COUNTS): [
        (
            "a column that was not read passes for absent",
            "if unread := set(",
            "if unread := set() & set(",
        ),
        ("a range leaves out its upper end", "& (values <= high)", "& (values < high)"),
        (
            "a long range is lost behind a short one",
            "np.maximum.accumulate(highs)[before]",
            "highs[before]",
        ),
    ],
    ("audit/_core/independence.py", _TESTING): [
        ("drift between blocks goes unnoticed", "sizes) > usual:", "sizes) > 100 * usual:"),
        ("a repeated run goes unnoticed", "if np.array_equal(one, other):", "if False:"),
    ],
    ("audit/_core/verdict.py", _TESTING): [
        (
            "any finished test is enough for a pass",
            "any(could_refute(tester.claim, r.draws, r.error) for r in tester.results)",
            "tester.results",
        ),
        (
            "code that hardly returned passes",
            "calls.stopped or seldom_returns(calls)",
            "calls.stopped",
        ),
        (
            "a refutation overrides failed checks",
            "if failure is not None:",
            "if failure is not None and not tester.refutation():",
        ),
        ("an audit with next to no search passes", " or searched < MIN_SEARCH_DRAWS", ""),
        ("an interrupted audit passes", "    if interrupted:\n", "    if False:\n"),
    ],
    # What the core takes on trust.
    ("audit/_search/schedule.py", _SOUNDNESS): [
        (
            "the search's draws are reused",
            "            counter.count,\n",
            "            lambda key, event, n: [*counter.count(key, event, n // 2)] + ["
            "event.hits(table.with_names(event.feature.columns())) for table in "
            "self.trials.store.samples([key], n - n // 2, self._whole).values()],\n",
        ),
    ],
    ("audit/_sampling/tabulation.py", _COUNTS): [
        (
            "a rare column is dropped from a test",
            "        entries = [row.get(name, math.nan) for",
            "        rare = 4 * sum(name in row for row in rows) < len(rows)\n"
            "        entries = [math.nan if rare else row.get(name, math.nan) for",
        ),
    ],
}

AUDITOR_MUTANTS = [
    Mutant(name, path, old, new, (tests,), portion="proofs_checks")
    for (path, tests), faults in _FAULTS.items()
    for name, old, new in faults
]

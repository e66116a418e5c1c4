"""Faults in what a trace's verdict rests on. The tests in tests/trace must catch each."""

from .mutant import Mutant

# For each file and the tests to run: the fault, the right text and the wrong text.
_FAULTS = {
    ("judge.py", "judge"): [
        ("a plan need not be finished", "is_clear and self._has_concluded", "is_clear"),
        ("code that mostly raises passes", "if 2 * (tally.returned", "if 200 * (tally.returned"),
        ("the noise need not show", "if not self._has_seen_noise_matter:", "if False:"),
        ("no value need move", "if not tally.moved:", "if False:"),
        ("paths are judged one by one", "if self._accountant.needs_a_filter or", "if False and"),
        ("an excess in doubt passes", "self.doubtful or self.adaptive", "self.adaptive"),
    ],
    ("judge.py", "state"): [
        ("no first call is tried", "is_first_call=True", "is_first_call=False"),
        (
            "a line of the first call alone passes",
            "for file, line in self",
            "for file, line in () and self",
        ),
    ],
    ("judge.py", "search"): [
        (
            "an overflow is excused at any size",
            "self._domain.is_unusually_large(keys[1]) and ",
            "",
        ),
    ],
    ("accounting/accountant.py", "judge"): [
        ("each route gets all of δ", "limit.delta / routes", "limit.delta"),
        ("the filter keeps the least figures", "Bounds(*map(max,", "Bounds(*map(min,"),
    ],
    ("state.py", "state"): [
        ("a cache from before the trace is kept", "_cached_names(code))", "{})"),
        ("functools' caches are kept", "cache.cache_clear()", "pass"),
        ("the user's state is not put back", "holder.write(now[holder])", "pass"),
    ],
    ("seeds.py", "seeds"): [
        ("a short seed is secret", 'return WeakSeed("short", line)', "return None"),
        ("the clock is secret", 'return WeakSeed("clock", line)', "return None"),
        ("a seed in the source is secret", "if _appears_in(seed, source):", "if False:"),
        ("a seed may be published", '" ".join(output.texts())', '""'),
        ("seeding on import is not seen", ".seedings.get(id(generator))", ".seedings.get(0)"),
    ],
    ("repeatability.py", "seeds"): [
        ("a guessable generator may seed another", ", redrawn=guessable", ""),
    ],
    ("sampling/grouping.py", "seeds"): [
        ("public coins earn credit", " and run.facts.is_secret(draw.site)", ""),
    ],
    ("reuse.py", "rare_paths"): [
        ("noise is never made small", ", NEARLY_NOTHING**2)", ")"),
    ],
    ("pairs.py", "rare_paths"): [
        ("a pick may reach the output", " or self._unprotected_picks(measurement)", ""),
    ],
    ("pairs.py", "judge"): [
        ("rows are matched at the end alone", "if not script.located and", "if False and"),
    ],
    ("following/run.py", "judge"): [
        (
            "an error in a handler is the mechanism's",
            "if error is run.users_error or",
            "if True or",
        ),
        (
            "an obstacle can be caught",
            "self.obstacle = self.obstacle or at + cause",
            "return CouldNotTest(cause)",
        ),
    ],
    ("following/run.py", "rare_paths"): [
        ("no draw is forced", "draw.forcing = self.script.borrowed", "self.script.borrowed"),
        ("no step is placed", "if placement is not None and", "if False and"),
    ],
    ("following/steps.py", "judge"): [
        ("coarse noise hides fine digits", "if self.coarse else ()", "if False else ()"),
        ("half-precision weights are all alike", ", _MIN_PROBABILITY))", ", 1e9))"),
    ],
    ("following/outputs.py", "outputs"): [
        ("only what an output shows counts", " or first_difference(self.holds, other.holds)", ""),
        ("a named file is not read", "digest(file.read_bytes())", '""'),
    ],
    ("following/contents.py", "outputs"): [
        ("a closure is not read", "closure(function).items()", "()"),
        ("an error's message is not read", "without_addresses(str(error))", "None"),
    ],
    ("following/declared.py", "outputs"): [
        ("a declared step's globals are not read", "roots[self.name] = self._function", "pass"),
    ],
    ("declarations/__init__.py", "declared"): [
        (
            "only an audit refutes a declaration",
            "if judge.is_overspent and worst",
            "if False and worst",
        ),
        ("a declared step's noise may get out", "if exactness.lets", "if False and exactness.lets"),
    ],
    ("declarations/alone.py", "declared"): [
        ("a call is repeated in another state", "            restore()\n", ""),
    ],
    ("cells/charging.py", "cells"): [
        ("a cell is not tested", " or not cell.passes(sums, random, rounds)", ""),
        (
            "noise that is compared may be reused",
            "relied_on.append((step, np.ones(law.value.shape, bool)))",
            "pass",
        ),
    ],
    ("cells/charging.py", "cell_checks"): [
        ("a sum that shows beside a cell is free", "b[end] + g.shown", "b[end]"),
    ],
    ("cells/cell.py", "cell_checks"): [
        ("a cell is tested on one dataset", "(dataset + at) % 2", "0"),
        ("a face need not be real", "if faces and sums.is_same(", "if False and sums.is_same("),
    ],
    ("keys/thresholds.py", "keys"): [
        ("a key's box is not tested", "if ranges or len(free) > 1 else", "if False else"),
        (
            "only the likeliest key is charged",
            "chance_of_any(key.chance for key in keys)",
            "max((key.chance for key in keys), default=0.0)",
        ),
    ],
    ("keys/thresholds.py", "cell_checks"): [
        ("the side whose keys show less is charged", "max(sides, key=", "min(sides, key="),
    ],
}

TRACER_MUTANTS = [
    Mutant(
        name, f"trace/_core/{path}", old, new, (f"tests/trace/test_{tests}.py",), "proofs_checks"
    )
    for (path, tests), faults in _FAULTS.items()
    for name, old, new in faults
]

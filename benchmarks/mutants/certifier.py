"""Faults in the certifier's rules. Each makes some certificate wrong."""

from .mutant import Faults, mutants

_STAND_INS = "adapters/_pandas/stand_ins"
_TESTS = "tests/certifying/test_rules.py"

_IN_THE_DEFINITIONS: Faults = {
    "definitions/_bounds.py": [
        (
            "a product's ends come from like ends",
            "for x in xs for y in ys",
            "for x, y in zip(xs, ys)",
            "certifier-row-wise",
        ),
        (
            "a filled value is not counted",
            "present.either(other) if",
            "present if",
            "certifier-row-wise",
        ),
    ],
    "definitions/_parallel_composition.py": [
        ("masks never meet at a limit", "[*points, *between,", "[*between,", "certifier-filters"),
        ("no row is NaN", "points[-1] + 1, None]", "points[-1] + 1]", "certifier-filters"),
    ],
    "definitions/_contributions.py": [
        ("a filter leaves everyone a row", "is_whole=False, ", "", "certifier-filters"),
        (
            "a cap for each key caps the person",
            "self.most if variables else min(self.most, count)",
            "min(self.most, count)",
            "certifier-caps",
        ),
        (
            "a row for each key is one row",
            "self.most_alike() if variables else 1",
            "1",
            "certifier-by-person",
        ),
        ("a join repeats no row", "most=self.most * matches", "most=self.most", "certifier-joins"),
    ],
    "definitions/_sensitivity.py": [
        (
            "a replaced person moves one key only",
            "together * (2 if replaces else 1)",
            "together",
            "certifier-public-keys",
        ),
        (
            "scores never move apart",
            " - min(change.low for change in changes)",
            "",
            "certifier-choices",
        ),
        (
            "a new key has one row",
            "range(1, most_a_key + 1)",
            "range(1, 2)",
            "certifier-thresholds",
        ),
    ],
}
_IN_THE_STAND_INS: Faults = {
    f"{_STAND_INS}/entries.py": [
        (
            "a total's factor is dropped",
            "(factor * each, query)",
            "(each, query)",
            "certifier-linear",
        ),
        (
            "Gaussian noise assumes a shift of 1",
            "exact.present().shift(current().schema.replaces))",
            "1.0)",
            "certifier-linear",
        ),
    ],
    f"{_STAND_INS}/rows.py": [
        (
            "a cap by rank is one too low",
            "enumerate(rank.ranks, 1)",
            "enumerate(rank.ranks)",
            "certifier-caps",
        ),
    ],
}
_IN_THE_REFUSALS: Faults = {
    f"{_STAND_INS}/rows.py": [
        ("every sort is stable", "is_ordered and is_stable", "is_ordered", _TESTS),
        ("a view keeps its old values", "column.memory not in", "column.name not in", _TESTS),
    ],
    f"{_STAND_INS}/series.py": [
        ("an array's sum skips NaN", 'skips_missing=self._kind == "series"', "", _TESTS),
    ],
    f"{_STAND_INS}/groups.py": [
        ("counts have one order", "(self._table._kind, public(sort))", "self._table._kind", _TESTS),
        ("a key keeps its dtype", "if is_inferred else key", "if False else key", _TESTS),
    ],
    f"{_STAND_INS}/frames.py": [
        ("a rank outlasts a join", "name: _without_rank(each)", "name: each", _TESTS),
    ],
    f"{_STAND_INS}/cells.py": [
        ("integers never wrap round", "bounds if fits else ANY_INTEGER", "bounds", _TESTS),
    ],
}

RULE_MUTANTS = [
    *mutants(_IN_THE_DEFINITIONS, portion="spec"),
    *mutants(_IN_THE_STAND_INS, portion="proofs_checks"),
]
REFUSAL_MUTANTS = mutants(_IN_THE_REFUSALS, portion="proofs_checks")

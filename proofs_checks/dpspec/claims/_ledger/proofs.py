"""The Lean theorem that proves each row. For a refuted row, it proves the counterexample.

The theorems are stated in proofs_checks/lean/Theorems.lean, and `make lean` checks this table.
Where a row says more than its theorem, `limits` says what, and the row shows that as a caveat.
"""

from collections.abc import Mapping

_NAMESPACE = "DPSpec.Theorem"

_PROVED_UNDER_THEIR_OWN_NAME = (
    "claim-45-privacy",
    "claim-47-core",
    "definition-6",
    "definition-9",
    "definition-11",
    "exponential-learner-private",
    "exponential-private",
    "fat-at-most-sfat",
    "filter-levels-add-up",
    "geometric-private",
    "lemma-10",
    "lemma-12",
    "lemma-14-repaired",
    "lemma-18-repaired",
    "lemma-23-repaired",
    "lemma-25",
    "lemma-26",
    "lemma-27",
    "lemma-28-repaired",
    "lemma-29-repaired",
    "lemma-30",
    "lemma-31",
    "lemma-32",
    "lemma-34-repaired",
    "lemma-35",
    "lemma-39-repaired",
    "randomised-response-private",
    "reglearn-accurate",
    "reglearn-private",
    "sfat-additive-over-products",
    "sfat-at-most-log-size",
    "sfat-equals-littlestone",
    "sfat-monotone-in-class",
    "sfat-monotone-in-domain",
    "sfat-monotone-in-scale",
    "sfat-recursion",
    "sparse-selection-private",
    "theorem-r",
    "theorem-r-count",
    "uniform-convergence",
)

_PROVED_UNDER_ANOTHER_NAME = {
    "corollary-2-finite": "corollary_2",
    **{f"lemma-{number}": f"lemma_{number}_false" for number in (14, 18, 23, 28, 29, 34, 39)},
    "lemma-18-fails-through-ties": "lemma_18_false",
    "lemma-30-sharpened": "lemma_30",
    "lemma-33": "lemma_34_repaired",
    "lemma-34-sharpened": "lemma_34_repaired",
    "proposition-7": "sparse_selection_accurate",
    "sfat-negation-invariant": "sfat_invariant",
    "sfat-scaling-invariant": "sfat_invariant",
    "sfat-shift-invariant": "sfat_invariant",
    "talk-binary-classes": "sfat_equals_littlestone",
    "theorem-1-finite": "theorem_1",
}

PROOFS: Mapping[str, str] = {
    **{row: f"{_NAMESPACE}.{row.replace('-', '_')}" for row in _PROVED_UNDER_THEIR_OWN_NAME},
    **{row: f"{_NAMESPACE}.{name}" for row, name in _PROVED_UNDER_ANOTHER_NAME.items()},
}

_FINITE = "The proof is for finite classes on finite domains, with rational values."
_FINITE_SUPPORT = (
    "The proof is for finite classes, and for distributions on finitely many examples, with "
    "rational values and probabilities."
)
_ONE_TREE = "The proof is for finite classes, and for the one choice of trees that SPEC.md fixes."
_LARGE_PARAMETERS = "RegLearn's default parameters need not be large enough."
_PRINTED_FILTER = "Lean has its own copy of the printed filter, which no test ties to the Python."
_CALIBRATION = (
    "The proof has a rational ratio for e^ε; that the ratio is at most e^ε is only tested."
)
_WEIGHTS = "Lean takes each choice's weights as given; that the coins follow them is only tested."
_REJECTION = (
    "Where scores are many or far apart the Python samples by rejection, which Lean does not "
    "model; exponential-rejection-exact tests it."
)
_LABELS = "It starts from labelled examples, not from a table."

# Any other theorem is about finite classes, and `limits` says so.
_LIMITS = {
    "claim_45_privacy": (_CALIBRATION, _WEIGHTS),
    "corollary_2": (_FINITE_SUPPORT,),
    "exponential_learner_private": (_CALIBRATION, _LABELS, _WEIGHTS, _REJECTION),
    "exponential_private": (_CALIBRATION, _WEIGHTS, _REJECTION),
    "filter_levels_add_up": (),
    "geometric_private": (_CALIBRATION, "It needs a clamp on both sides.", _WEIGHTS),
    "lemma_14_false": (_PRINTED_FILTER,),
    "lemma_18_false": (_PRINTED_FILTER,),
    "randomised_response_private": (_CALIBRATION, _WEIGHTS),
    "reglearn_accurate": (_FINITE_SUPPORT, _LARGE_PARAMETERS),
    "reglearn_private": (_CALIBRATION, _LABELS, _WEIGHTS),
    "sparse_selection_accurate": (_WEIGHTS,),
    "sparse_selection_private": (_CALIBRATION, _WEIGHTS),
    "theorem_1": (_FINITE_SUPPORT,),
    "uniform_convergence": (_FINITE_SUPPORT,),
    **{f"lemma_{number}": (_ONE_TREE,) for number in ("31", "32", "34_repaired", "35")},
    **{f"lemma_{number}_false": () for number in (23, 28, 29, 34, 39)},
}


def limits(theorem: str) -> tuple[str, ...]:
    """Return, as sentences, what `theorem` leaves unproved of the rows that name it."""
    return _LIMITS.get(theorem.removeprefix(f"{_NAMESPACE}."), (_FINITE,))

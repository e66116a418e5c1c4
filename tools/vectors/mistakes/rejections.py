"""Requests that a port must answer with an error. Each spoils a valid one in one way."""

from collections.abc import Iterator
from typing import Any

from dpspec.conformance._operations import Args, Operation
from dpspec.definitions import InputError

DESCRIPTIONS = {
    "accepts-float": "Takes a JSON number with a fraction for a rational.",
    "accepts-non-number": "Reads a value that is no rational as if it were one.",
    "accepts-ragged-class": "Takes rows that are empty, or of different lengths, for a class.",
    "accepts-non-label": "Takes a value other than 1, 2, ... for a label.",
    "accepts-out-of-range": "Does not check the range of an argument.",
    "accepts-misfit": "Does not check that the arguments fit each other.",
    "accepts-bad-tape": "Reads a tape that is not whole bytes in hexadecimal.",
    "pads-the-tape": "Makes up bits when the tape has run out.",
    "soa-of-reducible": "Returns an SOA for a class that is empty or not irreducible.",
    "accepts-missing": "Makes up an argument that is missing.",
    "accepts-wrong-type": (
        "Converts a value of another type, such as a string, true or null for an integer."
    ),
}


# A valid request, and by the name of each mistake the changes to it that the mistake lets through.
_Spoilt = tuple[Args, dict[str, list[Args]]]


def _spoil(valid: Args, **changes: list[Args]) -> _Spoilt:
    if "tape" in valid:
        changes.setdefault("pads_the_tape", _each("tape", ""))
    return valid, {key.replace("_", "-"): spoilt for key, spoilt in changes.items()}


def _each(key: str, *values: Any) -> list[Args]:
    return [{key: value} for value in values]


_RAGGED = _each("class", [[1, 1], [3]], [[1], [3, 1]], [[]])
_NON_LABELS = _each("class", [[0, 1]], [[1, -1]], [[1, 1.5]], [[1, "1/2"]])
_SCALED = {"class": [[0], [1]], "alpha": 1}
_LABELLED = {"class": [[1, 1], [3, 1], [1, 3]]}
_TAPE = {"draws": 1, "tape": "5a3c1e0f" * 4}
_BASES = _each("base", 1, "1/2", -2)
_NO_DISTRIBUTIONS = _each("p", ["1/2", "1/3"], ["3/2", "-1/2"]) + _each("q", [1, 1])
_LEARNER = {
    **_LABELLED,
    "labels": 3,
    "examples": [[0, 1], [1, 1], [0, 3]],
    "first_part": 1,
    "groups": 2,
    "noise_base": 2,
    "step": 1,
    "level": 1,
    "slack": None,
    "chi": 1,
    "lbar": 1,
    "rounds": None,
    "radius": None,
    "set_size": 1,
    "selection_base": 2,
    "delta": "1/2",
    **_TAPE,
}

_NO_CLAIMS = _each("claims", [], [[2, 0], [-1, 0]], [[1, 2]], [[1, "1/2"], [1, "-1/4"]], [[1]])


def _noise(valid: Args, *positive: str) -> _Spoilt:
    return _spoil(
        valid | {"draws": 1, "tape": "5a3c1e0f" * 16},
        accepts_float=_each(positive[0], 0.5),
        accepts_out_of_range=[{key: value} for key in positive for value in (0, -1)],
    )


def _on_distributions(others: Args, out_of_range: list[Args], **changes: list[Args]) -> _Spoilt:
    return _spoil(
        {"p": ["1/2", "1/2"], "q": ["1/4", "3/4"], **others},
        **changes,
        accepts_out_of_range=out_of_range + _NO_DISTRIBUTIONS,
        accepts_misfit=_each("q", [1]),
    )


_LISTED = {
    "discretise": _spoil(
        {"eta": "1/2", "values": [0]},
        accepts_float=_each("eta", 0.5) + _each("values", [0.1]),
        accepts_out_of_range=_each("eta", 0, "-1/2") + _each("values", ["101/100"], [0, -2]),
    ),
    "shatters": _spoil(
        _SCALED | {"tree": [[0, "1/2"]]},
        accepts_float=_each("tree", [[0, 0.5]]),
        accepts_out_of_range=_each("alpha", 0) + _each("tree", [[-1, 0]]),
        accepts_misfit=_each("tree", [[1, "1/2"]], [[0, "1/2"], [0, "1/2"]]),
    ),
    "sfat": _spoil(
        _SCALED,
        accepts_float=_each("alpha", 0.5) + _each("class", [[0.1], [1]]),
        accepts_non_number=_each("alpha", "1/0", "", "one", "1/2/3", "0x10", "NaN", True, None, [1])
        + _each("class", [["1/0"]], [[None]], [[False], [True]]),
        accepts_ragged_class=_RAGGED + _each("class", [0, 1], None),
        accepts_out_of_range=[*_each("alpha", 0, -1, "0/5", "-1/4"), {"class": [], "alpha": 0}],
    ),
    "certificate": _spoil(
        _SCALED, accepts_ragged_class=_RAGGED, accepts_out_of_range=_each("alpha", 0)
    ),
    "neighbours": _spoil(
        {"relation": "l1", "left": [0], "right": [1]},
        accepts_float=_each("left", [0.5]),
        accepts_out_of_range=_each("relation", "l2", "Replace", None),
    ),
    "least_delta": _on_distributions(
        {"ratio": 2}, _each("ratio", "1/2", 0), accepts_float=_each("p", [0.5, 0.5])
    ),
    "is_private": _on_distributions(
        {"epsilon": 1, "delta": 0}, _each("epsilon", -1) + _each("delta", "-1/10", 2)
    ),
    "base": _spoil({"epsilon": 1}, accepts_out_of_range=_each("epsilon", 0, -1)),
    "below": _spoil(
        {"n": 5, **_TAPE},
        accepts_out_of_range=_each("n", 0, -1, "5/2") + _each("draws", 0),
        accepts_bad_tape=_each("tape", "000", "00zz", "0x00", [0]),
        pads_the_tape=[*_each("tape", "", "ff"), {"n": 512, "tape": "00"}, {"draws": 50}],
    ),
    "bernoulli": _spoil(
        {"p": "1/3", **_TAPE},
        accepts_float=_each("p", 0.5),
        accepts_out_of_range=_each("p", "-1/3", "4/3"),
        pads_the_tape=_each("tape", "", "ff"),
    ),
    "choice": _spoil(
        {"weights": [1, 2], **_TAPE}, accepts_out_of_range=_each("weights", [], [0, 0], [2, -1])
    ),
    "randomised_response": _spoil(
        {"base": 2, "categories": 2, "answer": 0, **_TAPE},
        accepts_out_of_range=_BASES + _each("categories", 1),
        accepts_misfit=_each("answer", 2, -1),
    ),
    "geometric": _spoil(
        {"base": 2, "value": 0, "low": None, "high": None, **_TAPE},
        accepts_out_of_range=_BASES,
        accepts_misfit=[{"low": 1, "high": 0}],
        pads_the_tape=_each("tape", "", "0000"),
    ),
    "exponential": _spoil(
        {"base": 2, "scores": [0, 1], **_TAPE},
        accepts_out_of_range=_BASES + _each("scores", [], [0, "1/2"]),
    ),
    "sparse_selection": _spoil(
        {"base": 2, "delta": "1/2", "set_size": 1, "sets": [[[1]]], **_TAPE},
        accepts_out_of_range=_BASES + _each("delta", 0, 2) + _each("set_size", 0),
        accepts_misfit=_each("sets", [[[1], [2]]]),
    ),
    "level": _spoil(_LABELLED, accepts_ragged_class=_RAGGED, accepts_non_label=_NON_LABELS),
    "soa": _spoil(
        _LABELLED,
        accepts_ragged_class=_RAGGED,
        accepts_non_label=_NON_LABELS,
        soa_of_reducible=_each("class", [], [[1], [3]], [[1, 1], [1, 3]], [[1, 3], [3, 1]]),
    ),
    "decompose": _spoil(
        _LABELLED | {"levels": [1]},
        accepts_out_of_range=_each("levels", [-1]),
        accepts_misfit=_each("levels", []),
    ),
    "reduce_tree_reg": _spoil(
        _LABELLED | {"examples": [[0, 1]], "threshold": 2, "step": 1, "level": 1},
        accepts_float=_each("threshold", 1.5),
        accepts_non_label=_each("examples", [[0, 0]]),
        accepts_out_of_range=[{"class": []}, {"examples": []}, {"step": 0}, {"level": 0}],
        accepts_misfit=_each("examples", [[2, 1]]),
    ),
    "filter": _spoil(
        _LABELLED | {"g": [1, 1], "chi": 1, "lbar": 1},
        accepts_non_label=_NON_LABELS,
        accepts_out_of_range=_each("chi", 0) + _each("lbar", 0),
        accepts_misfit=_each("g", [1], [1, 1, 1]),
    ),
    "reg_learn": _spoil(
        _LEARNER,
        accepts_out_of_range=[{"class": []}, {"noise_base": 1}, {"delta": 0}, {"groups": 0}],
        accepts_misfit=[{"labels": 2}, {"groups": 3}, {"examples": [[0, 1], [1, 4], [0, 3]]}],
    ),
    "bernoulli_exp": _spoil(
        {"gamma": "1/2", **_TAPE},
        accepts_float=_each("gamma", 0.5),
        accepts_out_of_range=_each("gamma", -1, "-1/2"),
    ),
    "discrete_laplace": _noise({"scale": 2}, "scale"),
    "discrete_gaussian": _noise({"variance": 2}, "variance"),
    "laplace_mechanism": _noise(
        {"value": 0, "epsilon": 1, "sensitivity": 1}, "epsilon", "sensitivity"
    ),
    "gaussian_mechanism": _noise({"value": 0, "rho": 1, "sensitivity": 1}, "rho", "sensitivity"),
    "permute_and_flip": _spoil(
        {"scores": [0, 1], "epsilon": 1, "sensitivity": 1, **_TAPE},
        accepts_float=_each("scores", [0, 0.5]),
        accepts_out_of_range=[
            *_each("scores", []),
            *_each("epsilon", 0, -1),
            *_each("sensitivity", 0, -1),
            {"scores": [0], "epsilon": 0},
        ],
    ),
    "trade_off": _on_distributions({"alpha": "1/2"}, _each("alpha", "-1/10", "11/10")),
    "renyi": _on_distributions(
        {"order": 2}, [*_each("order", "1/2", 0, "inf"), {"order": 0, "q": [1, 0]}]
    ),
    "zcdp_delta": _spoil(
        {"rho": 1, "epsilon": 1}, accepts_out_of_range=_each("rho", 0, -1) + _each("epsilon", -1)
    ),
    "zcdp_epsilon": _spoil(
        {"rho": 1, "delta": "1/10"},
        accepts_out_of_range=_each("rho", 0, -1) + _each("delta", 0, 1, "-1/10", 2),
    ),
    "gdp_delta": _spoil(
        {"mu": 1, "epsilon": 1}, accepts_out_of_range=_each("mu", 0, -1) + _each("epsilon", -1)
    ),
    "compose": _spoil({"claims": [[1, 0]]}, accepts_out_of_range=_NO_CLAIMS),
    "compose_zcdp": _spoil(
        {"rhos": [1], "epsilons": [1]},
        accepts_out_of_range=_each("rhos", [2, -1]) + _each("epsilons", [-1]),
    ),
    "compose_optimal": _spoil(
        {"claims": [[1, 0]], "epsilon": 1}, accepts_out_of_range=_NO_CLAIMS + _each("epsilon", -1)
    ),
}


def rejections(operation: Operation) -> dict[str, list[Args]]:
    """Return by mistake the listed requests, then each argument left out and each mistyped."""
    valid, changes = _LISTED[operation.name]
    operation.answer(valid)  # Otherwise a request could be refused for another reason.
    listed = {name: [valid | change for change in spoilt] for name, spoilt in changes.items()}
    mistyped = [valid | {key: other} for key in valid for other in _of_other_types(valid[key])]
    return listed | {
        "accepts-missing": [{key: valid[key] for key in valid if key != lost} for lost in valid],
        "accepts-wrong-type": [args for args in mistyped if not _is_well_typed(operation, args)],
    }


def _of_other_types(value: Any) -> Iterator[Any]:
    if not isinstance(value, list):
        yield from (str(value or 1), True, None, 1.5)
        return
    yield None
    # The two places of a pair have different types.
    for place in range(1 if isinstance(value[0], list) else min(2, len(value))):
        for other in _of_other_types(value[place]):
            yield [*value[:place], other, *value[place + 1 :]]


def _is_well_typed(operation: Operation, args: Args) -> bool:
    try:
        operation.read(args)
    except InputError:
        return False
    return True

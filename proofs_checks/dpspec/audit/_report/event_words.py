"""Saying a feature and an event in words.

The words describe the very set that was counted, whatever the sample holds. A long list or a
learnt score is abbreviated, and says so. The sample only supplies labels and examples.
"""

import math
import re
import sys
from collections.abc import Mapping

import numpy as np

from dpspec._values.names import MODULUS, RAISES, ROOT, SUMMARIES, is_label_column, label_column
from dpspec._values.outputs import LEAST_ARRAY
from dpspec.audit._core.event import Event, Range
from dpspec.audit._core.feature import MAX_TRAILING_ZEROS, Feature
from dpspec.audit._sampling.table import OutputTable

UNSEEN = "a value that was not seen again"

_MAX_LISTED = 6
_MAX_TERMS = 4
_LARGEST = sys.float_info.max
_SIGN_BIT, _EXPONENT_BIAS = 2048, 1023
_SUMMARY_WORDS = {
    name: f"the {what} the output's arrays of {LEAST_ARRAY} or more numbers"
    for name, what in zip(
        SUMMARIES, ("sum of", "sum of the squares of", "greatest of", "least of"), strict=True
    )
}
# These columns exist for only some of the outputs on which their names would evaluate.
_CONDITIONAL_COLUMNS = {
    r"<list\((.*)\)\[0\]>": r"the first of the 2 or more keys of \1",
    r"<list\((.*)\)>": r"the order of the 3 or more keys of \1",
    r"<\(the words of (.*)\)>": r"\1, a text with # for each of its numbers,",
    r"sorted\((.*)\)\[(\d+)\]": r"sorted(\1)[\2], of floats alone,",
    r"ord\(.*\)": r"\g<0>, in a text with no decimal fraction,",
    rf"\((.*) % {MODULUS}\)": rf"\1 % {MODULUS}, of an integer of size 2**53 or more,",
}


def _listed(items: list[str], joiner: str, count: int = 0) -> str:
    """Join items as a list in English, of which there are `count` if these are only the first."""
    if (count := max(count, len(items))) > _MAX_LISTED:
        items = [*items[: _MAX_LISTED - 1], f"{count - _MAX_LISTED + 1} more"]
    return f" {joiner} ".join([", ".join(items[:-1]), items[-1]] if len(items) > 1 else items)


def number_words(value: float) -> str:
    return str(int(value)) if value % 1 == 0 and abs(value) < 1e15 else repr(float(value))


def _column_words(name: str) -> str:
    for pattern, words in _CONDITIONAL_COLUMNS.items():
        if match := re.fullmatch(pattern, name, re.DOTALL):
            return match.expand(words)
    return name[1:-1] if is_label_column(name) else _SUMMARY_WORDS.get(name, name)


def _parts_words(feature: Feature) -> str:
    names = [_column_words(name) for name in feature.columns()]
    if len(names) <= _MAX_TERMS:
        return _listed(names, "and")
    return f"{len(names):,} parts from {names[0]} to {names[-1]}"


def _step_words(step: float) -> str:
    mantissa, exponent = math.frexp(step)
    return f"2**{exponent - 1}" if mantissa == 0.5 else number_words(step)


def _operand_words(feature: Feature) -> str:
    words = feature_words(feature)
    return words if feature.op == "column" else f"({words})"


def feature_words(feature: Feature, labels: Mapping[float, str] | None = None) -> str:
    if feature.op == "column":
        return _column_words(feature.column)
    if feature.op == "weighted":
        return _sum_words(feature)
    if feature.op == "pattern":
        return _pattern_words(feature)
    inner, number = feature.of[0], (*feature.numbers, 0.0)[0]
    counted = (labels or {}).get(number) or number_words(number)
    return {
        "round": f"{feature_words(inner)} rounded to a multiple of {_step_words(number)}",
        "remainder": f"{_operand_words(inner)} % {number_words(number)}",
        "grid": f"the exponent of the lowest set bit of {_operand_words(inner)}",
        "bits": f"the sign, exponent and last bits of {_operand_words(inner)}",
        "lookup": f"a step function of {_operand_words(inner)}",
        "max": f"the greatest of {_parts_words(feature)}",
        "min": f"the least of {_parts_words(feature)}",
        "count": f"the number of times that {counted} is among {_parts_words(feature)}",
        "squares": f"the sum of the squares of {_parts_words(feature)}",
    }[feature.op]


def _pattern_words(feature: Feature) -> str:
    if len(feature.of) > _MAX_TERMS:
        return f"the pattern of {_parts_words(feature)}"
    parts = (part.of[0] if part.op == "lookup" else part for part in feature.of)
    return f"({', '.join(map(feature_words, parts))})"


def _sum_words(feature: Feature) -> str:
    if any(part.op == "lookup" for part in feature.of):
        return f"a learnt score of {_parts_words(feature)}"
    if len(feature.of) > _MAX_TERMS:
        kind = "the" if set(feature.numbers) == {1} else "a weighted"
        return f"{kind} sum of {_parts_words(feature)}"
    terms = []
    for weight, part in zip(feature.numbers, feature.of, strict=True):
        factor = "" if abs(weight) == 1 else f"{number_words(abs(weight))} * "
        terms.append(f"{'-' if weight < 0 else '+'} {factor}{_operand_words(part)}")
    return " ".join(terms).removeprefix("+ ")


def _rounded_words(value: float, step: float) -> str:
    """Return a multiple of `step` by the shortest number that rounds to it."""
    shorter = (float(f"{value:.{digits}g}") for digits in range(1, 17))
    short = next((each for each in shorter if abs(each - value) < step / 2), value)
    return number_words(value) if short == value else f"the one nearest {number_words(short)}"


def value_words(feature: Feature, value: float, sample: OutputTable) -> str:
    """Return one value of a feature as a reader would know it, with `sample` for examples."""
    if math.isnan(value):
        return "absent"
    if is_label_column(feature.column):
        return sample.labels.get(value, UNSEEN)
    if feature.op == "round":
        return _rounded_words(value, feature.numbers[0])
    if feature.op == "bits":
        fields, zeros = divmod(int(value), MAX_TRAILING_ZEROS + 1)
        ending = "0" * zeros if zeros == MAX_TRAILING_ZEROS else "1" + "0" * zeros
        sign, exponent = divmod(fields, _SIGN_BIT)
        return f"({'-' if sign else '+'}, {exponent - _EXPONENT_BIAS}, ...{ending})"
    if feature.op != "pattern":
        return number_words(value)
    rows = np.flatnonzero(feature.values(sample) == value)
    if not len(rows):
        return UNSEEN
    example = sample.rows(int(rows[0]), int(rows[0]) + 1)
    return f"({', '.join(_part_words(part, example) for part in feature.of)})"


def _part_words(part: Feature, example: OutputTable) -> str:
    value = float(part.values(example)[0])
    if part.op != "lookup":
        return value_words(part, value, example)
    cut = number_words(part.numbers[0])
    return (f"<= {cut}", f"> {cut}", "absent")[int(value)]


def _range_words(feature: Feature, each: Range, sample: OutputTable) -> str:
    low, high = each.ends
    # JSON has no infinity, so the largest float stands in for it, unless that too is an output.
    infinite = (low, high) in ((_LARGEST, math.inf), (-math.inf, -_LARGEST))
    if infinite and _LARGEST not in np.abs(feature.values(sample)):
        return "inf" if low > 0 else "-inf"
    if low == high:
        return value_words(feature, low, sample)
    least, most = number_words(low), number_words(high)
    if each.low is None or each.high is None:
        return f"at most {most}" if each.low is None else f"at least {least}"
    return f"between {least} and {most}"


def _label_clause(subject: str, label: str) -> str:
    return f"the call {label}" if label.startswith(RAISES) else f"{subject} is {label}"


def _examples(subject: str, name: str, sample: OutputTable) -> str:
    codes = np.unique(sample.column(name)).tolist()
    seen = [_label_clause(subject, sample.labels[c]) for c in codes if c in sample.labels]
    return f" (as when {' or '.join(seen[:2])})" if seen else ""


def _presence_words(feature: Feature, present: bool, sample: OutputTable) -> str:
    name, subject = feature.column, feature_words(feature, sample.labels)
    if name.startswith(("<list(", "<(the words")):
        return f"{subject} {'exists' if present else 'does not exist'}"
    if is_label_column(name):
        kinds = ["a text", "an enum", "None", "NaN"]
        if subject == ROOT:
            kinds.append("an exception")
        if present:
            return f"{subject} is {_listed(kinds, 'or')}{_examples(subject, name, sample)}"
        return f"{subject} is neither {_listed(kinds, 'nor')}"
    if name.startswith("(") and " in " in name and not name.startswith("(number "):
        return name[1:-1] if present else f"not {name}"
    if name == ROOT:
        if present:
            return "the call returns a number"
        return f"the call returns no number{_examples(ROOT, label_column(ROOT), sample)}"
    return f"{subject} {'exists' if present else 'does not exist'} as a number"


def _grid_words(feature: Feature, each: Range) -> str | None:
    inner = feature_words(feature.of[0])
    if each.high is None and each.low is not None:
        return f"{inner} is a nonzero multiple of 2**{math.ceil(each.low)}"
    if each.low is None and each.high is not None:
        return f"{inner} is finite and not a multiple of 2**{math.floor(each.high) + 1}"
    return None


def _missing_words(feature: Feature, sample: OutputTable) -> str:
    """Say what a sum makes of the parts that an output lacks, if some outputs do."""
    while feature.op == "round":
        feature = feature.of[0]
    is_sum = feature.op in ("weighted", "squares")
    if is_sum and any(np.isnan(part.values(sample)).any() for part in feature.of):
        return ", where a missing part counts as 0"
    return ""


def event_words(event: Event, sample: OutputTable) -> str:
    """Return the event as a clause, such as "output[0] is at least 3"."""
    feature = event.feature
    every_value = Range(None, None) in event.ranges
    if every_value or not event.ranges:
        if every_value == event.absent:
            return "the output is anything" if every_value != event.negated else "nothing happens"
        return _presence_words(feature, every_value != event.negated, sample)
    one_range = len(event.ranges) == 1 and not (event.absent or event.negated)
    if feature.op == "grid" and one_range and (words := _grid_words(feature, event.ranges[0])):
        return words
    subject = feature_words(feature, sample.labels)
    options = [_range_words(feature, each, sample) for each in event.ranges[:_MAX_LISTED]]
    if len(options) == 1 and options[0].startswith(RAISES) and not event.absent:
        verb = "does not raise" if event.negated else "raises"
        return f"the call {verb} {options[0].removeprefix(RAISES)}"
    options = [f"a raised {o.removeprefix(RAISES)}" if o.startswith(RAISES) else o for o in options]
    if event.absent:
        options.insert(0, "without a label" if is_label_column(feature.column) else "absent")
    count = len(event.ranges) + event.absent
    if not event.negated:
        listed = _listed(options, "or", count)
    else:
        listed = f"not {options[0]}" if count == 1 else f"neither {_listed(options, 'nor', count)}"
    return f"{subject} is {listed}{_missing_words(feature, sample)}"

"""Saying a feature and an event in words."""

import math
import sys
from collections.abc import Mapping

import numpy as np

from dpspec.audit._core.event import Event, Range
from dpspec.audit._core.feature import MAX_TRAILING_ZEROS, Feature
from dpspec.audit._sampling.table import RAISES, ROOT, OutputTable, is_label_column, label_column

_SHOWN = 6


def _listed(items: list[str], joiner: str) -> str:
    if len(items) > _SHOWN:
        return f"{', '.join(items[: _SHOWN - 1])} {joiner} {len(items) - _SHOWN + 1} more"
    return f" {joiner} ".join([", ".join(items[:-1]), items[-1]] if len(items) > 1 else items)


def number_words(value: float, *, exact: bool = False) -> str:
    if abs(value) >= sys.float_info.max:
        return "inf" if value > 0 else "-inf"
    if value % 1 == 0 and abs(value) < 1e15:
        return str(int(value))
    return repr(value) if exact else f"{value:.7g}"


def _span(feature: Feature) -> str:
    names = [name.strip("<>") for name in feature.columns()]
    return _listed(names, "and") if len(names) <= 3 else f"{names[0]}, ..., {names[-1]}"


def _value(feature: Feature, labels: Mapping[float, str] | None) -> str:
    value = (*feature.numbers, 0.0)[0]
    return (labels or {}).get(value) or number_words(value, exact=True)


def feature_words(feature: Feature, labels: Mapping[float, str] | None = None) -> str:
    if feature.op == "column":
        name = feature.column
        return name[1:-1] if is_label_column(name) else name
    if feature.op == "weighted":
        return _sum_words(feature)
    inner = feature_words(feature.of[0])
    return {
        "round": inner,
        "remainder": f"{inner} % {_value(feature, None)}",
        "grid": f"the exponent of the lowest set bit of {inner}",
        "bits": f"the sign, exponent and last bits of {inner}",
        "lookup": f"a step function of {inner}",
        "max": f"the greatest of {_span(feature)}",
        "min": f"the least of {_span(feature)}",
        "count": f"the number of times that {_value(feature, labels)} is among {_span(feature)}",
        "squares": f"the sum of the squares of {_span(feature)}",
        "pattern": f"({_span(feature)})",
    }[feature.op]


def _sum_words(feature: Feature) -> str:
    if any(part.op == "lookup" for part in feature.of):
        return f"a learnt score of {_span(feature)}"
    if len(feature.of) > 4:
        return f"{'the' if set(feature.numbers) == {1} else 'a weighted'} sum of {_span(feature)}"
    terms = (
        f"{'-' if weight < 0 else '+'} {f'{abs(weight):.4g} ' * (abs(weight) != 1)}{name}"
        for weight, name in zip(feature.numbers, map(feature_words, feature.of), strict=True)
    )
    return " ".join(terms).removeprefix("+ ")


def value_words(feature: Feature, value: float, sample: OutputTable) -> str:
    """Return one value of a feature as a reader would know it, with `sample` for examples."""
    if math.isnan(value):
        return "absent"
    if is_label_column(feature.column):
        return sample.labels.get(value, "another value")
    if feature.op == "bits":
        fields, zeros = divmod(int(value), MAX_TRAILING_ZEROS + 1)
        ending = "000" if zeros == MAX_TRAILING_ZEROS else "1" + "0" * zeros
        return f"({'-' if fields >= 2048 else '+'}, {fields % 2048 - 1023}, ...{ending})"
    if feature.op != "pattern":
        return number_words(value, exact=feature.op == "column")
    rows = np.flatnonzero(feature.values(sample) == value)
    if not len(rows):
        return "a rare pattern"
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
    if low == high:
        return value_words(feature, low, sample)
    if each.low is None and each.high is None:
        return "a number"
    if low >= sys.float_info.max or high <= -sys.float_info.max:
        return "inf" if low > 0 else "-inf"
    if each.low is None or each.high is None:
        bound = f"at most {number_words(high)}"
        return bound if each.low is None else f"at least {number_words(low)}"
    return f"between {number_words(low)} and {number_words(high)}"


def _presence_words(name: str, present: bool, sample: OutputTable) -> str:
    if name.startswith("(") and " in " in name and not name.startswith("(number "):
        return name[1:-1] if present else f"not {name}"
    if name == ROOT and not present:
        kinds = np.unique(sample.column(label_column(ROOT)))
        if len(texts := [sample.labels[k] for k in kinds.tolist() if k in sample.labels]) == 1:
            return _label_words(ROOT, texts[0], negated=False)
    if name == ROOT:
        return f"the call {'returns a' if present else 'returns no'} number"
    return f"{name} {'exists' if present else 'does not exist'} as a number"


def _label_words(subject: str, text: str, *, negated: bool) -> str:
    if text.startswith(RAISES):
        return f"the call does not raise {text[len(RAISES) :]}" if negated else f"the call {text}"
    return f"{subject} is {'not ' * negated}{text}"


def event_words(event: Event, sample: OutputTable) -> str:
    """Return the event as a clause, such as "output[0] is at least 3"."""
    feature = event.feature
    subject = feature_words(feature, sample.labels)
    everything = event.ranges == (Range(None, None),)
    if is_label_column(feature.column):
        if not event.ranges:
            kinds = np.unique(sample.column(feature.column)).tolist()
            texts = [sample.labels[kind] for kind in kinds if kind in sample.labels]
            text = _listed(texts, "or") or "text, None or NaN"
            return _label_words(subject, text, negated=event.absent != event.negated)
    elif (everything or not event.ranges) and everything != event.absent:
        return _presence_words(subject, everything != event.negated, sample)
    if feature.op == "grid" and len(event.ranges) == 1 and not (event.absent or event.negated):
        low, high = event.ranges[0].low, event.ranges[0].high
        inner = feature_words(feature.of[0])
        if high is None and low is not None:
            return f"{inner} is a nonzero multiple of 2**{math.ceil(low)}"
        if low is None and high is not None:
            return f"{inner} is not a multiple of 2**{math.floor(high) + 1}"
    shown = [_range_words(feature, each, sample) for each in event.ranges[:_SHOWN]]
    options = shown + [""] * (len(event.ranges) - len(shown)) + ["absent"] * event.absent
    return _label_words(subject, _listed(options, "or") or "nothing", negated=event.negated)

"""Telling which columns of a sample would put somebody's name or words into a report.

Such a column is refused, and not filled with made-up values: it may be a list of categories that
the mechanism knows, and other values would then hide its faults.
"""

import re
import uuid
from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import Any

from dpspec._files._structure import loosely
from dpspec._values.frames import Column
from dpspec._values.identity import identity
from dpspec.definitions import InputError

from ._space import ascending, is_special

# Each column's name, its cells and, if the sample settles it, its dtype.
Sample = list[tuple[Any, list[Any], Column | None]]

# A sample that only lists each category once stays below these.
_MANY_VALUES, _WORDS_OF_FREE_TEXT = 20, 7
_PERSON = (
    "(?:person|patient|customer|client|user|employee|student|member|owner|contact|doctor|driver"
    "|guest|author|who)"
)
_HEADER = re.compile(
    rf"{_PERSON}?(?:(?:first|last|full|given|family|sur)?name|address|e?mail|(?:tele)?phone)"
    "|dob|birth(?:date|day)|dateofbirth"
)
_DATE = re.compile(r"\d{1,4}([-/.])\d\d?\1\d{1,4}\b|\d{4}-\d\d-\d\dT")
_IDENTIFIER = re.compile(
    r"""\w@[\w-]+\.\w                     # an e-mail address
    | [^\W\d][-_]?(?!\d+000\b)\d{5} | ^\+?\d{6,}$  # an account number, and no round sum
    | \d{3}\D{1,2}\d{2,4}\D\d{4} | ^\+\d+[ -]\d+[ -]\d  # a telephone or insurance number
    | [0-9a-f]{8}-[0-9a-f]{4}-            # a UUID
    """,
    re.VERBOSE,
)


def refuse_personal(sample: Sample, persons: list[Hashable] | None) -> None:
    reasons = {each[0]: why for each in sample if (why := _why_personal(*each, persons))}
    if not reasons:
        return
    listed = "; ".join(f"{name!r} has {why}" for name, why in reasons.items())
    first = next(iter(reasons))
    raise InputError(
        f"The sample seems to identify people, and reports would show its values: {listed}. "
        + "If a column says whose a row is, name it as `person`. " * (persons is None)
        + "Leave such a column out of the sample, or describe it with values that may be shown: "
        f"tables({{{first!r}: st.sampled_from([...])}}, sample=...), or in an audit file "
        f'columns."{first}" = {{ type = "category", values = [...] }} beside `sample`.'
    )


def _why_personal(
    name: Any, cells: Sequence[Any], column: Column | None, persons: Sequence[Hashable] | None
) -> str | None:
    """Say what the column seems to hold, if its values identify people. `persons` go by row."""
    listed = column.categories if column else None
    usual = [(row, cell) for row, cell in enumerate(cells) if not is_special(cell)]
    if listed is None and ascending([cell for _, cell in usual]) is not None:
        return None  # Only a range is taken from it.
    holders: dict[Hashable, set[Hashable]] = defaultdict(set)
    for row, cell in usual:
        holders[identity(cell)].add(row if persons is None else persons[row])
    values = {identity(value): value for value in [*(cell for _, cell in usual), *(listed or ())]}
    alone = sum(len(each) == 1 for each in holders.values())
    # Dates that were never parsed are nearly all different, and name nobody.
    are_dates = all(isinstance(cell, str) and _DATE.match(cell) for _, cell in usual)
    if alone >= _MANY_VALUES and 2 * alone > len(holders) and not are_dates:
        return f"{alone:,} values that each belong to one {'row' if persons is None else 'person'}"
    texts = {key: str(v) for key, v in values.items() if isinstance(v, str | bytes | uuid.UUID)}
    unshared = [text for key, text in texts.items() if len(holders[key]) <= 1]
    header = loosely(str(name)).replace("_", "")
    if texts and _HEADER.fullmatch(header):
        return "names, addresses or birthdays"
    # Unless the persons are known, the rows that share a value may all be one person's.
    if any(map(_IDENTIFIER.search, texts.values() if persons is None else unshared)):
        return "e-mail addresses or identifying numbers"
    if any(len(text.split()) >= _WORDS_OF_FREE_TEXT for text in unshared):
        return "free text"
    # By their look alone, Ann Lee and New York are alike.
    if re.fullmatch(_PERSON, header) and 2 * sum(" " in text for text in unshared) > len(texts):
        return "names"
    return None

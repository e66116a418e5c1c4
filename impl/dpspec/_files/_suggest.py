"""Matching names as people type them."""

import difflib
import re
from collections.abc import Iterable

_MOST_LISTED = 20


def loosely(name: str) -> str:
    """Return the form in which "Max Seconds", "max-seconds" and "max_seconds" are equal."""
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def suggestion(word: str, choices: Iterable[str]) -> str:
    """Return the remedy for an unknown `word`: the nearest choice, or else the choices."""
    by_form = {loosely(choice): choice for choice in choices}
    if near := difflib.get_close_matches(loosely(word)[:200], by_form, n=1):
        return f"Did you mean {by_form[near[0]]!r}?"
    listed = list(by_form.values())
    more = ", ..." if len(listed) > _MOST_LISTED else "."
    return f"Use one of: {', '.join(listed[:_MOST_LISTED])}{more}"

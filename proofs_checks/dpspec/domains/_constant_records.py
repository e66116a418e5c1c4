"""Making a strategy give records that hold the constants in a mechanism's code.

As in `_steering`, the strategy builds and filters each record itself, from choices within its own
constraints. So a constant that the strategy cannot give is never tried.
"""

import contextlib
import itertools
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from random import Random
from typing import Any

from hypothesis import strategies as st
from hypothesis.errors import HypothesisException

from ._constants import Constant, assignments, within
from ._sequences import round_robin
from ._steering import AtPositions, Site, steered

# Turns a constant into a choice at one site, or into none.
_Converter = Callable[[Any], list[Any]]

# How far along their ranges the other choices lie, and which branch of `a | b` is taken.
_BACKGROUNDS = ((1.0, 0.0), (0.0, 0.0), (0.5, 0.5), (1.0, 1.0))
_MAX_FIELDS, _MAX_RECORDS = 32, 400
_UNBOUNDED = 2**127
_USUALLY_DRAWN, _MAX_DISTINCT = 150, 1100
# A number may be the length of a text. Shorter texts come up by themselves.
_LEAST_LENGTH, _MAX_LENGTH, _FILLERS = 4, 20_000, ("a ", "a", "A", "1")
_CODE = re.compile(r"([A-Za-z]+)[-_ ]?([0-9]{1,9})")


class _ToConstants(AtPositions):
    """Makes the `chosen` choices. Afterwards `fields` has those at which a constant could go."""

    def __init__(self, background: tuple[float, float], chosen: Mapping[Site, Any]) -> None:
        super().__init__(background[0], {})
        self._branch, self._chosen = AtPositions(background[1], {}), chosen
        self._strategies: dict[Site, Any] = {}
        self.fields: dict[Site, _Converter] = {}

    def _choice(self, site: Site, convert: _Converter, usual: Any) -> Any:
        self.fields[site] = convert
        given = convert(self._chosen[site]) if site in self._chosen else []
        return given[0] if given else usual

    def integer(self, site: Site, low: int | None, high: int | None) -> Any:
        strategy = self._strategies.get(site[:-1])
        if hasattr(strategy, "element_strategies"):
            return self._branch.integer(site, low, high)
        usual = super().integer(site, low, high)
        least, most = -_UNBOUNDED if low is None else low, _UNBOUNDED if high is None else high
        # The first choices of `a | b` are made by an inner strategy, among the branches.
        elements = getattr(strategy, "elements", None)
        if not isinstance(elements, Sequence):
            return self._choice(site, lambda constant: within(least, most, constant), usual)
        if isinstance(elements[0], st.SearchStrategy):
            return self._branch.integer(site, low, high)
        return self._choice(site, lambda constant: _position(elements, constant, most), usual)

    def real(self, site: Site, low: float, high: float, allowed: Callable[[float], bool]) -> Any:
        def convert(constant: Any) -> list[Any]:
            return list(filter(allowed, within(low, high, constant)))

        return self._choice(site, convert, super().real(site, low, high, allowed))

    def text(self, site: Site, allowed: Callable[[str], bool]) -> Any:
        def convert(constant: Any) -> list[Any]:
            is_length = type(constant) is int and _LEAST_LENGTH <= constant <= _MAX_LENGTH
            texts = (
                [(filler * constant)[:constant] for filler in _FILLERS] if is_length else [constant]
            )
            return [text for text in texts if type(text) is str and allowed(text)]

        return self._choice(site, convert, None)

    def whole(self, site: Site, strategy: st.SearchStrategy[Any]) -> Any:
        from hypothesis.strategies._internal.lazy import unwrap_strategies

        self._strategies[site] = inner = unwrap_strategies(strategy)  # type: ignore[no-untyped-call]
        # A date takes several choices, each of which bounds the next.
        is_naive = repr(getattr(inner, "tz_strat", st.none())) == repr(st.none())
        if type(inner).__name__ not in ("DateStrategy", "DatetimeStrategy") or not is_naive:
            return None
        bounds = vars(inner)["min_value"], vars(inner)["max_value"]
        return self._choice(site, lambda c: within(*bounds, c), bounds[self.level > 0])


def _position(elements: Sequence[Any], constant: Any, most: int) -> list[int]:
    if isinstance(elements, range) and type(constant) is not int:
        return []  # It would be compared with every number of the range.
    try:
        return within(0, most, elements.index(constant))
    except (TypeError, ValueError):
        return []


class ConstantRecords:
    """Puts constants in some fields of a record. The other fields are its background."""

    def __init__(self, strategy: st.SearchStrategy[Any]) -> None:
        self._strategy = strategy

    @cached_property
    def _fields(self) -> dict[tuple[float, float], dict[Site, _Converter]]:
        """For each background on which the strategy gives a record, where a constant can go."""
        found = {}
        for background in _BACKGROUNDS:
            if steered(self._strategy, steering := _ToConstants(background, {}), Random(0)):
                found[background] = dict(itertools.islice(steering.fields.items(), _MAX_FIELDS))
        # A filter may refuse every background, and yet accept a constant.
        return found or {background: steering.fields}

    def _drawn(self, background: tuple[float, float], chosen: Mapping[Site, Any]) -> list[Any]:
        return steered(self._strategy, _ToConstants(background, chosen), Random(0))

    def holding(self, constant: Any) -> list[Any]:
        """Return a record that is made of the constant, if there is one."""
        for background, fields in self._fields.items():
            for site, convert in fields.items():
                if convert(constant) and (drawn := self._drawn(background, {site: constant})):
                    return drawn
        return self._holding_in_parts(constant)

    def _holding_in_parts(self, constant: Any) -> list[Any]:
        """A strategy may build a code such as "B12" from a letter and a number."""
        if not isinstance(constant, str) or not (code := _CODE.fullmatch(constant)):
            return []
        letters, number = code[1], int(code[2])
        for background, fields in self._fields.items():
            for first, second in itertools.combinations(fields, 2):
                if fields[first](letters) and fields[second](number):
                    return self._drawn(background, {first: letters, second: number})
        return []

    def distinct(self, constants: Sequence[Constant]) -> list[Any]:
        """Return more records than any of the constants, which may limit a count of keys."""
        wanted = (c.value for c in constants if type(c.value) is int and c.value <= _MAX_DISTINCT)
        if (count := max(wanted, default=0) + 2) < _USUALLY_DRAWN:
            return []
        background, fields = next(iter(self._fields.items()))
        starts = dict.fromkeys([0, 1, *(c.value for c in constants if type(c.value) is int)])
        runs: list[Sequence[Any]] = [range(start, start + count) for start in starts]
        for keys in [[f"key{number}" for number in range(count)], *runs]:
            for site, convert in fields.items():
                ends = [*convert(keys[0]), *convert(keys[-1])]
                # A float is no key, and a number that is taken for a length is none either.
                if len(ends) == 2 and type(ends[0]) is type(keys[0]):
                    return [each for key in keys for each in self._drawn(background, {site: key})]
        return []

    def records(self, constants: Sequence[Constant]) -> list[Any]:
        """Return records that hold the constants, most with the other numbers at their highest."""

        def on(background: tuple[float, float]) -> Iterator[list[Any]]:
            fields = self._fields[background]
            chosen = assignments(constants, [*fields], lambda s, v: bool(fields[s](v)), Random(0))
            return (self._drawn(background, each) for each in chosen)

        first, *others = map(on, self._fields)
        codes = (self._holding_in_parts(each.value) for each in constants)
        drawn = round_robin([first, first, round_robin(others), filter(None, codes)])
        return [record for [record] in itertools.islice(drawn, _MAX_RECORDS)]


def matching_text(pattern: str) -> list[str]:
    """Return the text, after one that matches it if it is a regular expression."""
    with contextlib.suppress(HypothesisException, re.error):
        strategy = st.from_regex(pattern, fullmatch=True, alphabet=st.characters(codec="ascii"))
        return [*steered(strategy, AtPositions(0.4, {}), Random(0)), pattern]
    return [pattern]

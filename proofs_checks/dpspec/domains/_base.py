"""The interface of a domain, as the auditor and the tracer use it."""

import abc
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from random import Random
from typing import Any

import attrs

from dpspec._values.frames import FrameType
from dpspec._values.identity import Index
from dpspec.definitions._errors import InputError, brief

from ._constants import Constant

# A key is a compact, hashable encoding of an input. Only its domain can turn it into data.
Key = Hashable
Pair = tuple[Any, Any]
# What reports call the relation of a trace with `public_size`.
ZERO_OUT = "zero-out, with a public size"
# After this many proposals in a row that are not neighbours, a source is taken to have no more.
_MAX_REFUSALS = 500


@attrs.frozen
class Chain:
    """Inputs `at(0)`, ..., `at(steps)`, each a neighbour of the next."""

    steps: int
    at: Callable[[int], Any]


class Domain(abc.ABC):
    """The inputs that a privacy claim covers, and which pairs of them are neighbours.

    Get one from `datasets`, `people`, `tables`, `vectors` or `pairs`, and pass it to `audit` or
    `trace`. A verdict says nothing about inputs outside the domain. One domain can be used for
    any number of checks, and `str(domain)` describes it as reports do.

    Use this class in annotations and `isinstance`. Its methods are how the checkers search, and
    may change between releases, so do not call them or subclass it.
    """

    relation: str
    are_answers = False
    """Whether an input is the answers to queries, which the search can set one by one."""
    """What makes two inputs neighbours, such as "replace" or "add-remove"."""
    is_listed = False
    """Whether the user named every pair, so that none may be left out."""
    has_people = False
    """Whether neighbours differ in a person, who may have several rows."""
    is_unbounded = False
    """Whether it has inputs of any size, as it does in a trace with no `max_size`."""

    @abc.abstractmethod
    def __str__(self) -> str:
        """Return a description that stays the same from run to run."""

    @abc.abstractmethod
    def data(self, key: Any) -> list[Any]:
        """Return the records of an input."""

    def length(self, key: Any) -> int:
        """Return how many records an input has."""
        return len(self.data(key))

    @property
    def frame(self) -> FrameType | None:
        """The type of frame in which the mechanism gets the records, or None for a list."""
        return None

    def only(self, first: list[Any], second: list[Any]) -> "Domain":
        """Return the domain of just these two neighbours, with the same type of frame."""
        return _OnePair(self, [first, second])

    @abc.abstractmethod
    def are_neighbours(self, first: Any, second: Any) -> bool:
        """Return whether both keys are inputs of the domain, and neighbours."""

    @abc.abstractmethod
    def key_of(self, data: list[Any]) -> Key | None:
        """Return the key of a stored input, or None unless it is sure to be in the domain."""

    @abc.abstractmethod
    def pairs(self, random: Random) -> Iterator[Pair]:
        """Yield neighbours, the likeliest to show a fault first. Repeats are allowed."""

    def chains(self, random: Random) -> Iterator[Chain]:
        """Yield paths between distant inputs, along which the mechanism may change abruptly."""
        return iter(())

    def moves(self, pair: Pair, random: Random) -> Iterator[Pair]:
        """Yield pairs that differ from `pair` by one small random change. It may never end."""
        return iter(())

    def shrinks(self, pair: Pair) -> Iterator[Pair]:
        """Yield pairs that are strictly simpler than `pair`, the largest simplification first."""
        return iter(())

    def _valid(self, proposals: Iterable[Pair], apart_from: Iterable[Any] = ()) -> Iterator[Pair]:
        """Yield the proposals that are neighbours, except for the pair `apart_from`."""
        refused, known = 0, set(apart_from)
        for pair in proposals:
            refused = 0 if set(pair) != known and self.are_neighbours(*pair) else refused + 1
            if refused == 0:
                yield pair
            elif refused > _MAX_REFUSALS:
                return

    def as_group(self, pair: Pair, steps: int) -> tuple[Pair, Pair] | None:
        """Return neighbours like `pair`, and two inputs `steps` such changes apart.

        `steps` is odd, and the neighbours are the middle step. The auditor's group-privacy search
        uses this.
        """
        return None

    def caveats(self) -> tuple[str, ...]:
        """Return what a report should say about parts of the domain that are never tried."""
        return ()

    # The rest is for the tracer: see `for_tracing`. A `template` is a pair to imitate.

    def with_constants(self, constants: Sequence[Constant]) -> "Domain":
        """Return a copy whose records can also hold these constants of the mechanism's code."""
        return self

    def of_one_size(self) -> "Domain":
        """Return the domain for a public size, in which a neighbour has one person replaced."""
        raise InputError(
            f"public_size=True is for datasets, people and tables, and this domain is {self}. "
            "Leave the option out."
        )

    def is_unusually_large(self, key: Any) -> bool:
        """Whether an input lies in this domain only because it `is_unbounded`."""
        return False

    def pairs_with_constants(self, template: Pair, random: Random) -> Iterator[Pair]:
        """Yield neighbours like `template` whose differing record holds some constants."""
        return iter(())

    def at_size(self, template: Pair, size: int, random: Random) -> Iterator[Pair]:
        """Yield neighbours like `template` just below and just above a size."""
        return iter(())

    def pairs_with_ties(self, template: Pair, size: int, random: Random) -> Iterator[Pair]:
        """Yield neighbours of up to `size` varied records, many of which agree in one field."""
        return iter(())

    def pairs_with_shared_key(self, template: Pair, random: Random) -> Iterator[Pair]:
        """Yield neighbours whose new record has a key to which all the others refer."""
        return iter(())

    def pairs_with_new_keys(self, template: Pair, random: Random) -> Iterator[Pair]:
        """Yield neighbours whose new person has as many values as can be that no other has."""
        return iter(())

    def pairs_with_some_new_keys(self, template: Pair, random: Random) -> Iterator[Pair]:
        """Yield neighbours like `template`, in which another person has some of the new rows."""
        return iter(())

    def pairs_with_common_keys(self, template: Pair, random: Random) -> Iterator[Pair]:
        """Yield ever larger neighbours, in which many people have the keys of the one added."""
        return iter(())

    def pairs_further_out(self, template: Pair, random: Random) -> Iterator[Pair]:
        """Yield neighbours that differ as `template` does, with totals that lie further apart."""
        return iter(())

    def long_chains(self, template: Pair, size: int, random: Random) -> Iterator[Chain]:
        """Yield paths to inputs of up to `size` records."""
        return iter(())

    def minority_chains(self, template: Pair, size: int, random: Random) -> Iterator[Chain]:
        """Yield paths that add copies of one record to many copies of another."""
        return iter(())


class Listed(Domain):
    """A key is a position among the `inputs`, and only the `pairs` of them are neighbours."""

    is_listed = True

    def __init__(self, inputs: list[list[Any]], pairs: Collection[Pair]) -> None:
        self._inputs, self._pairs = inputs, pairs

    @cached_property
    def _index(self) -> Index:
        return Index(self._inputs)

    def data(self, key: int) -> list[Any]:
        return list(self._inputs[key])

    def key_of(self, data: list[Any]) -> int | None:
        return self._index.position(data)

    def are_neighbours(self, first: int, second: int) -> bool:
        return (first, second) in self._pairs or (second, first) in self._pairs

    def pairs(self, random: Random) -> Iterator[Pair]:
        return iter(self._pairs)

    def of_one_size(self) -> Domain:
        for first, second in (map(self.length, pair) for pair in self._pairs):
            if first != second:
                raise InputError(
                    f"A pair has {first:,} and {second:,} records, but with public_size=True both "
                    "datasets have one size. Replace a record, and do not add one."
                )
        return self


class _OnePair(Listed):
    def __init__(self, whole: Domain, inputs: list[list[Any]]) -> None:
        super().__init__(inputs, [(0, 1)])
        self._whole, self.relation = whole, whole.relation

    def __str__(self) -> str:
        return f"1 pair of {self._whole}"

    @property
    def frame(self) -> FrameType | None:
        return self._whole.frame

    def caveats(self) -> tuple[str, ...]:
        return self._whole.caveats()


def check_domain(domain: object) -> None:
    if not isinstance(domain, Domain):
        raise InputError(
            f"{brief(domain)} is no domain. Pass datasets(strategy), people(...), tables(...), "
            "vectors(...) or pairs([...])."
        )


def check_strategy(value: object, subject: str, item: str) -> None:
    from hypothesis.strategies import SearchStrategy

    if not isinstance(value, SearchStrategy):
        raise InputError(
            f"{subject} {brief(value)}, which is no Hypothesis strategy. Describe one {item}, such "
            "as with st.floats(0, 1) or st.sampled_from([...])."
        )


def refuse_frame(value: object, what: str) -> None:
    """Refuse a data frame where a list is wanted: iterating over one gives its columns."""
    if hasattr(value, "columns"):
        raise InputError(
            f"A {type(value).__name__} is not {what}: its columns would be taken for records. "
            "Pass a list of its rows, such as frame.to_dict('records'). For a mechanism that takes "
            "a frame, use tables(...) or pairs([(first_frame, second_frame)])."
        )

"""What the search needs to know of a domain."""

import abc
from collections.abc import Callable, Hashable, Iterator, Sequence
from random import Random
from typing import Any

import attrs

from dpspec._values.frames import FrameType
from dpspec._values.identity import Index
from dpspec.definitions import InputError
from dpspec.definitions._errors import brief

from ._constants import Constant

# A key stands for an input; only its domain can turn it into data.
Key = Hashable
Pair = tuple[Any, Any]


@attrs.frozen
class Chain:
    """Inputs `at(0)`, ..., `at(steps)`, each a neighbour of the next."""

    steps: int
    at: Callable[[int], Any]


class Domain(abc.ABC):
    """The inputs that a claim covers, and the relation that makes two of them neighbours."""

    relation: str
    is_listed = False
    """Whether the user named every pair, so that none may be left out."""
    is_unbounded = False
    """Whether it has been widened to inputs of any size."""

    @abc.abstractmethod
    def __str__(self) -> str:
        """Return the domain in words that stay the same from run to run."""

    @abc.abstractmethod
    def data(self, key: Any) -> list[Any]:
        """Return the records of an input."""

    @property
    def frame(self) -> FrameType | None:
        """The type of frame in which the mechanism gets the records, or None for a list."""
        return None

    def argument(self, data: list[Any]) -> Any:
        """Return what the mechanism is called with: these records, or a new frame of them."""
        return data if (frame := self.frame) is None else frame.build(data)

    def only(self, first: list[Any], second: list[Any]) -> "Domain":
        """Return the domain of just these two neighbours, handed over as this one's inputs are."""
        return _OnePair(self, (first, second))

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

    def variants(self, pair: Pair, random: Random) -> Iterator[Pair]:
        """Yield neighbours that are much like `pair`."""
        return iter(())

    def tweaks(self, pair: Pair, random: Random) -> Iterator[Pair]:
        """Yield neighbours that one move makes of `pair`, without end if there are any."""
        return iter(())

    def simpler(self, pair: Pair) -> Iterator[Pair]:
        """Yield neighbours that are strictly simpler than `pair`, the boldest change first."""
        return iter(())

    def shrinks(self, pair: Pair) -> Iterator[Pair]:
        """As `simpler`, but down to single rows and fields, for a search whose tries are cheap."""
        return self.simpler(pair)

    def as_group(self, pair: Pair, steps: int) -> tuple[Pair, Pair] | None:
        """Return neighbours like `pair`, and the ends of an odd number of such steps round them."""
        return None

    def caveats(self) -> tuple[str, ...]:
        """Return what a report should say about parts of the domain that are never tried."""
        return ()

    def with_constants(self, constants: Sequence[Constant]) -> "Domain":
        """Return this domain for `widened`, whose result answers to the methods below."""
        return self

    def length(self, key: Any) -> int:
        """Return how many records an input has."""
        return len(self.data(key))

    def is_unusually_large(self, key: Any) -> bool:
        """Whether an input lies in this domain only because it was widened."""
        return False

    def aimed(self, model: Pair, random: Random) -> Iterator[Pair]:
        """Yield neighbours like `model` in which the record at stake holds some constants."""
        return iter(())

    def at_size(self, model: Pair, size: int, random: Random) -> Iterator[Pair]:
        """Yield neighbours like `model` on both sides of a size."""
        return iter(())

    def tied(self, model: Pair, size: int, random: Random) -> Iterator[Pair]:
        """Yield neighbours of up to `size` varied records, many of which agree in one field."""
        return iter(())

    def stars(self, model: Pair, random: Random) -> Iterator[Pair]:
        """Yield neighbours whose new record has a key to which all the others refer."""
        return iter(())

    def long_chains(self, model: Pair, size: int, random: Random) -> Iterator[Chain]:
        """Yield paths to inputs of up to `size` records."""
        return iter(())

    def minority_chains(self, model: Pair, size: int, random: Random) -> Iterator[Chain]:
        """Yield paths on which like records grow in number, among many of another kind."""
        return iter(())


class _OnePair(Domain):
    is_listed = True

    def __init__(self, whole: Domain, inputs: tuple[list[Any], list[Any]]) -> None:
        self.relation = whole.relation
        self._whole = whole
        self._inputs = inputs

    def __str__(self) -> str:
        return f"1 pair of {self._whole}"

    def data(self, key: int) -> list[Any]:
        return list(self._inputs[key])

    @property
    def frame(self) -> FrameType | None:
        return self._whole.frame

    def caveats(self) -> tuple[str, ...]:
        return self._whole.caveats()

    def key_of(self, data: list[Any]) -> int | None:
        return Index(list(self._inputs)).position(list(data))

    def are_neighbours(self, first: int, second: int) -> bool:
        return {first, second} == {0, 1}

    def pairs(self, random: Random) -> Iterator[Pair]:
        yield 0, 1


def check_domain(domain: object) -> None:
    if not isinstance(domain, Domain):
        raise InputError(
            f"{brief(domain)} is no domain. Pass datasets(strategy), people(...), tables(...), "
            "vectors(...) or pairs([...])."
        )


def refuse_frame(value: object, what: str) -> None:
    """Refuse a data frame where a list is wanted: iterating over one gives its columns."""
    if hasattr(value, "columns"):
        raise InputError(
            f"A {type(value).__name__} is not {what}: its columns would be taken for records. "
            "Pass a list of its rows, such as frame.to_dict('records'). For a mechanism that takes "
            "a frame, use tables(...) or pairs([(first_frame, second_frame)])."
        )


def chosen(random: Random, shares: dict[str, float]) -> str:
    return random.choices(list(shares), list(shares.values()))[0]


def early(random: Random, count: int) -> int:
    """Return an index i below `count`, with probability roughly in proportion to 1 / (i + 1)."""
    return min(int((count + 1) ** random.random()) - 1, count - 1)

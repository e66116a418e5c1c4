"""Whether a mechanism is written on `Coins` or on `random.Random`. Their `choice` differs."""

import contextlib
import inspect
import random
import re
from collections.abc import Collection
from typing import Any, Literal, TypeAlias

import attrs

from dpspec._calling.reach import ReachableObjects
from dpspec._values.objects import signature
from dpspec.definitions._errors import InputError, brief
from dpspec.mechanisms import Coins

from ._path_coins import PathCoins
from ._random import PathRandom, Uniform, unfollowed_uniform
from ._tosses import NotWeights

Name: TypeAlias = Literal["coins", "random"]

_ON_COINS = {name for name in dir(Coins) if name[0] != "_"}
_ON_RANDOM = {name for name in dir(random.Random) if name[0] != "_"}
_GENERATOR_NAMES = {"rng", "prng", "random", "rand", "rnd", "generator"}
_DIFFERENCE = (
    "Coins.choice takes weights and returns an index, but Random.choice takes items and returns one"
)


class NeedsRandom(InputError):
    """The mechanism cannot run on `Coins`, and looks as if it could on a `random.Random`."""


@attrs.frozen
class Interface:
    """What a mechanism is handed, and whether its author said so."""

    name: Name = "coins"
    is_declared: bool = True

    @classmethod
    def of(cls, mechanism: Any, declared: str | None) -> "Interface":
        """Read the argument `interface`, or else the annotation of the mechanism's coins."""
        if declared not in ("coins", "random", None):
            raise InputError(f"interface={brief(declared)} is unknown. Pass 'coins' or 'random'.")
        annotation = str(getattr(_second_parameter(mechanism), "annotation", ""))
        on_coins, on_random = "Coins" in annotation, re.search(r"Random\b", annotation)
        if declared == "random" or (declared is None and on_random and not on_coins):
            return cls("random")
        return cls("coins", is_declared=declared is not None or on_coins)

    def call(self, mechanism: Any, data: list[Any], coins: PathCoins) -> Any:
        """Return the mechanism's output."""
        handed = coins if self.name == "coins" else PathRandom(coins)
        try:
            return mechanism(data, handed)
        except AttributeError as error:
            if error.obj is handed and error.name in _ON_COINS | _ON_RANDOM:
                coins.refuse(self._lacking(str(error.name)))
            raise
        except TypeError as error:
            if self.name == "random" and Uniform.__name__ in str(error):
                coins.refuse(unfollowed_uniform("passes it to native code"))
            raise

    def _lacking(self, method: str) -> InputError:
        if self.name == "coins" and not self.is_declared:
            return NeedsRandom(method)
        lacks, has = ("Coins", "random") if self.name == "coins" else ("random.Random", "coins")
        return InputError(
            f"The mechanism is run on {lacks}, which has no {method}. Keep to the methods of one "
            f"of Coins and random.Random; for the other, pass interface='{has}'. {_DIFFERENCE}."
        )

    def may_mean_items(self, mechanism: Any, refusal: InputError) -> bool:
        """Whether `choice` refused weights that may have been meant as items."""
        name = getattr(_second_parameter(mechanism), "name", "")
        are_items = isinstance(refusal, NotWeights) and refusal.are_items
        return are_items and not self.is_declared and name in _GENERATOR_NAMES

    def is_a_guess(self, mechanism: Any, methods: Collection[str]) -> bool:
        """Whether it could be written for either interface, and its parameter's name is no hint."""
        name = getattr(_second_parameter(mechanism), "name", "")
        return "coin" not in name.lower() and self._fits_either(mechanism, methods)

    def _fits_either(self, mechanism: Any, methods: Collection[str]) -> bool:
        if self.is_declared or set(methods) != {"choice"}:
            return False
        return any("choice" in code.co_names for code in ReachableObjects(mechanism).code)

    def notes(self, mechanism: Any, methods: Collection[str]) -> list[str]:
        """Say how the mechanism was read, unless that is beyond doubt. It called `methods`."""
        if self.name == "random":
            return [
                "The mechanism was run on the interface of random.Random: choice takes items, and "
                "random() and choices have 53 bits. Run it on random.SystemRandom()."
            ]
        if not self._fits_either(mechanism, methods):
            return []
        return [
            f"Its calls to choice were read as Coins.choice. {_DIFFERENCE}. "
            "Say which is meant, with interface='coins' or interface='random'."
        ]


def _second_parameter(mechanism: Any) -> inspect.Parameter | None:
    with contextlib.suppress(TypeError, ValueError, IndexError):
        return list(signature(mechanism).parameters.values())[1]
    return None

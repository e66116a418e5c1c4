"""One call of a measurement as a step, charged by OpenDP's own maps for the real distance."""

import contextlib
import math
import operator
import sys
from collections.abc import Callable
from functools import cached_property
from random import Random
from typing import Any

import attrs
import numpy as np

from dpspec._claim.claim import PrivacyClaim
from dpspec._errors import CouldNotTest
from dpspec._values.libraries import library_name
from dpspec.trace._core.accounting import costs
from dpspec.trace._core.following.paths import Placement
from dpspec.trace._core.following.steps import Measured, Mismatch

from . import distances, frames, noise
from .records import Record, record_of

_RANKING = ("make_noisy_", "make_report_noisy_")
_CHOOSING = (*_RANKING, "make_randomized_")
_ON_FRAMES = "make_private_lazyframe"
_FURTHEST_PAST = 100
_LONGEST_DOMAIN, _CERTAIN = 160, 1 - 1e-9


@attrs.frozen(eq=False, slots=False)
class Input:
    """A copy of the `data` that the measurement or odometer `receiver` was called on."""

    data: Any
    receiver: Any

    @property
    def is_frame(self) -> bool:
        return library_name(self.data) == "polars"

    @property
    def argument(self) -> Any:
        return self.data.lazy() if self.is_frame else self.data

    @cached_property
    def metric(self) -> Any:
        return self.receiver.input_metric

    def _descriptors(self, kind: str) -> list[Any]:
        found = record_of(self.receiver).descriptors.values()
        return [each for each in found if type(each).__name__ == kind]

    def distance(self, other: "Input") -> Any:
        if not self.is_frame:
            return distances.between(self.metric, other.data, self.data)
        groupings = [bound.by for bound in self._descriptors("Bound")]
        return frames.between(self.metric, other.data, self.data, groupings)

    def raised_margins(self, other: "Input") -> list[Any] | None:
        """Check both inputs against the domain, outside which no map holds. OpenDP does not.

        Return all the margins if some limit had to be raised for them.
        """
        for side in (other, self):
            if side.excess is not None:
                raise Mismatch("assumption-broken", side.excess)
        stated = self._descriptors("Margin")
        margins = [frames.true_margin(each, other.data, self.data) for each in stated]
        return None if all(map(operator.is_, stated, margins)) else margins

    @cached_property
    def excess(self) -> str | None:
        """How the data lies outside the domain, margins aside, if it does."""
        domain = self.receiver.input_domain
        if self.is_frame:
            return frames.outside_columns(domain, self.data)
        if sys.modules["opendp.domains"]._member(domain, self.data):
            return None
        return f"the data is not in {' '.join(str(domain).split())[:_LONGEST_DOMAIN]}"


@attrs.frozen(eq=False)
class MeasurementCall:
    """The `measurement` is run on what the `transformations`, in turn, make of the `input`."""

    input: Input
    transformations: tuple[Any, ...]
    measurement: Any

    @property
    def _records(self) -> list[Record]:
        return [record_of(each) for each in (*self.transformations, self.measurement)]

    def against(self, recorded: "MeasurementCall", result: Any) -> Measured:
        ones, others = recorded._records, self._records
        if len(ones) != len(others):
            raise Mismatch("scale-differs", "another chain of transformations")
        for one, other in zip(ones, others, strict=True):
            if (detail := one.difference(other)) is not None:
                raise Mismatch("scale-differs", detail)
        stated = _length(record_of(self.input.receiver).arguments.get("d_in"))
        if (distance := self.input.distance(recorded.input)) is None:
            return Measured("declared", 1, stated)
        margins = self.input.raised_margins(recorded.input)
        call, shift = self._under(margins) if margins else self, _length(distance) or 0.0
        return Measured("declared", 1, stated, shift, call._cost(distance, shift))

    def _under(self, margins: list[Any]) -> "MeasurementCall":
        """Return the same query, with the same noise, as OpenDP would charge it for larger data.

        The limits of a margin bound rounding, overflow and the distance within a group.
        """
        record = record_of(self.measurement)
        if record.name == _ON_FRAMES and not self.transformations:
            with contextlib.suppress(sys.modules["opendp.mod"].OpenDPException):
                domain = frames.with_margins(self.measurement.input_domain, margins)
                build = sys.modules["opendp.measurements"].make_private_lazyframe
                wider = build(**record.arguments | {"input_domain": domain})
                return attrs.evolve(self, measurement=wider)
        raise Mismatch("assumption-broken", "the data exceeds a margin's max_length or max_groups")

    def _cost(self, distance: Any, shift: float) -> costs.Cost:
        try:
            for each in (*self.transformations, self.measurement):
                distance = each.map(distance)
        except sys.modules["opendp.mod"].OpenDPException as error:
            detail = f"its input moved by {shift:.6g}, and its map then says: {error.message}"
            raise Mismatch("assumption-broken", detail) from None
        loss, delta = distance if isinstance(distance, tuple) else (distance, 0.0)
        measure, delta = str(self.measurement.output_measure.type), min(delta, _CERTAIN)
        if loss == math.inf:
            raise Mismatch("no-noise", f"its input moved by {shift:.6g}")
        if measure in ("MaxDivergence", "Approximate<MaxDivergence>"):
            return costs.Declared(PrivacyClaim(loss, delta))
        if measure.removeprefix("Approximate<").rstrip(">") != "ZeroConcentratedDivergence":
            raise CouldNotTest(f"OpenDP's measure {measure} is not known here. Use audit.")
        # Approximate zCDP is ρ-zCDP, but for a chance δ of giving the data away.
        both = costs.Declared(PrivacyClaim(rho=loss)), costs.Declared(PrivacyClaim(0.0, delta))
        return costs.Sampled(1.0, both) if delta else both[0]

    @property
    def family(self) -> str:
        """Laplace noise with no δ can give any number, so the search may put it anywhere."""
        record = record_of(self.measurement)
        is_noise = record.name in (*noise.PLAIN, _ON_FRAMES) and not record.arguments.get("bounds")
        is_pure = distances.name_of(self.measurement.output_measure) == "MaxDivergence"
        return "laplace" if is_noise and is_pure else "declared"

    def placed(self, result: Any, placement: Placement, random: Random) -> Any:
        record = record_of(self.measurement)
        is_allowed = placement.is_beyond or self.family == "laplace"
        if record.name.startswith(_CHOOSING) or not is_allowed or placement.target is None:
            return result
        number = placement.target + placement.side

        def is_moved() -> bool:
            return not placement.is_scattered or random.random() < 1 / 2

        if placement.is_beyond and (record.name == _ON_FRAMES or "threshold" in record.name):
            result = self.rare_result(result, np.random.default_rng(random.getrandbits(64)))
        if record.name != _ON_FRAMES:
            return _filled(result, number, is_moved)
        columns = result.columns if placement.is_beyond else frames.summed(self.measurement)
        return frames.filled(result, number, columns, is_moved)

    def rare_result(self, result: Any, random: np.random.Generator) -> Any:
        """Return a result that the call may have, however seldom: any choice, or released keys.

        Otherwise small data would never show what the code does with such a result.
        """
        # The rows that we make up may not suit the query, and the real result will do.
        with contextlib.suppress(sys.modules["opendp.mod"].OpenDPException):
            return self._rare_result(result, random)
        return result

    def _rare_result(self, result: Any, random: np.random.Generator) -> Any:
        record = record_of(self.measurement)
        name, given = record.name, record.arguments
        threshold = given.get("threshold")
        if options := given.get("candidates") or given.get("categories"):
            return type(result)(options[random.integers(len(options))])
        if name.startswith(_RANKING):
            order = random.permutation(len(self._transformed(self.input.argument))).tolist()
            return order[: len(result)] if isinstance(result, list) else order[0]
        if name.endswith("_threshold") and threshold is not None:
            counts = sorted(self._transformed(self.input.argument).items(), key=repr)
            way = -1 if threshold < 0 else 1
            return {
                key: type(count)(threshold + way * random.integers(1, _FURTHEST_PAST))
                for key, count in (counts[at] for at in random.permutation(len(counts)))
            }
        return self._with_more_rows(result, threshold, random) if name == _ON_FRAMES else result

    def _with_more_rows(self, result: Any, threshold: Any, random: np.random.Generator) -> Any:
        """Return the groups that a threshold hides, or a filter on the noisy values."""
        if result.height and distances.name_of(self.measurement.output_measure) != "Approximate":
            return result
        for copies in frames.copies_to_pass(threshold):
            crowded = frames.crowded(self.input.data, self.input.metric, copies, random).lazy()
            fuller = self.measurement(self._transformed(crowded)).collect().clone()
            # Where no group is hidden there is nothing to gain, and counts would be far too high.
            if fuller.height or result.height:
                return fuller if fuller.height > result.height else result
        return result

    def _transformed(self, value: Any) -> Any:
        for transformation in self.transformations:
            value = transformation(value)
        return value


def _length(distance: Any) -> float | None:
    """Return a distance as one number for the report: the whole of it, or its L1 or L2 part."""
    if isinstance(distance, list):
        distance = next((bound.per_group for bound in distance if not bound.by), None)
    elif isinstance(distance, tuple):
        distance = distance[1]
    return None if distance is None else float(distance)


def _filled(result: Any, number: float, is_moved: Callable[[], bool]) -> Any:
    if type(result) is dict:
        return {key: _filled(part, number, is_moved) for key, part in result.items()}
    if type(result) is list:
        return [_filled(part, number, is_moved) for part in result]
    return type(result)(number) if type(result) in (int, float) and is_moved() else result

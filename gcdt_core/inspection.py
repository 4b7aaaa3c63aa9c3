"""One diagnosis in progress: it asks for readings, and has an answer at every step."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self

from faultscout_base.arrays import Floats
from faultscout_base.checks import InputError, check_number, require
from gcdt_core.site import ANYWHERE
from gcdt_core.tree import gini

if TYPE_CHECKING:
    from gcdt_core.plant_model import PlantModel

StopReason = Literal["confident", "max_steps", "max_seconds", "nothing_useful"]
_SHORTEST_SECONDS = 1e-9
_NUMBERS: Any = (float, Real)  # float first, since testing for Real is slow


class Request(NamedTuple):
    variable: int | str
    """The column's name, or its index where the training data had no names."""
    place: str | None
    unit: str
    seconds: float
    """The time to get there and read it."""


class Inspection:
    """Ask and tell: read `request`, `tell` the reading, and go on until `request` is None.

    `stop_reason` then says why. Make one with `model.start`.
    """

    request: Request | None
    stop_reason: StopReason | None

    def __init__(
        self,
        model: "PlantModel",
        readings: Mapping[Any, float | None],
        confidence: float | None = None,
        max_steps: int | None = None,
        max_seconds: float | None = None,
    ) -> None:
        if confidence is not None:
            check_number("confidence", confidence, 0, 1)
        if max_steps is not None:
            check_number("max_steps", max_steps, 0, whole=True)
        if max_seconds is not None:
            check_number("max_seconds", max_seconds, 0)
        self._model, self._plan = model, model.plan
        self._enough, self._max_steps, self._max_seconds = confidence, max_steps, max_seconds
        self._readings = {
            model.index(variable): _as_reading(variable, value)
            for variable, value in readings.items()
        }
        for index in self._plan.monitored:
            if index not in self._readings:
                raise InputError(
                    f"The monitored variable {self._plan.keys[index]!r} has no reading. "
                    "Give its value, or None if its sensor is down."
                )
        self._asked: list[int] = []
        self._here = 0
        self.seconds = 0.0
        """The robot time spent on requests so far."""
        self._believe_anew()
        self._choose()

    def tell(self, variable: int | str, value: float | None) -> None:
        """Give a reading, or None if it could not be read.

        Any variable is welcome. One that was not asked for costs no step, and a second reading of
        a variable corrects the first.
        """
        index, reading = self._model.index(variable), _as_reading(variable, value)
        is_correction = index in self._readings
        self._readings[index] = reading
        if is_correction:
            self._believe_anew()
        else:
            self._belief.observe(index, reading)
        if index == self._wanted:
            self._visit(index)
        self._choose()

    @property
    def probabilities(self) -> Floats:
        """(classes,) in the order of the model's `classes_`."""
        return self._belief.probabilities()

    @property
    def diagnosis(self) -> Any:
        return self._model.classes_[self.probabilities.argmax()].item()

    @property
    def confidence(self) -> float:
        return float(self.probabilities.max())

    @property
    def impurity(self) -> float:
        return float(gini(self.probabilities))

    @property
    def asked(self) -> list[int | str]:
        """The requests that have been answered, in order."""
        return [self._plan.keys[index] for index in self._asked]

    @property
    def steps(self) -> int:
        return len(self._asked)

    def state(self) -> dict[str, Any]:
        """Plain data, fit for JSON, from which `model.resume` carries on."""
        return {
            "readings": [
                [self._plan.keys[index], None if math.isnan(value) else value]
                for index, value in self._readings.items()
            ],
            "asked": self.asked,
            "confidence": self._enough,
            "max_steps": self._max_steps,
            "max_seconds": self._max_seconds,
        }

    @classmethod
    def resume(cls, model: "PlantModel", state: Mapping[str, Any]) -> Self:
        try:
            limits = [state[name] for name in ("confidence", "max_steps", "max_seconds")]
            readings, asked = dict(state["readings"]), list(state["asked"])
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"This is not a saved inspection ({error!r}).") from None
        inspection = cls(model, readings, *limits)
        for index in map(model.index, asked):
            require(index in inspection._readings, "A saved request has no reading.")
            inspection._visit(index)
        inspection._choose()
        return inspection

    def _believe_anew(self) -> None:
        self._belief = self._model.belief()
        for index, value in self._readings.items():
            self._belief.observe(index, value)

    def _visit(self, index: int) -> None:
        self._asked.append(index)
        self.seconds += self._plan.costs[self._here][index]
        if self._plan.place[index] != ANYWHERE:
            self._here = self._plan.place[index]

    def _choose(self) -> None:
        """Ask for the most worth per second that the budget allows; in a tie, the first column."""
        self.request, self._wanted = None, -1
        if self._enough is not None and self.confidence >= self._enough:
            self.stop_reason = "confident"
            return
        if self._max_steps is not None and len(self._asked) >= self._max_steps:
            self.stop_reason = "max_steps"
            return
        ratings, costs, best = self._belief.ratings(), self._plan.costs[self._here], 0.0
        for index, worth in ratings.items():
            if self._max_seconds is None or self.seconds + costs[index] <= self._max_seconds:
                rate = worth / (costs[index] or _SHORTEST_SECONDS)
                if rate > best or (rate == best and index < self._wanted):
                    best, self._wanted = rate, index
        if self._wanted < 0:
            self.stop_reason = "max_seconds" if ratings else "nothing_useful"
            return
        self.stop_reason = None
        self.request = Request(*self._plan.descriptions[self._wanted], costs[self._wanted])


def _as_reading(variable: Any, value: Any) -> float:
    if value is None:
        return math.nan
    if not isinstance(value, _NUMBERS) or math.isinf(value):
        raise InputError(
            f"The reading of {variable!r} must be a finite number, or None if it could not be "
            f"read, not {value!r}."
        )
    return float(value)

"""One diagnosis in progress: it asks for readings, and has an answer at every step."""

import math
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from faultscout_base.arrays import Floats
from faultscout_base.checks import InputError, check_number, require
from gcdt_core.cart.tree import TIE, gini, likeliest
from gcdt_core.inspection import explanations
from gcdt_core.inspection.belief_model import BeliefModel
from gcdt_core.inspection.requests import Request, StopLimits, StopReason, best_per_second
from gcdt_core.inspection.robots import Robot
from gcdt_core.inspection.site import ANYWHERE


class Inspection:
    """One diagnosis in progress: read `request`, `tell` the reading, until `request` is None.

    Make one with `PlantModel.start`. It has an answer at every step.

    Parameters
    ----------
    model : PlantModel
    readings : {variable: value}
        As for `PlantModel.start`.
    limits : StopLimits
        When to stop, and how many robots there are.
    history : array of shape (figures,), optional
        As for `PlantModel.start`.
    place : int, default 0
        Where the robots stand, as an index into the site's places.

    Attributes
    ----------
    stop_reason : str or None
        None while a request is open. Then "confident", "unknown_condition", "max_steps",
        "max_seconds" or "nothing_useful".
    seconds : float
        The time that the requests have taken so far. Robots walk at the same time.

    Examples
    --------
    >>> from gcdt_core import MixedTree
    >>> model = MixedTree(min_samples_leaf=1).fit([[1.0], [3.0]], ["dry", "wet"])
    >>> inspection = model.start({}, confidence=0.95)
    >>> inspection.tell(inspection.request.variable, 2.8)
    >>> inspection.diagnosis, inspection.stop_reason
    ('wet', 'confident')
    """

    stop_reason: StopReason | None

    def __init__(
        self,
        model: BeliefModel,
        readings: Mapping[Any, float | str | None],
        limits: StopLimits,
        history: Any = None,
        place: int = 0,
    ) -> None:
        limits.check()
        self._model, self._plan, self._limits = model.snapshot(), model.plan, limits
        self._readings, self._history = self._checked(readings), model._as_history(history)
        for index in self._plan.monitored:
            if index not in self._readings:
                raise InputError(
                    f"The monitored variable {self._plan.keys[index]!r} has no reading. "
                    "Give its value, or None if its sensor is down."
                )
        self._asked: list[int] = []
        self._robots = [Robot(place) for _ in range(limits.robots)]
        self.seconds = 0.0
        self._belief = model.belief(self._readings, self._history)
        self._dispatch()

    @property
    def requests(self) -> dict[int, Request]:
        """The open requests, all for different variables, by the robot's number from 1."""
        return {
            number: self._describe(robot)
            for number, robot in enumerate(self._robots, start=1)
            if robot.wanted is not None
        }

    @property
    def request(self) -> Request | None:
        """The open request that is due first."""
        first = None
        for robot in self._robots:
            if robot.wanted is not None and (first is None or robot.due < first.due):
                first = robot
        return None if first is None else self._describe(first)

    def tell(self, variable: int | str, value: float | str | None) -> None:
        """Give a reading of any variable, in any order.

        One that was not asked for costs no step, and a second reading corrects the first. A lone
        robot's request is then chosen anew; of several robots, those under way keep theirs.

        Parameters
        ----------
        variable : int or str
            Its column or its name.
        value : float, str or None
            In the training data's unit, or one of the variable's words.
            None, NaN or a sentinel says that it could not be read.
        """
        index = self._model.index(variable)
        reading = self._model.as_reading(index, value)
        is_correction = index in self._readings
        self._readings[index] = reading
        if is_correction:
            self._belief = self._model.belief(self._readings, self._history)
        else:
            self._belief.observe(index, reading)
        for robot in self._robots:
            if robot.wanted == index:
                self._arrive(robot, index)
            elif self._limits.robots == 1:
                robot.wanted = None
        self._dispatch()

    def refresh(self, readings: Mapping[Any, float | str | None], history: Any = None) -> None:
        """Replace monitored values. Open requests stand, unless the answer is now sure enough.

        Parameters
        ----------
        readings : {variable: float or None}
            Fresh values of some or all monitored variables.
        history : array of shape (figures,), optional
            The latest row of `model.recall`. By default, the history stays as it was.
        """
        fresh = self._checked(readings)
        if others := fresh.keys() - self._plan.monitored:
            raise InputError(f"{self._plan.keys[min(others)]!r} is not monitored. Use tell.")
        if history is not None:
            self._history = self._model._as_history(history)
        self._readings |= fresh
        self._belief = self._model.belief(self._readings, self._history)
        self._dispatch()

    @property
    def probabilities(self) -> Floats:
        """(classes,) in the order of the model's `classes_`."""
        return self._belief.probabilities()

    @property
    def diagnosis(self) -> Any:
        """The likeliest class. While `unknown` holds, that is merely the nearest one."""
        return self._model.classes_[likeliest(self.probabilities)].item()

    @property
    def unknown(self) -> bool:
        """Whether this is an unknown condition: the readings are unfamiliar, or all failed."""
        return self._belief.is_unfamiliar() or self._model.familiar_.excludes(self._readings)

    @property
    def confidence(self) -> float:
        """The probability of the likeliest class, in a plant with the model's `class_priors_`."""
        return float(self.probabilities.max())

    @property
    def impurity(self) -> float:
        """The Gini impurity of `probabilities`: 0 once one class is certain."""
        return float(gini(self.probabilities))

    @property
    def asked(self) -> list[int | str]:
        """The requests that have been answered, in order."""
        return [self._plan.keys[index] for index in self._asked]

    @property
    def steps(self) -> int:
        """How many requests have been answered."""
        return len(self._asked)

    def explain(self, request: Request | None = None) -> str:
        """Say why a request is made, or why the diagnosis stands.

        Parameters
        ----------
        request : Request, optional
            An open request. Without one, the diagnosis is explained.

        Returns
        -------
        str
        """
        if request is None:
            return explanations.for_diagnosis(self._model, self._readings, self._history)
        require(request in self.requests.values(), "That request is not open.")
        index = self._model.index(request.variable)
        return explanations.for_request(self._model, self._readings, index, self._history)

    def state(self) -> dict[str, Any]:
        """Save the inspection, for `model.resume` to carry on from.

        Returns
        -------
        dict
            Plain data, fit for JSON.
        """
        limits = self._limits._asdict()
        return {
            "readings": [
                [self._plan.keys[index], None if math.isnan(value) else value]
                for index, value in self._readings.items()
            ],
            "asked": self.asked,
            "seconds": self.seconds,
            "limits": {name: np.asarray(limit).item() for name, limit in limits.items()},
            "robots": [robot.state(self._model) for robot in self._robots],
        } | ({} if self._history is None else {"history": self._history.tolist()})

    @classmethod
    def resume(cls, model: BeliefModel, state: Mapping[str, Any]) -> Self:
        """Rebuild a saved inspection. `PlantModel.resume` calls this.

        Parameters
        ----------
        model : PlantModel
            The one that began it.
        state : dict
            As `state` gave it.

        Returns
        -------
        Inspection
        """
        try:
            limits = StopLimits(**state["limits"])
            inspection = cls(model, dict(state["readings"]), limits, state.get("history"))
            inspection._restore(state["asked"], state["seconds"], state["robots"])
        except (KeyError, TypeError, ValueError, OverflowError) as error:
            raise InputError(f"This is not a saved inspection of this model ({error}).") from None
        return inspection

    def _restore(self, asked: Any, seconds: float, robots: Any) -> None:
        check_number("seconds", seconds, 0)
        self._asked, self.seconds = [self._model.index(key) for key in asked], float(seconds)
        require(self._readings.keys() >= set(self._asked), "a saved request has no reading")
        require(len(robots) == len(self._robots), "another number of robots")
        self._robots = [Robot.resume(self._model, state) for state in robots]
        wanted = [robot.wanted for robot in self._robots if robot.wanted is not None]
        taken = [*self._readings, *wanted]
        require(len(set(taken)) == len(taken), "a variable is asked for twice")
        self._dispatch()

    def _checked(self, readings: Mapping[Any, float | str | None]) -> dict[int, float]:
        by_column = {self._model.index(key): value for key, value in readings.items()}
        return {index: self._model.as_reading(index, value) for index, value in by_column.items()}

    def _describe(self, robot: Robot) -> Request:
        assert robot.wanted is not None
        seconds = self._plan.costs[robot.place][robot.wanted]
        return Request(*self._plan.descriptions[robot.wanted], seconds)

    def _arrive(self, robot: Robot, index: int) -> None:
        self._asked.append(index)
        self.seconds, robot.wanted = max(self.seconds, robot.due), None
        if self._plan.place[index] != ANYWHERE:
            robot.place = self._plan.place[index]

    def _dispatch(self) -> None:
        """Call every robot off if the answer is sure enough, or else give the idle ones work."""
        enough = self._limits.confidence
        if enough is not None and self.confidence >= enough * (1 - TIE):
            self.stop_reason = "unknown_condition" if self.unknown else "confident"
            for robot in self._robots:
                robot.wanted = None
            return
        pending = [robot.wanted for robot in self._robots if robot.wanted is not None]
        for robot in self._robots:
            if robot.wanted is None:
                self.stop_reason = self._choose_request(robot, pending)
        if pending:
            self.stop_reason = None

    def _choose_request(self, robot: Robot, pending: list[int]) -> StopReason | None:
        """Give an idle robot a request, or say why there is none."""
        max_steps, max_seconds = self._limits.max_steps, self._limits.max_seconds
        if max_steps is not None and len(self._asked) + len(pending) >= max_steps:
            return "max_steps"
        belief = self._belief
        if pending:  # choose as if the readings that are under way could not be had
            belief = self._model.belief(
                self._readings | dict.fromkeys(pending, math.nan), self._history
            )
        ratings, costs = belief.ratings(), self._plan.costs[robot.place]
        left = math.inf if max_seconds is None else max_seconds * (1 + TIE) - self.seconds
        best = best_per_second(ratings, costs, left)
        if best is None:
            return "max_seconds" if ratings else "nothing_useful"
        robot.wanted, robot.due = best, self.seconds + costs[best]
        pending.append(best)
        return None

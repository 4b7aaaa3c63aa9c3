"""`Inspection`'s rules, on a model whose belief is simple enough to work out by hand."""

import json
import math
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from faultscout_base.checks import InputError
from gcdt_core import MixedTree, PlantModel, Site
from gcdt_core.cart.tree import TIE

POINTS = {"near": (1.0, 0.0), "far": (30.0, 0.0)}
SITE = Site.from_coordinates([None, "near", "near", "far", "far", None], POINTS, seconds=2.0)


class Sum:
    """The readings add up to the log odds of the second class."""

    def __init__(self, rating):
        self.rating, self.total = dict(enumerate(rating)), 0.0

    def observe(self, variable, value):
        del self.rating[variable]
        self.total += 0 if math.isnan(value) else value

    def probabilities(self):
        second = 1 / (1 + math.exp(-self.total))
        return np.array([1 - second, second])

    def ratings(self):
        return {variable: rating for variable, rating in self.rating.items() if rating}

    def is_unfamiliar(self):
        return abs(self.total) > 50

    def landmarks(self, variable):
        return [-9.0, 9.0]


@dataclass(eq=False)
class SumModel(PlantModel):
    rating: tuple = ()

    def _learn(self, training, progress):
        pass

    def _blank_belief(self):
        return Sum(self.rating)


def plant(rating=(0, 1, 1, 1, 1, 1), site=SITE):
    return SumModel([0], site, rating=rating).fit(99 * np.eye(6), ["ok", "leak"] * 3)


def finish(inspection, value=0.0):
    while request := inspection.request:
        inspection.tell(request.variable, value)
    return inspection


def test_requests_go_by_rating_per_second_from_where_the_robot_stands():
    inspection = plant((0, 1, 0.9, 20, 2, 0.1)).start({0: 0})
    assert inspection.request == (3, "far", "", 32.0)
    finish(inspection)
    assert inspection.asked == [3, 4, 5, 1, 2]
    assert (inspection.seconds, inspection.stop_reason) == (32 + 2 + 2 + 31 + 2, "nothing_useful")


@pytest.mark.parametrize(("edge", "first"), [(TIE / 2, 1), (2 * TIE, 2)])
def test_hard_case_ties_go_to_the_first_column(edge, first):
    assert plant((0, 1, 1 + edge, 0, 0, 0)).start({0: 0}).request.variable == first


@pytest.mark.parametrize(
    ("limits", "value", "steps", "reason"),
    [
        ({"confidence": 0.95}, 2, 2, "confident"),
        ({"confidence": 0.95}, 60, 1, "unknown_condition"),
        ({"max_steps": 2}, 0, 2, "max_steps"),
        ({"max_seconds": 7}, 0, 3, "max_seconds"),
        ({"confidence": 0.95}, None, 5, "nothing_useful"),
    ],
)
def test_it_says_why_it_stopped(limits, value, steps, reason):
    inspection = finish(plant().start({0: 0}, **limits), value)
    assert (inspection.steps, inspection.stop_reason) == (steps, reason)
    assert inspection.unknown == (reason == "unknown_condition")


def test_an_unasked_reading_is_free_and_a_correction_can_reopen():
    inspection = plant().start({0: 0}, confidence=0.9)
    inspection.tell(3, 5.0)
    assert (inspection.steps, inspection.seconds, inspection.diagnosis) == (0, 0, "ok")
    assert inspection.request is None
    inspection.tell(3, -0.5)
    assert (inspection.diagnosis, inspection.stop_reason) == ("leak", None)
    assert 3 not in finish(inspection).asked


def test_fresh_values_change_the_answer_and_keep_the_request():
    inspection = plant().start({0: 1}, confidence=0.9)
    request = inspection.request
    inspection.refresh({0: -1})
    assert (inspection.diagnosis, inspection.request) == ("leak", request)
    inspection.refresh({0: -5})
    assert inspection.stop_reason == "confident"
    with pytest.raises(InputError, match="not monitored"):
        inspection.refresh({1: 0})


def test_robots_walk_at_the_same_time():
    model = plant((0, 1, 0, 1, 0, 0))
    alone, together = (finish(model.start({0: 0}, robots=count)) for count in (1, 2))
    assert (alone.seconds, together.seconds) == (3 + 31, 32)


@given(st.data(), st.integers(1, 4), st.none() | st.integers(0, 5), st.none() | st.floats(0, 60))
def test_any_order_of_readings_keeps_the_rules(data, robots, max_steps, max_seconds):
    model = plant(data.draw(st.tuples(*[st.sampled_from([0, 0.1, 1, 30])] * 6)))
    inspection = model.start({0: 0}, robots=robots, max_steps=max_steps, max_seconds=max_seconds)
    told = {0: 0.0}
    while requests := inspection.requests:
        wanted = [request.variable for request in requests.values()]
        assert len(set(wanted)) == len(wanted)
        assert told.keys().isdisjoint(wanted)
        resumed = model.resume(json.loads(json.dumps(inspection.state())))
        variable = data.draw(st.sampled_from(wanted) | st.integers(0, 5))
        told[variable] = data.draw(st.none() | st.floats(-2, 2))
        for one in (inspection, resumed):
            one.tell(variable, told[variable])
        assert resumed.state() == inspection.state()
        if robots > 1:
            kept = {key: one for key, one in requests.items() if one.variable != variable}
            assert kept.items() <= inspection.requests.items()
        total = sum(value or 0 for value in told.values())
        assert inspection.probabilities[1] == pytest.approx(1 / (1 + math.exp(-total)))
    assert inspection.stop_reason is not None
    assert max_steps is None or inspection.steps <= max_steps
    assert max_seconds is None or inspection.seconds <= max_seconds * (1 + TIE)


def test_reasons_name_the_deciding_readings():
    inspection = plant().start({0: 0.01, 3: 2.0, 4: -0.5})
    assert inspection.explain() == "ok is likeliest (82%), chiefly because of x3 = 2."
    assert (
        inspection.explain(inspection.request) == "x5 would point to leak up to -9, ok above that."
    )
    inspection.tell(1, 70.0)
    assert inspection.explain().startswith("Unknown condition")
    assert "above all x1 = 70" in inspection.explain()


def test_a_tree_gives_its_threshold_as_the_reason():
    model = MixedTree(min_samples_leaf=1).fit([[1.0], [3.0]], ["dry", "wet"])
    inspection = model.start({})
    assert (
        inspection.explain(inspection.request) == "x0 would point to dry up to 2, wet above that."
    )


@pytest.mark.parametrize(
    ("readings", "limits"),
    [
        ({}, {}),
        ({0: math.inf}, {}),
        ({0: "3"}, {}),
        ({0: 0, 6: 1}, {}),
        ({0: 0}, {"robots": 0}),
        ({0: 0}, {"confidence": 95}),
        ({0: 0}, {"max_seconds": -1}),
    ],
)
def test_bad_input_is_refused(readings, limits):
    with pytest.raises(InputError):
        plant().start(readings, **limits)


@pytest.mark.parametrize(
    "damage",
    [
        {"asked": [2]},
        {"seconds": -1},
        {"limits": {"speed": 1}},
        {"robots": []},
        {"robots": [[9, None, 0]]},
        {"robots": [[0, 0, 0]]},
        {"readings": 7},
    ],
)
def test_a_damaged_state_is_refused(damage):
    model = plant()
    with pytest.raises(InputError, match="not a saved inspection"):
        model.resume(model.start({0: 0}).state() | damage)


def test_numpy_scalars_serve_as_readings_and_limits():
    state = plant().start({0: np.True_}, max_steps=np.int64(2)).state()
    assert json.loads(json.dumps(state)) == plant().start({0: 1}, max_steps=2).state()


def test_an_inspection_keeps_its_model_through_a_refit():
    X = np.random.default_rng(0).normal(size=(200, 9))
    model = MixedTree(monitored=[0]).fit(X, X[:, 8] > 0)
    inspection = model.start({0: 0.0})
    model.fit(X[:, :2], X[:, 1] > 0)
    inspection.tell(8, -1.0)
    inspection.tell(8, 1.0)
    assert inspection.diagnosis


def test_a_robot_moves_only_for_a_variable_that_has_a_place():
    near, far = SITE.places.index("near"), SITE.places.index("far")
    there = SITE.place_after(np.full(3, near), np.array([3, 0, -1]))
    assert there.tolist() == [far, near, near]

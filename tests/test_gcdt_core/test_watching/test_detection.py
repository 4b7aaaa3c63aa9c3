"""The sensor checks of a plant whose readings are centred on zero, as standardised ones are."""

from functools import cache

import numpy as np

from gcdt_core import AutoModel

N_SENSORS = 60
TIMES = 60.0 * np.arange(600)


def readings(seed):
    return np.random.default_rng(seed).normal(size=(len(TIMES), N_SENSORS))


@cache
def model():
    return AutoModel(range(N_SENSORS)).fit(readings(0), times=TIMES)


def rows_and_states(rows):
    return [(event.time / 60, event.state) for event in model().monitor().push_many(TIMES, rows)]


def test_readings_near_zero_hold_up_neither_the_first_verdict_nor_the_end_of_an_alarm():
    rows = readings(1)
    rows[100:150, 0] += 8
    _, first, alarm, end = rows_and_states(rows)
    assert (first, alarm[1], end[1]) == ((2, "healthy"), "fault", "healthy")
    assert end[0] < 250


def test_another_unit_is_still_named():
    rows = readings(1)
    rows[100:, 0] /= 1_000
    *_, (row, state) = found = rows_and_states(rows)
    assert (len(found), state) == (3, "no_data")
    assert row < 125

"""The exported watch gives Python's verdicts and requests, row for row."""

from itertools import groupby

import numpy as np
import pytest

import faultscout
from faultscout.exporting import footprint
from faultscout.exporting.generation.kinds import program_for
from faultscout.exporting.generation.watches import as_in_c
from gcdt_core import AutoModel
from tests.test_faultscout.test_exporting.building import run_main
from tests.test_gcdt_core.test_watching.plants import (
    MONITORED,
    STEP,
    centred_on_zero,
    frame,
    healthy_only,
    labelled,
    rows_of,
    slow_to_alarm,
)

MODELS = {
    "mixture": labelled,
    "tree": lambda: labelled("ldt"),
    "no clock": lambda: labelled("mdt", has_clock=False),
    "healthy": healthy_only,
    "all monitored": lambda: healthy_only(3),
    "slow filter": slow_to_alarm,
}
DRIVER = r"""
#include <stdio.h>
#include "model.h"
int main(void)
{
    static model_watch watch;
    FILE *rows = fopen("rows", "rb");
    float row[1 + MODEL_N_INPUTS];
    model_watch_start(&watch, 0);
    while (fread(row, sizeof row, 1, rows) == 1) {
        int verdict = model_watch_push(&watch, row[0], row + 1);
        printf("%d %d\n", verdict, model_watch_request(&watch));
    }
    return 0;
}
"""


def eventful(seed, count=40):
    """Stretches of health and faults with failed sensors, stray readings and a clock that jumps."""
    random, stretches = np.random.default_rng(seed), []
    conditions = ["normal", "normal", "leak", "wear", [0, 0, 0.8, 0, 0], [0, 0, 0, 3, 0]]
    for number in range(count):
        rows = rows_of(conditions[random.integers(6)], random.integers(5, 150), seed + number)
        rows[:, 3:][random.random((len(rows), 2)) > random.choice([0, 0.03, 0.3, 1])] = np.nan
        rows[random.random(len(rows)) < 0.03, :3] = np.nan
        column = random.integers(15)
        if column < 5:
            rows[:, column] = random.choice([rows[0, column], -9999, np.nan, 1e5])
        rows[:, 0] = random.normal(0, 0.01, len(rows)) if column == 5 else rows[:, 0]
        stretches.append(rows)
    rows = np.vstack(stretches).astype(np.float32)
    steps = random.choice([1, 0, -1, 100, -100], len(rows), p=[0.98, 0.005, 0.005, 0.005, 0.005])
    return STEP * steps, rows


def changes(answers):
    """Of (time, verdict, request), those at which the verdict or the request is new."""
    return [next(same) for _, same in groupby(answers, lambda answer: answer[1:])]


@pytest.mark.parametrize("kind", MODELS)
def test_an_eventful_stream_gives_the_same_verdicts(kind, tmp_path):
    model = MODELS[kind]()
    faultscout.export(model, tmp_path)
    seconds, rows = eventful(0)
    rows = rows[:, : model.n_features_in_]
    np.column_stack([seconds, rows]).astype(np.float32).tofile(tmp_path / "rows")
    times, answers = seconds.cumsum(), np.loadtxt(run_main(tmp_path, DRIVER, "model.c"), int)
    events = model.monitor().push_many(times, rows)
    expected = changes((event.time, *as_in_c(model, event)) for event in events)
    assert changes(zip(times.tolist(), *answers.T.tolist(), strict=True)) == expected
    assert len({verdict for _, verdict, _ in expected}) >= 3


@pytest.mark.parametrize("kind", ["mixture", "healthy"])
def test_the_check_replays_the_watch(kind, tmp_path):
    model, (_, rows) = MODELS[kind](), eventful(1, 10)
    assert faultscout.export(model, tmp_path, check=frame(rows)).check.mismatches == 0
    verdicts = program_for(model).harness.answer(rows.astype(np.float64)).exact[:, -2]
    assert {-5, model.healthy_code} < set(verdicts)


def test_sensors_that_pass_near_zero_are_doubted_at_the_same_rows(tmp_path):
    rows = rows_of([-10, -20, -30, 0, 0], 900, 2)
    for count, start in enumerate(range(100, 900, 100), start=1):
        rows[start - 40 : start + count, 2] += 2  # an alarm, which a doubt keeps up
        rows[start + 40 : start + 40 + count, 0] /= 1_000
    assert faultscout.export(centred_on_zero(), tmp_path, check=frame(rows)).check.mismatches == 0


def test_a_watch_that_does_not_fit_is_left_out_of_the_export_alone():
    rows = np.vstack([rows_of("normal", 100), rows_of("leak", 100, 1)])
    model = AutoModel(MONITORED, families=["trees"], n_jobs=1).fit(
        frame(rows),
        np.repeat(["normal", "leak"], 100),
        fits=lambda model: footprint(model).flash_bytes <= 6_000,
    )
    assert (
        footprint(model).flash_bytes <= 6_000 < footprint(model.exporting_watch(True)).flash_bytes
    )
    assert model.monitor().push(0, rows[0])

"""A plant model's watch in C: what it adds to the program of the inspection, and to its check."""

from collections.abc import Callable
from copy import copy
from dataclasses import replace
from functools import partial

import numpy as np

from faultscout.exporting.generation import monitoring
from faultscout.exporting.generation.plant_baselines import c_plant_baseline
from faultscout.exporting.generation.program import (
    EITHER,
    ROWS_A_RUN,
    Answers,
    Harness,
    Program,
    merged,
    narrow,
    saturated,
)
from faultscout_base.arrays import Array, Bools, Floats, Ints
from faultscout_base.monitoring.events import UNKNOWN_CONDITION, Event, State
from gcdt_core import PlantModel
from gcdt_core.watching import trips
from gcdt_core.watching import watch as watching
from gcdt_core.watching.watch import Watch

_SOURCES = ("fault_detection.c", "trips.c", "watch.c")
_CODE_BYTES, _STACK_BYTES, _FIXED_STATE_BYTES = 3250, 160, 80
_INSPECTION_STACK_BYTES = 200
_LOOPS_BYTES = 500  # with one sensor, a compiler folds its loops and tables away
_SHARED_BYTES = {"logarithm.c": 150, "square_root.c": 20}
_VERDICTS = {State.WARMING_UP: -1, State.NO_DATA: -2, State.CANNOT_TELL: -3, State.INSPECT: -5}
_UNKNOWN_VERDICT = -4
# A check cuts its rows into runs at the pace of training, each with one gap. The measurable
# variables come only in every few rows, so that requests are made, wait, and are answered.
_ROW_AFTER_GAP, _STEPS_IN_GAP, _ROWS_A_ROUND = 200, 64, 6
_TESTED_ROWS = 18
_CLOSE = 2e-3


def with_watch(program: Program, model: PlantModel) -> Program:
    """The same inspection, with `model_watch_push` if the model has a watch to export."""
    watch, harness = model.watch_, program.harness
    if watch is None or not watch.is_exported:
        return replace(program, constants=merged(program.constants, {"HAS_WATCH": False}))
    real, baseline = harness.cell, c_plant_baseline(watch.baseline, harness.cell)
    has_baseline = "baseline.c" in program.sources
    checks = watch.checks._replace(codes=model.sentinels_.codes)  # one table serves for both
    shared_bytes = sum(size for name, size in _SHARED_BYTES.items() if name in program.sources)
    inspection_stack_bytes = _INSPECTION_STACK_BYTES + 4 * model.n_features_in_  # at least
    return replace(
        program,
        summary=f"{program.summary}, and its watch",
        constants=merged(
            program.constants,
            baseline.constants,
            monitoring.constants(checks, watch.alarm),
            _constants(model, watch),
        ),
        tables=merged(
            program.tables, baseline.tables, monitoring.tables(checks, real), _tables(watch, real)
        ),
        headers=[*program.headers, *baseline.headers, *monitoring.HEADERS, "watch.h"],
        sources=[*program.sources, *baseline.sources, *monitoring.SOURCES, *_SOURCES],
        example=["verdict_example.c", "watch_example.c"],
        harness=_harness(harness, model),
        code_bytes=program.code_bytes
        + (_CODE_BYTES if len(watch.sensors) > 1 else _CODE_BYTES - _LOOPS_BYTES)
        + monitoring.CODE_BYTES
        + (0 if has_baseline else baseline.code_bytes - shared_bytes),
        ram_bytes=program.ram_bytes
        + _own_ram_bytes(model, watch, real)
        + baseline.state_bytes
        + (0 if has_baseline else max(baseline.stack_bytes - inspection_stack_bytes, 0)),
    )


def _own_ram_bytes(model: PlantModel, watch: Watch, real: type) -> int:
    """A variable has a reading, an age and a flag in the state, and two values on the stack."""
    size = np.dtype(real).itemsize
    strengths = len(watch.baseline.variables) + len(watch.lead_limits)
    checks = monitoring.state_bytes(watch.checks, real) + len(watch.sensors) * (size + 5)
    fixed = _FIXED_STATE_BYTES + _STACK_BYTES
    return fixed + checks + 8 * strengths + (3 * size + 5) * model.n_features_in_


def _constants(model: PlantModel, watch: Watch) -> dict[str, int | float]:
    assert model.healthy_code is not None
    return {
        "HAS_WATCH": True,
        "HEALTHY": model.healthy_code,
        "N_LEADS": len(watch.lead_limits),
        "WATCH_STEP": float(watch.step),
        "LIFETIME": float(watch.lifetime),
        "RECOVERY_ROWS": watch.recovery_rows,
        "WARM_UP_ROWS": watching.WARM_UP_ROWS,
        "FEWEST_ALARM_ROWS": float(watching.FEWEST_ALARM_ROWS),
        "LEAST_PROBABILITY": watching.LEAST_PROBABILITY,
        "ALARM_STEEPNESS": float(watching.STEEPNESS),
        "LEAST_MARGIN": float(watching.least_margin(watch.alarm)),
        "REVIEW_ROWS": trips.REVIEW_ROWS,
        "SETTLING_ROWS": trips.SETTLING_ROWS,
        "SETTLING_SLACK": float(trips.SETTLING_SLACK),
        "LEAST_CONFIDENCE": trips.LEAST_CONFIDENCE,
        "RULED_OUT": trips.RULED_OUT,
        "STRONG": trips.STRONG,
    }


def _tables(watch: Watch, real: type) -> dict[str, Array]:
    leads = {"lead_limits": watch.lead_limits} if len(watch.lead_limits) else {}
    return {
        "sensors": narrow(watch.sensors),
        "jumps": watch.jumps,
        "usual_lowest": saturated(watch.lowest, real),
        "usual_highest": saturated(watch.highest, real),
    } | leads


def _harness(harness: Harness, model: PlantModel) -> Harness:
    """Each row's exact answers end with the watch's verdict and its request."""
    return replace(
        harness,
        answer=partial(_answer, harness, model),
        vectors=partial(_short_stream, harness.vectors),
        mark_close_calls=partial(_mark_close_calls, harness, model),
        rows_are_independent=False,
        constants=merged(
            harness.constants,
            {
                "REPLAY_ROWS_A_RUN": ROWS_A_RUN,
                "REPLAY_ROW_AFTER_GAP": _ROW_AFTER_GAP,
                "REPLAY_STEPS_IN_GAP": _STEPS_IN_GAP,
                "REPLAY_ROWS_A_ROUND": _ROWS_A_ROUND,
            },
        ),
    )


def _short_stream(vectors: Callable[[], Floats]) -> Floats:
    rows = vectors()
    return rows[np.linspace(0, len(rows) - 1, _TESTED_ROWS).astype(np.int64)]


def _answer(harness: Harness, model: PlantModel, rows: Floats) -> Answers:
    exact, approximate = harness.answer(rows)
    watched = [_replay(model, harness.cells(rows[run]), 1.0) for run in _runs(rows)]
    return Answers(np.hstack([exact, np.vstack(watched)]), approximate)


def _mark_close_calls(
    harness: Harness, model: PlantModel, rows: Floats, answers: Answers, doubted: Bools
) -> None:
    """The watch's close calls are the answers that a slight change of its limits would change."""
    inspected, watched = answers.exact[:, :-2], answers.exact[:, -2:]
    harness.mark_close_calls(rows, Answers(inspected, answers.approximate), doubted[:, :-2])
    for run in _runs(rows):
        if doubted[run, -2:].any():
            for factor in (1 - _CLOSE, 1 + _CLOSE):
                other = _replay(model, harness.cells(rows[run]), factor)
                watched[run][other != watched[run]] = EITHER


def _runs(rows: Floats) -> list[slice]:
    return [slice(start, start + ROWS_A_RUN) for start in range(0, len(rows), ROWS_A_RUN)]


def _replay(model: PlantModel, rows: Array, factor: float) -> Ints:
    """(rows, 2) the verdict and request after each row, as in runtime/inspection_replay.c."""
    model, watch, counts = copy(model), model.watch_, np.arange(len(rows))
    assert watch
    baseline = watch.baseline.model
    as_stored = baseline._replace(centres=baseline.centres.astype(rows.dtype).astype(np.float64))
    model.watch_ = watch._replace(
        baseline=watch.baseline._replace(model=as_stored),
        lead_limits=watch.lead_limits * np.float32(factor),
    )
    steps = np.where(counts == _ROW_AFTER_GAP, _STEPS_IN_GAP, 1)
    times = float(np.float32(watch.step or 1)) * steps.cumsum()
    is_given = model.monitored_ | ((counts + 1) % _ROWS_A_ROUND == 0)[:, None]
    events = model.monitor(confidence=0.95 * factor).push_many(
        times, np.where(is_given, rows, np.nan)
    )
    answers = np.array([as_in_c(model, event) for event in events])
    return answers[np.searchsorted([event.time for event in events], times, "right") - 1]


def as_in_c(model: PlantModel, event: Event) -> tuple[int, int]:
    """The verdict and the request that stand for an event in C."""
    request = model.index(event.requests[0]["variable"]) if event.requests else -1
    if event.label == UNKNOWN_CONDITION:
        return _UNKNOWN_VERDICT, request
    if event.state in _VERDICTS:
        return _VERDICTS[event.state], request
    return model.classes_.tolist().index(event.label), request

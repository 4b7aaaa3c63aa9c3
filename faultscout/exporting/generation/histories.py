"""A plant model's history in C: what runtime/history.c adds to the program of its inspection."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from faultscout.exporting.generation.program import (
    EITHER,
    ROWS_A_RUN,
    Answers,
    Program,
    merged,
    narrow,
)
from faultscout_base.arrays import Array, Floats
from gcdt_core import PlantModel
from gcdt_core.inspection.history import DOUBT, FARTHEST, History
from gcdt_core.inspection.running_figures import SPAN, WARM_UP

_CODE_BYTES, _BYTES_A_VARIABLE = 1000, 24
_TOLERANCE = 2e-3


def with_history(program: Program, model: PlantModel) -> Program:
    """The same inspection, with `model_history_step` and `model_recall` if the model has any."""
    if (history := model.history_) is None:
        return replace(program, constants=merged(program.constants, {"N_FOLLOWED": 0}))
    followed, harness = history.followed, program.harness
    *sources, inspection = program.sources
    *headers, interface = program.headers
    state_bytes = _BYTES_A_VARIABLE * len(followed.variables) + 4 * len(model.classes_) + 4
    return replace(
        program,
        constants=merged(program.constants, _constants(history)),
        tables=merged(program.tables, _tables(history, harness.cell)),
        headers=[*headers, "history.h", interface],
        sources=[*sources, "history.c", inspection],
        harness=replace(
            harness,
            vectors=partial(_long_enough, harness.vectors),
            tolerance=max(harness.tolerance, _TOLERANCE),
            rounds_rows=True,
            rows_are_independent=False,
            constants=merged(harness.constants, {"REPLAY_ROWS_A_RUN": ROWS_A_RUN}),
        ),
        code_bytes=program.code_bytes + _CODE_BYTES,
        ram_bytes=program.ram_bytes + state_bytes,
    )


def history_in_check(model: PlantModel, rows: Floats) -> Floats | None:
    """The running figures of the rows of a check, as runtime/inspection_replay.c has them."""
    if model.history_ is None:
        return None
    runs, counts = np.divmod(np.arange(len(rows)), ROWS_A_RUN)
    return model.recall(rows, counts * _pace(model.history_), runs)


def leanings_behind(model: PlantModel, row: Floats, answer: Answers) -> Floats | None:
    """The `leanings` that a row's history gave, worked back from its first probabilities."""
    if (history := model.history_) is None:
        return None
    own, joined = model.predict_proba([row], 0)[0], answer.approximate[: len(model.classes_)]
    if np.allclose(own, joined, rtol=1e-9, atol=0):
        return None
    return history.leanings(np.log(joined / own**history.own_power) / history.power)


def mark_close_diagnoses(diagnoses: Array, answer: Answers) -> None:
    """Set to EITHER each step's diagnosis that has a rival within the tolerance."""
    probabilities = answer.approximate[:-1].reshape(len(diagnoses), -1)
    rivals = probabilities > probabilities.max(axis=1, keepdims=True) - _TOLERANCE
    diagnoses[rivals.sum(axis=1) > 1] = EITHER


def _pace(history: History) -> float:
    """Seconds between rows that are neither early nor late."""
    return float(np.float32(np.sqrt(history.followed.early * history.followed.late)))


def _constants(history: History) -> dict[str, int | float]:
    followed = history.followed
    return {
        "N_FOLLOWED": len(followed.variables),
        "HISTORY_PACE": _pace(history),
        "HISTORY_EARLY": followed.early,
        "HISTORY_LATE": followed.late,
        "HISTORY_GAP": followed.gap,
        "HISTORY_SPAN": SPAN,
        "HISTORY_WARM_UP": WARM_UP,
        "HISTORY_FARTHEST": FARTHEST,
        "HISTORY_DOUBT": DOUBT,
        "HISTORY_POWER": history.power,
        "LEANING_POWER": history.leaning_power,
        "OWN_POWER": history.own_power,
    }


def _tables(history: History, real: type) -> dict[str, Array]:
    """The C keeps each variable about an origin and in a unit of its own, where floats will do."""
    floors, centres, scales = (
        array.reshape(-1, len(history.followed.variables)) for array in history.scaling
    )
    origins, units = centres[0].astype(real), scales[0].astype(real)
    floats = {
        "figure_floors": floors / units,
        "figure_centres": np.vstack([(centres[0] - origins) / units, centres[1:] - np.log(units)]),
        "figure_scales": np.vstack([scales[0] / units, scales[1:]]),
        "history_weights": history.weights,
    }
    return {
        "followed": narrow(history.followed.variables),
        "history_origins": origins,
        "history_units": units,
        **{name: table.astype(np.float32) for name, table in floats.items()},
    }


def _long_enough(vectors: Callable[[], Floats]) -> Floats:
    """A self-test's rows, after enough complete ones for there to be a history."""
    rows = vectors()
    complete = rows[~np.isnan(rows).any(axis=1)]
    return np.vstack([np.resize(complete, (WARM_UP, rows.shape[1])), rows])

"""The table that `plant predict` writes."""

from typing import Any

import numpy as np

from faultscout.console import remark
from faultscout.plant.readings import Readings
from faultscout.tables import Table
from faultscout_base.arrays import Array
from faultscout_base.monitoring.events import UNKNOWN_CONDITION
from gcdt_core import PlantModel
from gcdt_core.cart.tree import likeliest

NO_DATA = "no data"
_DECIMALS = 4


def diagnose_rows(
    model: PlantModel, readings: Readings, max_steps: int | None, confidence: float | None
) -> dict[str, Any]:
    """Columns with a cell for each row: the answer, which row it is, and each class's chance."""
    table, values, clock, history = readings
    values = model.sentinels_.blank(values)
    probabilities, unknown = model.conclude(values, max_steps, confidence, history=history)
    diagnosis = model.classes_[likeliest(probabilities)]
    unknown |= diagnosis.astype(str) == UNKNOWN_CONDITION
    is_empty = np.isnan(values).all(axis=1)
    if max_steps is None and confidence is None:
        # With no limit, a wild reading counts even if no inspection would have asked for it.
        unknown |= model.familiar_.is_beyond(values).any(axis=1)
    if count := np.count_nonzero(unknown & ~is_empty):
        remark(
            f"Unknown condition in {count:,} of {len(values):,} rows: their readings are "
            "unlike anything in training, so no class can be trusted there."
        )
        # The nearest fault is a useful hint, but the nearest being healthy is no sign of health.
        is_unnamed = (likeliest(probabilities) == model.healthy_code) | (confidence is not None)
        diagnosis = np.where(unknown & is_unnamed, UNKNOWN_CONDITION, diagnosis.astype(str))
    if count := np.count_nonzero(is_empty):
        remark(f"No readings in {count:,} of {len(values):,} rows, which get {NO_DATA!r}.")
        diagnosis, unknown = np.where(is_empty, NO_DATA, diagnosis.astype(str)), unknown | is_empty
    chances = np.where(is_empty.reshape(-1, 1), np.nan, probabilities.round(_DECIMALS))
    return {
        "diagnosis": diagnosis,
        "confidence": np.where(unknown, np.nan, chances.max(axis=1)),
        "unknown": unknown,
        "row": np.arange(1, len(values) + 1),
        **({"time": _times(table, clock)} if clock else {}),
        **{f"p_{label}": chances[:, code] for code, label in enumerate(model.classes_.tolist())},
    }


def _times(table: Table, clock: str) -> Array:
    """As the file has them, with the date in front where that is a column of its own."""
    first, *rest = map(table.texts, table.clock_columns(clock))
    return np.char.strip(np.char.add(np.char.add(first, " "), rest[0])) if rest else first

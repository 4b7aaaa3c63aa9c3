"""A saved plant model, and users' tables matched to its variables.

The table reader is imported late: an inspection needs none, and starts sooner without.
"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from faultscout.model_file import load
from faultscout_base.arrays import Array, Floats
from faultscout_base.checks import InputError, require
from gcdt_core import PlantModel

if TYPE_CHECKING:
    from faultscout.tables import Table


def load_plant_model(path: Path) -> PlantModel:
    model = load(path)
    if not isinstance(model, PlantModel):
        raise InputError(
            f"{path} holds a {type(model).__name__}, not a plant model. Make one with `plant fit`."
        )
    return model


def read_labelled(
    model: PlantModel, path: Path, label: str | None
) -> tuple[Floats, Array, list[str]]:
    """A table's readings and labels, and notes on them."""
    from faultscout.tables import read_table
    from faultscout.tables.names import quote_all

    label = label or model.table_columns_.get("label", "")
    require(label, "The model does not know which column holds the labels. Give --label.")
    table = read_table(path)
    classes = model.classes_.tolist()
    matrix, labels = _readings(model, table), table.labels(label, known=classes)
    notes = table.notes
    if unseen := sorted(set(map(str, np.unique(labels))) - set(map(str, classes))):
        notes.append(f"The model has never seen {quote_all(unseen)}; those rows count as wrong.")
    return matrix, labels, notes


def read_rows(
    model: PlantModel, path: Path, monitored_only: bool = False
) -> tuple[Floats, list[str]]:
    """A table's readings, and notes on them."""
    from faultscout.tables import read_table

    table = read_table(path)
    return _readings(model, table, monitored_only), table.notes


def latest_monitored(model: PlantModel, path: Path) -> dict[Any, float]:
    """The monitored values in a table's last row."""
    rows, _ = read_rows(model, path, monitored_only=True)
    return {index: float(rows[-1, index]) for index in model.plan.monitored}


def _readings(model: PlantModel, table: "Table", monitored_only: bool = False) -> Floats:
    """(rows, variables) in the model's order. With `monitored_only`, the others may be absent."""
    names = model.feature_names_in_
    if not names:
        raise InputError(
            f"The model has no column names to look for in {table.source}. "
            "Fit it with `plant fit`, or on a data frame."
        )
    if not monitored_only:
        return table.numbers(names)
    matrix = np.full((len(table), len(names)), np.nan)
    matrix[:, model.monitored_] = table.numbers([names[index] for index in model.plan.monitored])
    return matrix

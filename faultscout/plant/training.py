"""From a user's tables to what a plant model learns from, with nothing that leaks the label."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from faultscout.plant.clocks import Clock, read_clock
from faultscout.plant.labelling import Labelling, label_rows
from faultscout.tables import check_data, choose_inputs, read_table
from faultscout.tables.data_checks import check_units
from faultscout.tables.label_columns import implied_healthy
from faultscout.tables.parsing.names import quote
from faultscout.tables.runs import run_numbers
from faultscout.tables.variables import Variables, read_variables
from faultscout_base.arrays import Array
from faultscout_base.checks import MAX_CLASSES, InputError, find_names, require
from faultscout_base.healthy import healthy_class
from faultscout_base.progress import Progress
from gcdt_core import AdaptiveTree, AutoModel, LayeredTree, MixedTree, PlantModel, Site
from gcdt_core.cart.pruning import prune_to_fit
from gcdt_core.grafted.tree_model import TreeModel
from gcdt_core.inspection.categories import NamedColumns, one_of

if TYPE_CHECKING:  # the exporters are imported only for a fit that has a budget
    from faultscout.exporting.budget import FlashBudget

KINDS: dict[str, type[AutoModel] | type[TreeModel]] = {
    "auto": AutoModel,
    "mdt": MixedTree,
    "ldt": LayeredTree,
    "adt": AdaptiveTree,
}


class TrainingTable(NamedTuple):
    inputs: NamedColumns
    labels: Array
    episodes: Array | None
    clock: Clock
    monitored: list[str]
    site: Site
    columns: dict[str, str]
    """The label's, the episode's and the time's column, for the model to remember."""
    notes: list[str]


def describe_inputs(
    variables: Path | None, monitored: str | None, travel: Path | None, speed: float
) -> Variables | str | None:
    """The variables file; or the monitored columns with commas between them; or None for all."""
    require(variables is None or monitored is None, "Give --variables or --monitored, not both.")
    if variables is not None:
        return read_variables(variables, travel, speed)
    require(travel is None, "--travel needs --variables, to say where each variable is read.")
    return monitored


def prepare(
    paths: Sequence[Path], labelling: Labelling, variables: Variables | str | None
) -> TrainingTable:
    """Read the tables, and pick out the inputs that `describe_inputs` gave."""
    declared = variables.monitored if isinstance(variables, Variables) else _split(variables)
    table = read_table(*paths, monitored=declared)
    rows, labels, episodes, episode_source, columns, notes = label_rows(table, labelling)
    clock_columns = table.clock_columns(columns["time"]) if "time" in columns else []
    if isinstance(variables, Variables):
        names, input_notes = table.select(variables.names).columns, variables.notes
        monitored, site = [table.require(name) for name in declared], variables.site
    else:
        # A lone name may have a comma in it.
        listed = [variables] if variables and variables in table else declared
        monitored = [table.require(name) for name in listed]
        runs = run_numbers(table, columns["episode"]) if "episode" in columns else None
        parts = [*columns.values(), *clock_columns]
        names, input_notes = choose_inputs(table, parts, monitored, runs, words=True)
        monitored, site = names if variables is None else monitored, Site.uniform(len(names))
    for part, name in columns.items():
        require(
            name not in [*names, *monitored] or (part == "time" and name in names),
            f"{name!r} is the {part} column, so it cannot be an input. Take it off the variables.",
        )
    clock = read_clock(table, columns.get("time"), columns.get("episode"), names).of(rows)
    if clock.times is not None:
        notes = [*notes, f"The clock is {' with '.join(map(quote, clock_columns))}."]
    words = {name: found for name in names if (found := table.words(name))}
    values = table.numbers(names, words)
    values = values if rows.all() else values[rows]  # so as not to copy a large table
    units = [unit or table.row_unit(name) for name, unit in zip(names, site.units, strict=True)]
    categories = {names.index(name): found for name, found in words.items()}
    notes = [
        *table.notes,
        *notes,
        *input_notes,
        *_label_notes(labels, table.source),
        *check_data(values, names, labels, episodes),
        *(f"{quote(name)} is read as a word: {one_of(found)}." for name, found in words.items()),
        *check_units(table, names, units),
    ]
    if np.any(labels != labels[0]):
        notes.append(f"Validation holds out whole episodes: {episode_source}.")
    inputs = NamedColumns(zip(names, values.T, strict=True))
    site = replace(site, units=tuple(units), categories=categories)
    return TrainingTable(inputs, labels, episodes, clock, monitored, site, columns, notes)


def class_settings(
    data: TrainingTable, healthy: str | None, unlisted: str | None, miss_costs: Sequence[str]
) -> tuple[dict[str, Any], str]:
    """A model's `healthy` and `miss_cost` from the options as typed, and a note on the first."""
    classes = np.unique(data.labels).tolist()
    costs = {}
    for option in miss_costs:
        name, _, number = option.rpartition("=")
        try:
            cost = float(number if name else "")
        except ValueError:
            raise InputError(f"--miss-cost takes LABEL=X, as in leak=5, not {option!r}.") from None
        label = classes[find_names([name], list(map(str, classes)), "class")[0]]
        require(label not in costs, f"--miss-cost names {quote(label)} twice. Give it once.")
        costs[label] = cost
    code = healthy_class(
        classes, healthy or implied_healthy(data.columns.get("label"), data.labels)
    )
    if code is None and unlisted in list(map(str, classes)):  # what a maintenance log leaves out
        code = healthy_class(classes, unlisted)
    note = (
        "No class is called normal, healthy or ok. If one means that all is well, give --healthy."
        if code is None
        else f"{quote(classes[code])} is the healthy class."
    )
    return {"healthy": None if code is None else classes[code], "miss_cost": costs or None}, note


def fit(
    data: TrainingTable,
    kind: str,
    budget: "FlashBudget | None",
    progress: Progress,
    **settings: Any,
) -> PlantModel:
    """Fit one of `KINDS`, with `settings` as its parameters, within a budget for its C."""
    is_all_healthy = np.all(data.labels == settings.get("healthy"))
    require(
        kind == "auto" or not is_all_healthy,
        "A tree needs faults to split on, and every row is healthy. Leave out --model.",
    )
    model = KINDS[kind](monitored=data.monitored, site=data.site, **settings)
    learn: Callable[..., Any] = partial(
        model.fit,
        data.inputs,
        data.labels,
        data.episodes,
        progress=progress,
        **data.clock._asdict(),
    )
    if budget is None:
        learn()
    else:
        if isinstance(model, AutoModel):
            learn(fits=budget.fits)
            if not (budget.fits(model) or is_all_healthy):
                # A bare tree is smaller still, as it has no calibration.
                return fit(data, "mdt", budget, progress, **settings)
        else:
            model = prune_to_fit(learn().exporting_watch(False), budget.fits)
            model = model.exporting_watch(budget.fits(model.exporting_watch(True)))
        budget.require(model)
    model.table_columns_ = data.columns
    return model


def _split(names: str | None) -> list[str]:
    return [name for name in (names or "").split(",") if name.strip()]


def _label_notes(labels: Array, source: str) -> list[str]:
    """Catch a column of readings or identifiers that was given as the label."""
    counts = np.unique(labels, return_counts=True)[1]
    remedy = "Check that --label names conditions, and no reading or identifier."
    require(
        len(counts) <= MAX_CLASSES,
        f"{source}: has {len(counts):,} classes; the limit is {MAX_CLASSES:,}. {remedy}",
    )
    return [f"Most labels occur only once. {remedy}"] if np.median(counts) == 1 else []

"""The tree paper's figures 6 to 10, and which of its claims hold on each data set."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchmarks._studies import read_study
from benchmarks.harness import Bench
from faultscout.reports import plant_plots
from faultscout.reports.plots import drawing, png, short_label
from faultscout.tables.variables import read_variables
from faultscout_base.arrays import Array, Bools
from faultscout_base.episodes import episode_numbers, hold_out
from gcdt_core import AdaptiveTree, LayeredTree, MixedTree, PlantModel, Site, cooling_water
from gcdt_core.evaluation.inspections import Evaluation, evaluate

SEEDS = (0, 1, 2)
EARLY = slice(1, 4)  # the paper's "early stage": measurements 1 to 3
WALKS_DRAWN = 5


class SplitStudy(NamedTuple):
    """One data set, split once."""

    names: Sequence[str]
    monitored: Sequence[int]
    site: Site
    X: Array
    y: Array
    validation: Bools
    test_X: Array
    test_y: Array


Trees = dict[str, Evaluation]


def run(bench: Bench) -> None:
    seeds = SEEDS[:1] if bench.quick else SEEDS
    every = 60 if bench.quick else 1
    _compare(bench, "stand-in", (_stand_in(seed, every) for seed in seeds))
    for name in () if bench.quick else ("tep", "nppad"):
        if folder := bench.data_set(name):
            _compare(bench, name, _public(folder))


def _stand_in(seed: int, every: int) -> SplitStudy:
    train, test, validation = cooling_water.simulate(seed, every=every)
    names = [variable.name for variable in cooling_water.VARIABLES]
    floor = names, cooling_water.MONITORED, cooling_water.site()
    return SplitStudy(*floor, train.X, train.fault, validation, test.X, test.fault)


def _public(folder: Path) -> Iterator[SplitStudy]:
    """The test file is fixed, so a seed chooses only the validation episodes."""
    variables, study = read_variables(folder / "variables.csv"), read_study(folder)
    floor = variables.names, study.monitored, variables.site
    codes = np.unique(study.y, return_inverse=True)[1]
    episodes = episode_numbers(study.episodes, codes)
    for seed in SEEDS:
        validation = hold_out(episodes, codes, LayeredTree.validation_share, seed)
        yield SplitStudy(*floor, study.X, study.y, validation, study.test_X, study.test_y)


def _fit_trees(study: SplitStudy) -> dict[str, PlantModel]:
    """As in the paper, all three learn from the same rows, though the MDT validates nothing."""
    X, y, validation = study.X, study.y, study.validation
    floor: dict[str, Any] = {"monitored": study.monitored, "site": study.site}
    floor["protect_rare"] = False  # the paper weighs every row alike
    return {
        "MDT": MixedTree(**floor).fit(X[~validation], y[~validation]),
        "LDT": LayeredTree(**floor).fit(X, y, validation=validation),
        "ADT": AdaptiveTree(**floor).fit(X, y, validation=validation),
    }


def _compare(bench: Bench, name: str, studies: Iterator[SplitStudy]) -> None:
    runs: list[tuple[Trees, Site]] = []
    for study in studies:
        models = _fit_trees(study)
        tested = {
            kind: evaluate(model, study.test_X, study.test_y) for kind, model in models.items()
        }
        if not runs:
            X, y = study.X[~study.validation], study.y[~study.validation]
            trained = {kind: evaluate(model, X, y) for kind, model in models.items()}
            _draw_figures(bench.out / f"tree-paper-{name}", study, trained, tested)
        runs.append((tested, study.site))
    _record_figures(bench, name, [trees for trees, _ in runs])
    for claim, holds in CLAIMS.items():
        bench.record(f"{name}: {claim}", sum(holds(trees) for trees, _ in runs), f"of {len(runs)}")
    if all(site.has_places for _, site in runs):
        for claim, holds_on_floor in FLOOR_CLAIMS.items():
            count = sum(holds_on_floor(trees, site) for trees, site in runs)
            bench.record(f"{name}: {claim}", count, f"of {len(runs)}")


def _record_figures(bench: Bench, name: str, runs: list[Trees]) -> None:
    for kind in runs[0]:
        accuracy = 100 * np.mean([trees[kind].accuracy for trees in runs], axis=0)
        for step in (0, 1, 2, 3, 5, 10):
            bench.record(f"{name}, {kind}, accuracy after {step}", accuracy[step], "%")
        bench.record(f"{name}, {kind}, mean accuracy over 1-10", accuracy[1:].mean(), "%")
        measurements = np.mean([trees[kind].measurements.mean() for trees in runs])
        bench.record(f"{name}, {kind}, measurements", float(measurements))


def _grafts_exceed(trees: Trees, figure: Callable[[Evaluation], float]) -> bool:
    return bool(min(figure(trees["LDT"]), figure(trees["ADT"])) > figure(trees["MDT"]))


def _lead_peaks_at_two_or_three(trees: Trees) -> bool:
    lead = np.maximum(trees["LDT"].accuracy, trees["ADT"].accuracy) - trees["MDT"].accuracy
    return int(lead.argmax()) in (2, 3)


def _adt_is_least(trees: Trees, figure: Callable[[Evaluation], float]) -> bool:
    return bool(figure(trees["ADT"]) < min(figure(trees["MDT"]), figure(trees["LDT"])))


def _settling_step(tree: Evaluation) -> int:
    """The first step within a point of the best accuracy."""
    return int(np.argmax(tree.accuracy >= tree.accuracy.max() - 0.01))


def _first_requests(tree: Evaluation) -> int:
    return len(set(tree.variables[:, 0].tolist()) - {-1})


def _impurity_falls_sooner(trees: Trees, site: Site) -> bool:
    """On average over the time that the MDT takes."""
    times = np.linspace(0, trees["MDT"].seconds[:, -1].mean(), 100)
    return _grafts_exceed(trees, lambda tree: -tree.over_time(tree.impurity, times).mean())


def _paths_are_more_varied(trees: Trees, site: Site) -> bool:
    def paths(tree: Evaluation) -> int:
        return int(np.count_nonzero(plant_plots.walked(tree.variables[:, :WALKS_DRAWN], site)))

    return _grafts_exceed(trees, paths)


CLAIMS: dict[str, Callable[[Trees], bool]] = {
    "grafts lead before any measurement": lambda trees: _grafts_exceed(
        trees, lambda tree: tree.accuracy[0]
    ),
    "grafts lead early": lambda trees: _grafts_exceed(
        trees, lambda tree: tree.accuracy[EARLY].mean()
    ),
    "their lead peaks at step 2 or 3": _lead_peaks_at_two_or_three,
    "all end within 3 points": lambda trees: bool(
        np.ptp([tree.accuracy[-1] for tree in trees.values()]) <= 0.03
    ),
    "the ADT converges first": lambda trees: _adt_is_least(trees, _settling_step),
    "the ADT ends lowest": lambda trees: _adt_is_least(trees, lambda tree: tree.accuracy[-1]),
    "grafts have less impurity early": lambda trees: _grafts_exceed(
        trees, lambda tree: -tree.impurity[:, EARLY].mean()
    ),
    "grafts vary their first request more": lambda trees: _grafts_exceed(trees, _first_requests),
    "grafts stop after fewer measurements": lambda trees: _grafts_exceed(
        trees, lambda tree: -tree.measurements.mean()
    ),
}
FLOOR_CLAIMS: dict[str, Callable[[Trees, Site], bool]] = {
    "grafts have less impurity over robot time": _impurity_falls_sooner,
    "grafts walk more varied paths": _paths_are_more_varied,
}


def _draw_figures(stem: Path, study: SplitStudy, trained: Trees, tested: Trees) -> None:
    def save(figure: Figure, number: int) -> None:
        stem.with_name(f"{stem.name}-{number}.png").write_bytes(png(figure))

    for number, draw in ((6, plant_plots.draw_accuracy), (7, plant_plots.draw_impurity)):
        with drawing(columns=2) as (figure, panels):
            for axes, part, trees in zip(
                panels, ("training", "test"), (trained, tested), strict=True
            ):
                draw(axes, trees)
                axes.set_title(f"{axes.get_title('left')} on {part} rows")
            save(figure, number)
    with drawing(2, 2, width=12, height=6.4) as (figure, panels):
        for axes, (kind, tree) in zip(panels, tested.items(), strict=False):
            plant_plots.draw_requests(axes, tree, study.names)
            axes.set_title(f"{kind}: share of inspections")
        _draw_totals(panels[-1], study.names, tested)
        save(figure, 8)
    if not study.site.has_places:
        return
    with drawing(width=6) as (figure, (axes,)):
        plant_plots.draw_over_time(axes, tested, "impurity")
        save(figure, 9)
    with drawing(columns=3, width=12, height=3) as (figure, panels):
        for axes, (kind, tree) in zip(panels, tested.items(), strict=True):
            plant_plots.draw_paths(axes, tree, study.site, WALKS_DRAWN)
            axes.set_title(f"{kind}: the first {WALKS_DRAWN} walks")
        save(figure, 10)


def _draw_totals(axes: Axes, names: Sequence[str], trees: Trees) -> None:
    """Figure 8d: how often each model measures the six variables that are measured most."""
    shares = {kind: tree.requests(len(names)).sum(axis=0) for kind, tree in trees.items()}
    top = np.argsort(np.sum(list(shares.values()), axis=0))[-6:]
    for offset, (kind, share) in zip((0.27, 0, -0.27), shares.items(), strict=True):
        axes.barh(np.arange(len(top)) + offset, share[top], height=0.27, label=kind)
    axes.set_yticks(range(len(top)), [short_label(names[column]) for column in top])
    axes.set_title("Share of inspections, at any step")
    axes.legend()

"""The automatic model against the paper's trees: accuracy, confidence, failures and speed."""

import time
from collections import defaultdict

import numpy as np

from benchmarks import _rare_faults, _sparse_rounds, _walking
from benchmarks._studies import Study, read_study, studies
from benchmarks.harness import Bench
from faultscout.console import say
from faultscout.reports import plant_plots
from faultscout.reports.plots import drawing, png
from faultscout_base.arrays import Array
from gcdt_core import AutoModel, PlantModel, advice
from gcdt_core.auto.trials import TREES
from gcdt_core.evaluation.inspections import evaluate, reliability, stop_at

SEEDS = (0, 1, 2)
TARGETS = {"tep": 69.0, "nppad": 68.5, "spambase": 90.5}
STEPS_SHOWN = (0, 1, 2, 3, 5, 10)
CONFIDENCE = 0.95
SMALL_ROWS = 1_000


def run(bench: Bench) -> None:
    seeds = SEEDS[:1] if bench.quick else SEEDS
    for name, study in studies(bench, TARGETS):
        _compare(bench, name, study, seeds)
        if not bench.quick:
            _small_set(bench, name, study)
        if name in ("tep", "nppad"):
            _rare_faults.cost_of_stopping(bench, name, study)
            _sparse_rounds.run(bench, name, study)
        if name == "tep" or bench.quick:
            _leave_faults_out(bench, name, study)
    if not bench.quick and (folder := bench.data_set("ai4i")):
        _rare_faults.found_and_false(bench, "ai4i", read_study(folder))
    _walking.run(bench, seeds, CONFIDENCE)


def _compare(bench: Bench, name: str, study: Study, seeds: tuple[int, ...]) -> None:
    curves, figures = defaultdict(list), defaultdict(list)
    for seed in seeds:
        for kind, tree in TREES.items():
            curves[kind].append(study.accuracy(study.fit(tree, seed)))
        started = time.perf_counter()
        model = study.fit(AutoModel, seed)
        figures["fit", "s"].append(time.perf_counter() - started)
        say(f"  {name}, seed {seed}: {model.choice}")
        tested = evaluate(model, study.test_X, study.test_y)
        curves["auto"].append(100 * tested.accuracy)
        failing = study.with_failures(seed)
        curves["auto, a fifth failing"].append(study.accuracy(model, failing))
        whole, holed = (model.score(X[::4], study.test_y[::4]) for X in (study.test_X, failing))
        figures["lost to failing with no limit on steps", "points"].append(100 * (whole - holed))
        columns = advice.fixed_round(model, study.X, study.y, shortlist=20)
        fixed = advice.accuracy_of_round(model, study.test_X, study.test_y, columns)
        curves["fixed round"].append(100 * fixed)
        stop = stop_at(tested, CONFIDENCE)
        figures["reach 95% confidence", "%"].append(100 * stop.reached)
        if stop.reached:
            figures["right when they do", "%"].append(100 * stop.accuracy_when_reached)
        figures["measurements to stop", ""].append(stop.measurements)
        figures["called unknown at some step", "%"].append(100 * tested.unknown.any(axis=1).mean())
        figures["step", "us"].append(1e6 * _seconds_a_step(model, study.test_X))
        if seed == seeds[0]:
            with drawing(columns=2, height=2.8) as (figure, panels):
                plant_plots.draw_reliability(panels[0], panels[1], *reliability(tested))
                (bench.out / f"reliability-{name}.png").write_bytes(png(figure))
    means = {kind: np.mean(runs, axis=0) for kind, runs in curves.items()}
    _record_curves(bench, name, means)
    for (what, unit), values in figures.items():
        most = {"fit": 60, "step": 1000}.get(what)
        bench.record(f"{name}, {what}", float(np.mean(values)), unit, at_most=most)


def _record_curves(bench: Bench, name: str, means: dict[str, Array]) -> None:
    for kind, curve in means.items():
        say(f"  {name}, {kind}, after {STEPS_SHOWN}: {curve[list(STEPS_SHOWN)].round(1)}")
        target = TARGETS.get(name) if kind == "auto" else None
        bench.record(f"{name}, {kind}, mean accuracy", curve[1:].mean(), "%", at_least=target)
    best_tree = max(means[kind][10] for kind in TREES)
    bench.record(f"{name}, auto after five", means["auto"][5], "%", at_least=best_tree)
    loss = (means["auto"] - means["auto, a fifth failing"])[1:].mean()
    bench.record(f"{name}, lost to failing requests", loss, "points", at_most=3)
    with drawing(width=6) as (figure, (axes,)):
        for kind in ("auto", "fixed round", *TREES):
            axes.plot(means[kind], marker="o", label=kind)
        axes.set(title=name, xlabel="measurements", ylabel="accuracy (%)")
        axes.legend()
        (bench.out / f"accuracy-{name}.png").write_bytes(png(figure))


def _seconds_a_step(model: PlantModel, X: Array) -> float:
    """`tell` and the next request."""
    spent = []
    for values in X[:: 1 + len(X) // 100].tolist():
        inspection = model.start({key: values[key] for key in model.plan.monitored}, max_steps=10)
        request = inspection.request
        while request is not None:
            started = time.perf_counter()
            inspection.tell(request.variable, values[int(request.variable)])
            request = inspection.request
            spent.append(time.perf_counter() - started)
    return float(np.mean(spent))


def _small_set(bench: Bench, name: str, study: Study) -> None:
    scores = defaultdict(list)
    for seed in SEEDS:
        rows = np.sort(np.random.default_rng(seed).permutation(len(study.y))[:SMALL_ROWS])
        for kind, model in {"auto": AutoModel, **TREES}.items():
            scores[kind].append(study.accuracy(study.fit(model, seed, rows))[1:].mean())
    means = {kind: float(np.mean(runs)) for kind, runs in scores.items()}
    best_tree = max(means[kind] for kind in TREES)
    bench.record(f"{name}, 1,000 rows, best tree", best_tree, "%")
    bench.record(f"{name}, 1,000 rows, auto", means["auto"], "%", at_least=best_tree - 1)


def _leave_faults_out(bench: Bench, name: str, study: Study) -> None:
    """Each fault in turn is new to the model. Only the family that wins on tep is tried."""
    found: list[float] = []
    false: list[float] = []
    for label in np.setdiff1d(study.y, ["normal"])[: 1 if bench.quick else None]:
        model = study.fit(AutoModel, 0, study.y != label, families=["gaussians"])
        is_new = study.test_y == label
        for flags, X in ((found, study.test_X[is_new]), (false, study.test_X[~is_new][::8])):
            flags.append(100 * model.trace(X).unknown.any(axis=1).mean())
        say(f"  {name}, without {label}: {found[-1]:.0f}% flagged, {false[-1]:.1f}% falsely")
    bench.record(f"{name}, left-out faults called unknown", float(np.mean(found)), "%")
    bench.record(f"{name}, known conditions called unknown", float(np.mean(false)), "%")

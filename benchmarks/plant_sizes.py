"""Plant models' accuracy against their flash, RAM and instructions on an emulated Cortex-M4F."""

from typing import NamedTuple

import numpy as np

from benchmarks._studies import Study, studies
from benchmarks.harness import Bench
from faultscout.exporting import footprint
from faultscout.exporting.budget import FlashBudget
from faultscout.reports.plots import drawing, png
from gcdt_core import AutoModel
from gcdt_core.evaluation.inspections import Evaluation, evaluate, reliability, stop_at

BUDGETS = {
    "tep": (8_000, 10_000, 12_000, 20_000, 32_000, None),
    "nppad": (8_000, 12_000, 20_000, 32_000, None),
    "spambase": (8_000, 20_000, None),
}
TARGETS = {"tep": (20_000, 2.0), "nppad": (32_000, 1.0)}
"""A budget, and the points that it may cost."""
CONFIDENCE = 0.95
_ROWS_COUNTED, _ROWS_MIXED_UP = 8, 1_000


class Size(NamedTuple):
    accuracy: float
    flash_bytes: int
    instructions: int


def run(bench: Bench) -> None:
    if not bench.peer("faultscout.exporting.emulating"):
        return
    curves = {}
    for name, study in studies(bench, BUDGETS):
        budgets = (12_000, None) if bench.quick else BUDGETS[name]
        curves[name] = sizes = {budget: _size(bench, name, study, budget) for budget in budgets}
        if name in TARGETS:
            budget, points = TARGETS[name]
            lost = sizes[None].accuracy - sizes[budget].accuracy
            bench.record(f"{name}, lost to {budget:,} B", lost, "points", at_most=points)
    if curves:
        (bench.out / "plant-sizes.png").write_bytes(_picture(curves))


def _size(bench: Bench, name: str, study: Study, budget: int | None) -> Size:
    from faultscout.exporting.emulating import measure

    model = AutoModel(monitored=study.monitored)
    model.fit(study.X, study.y, study.episodes, fits=FlashBudget(budget).fits)
    measured = measure(model, rows=study.test_X[:: len(study.test_X) // _ROWS_COUNTED])
    tested = evaluate(model, study.test_X, study.test_y)
    accuracy = 100 * tested.accuracy[1:].mean()
    size = Size(accuracy, footprint(model).flash_bytes, measured.most_instructions)
    title = f"{name}, {f'{budget:,} B' if budget else 'default'}"
    is_target = name in TARGETS and budget == TARGETS[name][0]
    most = 1_000_000 if budget is None else 300_000 if is_target else None
    bench.record(f"{title}, {model.candidates_[0].name}, mean accuracy", size.accuracy, "%")
    bench.record(f"{title}, flash", size.flash_bytes, "bytes", at_most=budget or 64_000)
    bench.record(f"{title}, RAM", measured.ram_bytes, "bytes")
    bench.record(f"{title}, most instructions a reading", size.instructions, at_most=most)
    bench.record(f"{title}, watches", bool(model.watch_ and model.watch_.is_exported))
    _record_trust(bench, title, study, model, tested)
    return size


def _record_trust(
    bench: Bench, title: str, study: Study, model: AutoModel, tested: Evaluation
) -> None:
    """Whether confidence, the unknown flag and failed readings hold up."""
    stop = stop_at(tested, CONFIDENCE)
    bench.record(f"{title}, reach 95% confidence", 100 * stop.reached, "%")
    if stop.reached:
        bench.record(
            f"{title}, right when they do", 100 * stop.accuracy_when_reached, "%", at_least=95
        )
    stated, borne_out, counts = reliability(tested, priors=model.class_priors_)
    gap = np.average(np.abs(stated - borne_out), weights=counts)
    bench.record(f"{title}, mean calibration error", 100 * gap, "points")
    flagged = 100 * tested.unknown.any(axis=1).mean()
    bench.record(f"{title}, called unknown", flagged, "%", at_most=200 * model.false_flag_rate)
    mixed_up = np.random.default_rng(0).permuted(study.test_X, axis=0)[:_ROWS_MIXED_UP]
    flagged = 100 * model.trace(mixed_up).unknown.any(axis=1).mean()
    bench.record(f"{title}, mixed-up rows called unknown", flagged, "%")
    failing = evaluate(model, study.with_failures(0), study.test_y)
    loss = 100 * (tested.accuracy - failing.accuracy)[1:].mean()
    bench.record(f"{title}, lost to failing requests", loss, "points")
    if (stop := stop_at(failing, CONFIDENCE)).reached:
        right = 100 * stop.accuracy_when_reached
        bench.record(f"{title}, right at 95% with failing requests", right, "%", at_least=95)


def _picture(curves: dict[str, dict[int | None, Size]]) -> bytes:
    with drawing(columns=2, height=3.2) as (figure, (by_flash, by_work)):
        for name, sizes in curves.items():
            accuracy, flash, instructions = zip(*sizes.values(), strict=True)
            by_flash.plot([size / 1000 for size in flash], accuracy, "o-", label=name)
            by_work.plot([count / 1000 for count in instructions], accuracy, "o")
        by_flash.set(xlabel="flash (kB)", ylabel="mean accuracy (%)")
        by_work.set(xlabel="most instructions a reading (thousands, emulated)")
        by_flash.legend(loc="lower right")
        return png(figure)

"""Robot time on the cooling-water stand-in: one robot, several, and a plant that keeps changing."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from benchmarks.harness import Bench
from faultscout.reports import plant_plots
from faultscout.reports.plots import drawing, png
from gcdt_core import AdaptiveTree, AutoModel, LayeredTree, PlantModel, cooling_water
from gcdt_core.cooling_water import MONITORED, Episodes
from gcdt_core.evaluation.inspections import Evaluation, evaluate

STEPS = 20
TIMES = np.arange(0, 600, 0.5)

NamedValue = tuple[str, float, str]  # the name, the value and its unit


def run(bench: Bench, seeds: tuple[int, ...], confidence: float) -> None:
    figures = defaultdict(list)
    for seed in seeds:
        train, test, _ = cooling_water.simulate(seed, every=600 if bench.quick else 1)
        families = ["histograms"] if bench.quick else AutoModel.families
        winner = ["histograms" if bench.quick else "gaussians"]  # the others trail far behind
        site = cooling_water.site()
        models = {
            "auto": AutoModel(monitored=MONITORED, site=site, seed=seed, families=families),
            "auto, blind to travel": AutoModel(monitored=MONITORED, seed=seed, families=winner),
            "LDT": LayeredTree(monitored=MONITORED, site=site, seed=seed),
            "ADT": AdaptiveTree(monitored=MONITORED, site=site, seed=seed),
        }
        tested = {}
        for name, model in models.items():
            model.fit(train.X, train.fault, train.episode)
            evaluation = evaluate(model, test.X, test.fault, STEPS)
            tested[name] = evaluation._replace(seconds=site.elapsed(evaluation.variables))
        if seed == seeds[0]:
            with drawing(width=6) as (figure, (axes,)):
                plant_plots.draw_over_time(axes, tested, "correct")
                axes.set(xlim=(0, 200), ylim=(0.4, 1))
                (bench.out / "robot-time.png").write_bytes(png(figure))
        for what, value, unit in (*_races(tested), *_live(models["auto"], test, confidence)):
            figures[what, unit].append(value)
    for (what, unit), values in figures.items():
        most = 0.5 if what.startswith("auto needs") else None
        bench.record(f"stand-in, {what}", float(np.mean(values)), unit, at_most=most)


def _races(tested: dict[str, Evaluation]) -> Iterator[NamedValue]:
    """How soon the mean accuracy passes a tree's final one, against that tree's mean time."""
    for tree in ("LDT", "ADT"):
        final, seconds = tested[tree].accuracy[-1], tested[tree].seconds[:, -1].mean()
        yield f"{tree}, final accuracy", 100 * final, "%"
        yield f"{tree}, mean robot time", seconds, "s"
        for name in ("auto, blind to travel", "auto"):
            reached = tested[name].over_time(tested[name].correct, TIMES) >= final
            needed = TIMES[reached.argmax() if reached.any() else -1]
            yield f"{name}, time to the {tree}'s final accuracy", needed, "s"
        yield f"auto needs this share of the {tree}'s time", needed / (seconds or 1), ""


def _live(model: PlantModel, test: Episodes, confidence: float) -> Iterator[NamedValue]:
    starts = np.random.default_rng(0).permutation(len(test.time))[:1000]
    for name, robots, changing, refreshing in (
        ("1 robot", 1, False, False),
        ("2 robots", 2, False, False),
        ("3 robots", 3, False, False),
        ("changing plant", 1, True, False),
        ("changing plant, fresh values", 1, True, True),
    ):
        outcomes = []
        for start in starts:
            later = test.episode == test.episode[start]
            later &= (
                (test.time >= test.time[start]) if changing else (test.time == test.time[start])
            )
            outcomes.append(_inspect(model, test.select(later), confidence, robots, refreshing))
        right, seconds, steps = np.mean(outcomes, axis=0)
        yield f"{name}, accuracy", 100 * right, "%"
        yield f"{name}, time", seconds, "s"
        yield f"{name}, measurements", steps, ""


def _inspect(
    model: PlantModel, rows: Episodes, confidence: float, robots: int, refreshing: bool
) -> tuple[bool, float, int]:
    """Each reading is of the plant as it is when it is taken; after `rows` it holds still."""

    def plant_after(seconds: float) -> list[float]:
        return rows.X[rows.time.searchsorted(rows.time[0] + seconds, "right") - 1].tolist()

    def monitored(values: list[float]) -> dict[int, float]:
        return {key: values[key] for key in MONITORED}

    inspection = model.start(
        monitored(plant_after(0)), confidence=confidence, max_steps=STEPS, robots=robots
    )
    while (request := inspection.request) is not None:
        values = plant_after(inspection.seconds + request.seconds)
        inspection.tell(request.variable, values[int(request.variable)])
        if refreshing:
            inspection.refresh(monitored(values))
    return inspection.diagnosis == rows.fault[0], inspection.seconds, inspection.steps

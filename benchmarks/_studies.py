"""The training and test files of a public data set, as the benchmarks use them."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks.harness import Bench
from faultscout.robot_logs.reading import Choice, Columns, read_training_log
from faultscout.tables import read_table
from faultscout.tables.variables import read_variables
from faultscout_base.arrays import Array
from gcdt_core import PlantModel, cooling_water
from gcdt_core.evaluation.inspections import evaluate
from ugv_sim import Log

FAILING = 0.2


class Study(NamedTuple):
    monitored: list[int]
    X: Array
    y: Array
    episodes: Array | None
    test_X: Array
    test_y: Array

    def fit(self, kind: Any, seed: int, rows: Any = slice(None), **settings: Any) -> Any:
        episodes = None if self.episodes is None else self.episodes[rows]
        model = kind(monitored=self.monitored, seed=seed, **settings)
        return model.fit(self.X[rows], self.y[rows], episodes)

    def accuracy(self, model: PlantModel, X: Array | None = None) -> Array:
        """(11,) in percent."""
        return 100 * evaluate(model, self.test_X if X is None else X, self.test_y).accuracy

    def with_failures(self, seed: int) -> Array:
        """The test rows with a fifth of the gauges unreadable. Such a request uses up a step."""
        luck = np.random.default_rng(seed).uniform(size=np.shape(self.test_X))
        luck[:, self.monitored] = 1
        return np.where(luck < FAILING, np.nan, self.test_X)


def studies(bench: Bench, names: Iterable[str]) -> Iterator[tuple[str, Study]]:
    """The public sets of these names that are at hand; in quick mode, a small simulated plant."""
    if bench.quick:
        train, test, _ = cooling_water.simulate(every=600)
        tables = train.X[:, :32], train.fault, train.episode, test.X[:, :32], test.fault
        yield "stand-in", Study(list(range(4)), *tables)
        return
    for name in names:
        if folder := bench.data_set(name):
            yield name, read_study(folder)


def read_logs(folder: Path) -> tuple[Log, Log]:
    """A robot's training log and its test log."""
    training, test = (
        read_training_log([folder / f"{part}.csv.gz"], Columns("label"), Choice()).log
        for part in ("train", "test")
    )
    return training, test


def read_study(folder: Path) -> Study:
    variables = read_variables(folder / "variables.csv")
    names = variables.names
    train, test = (read_table(folder / f"{part}.csv.gz") for part in ("train", "test"))
    label = "fault" if "fault" in train else "spam"
    return Study(
        [names.index(name) for name in variables.monitored],
        train.numbers(names),
        train.labels(label),
        train.labels("episode") if "episode" in train else None,
        test.numbers(names),
        test.labels(label),
    )

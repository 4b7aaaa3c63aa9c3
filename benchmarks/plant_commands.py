"""The plant commands as whole processes: start-up, a large CSV, awkward tables and scaling."""

import math
import os
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks._processes import (
    ProcessCost,
    faultscout_command,
    measure,
    python,
    record_growth,
    warm_seconds,
)
from benchmarks.harness import Bench
from benchmarks.trees import awkward_tables
from faultscout.tables import write_table
from faultscout_base.arrays import Array
from gcdt_core import cooling_water

_USUAL_ROWS = 120_000
_PEER_SCRIPT = """
import pickle, sys, pandas
from sklearn.tree import DecisionTreeClassifier
table = pandas.read_csv(sys.argv[1])
labels = table.pop("fault")
tree = DecisionTreeClassifier(max_depth=20, min_samples_leaf=10).fit(table, labels)
with open(sys.argv[2], "wb") as file:
    pickle.dump(tree, file)
"""


def run(bench: Bench) -> None:
    with TemporaryDirectory() as name:
        folder = Path(name)
        _small_inputs(bench, folder)
        _large_inputs(bench, folder)
        for job, (X, y) in () if bench.quick else awkward_tables(20_000).items():
            if "Fortran" not in job:  # which a file cannot be
                table = _write(folder / "awkward.csv", X, y)
                _race_fit(bench, job, table, at_least=2)
                if os.name == "posix":
                    _default_model(bench, job, table)
        if not bench.quick and os.name == "posix":
            _from_health(bench, folder)


def _small_inputs(bench: Bench, folder: Path) -> None:
    train, test, variables = (folder / f"{name}.csv" for name in ("train", "test", "variables"))
    model = folder / "model.npz"
    fit = ["fit", train, "--label=fault", "--variables", variables, "--out", model]
    commands = {
        "simulate": ["simulate", "--every=200", "--out", folder],
        "fit --model adt": [*fit, "--model=adt"],
        "fit": fit,
        "evaluate": ["evaluate", model, test],
        "evaluate --report": ["evaluate", model, test, "--report", folder / "report.html"],
        "predict": ["predict", model, test],
        "diagnose": ["diagnose", model, "--readings", test],
        "explain": ["explain", model],
    }
    for name, arguments in list(commands.items())[: 2 if bench.quick else None]:
        seconds = warm_seconds(bench, faultscout_command("plant", *arguments))
        bench.record(f"plant {name}, small input", seconds, "s", at_most=1.5)


def _large_inputs(bench: Bench, folder: Path) -> None:
    rows = 500 if bench.quick else _USUAL_ROWS
    usual = _write(folder / "usual.csv", *_plant_rows(rows))
    _race_fit(bench, f"{rows:,} x 93", usual, at_least=8, rounds=1)
    if bench.quick or os.name != "posix":
        return
    tenfold = _write(folder / "tenfold.csv", *_plant_rows(10 * rows))
    model = usual.with_suffix(".npz")  # one model for both tables, so that only the rows grow
    for kind, limit in {"mdt": [], "auto": ["--max-steps=10"]}.items():
        for name in ("fit", "predict"):
            job, costs = f"plant {name}, {kind}", []
            for count, table in ((rows, usual), (10 * rows, tenfold)):
                predict = faultscout_command("plant", "predict", model, table, *limit)
                command = _fit_command(table, kind) if name == "fit" else predict
                most = 60 if name == "fit" else None
                costs.append(_record_cost(bench, f"{job}, {count:,} rows", command, most))
            record_growth(bench, f"{job}, ten times the rows", *costs)


def _default_model(bench: Bench, job: str, table: Path) -> None:
    predict = faultscout_command("plant", "predict", table.with_suffix(".npz"), table)
    _record_cost(bench, f"plant fit, auto, {job}", _fit_command(table, "auto"), 60)
    _record_cost(bench, f"plant predict, auto, {job}", predict, None)


def _record_cost(
    bench: Bench, job: str, command: list[object], most_seconds: float | None
) -> ProcessCost:
    cost = measure(command)
    bench.record(job, cost.seconds, "s", at_most=most_seconds)
    bench.record(f"{job}, peak memory", cost.megabytes, "MB")
    return cost


def _race_fit(bench: Bench, job: str, table: Path, at_least: float, rounds: int = 3) -> None:
    peers = {}
    if find_spec("pandas") and find_spec("sklearn"):
        script = "-c", _PEER_SCRIPT, table, table.with_suffix(".pickle")
        peers["pandas and scikit-learn"] = partial(python, *script)
    else:
        bench.report_missing("pandas and sklearn")
    ours = partial(python, *_fit_command(table, "mdt"))
    bench.race(f"plant fit --model mdt, {job}", ours, peers, at_least=at_least, rounds=rounds)


def _from_health(bench: Bench, folder: Path) -> None:
    """Minute rows of readings that share ten slow causes."""
    random, table, model = np.random.default_rng(0), folder / "health.csv", folder / "health.npz"
    for rows, columns in (5_000, 20), (5_000, 500), (1_000_000, 20):
        causes = np.sin(np.arange(rows)[:, None] * random.uniform(0.001, 0.1, 10))
        X = causes @ random.normal(size=(10, columns)) + random.normal(size=(rows, columns))
        readings = {f"v{n}": column for n, column in enumerate(X.T)}
        write_table(table, {"time": 60 * np.arange(rows)} | readings, decimals=4)
        for verb, *arguments in ("fit", table, "--out", model), ("watch", model, table):
            command = faultscout_command("plant", verb, *arguments)
            if rows * columns <= 100_000:  # which compiles
                python(*command)
            _record_cost(bench, f"plant {verb} from health, {rows:,} x {columns}", command, 60)


def _fit_command(table: Path, kind: str) -> list[object]:
    options = ["--label=fault", "--monitored=v0,v1,v2", f"--model={kind}"]
    return faultscout_command("plant", "fit", table, *options, "--out", table.with_suffix(".npz"))


def _plant_rows(count: int) -> tuple[Array, Array]:
    """From as many simulations as it takes, each with its own weather and noise."""
    studies: list[cooling_water.Episodes] = []
    every = math.ceil(_USUAL_ROWS / count)
    while sum(len(study.X) for study in studies) < count:
        studies.append(cooling_water.simulate(len(studies), every=every).train)
    X, y = np.vstack([each.X for each in studies]), np.hstack([each.fault for each in studies])
    return X[:count], y[:count]


def _write(path: Path, X: Array, y: Array) -> Path:
    write_table(path, {"fault": y} | {f"v{n}": column for n, column in enumerate(X.T)}, decimals=5)
    return path

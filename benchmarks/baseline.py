"""The healthy baseline beside PCA, an isolation forest and PyOD, for quality and for speed."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks import _short_records
from benchmarks._studies import read_logs
from benchmarks.harness import Bench
from faultscout.tables import label_by_ranges, read_table
from faultscout_base.arrays import Array, Bools, Floats
from faultscout_base.monitoring.baseline import Tracker, fit_baseline, replay
from ugv_sim import Detector
from ugv_sim.detection.runtime.windows import log_windows

_TEP_MONITORED = [f"XMEAS_{number}" for number in (7, 9, 11, 13, 16, 18, 21, 22)]
_AS_GOOD = 2
"""A peer is as good if it finds at most this many points fewer."""
_FIRST_SEED = 1000
"""The defaults were chosen on records of lower seeds."""

Scorer = Callable[[Floats], Floats]


class Rows(NamedTuple):
    values: Floats
    runs: Array | None = None
    times: Floats | None = None


class Task(NamedTuple):
    name: str
    healthy: Rows
    test: Rows
    is_faulty: Bools
    found: float
    """The target: the least percentage of faulty rows in alarm."""
    false: float
    """The target: the greatest percentage of healthy rows in alarm."""


def run(bench: Bench) -> None:
    peers = _peers(bench)
    for name, load in ("tep_streams", _tep), ("ahu", _ahu), ("crazypad", _crazypad):
        if folder := bench.data_set(name):
            for task in load(folder):
                _compare(bench, task, peers)
    _short_and_drifting(bench)


def _compare(bench: Bench, task: Task, peers: dict[str, Callable[[Floats], Scorer]]) -> None:
    name, baseline, test = task.name, fit_baseline(*task.healthy), task.test.values
    alarms = replay(baseline, *task.test).scores > 1
    found = 100 * alarms[task.is_faulty].mean()
    bench.record(f"{name}, faulty rows in alarm", found, "%", at_least=task.found)
    false = 100 * alarms[~task.is_faulty].mean()
    bench.record(f"{name}, healthy rows in alarm", false, "%", at_most=task.false)
    scorers, as_good = {peer: fit(task.healthy.values) for peer, fit in peers.items()}, []
    for peer, score in scorers.items():
        scores = score(test)
        hindsight = np.quantile(scores[~task.is_faulty], 1 - task.false / 100)
        best = 100 * np.mean(scores[task.is_faulty] > hindsight)
        bench.record(f"{name}, {peer}, faulty rows at {task.false:g}% in hindsight", best, "%")
        own = np.quantile(score(task.healthy.values), 0.99)
        for kind, chosen in ("faulty", task.is_faulty), ("healthy", ~task.is_faulty):
            share = 100 * np.mean(scores[chosen] > own)
            bench.record(f"{name}, {peer}, {kind} rows at its own limit", share, "%")
        if best >= found - _AS_GOOD:
            as_good.append(peer)
    jobs: dict[str, tuple[Callable[[], object], Mapping[str, Callable[[Floats], Any]], Floats]] = {
        "one row": (partial(Tracker(baseline).take, test[:1]), scorers, test[:1]),
        f"{len(test):,} rows": (partial(replay, baseline, *task.test), scorers, test),
        "fit": (partial(fit_baseline, *task.healthy), peers, task.healthy.values),
    }
    for job, (ours, theirs, rows) in jobs.items():
        calls = {peer: partial(call, rows) for peer, call in theirs.items()}
        if rivals := {peer: calls.pop(peer) for peer in as_good}:
            target = None if job == "fit" else 2
            bench.race(f"{name}, {job}, peers as good", ours, rivals, at_least=target, rounds=3)
        bench.race(f"{name}, {job}, peers that find fewer", ours, calls, rounds=1)


def _short_and_drifting(bench: Bench) -> None:
    """Each simulated record gives one faulty sequel and one healthy one."""
    for machine, faults in (
        (_short_records.pump, _short_records.PUMP_FAULTS),
        (_short_records.chiller, _short_records.CHILLER_FAULTS),
    ):
        shares: dict[str, list[tuple[float, float]]] = {"FaultScout": [], "PCA": []}
        for seed, fault in enumerate(faults * (1 if bench.quick else 25), _FIRST_SEED):
            healthy, later, is_faulty = machine(fault, seed)
            sequels = later, machine(None, seed).later
            baseline, score = fit_baseline(healthy), _pca(healthy)
            for name, (faulty, quiet) in {
                "FaultScout": [replay(baseline, rows).scores > 1 for rows in sequels],
                "PCA": [score(rows) > np.quantile(score(healthy), 0.99) for rows in sequels],
            }.items():
                shares[name].append((faulty[is_faulty].mean(), quiet.mean()))
        for name, pairs in shares.items():
            for kind, share in zip(("faulty", "healthy"), np.mean(pairs, axis=0), strict=True):
                bench.record(f"{machine.__name__}, {name}, {kind} rows in alarm", 100 * share, "%")


def _peers(bench: Bench) -> dict[str, Callable[[Floats], Scorer]]:
    """Each fits healthy rows, and returns a function that scores others. Higher is worse."""
    peers: dict[str, Callable[[Floats], Scorer]] = {"NumPy PCA": _pca}
    if decomposition := bench.peer("sklearn.decomposition"):
        peers["scikit-learn PCA"] = partial(_library_pca, decomposition.PCA)
    if ensemble := bench.peer("sklearn.ensemble"):
        forest = partial(ensemble.IsolationForest, random_state=0)
        peers["isolation forest"] = partial(_standardised, forest, -1)
    for module, name in ("knn", "KNN"), ("gmm", "GMM"), ("hbos", "HBOS"):
        if found := bench.peer(f"pyod.models.{module}"):
            peers[f"PyOD {name}"] = partial(_standardised, getattr(found, name), 1)
    return peers


def _standardised(make: Callable[[], Any], sign: int, healthy: Floats) -> Scorer:
    centre, scale = _scaling(healthy)
    model = make().fit((healthy - centre) / scale)
    return lambda rows: sign * model.decision_function((rows - centre) / scale)


def _pca(healthy: Floats) -> Scorer:
    """Hotelling's T² on 90% of the variance and Q on the rest, each over its 99th percentile."""
    centre, scale = _scaling(healthy)
    _, sizes, axes = np.linalg.svd((healthy - centre) / scale, full_matrices=False)
    kept = np.cumsum(sizes**2) - sizes**2 < 0.9 * np.sum(sizes**2)
    weights = np.column_stack([kept / np.maximum(sizes, 1e-9) ** 2, ~kept])
    projection = axes.T / scale[:, None]
    weights /= np.quantile(((healthy - centre) @ projection) ** 2 @ weights, 0.99, axis=0)
    return lambda rows: np.maximum(*(((rows - centre) @ projection) ** 2 @ weights).T)


def _library_pca(make: Callable[..., Any], healthy: Floats) -> Scorer:
    """The same two statistics, through scikit-learn."""
    centre, scale = _scaling(healthy)
    model = make(0.9).fit((healthy - centre) / scale)

    def statistics(rows: Floats) -> Floats:
        standard = (rows - centre) / scale
        scores = model.transform(standard)
        errors = standard - model.inverse_transform(scores)
        return np.array([scores**2 @ (1 / model.explained_variance_), np.sum(errors**2, axis=1)])

    limits = np.quantile(statistics(healthy), 0.99, axis=1, keepdims=True)
    return lambda rows: np.max(statistics(rows) / limits, axis=0)


def _scaling(healthy: Floats) -> tuple[Floats, Floats]:
    spreads = healthy.std(axis=0)
    return healthy.mean(axis=0), np.where(spreads > 1e-9, spreads, 1)


def _tep(folder: Path) -> Iterator[Task]:
    healthy, test = (read_table(folder / f"{part}.csv.gz") for part in ("healthy", "test"))
    is_faulty = np.asarray(test["fault"]) != "normal"
    for name, columns, targets in (
        ("tep_streams", healthy.columns[1:], (82, 1)),
        ("tep_streams on 8 variables", _TEP_MONITORED, (66, 3)),
    ):
        rows = Rows(test.numbers(columns), np.asarray(test["run"]))
        yield Task(name, Rows(healthy.numbers(columns)), rows, is_faulty, *targets)


def _ahu(folder: Path) -> Iterator[Task]:
    tables = [read_table(folder / f"{part}.csv.gz") for part in ("healthy", "test")]
    healthy, test = (
        Rows(table.numbers(table.columns[1:]), None, table.seconds(table.columns[0]))
        for table in tables
    )
    log = folder / "maintenance_log.csv"
    labels = label_by_ranges(log, tables[1], np.asarray(test.times), unlisted="normal").labels
    yield Task("ahu", healthy, test, labels != "normal", 70, 3)


def _crazypad(folder: Path) -> Iterator[Task]:
    """A row is the features of one of the detector's windows."""
    training, test = read_logs(folder)
    healthy = training.take(np.flatnonzero(np.asarray(training.labels) == "normal"))
    channels, layout = Detector().lay_out(healthy)
    seen, unseen = (log_windows(layout, log.select(channels)) for log in (healthy, test))
    yield Task(
        "crazypad",
        Rows(seen.features.astype(np.float64), healthy.run_numbers()[seen.rows]),
        Rows(unseen.features.astype(np.float64), test.run_numbers()[unseen.rows]),
        np.asarray(test.labels)[unseen.rows] != "normal",
        45,
        5,
    )

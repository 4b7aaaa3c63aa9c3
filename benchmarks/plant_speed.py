"""The default plant model's fit and predictions beside LightGBM's defaults, on two threads each."""

from functools import partial
from typing import Any

from benchmarks._studies import Study, studies
from benchmarks.harness import Bench
from benchmarks.trees import awkward_tables
from gcdt_core import AutoModel

_MONITORED = [0, 1, 2, 3]
_MOST_PREDICTED = 2_000  # rows


def run(bench: Bench) -> None:
    lightgbm = bench.peer("lightgbm")
    for name, study in studies(bench, ["tep"]):
        race(bench, lightgbm, name, study)
    if not bench.quick:
        for name, study in awkward_studies().items():
            race(bench, lightgbm, name, study, rounds=1)


def awkward_studies() -> dict[str, Study]:
    """Random tables, whose test rows are their first training rows."""
    tables = awkward_tables(10_000)
    X, y = tables["2,000 columns"]
    chosen = {"100 classes": tables["100 classes"], "2,000 columns": (X, y)}
    chosen["250 columns"] = X[:, :250].copy(), y
    return {
        name: Study(_MONITORED, X, y, None, X[:_MOST_PREDICTED], y[:_MOST_PREDICTED])
        for name, (X, y) in chosen.items()
    }


def race(bench: Bench, lightgbm: Any, name: str, study: Study, rounds: int = 3) -> None:
    model = AutoModel(monitored=study.monitored, n_jobs=2)
    peer = lightgbm and lightgbm.LGBMClassifier(n_jobs=2, verbose=-1)
    rivals = {"LightGBM": partial(peer.fit, study.X, study.y)} if peer is not None else {}
    fit = partial(model.fit, study.X, study.y, study.episodes)
    bench.race(f"{name}, fit", fit, rivals, at_least=1, rounds=rounds)
    rivals = {"LightGBM": partial(peer.predict, study.test_X)} if peer is not None else {}
    for job, steps, target in [
        ("predict with no limit", None, 4),
        ("predict in ten steps", 10, 0.8),
    ]:
        ours = partial(model.predict, study.test_X, steps)
        bench.race(f"{name}, {job}", ours, rivals, at_least=target, rounds=rounds)

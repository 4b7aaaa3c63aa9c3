"""The CART and the grafted trees beside scikit-learn's tree, and one of XGBoost and LightGBM."""

import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from benchmarks.harness import Bench, median_seconds, median_time
from faultscout_base.arrays import Array
from gcdt_core import AdaptiveTree, DecisionTree, MixedTree, cooling_water

_SETTINGS: dict[str, Any] = {"max_depth": 20, "min_samples_leaf": 10}


def run(bench: Bench) -> None:
    module = bench.peer("sklearn.tree")
    peer = module and module.DecisionTreeClassifier(random_state=0, **_SETTINGS)
    train, test, validation = cooling_water.simulate(0, every=20 if bench.quick else 1)
    X, y = train.X[~validation], np.unique(train.fault[~validation], return_inverse=True)[1]

    def fit_adt() -> object:
        model = AdaptiveTree(monitored=cooling_water.MONITORED, n_jobs=2)
        return model.fit(train.X, train.fault, validation=validation)

    _fit_large(bench, peer, X, y, fit_adt)
    for name, table in {"the plant": (X, y), "a random table": random_table(*X.shape)}.items():
        race_single_trees(bench, name, *table)
    _race_fit(bench, peer, "a random table of that size", *random_table(*X.shape), 15, rounds=1)
    _predict(bench, peer, X, y, test.X)
    small = np.random.default_rng(0).choice(len(X), 500, replace=False)
    _race_fit(bench, peer, "500 x 30", np.ascontiguousarray(X[small, -30:]), y[small], 8)
    for name, (matrix, labels) in awkward_tables(1_000 if bench.quick else 20_000).items():
        _race_fit(bench, peer, name, matrix, labels, 2, rounds=3)


def _fit_large(bench: Bench, peer: Any, X: Array, y: Array, fit_adt: Callable[[], object]) -> None:
    jobs: dict[str, tuple[Callable[[], object], float]] = {
        "one thread": (partial(DecisionTree(n_jobs=1, **_SETTINGS).fit, X, y), 15),
        "two threads": (partial(DecisionTree(n_jobs=2, **_SETTINGS).fit, X, y), 25),
        "the whole ADT on two threads": (fit_adt, 2),
    }
    calls = {name: job for name, (job, _) in jobs.items()}
    calls |= {"scikit-learn": partial(peer.fit, X, y)} if peer else {}
    times = median_seconds(calls, 1 if bench.quick else 3)
    size = f"fit {len(X):,} x {X.shape[1]}"
    for name, seconds in times.items():
        bench.record(f"{size}, {name}", seconds, "s")
    tracemalloc.start()  # sees NumPy's arrays, and those that kernels allocate
    tree = DecisionTree(n_jobs=2, **_SETTINGS).fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    bench.record(f"{size}, extra memory", peak / X.nbytes, "x the input", at_most=4)
    bench.record("training accuracy", 100 * tree.score(X, y), "%")
    bench.record("nodes", len(tree.tree_))
    if peer:
        for name, (_, target) in jobs.items():
            ratio = times["scikit-learn"] / times[name]
            bench.record(f"{size}, {name}, speed-up", ratio, "x", at_least=target)
        bench.record("training accuracy, scikit-learn", 100 * peer.score(X, y), "%")
        bench.record("nodes, scikit-learn", peer.tree_.node_count)


def race_single_trees(bench: Bench, name: str, X: Array, y: Array) -> None:
    """One boosting round from each library, binning included, with two threads on every side.

    They would grow a tree for each class, so all learn to tell the first half of the classes from
    the rest. Their trees cut only between 255 bins, where ours tries every cut.
    """
    y = (y > y.max() // 2).astype(np.int64)
    depth, leaf = _SETTINGS["max_depth"], _SETTINGS["min_samples_leaf"]
    shared = {"n_estimators": 1, "learning_rate": 1.0, "max_depth": depth, "n_jobs": 2}
    models: dict[str, Any] = {"FaultScout": DecisionTree(n_jobs=2, **_SETTINGS)}
    # With squared error, each row weighs 1 and a split's gain is that of the Gini impurity.
    if xgboost := bench.peer("xgboost"):
        models["XGBoost"] = xgboost.XGBRegressor(min_child_weight=leaf, reg_lambda=0, **shared)
    if lightgbm := bench.peer("lightgbm"):
        limits = {"num_leaves": max(len(X) // leaf, 2), "min_child_samples": leaf}
        models["LightGBM"] = lightgbm.LGBMRegressor(verbose=-1, **limits, **shared)
    fits = {who: partial(model.fit, X, y) for who, model in models.items()}
    times = median_seconds(fits, 1 if bench.quick else 3)
    for who, model in models.items():
        title = f"one tree on {name}, {who}"
        bench.record(title, times[who], "s")
        bench.record(
            f"{title}, training accuracy", 100 * np.mean((model.predict(X) > 0.5) == y), "%"
        )
        if who != "FaultScout":
            bench.record(f"{title}, speed-up", times[who] / times["FaultScout"], "x", at_least=2)


def random_table(n_rows: int, n_columns: int) -> tuple[Array, Array]:
    """Four classes that depend noisily on a sum of eight columns, so that the tree is bushy."""
    random = np.random.default_rng(0)
    X = random.normal(size=(n_rows, n_columns)).astype(np.float32)
    signal = X[:, :8].sum(axis=1) + random.normal(size=n_rows)
    return X, signal.argsort().argsort() * 4 // n_rows


def _predict(bench: Bench, peer: Any, X: Array, y: Array, unseen: Array) -> None:
    tree = DecisionTree(**_SETTINGS).fit(X, y)
    shuffled = np.random.default_rng(0).permutation(unseen)
    for rows, order in (unseen, "in order"), (shuffled, "shuffled"), (X, "in order"):
        peers = {"scikit-learn": partial(peer.predict, rows)} if peer else {}
        job = f"predict {len(rows):,} rows {order}"
        bench.race(job, partial(tree.predict, rows), peers, at_least=3)

    model = MixedTree(monitored=cooling_water.MONITORED).fit(X, y)
    rows = unseen[:: len(unseen) // 200].tolist()
    starts = [{index: row[index] for index in cooling_water.MONITORED} for row in rows]
    steps, peer_calls = [], []
    for _ in range(15):
        steps.append(_seconds_a_step([model.start(start) for start in starts], rows))
        if peer:
            peer_calls.append(median_time(partial(peer.predict, unseen[:1]), 1))
    bench.record("one inspection step", 1e6 * np.median(steps), "us")
    if peer:
        bench.record("one-row predict, scikit-learn", 1e6 * np.median(peer_calls), "us")
        ratio = np.median(peer_calls) / np.median(steps)
        bench.record("one inspection step, speed-up", ratio, "x", at_least=30)


def _seconds_a_step(inspections: list[Any], rows: list[list[float]]) -> float:
    """A step is telling one reading and getting the next request."""
    start = time.perf_counter()
    for inspection, row in zip(inspections, rows, strict=True):
        while (request := inspection.request) is not None:
            inspection.tell(request.variable, row[request.variable])
    return (time.perf_counter() - start) / sum(inspection.steps for inspection in inspections)


def _race_fit(
    bench: Bench, peer: Any, name: str, X: Array, y: Array, target: float, rounds: int = 5
) -> None:
    ours = partial(DecisionTree(n_jobs=1, **_SETTINGS).fit, X, y)
    peers = {"scikit-learn": partial(peer.fit, X, y)} if peer else {}
    bench.race(f"fit {name}", ours, peers, at_least=target, rounds=rounds)


def awkward_tables(n_rows: int) -> dict[str, tuple[Array, Array]]:
    random = np.random.default_rng(0)
    X = random.normal(size=(n_rows, 40))
    signal = X[:, :8].sum(axis=1) + random.normal(size=n_rows)
    four, hundred = (signal.argsort().argsort() * classes // n_rows for classes in (4, 100))
    short = slice(n_rows // 20)
    return {
        "float64 in Fortran order": (np.asfortranarray(X), four),
        "three-state signals": (X.clip(-1, 1).round(), four),
        "a fifth missing": (np.where(random.random(X.shape) < 0.2, np.nan, X), four),
        "100 classes": (X, hundred),
        "2,000 columns": (
            np.hstack([X[short], random.normal(size=(short.stop, 1960))]),
            four[short],
        ),
    }

"""Training beside PyTorch, and inference beside ONNX Runtime, on one thread."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import cycle
from operator import call
from typing import Any

import numpy as np

import faultscout
from benchmarks._peer_networks import onnx_session, train_in_pytorch
from benchmarks.harness import Bench
from faultscout_base.arrays import Float32s, Ints
from nn_lite import MLP, count_parameters

_NETWORKS = [  # widths, rows an epoch, and the targets for training and for one row
    ((140, 16, 16, 5), 12_800, 10, 6),
    ((140, 128, 128, 128, 5), 12_800, 3, 2),
    ((100, 256, 256, 256, 3), 6_400, 2, 2),
    ((100, 512, 512, 512, 512, 512, 3), 1_280, 1.4, None),
]
_ROWS_IN_TURN = 256
_PAPER: dict[str, Any] = {"optimizer": "sgd", "dropout": 0.3, "momentum": 0.95, "epochs": 10}


def run(bench: Bench) -> None:
    has_pytorch = bench.peer("torch") is not None
    has_onnx = bench.peer("onnxruntime") is not None and bench.peer("onnx") is not None
    for widths, n_rows, training_target, one_row_target in _NETWORKS[: 2 if bench.quick else None]:
        X, y = _examples(widths, 256 if bench.quick else n_rows)
        size = f"{count_parameters(widths):,} parameters"
        for model in (MLP(hidden=widths[1:-1], epochs=10), MLP(hidden=widths[1:-1], **_PAPER)):
            peers = {"PyTorch": partial(train_in_pytorch, model, X, y)} if has_pytorch else {}
            job = f"train {size} with {model.optimizer}"
            bench.race(job, partial(model.fit, X, y), peers, at_least=training_target, rounds=3)
            if has_pytorch:
                _compare_losses(bench, job, model, X, y)

        rows = X[:_ROWS_IN_TURN]
        one_row: dict[str, Any] = {}
        batch: dict[str, Any] = {}
        if has_onnx:
            session = onnx_session(faultscout.export(model, bench.out, format="onnx").files[0])
            one_row["ONNX Runtime"] = _in_turn([session(row[None], "label") for row in rows])
            batch["ONNX Runtime"] = session(X, "probabilities")
        ours = _in_turn([partial(model.predict_one, row) for row in rows])
        bench.race(f"one row, {size}", ours, one_row, at_least=one_row_target)
        bench.race(f"{len(X):,} rows, {size}", partial(model.predict_proba, X), batch, at_least=1)


def _in_turn(calls: list[Callable[[], object]]) -> Callable[[], object]:
    """Each call takes the next row. A processor would learn the branches of a single one."""
    return partial(next, map(call, cycle(calls)))


def _compare_losses(bench: Bench, job: str, like: MLP, X: Float32s, y: Ints) -> None:
    """Cross-entropy on fresh rows, over three seeds: speed is worth nothing if less is learnt."""
    import torch

    fresh, truth = _examples((X.shape[1], int(y.max()) + 1), 5_000, seed=1)
    standardised = torch.from_numpy((fresh - X.mean(axis=0)) / X.std(axis=0))
    losses: dict[str, list[float]] = {"FaultScout": [], "PyTorch": []}
    for seed in range(1 if bench.quick else 3):
        model = replace(like, seed=seed)
        torch.manual_seed(seed)
        ours = torch.from_numpy(model.fit(X, y).logits(fresh))
        theirs = train_in_pytorch(model, X, y).eval()(standardised).detach()
        for found, logits in zip(losses.values(), (ours, theirs), strict=True):
            found.append(torch.nn.functional.cross_entropy(logits, torch.from_numpy(truth)).item())
    for name, found in losses.items():
        bench.record(f"{job}, loss on fresh rows, {name}", float(np.mean(found)))


def _examples(widths: tuple[int, ...], n_rows: int, seed: int = 0) -> tuple[Float32s, Ints]:
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, widths[0])).astype(np.float32)
    return X, X[:, : widths[-1]].argmax(axis=1)

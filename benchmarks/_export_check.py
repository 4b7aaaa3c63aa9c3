"""`export --check` as a whole process, on the default plant model of 100 classes."""

from contextlib import chdir
from tempfile import TemporaryDirectory

import numpy as np

import faultscout
from benchmarks import _processes
from benchmarks.harness import Bench
from faultscout.tables import write_table
from gcdt_core import AutoModel


def run(bench: Bench) -> None:
    n_rows, n_classes = (300, 5) if bench.quick else (10_000, 100)
    random = np.random.default_rng(0)
    y = random.integers(n_classes, size=2 * n_rows)
    X = 0.8 * random.normal(size=(n_classes, 30))[y] + random.normal(size=(len(y), 30))
    labels, names = np.where(y, y.astype(str), "normal"), [f"v{column}" for column in range(30)]
    with TemporaryDirectory() as folder, chdir(folder):
        write_table("train.csv", dict(zip(names, X[:n_rows].T, strict=True)))
        model = AutoModel(monitored=names[:3])
        faultscout.save(model.fit(faultscout.read_table("train.csv"), labels[:n_rows]), "plant.npz")
        faultscout.export(model, "c", check=X[:9])  # so that its kernels are compiled
        for count in (n_rows // 10, n_rows):
            write_table("rows.csv", dict(zip(names, X[-count:].T, strict=True)))
            arguments = "export", "plant.npz", "--out", "c", "--check", "rows.csv"
            cost = _processes.measure(_processes.faultscout_command(*arguments))
            bench.record(f"export --check, {count:,} rows, time", cost.seconds, "s")
            bench.record(f"export --check, {count:,} rows, memory", cost.megabytes, "MB")

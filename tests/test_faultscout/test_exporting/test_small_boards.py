"""Saved models on a small Linux board: with NumPy alone, and from a read-only install."""

import inspect
import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import faultscout

PACKAGES = ("faultscout", "faultscout_base", "gcdt_core", "nn_lite", "ugv_sim")


@pytest.fixture(scope="module")
def install(tmp_path_factory):
    """A copy with a file in the place of every cache folder, which stops even the root user."""
    folder, root = tmp_path_factory.mktemp("install"), Path(faultscout.__file__).parent.parent
    for package in PACKAGES:
        shutil.copytree(root / package, folder / package, ignore=lambda *_: ["__pycache__"])
    for module in list(folder.rglob("__init__.py")):
        module.with_name("__pycache__").touch()
    (folder / "home").touch()
    return folder


def python(install, script, *options, beside=()):
    """The JSON that a script prints, with no home to write to."""
    paths = ":".join(map(str, [install, *beside]))
    done = subprocess.run(
        [sys.executable, *options, "-c", script],
        env={"PYTHONPATH": paths, "HOME": str(install / "home"), "NUMBA_OPT": "0"},
        cwd=install,
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


def step(model):
    row = [0.5, -1.0, 0.2, float("nan"), 1.5, -0.3, 0.0, 2.0]
    if hasattr(model, "channels_"):
        monitor = model.monitor(["x", "y", "theta", "u1", "u2", "u3", "u4", "heat", "shake"])
        for sample in range(30):
            monitor.push(sample / 20, [sample / 40, 0, 0.1, 1, 1, 1, 1, 23.7, (-1) ** sample])
        return list(monitor.probabilities.values())
    if not hasattr(model, "start"):
        return model.predict_proba([row])[0].tolist()
    inspection = model.start({column: row[column] for column in model.plan.monitored})
    while (request := inspection.request) is not None:
        inspection.tell(request.variable, row[model.index(request.variable)])
    monitor = model.monitor() if model.watch_ else None
    events = monitor.push_many(range(9), [row[: model.n_features_in_]] * 9) if monitor else []
    return [len(events), inspection.steps, *inspection.probabilities.tolist()]


def test_every_kind_loads_and_steps_with_numpy_alone(every_kind, install, tmp_path):
    for folder in Path(np.__file__).parent.parent.glob("numpy*"):
        (tmp_path / folder.name).symlink_to(folder)
    models = {str(tmp_path / f"{name}.npz"): model for name, (model, _) in every_kind.items()}
    for path, model in models.items():
        faultscout.save(model, path)
    script = (
        f"import importlib.util, json, faultscout\n{inspect.getsource(step)}\n"
        "assert not importlib.util.find_spec('numba')\n"
        f"print(json.dumps([step(faultscout.load(path)) for path in {list(models)}]))"
    )
    answers = python(install, script, "-S", beside=[tmp_path])
    for answer, model in zip(answers, models.values(), strict=True):
        assert answer == pytest.approx(step(model), abs=1e-4)


def test_hard_case_read_only_install(install):
    before = set(install.rglob("*"))
    script = """if True:
        import json, gcdt_core, faultscout_base.jit.kernels as kernels
        assert kernels.COMPILED
        tree = gcdt_core.DecisionTree().fit([[0.0], [1.0], [2.0]], ["low", "low", "high"])
        print(json.dumps([gcdt_core.__file__, *tree.predict([[0.5], [3.0]])]))"""
    source, *labels = python(install, script)
    assert Path(source).is_relative_to(install)
    assert labels == ["low", "high"]
    assert set(install.rglob("*")) == before

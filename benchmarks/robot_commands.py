"""The robot commands as whole processes, and the monitor: start-up, long logs and scaling."""

import json
import os
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import faultscout
from benchmarks._processes import faultscout_command, measure, python, record_growth, warm_seconds
from benchmarks.harness import Bench, median_seconds
from faultscout.robot.simulation.logs import write_log
from faultscout.tables import write_table
from ugv_sim import Detector, Log, Rosbot, simulate_fleet

_HOUR = 120  # runs of 30 s
_PEER_SCRIPT = """
import json, sys, types, numpy, pandas, torch
from benchmarks._peer_networks import train_in_pytorch
log = pandas.read_csv(sys.argv[1])
X, y = numpy.load(sys.argv[2]).values()
network = train_in_pytorch(types.SimpleNamespace(**json.loads(sys.argv[3])), X, y)
torch.save(network.state_dict(), sys.argv[4])
"""


def run(bench: Bench) -> None:
    with TemporaryDirectory() as name:
        folder = Path(name)
        _small_inputs(bench, folder)
        log = simulate_fleet(Rosbot(), 8 if bench.quick else 400, seed=101)
        detector = _fit_and_watch(bench, folder, log)
        _monitor(bench, detector, log.split_runs()[0])
        if not bench.quick and os.name == "posix":
            _scaling(bench, folder)
            _from_health(bench, folder)
            _shapes(bench)


def _robot(*arguments: object) -> list[object]:
    return faultscout_command("robot", *arguments)


def _on_log(verb: str, log: Path) -> list[object]:
    """`fit`, `evaluate` or `watch`, with the model file that lies beside the log."""
    model = log.with_suffix(".npz")
    if verb == "fit":
        return _robot("fit", log, "--label=label", "--out", model)
    return _robot(verb, model, log)


def _small_inputs(bench: Bench, folder: Path) -> None:
    log, model = folder / "small.csv", folder / "small.npz"
    commands = {
        "robot simulate": _robot("simulate", "--vehicle=rosbot", "--runs=8", "--out", log),
        "robot fit": _on_log("fit", log),
        "robot evaluate": _on_log("evaluate", log),
        "robot evaluate --report": [*_on_log("evaluate", log), "--report", folder / "report.html"],
        "robot watch": _on_log("watch", log),
        "robot drive": _robot("drive", model),
        "info": faultscout_command("info", model),
        "export": faultscout_command("export", model, "--out", folder),
    }
    bench.record("--help", warm_seconds(bench, faultscout_command("--help")), "s", at_most=0.3)
    for name, command in list(commands.items())[: 2 if bench.quick else None]:
        bench.record(f"{name}, small input", warm_seconds(bench, command), "s", at_most=1.5)


def _fit_and_watch(bench: Bench, folder: Path, log: Log) -> Detector:
    path, model = folder / "log.csv", folder / "log.npz"
    write_log(path, log)
    fit, peers = partial(python, *_on_log("fit", path)), {}
    fit()
    detector: Detector = faultscout.load(model)
    if find_spec("torch") and find_spec("pandas"):
        peers["pandas and PyTorch"] = partial(python, *_peer_fit(folder, path, detector, log))
    else:
        bench.report_missing("pandas and torch")
    bench.race(f"robot fit, {len(log):,} rows", fit, peers, at_least=3, rounds=3)
    replay = warm_seconds(bench, _on_log("watch", path))
    bench.record("robot watch, against real time", len(log) / 100 / replay, "x", at_least=1_000)
    return detector


def _peer_fit(folder: Path, path: Path, detector: Detector, log: Log) -> list[object]:
    """The peer reads the log, but is handed finished windows and validates nothing."""
    windows = detector.windows(log)
    codes = detector.classes_.searchsorted(np.asarray(log.labels)[windows.rows])
    picked = np.arange(detector.network_.n_samples_) % len(codes)
    np.savez(folder / "windows.npz", windows.features[picked], codes[picked])
    settings = json.dumps(detector.network_.get_params())
    return ["-c", _PEER_SCRIPT, path, folder / "windows.npz", settings, folder / "peer.pt"]


def _monitor(bench: Bench, detector: Detector, run: Log) -> None:
    samples = list(zip(run.time.tolist(), run.select(detector.channels_).values, strict=True))
    monitor, features = detector.monitor(), detector.windows(run).features[0]

    def push_all() -> None:
        for time, values in samples:
            monitor.push(time, values)

    network = partial(detector.network_.predict_one, features)
    seconds = median_seconds({"push": push_all, "network": network}, 1 if bench.quick else 5)
    each = seconds["push"] / len(samples)
    bench.record("Monitor.push", 1e6 * each, "us")
    bench.record("Monitor.push, in bare network calls", each / seconds["network"], at_most=5)


def _scaling(bench: Bench, folder: Path) -> None:
    logs = [folder / "hour.csv", folder / "ten-hours.csv"]
    for path, runs in zip(logs, (_HOUR, 10 * _HOUR), strict=True):
        write_log(path, simulate_fleet(Rosbot(), runs, seed=102))
    for name in "fit", "evaluate", "watch":
        small, large = (measure(_on_log(name, log)) for log in logs)
        bench.record(f"robot {name}, ten hours", large.seconds, "s")
        bench.record(f"robot {name}, ten hours, peak memory", large.megabytes, "MB")
        record_growth(bench, f"robot {name}, ten hours against one", small, large)


def _from_health(bench: Bench, folder: Path) -> None:
    """Vibration with no labels, pose or commands."""
    rng, log, model = np.random.default_rng(0), folder / "health.csv", folder / "health.npz"
    for name, rate, seconds in ("an hour at 100 Hz", 100, 3_600), ("a minute at 20 kHz", 20e3, 60):
        rows = np.arange(rate * seconds)
        values = np.sin(rows * rng.uniform(0.1, 1, (6, 1))) + rng.normal(size=(6, len(rows)))
        channels = {f"acc{index}": column for index, column in enumerate(values)}
        write_table(log, {"time": rows / rate} | channels, decimals=5)
        for verb, *arguments in ("fit", log, "--out", model), ("watch", model, log):
            cost = measure(_robot(verb, *arguments))
            bench.record(f"robot {verb} from health, {name}", cost.seconds, "s", at_most=60)
            bench.record(f"robot {verb} from health, {name}, peak memory", cost.megabytes, "MB")


def _shapes(bench: Bench) -> None:
    """Logs of 300,000 rows that nothing was tuned to, through the Python calls."""
    rng, rows = np.random.default_rng(0), np.arange(300_000)
    for name, run_rows, n_channels, n_classes, missing in [
        ("one long run", len(rows), 6, 4, 0),
        ("2,000 short runs", 150, 6, 4, 0),
        ("100 classes", 1_000, 6, 100, 0),
        ("60 channels", 3_000, 60, 4, 0),
        ("a third of the values missing", 3_000, 6, 4, 1 / 3),
    ]:
        labels = rows // min(run_rows, 3_000) % n_classes
        values = rng.normal(size=(len(rows), n_channels)) + labels[:, None] / 4
        values[rng.random(values.shape) < missing] = np.nan
        channels = tuple(f"c{index}" for index in range(n_channels))
        log = Log(rows % run_rows / 100, values, channels, labels, rows // run_rows)
        detector = Detector()
        bench.race(f"Detector.fit, {name}", partial(detector.fit, log), {}, rounds=1)
        bench.race(f"Detector.evaluate, {name}", partial(detector.evaluate, log), {}, rounds=1)

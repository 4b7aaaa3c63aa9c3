"""The default detector on unseen simulated robots and routes, beside three baselines."""

from collections.abc import Iterable
from statistics import mean
from typing import Any, NamedTuple

import numpy as np

from benchmarks._residual import CLASSES, residual_probabilities
from benchmarks.harness import Bench
from faultscout_base.monitoring.alarms import CANNOT_TELL
from gcdt_core import DecisionTree
from ugv_sim import Detector, Log, PaperVehicle, Rosbot, Scores, simulate_fleet
from ugv_sim.detection.pipeline import Replay
from ugv_sim.detection.runtime.sampling import DRIVEN, PARKED
from ugv_sim.vehicle import Vehicle


class Case(NamedTuple):
    name: str
    vehicle: Vehicle
    paper_preset: str
    accuracy: float
    """This and the two below are targets."""
    mismatched_accuracy: float | None
    delay: float


_CASES = [
    Case("3 classes", PaperVehicle(), "paper-simulation", 97, None, 0.2),
    Case("5 classes", Rosbot(), "paper", 96, 93, 1.0),
]
# No setting was chosen on fleets of these seeds.
_TRAINING_SEEDS, _TEST_SEED, _HEALTHY_SEEDS = (131, 132, 133), 230, range(331, 338)
_FURTHER_FAULTS = ("dead", "weak", "stalled", "encoder")


def run(bench: Bench) -> None:
    for case in _CASES:
        logs = [_fleet(bench, case, seed) for seed in _TRAINING_SEEDS[: 1 if bench.quick else None]]
        detectors = [Detector(seed=seed).fit(log) for seed, log in enumerate(logs)]
        test = _fleet(bench, case, _TEST_SEED)
        _score(bench, case, detectors, test)
        _false_alarms(bench, case, detectors)
        _baselines(bench, case, detectors[0], logs[0], test)
    _faults_never_shown(bench, _CASES[-1], detectors[0])
    _further_faults(bench, _CASES[-1])


def doubted_percent(replayed: Replay) -> float:
    """Of the windows in which every wheel is driven, those whose verdict is `cannot_tell`."""
    return 100 * float(np.mean(replayed.verdicts[replayed.outcomes == DRIVEN] == CANNOT_TELL))


def _fleet(bench: Bench, case: Case, seed: int, **recipe: Any) -> Log:
    size: dict[str, Any] = {"runs": 16, "seconds": 10} if bench.quick else {}
    return simulate_fleet(case.vehicle, seed=seed, **recipe | size)


def _score(bench: Bench, case: Case, detectors: list[Detector], test: Log) -> None:
    name, scores = case.name, [detector.evaluate(test) for detector in detectors]
    bench.record(f"{name}, parameters", detectors[0].n_parameters, at_most=2_000)
    bench.record(f"{name}, accuracy driving", _driving(scores), "%", at_least=case.accuracy)
    bench.record(f"{name}, worst seed", min(_driving([one]) for one in scores), "%")
    bench.record(f"{name}, accuracy of all windows", 100 * mean(s.accuracy for s in scores), "%")
    integer = _driving(detector.evaluate(test, int8=True) for detector in detectors)
    bench.record(f"{name}, lost to int8", _driving(scores) - integer, "points", at_most=0.3)
    mismatched = _fleet(bench, case, _TEST_SEED, mismatch=0.2)
    accuracy = _driving(detector.evaluate(mismatched) for detector in detectors)
    bench.record(f"{name}, motors differ by 20%", accuracy, "%", at_least=case.mismatched_accuracy)
    _record_alarms(bench, name, scores, case.delay)


def _record_alarms(bench: Bench, name: str, scores: list[Scores], delay: float | None) -> None:
    for title, field, unit, target in [
        ("median delay", "median_delay_s", "s", delay),
        ("p95 delay", "p95_delay_s", "s", None),
        ("faults", "n_faults", "", None),
        ("missed faults", "missed_faults", "", None),
        ("wrong alarms", "wrong_alarms", "", None),
        ("false alarms an hour, between faults", "false_alarms_per_hour", "", None),
    ]:
        if None not in (values := [getattr(one, field) for one in scores]):
            bench.record(f"{name}, {title}", mean(values), unit, at_most=target)


def _false_alarms(bench: Bench, case: Case, detectors: list[Detector]) -> None:
    alarms, hours = np.zeros(len(detectors)), 0.0
    for seed in _HEALTHY_SEEDS[: 1 if bench.quick else None]:
        log = _fleet(bench, case, seed, faults=())
        scores = [detector.evaluate(log) for detector in detectors]
        alarms += [one.false_alarms or 0 for one in scores]
        hours += scores[0].healthy_hours or 0
    bench.record(f"{case.name}, healthy hours", hours)
    bench.record(f"{case.name}, false alarms an hour", alarms.mean() / hours, at_most=1)
    bench.record(f"{case.name}, false alarms an hour, worst seed", alarms.max() / hours)


def _baselines(bench: Bench, case: Case, detector: Detector, training: Log, test: Log) -> None:
    """Each learns from the same varied fleet as the detector, where it learns at all."""
    seen, unseen = detector.windows(training), detector.windows(test)
    driving = unseen.outcomes[unseen.rows] > PARKED
    truth = np.asarray(test.labels)[unseen.rows][driving]
    tree = DecisionTree(max_depth=20, min_samples_leaf=10, n_jobs=-1)
    tree.fit(seen.features, np.asarray(training.labels)[seen.rows])
    accuracy = tree.score(unseen.features[driving], truth)
    bench.record(f"{case.name}, a tree on the same windows", 100 * accuracy, "%")
    if isinstance(case.vehicle, PaperVehicle):
        guesses = np.array(CLASSES)[residual_probabilities(test)[unseen.rows].argmax(axis=1)]
        accuracy = float(np.mean(guesses[driving] == truth))
        bench.record(f"{case.name}, model-based residual", 100 * accuracy, "%")
    paper = Detector(preset=case.paper_preset, epochs=1 if bench.quick else None).fit(training)
    name, scores = f"{case.name}, the paper's recipe", [paper.evaluate(test)]
    bench.record(f"{name}, parameters", paper.n_parameters)
    bench.record(f"{name}, accuracy driving", _driving(scores), "%")
    _record_alarms(bench, name, scores, None)


def _faults_never_shown(bench: Bench, case: Case, detector: Detector) -> None:
    for kind in _FURTHER_FAULTS[1:]:
        scores = detector.evaluate(_fleet(bench, case, _TEST_SEED, faults=(kind,), runs=100))
        share = scores.faulty_called_healthy_share or 0
        bench.record(f"{case.name}, {kind} called healthy", 100 * share, "%", at_most=15)
    healthy = detector.replay(_fleet(bench, case, _HEALTHY_SEEDS[0], faults=(), runs=100))
    bench.record(f"{case.name}, healthy driving in doubt", doubted_percent(healthy), "%")


def _further_faults(bench: Bench, case: Case) -> None:
    training = _fleet(bench, case, _TRAINING_SEEDS[0], faults=_FURTHER_FAULTS, runs=800)
    detector = Detector().fit(training)
    for kind in _FURTHER_FAULTS:
        scores = [detector.evaluate(_fleet(bench, case, _TEST_SEED, faults=(kind,), runs=100))]
        name = f"{len(detector.classes_)} classes, {kind}"
        bench.record(f"{name}, accuracy driving", _driving(scores), "%")
        _record_alarms(bench, name, scores, None)


def _driving(scores: Iterable[Scores]) -> float:
    return 100 * mean(one.accuracy_driving or 0 for one in scores)

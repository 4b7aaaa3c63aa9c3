"""The fitted detector: window layout, network and alarm filter."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from faultscout_base import checks
from faultscout_base.arrays import Array, Ints
from faultscout_base.checks import require
from faultscout_base.estimator import all_or_nothing, fitted
from faultscout_base.fingerprints import fingerprint, share_seen
from faultscout_base.healthy import healthy_class
from faultscout_base.monitoring.alarms import MAX_VOTE, NO_CLASS, AlarmFilter
from faultscout_base.monitoring.outcomes import PENDING
from faultscout_base.progress import Progress, silent
from nn_lite import MLP, quantise
from ugv_sim.detection.fitting.injection import allowing_dead_sensors
from ugv_sim.detection.fitting.learning import passages
from ugv_sim.detection.fitting.presets import PRESETS
from ugv_sim.detection.fitting.settings import DetectorSettings
from ugv_sim.detection.fitting.stages import Job, fit_to_health, fit_to_labels
from ugv_sim.detection.fitting.validation import Validation
from ugv_sim.detection.misfit import find_misfit
from ugv_sim.detection.monitor import Monitor
from ugv_sim.detection.pipeline import Pipeline, Replay, replay
from ugv_sim.detection.runtime.layout import Layout
from ugv_sim.detection.runtime.novelty import Novelty
from ugv_sim.detection.runtime.windows import Windows, log_windows
from ugv_sim.detection.scores import Scores, number_classes, score
from ugv_sim.log import Log

_HEALTHY = "normal"


@dataclass(eq=False)
class Detector(DetectorSettings):
    """Tells a robot's condition from the last second or so of its telemetry.

    Samples pass the sensor checks and are cut into windows. A small network scores each window,
    and a CUSUM turns those scores into a steady verdict. A healthy baseline raises the alarm
    "unknown condition" for whatever is unlike health and has no class.

    Parameters
    ----------
    preset : {"default", "paper", "paper-simulation"}, default "default"
        Our own recipe, or the vehicle paper's for hardware (section 3) or simulation (section 2).
    window_seconds : float, optional
        How far back a window reaches. By default from 0.5 to 1.4 s, or ten samples of a slow log.
    healthy : optional
        The label of health. By default "normal", "healthy", "ok" or the like, if there is one.
    pose : list of str, optional
        The channels of x, y and heading, or the heading alone. By default `x`, `y` and `theta`.
    commands : list of str, optional
        One channel for each actuator. By default `u1`, `u2`..., or the likes of `pwm_left`.
    false_alarms_per_hour : float, default 1
        What the alarm's threshold aims at. Fewer means later alarms.
    hidden : list of int, optional
        The widths of the network's hidden layers. By default they follow from the channels.
    epochs : int, optional
        Passes over the training windows. By default the preset's.
    depth, vote : int, optional
        For the paper's presets: the samples of a window (L) and the windows of a vote (N).
    seed : int, default 0
    n_jobs : int or None, default -1
        Threads, with -1 for one on each core. The result does not depend on it.

    Attributes
    ----------
    classes_ : array of shape (classes,)
        From health alone: the healthy label, and then the name of each command.
    channels_ : tuple of str
        The channels that it reads, in its own order.
    layout_ : Layout
        How samples are checked and cut into windows.
    network_ : MLP
        It maps a window's features to an index of `classes_`.
    alarm_ : AlarmFilter
    novelty_ : Novelty or None
        The healthy baseline and its alarm. The paper's recipes and logs without health have none.
    validation_ : Validation
        Out-of-fold figures from training.
    fingerprint_ : array
        Hashes by which `evaluate` recognises the training rows.

    Examples
    --------
    >>> time = np.arange(1200) / 50
    >>> labels = np.where(time % 8 < 4, "normal", "jam")
    >>> current = np.random.default_rng(0).normal(1.5 + 2 * (labels == "jam"), 0.1)
    >>> log = Log(time, current[:, None], ["current"], labels, runs=time // 8)
    >>> detector = Detector(window_seconds=0.4).fit(log)
    >>> [event.label for event in detector.monitor().push_many(time[:400], log.values[:400])]
    [None, 'normal', 'jam']
    """

    classes_: Array = fitted()
    channels_: tuple[str, ...] = fitted()
    layout_: Layout = fitted()
    network_: MLP = fitted()
    alarm_: AlarmFilter = fitted()
    novelty_: Novelty | None = fitted()
    validation_: Validation = fitted()
    fingerprint_: Ints = fitted()

    @all_or_nothing
    def fit(self, log: Log, *, progress: Progress = silent) -> Self:
        """Learn the sensor checks, the network, the healthy baseline and the alarms' thresholds.

        Parameters
        ----------
        log : Log
            Without labels, every row is healthy. Validation holds out whole runs, so give three
            or more of each class.
        progress : callable, optional
            Called with a stage's name, the steps done and the steps in all.

        Returns
        -------
        Detector
            This one, fitted.
        """
        self._check_settings()
        require(isinstance(log, Log) and len(log), "fit needs a Log with some rows.")
        usual = _HEALTHY if self.healthy is None else self.healthy
        labels = np.full(len(log), usual) if log.labels is None else log.labels
        self.classes_, codes = checks.encode_labels(labels, len(log))
        healthy = healthy_class(self.classes_.tolist(), self.healthy)
        cleaned, layout, n_false_readings = self._survey(log, codes)
        self.channels_ = cleaned.channels
        self.fingerprint_ = fingerprint(passages(log.select(self.channels_).values))
        is_all_healthy = healthy is not None and len(self.classes_) == 1
        require(not (is_all_healthy and layout.is_raw), "The paper's recipes need labelled faults.")
        self.layout_ = allowing_dead_sensors(layout) if is_all_healthy else layout
        progress("cutting windows", 0, 1)
        windows = log_windows(self.layout_, cleaned, n_jobs=self.n_jobs)
        self._require_each_class(codes[windows.rows])
        if is_all_healthy and len(layout.commands):
            commands = [self.channels_[command] for command in layout.commands]
            self.classes_ = np.array([str(self.classes_[0]), *commands])

        job = Job(
            self.layout_,
            NO_CLASS if healthy is None else healthy,
            partial(self._untrained_network, self.layout_, len(self.classes_), is_all_healthy),
            self.false_alarms_per_hour,
            self.seed,
            self.n_jobs,
            progress,
        )
        stages = (fit_to_health if is_all_healthy else fit_to_labels)(job, cleaned, windows)
        self.network_, self.alarm_, self.novelty_, figures = stages
        if layout.is_raw:
            vote = self.vote or round(PRESETS[self.preset].vote_seconds / layout.hop_seconds)
            self.alarm_ = self.alarm_._replace(vote=min(max(vote, 1), MAX_VOTE))
        self.validation_ = figures._replace(
            by_whole_runs=len(log.run_rows) > 1,
            unused_share=float(np.mean(windows.outcomes < PENDING)),
            false_readings=n_false_readings,
        )
        return self

    @property
    def n_parameters(self) -> int:
        """The number of the network's weights and biases."""
        return self.network_.n_parameters

    def monitor(self, channels: Sequence[str] | None = None, *, int8: bool = False) -> Monitor:
        """Start following one robot on line.

        Parameters
        ----------
        channels : list of str, optional
            The order of each sample's values, which may include others. By default `channels_`.
        int8 : bool, default False
            Whether to run the network in integers, as the int8 export does.

        Returns
        -------
        Monitor
        """
        return Monitor(self._pipeline(int8), channels)

    def windows(self, log: Log) -> Windows:
        """Cut `log` into windows, for trying other classifiers.

        Parameters
        ----------
        log : Log
            With the detector's channels.

        Returns
        -------
        Windows
            With `features` of shape (windows, features), and the `rows` that end the windows.
        """
        return log_windows(self.layout_, log.select(self.channels_), n_jobs=self.n_jobs)

    def replay(self, log: Log, *, int8: bool = False) -> Replay:
        """Put each run of a log through a fresh monitor.

        Parameters
        ----------
        log : Log
            It needs no labels.
        int8 : bool, default False
            Whether to run the network in integers, as the int8 export does.

        Returns
        -------
        Replay
            Each window's `logits`, and each row's `verdicts`.
        """
        return replay(self._pipeline(int8), log, self.n_jobs)

    def evaluate(self, log: Log, *, int8: bool = False) -> Scores:
        """Score the windows and the alarms. A log in other units than training's is refused.

        Parameters
        ----------
        log : Log
            With labels, and best of runs that were not trained on.
        int8 : bool, default False
            Whether to run the network in integers, as the int8 export does.

        Returns
        -------
        Scores
        """
        return self.score_replay(log, self.replay(log, int8=int8))

    def score_replay(self, log: Log, replayed: Replay) -> Scores:
        """Give the result of `evaluate`, from a replay that is already at hand.

        Parameters
        ----------
        log : Log
            With labels.
        replayed : Replay
            What `replay` gave for it.

        Returns
        -------
        Scores
        """
        pipeline, log = self._pipeline(), log.select(self.channels_)
        scores = score(
            pipeline, self.n_parameters, self.validation_.from_health_alone, log, replayed
        )
        coded = replace(
            log,
            labels=number_classes(self.classes_, self.alarm_.healthy, np.asarray(log.labels))[1],
        )
        # Faults that the detector has no class for would make any log score badly.
        is_known = np.asarray(coded.labels) < len(self.classes_)
        counts = scores.confusion[: len(self.classes_)]
        error = 1 - counts.trace() / counts.sum() if counts.any() else 0
        expected_error = 1 - (self.validation_.accuracy or 1)
        return replace(
            scores,
            trained_on_share=share_seen(self.fingerprint_, passages(log.values)),
            misfit=find_misfit(pipeline, coded.take(is_known), error, expected_error),
        )

    def check(self) -> None:
        """Refuse fitted fields that do not agree. Loading a model file calls this."""
        classes, network = self.classes_, self.network_
        require(classes.ndim == 1 and len(np.unique(classes)) == len(classes), "bad classes")
        require(np.array_equal(network.classes_, np.arange(len(classes))), "bad network")
        require(network.n_features_in_ == self.layout_.n_features, "bad network")
        n_channels = self.layout_.n_channels
        require(len(set(self.channels_)) == len(self.channels_) == n_channels, "bad channels")
        require(self.fingerprint_.ndim == 1, "bad fingerprint")
        require(len(self.validation_.false_readings) in (0, n_channels), "bad counts")
        require(self.alarm_.healthy < len(classes), "bad healthy class")
        if self.novelty_ is not None:
            require(self.alarm_.healthy >= 0 and not self.alarm_.vote, "bad baseline")
            require(self.novelty_.features.max() < self.layout_.n_features, "bad baseline")

    def _pipeline(self, int8: bool = False) -> Pipeline:
        logits_of = quantise(self.network_).float_logits if int8 else self.network_.logits
        return Pipeline(
            self.channels_, self.classes_, self.layout_, logits_of, self.alarm_, self.novelty_
        )

    def _require_each_class(self, codes: Array) -> None:
        lacking = self.classes_[np.bincount(codes, minlength=len(self.classes_)) == 0].tolist()
        require(
            not lacking,
            f"No whole window of {self.layout_.window_seconds:.3g} s ends in the class "
            f"{', '.join(map(repr, lacking[:5]))}. Its rows are too few, or some channel has no "
            "values there. Record more, choose a shorter window or leave that channel out.",
        )

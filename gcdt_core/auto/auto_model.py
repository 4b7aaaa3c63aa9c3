"""The default plant model: whichever tree or mixture diagnoses held-out episodes best."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass
from functools import partial
from typing import Any, Self, cast

import numpy as np

from faultscout_base.arrays import Array, Bools, Floats, Ints
from faultscout_base.checks import as_matrix, check_number, column_names, require
from faultscout_base.estimator import all_or_nothing, fitted
from faultscout_base.monitoring.events import UNKNOWN_CONDITION
from faultscout_base.progress import Progress, silent
from gcdt_core.auto import candidates, sizing
from gcdt_core.auto.calibration import CalibratedBelief, Calibration
from gcdt_core.auto.candidates import Candidate
from gcdt_core.auto.healthy_model import HealthyModel
from gcdt_core.auto.history_fitting import fit_history
from gcdt_core.auto.learning_health import LearnsHealth
from gcdt_core.auto.profiles import (
    ProfileEntry,
    describe_history,
    describe_profiles,
    profile_classes,
)
from gcdt_core.auto.search import FAMILIES, Search
from gcdt_core.auto.surprise_limits import surprise_limits
from gcdt_core.auto.trials import STEPS, Chosen, Trial, Trials
from gcdt_core.inspection.trace import readings_so_far
from gcdt_core.mixtures.model import MixtureModel

Limit = Callable[["AutoModel"], bool]
_AFFORDABLE_LOSS = 0.005
"""The accuracy that may be given up to fit a small chip, and to keep the watch within a limit."""


@dataclass(eq=False)
class AutoModel(LearnsHealth):
    """The default plant model: the best of the paper's trees and two families of mixture.

    Held-out episodes choose the model, calibrate its confidence and set what counts as unknown.
    Given a clock, they also decide whether it uses the monitored variables' history.

    Parameters
    ----------
    monitored, site, seed, n_jobs, miss_cost, protect_rare, healthy, false_trips_per_day
        As for `PlantModel`.
    validation_share : float, default 0.2
        The share of the episodes in each fold of the cross-validation.
    families : sequence of str, default ("trees", "gaussians", "histograms")
        Which kinds of model to try.
    false_flag_rate : float, default 0.02
        The share of inspections of known conditions that a mixture may call unknown at some step.

    Attributes
    ----------
    chosen_ : PlantModel
        The best candidate, refitted on every row. `PlantModel` lists the shared attributes.
    calibration_ : Calibration
        How its probabilities are sharpened or flattened.
    candidates_ : tuple of Candidate
        The finalists, the chosen one first. Empty if no rows could be held out, or none fitted.
    profiles_ : tuple of ProfileEntry
        What a chosen mixture measures under each class, for `explain`.

    Examples
    --------
    >>> y = np.repeat(["normal", "leak"], [190, 10])
    >>> X = np.random.default_rng(0).normal([60, 5], 0.1, (200, 2))
    >>> X[y == "leak", 1] -= 2
    >>> model = AutoModel(monitored=[0], families=["gaussians"]).fit(X, y)
    >>> model.predict([[60, 5], [60, 3]], confidence=0.95).tolist()
    ['normal', 'leak']
    """

    validation_share: float = 0.2
    families: Sequence[str] = FAMILIES
    false_flag_rate: float = 0.02

    chosen_: Chosen | HealthyModel = fitted()
    calibration_: Calibration = fitted()
    candidates_: tuple[Candidate, ...] = fitted()
    profiles_: tuple[ProfileEntry, ...] = fitted()

    @all_or_nothing
    def fit(
        self,
        X: Any,
        y: Any = None,
        groups: Any = None,
        *,
        times: Any = None,
        runs: Any = None,
        validation: Any = None,
        progress: Progress = silent,
        fits: Limit = lambda model: True,
    ) -> Self:
        """Compare the candidates on held-out episodes, and refit the best on every row.

        Parameters
        ----------
        X : array or data frame of shape (rows, variables)
            Rows with every variable. NaN, or a sentinel such as -9999, is one not recorded.
        y : array of shape (rows,), optional
            Each row's condition. Without it, or if it is always the healthy one, the model learns
            a baseline of health, and its only other class is "unknown condition". If `monitored`
            is empty too, every variable is then monitored.
        groups : array of shape (rows,), optional
            Each row's episode; whole episodes are held out. By default, stretches of one label.
        times : array of shape (rows,), optional
            Each row's time, in seconds or as ``datetime64``.
        runs : array of shape (rows,), optional
            Each row's run, within which time flows. A clock that restarts begins one by itself.
        validation : array of bool of shape (rows,), optional
            Exactly which rows to hold out.
        progress : callable, optional
            Called with the name of a stage, the parts done and their total.
        fits : callable, optional
            Only models for which it returns True compete. Failing all, the result is a lone leaf.

        Returns
        -------
        self
        """
        check_number("false_flag_rate", self.false_flag_rate, 0, 0.5)
        require(
            self.families and set(self.families) <= set(FAMILIES),
            f"families must list one or more of {', '.join(FAMILIES)}, not {self.families!r}.",
        )
        if y is None:
            y = np.full(len(_first_column(X)), "normal" if self.healthy is None else self.healthy)
        training = self._prepare(X, y, groups, validation, times, runs)
        self._start_afresh()
        if self._saw_only_health:
            self.chosen_ = self._learn_health(training)
            return self
        search = Search(Trials(copy(self), training, partial(self._accepts, fits)), progress)
        winner = self._settle(search, search.finalists(self.families))
        if winner and not _has_default_size(self):
            self._shrink(lambda one: _has_default_size(one) and fits(one), search, winner)
        if (watch := self.watch_) and not fits(self):
            if winner:
                self._shrink(lambda one: fits(one._with(watch_=watch)), search, winner)
            self.watch_ = self.exporting_watch(fits(self)).watch_
        return self

    def _start_afresh(self) -> None:
        self.calibration_, self.candidates_, self.profiles_ = Calibration(), (), ()
        self.history_ = self.watch_ = None

    def _settle(self, search: Search, finalists: list[Trial]) -> Trial | None:
        """Adopt and return the first finalist that still fits when it is refitted on every row."""
        trials, winner, held_out = search.trials, None, []
        search.progress("refitting on every row", 0, 1)
        for rank, trial in enumerate(finalists):
            if chosen := search.trimmed(trials.build(trial.recipe)):
                self.chosen_, winner = chosen, trials.finished(trial)
                self.history_ = fit_history(trials, winner, self._calibrate(winner, trials))
                if trimmed := search.trimmed(chosen, gauges_kept=STEPS):
                    self.chosen_ = trimmed
                else:
                    self.history_ = None
                self.candidates_ = tuple(map(Candidate.of, [winner, *finalists[rank + 1 :]]))
                is_healthy = trials.training.codes[trials.rows] == self.healthy_code
                held_out = [self.calibration_.apply(winner.probabilities[is_healthy, 0], 0)]
                break
        else:
            self.chosen_ = trials.build("MDT")
        self.watch_ = self._learn_watch(trials.training.record, self.false_trips_per_day, held_out)
        return winner

    def _shrink(self, fits: Limit, search: Search, winner: Trial) -> None:
        """Cut the winner to a stricter limit, and keep the cut if it costs little accuracy."""
        rival = copy(self)
        rival._start_afresh()
        search.trials.fits = partial(rival._accepts, fits)
        smaller = search.resized(winner)
        is_as_good = smaller and smaller.score >= winner.score - _AFFORDABLE_LOSS
        if smaller and is_as_good and rival._settle(search, [smaller]):
            rival.candidates_ += self.candidates_[1:]
            own, other = (candidates.merit(one.candidates_, one.history_) for one in (self, rival))
            if other >= own - _AFFORDABLE_LOSS:
                vars(self).update(vars(rival))

    def _accepts(self, fits: Limit, chosen: Chosen) -> bool:
        return fits(self._with(chosen_=chosen))

    @property
    def choice(self) -> str:
        """A sentence on which model was chosen, with the finalists' held-out accuracies."""
        if self._healthy_model:
            return f"Learnt from healthy rows alone: any fault is an {UNKNOWN_CONDITION}."
        return candidates.choice(self.candidates_, self.history_)

    def explain(self, max_depth: int | None = None) -> list[str]:
        history = describe_history(self, self.history_, max_depth) if self.history_ else ()
        if isinstance(self.chosen_, MixtureModel):
            return [self.choice, *describe_profiles(self, self.profiles_, max_depth), *history]
        return [self.choice, *self.chosen_.explain(max_depth), *history]

    def check(self) -> None:
        super().check()
        n_classes, n_variables = len(self.classes_), self.n_features_in_
        require(
            np.array_equal(self.chosen_.classes_, self.classes_)
            and np.array_equal(self.chosen_.monitored_, self.monitored_)
            and np.array_equal(self.chosen_.site_.costs(), self.site_.costs()),
            "the chosen model is of another plant",
        )
        for label, variable, *_ in self.profiles_:
            require(0 <= label < n_classes and 0 <= variable < n_variables, "a bad profile")

    @property
    def _healthy_model(self) -> HealthyModel | None:
        return self.chosen_ if isinstance(self.chosen_, HealthyModel) else None

    def _with(self, **fitted_fields: Any) -> Self:
        model = copy(self)
        vars(model).update(fitted_fields)
        return model

    def _monitoring(self, monitored: Bools) -> Self:
        return super()._monitoring(monitored)._with(chosen_=self.chosen_._monitoring(monitored))

    def _calibrate(self, trial: Trial, trials: Trials) -> Floats:
        """Fit the confidence and the unknown flag. Returns the trial's calibrated probabilities."""
        matrix, codes = trials.training.matrix[trials.rows], trials.training.codes[trials.rows]
        counts = readings_so_far(matrix, trial.variables)
        given = np.pad(trial.variables >= 0, ((0, 0), (1, 0)), constant_values=True)
        rows = given.nonzero()[0]
        self.calibration_ = Calibration.fit(
            trial.probabilities[given],
            counts[given],
            codes[rows],
            trial.weights[rows],
            capped=isinstance(trial.recipe, str),
        )
        if isinstance(self.chosen_, MixtureModel) and not isinstance(trial.recipe, str):
            whole, _, surprise = trials.weigh(trial.recipe)
            self.calibration_ = self.calibration_.extended(
                trial.variables.shape[1], whole, self._count_gauges(matrix), codes, trial.weights
            )
            self.chosen_.surprise_limits_ = surprise_limits(
                self.chosen_, trial, surprise, codes, self.false_flag_rate
            )
            self.profiles_ = profile_classes(matrix, codes, trial.variables)
        return self.calibration_.apply(trial.probabilities, counts)

    def _count_gauges(self, matrix: Array) -> Ints:
        """(rows,) how many gauges were read. A narrow sum is twice as quick on a wide table."""
        return (~(np.isnan(matrix) | self.monitored_)).sum(axis=1, dtype=np.int16)

    def _blank_belief(self) -> CalibratedBelief:
        return CalibratedBelief(self.chosen_._blank_belief(), self.calibration_, self.monitored_)

    def _trace(
        self, matrix: Array, steps: int, leanings: Floats | None = None
    ) -> tuple[Floats, Ints, Bools]:
        chosen = copy(self.chosen_).set_params(n_jobs=self.n_jobs)
        probabilities, variables, unknown = chosen._trace(matrix, steps, leanings)
        counts = readings_so_far(matrix, variables)
        return self.calibration_.apply(probabilities, counts), variables, unknown

    def _glance(self, matrix: Array) -> Floats:
        if isinstance(self.chosen_, MixtureModel):
            return self.calibration_.apply(
                copy(self.chosen_).set_params(n_jobs=1).weigh(matrix)[0], 0
            )
        return super()._glance(matrix)

    def _conclude(
        self, matrix: Array, max_steps: int | None, confidence: float | None
    ) -> tuple[Floats, Bools]:
        """With no limits there is nothing to plan: a mixture weighs all of a row's readings."""
        chosen, is_limited = self.chosen_, max_steps is not None or confidence is not None
        if is_limited or not (isinstance(chosen, MixtureModel) and chosen.weighs_whole_rows_):
            return super()._conclude(matrix, max_steps, confidence)
        probabilities, counts, surprise = copy(chosen).set_params(n_jobs=self.n_jobs).weigh(matrix)
        unknown, gauges = surprise > chosen.surprise_limits_[counts], self._count_gauges(matrix)
        unknown |= (gauges == 0) & np.isnan(matrix[:, self.monitored_]).all(axis=1)
        unknown |= self.familiar_.is_beyond(matrix).any(axis=1)
        return self.calibration_.apply(probabilities, gauges), unknown


def _has_default_size(model: AutoModel) -> bool:
    return sizing.has_default_size(cast(Chosen, model.chosen_))


def _first_column(X: Any) -> Any:
    return X[next(iter(X.columns))] if column_names(X) else as_matrix(X)

"""What every plant model shares: its parameters, and the preparation of its training data."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, fields, replace
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from faultscout_base import checks
from faultscout_base.arrays import Array, Bools, Floats, Ints
from faultscout_base.checks import check_number, require
from faultscout_base.episodes import episode_numbers, hold_out
from faultscout_base.estimator import all_or_nothing, fitted
from faultscout_base.fingerprints import fingerprint, original_rows, share_seen
from faultscout_base.healthy import healthy_class
from faultscout_base.monitoring.sentinels import Sentinels
from faultscout_base.progress import Progress, silent
from gcdt_core.inspection.categories import find_categories, number_words
from gcdt_core.inspection.familiar_range import FamiliarRange
from gcdt_core.inspection.priors import miss_costs, protected_sizes
from gcdt_core.inspection.site import Site
from gcdt_core.inspection.timeline import Timeline
from gcdt_core.watching.fitting import Record
from gcdt_core.watching.watcher import Watcher, in_order

Model = TypeVar("Model", bound="PlantModel")


class Training(NamedTuple):
    """Checked training data."""

    matrix: Array
    codes: Ints
    class_weights: Floats
    """(classes,) what one row of each class counts for."""
    episodes: Ints
    held_out: Bools
    """The validation rows."""
    is_split_given: bool = False
    """Whether the caller chose them."""
    timeline: Timeline | None = None

    @property
    def record(self) -> Record:
        """The rows as a watch would have seen them."""
        return in_order(self.matrix, self.codes, self.timeline or Timeline.of(len(self.codes)))


@dataclass(eq=False)
class PlantModel(Watcher):
    """A model that diagnoses from monitored variables, and says which others to measure next.

    This is the base of `AutoModel`, `MixedTree`, `LayeredTree` and `AdaptiveTree`.

    Parameters
    ----------
    monitored : sequence of int or str, default ()
        The columns that installed sensors give, by index or name. The rest cost a measurement.
    site : Site, optional
        Where each variable is read and how long that takes. By default, 1 s and no travel.
    validation_share : float, default 1/9
        The share of each class's episodes that is held out.
    seed : int, default 0
        For the split, and for any random start.
    n_jobs : int, default -1
        Threads, or -1 for every core. The model does not depend on it.
    miss_cost : {label: float}, optional
        Multiplies a class's prior: 5 says that missing it is five times as bad. The default is 1.
    protect_rare : bool, default True
        Whether every class counts for at least as many rows as the median class, and for at most 8
        times that. If False, every row counts alike, as in the paper.
    healthy : label, optional
        The healthy class, for reports. By default it is found by its name, such as "normal".
    false_trips_per_day : float, default 0.1
        How often `monitor` may raise an alarm on a healthy plant. It needs `times` in `fit`.

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)
        The sorted labels.
    class_priors_ : ndarray of shape (classes,)
        Probabilities and confidences are those of a plant with this mix of classes.
    n_features_in_, feature_names_in_ : int, and tuple of str or None
        The number of variables, and their names if `fit` was given a data frame.
    monitored_, site_ : ndarray of bool of shape (variables,), and Site
        The parameters, as they were applied.
    sentinels_ : Sentinels
        The logger's codes that count as missing. Its `counts` are those of the training data.
    familiar_ : FamiliarRange
        A reading below its `lowest` or above its `highest` is an unknown condition.
    history_ : History or None
        What it makes of the monitored variables' recent past, if it uses that. See `recall`.
    watch_ : Watch or None
        What `monitor` knows of health. If it is None, `why_no_watch` says why.
    fingerprint_ : ndarray
        Hashes of some training rows, for `share_trained_on`.
    """

    monitored: Sequence[int | str] = ()
    site: Site | None = None
    validation_share: float = 1 / 9
    seed: int = 0
    n_jobs: int | None = -1
    miss_cost: Mapping[Any, float] | None = field(default=None, kw_only=True)
    protect_rare: bool = field(default=True, kw_only=True)
    healthy: Any = field(default=None, kw_only=True)
    false_trips_per_day: float = field(default=0.1, kw_only=True)

    class_priors_: Floats = fitted()
    fingerprint_: Ints = fitted()

    @all_or_nothing
    def fit(
        self,
        X: Any,
        y: Any,
        groups: Any = None,
        *,
        times: Any = None,
        runs: Any = None,
        validation: Any = None,
        progress: Progress = silent,
    ) -> Self:
        """Learn from recorded rows.

        Parameters
        ----------
        X : array or data frame of shape (rows, variables)
            Rows with every variable. NaN, or a sentinel such as -9999, is one not recorded.
            A data frame's column of up to 12 words, such as none, drip and spray, is an input too.
        y : array of shape (rows,)
            Each row's condition.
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

        Returns
        -------
        self
        """
        training = self._prepare(X, y, groups, validation, times, runs)
        require(
            not self._saw_only_health,
            "A tree needs faults to split on, and every row is healthy. Use AutoModel.",
        )
        self._learn(training, progress)
        self.watch_ = self._learn_watch(training.record, self.false_trips_per_day)
        return self

    def _prepare(
        self, X: Any, y: Any, groups: Any, validation: Any, times: Any = None, runs: Any = None
    ) -> Training:
        """Check the training data, and fit all that plant models share."""
        check_number("validation_share", self.validation_share, 0, 0.9)
        check_number("seed", self.seed, 0, whole=True)
        check_number("false_trips_per_day", self.false_trips_per_day, 1e-6)
        self.watch_ = None
        categories = find_categories(X) | (self.site.categories if self.site else {})
        matrix, codes = self._start_fit(number_words(X, checks.column_names(X), categories), y)
        self.site_ = self.site or Site.uniform(matrix.shape[1])
        require(
            len(self.site_.units) == matrix.shape[1],
            f"The site has {len(self.site_.units)} variables, and X has {matrix.shape[1]} columns.",
        )
        self.site_ = replace(self.site_, categories=categories)
        require(not isinstance(self.monitored, str), "monitored must be a list of columns.")
        self.monitored_ = np.zeros(matrix.shape[1], np.bool_)
        self.monitored_[[self._find(variable) for variable in self.monitored]] = True
        healthy_class(self.classes_, self.healthy)  # refuses a label that is no class
        sizes = np.bincount(codes)
        masses = protected_sizes(sizes) if self.protect_rare else sizes
        masses = masses * miss_costs(self.miss_cost, self.classes_)
        self.class_priors_, self.fingerprint_ = masses / masses.sum(), fingerprint(matrix)
        self.sentinels_, matrix = Sentinels.learn(matrix, codes, over_range=False)
        self.familiar_, self.history_ = FamiliarRange.learn(matrix, codes), None
        episodes = episode_numbers(groups, codes, original_rows(matrix))
        if validation is None:
            held_out = hold_out(episodes, codes, self.validation_share, self.seed)
        else:
            held_out = checks.as_labels(validation, len(codes), "validation")
            require(
                held_out.dtype == bool and not held_out.all(),
                "validation must be True or False for each row, and leave rows to train on.",
            )
        is_given, timeline = validation is not None, Timeline.of(len(codes), times, runs)
        return Training(matrix, codes, masses / sizes, episodes, held_out, is_given, timeline)

    @property
    def _saw_only_health(self) -> bool:
        return len(self.classes_) == 1 and self.healthy_code == 0

    def _like(self, kind: type[Model]) -> Model:
        """A model of another kind for the same plant, with all but its own part fitted."""
        model = kind()
        vars(model).update({item.name: getattr(self, item.name) for item in fields(PlantModel)})
        return model

    def _monitoring(self, monitored: Bools) -> Self:
        """The same model, in a plant that monitors these variables."""
        model = copy(self)
        vars(model).pop("plan", None)
        model.monitored_, model.watch_ = monitored, None
        return model

    def _learn(self, training: Training, progress: Progress) -> None:
        raise NotImplementedError

    def explain(self, max_depth: int | None = None) -> list[str]:
        """Say why the model asks and concludes what it does, in the plant's units.

        Parameters
        ----------
        max_depth : int, optional
            How many splits of a tree, or variables a class of a mixture, to show. By default, all.

        Returns
        -------
        list of str
            Lines of text.
        """
        raise NotImplementedError

    def share_trained_on(self, X: Any) -> float:
        """Estimate how much of a table the model was trained on.

        Parameters
        ----------
        X : array or data frame of shape (rows, variables)

        Returns
        -------
        float
            The share of its distinct rows, from 0 to 1.
        """
        return share_seen(self.fingerprint_, self._matrix(X))

    @property
    def healthy_code(self) -> int | None:
        """The index in `classes_` of the healthy class, or None if there is none."""
        return healthy_class(self.classes_, self.healthy)

    def check(self) -> None:
        """Refuse fitted fields that do not agree. Loading a model file calls this."""
        super().check()
        priors = self.class_priors_
        require(priors.shape == self.classes_.shape and np.all(priors >= 0), "bad priors")
        require(self.fingerprint_.ndim == 1, "a bad fingerprint")

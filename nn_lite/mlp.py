"""`MLP`, the multilayer perceptron as a scikit-learn style estimator."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np

from faultscout_base import checks
from faultscout_base.arrays import Array, Bools, Float32s, Floats, Ints
from faultscout_base.checks import check_number, require
from faultscout_base.episodes import episode_numbers, hold_out
from faultscout_base.estimator import Classifier, all_or_nothing, fitted
from faultscout_base.fingerprints import original_rows
from faultscout_base.progress import Progress, silent
from nn_lite import network
from nn_lite.gradients import TrainingSet
from nn_lite.layers import count_parameters, split_layers
from nn_lite.network import Network, RowClassifier
from nn_lite.scaling import Scaling, fit_scaling
from nn_lite.training import Recipe, largest_signals, merge_equal_rows, train


@dataclass(eq=False)
class MLP(Classifier):
    """A multilayer perceptron: float32 ReLU layers, trained on softmax cross-entropy.

    It standardises its inputs itself. A missing value (NaN) counts as its column's training mean,
    and a row with no value at all gets the classes' shares in training.

    Parameters
    ----------
    hidden : sequence of int, default (32, 32)
        The width of each hidden layer.
    dropout : float, default 0
        The share of each hidden layer's units that is left out of each training row. The masks
        are slices of one pool, which is shuffled again for each epoch.
    optimizer : {"adam", "sgd"}, default "adam"
        AdamW, or stochastic gradient descent with momentum.
    learning_rate : float, default 0.01
        The step size at the start of the schedule.
    momentum : float, default 0.9
        SGD's momentum, or Adam's first beta.
    schedule : {"cosine", "step", "constant"}, optional
        How the learning rate falls: "step" multiplies it by 0.9 every 3 epochs. By default
        "cosine" for Adam and "step" for SGD.
    weight_decay : float, default 0
        For Adam, each step takes `learning_rate * weight_decay` of every parameter away. For SGD
        it is an L2 penalty.
    class_weight : "balanced" or {label: weight}, optional
        The weight of each class's rows. "balanced" gives every class the same total.
    batch_size : int, default 128
        Rows in each step.
    epochs : int, default 30
        Passes over the training rows.
    patience : int, optional
        Hold out 15% of the groups, stop after this many epochs with no gain on them, and keep the
        best epoch. By default every epoch runs.
    seed : int, default 0
        Sets the first weights, the order of the rows and the dropout.

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)
        The sorted labels.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : tuple of str or None
        Their names, if `fit` was given a data frame.
    network_ : Network
        The weights, and the scaling of the inputs.
    n_samples_ : int
        The rows that `fit` was given.
    loss_curve_ : ndarray of shape (epochs,)
        The mean training loss of each epoch.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(400, 2))
    >>> y = np.where(X[:, 0] > X[:, 1], "leak", "normal")
    >>> MLP(hidden=(8,)).fit(X, y).predict([[2, 0], [0, 2]]).tolist()
    ['leak', 'normal']
    """

    hidden: Sequence[int] = (32, 32)
    dropout: float = 0.0
    optimizer: Literal["adam", "sgd"] = "adam"
    learning_rate: float = 0.01
    momentum: float = 0.9
    schedule: Literal["cosine", "step", "constant"] | None = None
    weight_decay: float = 0.0
    class_weight: Mapping[Any, float] | str | None = None
    batch_size: int = 128
    epochs: int = 30
    patience: int | None = None
    seed: int = 0

    network_: Network = fitted()
    n_samples_: int = fitted()
    loss_curve_: Floats = fitted()

    @all_or_nothing
    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        groups: Any = None,
        emphasis: Any = 1.0,
        progress: Progress = silent,
    ) -> Self:
        """Train the network.

        Parameters
        ----------
        X : array or data frame of shape (rows, columns)
            NaN is a missing value.
        y : array of shape (rows,)
            Each row's class, as text or a number. Continuous numbers are refused.
        sample_weight : array of shape (rows,), optional
            How much each row counts: 2 as much as a row given twice, and 0 not at all.
        groups : array of shape (rows,), optional
            Each row's episode, for `patience` to hold out whole. By default, blocks of rows.
        emphasis : float or array of shape (columns,), default 1
            The standard deviation that each column is scaled to, from 0 to 1. The network is
            slower to rely on a column with less.
        progress : callable, optional
            Called after each epoch with a stage's name, the work done and its total.

        Returns
        -------
        self

        Raises
        ------
        DivergedError
            If the loss blows up, as it does when `learning_rate` is too large.
        """
        recipe = self._recipe()
        matrix, codes = self._start_fit(X, y)
        widths, self.n_samples_ = self._widths(), len(matrix)
        class_weights = checks.class_weights(self.class_weight, self.classes_, codes)
        weights = checks.row_weights(sample_weight, len(codes))
        episodes = (
            None if self.patience is None else episode_numbers(groups, codes, original_rows(matrix))
        )
        if not weights.all():
            kept = weights > 0
            matrix, codes, weights = matrix[kept], codes[kept], weights[kept]
            episodes = None if episodes is None else episodes[kept]
        if len(matrix) <= self.batch_size and episodes is None:
            matrix, codes, weights = merge_equal_rows(matrix, codes, weights)
        scaling = self._scaling(matrix := np.ascontiguousarray(matrix), weights, emphasis)
        shares = np.bincount(codes, weights, len(self.classes_)) / weights.sum()
        log_priors = np.log(shares.clip(min=1e-30)).astype(np.float32)
        weights *= class_weights[codes]
        weights /= weights.mean()
        examples = TrainingSet(scaling.apply(matrix), codes, weights.astype(np.float32))
        held_out = None if episodes is None else self._held_out(episodes, codes)
        parameters, self.loss_curve_ = train(widths, examples, held_out, recipe, progress)
        ranges = largest_signals(parameters, widths, examples.inputs)
        trained = Network(widths, parameters, scaling, log_priors, ranges)
        self.network_ = self._aligned = trained.aligned()
        return self

    @property
    def n_parameters(self) -> int:
        """The number of weights and biases."""
        return len(self.network_.parameters)

    @property
    def layers(self) -> list[tuple[Float32s, Float32s]]:
        """Each layer's (inputs, outputs) weights and its biases, for standardised inputs."""
        return split_layers(self.network_.parameters, self.network_.widths.tolist())

    def logits(self, X: Any) -> Float32s:
        """Each class's score before the softmax.

        Parameters
        ----------
        X : array or data frame of shape (rows, columns)
            As for `predict`.

        Returns
        -------
        ndarray of shape (rows, classes)
        """
        return self._aligned.logits(np.ascontiguousarray(self._matrix(X)))

    def predict_proba(self, X: Any) -> Float32s:
        return network.probabilities(self.logits(X))

    def predict(self, X: Any) -> Array:
        return self.classes_[self.logits(X).argmax(axis=1)]

    def predict_one(self, x: Any) -> Any:
        """Predict one row, with the answer of `predict` and far less delay.

        Parameters
        ----------
        x : array of shape (columns,), mapping or series
            A mapping or a series is matched by name. An array of floats is quickest.

        Returns
        -------
        label
        """
        runner = self._per_thread.runner
        is_ready = type(x) is np.ndarray and x.shape == runner.row.shape and x.dtype.kind == "f"
        runner.row[...] = x if is_ready else self._row(x)
        return self.classes_.item(runner.classify())

    def check(self) -> None:
        super().check()
        inputs, *_, outputs = self.network_.widths
        require((inputs, outputs) == (self.n_features_in_, len(self.classes_)), "bad network")

    def __getstate__(self) -> dict[str, Any]:
        cached = ("_aligned", "_per_thread")
        return {name: value for name, value in vars(self).items() if name not in cached}

    @cached_property
    def _aligned(self) -> Network:
        return self.network_.aligned()

    @cached_property
    def _per_thread(self) -> "_PerThread":
        return _PerThread(self._aligned)

    def _row(self, x: Any) -> Array:
        """One row as a checked array. A mapping or a series is matched by name."""
        if self.feature_names_in_ and hasattr(x, "keys"):
            keys = list(x.keys())
            found = checks.find_names(self.feature_names_in_, list(map(str, keys)))
            x = [x[keys[index]] for index in found]
        row = checks.as_floats(x, "x")
        require(
            row.shape == (self.n_features_in_,),
            f"x must be one row of {self.n_features_in_} values, but its shape is {row.shape}.",
        )
        return row

    def _scaling(self, matrix: Array, weights: Floats, emphasis: Any) -> Scaling:
        scaling = fit_scaling(matrix, self.variable_names, weights)
        emphasis = checks.as_floats(emphasis, "emphasis").astype(np.float32)
        require(
            emphasis.shape in ((), scaling.gain.shape)
            and ((emphasis >= 0) & (emphasis <= 1)).all(),
            "emphasis must be a number from 0 to 1 for each column.",
        )
        return scaling._replace(gain=scaling.gain * emphasis)

    def _held_out(self, episodes: Ints, codes: Ints) -> Bools:
        held_out = hold_out(episodes, codes, 0.15, self.seed)
        require(held_out.any(), "Early stopping needs more rows or groups. Set patience=None.")
        return held_out

    def _widths(self) -> Ints:
        require(
            isinstance(self.hidden, tuple | list) and len(self.hidden) <= network.MAX_LAYERS,
            f"hidden must list at most {network.MAX_LAYERS} layers' widths, such as (32, 32).",
        )
        for width in self.hidden:
            check_number("A hidden layer's width", width, 1, network.MAX_WIDTH, whole=True)
        widths = [self.n_features_in_, *map(int, self.hidden), len(self.classes_)]
        check_number(
            "The number of parameters", count_parameters(widths), 1, network.MAX_PARAMETERS
        )
        return np.array(widths, np.int64)

    def _recipe(self) -> Recipe:
        require(self.optimizer in ("adam", "sgd"), 'optimizer must be "adam" or "sgd".')
        require(
            self.schedule in (None, "cosine", "step", "constant"),
            'schedule must be "cosine", "step", "constant" or None.',
        )
        check_number("dropout", self.dropout, 0, 0.99)
        check_number("learning_rate", self.learning_rate, 1e-12, 1e30)
        check_number("momentum", self.momentum, 0, 0.9999)
        check_number("weight_decay", self.weight_decay, 0, 1e3)
        check_number("batch_size", self.batch_size, 1, whole=True)
        check_number("epochs", self.epochs, 1, whole=True)
        check_number("seed", self.seed, 0, whole=True)
        if self.patience is not None:
            check_number("patience", self.patience, 1, whole=True)
        settings = {name: getattr(self, name) for name in Recipe._fields}
        settings["schedule"] = self.schedule or ("cosine" if self.optimizer == "adam" else "step")
        return Recipe(**settings)


class _PerThread(threading.local):
    """Kernels run without the GIL, so each thread needs its own room for a row."""

    def __init__(self, trained: Network) -> None:
        self.runner = RowClassifier(trained)

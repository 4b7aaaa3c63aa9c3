"""scikit-learn's estimator conventions, for dataclasses and without scikit-learn."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import wraps
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, Self, TypeVar, cast

import numpy as np

from faultscout_base import checks
from faultscout_base.arrays import Array, Ints
from faultscout_base.checks import InputError, require

Fit = TypeVar("Fit", bound=Callable[..., Any])


class NotFittedError(InputError, AttributeError):
    """A model was used before `fit`."""


def fitted() -> Any:
    """Declare a field that `fit` sets. A model file holds these and the parameters."""
    return field(init=False, repr=False)


def all_or_nothing(fit: Fit) -> Fit:
    """Make `fit` start from no earlier fit, and put that one back if it fails or is interrupted."""

    @wraps(fit)
    def guarded(model: "Estimator", *arguments: Any, **keywords: Any) -> Any:
        earlier = vars(model)
        model._forget()
        try:
            return fit(model, *arguments, **keywords)
        except BaseException:
            model.__dict__ = earlier
            raise

    return cast(Fit, guarded)


@dataclass(eq=False)
class Estimator:
    """A dataclass whose arguments are its parameters, and whose `fitted()` fields end in `_`."""

    table_columns_: dict[str, str] = field(init=False, repr=False, default_factory=dict)
    """Which columns of the training table played which part, such as {"label": "fault"}."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {item.name: getattr(self, item.name) for item in fields(self) if item.init}

    def set_params(self, **params: Any) -> Self:
        known = self.get_params()
        for name in params.keys() - known.keys():
            hint = checks.suggestion(name, known)
            raise InputError(f"{type(self).__name__} has no parameter {name!r}.{hint}")
        vars(self).update(params)
        return self

    def snapshot(self) -> Self:
        """This fit, for something that outlives the call. A later `fit` leaves it as it is."""
        twin = object.__new__(type(self))
        twin.__dict__ = self.__dict__  # which a fit replaces, and never changes
        return twin

    def _forget(self) -> None:
        """Drop an earlier fit and all that was cached from it, so that two fits never mix.

        What others have pinned on stays: scikit-learn's `Pipeline` does that during a fit.
        """
        ours = {*self.__dataclass_fields__, *dir(type(self))}
        pinned = {name: value for name, value in vars(self).items() if name not in ours}
        self.__dict__ = pinned | self.get_params() | {"table_columns_": {}}

    def __sklearn_is_fitted__(self) -> bool:
        return all(hasattr(self, item.name) for item in fields(self))

    if not TYPE_CHECKING:  # or the type checker would accept any attribute

        def __getattr__(self, name: str) -> Any:
            if name in self.__dataclass_fields__:
                raise NotFittedError(f"This {type(self).__name__} is not fitted. Call fit first.")
            return object.__getattribute__(self, name)


@dataclass(eq=False)
class Classifier(Estimator):
    """An estimator that maps the rows of a table to labels."""

    classes_: Array = fitted()
    n_features_in_: int = fitted()
    feature_names_in_: tuple[str, ...] | None = fitted()

    @property
    def variable_names(self) -> tuple[str, ...]:
        """Names to show: the training data's, or else x0, x1, ..."""
        return self.feature_names_in_ or tuple(f"x{index}" for index in range(self.n_features_in_))

    def predict_proba(self, X: Any) -> Array:
        """(rows, classes) probabilities, in the order of `classes_`."""
        raise NotImplementedError

    def predict(self, X: Any) -> Array:
        """The likeliest label of each row; in a tie, the first of `classes_`."""
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def score(self, X: Any, y: Any) -> float:
        """The share of rows whose label is predicted."""
        predicted = self.predict(X)
        return float(np.mean(predicted == checks.as_labels(y, len(predicted))))

    def check(self) -> None:
        """Refuse fitted fields that do not agree. Loading a model file calls this."""
        classes, names = self.classes_, self.feature_names_in_
        require(classes.ndim == 1 and 1 <= len(classes) <= checks.MAX_CLASSES, "bad classes")
        require(len(np.unique(classes)) == len(classes), "repeated classes")
        require(1 <= self.n_features_in_ <= checks.MAX_COLUMNS, "bad number of columns")
        require(names is None or len(names) == len(set(names)) == self.n_features_in_, "bad names")

    def _start_fit(self, X: Any, y: Any) -> tuple[Array, Ints]:
        """Check training data, note its classes and names, and return its matrix and codes."""
        matrix, names = checks.as_matrix(X), checks.column_names(X)
        require(len(matrix) > 0, "X has no rows to learn from.")
        checks.refuse_infinite(matrix, names)
        classes, codes = checks.encode_labels(y, len(matrix))
        self.classes_, self.n_features_in_, self.feature_names_in_ = classes, matrix.shape[1], names
        return matrix, codes

    def _matrix(self, X: Any) -> Array:
        """`X` with the columns of the training data, matched by name where both have names."""
        matrix = checks.as_matrix(X, self.feature_names_in_)
        if matrix.shape[1] != self.n_features_in_:
            raise InputError(
                f"X has {matrix.shape[1]} columns; the model was fitted on {self.n_features_in_}."
            )
        return matrix

    def __sklearn_tags__(self) -> SimpleNamespace:
        """Plain objects with the attributes of `sklearn.utils.Tags`."""
        inputs = ("one_d_array", "three_d_array", "sparse", "categorical", "string", "dict")
        return SimpleNamespace(
            estimator_type="classifier",
            classifier_tags=SimpleNamespace(poor_score=False, multi_class=True, multi_label=False),
            input_tags=SimpleNamespace(
                two_d_array=True,
                allow_nan=True,
                **dict.fromkeys((*inputs, "positive_only", "pairwise"), False),
            ),
            target_tags=SimpleNamespace(
                required=True,
                single_output=True,
                **dict.fromkeys(("one_d_labels", "two_d_labels", "multi_output"), False),
                positive_only=False,
            ),
            transformer_tags=None,
            regressor_tags=None,
            array_api_support=False,
            no_validation=False,
            non_deterministic=False,
            requires_fit=True,
            _skip_test=False,
        )

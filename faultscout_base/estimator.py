"""scikit-learn's estimator conventions, for dataclasses and without scikit-learn."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import wraps
from typing import TYPE_CHECKING, Any, Self, TypeVar, cast

import numpy as np

from faultscout_base import checks
from faultscout_base.arrays import Array, Ints
from faultscout_base.checks import InputError, require
from faultscout_base.names import suggestion
from faultscout_base.sklearn_protocol import MetadataRequests, classifier_tags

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
class Estimator(MetadataRequests):
    """A dataclass whose arguments are its parameters, and whose `fitted()` fields end in `_`."""

    table_columns_: dict[str, str] = fitted()
    """Which columns of the training table played which part, such as {"label": "fault"}."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The parameters that the estimator was made with.

        Parameters
        ----------
        deep : bool, default True
            Has no effect, since no parameter is itself an estimator.

        Returns
        -------
        dict
            Each parameter's value, by name.
        """
        return {item.name: getattr(self, item.name) for item in fields(self) if item.init}

    def set_params(self, **params: Any) -> Self:
        """Change parameters, for the next `fit`.

        Parameters
        ----------
        **params
            New values, by name.

        Returns
        -------
        self
        """
        known = self.get_params()
        for name in params.keys() - known.keys():
            hint = suggestion(name, known)
            raise InputError(f"{type(self).__name__} has no parameter {name!r}.{hint}")
        self.__dict__ = vars(self) | params  # a new one, since snapshots share the old
        return self

    def snapshot(self) -> Self:
        """A copy of the fitted estimator that a later `fit` of this one leaves unchanged.

        Returns
        -------
        Estimator
            It shares this one's arrays, so it costs no memory.
        """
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
        """The probability of each class for each row.

        Parameters
        ----------
        X : array or data frame of shape (rows, columns)
            A data frame's columns are matched by name. NaN is a missing value.

        Returns
        -------
        ndarray of shape (rows, classes)
            In the order of `classes_`.
        """
        raise NotImplementedError

    def predict(self, X: Any) -> Array:
        """The likeliest label of each row; in a tie, the first of `classes_`.

        Parameters
        ----------
        X : array or data frame of shape (rows, columns)
            A data frame's columns are matched by name. NaN is a missing value.

        Returns
        -------
        ndarray of shape (rows,)
            Labels, as `fit` was given them.
        """
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy of `predict`.

        Parameters
        ----------
        X : array or data frame of shape (rows, columns)
            The rows to predict.
        y : array of shape (rows,)
            Their true labels.
        sample_weight : array of shape (rows,), optional
            How much each row counts. By default, all count the same.

        Returns
        -------
        float
            The share of rows whose label is predicted, from 0 to 1.
        """
        predicted = self.predict(X)
        is_right = predicted == checks.as_labels(y, len(predicted))
        return float(np.average(is_right, weights=checks.row_weights(sample_weight, len(is_right))))

    def check(self) -> None:
        """Raise `InputError` if the fitted attributes disagree. Loading a model file calls this."""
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
                f"X has {matrix.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input, the columns that it was fitted on."
            )
        return matrix

    def __sklearn_tags__(self) -> Any:
        return classifier_tags()

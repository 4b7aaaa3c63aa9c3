"""Checks at the Python boundary. Kernels trust whatever has passed them."""

import math
import warnings
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np

from faultscout_base.arrays import Array, Floats, Ints
from faultscout_base.names import NameIndex, name_key, suggestion

MAX_CLASSES = 1_000
MAX_COLUMNS = 10_000
MAX_WORDS = 12  # in a column that is an input
_MOST_FRACTIONAL_CLASSES = 20  # a few, such as 0.05 and 0.1, may be the sizes of a fault
_FLOATS = np.dtype(np.float64), np.dtype(np.float32)


class InputError(ValueError):
    """Bad input. The message names the cause and, where there is one, the remedy."""


class NotNumbersError(InputError, TypeError):
    """Data holds something other than numbers."""


class DataConversionWarning(UserWarning):
    """Data was reshaped to fit."""


def require(condition: Any, message: str) -> None:
    """Raise `InputError` with this message, unless the condition holds."""
    if not condition:
        raise InputError(message)


def check_number(
    name: str, value: Any, low: float, high: float = math.inf, *, whole: bool = False
) -> None:
    """Refuse a setting that is not a finite number from `low` to `high`, both included."""
    is_number = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
    if not (is_number and low <= value <= high and abs(value) < math.inf):
        kind = "a whole number" if whole else "a number"
        bounds = f"of at least {low:g}" if high == math.inf else f"from {low:g} to {high:,.10g}"
        raise InputError(f"{name} must be {kind} {bounds}, not {value!r}.")


def find_names(wanted: Iterable[str], names: Sequence[str], kind: str = "column") -> list[int]:
    """Where each wanted name stands in `names`, by `NameIndex`'s rule. Each needs its own match."""
    index, meant_by, found = NameIndex(names), dict[int, str](), []
    for name in wanted:
        matches = index.matches(name)
        if not matches:
            raise InputError(f"There is no {kind} {name!r}.{suggestion(name, names)}")
        require(len(matches) == 1, f"More than one {kind} is called {name!r}. Rename all but one.")
        other = meant_by.setdefault(matches[0], name)
        require(
            name_key(other) == name_key(name),
            f"{other!r} and {name!r} both mean the {kind} {names[matches[0]]!r}.",
        )
        found += matches
    return found


def column_names(data: Any) -> tuple[str, ...] | None:
    """The names of a data frame's columns, as text even if they are numbers; None for an array."""
    return tuple(map(str, getattr(data, "columns", ()))) or None


def as_floats(values: Any, name: str) -> Array:
    """`values` as float32 if they are that already, else as float64. Masked cells become NaN."""
    if type(values) is np.ndarray and values.dtype in _FLOATS:
        return values
    try:
        if hasattr(values, "toarray"):
            raise TypeError("sparse data is not supported. Call toarray() on it.")
        array = np.asanyarray(values)
        if array.dtype.kind == "c":
            raise TypeError("Complex data not supported.")
        if array.dtype.kind in "mM":
            raise TypeError(f"it holds {array.dtype}")
        precision = np.float32 if array.dtype == np.float32 else np.float64
        floats: Any = array.astype(precision, copy=False)
        return np.asarray(floats.filled(np.nan) if hasattr(floats, "mask") else floats)
    except (TypeError, ValueError, OverflowError) as error:
        raise NotNumbersError(f"{name} must hold numbers, with NaN for none: {error}") from None


def as_matrix(data: Any, names: Sequence[str] | None = None) -> Array:
    """An array or data frame as float32 or float64 (rows, columns), in any memory order.

    A data frame's columns are picked by `names`. NaN and infinities pass: see `refuse_infinite`.
    """
    if (present := column_names(data)) is not None:
        wanted = present if names is None or _is_bare_array(present, names) else names
        keys, found = list(data.columns), find_names(wanted, present)
        matrix = np.array([as_floats(data[keys[i]], f"Column {present[i]!r}") for i in found]).T
    else:
        matrix = as_floats(data, "X")
    if matrix.ndim != 2:
        raise InputError(
            f"X must have rows and columns, but its shape is {matrix.shape}. "
            "Reshape your data: for one row, pass [row]."
        )
    if not 1 <= matrix.shape[1] <= MAX_COLUMNS:
        raise InputError(
            f"X has {matrix.shape[1]:,} feature(s) (shape={matrix.shape}) while a minimum of 1 is "
            f"required, and at most {MAX_COLUMNS:,} are allowed."
        )
    return matrix


def _is_bare_array(present: Sequence[str], wanted: Sequence[str]) -> bool:
    """Whether the columns are just numbered 0, 1, ..., as pandas does, and so go by position."""
    counts_up = tuple(present) == tuple(map(str, range(len(wanted))))
    return counts_up and not any(name.isdigit() for name in wanted)


def refuse_infinite(matrix: Array, names: Sequence[str] | None = None) -> None:
    infinite = np.isinf(matrix)
    if infinite.any():
        row, column = divmod(int(infinite.argmax()), matrix.shape[1])
        name = repr(names[column]) if names else column
        raise InputError(f"Row {row}, column {name} is infinite. Use NaN for a missing value.")


def as_labels(labels: Any, n_rows: int, name: str = "y") -> Array:
    """One label a row, all numbers or all text, in a fixed-width array."""
    require(labels is not None, f"{name} should be a 1d array with a value for each row, not None.")
    array = np.asarray(labels)
    if array.shape == (n_rows, 1):
        message = f"A column-vector {name} was passed when a 1d array was expected."
        warnings.warn(message, DataConversionWarning, stacklevel=2)
        labels = array = array[:, 0]
    require(
        array.shape == (n_rows,),
        f"{name} must have one value for each of {n_rows:,} rows, but its shape is {array.shape}.",
    )
    if array.dtype.kind in "OT" or (array.dtype.kind == "U" and isinstance(labels, list | tuple)):
        values = list(labels)
        require(
            all(isinstance(value, str) for value in values)
            or all(isinstance(value, Real | np.bool_) for value in values),
            f"{name} must be all text or all numbers, with none missing.",
        )
        array = np.array(values)
    require(array.dtype.kind != "O", f"{name} holds numbers that are too large. Pass them as text.")
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        raise InputError(f"{name} is missing in row {np.isfinite(array).argmin()}.")
    return array


def distinct(values: Array) -> tuple[Array, Ints]:
    """The sorted values and each one's index among them. Quick where neighbours are equal."""
    starts = np.flatnonzero(np.r_[True, values[1:] != values[:-1]][: len(values)])
    found = np.unique(values[starts])
    codes = found.searchsorted(values[starts]).astype(np.int64, copy=False)
    return found, np.repeat(codes, np.diff(starts, append=len(values)))


def encode_labels(labels: Any, n_rows: int) -> tuple[Array, Ints]:
    """The sorted classes, as given, and each row's index among them."""
    classes, codes = distinct(as_labels(labels, n_rows))
    if len(classes) > _MOST_FRACTIONAL_CLASSES and classes.dtype.kind == "f" and any(classes % 1):
        raise InputError(
            f"The labels are continuous numbers, such as {classes[classes % 1 != 0][0]:g}, and a "
            "classifier needs classes. If they are the names of classes, pass them as text."
        )
    return _few_enough(classes), codes


def _few_enough(classes: Array) -> Array:
    require(
        len(classes) <= MAX_CLASSES,
        f"The labels have {len(classes):,} classes; the limit is {MAX_CLASSES:,}. "
        "Is that the label column?",
    )
    return classes


def number_labels(classes: Array, labels: Array) -> tuple[list[Any], Ints]:
    """The classes and then any other labels, and each row's index among them.

    Labels match by their text, since one word among numbered classes turns a column into text.
    """
    present, codes = distinct(as_labels(labels, len(labels)))
    _few_enough(present)
    known = {_spelling(label): label for label in classes.tolist()}
    known |= {
        _spelling(label): label for label in present.tolist() if _spelling(label) not in known
    }
    number = {text: index for index, text in enumerate(known)}
    return list(known.values()), np.array([number[_spelling(x)] for x in present.tolist()])[codes]


def _spelling(label: Any) -> str:
    return str(int(label) if isinstance(label, float) and label.is_integer() else label)


def row_weights(sample_weight: Any, n_rows: int) -> Floats:
    """A user's weight for each row; for None, ones."""
    if sample_weight is None:
        return np.ones(n_rows)
    weights = as_floats(sample_weight, "sample_weight").astype(np.float64)
    require(
        weights.shape == (n_rows,),
        f"sample_weight must have one value for each of {n_rows:,} rows, "
        f"but its shape is {weights.shape}.",
    )
    require(
        np.all((weights >= 0) & (weights <= 1e30)), "sample_weight must be from 0 to 1e30, not NaN."
    )
    require(weights.max() > 1e-30, "sample_weight is zero in every row.")
    return weights


def class_weights(setting: Mapping[Any, float] | str | None, classes: Array, codes: Ints) -> Floats:
    """The weight of a row of each class, from None, "balanced" or {label: weight}."""
    if setting is None:
        return np.ones(len(classes))
    if isinstance(setting, Mapping):
        labels = classes.tolist()
        for label, weight in setting.items():
            require(label in labels, f"class_weight names {label!r}, which is not a class.")
            check_number(f"The weight of class {label!r}", weight, 1e-6, 1e6)
        return np.array([setting.get(label, 1.0) for label in labels], dtype=np.float64)
    require(setting == "balanced", 'class_weight must be None, "balanced" or {label: weight}.')
    return len(codes) / (len(classes) * np.bincount(codes, minlength=len(classes)).clip(min=1))

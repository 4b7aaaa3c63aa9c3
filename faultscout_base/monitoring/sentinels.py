"""Sentinels: numbers such as -9999 or 65535 that a logger writes where it has no reading.

A value is a sentinel if it is one of a short list of codes, and the column's real readings come
nowhere near it. Any other value is a reading, however large: it may be the fault.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from faultscout_base.arrays import Array, Bools, Float32s, Floats, Ints
from faultscout_base.checks import require

_LARGEST = float(np.finfo(np.float32).max)
_NEGATIVE_NINES = (-999, -999.25, -999.9, -999.99, -9999, -9999.9, -9999.99, -99999, -999999)
_INTEGER_LIMITS = (-(2**15), 1 - 2**15, 2**15 - 1, 2**16 - 1, -(2**31), 2**31 - 1, 2**32 - 1)
_HUGE = (-1e30, 1e30, 9.9e37, 9.91e37, -3.4e38, 3.4e38, -_LARGEST, _LARGEST)
_NO_READING = np.array([*_NEGATIVE_NINES, *_INTEGER_LIMITS, *_HUGE], np.float32)
_OVER_RANGE = np.array([999, 999.9, 9999, 9999.9, 99999, 999999], np.float32)
_CODES = np.union1d(_NO_READING, _OVER_RANGE)

_WIDE_GAP = 5.0  # times the range of the readings
_RARE_SHARE = 0.02  # of a class's rows: values that are more common may be what marks that class
_SAMPLED_ROWS = 1_000  # of each class
_FEWEST_LEVELS = 10  # a column with fewer distinct values holds states, which repeat by nature


@dataclass(frozen=True, eq=False)
class Sentinels:
    """Recognises the sentinels in the columns of one training table.

    Attributes
    ----------
    codes : float32 array of shape (codes,)
        The usual codes and any others that training showed, in rising order.
    lowest, highest : array of shape (columns,)
        From `lowest` to `highest`, a value is a reading even if it equals a code.
    counts : array of shape (columns,)
        How many training cells were taken as missing.

    Examples
    --------
    >>> sentinels, cleaned = Sentinels.learn(np.array([[4.9], [-9999.0], [5.1]]))
    >>> sentinels.counts
    array([1])
    >>> sentinels.find(np.array([[5.0], [65535.0], [700.0]])).ravel()
    array([False,  True, False])
    """

    codes: Float32s
    lowest: Floats
    highest: Floats
    counts: Ints

    @classmethod
    def learn(
        cls, matrix: Array, classes: Ints | None = None, *, over_range: bool = True
    ) -> tuple[Self, Array]:
        """Find the sentinels in training data, and the rare spikes far from all other values.

        Parameters
        ----------
        matrix : array of shape (rows, columns)
            NaN marks a missing value. It is not changed.
        classes : array of shape (rows,), optional
            Each row's class, from 0 up. With it, large values that mark a fault are kept.
        over_range : bool, default True
            Whether positive nines such as 9999 are sentinels even if training shows none. A
            gauge shows them when it is driven off its scale, so they may also be a real upset.

        Returns
        -------
        sentinels : Sentinels
        cleaned : array of shape (rows, columns)
            `matrix` with NaN for each sentinel and spike.
        """
        classes = np.zeros(len(matrix), np.int64) if classes is None else classes
        codes, cleaned = [_CODES if over_range else _NO_READING], matrix
        counts = np.zeros(matrix.shape[1], np.int64)
        with np.errstate(over="ignore", invalid="ignore"):
            for column in _suspect_columns(matrix, classes):
                is_false, found = _false_readings(matrix[:, column].astype(np.float64), classes)
                if is_false.any():
                    cleaned = matrix.copy() if cleaned is matrix else cleaned
                    cleaned[is_false, column], counts[column] = np.nan, is_false.sum()
                    codes.append(found)
            lowest, highest = _reach_of_readings(cleaned)
        return cls(np.unique(np.concatenate(codes)), lowest, highest, counts), cleaned

    def find(self, values: Array, columns: Ints | slice = slice(None)) -> Bools:
        """Mark the sentinels in `values`, whose last axis holds `columns` (by default, all)."""
        found = (values < self.lowest[columns]) | (values > self.highest[columns])
        if found.any():
            found[found] = _is_among(values[found], self.codes)
        return found

    def blank(self, values: Array) -> Array:
        """A row or a table with NaN for each sentinel. `values` is not changed."""
        low, high = (end.reduce(values, axis=None, initial=0) for end in (np.fmin, np.fmax))
        if not _is_among(self.codes.clip(low, high), self.codes).any():
            return values  # every code is beyond its range, as is usual and quick to see
        found = self.find(values)
        return np.where(found, np.nan, values) if found.any() else values

    def check(self) -> None:
        """Refuse fields that do not agree. Loading a model file calls this."""
        require(self.codes.ndim == 1 and np.isfinite(self.codes).all(), "bad sentinels")
        require(np.all(self.codes[:-1] < self.codes[1:]), "sentinels out of order")
        require(self.lowest.shape == self.highest.shape == self.counts.shape, "bad sentinels")
        require(np.all(self.lowest <= self.highest), "bad limits of sentinels")


def _is_among(values: Array, codes: Float32s) -> Bools:
    """Compared as float32, which is how a logger or a microcontroller may hold them."""
    with np.errstate(over="ignore"):
        return np.isin(values.astype(np.float32), codes)


def _extremes(matrix: Array) -> tuple[Floats, Floats]:
    """Each column's least and greatest value; 0 for a column that has none."""
    low, high = np.nan_to_num([np.fmin.reduce(matrix), np.fmax.reduce(matrix)]).astype(np.float64)
    return low, high


def _reach_of_readings(matrix: Array) -> tuple[Floats, Floats]:
    """Each column's range, widened by half of it either way, but never from above 0 to below."""
    low, high = _extremes(matrix)
    margin = (high - low) / 2
    return np.maximum(low - margin, np.where(low >= 0, 0, -np.inf)), high + margin


def _usual_range(matrix: Array, classes: Ints) -> tuple[Floats, Floats]:
    """What the classes span in each column, without their few lowest and highest values."""
    lows, highs, columns = [], [], np.arange(matrix.shape[1])
    for label in np.flatnonzero(np.bincount(classes)):
        rows = np.flatnonzero(classes == label)
        ordered = np.sort(matrix[rows[:: 1 + len(rows) // _SAMPLED_ROWS]], axis=0)  # NaN is last
        counts = np.count_nonzero(~np.isnan(ordered), axis=0)
        spare = np.where(counts < 10, 0, np.ceil(_RARE_SHARE * counts)).astype(np.int64)
        lows.append(ordered[spare, columns])
        highs.append(ordered[counts - 1 - spare, columns])
    return np.fmin.reduce(lows, dtype=float), np.fmax.reduce(highs, dtype=float)


def _suspect_columns(matrix: Array, classes: Ints) -> Ints:
    """A quick screen: columns with an extreme that is a code, is far out, or is common."""
    (low, high), suspect = _usual_range(matrix, classes), np.zeros(matrix.shape[1], np.bool_)
    extremes, sample = _extremes(matrix), matrix[:: 1 + len(matrix) // _SAMPLED_ROWS]
    for extreme, usual in zip(extremes, (low, high), strict=True):
        # A limit at which a column saturates is common too, but has readings near it.
        distances = np.abs(sample - extreme)
        is_alone = ~np.any((distances > 0) & (distances < (extremes[1] - extremes[0]) / 2), axis=0)
        is_common = (extreme == usual) & (extreme != 0) & is_alone
        is_far = np.abs(extreme - usual) > _WIDE_GAP * (high - low)
        suspect |= _is_among(extreme, _CODES) | is_far | is_common
    return np.flatnonzero(suspect)


def _false_readings(values: Floats, classes: Ints) -> tuple[Bools, Float32s]:
    """Mark one column's sentinels and spikes, and list the codes among them."""
    is_code = _is_among(values, _CODES)
    is_code |= _is_unlisted_code(np.where(is_code, np.nan, values), classes)
    others = np.where(is_code, np.nan, values)
    (low,), (high,) = _usual_range(others[:, None], classes)
    is_spike = (others > _last_before_gap(others, low, high)) | (
        -others > _last_before_gap(-others, -high, -low)
    )
    readings = np.where(is_spike, np.nan, others)
    lowest, highest = _reach_of_readings(readings[:, None])
    is_code &= (values < lowest) | (values > highest)
    if np.nanmax(np.abs(readings), initial=-1) == 0:  # a flag, whose "on" may well be 65535
        is_code &= values < 0
    return is_code | is_spike, np.unique(values[is_code]).astype(np.float32)


def _is_unlisted_code(values: Floats, classes: Ints) -> Bools:
    """Mark a logger's own code: one far value that recurs now and then, whatever the class.

    Zero never is one, since a pump that is off reads exactly that.
    """
    levels, marked = np.unique(values[~np.isnan(values)]), np.zeros(len(values), np.bool_)
    if len(levels) <= _FEWEST_LEVELS:
        return marked
    sizes = np.bincount(classes)
    for extreme, rest in (levels[0], levels[1:]), (levels[-1], levels[:-1]):
        is_apart = np.abs(rest - extreme).min() > _WIDE_GAP * np.ptp(rest)
        is_absurd = extreme < 0 <= rest[0] or abs(extreme) > _WIDE_GAP * np.abs(rest).max()
        hits = np.bincount(classes, values == extreme)
        recurs = hits.sum() > 1 and (hits > 0).sum() >= min(2, (sizes > 0).sum())
        if is_apart and is_absurd and recurs and np.all(hits <= sizes / 2):
            marked |= (values == extreme) & (abs(extreme) <= _LARGEST)
    return marked


def _last_before_gap(values: Floats, low: float, high: float) -> float:
    """The last value before the first wide gap above `high`. A long tail has no such gap."""
    tail = np.unique(np.append(values[values > high], high))
    spans = tail[:-1] - low
    is_wide = (np.diff(tail) > _WIDE_GAP * spans) & (spans > 0)
    return float(tail[np.append(is_wide, True).argmax()])

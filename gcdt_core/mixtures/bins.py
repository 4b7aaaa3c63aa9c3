"""Where a histogram mixture cuts each variable into bins."""

from typing import NamedTuple, Self

import numpy as np

from faultscout_base.arrays import Array, Bools, Float32s, Floats, Ints
from faultscout_base.jit.kernels import kernel
from gcdt_core.cart.growing import threshold_between

_MOST_USED = 128  # variables
_LEAST_WALLED = 5  # rows; fewer can stand together by chance


class Bins(NamedTuple):
    """The bins of every variable, end to end. `Histograms` describes both fields."""

    first_bins: Ints
    tops: Floats

    @classmethod
    def between(cls, cuts: list[Floats]) -> Self:
        ends = np.cumsum([len(own) for own in cuts])
        tops = np.insert(np.concatenate(cuts), ends, 0.0)  # the last bin has no top
        return cls(np.append(0, ends + np.arange(len(cuts)) + 1), tops)

    def counts(self, rows: Floats) -> Float32s:
        """(bins,) a value that is missing falls in no bin."""
        return self._tally(rows, np.zeros(len(rows), np.int64), 1)[0]

    def one_hot(self, rows: Floats) -> Float32s:
        """(rows, bins)"""
        return self._tally(rows, np.arange(len(rows)), len(rows))

    def normalised(self, counts: Array) -> Array:
        """Each line of counts as shares of each variable's total."""
        totals = np.add.reduceat(counts, self.first_bins[:-1], axis=1)
        return counts / np.repeat(totals, np.diff(self.first_bins), axis=1)

    def _tally(self, rows: Floats, lines: Ints, n_lines: int) -> Float32s:
        tally = np.zeros((n_lines, len(self.tops)), np.float32)
        _count(self.first_bins, self.tops, np.ascontiguousarray(rows), lines, tally)
        return tally


def choose_bins(samples: list[Floats], count: int) -> tuple[Bins, Bools]:
    """Cut each variable into about `count` bins, given each class's rows.

    Also marks the bins whose tops are *walls*: cuts that fence off a rare class.
    """
    columns = np.concatenate(samples).T.copy()
    columns.sort()  # NaN comes last
    sizes = np.count_nonzero(~np.isnan(columns), axis=1)
    ordered = [column[:size] for column, size in zip(columns, sizes, strict=True)]
    cuts = _most_telling(samples, [_even_cuts(values, count) for values in ordered])
    rare = [rows for rows in samples if len(rows) * count < columns.shape[1]]
    walls = {
        variable: _walls(values, [rows[:, variable] for rows in rare], count // 2)
        for variable, values in enumerate(ordered)
        if rare and len(cuts[variable])
    }
    for variable, own in walls.items():
        cuts[variable] = np.union1d(cuts[variable], own)
    bins = Bins.between(cuts)
    is_wall = np.zeros(len(bins.tops), np.bool_)
    for variable, own in walls.items():
        is_wall[bins.first_bins[variable] + cuts[variable].searchsorted(own)] = True
    return bins, is_wall


@kernel
def _even_cuts(values: Floats, bins: int) -> Floats:
    """Bins of about equal rows. Equal values stay together, and the rest share what bins remain."""
    least = min(max(len(values) // 20, 1), 10)
    cuts, count, start = np.empty(bins), 0, 0
    for remaining in range(bins, 1, -1):
        last = start + max((len(values) - start) // remaining, least) - 1
        if last >= len(values):
            break
        end = last
        while end < len(values) and values[end] == values[last]:
            end += 1
        if end > len(values) - least:  # a tie runs to the top, so cut below it
            while end > 0 and values[end - 1] == values[last]:
                end -= 1
        if end < start + least:
            break
        cuts[count] = threshold_between(values[end - 1], values[end])
        count, start = count + 1, end
    return cuts[:count]


def _most_telling(samples: list[Floats], cuts: list[Floats]) -> list[Floats]:
    """Of a very wide table, only the variables that differ most between classes keep their cuts."""
    if len(cuts) <= _MOST_USED:
        return cuts
    bins = Bins.between(cuts)
    counts = np.array([bins.counts(rows) for rows in samples])
    overall = bins.normalised(counts.sum(axis=0, keepdims=True) + 0.5)
    departures = counts * np.log(bins.normalised(counts + overall) / overall)
    information = np.add.reduceat(departures.sum(axis=0), bins.first_bins[:-1])
    used = set(np.argsort(-information, kind="stable")[:_MOST_USED].tolist())
    return [own if variable in used else own[:0] for variable, own in enumerate(cuts)]


def _walls(values: Floats, rare_classes: list[Floats], most: int) -> Floats:
    """Cuts round the `most` rare classes that best keep a stretch of `values` to themselves.

    Bins of equal rows would drown such a class, and so would blurring across these cuts.
    """
    stretches = sorted((_own_stretch(values, own) for own in rare_classes), reverse=True)
    ends = [
        end for lead, *both in stretches[:most] if lead for end in both if 0 < end < len(values)
    ]
    return np.array([threshold_between(values[end - 1], values[end]) for end in ends])


def _own_stretch(values: Floats, own: Floats) -> tuple[int, int, int]:
    """Find the slice of the sorted `values` in which a class's rows most outnumber all others.

    Returns that lead and the slice's ends, or zeros unless the lead is over half of the class.
    """
    own = np.sort(own[~np.isnan(own)])
    if len(own) < _LEAST_WALLED:
        return 0, 0, 0
    starts, stops = values.searchsorted(own, "left"), values.searchsorted(own, "right")
    lead_before = 2 * own.searchsorted(own, "left") - starts
    lead_after = 2 * own.searchsorted(own, "right") - stops
    last = (lead_after - np.minimum.accumulate(lead_before)).argmax()
    first = lead_before[: last + 1].argmin()
    lead = lead_after[last] - lead_before[first]
    return (lead, starts[first], stops[last]) if 2 * lead > len(own) else (0, 0, 0)


@kernel
def _count(first_bins: Ints, tops: Floats, rows: Floats, lines: Ints, tally: Float32s) -> None:
    for row in range(len(rows)):
        for variable in range(rows.shape[1]):
            value, found = rows[row, variable], first_bins[variable]
            for below in range(first_bins[variable], first_bins[variable + 1] - 1):
                found += value > tops[below]
            tally[lines[row], found] += not np.isnan(value)

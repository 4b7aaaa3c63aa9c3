"""Fitting histogram mixtures by expectation-maximisation, each class on its own rows."""

from typing import NamedTuple

import numpy as np

from faultscout_base.arrays import Array, Float32s, Floats, Ints
from faultscout_base.kernels import interpreted
from gcdt_core.growing import threshold_between
from gcdt_core.mixtures.histograms import WHOLE, Histograms
from gcdt_core.mixtures.rows import rows_by_class, softmax

_ROUNDS = 12
_MOST_USED = 128  # variables
_PRIOR_ROWS = 1.0  # of the whole class's histogram, in each of its components
_BLUR = 0.25  # the share of a bin's rows that also counts for each neighbour
_LEAST_WALLED = 5  # rows; fewer can stand together by chance
_CROWDED = 0.4  # a bin with this share of all rows is a state, such as zero, and is not blurred


class HistogramSettings(NamedTuple):
    components: int = 1
    """At most this many for each class, in each run."""
    runs: int = 1
    """Fits from different starts, whose components are pooled."""
    bins: int = 8
    tempering: float = 1.0


def fit_histograms(
    matrix: Array, codes: Ints, settings: HistogramSettings, seed: int
) -> Histograms:
    random = np.random.default_rng(seed)
    samples = [matrix[rows].astype(np.float64) for rows in rows_by_class(codes, random)]
    everything = np.concatenate(samples)
    tops = [_tops(column, settings.bins) for column in everything.T]
    tops = _most_telling(samples, tops)
    rare = [rows for rows in samples if len(rows) * settings.bins < len(everything)]
    walls = [
        _walls(column, [rows[:, variable] for rows in rare if len(own) > 1], settings.bins // 2)
        for variable, (column, own) in enumerate(zip(everything.T, tops, strict=True))
    ]
    tops = [
        np.append(np.union1d(own[:-1], more), 0.0) for own, more in zip(tops, walls, strict=True)
    ]
    first_bins = np.cumsum([0, *map(len, tops)])
    by_class = np.array([_one_hot(rows, tops).sum(axis=0) for rows in samples])
    overall = _normalised(by_class.sum(axis=0, keepdims=True) + 0.5, first_bins)
    is_wall = np.concatenate([np.isin(own, more) for own, more in zip(tops, walls, strict=True)])
    blurs = _blurs(overall[0], first_bins) * ~is_wall[:-1]
    labels, priors, histograms = [], [], []
    for label, rows in enumerate(samples):
        hits = _one_hot(rows, tops)
        count = max(min(settings.components, len(rows) // 10), 1)
        base = _normalised(by_class[label] + 2 * overall, first_bins)
        for _ in range(settings.runs):
            members = softmax(10 * random.standard_normal((len(rows), count), np.float32))
            for _ in range(_ROUNDS if count > 1 else 1):
                counts, sizes = members.T @ hits, members.sum(axis=0)
                shares = _normalised(_blurred(counts, blurs) + _PRIOR_ROWS * base, first_bins)
                members = softmax(hits @ np.log(shares).T + np.log(sizes))
            kept = sizes >= min(2, sizes.max())
            labels += [label] * kept.sum()
            priors += list(sizes[kept] / sizes[kept].sum() * np.mean(codes == label))
            histograms += list(shares[kept])
    return Histograms(
        np.array(labels, np.int32),
        np.log(np.array(priors) / settings.runs).astype(np.float32),
        settings.tempering,
        first_bins.astype(np.int32),
        np.concatenate(tops),
        np.ascontiguousarray(np.rint(np.transpose(histograms) * WHOLE).clip(1, WHOLE), np.int16),
    )


def _tops(column: Floats, bins: int) -> Floats:
    """Bins of about equal rows. Equal values stay together, and the rest share what bins remain."""
    values = np.sort(column[~np.isnan(column)])
    least = min(max(len(values) // 20, 1), 10)
    cuts, start = [], 0
    for remaining in range(bins, 1, -1):
        last = start + max((len(values) - start) // remaining, least) - 1
        if last >= len(values):
            break
        end = int(values.searchsorted(values[last], "right"))
        if end > len(values) - least:  # a tie runs to the top, so cut below it
            end = int(values.searchsorted(values[last], "left"))
        if end < start + least:
            break
        cuts.append(interpreted(threshold_between)(values[end - 1], values[end]))
        start = end
    return np.array([*cuts, 0.0])  # the last bin has no top


def _walls(column: Floats, rare_classes: list[Floats], most: int) -> Floats:
    """Cuts round the `most` rare classes that best keep a stretch of the column to themselves.

    Bins of equal rows would drown such a class, and so would blurring across these cuts.
    """
    if not rare_classes:
        return np.zeros(0)
    values = np.sort(column[~np.isnan(column)])
    stretches = sorted((_own_stretch(values, own) for own in rare_classes), reverse=True)
    ends = [
        end for lead, *both in stretches[:most] if lead for end in both if 0 < end < len(values)
    ]
    return np.array([interpreted(threshold_between)(values[end - 1], values[end]) for end in ends])


def _own_stretch(values: Floats, own: Floats) -> tuple[int, int, int]:
    """By how many rows a class leads all others where it leads most, and that slice of `values`.

    Zeros unless the lead is over half of the class.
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


def _most_telling(samples: list[Floats], tops: list[Floats]) -> list[Floats]:
    """Of a very wide table, only the variables that differ most between classes keep their bins."""
    if len(tops) <= _MOST_USED:
        return tops
    counts = np.array([_one_hot(rows, tops).sum(axis=0) for rows in samples])
    first_bins = np.cumsum([0, *map(len, tops)])
    overall = _normalised(counts.sum(axis=0, keepdims=True) + 0.5, first_bins)
    departures = counts * np.log(_normalised(counts + overall, first_bins) / overall)
    information = np.add.reduceat(departures.sum(axis=0), first_bins[:-1])
    used = set(np.argsort(-information, kind="stable")[:_MOST_USED].tolist())
    return [own if variable in used else own[-1:] for variable, own in enumerate(tops)]


def _one_hot(rows: Floats, tops: list[Floats]) -> Float32s:
    """(rows, bins); a value that is missing falls in no bin."""
    hits = [
        (own[:-1].searchsorted(column)[:, None] == np.arange(len(own))) & ~np.isnan(column)[:, None]
        for column, own in zip(rows.T, tops, strict=True)
    ]
    return np.concatenate(hits, axis=1).astype(np.float32)


def _normalised(counts: Float32s, first_bins: Ints) -> Float32s:
    totals = np.add.reduceat(counts, first_bins[:-1], axis=1)
    return counts / np.repeat(totals, np.diff(first_bins), axis=1)


def _blurs(overall: Float32s, first_bins: Ints) -> Float32s:
    """(bins - 1,) how much each bin trades with the next."""
    sparse = overall < _CROWDED
    trades = sparse[:-1] & sparse[1:]
    trades[first_bins[1:-1] - 1] = False
    return (_BLUR * trades).astype(np.float32)


def _blurred(counts: Float32s, blurs: Float32s) -> Float32s:
    flow = np.diff(counts, axis=1) * blurs
    counts[:, :-1] += flow
    counts[:, 1:] -= flow
    return counts

"""Fitting histogram mixtures by expectation-maximisation, each class on its own rows."""

from typing import NamedTuple

import numpy as np

from faultscout_base.arrays import Array, Float32s, Floats, Ints
from gcdt_core.mixtures.bins import choose_bins
from gcdt_core.mixtures.histograms import WHOLE, Histograms
from gcdt_core.mixtures.narrow_tables import share_roots
from gcdt_core.mixtures.rows import samples_by_class, softmax

_ROWS_A_COMPONENT = 10
_ROUNDS = 12
_PRIOR_ROWS = 1.0  # of the whole class's histogram, in each of its components
_BLUR = 0.25  # the share of a bin's rows that also counts for each neighbour
_CROWDED = 0.4  # a bin with this share of all rows is a state, such as zero, and is not blurred


class HistogramSettings(NamedTuple):
    components: int = 1
    """At most this many for each class, in each run."""
    runs: int = 1
    """Fits from different starts, whose components are pooled."""
    bins: int = 8
    tempering: float = 1.0
    dropped: tuple[int, ...] = ()
    """Variables that the mixture does without."""

    def components_for(self, n_rows: int) -> int:
        """In one run, for a class of that many rows."""
        return max(min(self.components, n_rows // _ROWS_A_COMPONENT), 1)


def fit_histograms(
    matrix: Array, codes: Ints, priors: Floats, settings: HistogramSettings, seed: int
) -> Histograms:
    """A mixture in which each class's components share that class's prior."""
    random = np.random.default_rng(seed)
    samples = samples_by_class(matrix, codes, settings.dropped, random)
    bins, is_wall = choose_bins(samples, settings.bins)
    by_class = np.array([bins.counts(rows) for rows in samples])
    overall = bins.normalised(by_class.sum(axis=0, keepdims=True) + 0.5)
    blurs = _blurs(overall[0], bins.first_bins) * ~is_wall[:-1]
    labels, weights, histograms = [], [], []
    for label, rows in enumerate(samples):
        hits = bins.one_hot(rows)
        count = settings.components_for(len(rows))
        base = bins.normalised(by_class[label] + 2 * overall)
        for _ in range(settings.runs):
            members = softmax(10 * random.standard_normal((len(rows), count), np.float32))
            for _ in range(_ROUNDS if count > 1 else 1):
                counts, sizes = members.T @ hits, members.sum(axis=0)
                shares = bins.normalised(_blurred(counts, blurs) + _PRIOR_ROWS * base)
                members = softmax(hits @ np.log(shares).T + np.log(sizes))
            kept = sizes >= min(2, sizes.max())
            labels += [label] * kept.sum()
            weights += list(sizes[kept] / sizes[kept].sum() * priors[label])
            histograms += list(shares[kept])
    return Histograms(
        np.array(labels, np.int32),
        np.log(np.array(weights) / settings.runs).astype(np.float32),
        settings.tempering,
        bins.first_bins.astype(np.int32),
        bins.tops,
        np.ascontiguousarray(share_roots(np.transpose(histograms) * WHOLE), np.int16) ** 2,
    )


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

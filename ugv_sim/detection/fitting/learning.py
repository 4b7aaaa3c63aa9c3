"""Training a detector's network, and scoring each run out of fold."""

import math
from copy import copy
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from faultscout_base.arrays import Bools, Float32s, Floats, Ints
from faultscout_base.episodes import deal_folds, episode_numbers
from faultscout_base.fingerprints import row_hashes
from faultscout_base.monitoring.alarm_tuning import OutOfFold
from faultscout_base.monitoring.outcomes import WARMING_UP
from faultscout_base.progress import Progress, silent
from faultscout_base.series import every_nth_block
from faultscout_base.threads import thread_map
from nn_lite import MLP
from ugv_sim.detection.fitting.presets import emphasis
from ugv_sim.detection.fitting.symmetry import Mirror, find_mirrors, may_be_symmetric
from ugv_sim.detection.runtime.layout import Layout
from ugv_sim.detection.runtime.sampling import PARKED
from ugv_sim.detection.runtime.windows import Windows, log_windows
from ugv_sim.log import Log

_FOLDS = 3
_PASSAGE_ROWS = 4
_TRAINING_WINDOWS = 240_000
_ENOUGH_WINDOWS = 4 * _TRAINING_WINDOWS
_ROWS_FOR_MIRRORS = 150_000
_COPIED_WINDOWS_A_ROW = 2
"""Windows with injected faults are thinned to about this many for each of the log's own."""
_GAIN_FROM_SENSORS = 0.1
"""The network reads the body's sensors if they add this much to the recall of some class."""


class LabelledWindows(NamedTuple):
    """Every window of a log, or of its mirror image."""

    features: Float32s
    codes: Ints
    folds: Ints
    begins: Bools
    is_blind: Bools


class Lessons(NamedTuple):
    """What a network is to learn from."""

    log: Log
    """Its labels are class codes."""
    windows: Windows
    fault_copies: Log | None = None
    """Copies of its healthy episodes, with injected faults under one more code. Their runs are
    those episodes."""
    is_injected: bool = False
    """Whether the faults of `log` itself are injected."""


class Learnt(NamedTuple):
    network: MLP
    logits: Float32s
    """(windows, classes) out of fold, for each window that has one."""
    knows_injected_faults: bool
    """Whether each logit is the log odds of its class against an injected fault."""
    out_of_fold: OutOfFold
    """The log's own windows come first, then those of its mirror images."""
    n_own: int
    n_mirrors: int


def learn(
    network: MLP, layout: Layout, lessons: Lessons, n_jobs: int | None, progress: Progress
) -> Learnt:
    """Train a copy of `network` on all the lessons, and another without each fold."""
    log, windows, fault_copies, is_injected = lessons
    codes, ends = np.asarray(log.labels), windows.rows
    episodes, n_classes = episodes_of(log), int(codes.max()) + 1
    fold_of = np.full(episodes.max() + 1, -1)
    if not layout.is_raw and n_classes > 1:
        fold_of[episodes[ends]] = deal_folds(episodes[ends], codes[ends], _FOLDS, network.seed)
    folds, mirrors = fold_of[episodes], []
    own = _labelled(windows, codes, folds)
    wheels_only = is_injected or _wheels_suffice(network, layout, own, n_classes)
    train = partial(_train, emphasis=emphasis(layout, wheels_only), n_classes=n_classes)
    if may_be_symmetric(layout) and (folds == 0).any() and len(ends) < _ENOUGH_WINDOWS:
        progress("looking for symmetry", 0, 1)
        probe = train(replace(network, epochs=math.ceil(network.epochs / 8)), [own], 0)
        mirrors = _mirrors(probe, layout, log, episodes, folds)
    images = [own, *(_cut(layout, mirror.reflect(log), folds, 1, n_jobs) for mirror in mirrors)]

    taught = list(images)
    if fault_copies is not None:
        stride = math.ceil(len(fault_copies) / (_COPIED_WINDOWS_A_ROW * len(log)))
        reflected = (mirror.with_class(n_classes).reflect(fault_copies) for mirror in mirrors)
        for image in (fault_copies, *reflected):
            taught.append(_cut(layout, image, fold_of[fault_copies.runs], stride, n_jobs))
        network = replace(network, class_weight=_undoing_copies(images, taught, n_classes))

    held = [fold for fold in range(_FOLDS) if (own.folds == fold).any()]
    of_a_fold = _fold_network(network, layout, taught, is_injected)
    jobs = [partial(train, network, taught, None, progress=progress)]
    jobs += [partial(train, of_a_fold, taught, fold) for fold in held]
    trained, *of_folds = thread_map(lambda job: job(), jobs, n_jobs)
    by_fold = {-1: trained, **dict(zip(held, of_folds, strict=True))}
    logits = [_held_out_logits(image, by_fold, n_classes) for image in images]
    parts = [_out_of_fold(*pair) for pair in zip(images, logits, strict=True)]
    out_of_fold = OutOfFold(*map(np.concatenate, zip(*parts, strict=True)))
    knows_injected_faults = any(n_classes in image.codes for image in taught)
    return Learnt(
        trained, logits[0], knows_injected_faults, out_of_fold, len(parts[0].codes), len(mirrors)
    )


def passages(values: Floats) -> Ints:
    """The hashes of each row and the next few. Single rows recur by chance, but these do not."""
    hashes = np.append(row_hashes(values), np.zeros(_PASSAGE_ROWS - 1, np.int64))
    return np.lib.stride_tricks.sliding_window_view(hashes, _PASSAGE_ROWS)


def episodes_of(log: Log) -> Ints:
    """The runs or, where there is only one, its stretches of one label. Copies count as one."""
    episodes = log.run_numbers()
    if len(log.run_rows) == 1:
        episodes = episode_numbers(None, np.asarray(log.labels))
    least_hash = np.full(episodes.max() + 1, np.iinfo(np.int64).max)  # which copies share
    np.minimum.at(least_hash, episodes, row_hashes(passages(log.values)))
    _, firsts, copies = np.unique(least_hash, return_index=True, return_inverse=True)
    return np.unique(firsts[copies], return_inverse=True)[1][episodes]


def _labelled(windows: Windows, codes: Ints, folds: Ints) -> LabelledWindows:
    rows = windows.rows
    warm_ups = np.cumsum(windows.outcomes == WARMING_UP)[rows]
    begins = (np.diff(warm_ups, prepend=-1) != 0) | (np.diff(folds[rows], prepend=-2) != 0)
    is_blind = windows.outcomes[rows] == PARKED
    return LabelledWindows(windows.features, codes[rows], folds[rows], begins, is_blind)


def _cut(layout: Layout, log: Log, folds: Ints, stride: int, n_jobs: int | None) -> LabelledWindows:
    return _labelled(log_windows(layout, log, stride, n_jobs), np.asarray(log.labels), folds)


def _wheels_suffice(network: MLP, layout: Layout, own: LabelledWindows, n_classes: int) -> bool:
    """Whether every class is found in held-out runs about as well without the body's sensors.

    Their spectra let a network recognise each of a few runs, instead of learning the faults.
    """
    if not (len(layout.command_axes) and len(layout.sensors)) or (own.folds < 0).any():
        return False
    probe = replace(network, epochs=math.ceil(network.epochs / 2))

    def recalls(wheels_only: bool) -> Floats:
        train = partial(_train, emphasis=emphasis(layout, wheels_only), n_classes=n_classes)
        by_fold = {fold: train(probe, [own], fold) for fold in np.unique(own.folds)}
        guesses = _held_out_logits(own, by_fold, n_classes).argmax(axis=1)
        return np.bincount(own.codes, guesses == own.codes) / np.bincount(own.codes)

    return bool((recalls(False) - recalls(True)).max() < _GAIN_FROM_SENSORS)


def _undoing_copies(
    images: list[LabelledWindows], taught: list[LabelledWindows], n_classes: int
) -> dict[int, float]:
    """Class weights with which the copies' healthy windows leave the odds of the faults alone."""
    own, whole = (np.bincount(np.hstack([one.codes for one in part])) for part in (images, taught))
    return dict(enumerate((own / whole[:n_classes]).tolist()))


def _fold_network(
    network: MLP, layout: Layout, images: list[LabelledWindows], is_injected: bool
) -> MLP:
    """The untrained network for a fold: the final one's settings, with fewer epochs if safe.

    It must overfit as much as the final network, or its out-of-fold logits would mislead. A small
    network with plenty of windows does not overfit at all, and so needs less training.
    """
    may_overfit = len(layout.sensors) and not is_injected
    if may_overfit or sum(len(image.codes) for image in images) < _TRAINING_WINDOWS:
        return network
    return replace(network, epochs=math.ceil(0.3 * network.epochs))


def _train(
    network: MLP,
    images: list[LabelledWindows],
    fold: int | None,
    *,
    emphasis: Float32s,
    n_classes: int,
    progress: Progress = silent,
) -> MLP:
    """Train on all folds but `fold`. A large log is thinned, as neighbours are near copies."""
    stride = math.ceil(sum(len(image.codes) for image in images) / _TRAINING_WINDOWS)
    features, codes = [], []
    for turn, image in enumerate(images):
        rows = np.flatnonzero(image.folds != fold)
        firsts = np.unique(image.codes[rows], return_index=True)[1]
        is_taken = np.arange(len(rows)) % stride == turn % stride
        is_taken[firsts] = True
        features.append(image.features[rows[is_taken]])
        codes.append(image.codes[rows[is_taken]])
    X, y = np.concatenate(features), np.concatenate(codes)
    trained = replace(network).fit(X, y, emphasis=emphasis, progress=progress)
    return trained if len(trained.classes_) == n_classes else _against_last_class(trained)


def _against_last_class(network: MLP) -> MLP:
    """The same network without its last class, whose logit is taken off those of the others."""
    *hidden, (weights, biases) = network.layers
    layers = [*hidden, (weights[:, :-1] - weights[:, -1:], biases[:-1] - biases[-1])]
    widths = network.network_.widths.copy()
    widths[-1] -= 1
    shorter = copy(network)
    shorter.classes_ = network.classes_[:-1]
    shorter.network_ = network.network_._replace(
        widths=widths,
        parameters=np.concatenate([part.ravel() for layer in layers for part in layer]),
        log_priors=network.network_.log_priors[:-1],
    )
    return shorter


def _mirrors(probe: MLP, layout: Layout, log: Log, episodes: Ints, folds: Ints) -> list[Mirror]:
    """Those that hold for a `probe` that was trained without the first fold."""
    held_out = np.flatnonzero(np.isin(episodes, episodes[folds == 0]))
    stride = math.ceil(len(held_out) / _ROWS_FOR_MIRRORS)
    held_out = held_out[every_nth_block(len(held_out), 10 * layout.window_ticks, stride)]
    in_stretches = replace(log, runs=episodes).take(held_out)

    def classify(image: Log) -> tuple[Ints, Ints]:
        found = log_windows(layout, image, stride=4)
        return np.asarray(image.labels)[found.rows], probe.predict(found.features)

    return find_mirrors(layout, in_stretches, classify, len(probe.classes_))


def _held_out_logits(image: LabelledWindows, by_fold: dict[int, MLP], n_classes: int) -> Float32s:
    logits = np.empty((len(image.codes), n_classes), np.float32)
    for fold, network in by_fold.items():
        logits[image.folds == fold] = network.logits(image.features[image.folds == fold])
    return logits


def _out_of_fold(image: LabelledWindows, logits: Float32s) -> OutOfFold:
    rows = image.folds >= 0
    return OutOfFold(logits[rows], image.codes[rows], image.begins[rows], image.is_blind[rows])

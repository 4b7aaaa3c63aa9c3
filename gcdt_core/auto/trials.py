"""Trying a candidate model on held-out episodes."""

from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np

from faultscout_base.arrays import Bools, Floats, Ints
from faultscout_base.episodes import deal_folds, episode_numbers, hold_out
from faultscout_base.fingerprints import original_rows
from faultscout_base.progress import silent
from faultscout_base.threads import thread_count, thread_map
from gcdt_core.cart.pruning import prune_to_fit
from gcdt_core.cart.tree import likeliest
from gcdt_core.grafted.paper_trees import AdaptiveTree, LayeredTree, MixedTree
from gcdt_core.inspection.priors import row_weights
from gcdt_core.mixtures.gaussian_fitting import GaussianSettings, fit_gaussians
from gcdt_core.mixtures.histogram_fitting import HistogramSettings, fit_histograms
from gcdt_core.mixtures.mixture import ROWS_AT_ONCE
from gcdt_core.mixtures.model import MixtureModel
from gcdt_core.plant_model import PlantModel, Training

PaperTree: TypeAlias = MixedTree | LayeredTree | AdaptiveTree
Chosen: TypeAlias = PaperTree | MixtureModel
Settings: TypeAlias = GaussianSettings | HistogramSettings
Recipe: TypeAlias = str | Settings
_Part: TypeAlias = tuple[Floats, Floats, Ints, Floats]
"""A `Trial`'s scores, probabilities, variables and surprise, for one split."""

TREES: dict[str, type[PaperTree]] = {"MDT": MixedTree, "LDT": LayeredTree, "ADT": AdaptiveTree}
STEPS = 10
NO_SURPRISE_LIMIT = 1e30
_FEWEST_ROUNDS = 5
_CLEAR_LOSSES = (3, 2)
"""A candidate is given up if it trails by so many standard errors: after one split, and later."""
_SET_LATER = ("degrees", "tempering", "contenders")  # settings that change without a new fit
_MOST_SPLITS, _MOST_SPLITS_AT_ONCE = 5, 3
_CELLS_SPLIT = 2**28  # of the table, times its splits: each one grows three whole trees
_ENOUGH_EPISODES = 150
_ROWS_TRIED = 4_000
_CELLS_TRIED = 400_000  # rows times variables; a class costs as much as three of those


class Trial(NamedTuple):
    """A candidate's inspections of the held-out rows, or of the first ones if it fell behind."""

    recipe: Recipe
    weights: Floats
    """(rows,) what each row counts for, so that the classes occur as their priors say."""
    scores: Floats
    """(rows,) of ten evenly spaced times, the share at which the diagnosis was right."""
    probabilities: Floats
    variables: Ints
    surprise: Floats

    @property
    def score(self) -> float:
        return float(np.average(self.scores, weights=self.weights))


@dataclass
class Trials:
    """Scores candidate models, each on the same held-out rows.

    The scores are out-of-fold. Up to five folds of episodes are used: only as many as it takes for
    chance not to decide which candidate wins. Only *rounds* are inspected: rows in which most
    gauges were read. In the others, every candidate's requests would go unanswered.
    """

    plant: PlantModel
    training: Training
    fits: Callable[[Chosen], bool]

    def __post_init__(self) -> None:
        self._is_round = _find_rounds(self.training, self.plant.monitored_)
        self.splits = _splits(
            self.training, self._is_round, self.plant.validation_share, self.plant.seed
        )
        width = max(3 * len(self.plant.classes_), self.plant.n_features_in_)
        most = max(min(_ROWS_TRIED, _CELLS_TRIED // width) // max(len(self.splits), 1), 20)
        random = np.random.default_rng(self.plant.seed)
        codes, priors = self.training.codes, self.plant.class_priors_
        shuffled = (
            random.permutation(np.flatnonzero(held & self._is_round)) for held in self.splits
        )
        self.tried = [rows[_by_turns(codes[rows], priors)[:most]] for rows in shuffled]
        """The held-out rows that are inspected, of each split."""
        self.rows: Ints = np.concatenate([np.zeros(0, np.int64), *self.tried])
        """The rows of each trial, in order."""
        self._weights = row_weights(codes[self.rows], priors)
        self._splits_at_once = min(thread_count(self.plant.n_jobs), _MOST_SPLITS_AT_ONCE)
        self._mixtures: dict[tuple[type, Settings], list[MixtureModel]] = {}

    @property
    def most_rounds(self) -> int:
        """Of any one class."""
        return int(np.bincount(self.training.codes[self._is_round]).max())

    def build(self, recipe: Recipe, rows: Bools | slice = slice(None)) -> Chosen:
        """A model of some rows. A tree is cut down until it fits."""
        if isinstance(recipe, str):
            return self._build_tree(recipe, np.arange(len(self._is_round))[rows])
        return self._build_mixture(recipe, rows)

    def mixture(self, recipe: Settings, split: int = 0) -> MixtureModel:
        """A mixture of the rows that one split leaves. Settings that need no new fit get none."""
        later = {name: getattr(recipe, name) for name in _SET_LATER if name in recipe._fields}
        key = type(recipe), recipe._replace(**dict.fromkeys(later))  # type: ignore[arg-type]
        fitted = self._mixtures.setdefault(key, [])
        while split >= len(fitted):  # idle threads fit the splits that may be wanted next
            coming = [~held for held in self.splits[len(fitted) :][: self._splits_at_once]]
            fitted += thread_map(partial(self._build_mixture, recipe), coming, len(coming))
        model = copy(fitted[split])
        model.mixture_ = replace(model.mixture_, **later)
        return model

    def run(self, recipe: Recipe, rival: Trial | None = None) -> Trial:
        """Inspect the rows of each split, until the candidate is clearly behind its rival."""
        parts = []
        for split, part in enumerate(self._inspect_splits(recipe)):
            parts.append(part)
            scores = np.concatenate([part[0] for part in parts])
            if rival and self.leads(rival.scores, scores, _CLEAR_LOSSES[split > 0]):
                break
        weights = self._weights[: len(scores)]
        return Trial(recipe, weights, *map(np.concatenate, zip(*parts, strict=True)))

    def finished(self, trial: Trial) -> Trial:
        """The trial on every split."""
        return trial if self.is_finished(trial) else self.run(trial.recipe)

    def is_finished(self, trial: Trial) -> bool:
        return len(trial.scores) == len(self.rows)

    def weigh(self, recipe: Settings) -> tuple[Floats, Ints, Floats]:
        """`MixtureModel.weigh` of the held-out rows."""
        parts = [
            self.mixture(recipe, split).weigh(self.training.matrix[rows])
            for split, rows in enumerate(self.tried)
        ]
        probabilities, counts, surprise = map(np.concatenate, zip(*parts, strict=True))
        return probabilities, counts, surprise

    def leads(self, scores: Floats, others: Floats, errors: float) -> bool:
        """Whether `scores` beat `others` by over `errors` standard errors, on the rows of both.

        The error is counted by episode, since episodes are independent and their rows are not.
        """
        count = min(len(scores), len(others))
        differences, weights = scores[:count] - others[:count], self._weights[:count]
        lead = np.average(differences, weights=weights)
        episodes = self.training.episodes[self.rows[:count]]
        by_episode = np.bincount(episodes, weights * (differences - lead)) / weights.sum()
        return bool(lead > errors * np.sqrt((by_episode**2).sum()))

    def _inspect_splits(self, recipe: Recipe) -> Iterator[_Part]:
        """Each split's part of a trial. Those too small to share among threads run side by side."""
        if isinstance(recipe, str):
            for held, rows in zip(self.splits, self.tried, strict=True):
                yield self._inspect(self.build(recipe, ~held), rows)
            return
        at_once = self._splits_at_once if len(self.tried[0]) <= ROWS_AT_ONCE else 1
        for first in range(0, len(self.splits), at_once):
            splits = range(len(self.splits))[first : first + at_once]
            work = [(self.mixture(recipe, split), self.tried[split]) for split in splits]
            yield from thread_map(lambda pair: self._inspect(*pair), work, at_once)

    def _build_tree(self, recipe: str, rows: Ints) -> PaperTree:
        """From the rounds alone. Other rows would draw its splits away from the gauges."""
        matrix, codes, class_weights, episodes, *_ = self.training
        rounds = rows[self._is_round[rows]]
        if len(np.unique(codes[rounds])) == len(class_weights):
            shares = np.bincount(codes[rounds]) / np.bincount(codes[rows])
            rows, class_weights = rounds, class_weights / shares * shares.mean()
        matrix, codes, episodes = matrix[rows], codes[rows], episodes[rows]
        tree: PaperTree = self.plant._like(TREES[recipe])
        held_out = hold_out(episodes, codes, PlantModel.validation_share, self.plant.seed)
        tree._learn(Training(matrix, codes, class_weights, episodes, held_out), silent)
        return prune_to_fit(tree, self.fits)

    def _build_mixture(self, recipe: Settings, rows: Bools | slice) -> MixtureModel:
        plant = self.plant
        data = self.training.matrix[rows], self.training.codes[rows], plant.class_priors_
        model = plant._like(MixtureModel)
        model.surprise_limits_ = np.full(plant.n_features_in_ + 1, NO_SURPRISE_LIMIT)
        model.weighs_whole_rows_ = True
        if isinstance(recipe, GaussianSettings):
            model.mixture_ = fit_gaussians(*data, recipe, plant.seed)
        else:
            model.mixture_ = fit_histograms(*data, recipe, plant.seed)
        return model

    def _inspect(self, model: Chosen, rows: Ints) -> _Part:
        matrix = self.training.matrix[rows]
        steps = STEPS if np.ptp(self._costs()) == 0 else 2 * STEPS  # cheap steps can be many
        if isinstance(model, MixtureModel):
            probabilities, variables, surprise = model.inspect(matrix, steps)
        else:
            probabilities, variables, _ = model._trace(matrix, steps)
            surprise = np.zeros(probabilities.shape[:2])
        right = likeliest(probabilities) == self.training.codes[rows, None]
        return self._scores(right, variables), probabilities, variables, surprise

    def _costs(self) -> Floats:
        costs = self.plant.site_.costs()[:, ~self.plant.monitored_]
        return costs if costs.any() else np.ones(1)

    def _scores(self, right: Bools, variables: Ints) -> Floats:
        """`Trial.scores`. The times lie one average measurement apart."""
        clock = self.plant.site_.elapsed(variables)
        moments = self._costs().mean() * (np.arange(STEPS) + 1.001)
        steps = (clock[:, None, 1:] <= moments[:, None]).sum(axis=2)
        return np.take_along_axis(right, steps, axis=1).mean(axis=1)


def _find_rounds(training: Training, monitored: Bools) -> Bools:
    """Mark the rows that have at least half as many gauges as the best-read row of their class.

    A class with too few of those to score anything on has all its rows marked.
    """
    codes, counts = training.codes, (~np.isnan(training.matrix) & ~monitored).sum(axis=1)
    most = np.zeros(len(training.class_weights), np.int64)
    np.maximum.at(most, codes, counts)
    is_round = 2 * counts >= most[codes]
    return is_round | (np.bincount(codes, is_round) < _FEWEST_ROUNDS)[codes]


def _splits(training: Training, is_round: Bools, share: float, seed: int) -> list[Bools]:
    """The held-out rows of each fold. Every fold leaves each class some rows to learn from."""
    codes, episodes, given = training.codes, training.episodes, training.held_out
    first = given & np.isin(codes, codes[~given])
    if training.is_split_given:
        return [first] if first[is_round].any() else []
    if share == 0:
        return []
    if not first.any():  # one episode for each class: blocks of it are all that there is
        episodes = episode_numbers(None, codes, original_rows(training.matrix))
    n_folds = max(round(1 / share), 2)
    folds = deal_folds(episodes, codes, n_folds, seed)
    most = min(_MOST_SPLITS, max(_CELLS_SPLIT // training.matrix.size, 1))
    splits: list[Bools] = []
    for fold in np.unique(folds[is_round & (folds >= 0)])[:most]:
        splits.append(folds == fold)
        seen = np.any(splits, axis=0) & is_round
        if _is_enough(episodes[seen], training.class_weights[codes[seen]]):
            break
    return splits


def _is_enough(episodes: Ints, weights: Floats) -> bool:
    """Whether held-out rows can settle a choice. Rare classes lower their effective number."""
    if len(np.unique(episodes)) < _ENOUGH_EPISODES:
        return False
    return bool(weights.sum() ** 2 / (weights**2).sum() >= _ROWS_TRIED / 2)


def _by_turns(codes: Ints, priors: Floats) -> Ints:
    """Order rows so that the first n, for any n, hold the classes in their priors' proportions."""
    turns = np.empty(len(codes))
    for code in np.unique(codes):
        own = codes == code
        turns[own] = (np.arange(own.sum()) + 0.5) / priors[code]
    return np.argsort(turns, kind="stable")

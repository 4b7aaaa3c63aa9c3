"""Which candidates `AutoModel` tries: within a family it keeps a change only for a clear gain."""

from collections.abc import Iterator, Sequence
from typing import Any

from faultscout_base.progress import Progress
from gcdt_core.mixtures.gaussian_fitting import MOST_VARIABLES, GaussianSettings
from gcdt_core.mixtures.histogram_fitting import HistogramSettings
from gcdt_core.trials import TREES, Recipe, Trial, Trials

FAMILIES = ("trees", "gaussians", "histograms")
_MOST_TRIALS = 24
_MOST_COMPONENTS = 1024
_MOST_CELLS = 2**17  # components times variables
_OUT_OF_REACH = 0.1
"""A family this far behind the best after its first steps is not refined."""


class Search:
    def __init__(self, trials: Trials, progress: Progress) -> None:
        self._trials, self._progress = trials, progress
        self._count, self._best = 0, 0.0

    def finalists(self, families: Sequence[str]) -> list[Trial]:
        """Each tree and the best of each family of mixture, best first; in a tie, a tree."""
        found = [self._run(name) for name in TREES if "trees" in families]
        if "gaussians" in families and self._trials.plant.n_features_in_ <= MOST_VARIABLES:
            found.append(self._gaussians())
        if "histograms" in families:
            found.append(self._histograms())
        return sorted(filter(None, found), key=lambda trial: -trial.score)

    def _gaussians(self) -> Trial | None:
        first = (self._run(GaussianSettings(factors=factors)) for factors in (20, 8, 3, 1))
        best = next(filter(None, first), None)
        sizes = [(3, 20), (8, 6), (16, 4), (32, 3)]
        best = self._climb(best, [{"components": n, "factors": rank} for n, rank in sizes])
        for changes in (
            [{"shrinkage": 100.0}],
            [{"degrees": 8.0}],
            [{"tempering": 1.0}, {"tempering": 0.6}],
        ):
            best = self._climb(best, changes)
        return best

    def _histograms(self) -> Trial | None:
        first = (self._run(HistogramSettings(bins=bins)) for bins in (8, 4, 2))
        best = next(filter(None, first), None)
        best = self._climb(best, [{"components": count} for count in (4, 16, 48)])
        best = self._climb(best, [{"bins": 16}])
        return self._climb(best, [{"runs": 3}, {"runs": 10}], errors=0)  # pooling cannot overfit

    def _climb(
        self, best: Trial | None, changes: list[dict[str, Any]], errors: float = 1
    ) -> Trial | None:
        """Make each change in turn, until two in a row gain less than `errors` standard errors."""
        misses = 0
        for trial in self._variants(best, changes) if best else ():
            assert best is not None
            if trial.score - best.score > errors * self._trials.standard_error(trial, best):
                best, misses = trial, 0
            elif (misses := misses + 1) == 2:
                break
        return best

    def _variants(self, start: Trial, changes: list[dict[str, Any]]) -> Iterator[Trial]:
        plant = self._trials.plant
        most = min(_MOST_COMPONENTS, _MOST_CELLS // plant.n_features_in_)
        latest = start
        for index, change in enumerate(changes):
            is_growth = "components" in change
            if latest.score < self._best - _OUT_OF_REACH and (index > 1 or not is_growth):
                return
            recipe = start.recipe._replace(**change)  # type: ignore[union-attr]
            if len(plant.classes_) * recipe.components * getattr(recipe, "runs", 1) > most:
                return
            if trial := self._run(recipe):
                yield (latest := trial)

    def _run(self, recipe: Recipe) -> Trial | None:
        self._progress("trying models on held-out episodes", self._count, _MOST_TRIALS)
        self._count += 1
        trial = self._trials.run(recipe)
        self._best = max(self._best, trial.score if trial else 0.0)
        return trial

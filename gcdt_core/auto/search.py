"""`AutoModel`'s search: a greedy climb through the settings of each family of models."""

from collections.abc import Sequence
from typing import Any

from faultscout_base.progress import Progress
from gcdt_core.auto import sizing
from gcdt_core.auto.demand import Demand
from gcdt_core.auto.trials import TREES, Chosen, Settings, Trial, Trials
from gcdt_core.mixtures.gaussian_fitting import MOST_VARIABLES, ROWS_A_COMPONENT, GaussianSettings
from gcdt_core.mixtures.histogram_fitting import HistogramSettings
from gcdt_core.mixtures.model import MixtureModel

FAMILIES = ("trees", "gaussians", "histograms")
_MOST_TRIALS = 24  # only for showing progress
_MOST_COMPONENTS = 1024
_MOST_CELLS = 2**17  # components times variables
_OUT_OF_REACH = 0.03
"""A family this far behind the best, once it has enough components, is not refined."""
_FACTORS, _BINS, _RUNS = (16, 12, 8, 5, 3, 2, 1), (16, 8, 4, 2), (5, 3, 2)
"""The steps by which a mixture is made coarser, to fit a limit."""
_MANY_COMPONENTS = 48
_FEW_FACTORS = 5  # fewer would save little time
_SETTINGS_OF_SIZE = {"components", "factors", "bins", "runs"}


class Search:
    """Finds the finalists of one fit.

    A *recipe* is a tree's name or a mixture's settings. Each family of mixture starts from its
    simplest recipe, and keeps a change if that scores better on the held-out episodes.
    """

    def __init__(self, trials: Trials, progress: Progress) -> None:
        self.trials, self._plant, self.progress = trials, trials.plant, progress
        self._found: list[Trial] = []
        self._count, self._demand = 0, Demand(trials)

    def finalists(self, families: Sequence[str]) -> list[Trial]:
        """Each tree and the best of each family of mixture, best first; in a tie, a tree."""
        if not len(self.trials.rows):
            return []
        if "gaussians" in families and self._plant.n_features_in_ <= MOST_VARIABLES:
            self._found += filter(None, [self._gaussians()])
        for name in TREES if "trees" in families else ():
            self._found.append(self._run(name))
        if "histograms" in families:
            self._found += filter(None, [self._histograms()])
        return sorted(self._found, key=self._rank)

    def resized(self, trial: Trial) -> Trial | None:
        """The same candidate within the trials' present limit, or None if it cannot be.

        The chip is the same as before, so the candidate need not become any quicker.
        """
        if isinstance(recipe := trial.recipe, str):
            return self.trials.run(recipe)
        smaller = self._sized(recipe, cut_is_slow=sizing.suits_a_slow_chip(self._plant, recipe))
        return smaller and self.trials.finished(smaller)

    def trimmed(self, model: Chosen, gauges_kept: int | None = None) -> Chosen | None:
        """The model, after a mixture has given up variables if it must; None if it cannot fit.

        A mixture that fitted in its trial may outgrow the limit when it is refitted on every row,
        or gains a history. With `gauges_kept`, it keeps that many and every monitored variable.
        """
        if self.trials.fits(model):
            return model
        if not isinstance(model, MixtureModel):
            return None
        spare = self._demand.spare_variables()
        if gauges_kept:
            spare = self._demand.spare_gauges()[:-gauges_kept]
        cut = sizing.cut_to_fit(model, spare, self.trials.fits)
        return cut and cut[0]

    def _gaussians(self) -> Trial | None:
        if (best := self._first(sizing.finest(self._plant))) is None:
            return None
        assert isinstance(best.recipe, GaussianSettings)
        most = self.trials.most_rounds // ROWS_A_COMPONENT
        shapes = {min(count, most): factors for count, factors in [(3, 12), (8, 5), (16, 3)]}
        larger = [
            {"components": count, "factors": min(factors, best.recipe.factors)}
            for count, factors in shapes.items()
            if count > 1
        ]
        best = self._climb(best, larger)
        if getattr(best.recipe, "factors", 0) > 3:  # a quicker model need only be about as good
            best = self._climb(best, [{"factors": 3}], -0.5)
        best = self._climb(best, [{"shrinkage": 100.0}])
        best = self._climb(best, [{"degrees": 8.0}])
        return self._climb(best, [{"tempering": 0.6}, {"tempering": 1.0}], 0.5)

    def _histograms(self) -> Trial | None:
        if (best := self._first(HistogramSettings())) is None:
            return None
        best = self._climb(best, [{"components": 4}, {"components": 16}])
        if all(best.score >= other.score - _OUT_OF_REACH for other in self._found):
            best = self._climb(best, [{"bins": 16}])
            # Pooling runs lowers the variance, so it is kept unless it scores clearly worse.
            best = self._climb(best, self._poolings(best), -0.5)
        return best

    def _poolings(self, best: Trial) -> list[dict[str, Any]]:
        """As many runs as there is room for, of its own components and of many more."""
        recipe = best.recipe
        assert isinstance(recipe, HistogramSettings)
        if recipe.components == 1:  # its runs would all be alike
            return []
        shapes = recipe, recipe._replace(components=_MANY_COMPONENTS)
        pooled = [
            {"components": each.components, "runs": sizing.affordable_runs(self.trials, each)}
            for each in shapes
        ]
        return [change for change in pooled if change["runs"] > 1]

    def _first(self, recipe: Settings) -> Trial | None:
        """The trial of a family's simplest mixture.

        The very first mixture is also tried with every variable, to learn which are wanted.
        """
        if self._demand.is_known:
            return self._sized(recipe)
        whole = self._dropping(recipe, [])
        pilot = self._run(whole)
        if not self._dropped_by_default(whole) and self.trials.fits(self.trials.mixture(whole)):
            return pilot
        return self._sized(recipe)

    def _climb(self, best: Trial, changes: list[dict[str, Any]], errors: float = 1) -> Trial:
        """Try each change to the recipe, and keep the best that gains `errors` standard errors.

        With `errors` below 0, a change is kept even if it loses up to that much.
        """
        first, start = best, best.recipe
        assert not isinstance(start, str)
        most = min(_MOST_COMPONENTS, _MOST_CELLS // self._plant.n_features_in_)
        for change in changes:
            recipe = start._replace(**change)
            if len(self._plant.classes_) * recipe.components * getattr(recipe, "runs", 1) > most:
                continue
            trial = (self._sized if _SETTINGS_OF_SIZE & set(change) else self._run)(recipe, best)
            is_gain = trial and self._leads(trial, first, errors)
            if trial and is_gain and self._leads(trial, best, min(errors, 0)):
                best = trial
            elif "components" in change and (not trial or self._leads(best, trial, 1)):
                break  # more would overfit further
        return best

    def _sized(
        self, recipe: Settings, rival: Trial | None = None, cut_is_slow: bool = True
    ) -> Trial | None:
        """The recipe with as many gauges as fit, or None if it cannot be made to.

        If the caller's limit drops gauges, ever coarser tables are tried, which leave room for
        more of them, until the score stops rising. With `cut_is_slow`, a chip whose flash forces
        a cut is taken to have a slow processor too.
        """
        best = None
        for step, coarser in enumerate(_coarsenings(recipe)):
            roomy = self._dropping(coarser, self._dropped_by_default(coarser))
            spare = self._demand.spare_variables()
            cut = sizing.cut_to_fit(self.trials.mixture(roomy), spare, self.trials.fits)
            if cut is None:
                continue
            is_cut = cut_is_slow and (bool(cut[1]) or step > 0)
            sized = self._dropping(roomy, [*cut[1], *roomy.dropped], is_cut)
            if is_cut and self._has_too_many_factors(sized):
                continue
            trial = self._run(sized, rival)
            if best and not self._leads(trial, best, 0):
                break
            best = trial
            if not cut[1]:
                break
        return best

    def _has_too_many_factors(self, recipe: Settings) -> bool:
        if isinstance(recipe, HistogramSettings) or recipe.factors <= _FEW_FACTORS:
            return False
        return sizing.is_too_slow(self._plant, recipe, is_cut=True)

    def _dropped_by_default(self, recipe: Settings) -> list[int]:
        return sizing.dropped_by_default(self.trials, recipe, self._demand.spare_gauges())

    def _dropping(self, recipe: Settings, dropped: Sequence[int], is_cut: bool = False) -> Settings:
        """The recipe without these variables, and with the contenders that the rest allow."""
        recipe = recipe._replace(dropped=tuple(sorted(set(dropped))))
        if isinstance(recipe, HistogramSettings):
            return recipe
        return sizing.with_contenders(self._plant, recipe, is_cut)

    def _leads(self, one: Trial, other: Trial, errors: float) -> bool:
        return self.trials.leads(one.scores, other.scores, errors)

    def _rank(self, trial: Trial) -> tuple[bool, float, bool]:
        """A key that sorts the best first, and trials that were given up early last."""
        return not self.trials.is_finished(trial), -trial.score, not isinstance(trial.recipe, str)

    def _run(self, recipe: Settings | str, rival: Trial | None = None) -> Trial:
        self.progress("trying models on held-out episodes", self._count, _MOST_TRIALS)
        self._count = min(self._count + 1, _MOST_TRIALS - 1)
        rivals = [*self._found, *filter(None, [rival])]
        trial = self.trials.run(recipe, min(rivals, key=self._rank, default=None))
        if not isinstance(recipe, str):
            self._demand.add(recipe, trial)
        return trial


def _coarsenings(recipe: Settings) -> list[Settings]:
    """The recipe in narrow tables, and then the same with ever fewer factors, runs or bins."""
    if isinstance(recipe, GaussianSettings):
        recipe = recipe._replace(loading_bytes=1)
        return [recipe._replace(factors=count) for count in _FACTORS if count <= recipe.factors]
    if recipe.runs > 1:
        return [recipe, *(recipe._replace(runs=count) for count in _RUNS if count < recipe.runs)]
    return [recipe._replace(bins=count) for count in _BINS if count <= recipe.bins]

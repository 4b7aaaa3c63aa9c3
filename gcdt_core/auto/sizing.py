"""Making a mixture small and quick: which gauges it keeps, and how many components rate them."""

from bisect import bisect_left
from collections.abc import Callable
from copy import copy

import numpy as np

from gcdt_core.auto.trials import Chosen, Settings, Trials
from gcdt_core.mixtures.gaussian_fitting import GaussianSettings
from gcdt_core.mixtures.gaussians import MOST_CONTENDERS, most_instructions
from gcdt_core.mixtures.histogram_fitting import HistogramSettings
from gcdt_core.mixtures.histograms import Histograms
from gcdt_core.mixtures.model import MixtureModel
from gcdt_core.mixtures.narrow_tables import BYTES_A_BIN, BYTES_AN_ENTRY
from gcdt_core.plant_model import PlantModel

_DEFAULT_TABLE_BYTES = 44_000  # which leaves room in 64 KB for code, names, history and the watch
_MOST_TABLE_BYTES = 48_000  # a larger winner is cut to this, if that costs little
_BYTES_A_SPLIT, _BYTES_A_TALLY = 15, 3
_FEWEST_GAUGES, _MOST_GAUGES = 16, 96  # a fit takes time in the cube of their number
_GAUGES_OF_A_WIDE_TABLE = 48  # most of its columns say nothing, and each one kept adds noise
_GAUGES_BESIDE_RUNS, _MOST_RUNS = 24, 10
_DEFAULT_INSTRUCTIONS = 950_000  # for one reading, on a Cortex-M4F
_SMALL_TABLE_BYTES, _SMALL_INSTRUCTIONS = 28_000, 270_000  # tables cut this far get this many
_FEWEST_CONTENDERS, _CLASSES_A_CONTENDER = 4, 8


def has_default_size(model: Chosen) -> bool:
    """Whether a model's tables leave room for the rest of its export in 64 KB."""
    if not isinstance(model, MixtureModel):
        tree = model.tree_
        tallies = int(np.count_nonzero(tree.counts[tree.leaves]))
        return _BYTES_A_SPLIT * len(tree.splits) + _BYTES_A_TALLY * tallies <= _MOST_TABLE_BYTES
    return model.mixture_.table_bytes <= _MOST_TABLE_BYTES


def dropped_by_default(trials: Trials, recipe: Settings, spare: list[int]) -> list[int]:
    """The gauges that a mixture does without when it is given no limit.

    Whatever its size, it keeps the sixteen most wanted, or one for each class if that is more.
    """
    plant = trials.plant
    most = _MOST_GAUGES if len(spare) <= _MOST_GAUGES else _GAUGES_OF_A_WIDE_TABLE
    kept = min(_affordable_variables(trials, recipe) - plant.monitored_.sum(), most)
    kept = max(kept, _FEWEST_GAUGES, len(plant.classes_))
    return spare[: max(len(spare) - kept, 0)]


def affordable_runs(trials: Trials, recipe: HistogramSettings) -> int:
    """How many runs can be pooled and still leave room for enough gauges. It may be 0."""
    plant = trials.plant
    gauges = max(_GAUGES_BESIDE_RUNS, len(plant.classes_))
    wanted = min(plant.monitored_.sum() + gauges, plant.n_features_in_)
    return min(int(_affordable_variables(trials, recipe._replace(runs=1)) // wanted), _MOST_RUNS)


def finest(plant: PlantModel) -> GaussianSettings:
    """The simplest Gaussian mixture, with two-byte loadings if there is room for them."""
    recipe = GaussianSettings(loading_bytes=2)
    has_room = plant.n_features_in_ * _bytes_a_variable(plant, recipe) <= _DEFAULT_TABLE_BYTES
    return recipe if has_room else GaussianSettings()


def with_contenders(plant: PlantModel, recipe: GaussianSettings, is_cut: bool) -> GaussianSettings:
    """The recipe with as many contenders as are of use, and as its chip has instructions for."""
    count = round(8 * recipe.components**0.5)
    least = max(len(plant.classes_) // _CLASSES_A_CONTENDER, _FEWEST_CONTENDERS)
    while count > least and is_too_slow(plant, recipe._replace(contenders=count), is_cut):
        count -= 1
    return recipe._replace(contenders=min(max(count, least), MOST_CONTENDERS))


def is_too_slow(plant: PlantModel, recipe: GaussianSettings, is_cut: bool) -> bool:
    """Whether a reading takes too long. If a limit made the tables small, so is the allowance."""
    n_variables = plant.n_features_in_ - len(recipe.dropped)
    is_small = is_cut and n_variables * _bytes_a_variable(plant, recipe) <= _SMALL_TABLE_BYTES
    most = _SMALL_INSTRUCTIONS if is_small else _DEFAULT_INSTRUCTIONS
    return _instructions(plant, recipe) > most


def suits_a_slow_chip(plant: PlantModel, recipe: Settings) -> bool:
    return (
        isinstance(recipe, HistogramSettings) or _instructions(plant, recipe) <= _SMALL_INSTRUCTIONS
    )


def cut_to_fit(
    model: MixtureModel, spare: list[int], fits: Callable[[MixtureModel], bool]
) -> tuple[MixtureModel, list[int]] | None:
    """Drop `spare` variables, in their order, until the model fits.

    Returns that model and the variables dropped, or None if it never fits.
    """

    def without(count: int) -> MixtureModel:
        smaller = copy(model)
        smaller.mixture_ = model.mixture_.without(spare[:count])
        return smaller

    if fits(model):
        return model, []
    count = bisect_left(range(len(spare) + 1), True, key=lambda count: fits(without(count)))
    return (without(count), spare[:count]) if count <= len(spare) else None


def _instructions(plant: PlantModel, recipe: GaussianSettings) -> int:
    components = len(plant.classes_) * recipe.components
    gauges = int(np.delete(~plant.monitored_, recipe.dropped).sum())
    return most_instructions(components, recipe.factors, gauges, recipe.contenders)


def _affordable_variables(trials: Trials, recipe: Settings) -> int:
    """How many variables tables of the default size hold."""
    if isinstance(recipe, GaussianSettings):
        return _DEFAULT_TABLE_BYTES // _bytes_a_variable(trials.plant, recipe)
    simplest = trials.mixture(HistogramSettings(bins=recipe.bins)).mixture_
    assert isinstance(simplest, Histograms)
    bins = np.diff(simplest.first_bins)[simplest.is_used]  # ties make fewer, and rare classes more
    components = sum(map(recipe.components_for, np.bincount(trials.training.codes)))
    bytes_a_bin = components * recipe.runs + BYTES_A_BIN
    return int(_DEFAULT_TABLE_BYTES * len(bins) // max(bins.sum() * bytes_a_bin, 1))


def _bytes_a_variable(plant: PlantModel, recipe: GaussianSettings) -> int:
    entry = BYTES_AN_ENTRY + recipe.factors * recipe.loading_bytes
    return len(plant.classes_) * recipe.components * entry

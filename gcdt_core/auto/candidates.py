"""What an `AutoModel` keeps of its search, and the sentence that reports it."""

from collections.abc import Sequence
from typing import NamedTuple, Self

from gcdt_core.auto.trials import Recipe, Trial
from gcdt_core.inspection.history import History
from gcdt_core.mixtures.histogram_fitting import HistogramSettings


class Candidate(NamedTuple):
    """A finalist of the search."""

    name: str
    accuracy: float
    """On held-out episodes, weighted by the priors and averaged over ten measurements' time."""

    @classmethod
    def of(cls, trial: Trial) -> Self:
        return cls(_name(trial.recipe), trial.score)


def merit(finalists: Sequence[Candidate], history: History | None) -> float:
    """The chosen one's held-out accuracy, with what its history adds."""
    return finalists[0].accuracy + (history.gain if history else 0.0)


def choice(finalists: Sequence[Candidate], history: History | None) -> str:
    """A sentence on which model was chosen, with the finalists' held-out accuracies."""
    if not finalists:
        return "Chose the MDT, since no models could be compared on held-out episodes."
    best, *others = finalists
    rivals = ", ".join(f"{name.split(' (')[0]} {accuracy:.1%}" for name, accuracy in others)
    gain = f"{100 * history.gain:.0f} points" if history else ""
    return (
        f"Chose the {best.name}, with a mean accuracy of {best.accuracy:.1%} on held-out "
        f"episodes{f' ({rivals})' if rivals else ''}."
    ) + (gain and f" The monitored variables' history adds {gain} to its early answers.")


def _name(recipe: Recipe) -> str:
    if isinstance(recipe, str):
        return recipe
    values = {name.replace("_", " "): value for name, value in recipe._asdict().items()}
    if dropped := values.pop("dropped"):
        values["variables left out"] = len(dropped)
    settings = ", ".join(f"{name} {value:g}" for name, value in values.items())
    family = "histogram" if isinstance(recipe, HistogramSettings) else "Gaussian"
    return f"{family} mixture ({settings})"

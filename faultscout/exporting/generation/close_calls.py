"""Finding where an inspection's course hangs on rounding, which differs in float32.

From such a step on, the C may take another course that is as good, so it is not compared.
"""

from collections.abc import Iterable, Iterator
from itertools import repeat
from typing import Any

import numpy as np

from faultscout_base.arrays import Array, Floats, Ints
from gcdt_core import PlantModel
from gcdt_core.inspection.requests import SHORTEST_SECONDS
from gcdt_core.mixtures.beliefs import LEAST_REDUCTION, Beliefs
from gcdt_core.mixtures.gaussian_ratings import LEAST_CONTENDER
from gcdt_core.mixtures.gaussians import Gaussians
from gcdt_core.mixtures.model import MixtureModel

_CLOSE = 2e-3


def first_close_call(model: PlantModel, row: Floats, asked: Ints, leanings: Floats | None) -> int:
    """The first step of a row's inspection that hangs on rounding; past the last if none does."""
    calls = _close_calls(model, model.sentinels_.blank(row), asked[asked >= 0], leanings)
    return next((step for step, is_close in enumerate(calls) if is_close), len(asked) + 1)


def _close_calls(
    model: PlantModel, row: Floats, asked: Ints, leanings: Floats | None
) -> Iterator[bool]:
    limits = np.array([model.familiar_.lowest, model.familiar_.highest])
    at_limit: Any = np.isclose(row, limits, rtol=2.0**-23, atol=0).any(axis=0)
    steps = [np.flatnonzero(model.monitored_), *asked[:, None]]
    in_mixture: Iterable[bool] = repeat(False)
    if isinstance(chosen := getattr(model, "chosen_", None), MixtureModel):
        in_mixture = _close_calls_of_mixture(chosen, row, steps, leanings)
    for variables, is_close in zip(steps, in_mixture, strict=False):
        yield is_close or at_limit[variables].any()


def _close_calls_of_mixture(
    model: MixtureModel, row: Floats, steps: list[Ints], leanings: Floats | None
) -> Iterator[bool]:
    beliefs, site, here = Beliefs.blank(model.mixture_), model.site_, np.zeros(1, np.int64)
    costs = np.maximum(site.costs(), SHORTEST_SECONDS)
    for variables in steps:
        for variable in variables.tolist():
            beliefs.observe(np.array([variable]), row[[variable]])
            if not model.monitored_[variable]:
                here = site.place_after(here, variables)
        yield _is_close(model, beliefs, costs[here[0]], leanings)


def _is_close(
    model: MixtureModel, beliefs: Beliefs, costs: Floats, leanings: Floats | None
) -> bool:
    weights = np.sort(beliefs.weights(leanings)[0])[::-1]
    reductions = beliefs.impurity_reductions(
        least=LEAST_REDUCTION * (1 - _CLOSE), leanings=leanings
    )[0]
    contenders_may_differ = isinstance(model.mixture_, Gaussians) and (
        _near(weights[: model.mixture_.contenders], weights[0] * LEAST_CONTENDER).any()
        or _has_rival(weights[model.mixture_.contenders - 1 :], weights[0] * LEAST_CONTENDER)
    )
    return bool(
        contenders_may_differ
        or _has_rival(reductions / costs)
        or _has_rival(beliefs.probabilities()[0])
        or _near(reductions[np.argmax(reductions / costs)], LEAST_REDUCTION)
        or _near(beliefs.surprise()[0], model.surprise_limits_[beliefs.counts[0]])
    )


def _near(values: Array, other: float) -> Array:
    return np.isclose(values, other, rtol=_CLOSE, atol=0)


def _has_rival(values: Floats, floor: float = 0.0) -> bool:
    """Whether the largest of the values is above the floor, and another is close to it."""
    best = values.max(initial=floor)
    return bool(best > floor and _near(values, best).sum() > 1)

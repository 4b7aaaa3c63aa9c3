"""Migration steps for trees and plant models."""

from collections.abc import Callable

import numpy as np

from faultscout.models.records import SavedRecord
from faultscout_base.arrays import Floats


def _sign(sign: SavedRecord) -> None:
    sign.name = "ProfileEntry"


def _plant_model(model: SavedRecord) -> None:
    """It weighed every row alike, and knew neither sentinels nor a familiar range."""
    fields = model.fields
    endless = np.full(fields["monitored_"].shape, np.inf)
    limits = {"lowest": -endless, "highest": endless}
    no_sentinels = {"codes": np.zeros(0, np.float32), "counts": np.zeros(endless.shape, np.int64)}
    fields |= {
        "miss_cost": None,
        "protect_rare": False,
        "healthy": None,
        "false_trips_per_day": 0.1,
        "watch_": None,
        "history_": None,
        "class_priors_": _priors(model),
        "fingerprint_": np.zeros(0, np.int64),
        "sentinels_": SavedRecord("Sentinels", limits | no_sentinels),
        "familiar_": SavedRecord("FamiliarRange", limits | {"needs_reading": False}),
    }


def _priors(model: SavedRecord) -> Floats:
    fields = model.fields.get("chosen_", model).fields
    if "tree_" in fields:
        masses = fields["tree_"].fields["counts"][0]
    else:
        mixture = fields["mixture_"].fields
        classes = np.unique(mixture["labels"], return_inverse=True)[1]
        masses = np.bincount(classes, np.exp(mixture["log_priors"]))
    return masses / masses.sum()


def _auto_model(model: SavedRecord) -> None:
    """Its familiar range was part of its calibration."""
    _plant_model(model)
    for limit in ("lowest", "highest"):
        model.fields["familiar_"].fields[limit] = model.fields["calibration_"].fields.pop(limit)
    model.fields["profiles_"] = model.fields.pop("signs_")


def _mixture_model(model: SavedRecord) -> None:
    """It had one limit on surprise, and inspected even where it could have read everything."""
    _plant_model(model)
    fields = model.fields
    limit = float(fields.pop("surprise_limit_"))
    fields["surprise_limits_"] = np.full(fields["monitored_"].size + 1, limit)
    fields["weighs_whole_rows_"] = False


FROM_VERSION_1: dict[str, Callable[[SavedRecord], None]] = {
    "Site": lambda site: site.fields.update(categories={}),
    "Sign": _sign,
    "AutoModel": _auto_model,
    "MixtureModel": _mixture_model,
    "Gaussians": lambda mixture: mixture.fields.update(contenders=24),
    "Calibration": lambda calibration: calibration.fields.update(most_counted=10_000),
    "DecisionTree": lambda tree: tree.fields.update(min_weight_fraction_leaf=0.0),
    **dict.fromkeys(("MixedTree", "LayeredTree", "AdaptiveTree"), _plant_model),
}

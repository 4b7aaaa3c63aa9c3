"""A small model of every kind that a file can hold, and its answers to fixed questions."""

import numpy as np

import gcdt_core
import nn_lite

SITE = gcdt_core.Site.from_coordinates(
    [None, "pump", "sump"], {"pump": (3, 4), "sump": (3, 10)}, units=["°C", "l/s", "ml"]
)
PLANT = {"monitored": [0], "site": SITE}


def rows(count, start=0):
    """Irregular values from a formula, since a random generator's stream may change."""
    numbers = np.arange(start, start + count)[:, None]
    return (numbers * np.array([0.7548776662, 0.5698402910, 0.4142135624]) % 1).round(4)


def fit_rows(model):
    X = rows(300)
    y = np.where(X[:, 0] > 0.8, "fire", np.where(X[:, 1] + X[:, 2] > 1, "leak", "normal"))
    return model.fit(X, y)


def fit_auto(family):
    return fit_rows(gcdt_core.AutoModel(**PLANT, families=[family]))


MAKERS = {
    "DecisionTree": lambda: fit_rows(gcdt_core.DecisionTree(4, class_weight={"fire": 2})),
    "MixedTree": lambda: fit_rows(gcdt_core.MixedTree(**PLANT)),
    "LayeredTree": lambda: fit_rows(gcdt_core.LayeredTree(**PLANT)),
    "AdaptiveTree": lambda: fit_rows(gcdt_core.AdaptiveTree(**PLANT)),
    "AutoModel-tree": lambda: fit_auto("trees"),
    "AutoModel-gaussians": lambda: fit_auto("gaussians"),
    "AutoModel-histograms": lambda: fit_auto("histograms"),
    "MLP": lambda: fit_rows(nn_lite.MLP(hidden=(6, 5), epochs=20)),
}


def answers(model):
    """Arrays by name. Between them they run every kernel that the model's arrays can reach."""
    X = rows(12, start=1000)
    X[-1, 1] = np.nan
    found = {"labels": model.predict(X), "probabilities": model.predict_proba(X)}
    if isinstance(model, gcdt_core.PlantModel):
        trace = model.trace(X, max_steps=2)
        found |= {"asked": trace.variables, "seconds": trace.seconds, "unknown": trace.unknown}
        inspection = model.start({0: 0.3})
        inspection.tell(2, 0.6)
        found["inspection"] = inspection.probabilities
        assert inspection.explain()
        assert model.explain()
    return found

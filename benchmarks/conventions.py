"""The estimators inside scikit-learn's clone, Pipeline and GridSearchCV."""

import numpy as np

from benchmarks.harness import Bench
from gcdt_core import AdaptiveTree, AutoModel, DecisionTree, LayeredTree, MixedTree
from nn_lite import MLP


def run(bench: Bench) -> None:
    if not bench.peer("sklearn"):
        return
    from sklearn.base import clone, is_classifier
    from sklearn.model_selection import GridSearchCV
    from sklearn.pipeline import Pipeline
    from sklearn.preprocessing import StandardScaler

    X = np.random.default_rng(0).normal(size=(1_200, 5))
    y = np.where(X[:, 0] + X[:, 3] > 0, "leak", "normal")
    for model, parameter, values in [
        (DecisionTree(), "max_depth", [1, 6]),
        (MixedTree(monitored=[0, 1]), "max_depth", [1, 6]),
        (LayeredTree(monitored=[0, 1]), "subtree_depth", [0, 4]),
        (AdaptiveTree(monitored=[0, 1]), "max_layers", [0, 2]),
        (AutoModel(monitored=[0, 1]), "seed", [0, 1]),
        (MLP(hidden=(16,)), "epochs", [1, 30]),
    ]:
        name = type(model).__name__
        if not is_classifier(model) or clone(model).get_params() != model.get_params():
            raise AssertionError(f"scikit-learn does not take {name} for a classifier it can clone")
        pipeline = Pipeline([("scale", StandardScaler()), ("model", model)])
        grid = {f"model__{parameter}": values}
        search = GridSearchCV(pipeline, grid, cv=2, scoring="roc_auc", error_score="raise")
        accuracy = np.mean(search.fit(X[:900], y[:900]).predict(X[900:]) == y[900:])
        bench.record(f"{name} in a searched pipeline", 100 * accuracy, "%", at_least=85)

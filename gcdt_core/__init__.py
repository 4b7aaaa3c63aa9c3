"""Plant diagnosis: an exact Gini CART, grafted trees, and inspections that ask what to measure."""

from gcdt_core.auto_model import AutoModel
from gcdt_core.decision_tree import DecisionTree
from gcdt_core.inspection import Inspection, Request
from gcdt_core.paper_trees import AdaptiveTree, LayeredTree, MixedTree
from gcdt_core.plant_model import PlantModel, Trace
from gcdt_core.site import Site

__all__ = [
    "AdaptiveTree",
    "AutoModel",
    "DecisionTree",
    "Inspection",
    "LayeredTree",
    "MixedTree",
    "PlantModel",
    "Request",
    "Site",
    "Trace",
]

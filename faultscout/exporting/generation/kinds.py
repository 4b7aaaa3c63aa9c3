"""Which program each kind of model becomes."""

from importlib import import_module
from typing import Any

from faultscout.exporting.generation.chips import DEFAULT_CHIP, find_chip
from faultscout.exporting.generation.program import Footprint, Program
from faultscout_base.checks import require

# By the name of a class or of its base, so that only the engine in use is imported.
_BUILDERS = {
    "DecisionTree": ("trees", "tree_program"),
    "PlantModel": ("inspections", "inspection_program"),
    "MLP": ("networks", "network_program"),
    "Detector": ("detectors", "detector_program"),
}
_WITH_INT8 = ("MLP", "Detector")


def kind_of(model: Any) -> str:
    """The name of the exportable class that a model belongs to. Any other model is refused."""
    kinds = [base.__name__ for base in type(model).__mro__ if base.__name__ in _BUILDERS]
    name = type(model).__name__
    require(kinds, f"{name} objects cannot be exported. Give a fitted tree, network or detector.")
    return kinds[0]


def program_for(model: Any, int8: bool = False) -> Program:
    kind = kind_of(model)
    module, function = _BUILDERS[kind]
    build = getattr(import_module(f"faultscout.exporting.generation.{module}"), function)
    if kind in _WITH_INT8:
        return build(model, int8)
    require(not int8, "int8 is for networks and robot detectors. Export this model without it.")
    return build(model)


def footprint(model: Any, int8: bool = False, chip: str = DEFAULT_CHIP) -> Footprint:
    """The flash and RAM of a model's export, known without a compiler.

    Parameters
    ----------
    model : DecisionTree, plant model, MLP or Detector
    int8 : bool, default False
    chip : str, default "cortex-m4f"
        Both as for `export`.

    Returns
    -------
    Footprint
        `flash_bytes` and `ram_bytes`.
    """
    return find_chip(chip).footprint(program_for(model, int8))

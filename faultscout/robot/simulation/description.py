"""A robot as a TOML file: the name of a model, and the parameters that differ from its own."""

import tomllib
from collections.abc import Iterator
from operator import attrgetter
from pathlib import Path
from typing import Any

from faultscout_base.checks import InputError, require
from ugv_sim.vehicle import VEHICLES, Rosbot, Vehicle
from ugv_sim.vehicle.parameters import checked, units

_MAX_BYTES = 100_000
_MODELS = " or ".join(f'"{name}"' for name in VEHICLES)
_MASS_HEIGHT = 1.5
"""Wheel radii. The middle of a chassis that clears the floor by half a radius and is two high."""


def read_vehicle(name: str) -> Vehicle:
    """A built-in vehicle, or the one that this file describes."""
    if name in VEHICLES:
        return VEHICLES[name]
    require(
        Path(name).exists(),
        f"There is no vehicle {name!r}. Give {_MODELS}, or a TOML file.",
    )
    with Path(name).open("rb") as file:
        data = file.read(_MAX_BYTES + 1)
    try:
        require(len(data) <= _MAX_BYTES, f"It is over {_MAX_BYTES:,} bytes. Is it the right file?")
        changes = tomllib.loads(data.decode("utf-8-sig"))
        model = str(changes.pop("model", None))
        require(model in VEHICLES, f"Its first line must be model = {_MODELS}.")
        vehicle = checked(VEHICLES[model], changes)
        return vehicle if "mass_height" in changes else _with_usual_height(vehicle)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{name}: is not TOML in UTF-8 ({error}). Start from `faultscout robot describe`."
        ) from None


def describe(vehicle: Vehicle) -> str:
    """TOML with every parameter and its unit, which `read_vehicle` reads back."""
    model = next(name for name, known in VEHICLES.items() if type(known) is type(vehicle))
    text = "\n".join([f'model = "{model}"', *_lines(vehicle)])
    is_usual = vehicle == _with_usual_height(vehicle)  # left out, it follows a change of size
    return text.replace("\nmass_height", "\n# mass_height") if is_usual else text


def _with_usual_height(vehicle: Vehicle) -> Vehicle:
    """A data sheet seldom gives the centre of mass. Only the built-in body has it on the floor."""
    if not isinstance(vehicle, Rosbot):
        return vehicle
    sizes = attrgetter("wheel_radius", "half_wheelbase", "half_track")
    return vehicle._replace(mass_height=0.0 if sizes(vehicle) == sizes(Rosbot()) else _MASS_HEIGHT)


def _lines(parameters: Any) -> Iterator[str]:
    """The numbers first, since in TOML all that follows a table's heading is in that table."""
    for name, unit in units(parameters).items():
        yield f"{name} = {getattr(parameters, name)!r}".ljust(32) + f"# {unit}"
    for name, value in parameters._asdict().items():
        if name not in units(parameters):
            yield from ("", f"[{name}]", *_lines(value))

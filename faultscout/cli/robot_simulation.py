"""`faultscout robot simulate`, `describe` and `drive`: the commands that need no real robot."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from faultscout.cli.console import progress, remark, say

_VEHICLE = "paper|rosbot|FILE.toml"
_ROUTE_HELP = "One of the paper's equations (26-31, 33-38), or a table of time, x and y."


class Kind(StrEnum):
    DEAD = "dead"
    WEAK = "weak"
    STALLED = "stalled"
    ENCODER = "encoder"
    NONE = "none"


Seed = Annotated[int, Option(min=0, help="The same seed gives the same result.")]


def simulate(
    vehicle: Annotated[
        str, Option(metavar=_VEHICLE, help="The paper's model, one with wheel slip, or your own.")
    ],
    out: Annotated[Path, Option(metavar="LOG", help="The CSV to write; - for standard output.")],
    runs: Annotated[int, Option(help="Each has its own robot, route and fault.")] = 200,
    seconds: Annotated[float, Option(help="The length of a run.")] = 30.0,
    rate: Annotated[float, Option(help="Rows a second.")] = 100.0,
    fault: Annotated[
        list[Kind] | None,
        Option(help="Repeat for several kinds; none for healthy runs.", show_default="dead"),
    ] = None,
    variation: Annotated[
        float, Option(help="The share by which mass, friction, motors and supply vary.")
    ] = 0.2,
    mismatch: Annotated[float, Option(help="The share by which a robot's motors differ.")] = 0.0,
    route: Annotated[
        list[str] | None,
        Option(metavar="N|FILE", help=f"{_ROUTE_HELP} Repeat for several.", show_default="random"),
    ] = None,
    seed: Seed = 0,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
) -> None:
    """Write a labelled log of varied robots, routes and faults."""
    from faultscout.executors import cluster_executor
    from faultscout.files import check_outputs
    from faultscout.vehicle.description import read_vehicle
    from faultscout.vehicle.logs import summarise, write_log
    from faultscout.vehicle.routes import read_route
    from faultscout_base.checks import require
    from ugv_sim.vehicle import simulate_fleet

    path = None if str(out) == "-" else out
    check_outputs([path], [vehicle, *(route or ())])
    kinds = dict.fromkeys(fault or [Kind.DEAD])
    require(Kind.NONE not in kinds or len(kinds) == 1, "--fault none goes with no other --fault.")
    robot = read_vehicle(vehicle)
    routes = tuple(read_route(name, seconds) for name in route or ())
    with cluster_executor(scheduler) as executor, progress() as report:
        log = simulate_fleet(
            robot,
            runs,
            seconds=seconds,
            rate=rate,
            faults=tuple(kind.value for kind in kinds if kind != Kind.NONE),
            variation=variation,
            mismatch=mismatch,
            routes=routes,
            seed=seed,
            executor=executor,
            progress=report,
        )
    write_log(path, log)
    (say if path else remark)(f"Wrote {path or 'standard output'}: {summarise(log, rate)}")


def describe(vehicle: Annotated[str, Argument(metavar=_VEHICLE)] = "rosbot") -> None:
    """Print a vehicle's parameters as TOML, to edit into your own robot's."""
    from faultscout.vehicle import description

    say(description.describe(description.read_vehicle(vehicle)))

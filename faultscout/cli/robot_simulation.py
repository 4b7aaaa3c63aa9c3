"""`faultscout robot simulate`, `describe` and `drive`: the commands that need no real robot."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from faultscout.cli.options import FiguresAsJson, Report, Seed
from faultscout.cli.robot import ModelFile, load_detector
from faultscout.console import progress, remark, say, say_json

_VEHICLE = "paper|rosbot|FILE.toml"
_ROUTE_HELP = "One of the paper's equations (26-31, 33-38), or a table of time, x and y."


# The simulator's FAULT_KINDS and WHEELS again, since importing it would slow --help down.
class FaultKind(StrEnum):
    DEAD = "dead"
    WEAK = "weak"
    STALLED = "stalled"
    ENCODER = "encoder"
    NONE = "none"


class Wheel(StrEnum):
    FRONT_LEFT = "front_left"
    FRONT_RIGHT = "front_right"
    REAR_RIGHT = "rear_right"
    REAR_LEFT = "rear_left"


def simulate(
    vehicle: Annotated[
        str, Option(metavar=_VEHICLE, help="The paper's model, one with wheel slip, or your own.")
    ],
    out: Annotated[Path, Option(metavar="LOG", help="The CSV to write; - for standard output.")],
    runs: Annotated[int, Option(help="Each has its own robot, route and fault.")] = 400,
    seconds: Annotated[float, Option(help="The length of a run.")] = 30.0,
    rate: Annotated[float, Option(help="Rows a second.")] = 100.0,
    fault: Annotated[
        list[FaultKind] | None,
        Option(help="Repeat for several kinds; none for healthy runs.", show_default="dead"),
    ] = None,
    variation: Annotated[
        float, Option(help="The share by which mass, friction, motors and supply vary.")
    ] = 0.2,
    mismatch: Annotated[float, Option(help="The share by which a robot's motors differ.")] = 0.05,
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
    from faultscout.robot.simulation.description import read_vehicle
    from faultscout.robot.simulation.logs import summarise, write_log
    from faultscout.robot.simulation.routes import read_route, tracking_warning
    from faultscout_base.checks import require
    from ugv_sim.vehicle import simulate_fleet

    path = None if str(out) == "-" else out
    check_outputs([path], [vehicle, *(route or ())])
    kinds = dict.fromkeys(fault or [FaultKind.DEAD])
    require(
        FaultKind.NONE not in kinds or len(kinds) == 1, "--fault none goes with no other --fault."
    )
    robot = read_vehicle(vehicle)
    routes = tuple(read_route(name, seconds) for name in route or ())
    with cluster_executor(scheduler) as executor, progress() as report:
        log = simulate_fleet(
            robot,
            runs,
            seconds=seconds,
            rate=rate,
            faults=tuple(kind.value for kind in kinds if kind != FaultKind.NONE),
            variation=variation,
            mismatch=mismatch,
            routes=routes,
            seed=seed,
            executor=executor,
            progress=report,
        )
    if warning := tracking_warning(robot, routes):
        remark(warning)
    write_log(path, log)
    (say if path else remark)(f"Wrote {path or 'standard output'}: {summarise(log, rate)}")


def describe(vehicle: Annotated[str, Argument(metavar=_VEHICLE)] = "rosbot") -> None:
    """Print a vehicle's parameters as TOML, to edit into your own robot's."""
    from faultscout.robot.simulation import description

    say(description.describe(description.read_vehicle(vehicle)))


def drive(
    model_file: ModelFile,
    vehicle: Annotated[
        str | None, Option(metavar=_VEHICLE, show_default="the one with the model's channels")
    ] = None,
    fault: Annotated[FaultKind, Option(help="What goes wrong.")] = FaultKind.DEAD,
    wheel: Annotated[Wheel, Option(help="Where it goes wrong.")] = Wheel.FRONT_RIGHT,
    at: Annotated[float, Option(metavar="S", help="When it goes wrong.")] = 10.0,
    seconds: Annotated[float, Option(min=1, max=3600, help="The length of the run.")] = 60.0,
    route: Annotated[
        str | None, Option(metavar="N|FILE", help=_ROUTE_HELP, show_default="a circle")
    ] = None,
    radius: Annotated[float, Option(help="The circle's, in m.")] = 1.0,
    speed: Annotated[
        float | None, Option(help="On the circle, in m/s.", show_default="95% of route_speed")
    ] = None,
    clockwise: Annotated[bool, Option("--clockwise", help="Circle the other way.")] = False,
    seed: Seed = 0,
    as_json: FiguresAsJson = False,
    report: Report = None,
    out: Annotated[Path | None, Option(metavar="LOG", help="Write the run's log.")] = None,
) -> None:
    """Simulate a fault at speed, detect it on line, and slow down to stay on the route."""
    from faultscout.files import check_outputs, write_text
    from faultscout.robot.simulation import driving
    from faultscout.robot.simulation.description import read_vehicle
    from faultscout.robot.simulation.routes import read_route
    from faultscout_base.checks import require
    from ugv_sim.vehicle import Fault, circle

    check_outputs([report, out], [model_file, vehicle, route])
    require(
        not route or (radius, speed, clockwise) == (1, None, False),
        "--radius, --speed and --clockwise describe the circle. Leave them out with --route.",
    )
    detector = load_detector(model_file)
    robot = driving.vehicle_for(detector, read_vehicle(vehicle) if vehicle else None)
    speed = driving.usual_speed(robot) if speed is None else speed
    if route:
        course = read_route(route, seconds)
    else:
        course = circle(radius, speed, seconds, clockwise=clockwise)
    failure = None if fault == FaultKind.NONE else Fault(wheel.value, at, kind=fault.value)
    drive = driving.drive(detector, robot, course, failure, seed)
    if out:
        from faultscout.robot.simulation.logs import write_log

        write_log(out, drive.mission.trace.log)
    if report:
        from faultscout.reports.drive import drive_section
        from faultscout.reports.page import render_page

        write_text(report, render_page(f"Driving with {model_file.name}", [drive_section(drive)]))
    if as_json:
        say_json(drive.figures())
    else:
        say("\n".join(drive.story()))

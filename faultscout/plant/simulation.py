"""The cooling-water stand-in as files that `plant fit` and `plant evaluate` take."""

from pathlib import Path

from faultscout.files import check_outputs
from faultscout.tables import write_table
from gcdt_core.cooling_water import POINTS, SECONDS_PER_READING, VARIABLES, Episodes, simulate

_DECIMALS = 5  # of a scaled value: far finer than the noise


def write_case_study(folder: Path, seed: int, every: int, plant_units: bool) -> list[str]:
    """Write train.csv, test.csv and variables.csv, and return a line about each."""
    train, test, variables = (folder / f"{name}.csv" for name in ("train", "test", "variables"))
    check_outputs([train, test, variables], [])
    study = simulate(seed, every=every, plant_units=plant_units)
    decimals = None if plant_units else _DECIMALS
    return [
        _write_episodes(train, study.train, decimals),
        _write_episodes(test, study.test, decimals),
        _write_variables(variables, plant_units),
    ]


def _write_episodes(path: Path, rows: Episodes, decimals: int | None) -> str:
    readings = {name: rows.X[:, column] for column, (name, *_) in enumerate(VARIABLES)}
    keys = {"episode": rows.episode, "time": rows.time, "fault": rows.fault}
    write_table(path, keys | readings, decimals)
    return f"{path}: {len(rows.X):,} rows of {len(set(rows.episode.tolist()))} simulated episodes"


def _write_variables(path: Path, plant_units: bool) -> str:
    points = [variable.point for variable in VARIABLES]
    columns = {
        "name": [variable.name for variable in VARIABLES],
        "role": ["measurable" if point else "monitored" for point in points],
        "unit": [variable.unit if plant_units else "" for variable in VARIABLES],
        "seconds": [SECONDS_PER_READING if point else None for point in points],
        "location": points,
        "x": [POINTS[point][0] if point else None for point in points],
        "y": [POINTS[point][1] if point else None for point in points],
    }
    write_table(path, columns)
    return f"{path}: {len(VARIABLES)} variables, {len(POINTS)} places"

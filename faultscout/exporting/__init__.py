"""A model's whole on-line behaviour as C99, or a network as ONNX."""

from dataclasses import dataclass
from os import PathLike as OsPath
from pathlib import Path
from typing import Any

from faultscout.exporting import checking
from faultscout.exporting.checking import Check
from faultscout.exporting.kinds import footprint, kind_of, program_for
from faultscout.exporting.program import Program
from faultscout.exporting.writing import Writer, check_name, write_files
from faultscout.files import PathLike
from faultscout_base import checks
from faultscout_base.arrays import Array
from faultscout_base.checks import require

__all__ = ["Export", "export", "footprint"]


@dataclass(frozen=True)
class Export:
    files: list[Path]
    flash_bytes: int
    """On a Cortex-M4F; for ONNX, the size of the file."""
    ram_bytes: int | None = None
    work: str | None = None
    least_flash: tuple[str, int] | None = None
    """A function that is useful alone, and the flash that it needs alone."""
    check: Check | None = None


def export(
    model: Any,
    folder: PathLike,
    name: str = "model",
    *,
    format: str = "c",
    int8: bool = False,
    check: Any = None,
) -> Export:
    """Write NAME.h and NAME.c, with an example and a self-test, or else NAME.onnx.

    `check` is a table's path, or rows, on which the export is compared with Python.
    """
    require(format in ("c", "onnx"), f"The format must be c or onnx, not {format!r}.")
    require(not Path(folder).is_file(), f"{folder} is a file. Name a folder to write into.")
    check_name(name)
    if format == "onnx":
        require(not int8, "int8 is for C. Export ONNX without it.")
        return _export_onnx(model, Path(folder) / f"{name}.onnx", check)
    program = program_for(model, int8)
    outcome = None if check is None else checking.check(program, rows_of(check, model, program))
    writer = Writer(program, name)
    files = write_files(Path(folder), writer.library() | writer.extras())
    return Export(files, *program.footprint, program.work, program.least_flash, outcome)


def _export_onnx(model: Any, path: Path, check: Any) -> Export:
    require(kind_of(model) == "MLP", "ONNX is for networks. Export this model as C.")
    from faultscout.exporting import onnx_format

    program = program_for(model)
    rows = None if check is None else rows_of(check, model, program)
    onnx_format.write_onnx(model, path)
    outcome = None if rows is None else onnx_format.check_onnx(model, path, rows)
    return Export([path], path.stat().st_size, check=outcome)


def rows_of(source: Any, model: Any, program: Program) -> Array:
    """The rows of a table's path, an array or a data frame, as the program's replay takes them."""
    if isinstance(source, str | OsPath):
        return program.replay.read(source)
    rows = checks.as_matrix(source, getattr(model, "feature_names_in_", None))
    n_cells = program.replay.vectors().shape[1]
    require(rows.shape[1] == n_cells, f"The rows have {rows.shape[1]} columns, not {n_cells}.")
    checks.refuse_infinite(rows)
    return rows

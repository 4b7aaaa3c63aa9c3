"""A model's whole on-line behaviour as C99, or a network as ONNX."""

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from faultscout.exporting.generation import arduino
from faultscout.exporting.generation.chips import DEFAULT_CHIP, find_chip
from faultscout.exporting.generation.kinds import footprint, kind_of, program_for
from faultscout.exporting.generation.program import Program, Warn
from faultscout.exporting.generation.writing import (
    Writer,
    check_name,
    require_replaceable,
    write_files,
)
from faultscout.exporting.verification import checking
from faultscout.exporting.verification.checking import Check
from faultscout.files import PathLike, write_together
from faultscout_base.checks import InputError, require
from faultscout_base.progress import Progress, silent

__all__ = ["Export", "export", "footprint"]


@dataclass(frozen=True)
class Export:
    """What `export` wrote, and what it needs on the chip.

    Attributes
    ----------
    files : list of Path
        Empty if the check found a mismatch, since nothing is then written.
    flash_bytes : int
        For ONNX, the size of the file.
    ram_bytes : int or None
        The caller's state and the deepest stack.
    work : str or None
        The worst case, in words.
    least_flash : (str, int) or None
        A function that is useful alone, and the flash that it needs alone.
    check : Check or None
        How the export compared with Python.
    """

    files: list[Path]
    flash_bytes: int
    ram_bytes: int | None = None
    work: str | None = None
    least_flash: tuple[str, int] | None = None
    check: Check | None = None


def export(
    model: Any,
    folder: PathLike,
    name: str = "model",
    *,
    format: str = "c",
    int8: bool = False,
    check: Any = None,
    chip: str = DEFAULT_CHIP,
    progress: Progress = silent,
    warn: Warn = warnings.warn,
) -> Export:
    """Write a model as C: NAME.h and NAME.c, with an example and a self-test.

    An earlier export is replaced whole or not at all, and no other file ever is.

    Parameters
    ----------
    model : DecisionTree, plant model, MLP or Detector
        Fitted.
    folder : str or path
    name : str, default "model"
        Of the files, and the prefix of the C names.
    format : {"c", "arduino", "onnx"}, default "c"
        "arduino" makes `folder` a library of the same C. ONNX is for networks.
    int8 : bool, default False
        Integer inference, for networks and detectors.
    check : path, array, data frame or Log, optional
        Rows on which to compile the export and compare it with Python.
    chip : str, default "cortex-m4f"
        The one to state flash and RAM for: also "cortex-m0plus", "rv32imc", "atmega328p" or
        "atmega2560". The C is the same for all. A model that the chip cannot hold is refused.
    progress : callable, optional
        Called during the check with a stage's name, the work done and its total.
    warn : callable, default warnings.warn
        Takes each note on the file to check, such as a malformed line that was skipped.

    Returns
    -------
    Export

    Examples
    --------
    >>> from gcdt_core import DecisionTree
    >>> tree = DecisionTree().fit([[1.0], [9.0]], ["ok", "leak"])
    >>> [path.name for path in export(tree, "firmware", "pump").files]
    ['pump.h', 'pump.c', 'pump_example.c', 'pump_selftest.c']
    """
    require(
        format in ("c", "arduino", "onnx"),
        f"format must be c, arduino or onnx, not {format!r}.",
    )
    require(not Path(folder).is_file(), f"{folder} is a file. Name a folder to write into.")
    check_name(name)
    if format == "onnx":
        require(not int8, "int8 is for C. Export ONNX without it.")
        return _export_onnx(model, Path(folder) / f"{name}.onnx", check, warn)
    program, target = program_for(model, int8), find_chip(chip)
    _require_room(model, program, chip)
    outcome, files = None, []
    if check is not None:
        outcome = checking.check(program, program.harness.read(check, warn), progress=progress)
    if not (outcome and outcome.mismatches):
        writer = Writer(program, name, target)
        texts = arduino.library_files(writer) if format == "arduino" else writer.all_files()
        files = write_files(Path(folder), texts)
    sizes = target.footprint(program)
    return Export(files, *sizes, program.work, target.least_flash(program), outcome)


def _require_room(model: Any, program: Program, chip: str) -> None:
    obstacle_to = find_chip(chip).obstacle
    if obstacle := obstacle_to(program):
        remedy = f"Fit it again with --chip {chip}"
        has_watch = program.constants.get("HAS_WATCH")
        if has_watch and not obstacle_to(program_for(model.exporting_watch(False))):
            remedy += ", or leave its watch out with --no-watch"
        raise InputError(f"This model does not fit: {obstacle}. {remedy}.")


def _export_onnx(model: Any, path: Path, check: Any, warn: Warn) -> Export:
    kind = kind_of(model)
    require(kind in ("MLP", "Detector"), "ONNX is for networks. Export this model as C.")
    from faultscout.exporting import onnx_format

    require_replaceable(path, onnx_format.PRODUCER.encode())
    network = model if kind == "MLP" else model.network_
    graph, outcome = onnx_format.onnx_bytes(network, model.classes_.tolist()), None
    if check is not None:
        if kind == "MLP":
            parts = program_for(model).harness.read(check, warn)
        else:
            from faultscout.exporting.generation.detector_twin import read_logs

            parts = (model.windows(log).features for log, _ in read_logs(model, check, warn))
        outcome = onnx_format.check_onnx(network, graph, parts)
    contents = {} if outcome and outcome.mismatches else {path: graph}
    write_together(contents)
    return Export(list(contents), len(graph), check=outcome)

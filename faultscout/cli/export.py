"""`faultscout export`"""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from faultscout.cli.options import CHIPS
from faultscout.console import progress, remark, say, say_json

if TYPE_CHECKING:
    from faultscout.exporting import Export


class Format(StrEnum):
    C = "c"
    ARDUINO = "arduino"
    ONNX = "onnx"


def export(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A saved model.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write into.")],
    name: Annotated[
        str | None, typer.Option(help="Of the files and C names; by default, the model file's.")
    ] = None,
    format: Annotated[
        Format, typer.Option(help="arduino makes DIR a library. ONNX is for networks.")
    ] = Format.C,
    int8: Annotated[
        bool, typer.Option("--int8", help="Integer inference, for networks and detectors.")
    ] = False,
    watch: Annotated[
        bool | None,
        typer.Option(help="Include a plant model's watch.", show_default="if the fit had room"),
    ] = None,
    check: Annotated[
        Path | None,
        typer.Option(metavar="TABLE", help="Compile the export and compare it with Python."),
    ] = None,
    chip: Annotated[
        str, typer.Option(metavar="NAME", help=f"State flash and RAM for it: {CHIPS}.")
    ] = "cortex-m4f",
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
) -> None:
    """Write a model as C for a microcontroller: DIR/NAME.h, DIR/NAME.c, an example and a test."""
    import faultscout
    from faultscout_base.checks import require

    name = model.stem if name is None else name
    loaded = faultscout.load(model)
    if watch is not None:
        require(hasattr(loaded, "watch_"), "--watch and --no-watch are for plant models.")
        require(loaded.watch_ or not watch, f"This model cannot watch: {loaded.why_no_watch}.")
        loaded = loaded.exporting_watch(watch)
    elif getattr(loaded, "watch_", None) and not loaded.watch_.is_exported:
        remark("The watch is left out, since the fit had no flash to spare. --watch includes it.")
    with progress() as report:
        result = faultscout.export(
            loaded,
            out,
            name,
            format=format.value,
            int8=int8,
            check=check,
            chip=chip,
            progress=report,
            warn=remark,
        )
    if as_json:
        say_json(_summary(result))
    else:
        _describe(result)
    if result.check and result.check.first_mismatch is not None:
        remark(
            f"Error: the export disagrees with Python, first on row "
            f"{result.check.first_mismatch + 1:,} of the data in {check}. Nothing was written."
        )
        raise typer.Exit(1)


def _summary(result: "Export") -> dict[str, Any]:
    summary: dict[str, Any] = {
        "files": list(map(str, result.files)),
        "flash_bytes": result.flash_bytes,
        "ram_bytes": result.ram_bytes,
        "work": result.work,
    }
    if result.least_flash:
        function, size = result.least_flash
        summary[f"{function}_flash_bytes"] = size
    return summary | (result.check._asdict() if result.check else {})


def _describe(result: "Export") -> None:
    for path in result.files:
        say(f"Wrote {path}")
    alone = "; {1:,} for {0} alone".format(*result.least_flash) if result.least_flash else ""
    say(f"Flash: {result.flash_bytes:,} bytes{alone}")
    if result.ram_bytes is not None:
        say(f"RAM: {result.ram_bytes:,} bytes")
        say(f"Work: {result.work}")
    if outcome := result.check:
        say(
            f"Checked {outcome.rows_checked:,} rows against Python: {outcome.mismatches:,} "
            f"mismatches; the largest difference in a float is {outcome.largest_difference:.1e}."
        )
        if outcome.rows_on_a_boundary:
            say(f"{outcome.rows_on_a_boundary:,} rows lie on a boundary, where rounding decides.")

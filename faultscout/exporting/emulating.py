"""Building an export for a 32-bit core, and running and measuring it on the emulator."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import ziglang  # noqa: F401  (it is run, not called; this fails early if it is missing)

from faultscout.exporting.generation.chips import DEFAULT_CHIP
from faultscout.exporting.generation.kinds import program_for
from faultscout.exporting.generation.program import Answers, Program
from faultscout.exporting.verification.compiling import FLAGS, ZIG, Runner, build_folder, run_tool
from faultscout.exporting.verification.emulator import Cost, Emulator
from faultscout_base.arrays import Array

_ZIG = (*ZIG, "-fno-sanitize=undefined", "-target")
COMPILERS = {
    # Without the name of the FPU, floats would silently be done in software.
    "cortex-m4f": (*_ZIG, "thumb-freestanding-eabihf", "-mcpu=cortex_m4+vfp4d16sp"),
    "cortex-m0plus": (*_ZIG, "thumb-freestanding-eabi", "-mcpu=cortex_m0plus"),
    "rv32imc": (*_ZIG, "riscv32-freestanding", "-mcpu=generic_rv32+m+c"),
}
_DROP_UNUSED = ("-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections")
_PUBLIC_NAME = re.compile(r"^\w[\w *]*?\b(model_\w+)[(\[]", re.MULTILINE)


class Measured(NamedTuple):
    """What an export took on the emulator."""

    flash_bytes: int
    """Of every public function and name, as linked."""
    ram_bytes: int
    """The caller's state, and the deepest stack of the main function on these rows."""
    instructions: float
    """The mean for a call of the main function, such as `predict` or `push`."""
    most_instructions: int


def link(
    folder: Path, sources: Sequence[str], kept: Sequence[str], compiler: Sequence[str]
) -> Emulator:
    """An image of the symbols `kept` and all that they need. The first must be a function."""
    roots = [f"-Wl,-e,{kept[0]}", *(f"-Wl,-u,{symbol}" for symbol in kept)]
    run_tool([*compiler, *FLAGS, "-g0", *_DROP_UNUSED, *roots, *sources, "-o", "image.elf"], folder)
    return Emulator(folder / "image.elf")


@contextmanager
def on_chip(program: Program, rows: Array) -> Iterator[Runner]:
    """As `compiling.on_host`, but on an emulated Cortex-M4F."""
    with build_folder(program, rows) as (folder, room_for):
        chip = _link_driver(folder, COMPILERS[DEFAULT_CHIP])

    def run(block: Array) -> Answers:
        answers = room_for(len(block))
        chip.call("replay_rows", program.harness.cells(block), len(block), *answers)
        return answers

    yield run


def measure(
    model: Any,
    int8: bool = False,
    rows: Array | None = None,
    compiler: Sequence[str] = COMPILERS[DEFAULT_CHIP],
) -> Measured:
    """Build a model's export, and run it on the emulator.

    Parameters
    ----------
    model : DecisionTree, plant model, MLP or Detector
    int8 : bool, default False
        As for `export`.
    rows : array of shape (rows, cells), optional
        A few rows to run. By default, those of the export's self-test.
    compiler : sequence of str, optional
        One of `COMPILERS`. By default, that for a Cortex-M4F.

    Returns
    -------
    Measured
    """
    program = program_for(model, int8)
    rows = program.harness.vectors() if rows is None else np.asarray(rows, dtype=np.float64)
    entry = f"model_{program.harness.entry}"
    with build_folder(program, rows) as (folder, room_for):
        public = set(_PUBLIC_NAME.findall((folder / "model.h").read_text())) - {"model_selftest"}
        flash_bytes = link(folder, ["model.c"], [entry, *sorted(public)], compiler).flash_bytes
        chip = _link_driver(folder, compiler)
    answers = room_for(len(rows))
    replay = partial(chip.call, "replay_rows", program.harness.cells(rows), len(rows), *answers)
    instructions, stack_bytes = zip(*(replay(watch=entry) or [Cost(0, 0)]), strict=True)
    if "model_watch_push" in public:  # it holds an inspection's stack above its own
        stack_bytes = tuple(cost.stack_bytes for cost in replay(watch="model_watch_push"))
    ram_bytes = chip.static_ram_bytes + max(stack_bytes)
    return Measured(flash_bytes, ram_bytes, float(np.mean(instructions)), max(instructions))


def _link_driver(folder: Path, compiler: Sequence[str]) -> Emulator:
    """With the flags that model.c is built with anyway, so that Zig finds it in its cache."""
    (folder / "on_chip.c").write_text('#define ON_CHIP\n#include "driver.c"\n')
    return link(folder, ["model.c", "on_chip.c"], ["replay_rows"], compiler)

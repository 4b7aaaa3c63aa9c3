"""Building an export, and running it on this machine."""

import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeAlias

import numpy as np

from faultscout.exporting.generation.program import Answers, Program
from faultscout.exporting.generation.writing import Writer, write_files
from faultscout_base.arrays import Array
from faultscout_base.checks import InputError, require

ZIG = (sys.executable, "-m", "ziglang", "cc")
FLAGS = ("-O2", "-std=c99", "-ffp-contract=off")

Runner: TypeAlias = Callable[[Array], Answers]
"""Gives the compiled C's answers to some rows. Several threads may call it at once."""


def host_compiler() -> list[str]:
    """$CC, or else the first compiler that is installed."""
    if chosen := _words_of(os.environ.get("CC", "")):
        require(shutil.which(chosen[0]), f"CC names {chosen[0]!r}, which is not a C compiler here.")
        return chosen
    if found := next(filter(shutil.which, ("cc", "gcc", "clang")), None):
        return [found]
    require(
        find_spec("ziglang"),
        "Checking needs a C compiler, and none was found. Install gcc or clang, or name one in "
        'CC, or in FaultScout\'s folder run: pip install ".[mcu]"',
    )
    return list(ZIG)


def _words_of(command: str) -> list[str]:
    """Split at spaces outside quotes. A backslash is part of a path, as it is on Windows."""
    if shutil.which(command):  # such as C:\Program Files\LLVM\bin\clang.exe
        return [command]
    return shlex.split(command.replace("\\", "\\\\"))


def run_tool(command: Sequence[str | Path], folder: Path) -> str:
    """Run a compiler or what it built, and return its output."""
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    if done.returncode != 0:
        raise InputError(
            f"{shlex.join(map(str, command))} failed with status {done.returncode}:\n"
            f"{(done.stderr + done.stdout)[:2000]}"
        )
    return done.stdout


@contextmanager
def build_folder(program: Program, rows: Array) -> Iterator[tuple[Path, Callable[[int], Answers]]]:
    """A temporary folder with model.h, model.c and driver.c, and a maker of empty answers."""
    first, writer = program.harness.answer(rows[:1]), Writer(program)

    def room_for(n_rows: int) -> Answers:
        return Answers(
            np.zeros((n_rows, first.exact.shape[1]), np.int32),
            np.zeros((n_rows, first.approximate.shape[1]), np.float32),
        )

    with TemporaryDirectory(prefix="faultscout-") as folder:
        driver = writer.driver(first, rows.shape[1])
        write_files(Path(folder), {**writer.library(), "driver.c": driver})
        yield Path(folder), room_for


@contextmanager
def on_host(program: Program, rows: Array, flags: Sequence[str] = ()) -> Iterator[Runner]:
    """Compile once for this machine, to run on any rows that are as wide as `rows`."""
    compiler = host_compiler()
    with build_folder(program, rows) as (folder, room_for):
        run_tool([*compiler, *FLAGS, *flags, "model.c", "driver.c", "-o", "driver.exe"], folder)

        def run(block: Array) -> Answers:
            with TemporaryDirectory(dir=folder) as own:
                program.harness.cells(block).tofile(Path(own, "rows"))
                run_tool([folder / "driver.exe"], Path(own))
                room = room_for(len(block))
                for name, answers in room._asdict().items():
                    answers[:] = np.fromfile(Path(own, name), answers.dtype).reshape(answers.shape)
            return room

        yield run

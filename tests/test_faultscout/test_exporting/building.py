"""Compiling exports as their users would."""

import re
import shutil
import subprocess

import numpy as np
import pytest
from hypothesis import settings

from faultscout.exporting.generation.kinds import program_for
from faultscout.exporting.verification.checking import check
from faultscout.exporting.verification.compiling import ZIG, host_compiler, on_host, run_tool
from tests.conftest import need

STRICT = ("-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-Wdouble-promotion", "-Werror")
# Each example runs the compiler, so there are fewer than elsewhere.
compiled_examples = settings(max_examples=max(settings().max_examples // 4, 1))


def cpp_compiler():
    found = next(filter(shutil.which, ("g++", "clang++")), None)
    return [found] if found else [*ZIG, "-fno-sanitize=undefined"]


def compare(model, rows, int8=False, flags=("-O0",)):
    def run(program, rows):
        return on_host(program, rows, (*STRICT, "-pedantic", *flags))

    program = program_for(model, int8)
    return check(program, program.harness.read(rows, pytest.fail), run)


def assert_agrees(model, rows, int8=False):
    outcome = compare(model, rows, int8)
    assert outcome.mismatches == 0, outcome
    assert outcome.rows_checked == len(rows)
    return outcome


def run_main(folder, main, *sources, flags=()):
    """Build a `main` with some exports, and return the lines that it prints."""
    (folder / "main.c").write_text(main)
    run_tool([*host_compiler(), "-std=c99", *STRICT, *flags, "main.c", *sources, "-o", "a"], folder)
    return run_tool([folder / "a"], folder).splitlines()


def with_gaps(rows, share=0.2):
    return np.where(np.random.default_rng(0).random(rows.shape) < share, np.nan, rows)


def need_emulator():
    for module in ("ziglang", "unicorn", "elftools"):
        pytest.importorskip(module)


def need_tools(*programs):
    for program in programs:
        need(shutil.which(program), program)


def run_on_avr(image, chip):
    """The lines that a program prints on its serial port, in simavr, before it goes to sleep.

    If a sound build fails here, look for a skip before `adiw`: simavr 1.6 can skip one too many.
    """
    command = ["simavr", "--mcu", chip, "--freq", "16000000", image]
    shown = subprocess.run(command, capture_output=True, text=True, timeout=60, check=True).stderr
    # It colours each line, and shows the line's ending as dots.
    return [line.rstrip(".") for line in re.findall(r"\x1b\[32m(.*)", shown)]

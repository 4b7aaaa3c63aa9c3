"""Putting a program's runtime files, names and tables together as the files of one export."""

import re
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from string import Template

import numpy as np

from faultscout.exporting.generation import c_text
from faultscout.exporting.generation.chips import AVR, AVR_REACH, CHIPS, DEFAULT_CHIP, Chip
from faultscout.exporting.generation.program import Answers, Program, table_bytes
from faultscout.exporting.generation.selftests import selftest_tables
from faultscout.files import write_together
from faultscout_base.arrays import Array
from faultscout_base.checks import require

_SIGNATURE = "Written by FaultScout."
# With the export's folder on the include path, such a header would hide the C library's.
_LIBRARY_HEADERS = ("features", "float", "limits", "math", "stddef", "stdint", "stdio", "string")


def check_name(name: str) -> None:
    require(
        re.fullmatch(r"\w[\w .+()-]{0,99}", name) and name.lower() not in _LIBRARY_HEADERS,
        f"{name!r} cannot name C files. Choose a name of letters, digits, _ and -, with --name, "
        "that no standard header has.",
    )


@dataclass(frozen=True)
class Writer:
    """Makes the text of each file of one export."""

    program: Program
    name: str = "model"
    """Of the files. C names start with `prefix`."""
    chip: Chip = CHIPS[DEFAULT_CHIP]
    """The one for which the header states sizes. The code is the same for all."""

    @property
    def prefix(self) -> str:
        word = c_text.word(self.name)
        return f"model_{word}" if word[0].isdigit() else word

    def library(self) -> dict[str, str]:
        """The two files that firmware needs."""
        return {f"{self.name}.h": self._header(), f"{self.name}.c": self._source()}

    def all_files(self) -> dict[str, str]:
        """The library, an example and the self-test."""
        return self.library() | {
            f"{self.name}_example.c": self.fill(
                "example.c", main=self.runtime(*self.program.example)
            ),
            f"{self.name}_selftest.c": self.selftest(),
        }

    def driver(self, shape_of: Answers, n_cells: int) -> str:
        """A program that replays any number of rows, on this machine or on the emulator."""
        return self.fill("driver.c", replay=self._replay(shape_of, n_cells))

    def _header(self) -> str:
        program, enums = self.program, []
        for group, texts in program.names.items():
            stem = f"{self.prefix}_{group}"
            members = [f"{stem}_{word},".upper() for word in c_text.distinct_words(texts)]
            enums.append(
                f"{c_text.block('enum', members)}\n"
                f"extern const char *const {stem}_names[{len(texts)}]; /* in UTF-8 */"
            )
        return self.fill(
            "frame.h",
            chip=self.chip.title,
            facts="\n".join(self._facts()),
            constants=self._defines(dict(program.constants)),
            names="\n\n".join(enums),
            interface=self.runtime("reading.h", *program.headers),
        )

    def _facts(self) -> list[str]:
        flash, ram = self.chip.footprint(self.program)
        facts = {"Model": self.program.summary, "Flash": f"{flash:,} bytes"}
        if least_flash := self.chip.least_flash(self.program):
            function, size = least_flash
            facts["Flash"] += f"; {size:,} if only {self.prefix}_{function} is linked"
        facts |= {"RAM": f"{ram:,} bytes of caller's state and stack", "Work": self.program.work}
        return [
            textwrap.fill(fact, 100, initial_indent=f" * {key:7}", subsequent_indent=" *" + " " * 8)
            for key, fact in facts.items()
        ]

    def _source(self) -> str:
        names = [
            c_text.block(
                f"const char *const {self.prefix}_{group}_names[{len(texts)}] =",
                (f"{c_text.string(text)}," for text in texts),
            )
            for group, texts in self.program.names.items()
        ]
        sizes = {
            "AVR_TABLE_BYTES": table_bytes(self.program.tables),
            "AVR_REACH": AVR_REACH,
            "AVR_RAM_BYTES": AVR.footprint(self.program).ram_bytes,
        }
        return self.fill(
            "frame.c",
            avr_sizes=self._defines(sizes),
            tables="\n\n".join(names + self._tables(self.program.tables)),
            code=self.runtime("basics.c", *self.program.sources),
        )

    def selftest(self) -> str:
        tables, tolerance = selftest_tables(self.program), float(self.program.harness.tolerance)
        answers = Answers(tables["test_exact"], tables["test_approximate"])
        return self.fill(
            "selftest.c",
            replay=self._replay(answers, tables["test_rows"].shape[1]),
            constants=self._defines({"N_TESTS": len(answers.exact), "TOLERANCE": tolerance}),
            tables="\n\n".join(self._tables(tables)),
        )

    def _tables(self, tables: Mapping[str, Array]) -> list[str]:
        return [c_text.table(name, values, self.prefix) for name, values in tables.items()]

    def _replay(self, shape_of: Answers, n_cells: int) -> str:
        harness = self.program.harness
        widths = {
            "N_CELLS": n_cells,
            "N_EXACT": shape_of.exact.shape[1],
            "N_APPROXIMATE": shape_of.approximate.shape[1],
        }
        return (
            f"{self._defines({**widths, **harness.constants})}\n"
            f"typedef {c_text.c_type(harness.cell)} {self.prefix}_cell;\n"
            f"typedef uint{8 * np.dtype(harness.cell).itemsize}_t {self.prefix}_cell_bits;\n\n"
            f"{self.runtime(harness.source)}"
        )

    def _defines(self, constants: Mapping[str, float]) -> str:
        prefix = self.prefix.upper()
        return "\n".join(c_text.define(f"{prefix}_{key}", constants[key]) for key in constants)

    def fill(self, file: str, **parts: str) -> str:
        """A runtime file with each `$part` filled in."""
        shared = {"banner": f"/* {_SIGNATURE}", "portability": self.runtime("portability.c")}
        return Template(self.runtime(file)).substitute(parts, **shared)

    def runtime(self, *names: str) -> str:
        """Runtime files under this export's name, each once, where it is first listed."""
        folder = files("faultscout.exporting") / "runtime"
        text = "\n".join((folder / name).read_text("utf-8") for name in dict.fromkeys(names))
        renamed = {
            "model_": f"{self.prefix}_",
            "MODEL_": f"{self.prefix.upper()}_",
            "model.h": f"{self.name}.h",
        }
        return re.sub(r"\b(model_|MODEL_|model\.h\b)", lambda match: renamed[match[0]], text)


def write_files(folder: Path, texts: dict[str, str]) -> list[Path]:
    """Write an export over an earlier one, but never over a file that someone else wrote."""
    contents = {folder / name: text.encode() for name, text in texts.items()}
    for path in contents:
        require_replaceable(path, _SIGNATURE.encode())
    write_together(contents)
    return list(contents)


def require_replaceable(path: Path, signature: bytes) -> None:
    """Refuse a path that holds a file, unless an export's `signature` is in its first bytes."""
    require(
        not path.exists() or signature in path.read_bytes()[:32],
        f"{path} is not an earlier export, and would be lost. Choose another name or folder.",
    )

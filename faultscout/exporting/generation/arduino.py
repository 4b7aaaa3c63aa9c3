"""An export laid out as a library for the Arduino IDE and PlatformIO, with example sketches."""

import json
from collections.abc import Sequence
from dataclasses import replace

from faultscout.exporting.generation import c_text
from faultscout.exporting.generation.program import Program
from faultscout.exporting.generation.writing import Writer
from faultscout_base.checks import require

# A sketch would get the core's header in place of the export's, or the core would get the export's.
_CORE_HEADERS = ("arduino", "binary", "ctype", "inttypes", "stdbool", "stdlib")


def library_files(writer: Writer) -> dict[str, str]:
    """Each file's text, by its path in the library's folder."""
    name, program = writer.prefix, writer.program
    require(
        name not in _CORE_HEADERS,
        f"Arduino has a header {name}.h of its own. Choose another name with --name.",
    )
    writer = replace(writer, name=name)  # the IDE takes no spaces or accents in a name
    sources = writer.library() | {f"{name}_selftest.c": writer.selftest()}
    names = "\n\n".join(_name_function(group, program.names[group]) for group in ("input", "class"))
    sketches = {
        use: writer.fill("arduino/serial.ino", names=names, program=writer.runtime(*files))
        for use, files in _serial_sketches(program).items()
    }
    sketches["selftest"] = writer.fill("arduino/selftest.ino")
    properties = writer.fill("arduino/library.properties", name=name, summary=program.summary)
    return {
        "library.properties": properties,
        **{f"src/{file}": text for file, text in sources.items()},
        **{f"examples/{name}_{use}/{name}_{use}.ino": text for use, text in sketches.items()},
    }


def _serial_sketches(program: Program) -> dict[str, list[str]]:
    """For each sketch that reads the serial port, the files that say what a line means."""
    if program.constants.get("HAS_WATCH"):
        parts = {"serial": ["watch", "events"], "inspection": ["tell"]}
    elif program.harness.entry == "push":
        parts = {"serial": ["detector", "events"]}
    else:
        parts = {"serial": [program.harness.entry]}
    return {use: [f"arduino/{part}.ino" for part in parts[use]] for use in parts}


def _name_function(group: str, texts: Sequence[str]) -> str:
    cases = "".join(
        f"    case {index}: return F({c_text.string(json.dumps(text))});\n"
        for index, text in enumerate(texts)
    )
    return (
        f"static const __FlashStringHelper *{group}_name(int index)\n{{\n"
        f'    switch (index) {{\n{cases}    default: return F("null");\n    }}\n}}'
    )

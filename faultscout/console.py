"""What commands say: results on standard output, progress and remarks on standard error."""

import json
import math
import signal
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from faultscout_base.progress import Progress

_SECONDS_BETWEEN_LINES = 5.0


def printable(text: str) -> str:
    """`text` with control characters spelt out, so that a name cannot drive the terminal."""
    return "".join(
        letter if letter.isprintable() or letter == "\n" else ascii(letter)[1:-1] for letter in text
    )


def say(text: str = "") -> None:
    """Print a result."""
    print(printable(text), flush=True)


def remark(text: str) -> None:
    """Print something that is not the result."""
    print(printable(text), file=sys.stderr)


def let_ctrl_c_interrupt() -> None:
    """Call before waiting for input: Polars, once imported, has the wait resume after Ctrl-C."""
    if hasattr(signal, "siginterrupt"):
        signal.siginterrupt(signal.SIGINT, True)


def duration(seconds: float) -> str:
    """A length of time in the unit that suits it."""
    for unit, size in (("days", 86_400), ("h", 3_600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:,.1f} {unit}"
    return f"{seconds:.3g} s"


def json_line(data: Any) -> str:
    """One line of strict JSON, with null for NaN."""
    return json.dumps(_plain(data), allow_nan=False)


def say_json(data: Any) -> None:
    """Print a `json_line`, and flush it."""
    print(json_line(data), flush=True)


def say_table(header: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    """Print aligned columns: the first to the left, the others to the right."""
    cells = [[printable(str(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for first, *others in cells:
        say("  ".join([first.ljust(widths[0]), *map(str.rjust, others, widths[1:])]))


@contextmanager
def progress() -> Iterator[Progress]:
    """A `Progress` that draws a bar on a terminal, and elsewhere a line every few seconds."""
    if not sys.stderr.isatty():
        yield _progress_lines()
        return
    from rich import console, markup
    from rich import progress as bars

    with bars.Progress(
        console=console.Console(stderr=True), transient=True, redirect_stdout=False
    ) as display:
        bar = display.add_task("working", total=None)
        yield lambda stage, done, total: display.update(
            bar, description=markup.escape(printable(stage)), completed=done, total=total
        )


def _progress_lines() -> Progress:
    last = time.monotonic()

    def report(stage: str, done: int, total: int) -> None:
        nonlocal last
        if time.monotonic() - last >= _SECONDS_BETWEEN_LINES:
            last = time.monotonic()
            remark(f"{stage}: {done} of {total}")

    return report


def _plain(data: Any) -> Any:
    if hasattr(data, "tolist"):
        data = data.tolist()
    if isinstance(data, dict):
        return {_plain(key): _plain(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [_plain(item) for item in data]
    return None if isinstance(data, float) and not math.isfinite(data) else data

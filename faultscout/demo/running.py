"""The demo's halves, each in a process of its own, since Numba compiles one kernel at a time."""

import multiprocessing
import signal
import traceback
from contextlib import ExitStack
from importlib import import_module
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any, cast

from faultscout.files import check_outputs, write_text
from faultscout.reports.page import Headline, Section, render_page
from faultscout_base.progress import Progress

HALVES = ("plant", "robot")


def run_demo(out: Path, progress: Progress) -> list[str]:
    """Write each half's model and one report into `out`, and return what to tell the user."""
    report, models = out / "report.html", [out / f"{half}.npz" for half in HALVES]
    check_outputs([report, *models], [])
    out.mkdir(parents=True, exist_ok=True)
    halves = _run_halves(out, progress)
    write_text(report, render_page("FaultScout demo", [part for half in halves for part in half]))
    return [
        *(line for half in halves for line in _headlines(half[0])),
        f"Open {report} in a browser. The models are {' and '.join(map(str, models))}.",
        f"Try next: faultscout plant explain {models[0]}",
    ]


def _headlines(section: Section) -> list[str]:
    headlines = [block.figures for block in section.blocks if isinstance(block, Headline)]
    figures = [f"{value:>10}  {name}" for each in headlines for name, value in each.items()]
    return [section.title, *figures, ""]


def _run_halves(out: Path, progress: Progress) -> list[list[Section]]:
    with ExitStack() as cleanup:
        pipes = [_start_half(half, out, cleanup) for half in HALVES]
        done: dict[object, list[Section]] = {}
        while working := [pipe for pipe in pipes if pipe not in done]:
            for pipe in cast(list[Connection], wait(working)):
                match _receive(pipe):
                    case Exception() as error:
                        raise error
                    case list() as sections:
                        done[pipe] = sections
                    case report:
                        progress(*report)
        return [done[pipe] for pipe in pipes]


def _start_half(half: str, out: Path, cleanup: ExitStack) -> Connection:
    """The worker inherits deafness to Ctrl-C, and prints no traceback: `cleanup` ends it."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe(duplex=False)
    worker = context.Process(target=_run_half, args=(half, out, theirs))
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        with theirs:
            worker.start()
        cleanup.callback(worker.join)
        cleanup.callback(worker.terminate)
    finally:
        signal.signal(signal.SIGINT, handler)
    return ours


def _receive(pipe: Connection) -> Any:
    try:
        return pipe.recv()
    except EOFError:
        raise OSError("Half of the demo ended early. Is there too little memory?") from None


def _run_half(half: str, out: Path, pipe: Connection) -> None:
    """Send reports of progress, and then the half's sections or its error."""

    def progress(stage: str, done: int, total: int) -> None:
        pipe.send((f"{half}: {stage}", done, total))

    try:
        pipe.send(import_module(f"faultscout.demo.{half}").run(out, progress))
    except Exception as error:
        error.add_note(traceback.format_exc())
        pipe.send(error)

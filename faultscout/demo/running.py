"""The demo's halves, each in a process of its own, since Numba compiles one kernel at a time."""

import multiprocessing
import signal
from concurrent.futures import ProcessPoolExecutor, wait
from importlib import import_module
from multiprocessing.queues import SimpleQueue
from pathlib import Path

from faultscout.files import check_outputs, write_text
from faultscout.reports.page import Headline, Section, render_page
from faultscout_base.progress import Progress

HALVES = ("plant", "robot")
_SECONDS_BETWEEN_LOOKS = 0.1

_reports: "SimpleQueue[tuple[str, int, int]]"  # a worker's way to the progress display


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
    context = multiprocessing.get_context("spawn")
    reports: SimpleQueue[tuple[str, int, int]] = context.SimpleQueue()
    with ProcessPoolExecutor(len(HALVES), context, _start_worker, (reports,)) as pool:
        jobs = [pool.submit(_run_half, half, out) for half in HALVES]
        while wait(jobs, _SECONDS_BETWEEN_LOOKS).not_done:
            while not reports.empty():
                progress(*reports.get())
        return [job.result() for job in jobs]


def _start_worker(reports: "SimpleQueue[tuple[str, int, int]]") -> None:
    global _reports
    _reports = reports
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends a worker without a traceback


def _run_half(half: str, out: Path) -> list[Section]:
    def progress(stage: str, done: int, total: int) -> None:
        _reports.put((f"{half}: {stage}", done, total))

    return import_module(f"faultscout.demo.{half}").run(out, progress)

"""`faultscout demo`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from faultscout.console import progress, remark, say


def demo(
    out: Annotated[Path, Option(metavar="DIR", help="The folder to write.")] = Path(
        "faultscout-demo"
    ),
) -> None:
    """Simulate a plant and a robot, learn to diagnose both, and write DIR/report.html."""
    from faultscout.demo.running import run_demo

    remark("Simulating a plant and a robot. The first run also compiles, so it is slower.")
    with progress() as report:
        lines = run_demo(out, report)
    say("\n".join(lines))

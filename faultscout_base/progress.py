"""How long work reports to its caller, since the engines never print."""

from collections.abc import Callable
from typing import TypeAlias

Progress: TypeAlias = Callable[[str, int, int], None]
"""Called with the name of a stage, the work done in it, and its total."""


def silent(stage: str, done: int, total: int) -> None:
    """The default `Progress`, which reports nothing."""

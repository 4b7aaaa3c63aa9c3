"""Options that several commands share."""

from typing import Annotated

from typer import Option

Seed = Annotated[int, Option(min=0, help="The same seed gives the same result.")]

"""A limit on flash, for fitting the best model that a given chip can hold."""

from dataclasses import dataclass
from typing import Any

from faultscout.exporting.generation.chips import DEFAULT_CHIP, find_chip
from faultscout.exporting.generation.kinds import program_for
from faultscout_base.checks import InputError, check_number


@dataclass(frozen=True)
class FlashBudget:
    """At most `max_bytes` of flash on `chip`, if given, and in any case what that chip can hold."""

    max_bytes: int | None
    int8: bool = False
    chip: str = DEFAULT_CHIP

    def __post_init__(self) -> None:
        find_chip(self.chip)
        if self.max_bytes is not None:
            check_number("--max-flash", self.max_bytes, 1, whole=True)

    def fits(self, model: Any) -> bool:
        return self._refusal(model) is None

    def require(self, model: Any) -> None:
        """Refuse a model that is too large. Give it the smallest that the fit could make."""
        if refusal := self._refusal(model):
            raise InputError(refusal)

    def _refusal(self, model: Any) -> str | None:
        program, chip = program_for(model, self.int8), find_chip(self.chip)
        needed = chip.footprint(program).flash_bytes
        if obstacle := chip.obstacle(program):
            return f"Not even the smallest model fits: {obstacle}. Use fewer columns."
        if self.max_bytes is not None and needed > self.max_bytes:
            return (
                f"No model fits {self.max_bytes:,} bytes of flash. The smallest needs {needed:,}; "
                f"give --max-flash {needed} or more."
            )
        return None

"""A column of cells as numbers. A file is one batch of cells, and a stream is many."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from faultscout.tables.parsing.cells import (
    BOTH_MARKS,
    DECIMAL_PROOFS,
    decimal_mark,
    is_word_value,
    looks_like_number,
    parse_number,
    split_cell_unit,
)
from faultscout.tables.parsing.names import tidy
from faultscout_base.arrays import Floats

_CELLS_SAMPLED = 500
_WHOLE = re.compile(r"-?[0-9]{1,19}")
_UNTELLING = re.compile(_WHOLE.pattern + r"|-?[1-9][0-9]{0,2}\.[0-9]{3}")  # of the decimal mark
PLAIN_NUMBER = re.compile(r"-?[0-9]{1,30}(?:\.[0-9]+)?(?:[eE][-+]?[0-9]{1,2})?")
_STATUS_AFTER_CODE = re.compile(r".* .*|[^\W\d]{5,}")  # "404 Not Found", "503 Timeout"
_NO_PART_OF_A_NUMBER = re.compile(r"[^\W\d_eE]|^[eE]|#")


def holds_numbers(cells: pl.Series) -> bool:
    """Whether the column holds readings, or nothing, as opposed to text or dates."""
    if cells.dtype != pl.String:
        return cells.dtype.is_numeric() or cells.dtype in (pl.Boolean, pl.Null)
    cells = cells.drop_nulls()
    if cells.head(1).cast(pl.Float64, strict=False).is_finite().any():
        return True
    sample = {tidy(cell) for cell in cells.gather_every(len(cells) // _CELLS_SAMPLED + 1)}
    parts = {cell: split_cell_unit(cell) for cell in sample}
    units = Counter(unit for _, unit in parts.values())
    # 1A, 2B and 3C are names; 1A, 2A and 3 mA are readings.
    numbers = [
        number
        for cell, (number, unit) in parts.items()
        if looks_like_number(number)
        and (not unit or cell.split() == [number, unit] or 2 * units[unit] > len(sample))
    ]
    if not numbers:
        return all(map(is_word_value, sample))
    # "Err 5" counts against whole numbers, which may be names too, but not against fractions.
    rival = r"\d" if all(map(str.isdigit, numbers)) else r"^\d"
    return 2 * len(numbers) >= sum(re.search(rival, cell) is not None for cell in sample)


@dataclass
class Notation:
    """How one column writes its numbers, as far as its cells have shown."""

    mark: str | None  # the decimal mark: the file's, until the column proves its own
    hand_typed: bool  # then text with digits is a slip, and no instrument's status
    unit: str | None = None  # what follows every number; None until one has been seen
    is_proven: bool = False
    assumed_points: bool = False  # whether a cell such as 1.234 was read without proof

    def read_familiar(self, cells: Sequence[Any]) -> list[float] | None:
        """A few live cells as `read` would give them, but sooner than Polars starts.

        None if any is bad, or shows something new of the notation.
        """
        try:
            return [self._familiar(cell) for cell in cells]
        except ValueError:
            return None

    def read(self, cells: pl.Series) -> tuple[Floats, Counter[str], dict[str, str]]:
        """The values, the words that were taken as missing, and each bad cell's problem.

        Polars converts the plain cells; each distinct other one goes through `parse_number`.
        Raises ValueError if these cells show that earlier ones were misread.
        """
        values = cells.cast(pl.Float64, strict=False)
        is_text, all_convert = cells.dtype == pl.String, values.null_count() == cells.null_count()
        if not is_text or (all_convert and self.mark != ","):
            if is_text and not self.is_proven:
                self._learn_mark(cells.head(_CELLS_SAMPLED), ".")
            if self.unit is None and values.count():
                self.unit = ""
            return values.to_numpy(), Counter(), {}
        cells = cells.str.strip_chars()
        mark = self.mark if self.is_proven else self._learn_mark(cells, BOTH_MARKS)
        # Spoil the points that may not be decimal, so that Polars leaves those cells unread.
        plain = cells if mark in (".", None) else cells.str.replace_all(".", "!", literal=True)
        plain = plain.str.replace(",", ".", literal=True) if mark == "," else plain
        values = plain.cast(pl.Float64, strict=False)
        unread = (values.is_null() & (cells != "")).arg_true()
        others = cells.gather(unread).to_list()
        counts = Counter(others)
        if self.unit is None:
            self._learn_unit(others, values)
        meanings, problems = dict.fromkeys(counts, math.nan), {}
        for cell in counts:
            try:
                meanings[cell] = self._parse(cell, mark)
            except ValueError as error:
                problems[cell] = str(error)
        result = values.to_numpy(writable=True)
        result[unread.to_numpy()] = [meanings[cell] for cell in others]
        missing = Counter({cell: n for cell, n in counts.items() if math.isnan(meanings[cell])})
        return result, missing, problems

    def _familiar(self, cell: Any) -> float:
        if cell is None:
            return math.nan
        if self.unit == "":
            has_points = self.is_proven and self.mark == "."
            plain = PLAIN_NUMBER if has_points else _UNTELLING if self.assumed_points else _WHOLE
            if math.isfinite(cell) if type(cell) is float else plain.fullmatch(str(cell)):
                return float(cell)
        if is_word_value(text := str(cell).strip()):
            return parse_number(text, None)
        is_first_point = "." in text and self.mark != "," and not self.assumed_points
        is_telling = not self.is_proven and (is_first_point or decimal_mark([text]))
        if self.unit is None or is_telling or not isinstance(cell, str):
            raise ValueError("is not familiar")
        return self._parse(text, self.mark)

    def _learn_mark(self, cells: pl.Series, marks: str) -> str | None:
        proven = [mark for mark in marks if _proves(cells, mark)]
        if len(proven) == 2:
            return BOTH_MARKS
        if proven == [","] and self.assumed_points:
            raise ValueError(
                "has decimal commas, so the points in earlier rows may have separated thousands. "
                "Write the numbers without thousands separators"
            )
        if proven:
            self.mark, self.is_proven = proven[0], True
        elif self.mark != "," and not self.assumed_points:
            self.assumed_points = bool(cells.str.contains(".", literal=True).any())
        return self.mark

    def _learn_unit(self, others: list[str], plain: pl.Series) -> None:
        """A unit counts only if no number but 0 lacks it: beside 900, 1.5k is not 1.5."""
        parts = map(split_cell_unit, others[:_CELLS_SAMPLED])
        units = Counter(unit for number, unit in parts if looks_like_number(number))
        if (plain.is_finite() & (plain != 0)).any():
            self.unit = ""
        elif units or plain.count():
            self.unit = units.most_common(1)[0][0] if units else ""

    def _parse(self, cell: str, mark: str | None) -> float:
        number, unit = split_cell_unit(cell)
        if unit != self.unit and _STATUS_AFTER_CODE.fullmatch(unit):
            number = cell
        elif unit and unit != self.unit:
            usual = f"are in {self.unit!r}" if self.unit else "have none"
            raise ValueError(f"has a unit where others {usual}. Write them all in one unit")
        is_status = not looks_like_number(number) and _NO_PART_OF_A_NUMBER.search(number)
        if is_status and not self.hand_typed and any(map(str.isdigit, number)):
            return math.nan  # such as "[-11059] No Good Data" or "-1.#IND"
        return parse_number(number, mark)


def _proves(cells: pl.Series, mark: str) -> bool:
    """Whether any cell shows that the mark is decimal. The first that has it nearly always does."""
    has_mark = cells.str.contains(mark, literal=True)
    if not has_mark.any():
        return False
    first = cells[has_mark.arg_true()[0]]
    return decimal_mark([first]) == mark or cells.str.contains(DECIMAL_PROOFS[mark]).any()

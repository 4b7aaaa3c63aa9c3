"""The two line protocols of a stream, CSV and JSON Lines: lines in, columns of cells out."""

import json
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from faultscout.tables.layout import SEPARATORS, column_names, is_units_row, split_line
from faultscout.tables.lines import OVERSIZED
from faultscout.tables.names import Names, split_unit
from faultscout_base.checks import InputError

Skip = Callable[[int, str], None]  # a line's number and what is wrong with it


class Cells(NamedTuple):
    line_numbers: Sequence[int]
    columns: list[list[Any]]  # one for each wanted name; None where an optional one is absent


def header_separator(line: str, wanted: Sequence[str]) -> str | None:
    """The line's separator, if the line is a header: it has at least half of the wanted names."""
    for separator in SEPARATORS:
        cells = split_line(line.removeprefix("# "), separator)
        names = Names(dict.fromkeys(cells), "the header")
        if 2 * sum(names.find(name) is not None for name in wanted) >= len(wanted):
            return separator
    return None


class CsvRecords:
    """Rows under a header. `wanted` must be in the header, and `optional` may be."""

    def __init__(
        self, header: str, separator: str, wanted: Sequence[str], optional: str, source: str
    ) -> None:
        self._header, self._separator = split_line(header, separator), separator
        self._header_line = header
        names = Names(column_names(self._header, source), source)
        found = [*names.require_all(wanted), names.find(optional)]
        self._positions = [None if name is None else names.names.index(name) for name in found]
        self.units = [split_unit(name or "")[1] for name in found]
        self._seen_data = False

    def split(self, lines: list[str], first: int, skip: Skip) -> Cells:
        width, separator = len(self._header), self._separator
        text = separator.join(lines)
        counts = {line.count(separator) for line in lines}
        plain = counts == {width - 1} and '"' not in text and self._header_line not in lines
        numbers: Sequence[int]
        if plain and self._seen_data:
            numbers, cells = range(first, first + len(lines)), text.split(separator)
        else:
            numbers, cells = self._split_each(lines, first, skip)
        absent = [None] * len(numbers)
        return Cells(
            numbers, [absent if at is None else cells[at::width] for at in self._positions]
        )

    def _split_each(self, lines: list[str], first: int, skip: Skip) -> tuple[list[int], list[str]]:
        width, separator = len(self._header), self._separator
        numbers: list[int] = []
        cells: list[str] = []
        for number, line in enumerate(lines, start=first):
            careful = '"' in line or not self._seen_data
            row = split_line(line, separator) if careful else line.split(separator)
            if line == self._header_line or not line.strip(separator + " \t"):
                continue
            if line == OVERSIZED:
                skip(number, "is too long")
            elif len(row) < width or "".join(row[width:]).strip():
                skip(number, f"has {len(row)} cells, and the header has {width}")
            elif not self._seen_data and is_units_row(row, [["0"] * width]):
                stated = ["" if at is None else row[at] for at in self._positions]
                self.units = [new or old for new, old in zip(stated, self.units, strict=True)]
            else:
                self._seen_data = True
                numbers.append(number)
                cells += row[:width]
        return numbers, cells


class JsonRecords:
    """One flat object a line. A key that a line lacks is a missing value."""

    def __init__(self, wanted: Sequence[str], optional: str, source: str) -> None:
        self._wanted, self._source = [*wanted, optional], source
        self._keys_for = lru_cache(maxsize=32)(self._match_keys)
        self.units = [""] * len(self._wanted)

    def split(self, lines: list[str], first: int, skip: Skip) -> Cells:
        numbers: list[int] = []
        cells: list[Any] = []
        for number, line in enumerate(lines, start=first):
            try:
                record = json.loads(line)
                keys = self._keys_for(tuple(record.keys()))
            except InputError as error:
                skip(number, str(error))
            except (ValueError, AttributeError, RecursionError):
                if line.strip():
                    skip(number, "is too long" if line == OVERSIZED else "is not a JSON object")
            else:
                numbers.append(number)
                cells += map(record.get, keys)
        width = len(self._wanted)
        return Cells(numbers, [cells[at::width] for at in range(width)])

    def _match_keys(self, keys: tuple[str, ...]) -> list[str | None]:
        names = Names(keys, self._source)
        found = [names.find(name) for name in self._wanted]
        present = [name for name, key in zip(self._wanted, found, strict=True) if key is not None]
        names.require_all(present or self._wanted[:1])
        for index, key in enumerate(found):
            self.units[index] = split_unit(key or "")[1] or self.units[index]
        return found

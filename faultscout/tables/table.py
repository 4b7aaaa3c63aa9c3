"""The table that every command reads: one or more files, with columns found by name."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from faultscout.tables import stacking
from faultscout.tables.categories import as_labels, words_of
from faultscout.tables.parsing.names import Names, quote_all
from faultscout.tables.sheet import Sheet
from faultscout_base.arrays import Array, Floats, Ints
from faultscout_base.names import split_unit


class Table:
    """Rows from one or more files. Estimators accept it as they accept a data frame.

    `read_table` makes one. `table[name]` is a column, and `name in table` says whether there is
    one. Names match whatever their letter case and spacing, with or without a unit in brackets.
    Every error names the file, the row and the column.

    Parameters
    ----------
    sheets : sequence of Sheet
        The rows of each file.
    columns : sequence of str, optional
        The names to show. By default, all that any sheet has.

    Attributes
    ----------
    columns : list of str
        The names, as the first file that has each spells it.
    shape : tuple of int
        Rows and columns.
    source : str
        The files' names, for messages.
    notes : list of str
        What was skipped or taken as missing.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from faultscout import read_table
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "pump.csv")
    ...     _ = path.write_text("t_ms,tag,value\\n0,temp,58\\n0,flow,2.5\\n500,flow,2.6\\n")
    ...     table = read_table(path)
    >>> table.seconds(table.find_clock()).tolist(), table.numbers(["temp", "flow"]).tolist()
    ([0.0, 0.5], [[58.0, 2.5], [nan, 2.6]])
    """

    def __init__(self, sheets: Sequence[Sheet], columns: Sequence[str] | None = None) -> None:
        self.sheets = list(sheets)
        files = list(dict.fromkeys(sheet.source.name for sheet in sheets))
        self.source = ", ".join(files[:3]) + (f" and {len(files) - 3} more" if files[3:] else "")
        names = stacking.all_columns(sheets) if columns is None else columns
        self._names = Names(names, self.source)
        self._absences: dict[str, None] = {}

    @property
    def columns(self) -> list[str]:
        """The columns' names."""
        return list(self._names.names)

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of rows and of columns."""
        return len(self), len(self._names.names)

    @property
    def file_numbers(self) -> Ints:
        """Each row's file, from 0. Files that were joined by time count as one."""
        return np.repeat(np.arange(len(self.sheets)), [len(sheet) for sheet in self.sheets])

    def __len__(self) -> int:
        return sum(map(len, self.sheets))

    def __contains__(self, name: str) -> bool:
        return self.find(name) is not None

    def __getitem__(self, name: str) -> Array:
        """One column: float64 if it holds readings, otherwise text."""
        if words := self.words(name):
            codes = np.nan_to_num(self.numbers([name], {name: words})[:, 0], nan=-1)
            return np.array([*words, ""])[codes.astype(int)]
        return self.numbers([name])[:, 0] if self.holds_numbers(name) else self.texts(name)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(self.numbers(self.columns), dtype=dtype)

    def __repr__(self) -> str:
        return f"<Table {self.source}: {len(self):,} rows of {quote_all(self.columns)}>"

    def find(self, *names: str) -> str | None:
        """Look for a column.

        Parameters
        ----------
        *names : str
            Names that it may have, the likeliest first.

        Returns
        -------
        str or None
            The table's own spelling of the first that it has.
        """
        return self._names.find_first(names)

    def require(self, name: str) -> str:
        """Find a column, or raise an error that suggests the nearest name.

        Parameters
        ----------
        name : str
            The column.

        Returns
        -------
        str
            The table's own spelling.
        """
        return self._names.require(name)

    def find_clock(self, name: str | None = None) -> str | None:
        """Find the time column.

        Parameters
        ----------
        name : str, optional
            By default, one with a usual name or with dates. A unit that only this states, as "time
            [ms]" does of "time", is kept for `seconds`.

        Returns
        -------
        str or None
        """
        if name is None:
            return self.find(self.sheets[0].clock) if self.sheets[0].clock else None
        column = self.require(name)
        return name if split_unit(name)[1] and not split_unit(column)[1] else column

    def clock_columns(self, name: str) -> list[str]:
        """The columns that a clock is read from.

        Parameters
        ----------
        name : str
            The time column.

        Returns
        -------
        list of str
            That column; or the date's and the time of day's, where they stand apart.
        """
        first = self.sheets[0]
        return first.clock_columns(first.names.require(self.require(name)))

    def select(self, names: Sequence[str]) -> "Table":
        """The same rows with these columns only.

        Parameters
        ----------
        names : sequence of str

        Returns
        -------
        Table
            Which an estimator takes as its `X`.
        """
        return Table(self.sheets, self._names.require_all(names))

    def holds_numbers(self, name: str) -> bool:
        """Whether the column holds readings, or nothing, as opposed to text or dates.

        Parameters
        ----------
        name : str
            The column.

        Returns
        -------
        bool
        """
        name = self.require(name)
        found = ((sheet, sheet.names.find(name)) for sheet in self.sheets)
        return all(column is None or sheet.holds_numbers(column) for sheet, column in found)

    def words(self, name: str) -> tuple[str, ...]:
        """The words of a column that holds a few, such as none, drip and spray.

        Parameters
        ----------
        name : str

        Returns
        -------
        tuple of str
            Commonest first. Empty for any other column, and for one of switch words alone,
            such as on and off, which are the numbers 1 and 0.
        """
        name = self.require(name)
        return words_of([sheet for sheet in self.sheets if sheet.names.find(name)], name)

    def numbers(
        self, names: Sequence[str], words: Mapping[str, Sequence[str]] | None = None
    ) -> Floats:
        """Columns as a matrix.

        Parameters
        ----------
        names : sequence of str
        words : mapping, optional
            The words of each name that holds words. Its cells become indices into them.

        Returns
        -------
        ndarray of shape (rows, names)
            With NaN for every missing value, and for a word that is not among those given.
        """
        columns = self._names.require_all(names)
        words = {c: words[n] for c, n in zip(columns, names, strict=True) if words and n in words}
        matrix = np.empty((len(self), len(columns)), order="F")
        for sheet, end in zip(self.sheets, accumulate(map(len, self.sheets)), strict=True):
            sheet.fill(matrix[end - len(sheet) : end], columns, words)
            if absent := quote_all([name for name in columns if not sheet.names.find(name)]):
                self._absences[f"{sheet.source.name}: lacks {absent}; taken as missing."] = None
        return matrix

    def seconds(self, name: str) -> Floats:
        """A time column as seconds.

        Parameters
        ----------
        name : str
            A unit in it, as in "time [ms]", holds for a column that states none.

        Returns
        -------
        ndarray of shape (rows,)
            NaN where the cell is empty. Dates count from 1970, in UTC.
        """
        unit, name = split_unit(name)[1], self.require(name)
        return np.concatenate([s.seconds(s.names.require(name), unit) for s in self.sheets])

    def texts(self, name: str) -> Array:
        """A column as text, with "" for an empty cell.

        Parameters
        ----------
        name : str
            The column.

        Returns
        -------
        ndarray of shape (rows,)
        """
        distinct, codes = stacking.coded_texts(self.sheets, self.require(name))
        return np.array(distinct, dtype=str)[codes]

    def labels(self, name: str, known: Iterable[Any] = ()) -> Array:
        """A column of classes or episodes: integers if every one is, otherwise text.

        Parameters
        ----------
        name : str
        known : iterable, default ()
            Labels, such as a model's classes, that come back in that spelling and type.

        Returns
        -------
        ndarray of shape (rows,)
        """
        name = self.require(name)
        distinct, codes = stacking.coded_texts(self.sheets, name)
        return as_labels(distinct, known, stacking.place_of_code(self.sheets, name, codes))[codes]

    def row_unit(self, name: str) -> str:
        """The column's unit in the first units row that gives one, or else "".

        Parameters
        ----------
        name : str
            The column.

        Returns
        -------
        str
        """
        stated = (sheet.row_unit(sheet.names.find(name) or "") for sheet in self.sheets)
        return next(filter(None, stated), "")

    @property
    def notes(self) -> list[str]:
        """What was skipped, and what was taken as missing in the columns read so far."""
        own = [note for sheet in self.sheets for note in sheet.source.notes]
        return [*own, *self._absences, *stacking.note_on_missing_words(self.sheets, self.source)]

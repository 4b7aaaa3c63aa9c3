"""What each kind of model hands over to be written as C, checked and measured."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np

from faultscout_base import checks
from faultscout_base.arrays import Array, Bools
from faultscout_base.checks import require
from gcdt_core.inspection.categories import Categories, number_words

EITHER = -(2**31)
"""An exact answer that rounding decides, because the row lies on a boundary of a float model."""
ROWS_A_RUN = 256
"""A check of a plant model cuts its rows into runs of this length, at the pace of training."""

Warn: TypeAlias = Callable[[str], object]
Value = TypeVar("Value")

_DOUBLES_CODE_BYTES, _COMPARING_DOUBLES_BYTES = 2300, 400
_POINTER_BYTES = 4


class Answers(NamedTuple):
    """What a replay of some rows gives, in Python or in C. Each has at least one column."""

    exact: Array
    """(rows, any) whole numbers that must be equal, unless Python's is EITHER."""
    approximate: Array
    """(rows, any) floats that must agree to the tolerance, unless Python's is NaN."""


class Footprint(NamedTuple):
    """An export's flash and RAM. Tables and state are exact; code and stack are allowances."""

    flash_bytes: int
    ram_bytes: int


@dataclass(frozen=True)
class Harness:
    """How to test an export: the same rows go through its C interface and through Python."""

    source: str
    """The runtime file that defines `model_replay_state` and `model_replay`."""
    answer: Callable[[Array], Answers]
    """Python's answers to (rows, cells) float64, with no memory of any earlier rows."""
    vectors: Callable[[], Array]
    """A few rows for the self-test."""
    read: Callable[[Any, Warn], Iterable[Array]]
    """The rows of a user's table, or of their data in Python, a part at a time."""
    entry: str
    """The public function whose instructions are counted, without its prefix."""
    cell: type = np.float32
    """The type in which the C gets its rows."""
    tolerance: float = 1e-5
    """Absolute up to 1, relative above."""
    rounds_rows: bool = False
    """Whether Python gets its rows as the C does. A tree gives the same answer either way."""
    rows_are_independent: bool = False
    """Whether an answer depends on its own row alone, and not on a stream of earlier ones."""
    mark_close_calls: Callable[[Array, Answers, Bools], None] = lambda rows, answers, doubted: None
    """Takes rows, Python's answers and a mask of exact answers, and sets those of them that
    rounding decides to EITHER. That is slow, so a check masks only the ones that differ in C."""
    constants: Mapping[str, int | float] = field(default_factory=dict)

    def cells(self, rows: Array) -> Array:
        """`rows` as the C gets them. A reading beyond the range of a float saturates."""
        return saturated(rows, self.cell)


@dataclass(frozen=True)
class Program:
    """One model as runtime files, and the names, tables and values that they refer to.

    Runtime files spell every name `model_...` or `MODEL_...`, which the export's name replaces.
    """

    summary: str
    """For the header, as in "A decision tree of 9 nodes". Never a user's text."""
    names: Mapping[str, Sequence[str]]
    """{"class": labels} gives MODEL_CLASS_<LABEL> and `model_class_names`."""
    constants: Mapping[str, int | float]
    """{"N_INPUTS": 3} gives MODEL_N_INPUTS, in the header."""
    tables: Mapping[str, Array]
    """{"weights": array} gives a flat, static and const `model_weights` of the array's type."""
    headers: Sequence[str]
    sources: Sequence[str]
    """In the order in which they depend on each other. One may be listed twice."""
    example: Sequence[str]
    harness: Harness
    code_bytes: int
    ram_bytes: int
    """The caller's state and the deepest stack."""
    work: str
    """The worst case, as in "at most 20 comparisons a prediction"."""
    least_flash: tuple[str, int] | None = None
    """A function that is useful alone, and what is left when the linker drops the others."""

    @property
    def footprint(self) -> Footprint:
        """On a Cortex-M4F at -O2. `Chip.footprint` gives it for others."""
        texts = [text for group in self.names.values() for text in group]
        names = sum(_POINTER_BYTES + round_up(len(text.encode()) + 1, 4) for text in texts)
        flash = self.code_bytes + table_bytes(self.tables) + names
        return Footprint(flash, self.ram_bytes)


def merged(*parts: Mapping[str, Value]) -> dict[str, Value]:
    """The constants, or the tables, of several parts. Two may share a name only with its value."""
    whole: dict[str, Value] = {}
    for part in parts:
        for name, value in part.items():
            if not np.array_equal(np.asarray(whole.setdefault(name, value)), np.asarray(value)):
                raise AssertionError(f"two parts of an export give {name!r} different values")
    return whole


def saturated(values: Array, real: type) -> Array:
    """Values as this kind of float, with its largest in place of any that are larger."""
    largest = np.finfo(real).max
    return np.ascontiguousarray(values.clip(-largest, largest), dtype=real)


def narrow(values: Array | Sequence[int]) -> Array:
    """Whole numbers in the smallest type that holds them all."""
    array = np.asarray(values, dtype=np.int64)
    low, high = int(array.min(initial=0)), int(array.max(initial=0))
    return array.astype(np.min_scalar_type(high if low == 0 else min(low, -high - 1)))


def one_if_alike(values: Array) -> Array:
    """Only the first value if all are equal. The C reads such a table with MODEL_ENTRY."""
    return values[:1] if np.all(values == values[0]) else values


def table_bytes(tables: Mapping[str, Array]) -> int:
    """The flash that these tables take, with the compiler's routines for any doubles in them."""
    sizes = [round_up(max(table.size, 1) * table.itemsize, 4) for table in tables.values()]
    routines = [
        _COMPARING_DOUBLES_BYTES if name == "thresholds" else _DOUBLES_CODE_BYTES
        for name, table in tables.items()
        if table.dtype == np.float64
    ]
    return sum(sizes) + max(routines, default=0)


def read_rows(
    names: Sequence[str] | None, n_columns: int, categories: Categories, source: Any, warn: Warn
) -> Iterator[Array]:
    """A model's inputs from a path, array or data frame: by name, or else in order."""
    if isinstance(source, str | PathLike):
        from faultscout.tables import SampleStream, read_table

        if names:
            words = {names[column]: each for column, each in categories.items()}
            stream = SampleStream(source, names, warn=warn, words=words, hold=True)
            yield from (block.values for block in stream)
            for note in stream.notes:
                warn(note)
            return
        source = read_table(source)
    rows = checks.as_matrix(number_words(source, names, categories), names)
    checks.refuse_infinite(rows)
    require(
        rows.shape[1] == n_columns,
        f"The rows to check have {rows.shape[1]} columns. Without names to match them by, give "
        f"exactly the model's {n_columns}, in order.",
    )
    yield rows


def round_up(size: int, multiple: int) -> int:
    return math.ceil(size / multiple) * multiple

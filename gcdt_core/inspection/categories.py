"""Variables that are read as one of a few words, such as "none", "drip" or "spray".

A model sees a word as its position among the variable's words, which `Site.categories` holds.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from faultscout_base.arrays import Array
from faultscout_base.checks import MAX_WORDS, InputError, column_names, find_names, require
from faultscout_base.names import name_key

UNSEEN = 1000.0
"""A reading for a word that training never showed: so far out that it is an unknown condition."""

Categories = Mapping[int, tuple[str, ...]]


class NamedColumns(dict[str, Any]):
    """Columns by name, which an estimator accepts as a data frame."""

    @property
    def columns(self) -> list[str]:
        return list(self)


def find_categories(X: Any) -> dict[int, tuple[str, ...]]:
    """The words of each text column of a data frame, commonest first."""
    found = {}
    for column, name in enumerate(getattr(X, "columns", ())):
        cells = np.asarray(X[name])
        texts = Counter(filter(_is_text, cells.tolist()) if _may_hold_text(cells) else ())
        if texts and not any(map(_is_number, set(cells.tolist()))):
            spellings: dict[str, str] = {}
            for text in sorted(texts, key=lambda text: (-texts[text], text)):
                spellings.setdefault(name_key(text), text.strip())
            require(
                len(spellings) <= MAX_WORDS,
                f"Column {name!r} holds {len(spellings):,} different texts. "
                f"An input holds numbers, or at most {MAX_WORDS} words.",
            )
            found[column] = tuple(spellings.values())
    return found


def number_words(X: Any, names: Sequence[str] | None, categories: Categories) -> Any:
    """The columns `names` of a data frame, with each word as its position. An array stays as is."""
    present = column_names(X)
    if not (categories and names and present):
        return X
    keys = list(X.columns)  # which may be numbers, where `present` has text
    picked = [keys[index] for index in find_names(names, present)]
    columns = [X[name] for name in picked]
    for column, words in categories.items():
        cells = np.asarray(columns[column])
        if not _may_hold_text(cells) and hasattr(X, "texts"):
            cells = X.texts(picked[column])  # a `Table` takes a lone "open" for a switch's 1
        if _may_hold_text(cells):
            columns[column] = _positions(cells.tolist(), names[column], words)
    return NamedColumns(zip(names, columns, strict=True))


def position_of(word: str, variable: Any, words: Sequence[str]) -> float:
    """Where a word, in any letter case, stands among a variable's. Any other is refused."""
    keys = [name_key(known) for known in words]
    require(name_key(word) in keys, f"{variable!r} must be {one_of(words)}, not {word!r}.")
    return float(keys.index(name_key(word)))


def word_at(position: float, words: Sequence[str]) -> str:
    return words[int(position)] if position in range(len(words)) else "an unseen word"


def one_of(words: Sequence[str]) -> str:
    """Such as "none, drip or spray"."""
    return f"{', '.join(words[:-1])} or {words[-1]}" if words[1:] else words[0]


def _positions(cells: list[Any], name: str, words: Sequence[str]) -> Array:
    """A cell that is no text, such as None or NaN, is a missing reading."""
    if any(_is_number(cell) for cell in cells if not isinstance(cell, str)):
        raise InputError(f"Column {name!r} mixes numbers with {one_of(words)}. Give only words.")
    known = {text: position_of(text, name, words) for text in set(filter(_is_text, cells))}
    return np.array([known[cell] if _is_text(cell) else np.nan for cell in cells])


def _may_hold_text(cells: Array) -> bool:
    return cells.dtype.kind in "OUT"


def _is_text(cell: Any) -> bool:
    return isinstance(cell, str) and bool(cell.strip())


def _is_number(cell: Any) -> bool:
    with suppress(TypeError, ValueError):
        return not np.isnan(float(cell))
    return False

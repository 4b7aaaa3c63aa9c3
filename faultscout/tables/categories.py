"""Columns of text that name things: labels, and inputs that hold a few words."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import polars as pl

from faultscout.tables.limits import MAX_LABEL_LENGTH
from faultscout.tables.parsing.cells import STATUS_WORDS, SWITCH_WORDS
from faultscout.tables.parsing.names import quote
from faultscout.tables.sheet import Sheet
from faultscout.tables.stacking import coded_texts
from faultscout_base.arrays import Array
from faultscout_base.checks import MAX_WORDS, InputError
from faultscout_base.names import name_key

_WHOLE_NUMBER = re.compile(r"(0|-?[1-9][0-9]{0,17})(?:[.,]0+)?")
_DATE = re.compile(r"\d+[-/.:]\w+[-/.:]")
_NO_LABEL = ("", "nan", "#n/a")
_NO_WORD = STATUS_WORDS - {"none", "nil", "bad"}  # as in none/drip/spray and good/worn/bad


def words_of(sheets: Sequence[Sheet], name: str) -> tuple[str, ...]:
    """The column's words, commonest first; none unless they are few."""
    columns = [(sheet, sheet.names.require(name)) for sheet in sheets]
    if any(sheet.columns[column].dtype != pl.String for sheet, column in columns):
        return ()
    openings = [sheet.columns[column].head(1_000) for sheet, column in columns]
    if any(cells.n_unique() > 4 * MAX_WORDS for cells in openings):
        return ()
    is_numeric = all(sheet.holds_numbers(column) for sheet, column in columns)
    if is_numeric and any(cells.cast(float, strict=False).is_finite().any() for cells in openings):
        return ()  # as below, but without coding every row
    texts, codes = coded_texts(sheets, name)
    counts: Counter[str] = Counter()
    spellings: dict[str, str] = {}
    for text, count in zip(texts, np.bincount(codes).tolist(), strict=False):
        if name_key(text) not in _NO_WORD:
            counts[spellings.setdefault(name_key(text), text)] += count
    is_switch = set(spellings) <= {*SWITCH_WORDS, "bad"} or set(spellings) <= STATUS_WORDS
    has_numbers = is_numeric and any(map(str.isdigit, "".join(counts)))
    is_few = 2 <= len(counts) <= min(MAX_WORDS, counts.total() / 2)
    if is_switch or has_numbers or not is_few or any(map(_DATE.match, counts)):
        return ()
    return tuple(sorted(counts, key=lambda word: (-counts[word], word)))


def as_labels(texts: Sequence[str], known: Iterable[Any], place: Callable[[int], str]) -> Array:
    """Distinct texts as integers if all are, and otherwise spelt as the `known` labels are."""
    known = list(known)
    spelling = {_label_key(str(label)): str(label) for label in known}
    exact = set(map(str, known))
    texts = [text if text in exact else spelling.get(_label_key(text), text) for text in texts]
    integers = [int(match[1]) for text in texts if (match := _WHOLE_NUMBER.fullmatch(text))]
    if len(integers) == len(texts) and not any(isinstance(label, str) for label in known):
        return np.array(integers, dtype=np.int64)
    check_labels(texts, exact, place)
    return np.array(texts, dtype=str)


def check_labels(texts: Sequence[str], known: set[str], place: Callable[[int], str]) -> None:
    """Refuse a text that is empty, too long, or nearly the same as another."""
    first_spelling: dict[str, str] = {}
    for index, text in enumerate(texts):
        other = first_spelling.setdefault(_label_key(text), text)
        if text.casefold() in _NO_LABEL:
            problem = "is empty. Fill it in, or delete the row."
        elif len(text) > MAX_LABEL_LENGTH:
            problem = f"is longer than {MAX_LABEL_LENGTH} characters. Shorten it."
        elif other != text and not {other, text} <= known:
            problem = (
                f"has {quote(text)} where earlier rows have {quote(other)}. "
                "Spell them alike if they are the same, or further apart if not."
            )
        else:
            continue
        raise InputError(f"{place(index)}: {problem}")


def _label_key(text: str) -> str:
    """Equal for labels that differ only in case, spacing, a full stop or a trailing ".0"."""
    whole = _WHOLE_NUMBER.fullmatch(text)
    return whole[1] if whole else name_key(text).removesuffix(".")

"""Finding a column by name, whatever its letter case and spacing, and quoting names in messages."""

import fnmatch
import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache

from faultscout_base.checks import InputError
from faultscout_base.names import NameIndex, name_key, suggestion

LABEL_NAMES = (
    *("label", "fault", "class", "failure", "fault type", "failure type"),
    *("anomaly", "is anomaly", "changepoint"),
)


def tidy(text: str) -> str:
    """The text without padding, and with accents stored one way."""
    return unicodedata.normalize("NFC", text.replace("\0", "").replace("\ufeff", "").strip())


def is_unnamed(name: str) -> bool:
    """Whether this is the name that a column with no heading is given."""
    return re.fullmatch(r"column \d+", name) is not None


def unescape_formula(cell: str) -> str:
    """Drop the apostrophe that keeps a spreadsheet from running a text as a formula."""
    return cell[1:] if cell.startswith(("'=", "'+", "'-", "'@")) else cell


def quote(text: object) -> str:
    """Users' text for a message: quoted, escaped and of a bounded length."""
    text = str(text)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def quote_all(texts: Sequence[object], most: int = 8) -> str:
    shown = ", ".join(map(quote, texts[:most]))
    return shown if len(texts) <= most else f"{shown} and {len(texts) - most:,} more"


class Names:
    """The column names of one source."""

    def __init__(self, names: Iterable[str], source: str) -> None:
        self.names = list(names)
        self.source = source
        self._index = NameIndex(self.names)
        self._found: dict[str, str | None] = {}

    def find(self, wanted: str) -> str | None:
        """The column that `wanted` means. A unit in brackets may be absent on either side."""
        if wanted in self._found:
            return self._found[wanted]
        found = [self.names[position] for position in self._index.matches(tidy(wanted))]
        if len(set(found)) > 1:
            raise InputError(
                f"{self.source}: {quote(wanted)} could mean any of the columns "
                f"{quote_all(found)}. Give the name exactly, or rename one of them."
            )
        return self._found.setdefault(wanted, next(iter(found), None))

    def find_first(self, options: Iterable[str]) -> str | None:
        return next(filter(None, map(self.find, options)), None)

    def require(self, wanted: str) -> str:
        if (name := self.find(wanted)) is not None:
            return name
        raise InputError(
            f"{self.source}: there is no column {quote(wanted)}.{suggestion(wanted, self.names)} "
            f"The columns are {quote_all(self.names)}."
        )

    def require_all(self, wanted: Sequence[str]) -> list[str]:
        """The columns for all the names, each with a column of its own."""
        meant_by: dict[str, str] = {}
        for name in wanted:
            column = self.require(name)
            if column in meant_by:
                raise InputError(
                    f"{self.source}: {quote(meant_by[column])} and {quote(name)} both mean the "
                    f"column {quote(column)}. Give each a column of its own, or name it once."
                )
            meant_by[column] = name
        return list(meant_by)

    def matching(self, patterns: Sequence[str]) -> list[str]:
        """The columns that each pattern means: a name, a topic above names, or a name with *."""
        chosen: list[str] = []
        for pattern in patterns:
            key = name_key(pattern).strip("/").replace("[", "[[]")
            fits = re.compile(f"/?{fnmatch.translate(key)}|/?{fnmatch.translate(key + '/*')}")
            found = [name for name in self.names if fits.match(name_key(name))]
            chosen += found if found and not self.find(pattern) else [self.require(pattern)]
        return list(dict.fromkeys(chosen))


shared_names = lru_cache(maxsize=64)(Names)  # so that a stream's batches look each name up once

"""ROS 1 and ROS 2 bags as tables: a row for each instant, a column for each numeric field."""

import struct
from array import array
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import polars as pl
from rosbags import rosbag1
from rosbags.serde import SerdeError

from faultscout.tables.formats.bag_files import Decoders, Reader, open_bag
from faultscout.tables.formats.messages import SKIPPED_TYPES, flatten, header_nanoseconds
from faultscout.tables.limits import MAX_CELLS
from faultscout.tables.parsing.clocks import offsets_within_ticks
from faultscout.tables.parsing.names import quote, quote_all
from faultscout.tables.sheet import Sheet, TableSource
from faultscout_base.arrays import Ints
from faultscout_base.checks import MAX_COLUMNS, InputError, require
from faultscout_base.names import name_key

# For each field: nanoseconds when recorded, nanoseconds in the header, and values.
Fields = dict[str, tuple["array[int]", "array[int]", "array[float]"]]


def read_bag(path: Path, source: TableSource, wanted: Sequence[str] = ()) -> Sheet:
    """Columns are named /topic/field/subfield; `time` is when the message was recorded."""
    path.stat()
    try:
        with ExitStack() as stack:
            readers = open_bag(path, stack)
            source.start = min(reader.start_time for reader in readers) / 1e9
            topics = sorted({topic for reader in readers for topic in reader.topics})
            fields = _read_fields(readers, path, source, wanted)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # rosbags lets struct, SQLite and decompression errors through
        raise InputError(
            f"{path}: cannot be read as a ROS bag ({error}). "
            "If the recording was cut off, repair it with `rosbag reindex` or `ros2 bag reindex`."
        ) from error
    if not fields:
        asked = f" for {quote_all(wanted)}" if wanted else ""
        problem = f"{path}: has no numeric fields{asked}. Its topics are {quote_all(topics, 30)}."
        raise InputError(" ".join([problem, *source.notes]))
    return _as_sheet(fields, source)


def _read_fields(
    readers: list[Reader], path: Path, source: TableSource, wanted: Sequence[str]
) -> Fields:
    fields: Fields = defaultdict(lambda: (array("q"), array("q"), array("d")))
    decoders = Decoders(path, isinstance(readers[0], rosbag1.Reader))
    unread: dict[str, str] = {}  # each topic that has given nothing, and its type
    undefined: set[str] = set()
    damaged: Counter[str] = Counter()
    for reader in readers:
        links = [link for link in reader.connections if _is_wanted(link.topic, wanted)]
        unread |= {link.topic: link.msgtype for link in links}
        links = [link for link in links if link.msgtype.rpartition("/")[2] not in SKIPPED_TYPES]
        decode = {link.id: decoders.find(link) for link in links}
        undefined |= {link.topic for link in links if not decode[link.id]}
        links = [link for link in links if decode[link.id]]
        for link, recorded, data in reader.messages(links) if links else ():
            try:
                message = decode[link.id](data)  # type: ignore[misc]
            except (SerdeError, AssertionError, ValueError, struct.error):
                damaged[link.topic] += 1
                continue
            stamped = header_nanoseconds(message)
            for name, value in flatten(link.topic, message):
                times, stamps, values = fields[name]
                times.append(recorded)
                stamps.append(stamped)
                values.append(value)
            if len(fields) > MAX_COLUMNS:
                return fields
    for topic in sorted(undefined):
        source.note(
            f"cannot read {quote(topic)}, since the bag has no definition of "
            f"{quote(unread.pop(topic))}. Put its .msg files in the bag's folder, or beside it."
        )
    for topic, count in damaged.items():
        source.note(f"left out {count:,} messages of {quote(topic)} that do not fit their type.")
    if idle := [topic for topic in unread if not any(n.startswith(topic + "/") for n in fields)]:
        source.note(f"not read, as bulk data or without numbers: {quote_all(idle, 100)}.")
    return fields


def _is_wanted(topic: str, patterns: Sequence[str]) -> bool:
    topic = name_key(topic).lstrip("/")
    starts = [name_key(pattern).lstrip("/").partition("*")[0] for pattern in patterns or [""]]
    return any(topic.startswith(start) or start.startswith(topic + "/") for start in starts)


def _distinct_times(recorded: Ints, stamped: Ints) -> Ints:
    """A time of its own for each message, where a coarse clock recorded several at one tick.

    Header stamps serve if they are finer. What still shares a tick is spread evenly over it.
    """
    if stamped.all() and len(np.unique(stamped)) > len(np.unique(recorded)):
        lag = int(np.median(recorded - stamped))
        recorded = stamped + (lag if abs(lag) > 10**9 else 0)  # the sensor's own epoch
    return recorded + offsets_within_ticks(recorded, lone_tick=10**6).astype(np.int64)


def _as_sheet(fields: Fields, source: TableSource) -> Sheet:
    times = {name: np.asarray(recorded) for name, (recorded, _, _) in fields.items()}
    if crowded := [name for name in times if not np.diff(times[name]).all()]:
        times |= {n: _distinct_times(times[n], np.asarray(fields[n][1])) for n in crowded}
        source.note(
            f"messages share a time of recording in {quote_all(crowded, 2)}. They are timed by "
            "their header stamps, or spread evenly where those do not tell them apart."
        )
    instants = np.unique(np.concatenate(list(times.values())))
    require(
        len(fields) <= MAX_COLUMNS and len(instants) * len(fields) <= MAX_CELLS,
        f"{source.name}: has more than the limit of {MAX_COLUMNS:,} fields or {MAX_CELLS:,} "
        "cells. Choose topics and fields with --channels.",
    )
    columns = {"time": pl.Series(instants / 1e9)}
    for name in sorted(fields):
        cells = np.full(len(instants), np.nan)
        cells[np.searchsorted(instants, times[name])] = fields[name][2]
        columns[name] = pl.Series(cells)
    source.units["time"] = "s"
    return Sheet(source, columns, np.arange(1, len(instants) + 1))

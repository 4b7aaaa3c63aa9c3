"""Users' files in, and CSV out."""

import signal

from faultscout.tables.quality import EPISODE_NAMES, check_data, choose_inputs
from faultscout.tables.reading import read_table
from faultscout.tables.streams import SampleStream
from faultscout.tables.table import Table
from faultscout.tables.writing import write_table

__all__ = [
    "EPISODE_NAMES",
    "SampleStream",
    "Table",
    "check_data",
    "choose_inputs",
    "read_table",
    "write_table",
]

# Polars installs a Ctrl-C handler that restarts system calls, so a wait for input would never end.
if hasattr(signal, "siginterrupt"):
    signal.siginterrupt(signal.SIGINT, True)

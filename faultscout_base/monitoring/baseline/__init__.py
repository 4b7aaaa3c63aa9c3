"""The healthy baseline: what plants and robots alike can learn from healthy rows alone.

Each variable is compared with what the others imply, in two views of a row:

- *Levels*: the readings, under the likeliest of a few Gaussian operating modes.
- *Dynamics*: the innovations, which are what each variable's own last values fail to forecast.

Each residual has a Shewhart chart, for one wild row, and an EWMA chart, for a lasting change: a
shift of a level or of many together, or a rise in an innovation's size. `residuals` and `tracking`
do that on line. `fitting` learns it, by way of `variables`, `modes` and `limits`.
"""

from faultscout_base.monitoring.baseline.findings import Findings, SuspectColumn
from faultscout_base.monitoring.baseline.fitting import FEWEST_ROWS, fit_baseline
from faultscout_base.monitoring.baseline.model import MAX_VARIABLES, Baseline, Support
from faultscout_base.monitoring.baseline.spot_checks import examine, explained_shares
from faultscout_base.monitoring.baseline.streams import TableFindings, Tracker, replay
from faultscout_base.monitoring.baseline.tracking import Memory

__all__ = [
    "FEWEST_ROWS",
    "MAX_VARIABLES",
    "Baseline",
    "Findings",
    "Memory",
    "Support",
    "SuspectColumn",
    "TableFindings",
    "Tracker",
    "examine",
    "explained_shares",
    "fit_baseline",
    "replay",
]

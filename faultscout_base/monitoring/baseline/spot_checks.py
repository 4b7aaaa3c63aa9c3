"""A baseline on a row with no past, of which only some variables have been read."""

from typing import Any

import numpy as np

from faultscout_base.arrays import Floats
from faultscout_base.monitoring.baseline.findings import Findings
from faultscout_base.monitoring.baseline.model import LEVELS, Baseline
from faultscout_base.monitoring.baseline.residuals import empty_workspace, likeliest_gaussian
from faultscout_base.monitoring.baseline.rows import as_rows
from faultscout_base.monitoring.baseline.streams import TableFindings, replay
from faultscout_base.monitoring.baseline.tracking import empty_memory, take_row


def examine(baseline: Baseline, values: Any) -> TableFindings:
    """Judge each row by itself: is each reading as expected given the rest?

    Parameters
    ----------
    baseline : Baseline
    values : array of shape (rows, variables)

    Returns
    -------
    TableFindings
    """
    rows = as_rows(values, baseline.n_variables)
    return replay(baseline, rows, runs=np.arange(len(rows)))


def explained_shares(baseline: Baseline, findings: Findings) -> Floats:
    """How well each unread variable would confirm and locate an alarm, from 0 to 1.

    It is the share of a suspect's unexplained variance that the variable would explain (their
    squared partial correlation), averaged over the suspects by strength. If such a reading has
    moved with the suspect, the process has changed; if not, the suspect's sensor has.

    Parameters
    ----------
    baseline : Baseline
    findings : Findings
        Of the row that raised the alarm.

    Returns
    -------
    ndarray of shape (variables,)
    """
    size, work = baseline.n_variables, empty_workspace(baseline)
    out = np.empty((2, size), np.float32)
    take_row(baseline, empty_memory(size), work, as_rows([findings.values], size)[0], out, np.nan)
    precision = baseline.precisions[likeliest_gaussian(baseline, work, LEVELS)].astype(np.float64)
    is_unread, shares = ~work.known[LEVELS], np.zeros(size)
    suspects = [suspect for suspect in findings.suspects() if suspect.strength > 0]
    for suspect in suspects:
        unknown = np.flatnonzero(is_unread | (np.arange(size) == suspect.variable))
        covariance = np.linalg.inv(precision[np.ix_(unknown, unknown)])
        own = unknown.searchsorted(suspect.variable)
        explained = covariance[own] ** 2 / (covariance[own, own] * covariance.diagonal())
        shares[unknown] += explained * suspect.strength / sum(one.strength for one in suspects)
    return shares * is_unread

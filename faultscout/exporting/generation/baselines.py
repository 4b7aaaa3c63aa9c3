"""A healthy baseline's tables, for the program of the plant model or detector that carries it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from faultscout.exporting.generation.networks import real_type_for_centres
from faultscout_base.arrays import Array
from faultscout_base.monitoring.baseline import Baseline, tracking
from faultscout_base.monitoring.baseline.model import DYNAMICS

_CODE_BYTES, _PLAINEST_CODE_BYTES = 1150, 500
_GAPS_CODE_BYTES, _DRIFT_CODE_BYTES = 1050, 150
_STACK_BYTES = 240


@dataclass(frozen=True)
class CBaseline:
    """A baseline in C, which gives the code after it `model_baseline_step`."""

    constants: Mapping[str, int | float]
    tables: Mapping[str, Array]
    headers: Sequence[str]
    sources: Sequence[str]
    needs_doubles: bool
    """Whether `model_real` must be a double, for a variable whose offset swamps its changes."""
    code_bytes: int
    state_bytes: int
    stack_bytes: int
    """With the caller's `model_baseline_findings`."""


def c_baseline(baseline: Baseline, gaps: bool = True) -> CBaseline:
    """Pass `gaps=False` if no row will ever lack a value. That halves the code and the stack.

    If no variable's dynamics are judged either, their tables and their code are left out.
    """
    size, drifts = baseline.n_variables, bool(baseline.drifts.any())
    n_views = 2 if gaps or baseline.lasting_limits[DYNAMICS].any() else 1
    gaps = gaps or not baseline.lasting_limits[:n_views].all()
    n_gaussians = baseline.n_modes + n_views - 1
    real = real_type_for_centres(baseline.centres)
    names = ["gains", *["lag_weights"] * (n_views - 1)]
    names += ["usual_precisions"] * gaps + ["drifts", "reaches"] * drifts
    rows, columns = np.tril_indices(size)
    tables = {
        "centres": baseline.centres.astype(real),
        "precisions": baseline.precisions[:n_gaussians, rows, columns],
        **{name: getattr(baseline, name)[:n_gaussians] for name in ("means", "costs")},
        **{name: getattr(baseline, name)[:n_views] for name in ("limits", "lasting_limits")},
        **{name: getattr(baseline, name) for name in names},
    }
    constants = {
        "SIZE": size,
        "MODES": baseline.n_modes,
        "VIEWS": n_views,
        "GAPS": gaps,
        "DRIFTS": drifts,
        "LONGEST_STEP": float(baseline.longest_step),
        "JOINT_LIMIT": float(baseline.joint_limit),
        "WEIGHT": float(tracking.WEIGHT),
        "HIGHEST_MEAN": float(tracking.HIGHEST_MEAN),
        "SETTLING": int(tracking.SETTLING_READINGS),
        "PACE_IN_ALARM": float(tracking.PACE_IN_ALARM),
        "FARTHEST": float(tracking.FARTHEST),
    }
    return CBaseline(
        constants={f"BASELINE_{name}": value for name, value in constants.items()},
        tables={f"baseline_{name}": table for name, table in tables.items()},
        headers=["baseline.h"],
        sources=["square_root.c", *["logarithm.c"] * gaps, "baseline.c"],
        needs_doubles=real is np.float64,
        code_bytes=(_CODE_BYTES if n_gaussians > 1 else _PLAINEST_CODE_BYTES)
        + gaps * _GAPS_CODE_BYTES
        + drifts * _DRIFT_CODE_BYTES,
        state_bytes=(4 + 12 * (n_views - 1) + 5 * drifts + gaps) * size
        + 4 * (n_views > 1 or drifts),
        stack_bytes=_STACK_BYTES + 12 * size + gaps * 4 * len(rows),
    )

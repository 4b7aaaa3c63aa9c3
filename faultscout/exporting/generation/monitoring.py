"""The sensor checks and the alarm filter in C, for any model that follows a stream."""

from typing import Any

import numpy as np

from faultscout.exporting.generation.program import narrow, saturated
from faultscout_base.arrays import Array
from faultscout_base.monitoring import alarms, sensor_checks
from faultscout_base.monitoring.alarms import AlarmFilter
from faultscout_base.monitoring.sensor_checks import SensorLimits

HEADERS = ("verdicts.h", "sensor_checks.h")
SOURCES = ("sentinels.c", "sensor_checks.c", "cusum.c")
CODE_BYTES = 820
_CONSTANTS = ("STRIKE", "FAILING_STRIKES", "MOST_STRIKES", "REPEAT_FACTOR", "SPARE_REPEATS")


def constants(limits: SensorLimits, alarm: AlarmFilter) -> dict[str, Any]:
    return {
        "N_CHECKED": len(limits.patience),
        "CHECKS_PACE": bool(limits.is_paced.any()),
        "N_SENTINELS": len(limits.codes),
        "DRIFT": float(alarm.drift),
        "CAP": float(alarm.cap),
        "THRESHOLD": float(alarm.threshold),
        "CLEAR_MARGIN": float(alarms.CLEAR_MARGIN),
        "TRICKLE": float(alarms.TRICKLE),
        **{
            name: getattr(sensor_checks, name)
            for name in (*_CONSTANTS, "PACE_MEMORY", "SLOWEST_PACE")
        },
    }


def tables(limits: SensorLimits, real: type) -> dict[str, Array]:
    """Only those that the code uses. `real` is the type of a reading."""
    found: dict[str, Array] = {"sentinels": limits.codes}
    for name, array in limits._asdict().items():
        if name in ("codes", "usual_value") or (name == "is_paced" and not array.any()):
            continue
        if array.dtype.kind == "f":  # C has no literal for infinity
            kind = real if array.dtype == np.float64 else np.float32
            found[f"check_{name}"] = saturated(array, kind)
        else:
            found[f"check_{name}"] = narrow(array)
    return found


def state_bytes(limits: SensorLimits, real: type) -> int:
    """The size of `model_sensor_memory`."""
    size = np.dtype(real).itemsize
    return len(limits.patience) * (size + 8 + 4 * bool(limits.is_paced.any())) + size

"""Migration steps for networks and robot detectors."""

from collections.abc import Callable

import numpy as np

from faultscout.models.records import SavedRecord


def _add_sensor_checks(layout: SavedRecord) -> None:
    """Limits that no reading can break, so that only silence is noticed, as it was."""
    patience = layout.fields.pop("patience")
    count = len(patience)
    zeros, ones, endless = (np.full(count, value, np.float32) for value in (0, 1, np.inf))
    fields = {
        "patience": patience,
        "codes": np.zeros(0, np.float32),
        "usual_repeats": np.full((count, 3), 65_535, np.int64),
        "may_rest": np.zeros((count, 3), np.bool_),
        "witness": np.zeros(count, np.int64),
        **dict.fromkeys(["interval", "usual_size"], ones),
        **dict.fromkeys(["period", "floor", "idle_below"], zeros),
        **dict.fromkeys(["ceiling", "impossible", "top"], endless),
        **dict.fromkeys(["lowest", "highest", "usual_value"], np.zeros(count)),
        **dict.fromkeys(["is_paced", "is_cumulative"], np.zeros(count, np.bool_)),
    }
    layout.fields["checks"] = SavedRecord("SensorLimits", fields)


def _layout(layout: SavedRecord) -> None:
    _add_sensor_checks(layout)
    layout.fields.update(lead_ticks=0, neutral=0.0, wheel_sensors=np.zeros(0, np.int64))


FROM_VERSION_1: dict[str, Callable[[SavedRecord], None]] = {
    "Layout": _layout,
    "AlarmFilter": lambda alarm: alarm.fields.update(latches=False),
    "Validation": lambda validation: validation.fields.update(
        false_readings=[], from_health_alone=False, lacks=[]
    ),
    "Detector": lambda detector: detector.fields.update(
        fingerprint_=np.zeros(0, np.int64), novelty_=None
    ),
}

"""The program of a robot detector: sampling, features, the network and the alarm filter."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from faultscout.exporting.generation import detector_twin, monitoring, networks
from faultscout.exporting.generation.baselines import CBaseline, c_baseline
from faultscout.exporting.generation.program import Harness, Program, Warn, merged, narrow
from faultscout_base.arrays import Array, Floats
from faultscout_base.checks import InputError
from faultscout_base.monitoring.alarms import TRUSTED_WINDOWS
from nn_lite.scaling import LIMIT
from ugv_sim import Detector
from ugv_sim.detection.runtime.features import QUIETEST
from ugv_sim.detection.runtime.layout import Layout
from ugv_sim.detection.runtime.novelty import (
    DOUBT,
    LEAK,
    MOST_GAIN,
    MOST_WHILE_NAMED,
    RECOVERED,
    SCORE_GAIN,
    SETTLING_WINDOWS,
)
from ugv_sim.detection.runtime.sampling import GAPS_IN_A_ROW, PULL

_CODE_BYTES, _MOTION_CODE_BYTES, _SPECTRA_CODE_BYTES = 1250, 720, 1550
_NOVELTY_CODE_BYTES, _FRAME_BYTES = 240, 64
_STACK_BYTES, _SPECTRA_STACK_BYTES = 12, 148
_LARGEST = float(np.finfo(np.float32).max)


def detector_program(model: Detector, int8: bool) -> Program:
    layout, alarm = model.layout_, model.alarm_
    network, real = networks.c_network(model.network_, int8), _real_type(model)
    has_pose, has_spectra = len(layout.pose) > 0, len(layout.bands) > 1
    parts = {
        "angles.c": has_pose,
        "motion.c": has_pose,
        "sensors.c": len(layout.sensors) > 0,
        "spectra.c": has_spectra,
    }
    novelty = _novelty_part(model)
    sources = [file for file, is_needed in parts.items() if is_needed]
    code_bytes = _CODE_BYTES + has_pose * _MOTION_CODE_BYTES + has_spectra * _SPECTRA_CODE_BYTES
    return Program(
        summary=f"a detector with windows of {layout.window_seconds:.3g} s and {network.summary}",
        names={"input": model.channels_, "class": list(map(str, model.classes_.tolist()))},
        constants=merged(
            {"NEEDS_DOUBLES": real is np.float64, "MAY_BE_BLANK": False},
            monitoring.constants(layout.checks, alarm),
            _window_constants(layout),
            network.constants,
            _alarm_constants(model),
            novelty.constants,
        ),
        tables=merged(
            monitoring.tables(layout.checks, real),
            _window_tables(layout, real),
            network.tables,
            novelty.tables,
        ),
        headers=["network.h", *monitoring.HEADERS, *novelty.headers, "detector.h"],
        sources=[
            *network.sources,
            *sources,
            *monitoring.SOURCES,
            "sampling.c",
            "alarms.c",
            *novelty.sources,
            "detector.c",
        ],
        example=["verdict_example.c", "detector_example.c"],
        harness=Harness(
            "detector_replay.c",
            partial(detector_twin.answer, model, int8),
            partial(detector_twin.vectors, layout),
            partial(_read, model),
            entry="push",
            cell=real,
            tolerance=networks.TOLERANCE,
            rounds_rows=True,
        ),
        code_bytes=network.code_bytes + monitoring.CODE_BYTES + novelty.code_bytes + code_bytes,
        ram_bytes=_state_bytes(model)
        + novelty.state_bytes
        + _scratch_bytes(model, max(network.stack_bytes, novelty.stack_bytes)),
        work=f"{network.work}{_baseline_work(model)} for a sample that ends a window, "
        f"which one in {layout.hop_ticks:,} does{_transforms(layout)}",
    )


def _read(model: Detector, source: Any, warn: Warn) -> Iterator[Floats]:
    is_float, layout = _real_type(model) is np.float32, model.layout_
    for log, time_before in detector_twin.read_logs(model, source, warn):
        usual = np.array([np.median(np.abs(np.r_[0, v[np.isfinite(v)]])) for v in log.values.T])
        for channel in np.flatnonzero(is_float & _outgrows_floats(layout, usual)):
            raise InputError(
                f"Channel {model.channels_[channel]!r} lies near {usual[channel]:.3g}, where the "
                "floats of this export cannot follow its changes. Give it relative to a nearby "
                "origin, or fit on such values, which gives an export in doubles."
            )
        yield detector_twin.rows_of(log, layout, time_before)


def _novelty_part(model: Detector) -> CBaseline:
    """The healthy baseline with its alarm; or nothing, for a detector that has none."""
    if (novelty := model.novelty_) is None:
        return CBaseline({}, {}, (), (), False, 0, 0, 0)
    baseline = c_baseline(novelty.baseline, gaps=False)
    constants = {
        "UNKNOWN_LOGIT": float(novelty.unknown_logit),
        "USUAL_LEAD": float(novelty.usual_lead),
        "NOVELTY_THRESHOLD": float(novelty.threshold),
        "SCORE_GAIN": float(SCORE_GAIN),
        "MOST_GAIN": float(MOST_GAIN),
        "DOUBT": float(DOUBT),
        "ALARM_SCORE": float(novelty.alarm_score),
        "RECOVERED": float(RECOVERED),
        "LEAK": float(LEAK),
        "LENIENCE": float(novelty.lenience),
        "MOST_WHILE_NAMED": float(MOST_WHILE_NAMED),
        "SETTLING_WINDOWS": SETTLING_WINDOWS,
    }
    return replace(
        baseline,
        constants={**baseline.constants, **constants},
        tables={
            **baseline.tables,
            "baseline_features": narrow(novelty.features),
            "score_limits": novelty.score_limits,
        },
        sources=[*baseline.sources, "novelty.c"],
        code_bytes=baseline.code_bytes + _NOVELTY_CODE_BYTES,
        state_bytes=baseline.state_bytes + 4,
        stack_bytes=baseline.stack_bytes - 4 * len(novelty.features) - 40,  # it keeps no findings
    )


def _real_type(model: Detector) -> type:
    layout, centres = model.layout_, model.layout_.sensor_scaling.centre
    if _novelty_part(model).needs_doubles:
        return np.float64
    if np.any(np.abs(centres) > _LARGEST) or _outgrows_floats(layout, layout.largest).any():
        return np.float64
    return networks.real_type_for_centres(centres)


def _outgrows_floats(layout: Layout, sizes: Floats) -> Array:
    """(channels,) whether rounding a pose of this size would show beside a hop's fast move."""
    finest = np.full(len(sizes), np.inf)
    if len(layout.pose):
        fast_move = float(layout.top_speed) / 10 * layout.window_seconds / layout.window_hops
        finest[layout.pose[:2]] = fast_move / 1000
        finest[layout.pose[2]] = 1e-5 / float(layout.turn[2])
    return sizes * 2.0**-24 > finest


def _alarm_constants(model: Detector) -> dict[str, Any]:
    return {
        "HEALTHY": model.alarm_.healthy,
        "TRUSTED_WINDOWS": TRUSTED_WINDOWS,
        "LATCHES": model.alarm_.latches,
        "VOTE": model.alarm_.vote,
        "HAS_BASELINE": model.novelty_ is not None,
    }


def _window_constants(layout: Layout) -> dict[str, Any]:
    return {
        "N_INPUTS": layout.n_channels,
        "TICK": layout.tick,
        "WINDOW_TICKS": layout.window_ticks,
        "WINDOW_HOPS": layout.window_hops,
        "HOP_TICKS": layout.hop_ticks,
        "LEAD_TICKS": layout.lead_ticks,
        "RING_TICKS": layout.ring_ticks,
        "IS_RAW": layout.is_raw,
        "HAS_POSE": len(layout.pose) > 0,
        "HAS_POSITION": layout.has_position,
        "TOP_SPEED": min(float(layout.top_speed), _LARGEST),
        "PULL": PULL,
        "GAPS_IN_A_ROW": GAPS_IN_A_ROW,
        "QUIETEST": QUIETEST,
        "N_COMMANDS": len(layout.commands),
        "NEUTRAL": layout.neutral,
        "N_WHEEL_CHANNELS": len(layout.wheel_channels),
        "N_MOTION": layout.n_motion,
        "N_SPANS": len(layout.spans) - 1,
        "N_SENSORS": len(layout.sensors),
        "SENSOR_LIMIT": LIMIT,
        "N_BINS": layout.roots.size,
        "N_BANDS": len(layout.bands) - 1,
    }


def _window_tables(layout: Layout, real: type) -> dict[str, Array]:
    """Only those that the code uses, since compilers warn of the others."""
    tables = {
        "pose": narrow(layout.pose),
        "wheel_channels": narrow(layout.wheel_channels),
        "driven_above": layout.driven_above,
    }
    if len(layout.pose):
        tables |= {"turn": layout.turn, "command_axes": layout.command_axes}
        if not layout.is_raw:
            tables["spans"] = narrow(layout.spans)
    if len(layout.sensors):
        tables |= {
            "sensors": narrow(layout.sensors),
            "sensor_centres": layout.sensor_scaling.centre.astype(real),
            "sensor_gains": layout.sensor_scaling.gain,
        }
    if len(layout.bands) > 1:
        tables |= {name: getattr(layout, name) for name in ("whitening", "taper", "roots")}
        tables["bands"] = narrow(layout.bands)
    return tables


def _state_bytes(model: Detector) -> int:
    """The size of `model_detector`, or a few bytes more."""
    layout, real = model.layout_, _real_type(model)
    n_commands = max(len(layout.commands), 1)
    floats = 3 + layout.ring_ticks * len(layout.sensors) + 2 * len(model.classes_)
    if len(layout.bands) > 1:
        floats += len(layout.sensors) * (2 + len(layout.bands)) + 1
    reals = 1
    if len(layout.pose):
        floats += 5 + max(len(layout.wheel_channels), 1) + layout.window_hops * layout.n_motion
        reals += 2
    shorts = n_commands + 8 + (model.alarm_.vote + 4 if model.alarm_.vote else 0)
    return (
        4 * floats
        + np.dtype(real).itemsize * reals
        + 2 * shorts
        + monitoring.state_bytes(layout.checks, real)
    )


def _scratch_bytes(model: Detector, network_bytes: int) -> int:
    layout = model.layout_
    features = layout.n_features * np.dtype(networks.real_type(model.network_)).itemsize
    spectrum = 8 * layout.roots.size + _SPECTRA_STACK_BYTES if len(layout.bands) > 1 else 0
    return _STACK_BYTES + max(features + network_bytes, spectrum) + _FRAME_BYTES * bool(spectrum)


def _baseline_work(model: Detector) -> str:
    """The baseline finds the likeliest of several modes, and then judges the window under it."""
    if model.novelty_ is None:
        return ""
    modes, size = model.novelty_.baseline.n_modes, model.novelty_.baseline.n_variables
    return f" and {(modes + (modes > 1)) * size**2:,} more in the baseline"


def _transforms(layout: Layout) -> str:
    if len(layout.bands) == 1:
        return ""
    when = f"over the {layout.lead_ticks} samples before it" if layout.lead_ticks else "as well"
    return f", and {len(layout.sensors)} Fourier transforms of {layout.roots.size:,} points {when}"

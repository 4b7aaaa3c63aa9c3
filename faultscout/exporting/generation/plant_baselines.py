"""A plant's baseline in C, for the watch and for the belief of a model of health alone."""

from dataclasses import replace

from faultscout.exporting.generation.baselines import CBaseline, c_baseline
from faultscout.exporting.generation.program import narrow
from gcdt_core.watching.plant_baseline import PlantBaseline

_CODE_BYTES = 120


def c_plant_baseline(baseline: PlantBaseline, real: type) -> CBaseline:
    """The baseline, with `model_score_row` for a plant's rows. `real` is the type of a reading."""
    own = c_baseline(baseline.model)
    tables = {
        "baseline_centres": baseline.model.centres.astype(real),
        "baseline_variables": narrow(baseline.variables),
        "baseline_words": narrow(baseline.words).astype("i1"),
    }
    return replace(
        own,
        tables={**own.tables, **tables},  # with centres of the readings' type
        sources=[*own.sources, "plant_baseline.c"],
        code_bytes=own.code_bytes + _CODE_BYTES,
        stack_bytes=own.stack_bytes + tables["baseline_centres"].nbytes,
    )

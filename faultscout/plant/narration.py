"""The inspection of one recorded row, told step by step with its reasons."""

import math
from collections.abc import Iterator

from faultscout.plant.wording import verdict, why_it_stopped
from faultscout_base.arrays import Floats
from gcdt_core import PlantModel, Request


def narrate(model: PlantModel, row: Floats, confidence: float) -> Iterator[str]:
    values = row.tolist()
    monitored = {index: values[index] for index in model.plan.monitored}
    inspection = model.start(monitored, confidence=confidence)
    yield f"At first: {inspection.explain()}"
    while (request := inspection.request) is not None:
        place = f" at {request.place}" if request.place else ""
        yield f"{inspection.steps + 1}. Read {request.variable}{place}."
        yield f"   {inspection.explain(request)}"
        value = values[model.index(request.variable)]
        inspection.tell(request.variable, value)
        found = _found(request, value)
        yield f"   After {inspection.seconds:,.0f} s, {found}: {verdict(inspection)}"
    yield why_it_stopped(inspection)
    yield inspection.explain()


def _found(request: Request, value: float) -> str:
    if math.isnan(value):
        return "it cannot be read"
    return f"it reads {value:.10g} {request.unit}".rstrip()

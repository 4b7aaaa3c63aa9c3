"""Steady flow, pressure and heat balances of a circulating-water system.

    lake -> three pumps in parallel -> header -> LP -> IP -> HP condenser -> weir -> lake

The condensers are in series, so each gets warmer water and holds a higher steam pressure than the
one before. A leak is a valve to the air halfway along a condenser's tubes. The values are
plausible for a 1,000 MW unit and describe no real one.

Flows of cooling water are in m³/s, its pressures in kPa above the air, temperatures in °C and heat
in kW. Every function takes arrays of one shape.
"""

from collections.abc import Mapping

import numpy as np

from faultscout_base.arrays import Floats

Readings = dict[str, Floats]

PUMPS = ("pump1", "pump2", "pump3")
CONDENSERS = ("lp", "ip", "hp")  # in the order in which the water meets them

HEAT_CAPACITY = 4180.0  # kJ/(m³ K)
DESIGN_FLOW = 30.0  # m³/s

LAKE_PRESSURE = 30.0  # kPa of water above the pumps' inlets
WEIR_PRESSURE = 70.0  # kPa that the weir holds back, which keeps the tubes full
SHUTOFF_PRESSURE = 400.0  # kPa that a pump adds at no flow
PUMP_DROOP = 120.0  # kPa less at the design flow
PUMP_EFFICIENCY = 0.87
MOTOR_RATING = 3600.0  # kW
WINDING_RISE = 70.0  # K above the lake at the rated load

# Pressure lost at the design flow, in kPa. Each loss grows with the square of the flow.
RACK_LOSS = 3.0
SUCTION_LOSS = 4.0
CHECK_VALVE_LOSS = 15.0
SUPPLY_LOSS = 20.0
CROSSOVER_LOSS = 5.0
WATER_BOX_LOSS = 4.0
HALF_TUBES_LOSS = 22.0  # at 20 °C
RETURN_LOSS = 15.0
WEIR_LOSS = 10.0

LEAK_PRESSURE = 200.0  # kPa at which a fully open leak would pass the design flow
FULL_DUTY = 660_000.0  # kW given up in each condenser at full load
HALF_CONDUCTANCE = 52_000.0  # kW/K of half a condenser's tubes at the design flow
SUBCOOLING = 0.5  # K by which the hotwell is cooler than the steam


def balance_flow(lake: Floats, openings: Mapping[str, Floats]) -> Readings:
    """Flows and pressures at which the pumps deliver just the pressure that the pipes need.

    `lake` is the lake's temperature. `openings` has each condenser's leak, from 0 (shut) to 1.
    """
    low = np.zeros_like(lake)
    high = np.full_like(lake, 2 * DESIGN_FLOW)
    for _ in range(52):  # bisection, to the last bit of a double
        outflow = (low + high) / 2
        pipes = _pipes(outflow, lake, openings)
        pumps = _pumps(pipes["header_flow"])
        delivered = pumps["pump1_discharge_pressure"] - loss(CHECK_VALVE_LOSS, pipes["header_flow"])
        too_slow = delivered > pipes["header_pressure"]
        low = np.where(too_slow, outflow, low)
        high = np.where(too_slow, high, outflow)
    return pipes | pumps


def loss(at_design_flow: float | Floats, flow: Floats) -> Floats:
    """Turbulent pressure loss: Δp = Δp₀ (Q / Q₀)²."""
    return at_design_flow * (flow / DESIGN_FLOW) ** 2


def tube_friction(temperature: Floats) -> Floats:
    """Friction relative to 20 °C: f ∝ Re^-0.2, with Vogel's viscosity μ ∝ exp(B / (T - C))."""
    viscosity = np.exp(507.88 / (temperature + 123.85) - 507.88 / (20 + 123.85))
    return viscosity**0.2


def leak_flow(opening: Floats, pressure: Floats) -> Floats:
    """An orifice to the air: q = opening · Q₀ √(p / p₀)."""
    return opening * DESIGN_FLOW * np.sqrt(pressure / LEAK_PRESSURE)


def _pipes(outflow: Floats, lake: Floats, openings: Mapping[str, Floats]) -> Readings:
    """Walk upstream from the weir, where the pressure is known, adding each loss and leak."""
    half_tubes = HALF_TUBES_LOSS * tube_friction(lake)
    flow = outflow
    pressure = WEIR_PRESSURE + loss(WEIR_LOSS, flow)
    readings = {"outfall_flow": flow, "weir_flow": flow, "weir_pressure": pressure}

    def step_up_to(point: str, lost_on_the_way: float | Floats) -> None:
        nonlocal pressure
        pressure = pressure + loss(lost_on_the_way, flow)
        readings[f"{point}_pressure"] = pressure
        readings[f"{point}_flow"] = flow

    step_up_to("return", RETURN_LOSS)
    for condenser in reversed(CONDENSERS):
        step_up_to(f"{condenser}_outlet", CROSSOVER_LOSS)
        step_up_to(f"{condenser}_outlet_box", WATER_BOX_LOSS)
        step_up_to(f"{condenser}_tubes", half_tubes)
        flow = flow + leak_flow(openings[condenser], pressure)
        step_up_to(f"{condenser}_inlet_box", half_tubes)
        step_up_to(f"{condenser}_inlet", WATER_BOX_LOSS)
    step_up_to("supply", SUPPLY_LOSS / 2)
    step_up_to("header", SUPPLY_LOSS / 2)
    return readings


def _pumps(flow: Floats) -> Readings:
    """Three equal pumps share the flow, each on the curve Δp = p₀ - droop · (Q / Q₀)²."""
    intake = LAKE_PRESSURE - loss(RACK_LOSS, flow)
    suction = intake - loss(SUCTION_LOSS, flow)
    rise = SHUTOFF_PRESSURE - loss(PUMP_DROOP, flow)
    share = flow / len(PUMPS)
    readings = {"intake_flow": flow, "intake_pressure": intake}
    for pump in PUMPS:
        readings[f"{pump}_suction_flow"] = readings[f"{pump}_discharge_flow"] = share
        readings[f"{pump}_suction_pressure"] = suction
        readings[f"{pump}_discharge_pressure"] = suction + rise
        readings[f"{pump}_motor_load"] = 100 * rise * share / PUMP_EFFICIENCY / MOTOR_RATING
    return readings


def balance_heat(flows: Readings, lake: Floats, load: Floats) -> Readings:
    """Temperatures and the steam side, from the lake downstream. `load` is 1 at full power."""
    rise = flows["pump1_discharge_pressure"] - flows["pump1_suction_pressure"]
    water = lake + rise * (1 / PUMP_EFFICIENCY - 1) / HEAT_CAPACITY
    readings = {"lake_temperature": lake, "intake_temperature": lake}
    for pump in PUMPS:
        motor_load = flows[f"{pump}_motor_load"] / 100
        readings[f"{pump}_suction_temperature"] = lake
        readings[f"{pump}_motor_temperature"] = lake + WINDING_RISE * motor_load**2
        readings[f"{pump}_discharge_temperature"] = water
    readings["header_temperature"] = readings["supply_temperature"] = water

    condensate = np.zeros_like(water)
    for name in CONDENSERS:
        inflow, outflow = flows[f"{name}_inlet_flow"], flows[f"{name}_outlet_flow"]
        shell = _condenser(water, inflow, outflow, FULL_DUTY * load)
        water = shell["outlet_temperature"]
        # Each hotwell drains into the next.
        shell["hotwell_drain"] = condensate = condensate + shell["shell_steam"]
        readings |= {f"{name}_{key}": values for key, values in shell.items()}
    for point in ("return", "weir", "outfall"):
        readings[f"{point}_temperature"] = water
    return readings


def _condenser(inlet: Floats, inflow: Floats, outflow: Floats, duty: Floats) -> Readings:
    """The steam settles at the temperature T at which both halves of the tubes take the duty.

    With C = ρ c Q and effectiveness ε of each half:
    duty = (C₁ ε₁ + C₂ ε₂ (1 - ε₁)) (T - inlet).
    """
    first, second = effectiveness(inflow), effectiveness(outflow)
    uptake = HEAT_CAPACITY * (inflow * first + outflow * second * (1 - first))
    steam = inlet + duty / uptake
    middle = inlet + first * (steam - inlet)
    outlet = middle + second * (steam - middle)
    return {
        "inlet_temperature": inlet,
        "inlet_box_temperature": inlet,
        "tubes_temperature": middle,
        "outlet_box_temperature": outlet,
        "outlet_temperature": outlet,
        "shell_temperature": steam,
        "shell_pressure": saturation_pressure(steam),
        "shell_steam": duty / latent_heat(steam),
        "hotwell_temperature": steam - SUBCOOLING,
    }


def effectiveness(flow: Floats) -> Floats:
    """Of half the tubes against condensing steam: ε = 1 - exp(-UA / (ρ c Q)), with UA ∝ √Q."""
    conductance = HALF_CONDUCTANCE * np.sqrt(flow / DESIGN_FLOW)
    return 1 - np.exp(-conductance / (HEAT_CAPACITY * flow))


def saturation_pressure(temperature: Floats) -> Floats:
    """Of water, in kPa absolute, by Tetens' formula."""
    return 0.61078 * np.exp(17.27 * temperature / (temperature + 237.3))


def latent_heat(temperature: Floats) -> Floats:
    """Of water, in kJ/kg."""
    return 2501.0 - 2.37 * temperature

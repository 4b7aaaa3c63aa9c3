"""The stand-in plant obeys its balances and has the shape of the paper's case study."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from faultscout_base.checks import InputError
from gcdt_core.cooling_water import MONITORED, POINTS, VARIABLES, case_study, physics, simulate

NAMES = [variable.name for variable in VARIABLES]
lakes = st.floats(0.5, 30)
loads = st.floats(0.75, 1)
leaks = st.fixed_dictionaries({name: st.floats(0, 0.03) for name in physics.CONDENSERS})


def plant(lake=20.0, load=1.0, **openings):
    lake = np.array(lake)
    flows = physics.balance_flow(lake, dict.fromkeys(physics.CONDENSERS, 0.0) | openings)
    return flows | physics.balance_heat(flows, lake, np.array(load))


def test_flow_without_a_leak_is_where_pump_curve_and_pipe_curve_cross():
    available = 30 + 400 - 70
    lost_at_design_flow = 120 + 3 + 4 + 15 + 20 + 3 * (4 + 22 + 22 + 4 + 5) + 15 + 10
    expected = 30 * np.sqrt(available / lost_at_design_flow)
    assert plant()["intake_flow"] == pytest.approx(expected, rel=1e-12)


@given(lakes, leaks)
def test_water_that_does_not_reach_the_outfall_left_through_the_leaks(lake, openings):
    state = plant(lake, **openings)
    leaked = sum(
        opening * 30 * np.sqrt(state[f"{name}_tubes_pressure"] / 200)
        for name, opening in openings.items()
    )
    pumped = sum(state[f"{pump}_discharge_flow"] for pump in physics.PUMPS)
    assert pumped == pytest.approx(state["outfall_flow"] + leaked, rel=1e-12)


@given(lakes, leaks)
def test_the_pumps_deliver_the_pressure_in_the_header(lake, openings):
    state = plant(lake, **openings)
    drop = state["pump2_discharge_pressure"] - state["header_pressure"]
    assert drop == pytest.approx(15 * (state["header_flow"] / 30) ** 2, rel=1e-9)


@given(lakes, loads, leaks)
def test_heat_from_the_steam_leaves_with_the_outflow_and_the_leaks(lake, load, openings):
    state = plant(lake, load, **openings)
    carried = state["outfall_flow"] * state["outfall_temperature"]
    carried -= state["header_flow"] * state["header_temperature"]
    for name in physics.CONDENSERS:
        leaked = state[f"{name}_inlet_flow"] - state[f"{name}_outlet_flow"]
        carried += leaked * state[f"{name}_tubes_temperature"]
    assert 4180 * carried == pytest.approx(3 * 660_000 * load, rel=1e-9)


def test_a_tight_condenser_obeys_the_log_mean_temperature_difference():
    state = plant()
    hot_end = state["ip_shell_temperature"] - state["ip_outlet_temperature"]
    cold_end = state["ip_shell_temperature"] - state["ip_inlet_temperature"]
    log_mean = (cold_end - hot_end) / np.log(cold_end / hot_end)
    conductance = 2 * 52_000 * np.sqrt(state["ip_inlet_flow"] / 30)
    assert conductance * log_mean == pytest.approx(660_000)


def test_steam_pressure_follows_the_steam_table_and_names_the_condensers():
    assert physics.saturation_pressure(np.array(40.0)) == pytest.approx(7.385, rel=0.005)
    state = plant()
    assert state["lp_shell_pressure"] < state["ip_shell_pressure"] < state["hp_shell_pressure"]


def test_a_leak_draws_more_water_upstream_and_leaves_less_downstream():
    tight, leaking = plant(), plant(ip=0.01)
    assert leaking["ip_inlet_flow"] > tight["ip_inlet_flow"]
    assert leaking["ip_outlet_flow"] < tight["ip_outlet_flow"]
    assert leaking["header_pressure"] < tight["header_pressure"]


def test_cold_water_flows_more_slowly():
    assert plant(lake=3.0)["intake_flow"] < plant(lake=25.0)["intake_flow"]


def test_the_floor_has_the_papers_variables_and_points():
    monitored_units = [VARIABLES[index].unit for index in MONITORED]
    assert sorted(monitored_units) == ["kPa"] * 4 + ["°C"] * 19
    assert len(set(NAMES)) == 93
    assert {variable.point for variable in VARIABLES} - {None} == set(POINTS)
    assert len(set(POINTS.values())) == 36
    assert np.ptp(list(POINTS.values()), axis=0).max() == 60


def test_the_load_falls_to_three_quarters_and_returns():
    assert case_study.load(np.array([0, 259, 518, 1036])).tolist() == [1, 0.875, 0.75, 1]


def test_the_case_study_has_the_papers_rows_split_and_noise():
    train, test, validation = simulate()
    assert len(train.X) + len(test.X) == 148_080
    parts = [set(train.episode[~validation]), set(train.episode[validation]), set(test.episode)]
    assert [len(part) for part in parts] == [192, 24, 24]
    assert len(set.union(*parts)) == 240

    # Both are constant within an episode, so what varies is noise.
    first = train.X[train.episode == train.episode[0]]
    assert first[:, NAMES.index("header_pressure")].std() == pytest.approx(0.02, rel=0.15)
    assert first[:, NAMES.index("header_flow")].std() == pytest.approx(0.0539, rel=0.15)


def test_plant_units_only_rescale_the_same_rows():
    scaled, physical = simulate(3, every=200).test, simulate(3, every=200, plant_units=True).test
    for column in range(len(VARIABLES)):
        assert np.corrcoef(scaled.X[:, column], physical.X[:, column])[0, 1] > 0.9999
    assert physical.X[:, NAMES.index("intake_flow")].mean() == pytest.approx(30, abs=1)
    assert abs(scaled.X - 0.5).max() < 0.8


@pytest.mark.parametrize("settings", [{"every": 0}, {"seed": -1}])
def test_impossible_settings_are_refused(settings):
    with pytest.raises(InputError):
        simulate(**settings)

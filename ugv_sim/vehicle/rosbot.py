"""A ROSbot 2.0 whose four wheels slip independently: our stand-in for the paper's hardware.

The state is X, Y, θ, v_x, v_y, ω, the four wheels' speeds and their four angles.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np

from faultscout_base.arrays import Floats
from faultscout_base.jit.kernels import kernel
from ugv_sim.vehicle import faults
from ugv_sim.vehicle import parameters as unit
from ugv_sim.vehicle.control import Controller, Sensors, clip
from ugv_sim.vehicle.faults import FORWARD, LEFTWARD, Wheels
from ugv_sim.vehicle.loop import LoopMemory, Stretch, closed_loop
from ugv_sim.vehicle.parameters import GRAVITY, POSITIVE, Unit

CHANNELS = ("x", "y", "theta", "pwm1", "pwm2", "pwm3", "pwm4")
PLACES = faults.WHEELS
FAULT_KINDS = faults.FAULT_KINDS
VARIED = (
    "mass",
    "inertia",
    "traction",
    "lateral_traction",
    "wheel_inertia",
    "torque_constant",
    "back_emf_constant",
    "motor_resistance",
    "gear_friction",
    "motor_damping",
    "supply_voltage",
)
SPINS, ANGLES = 6, 10
_GEAR_SMOOTHING = 0.5  # rad/s
_BUMP_SHARPNESS = 16.0
_LOCKING_RATE = 200.0  # 1/s
_LEAST_DETERMINANT = 0.1  # a robot that gets below it is tipping over


class Rosbot(NamedTuple):
    """A ROSbot 2.0: a skid-steer robot whose four wheels slip independently.

    Sizes and motors are from the maker's manual. Tyres, friction and supply are assumed. The
    motors' values are those at the wheel, after the gears.

    Parameters
    ----------
    mass : float, default 2.84 kg
    inertia : float, default 0.0225 kg m²
        About the vertical axis.
    wheel_radius, half_wheelbase, half_track : float, default 0.0425, 0.053 and 0.096 m
    traction, lateral_traction : float, default 0.8 and 0.6
        The tyres' coefficients of friction, along and across.
    slip_speed : float, default 0.05 m/s
        The slip at which a tyre gives 71% of its grip.
    wheel_inertia : float, default 0.001 kg m²
    torque_constant : float, default 0.14 N m/A
    back_emf_constant : float, default 0.32 V s/rad
    motor_resistance : float, default 2.73 ohm
    gear_friction : float, default 0.02 N m
    motor_damping : float, default 0.0003 N m s
    supply_voltage : float, default 7.5 V
    encoder_counts : float, default 1633 a turn
    bump_height : float, default 0 m
        One bump on each tyre, as in the paper's figure 7.
    tyre_stiffness : float, default 2000 N/m
    route_speed, route_turn_rate : float, default 0.65 m/s and 1.5 rad/s
        The most that random routes ask for.
    controller : Controller
        By default, gains that suit this vehicle.
    sensors : Sensors
        The noise on what it logs.
    mass_height : float, default 0 wheel radii
        Of the centre of mass above the floor. It moves load between the wheels when the robot
        speeds up, brakes or drives an arc. For a robot of your own give about 1.5, as a TOML file
        of another size does by itself.
    """

    mass: unit.Kilograms = 2.84
    inertia: unit.Inertia = 0.0225
    wheel_radius: unit.Length = 0.0425
    half_wheelbase: unit.Length = 0.053
    half_track: unit.Length = 0.096
    traction: unit.Friction = 0.8
    lateral_traction: unit.Friction = 0.6
    slip_speed: unit.Speed = 0.05
    wheel_inertia: unit.Inertia = 0.001
    torque_constant: unit.TorqueConstant = 0.14
    back_emf_constant: Annotated[float, Unit("V s/rad", POSITIVE)] = 0.32
    motor_resistance: unit.Ohms = 2.73
    gear_friction: Annotated[float, Unit("N m")] = 0.02
    motor_damping: unit.Damping = 0.0003
    supply_voltage: unit.Volts = 7.5
    encoder_counts: Annotated[float, Unit("per turn", 1, 1e15)] = 1633.0
    bump_height: Annotated[float, Unit("m", 0, 0.1)] = 0.0
    tyre_stiffness: Annotated[float, Unit("N/m", 0, 1e9)] = 2000.0
    route_speed: unit.Speed = 0.65
    route_turn_rate: unit.TurnRate = 1.5
    controller: Controller = Controller(
        period=0.01,
        along_gain=1.0,
        across_gain=4.0,
        heading_gain=3.0,
        speed_limit=1.0,
        turn_rate_limit=3.0,
        proportional_gain=0.04,
        integral_gain=0.4,
    )
    sensors: Sensors = Sensors()
    mass_height: Annotated[float, Unit("wheel radii", 0, 10)] = 0.0


def rest_state(random: np.random.Generator) -> Floats:
    return np.r_[np.zeros(ANGLES), random.uniform(-np.pi, np.pi, 4)]


def fastest_rate(vehicle: Rosbot, strength: float) -> float:
    """A bound on the eigenvalues, in 1/s, with motors up to `strength` times the nominal."""
    v = vehicle
    grip = v.mass * GRAVITY / v.slip_speed
    load_share = 0.5 if v.bump_height or v.mass_height else 0.25
    electrical = strength * v.torque_constant * v.back_emf_constant / v.motor_resistance
    wheel = electrical + v.motor_damping + v.gear_friction / _GEAR_SMOOTHING
    wheel += v.traction * grip * load_share * v.wheel_radius**2
    sliding = max(v.traction, v.lateral_traction) * grip / v.mass
    turning = grip * (v.traction * v.half_track**2 + v.lateral_traction * v.half_wheelbase**2)
    return max(wheel / v.wheel_inertia + max(sliding, turning / v.inertia), _LOCKING_RATE)


@kernel(allocates=False)
def _bumps(vehicle: Rosbot, state: Floats, slopes: Floats) -> float:
    """The load that bumps shift to wheels 1 and 3 from the others. Fills in each dh/dφ."""
    warp = 0.0
    for wheel in range(4):
        slopes[wheel] = 0.0
        if vehicle.bump_height:
            cos, sin = math.cos(state[ANGLES + wheel]), math.sin(state[ANGLES + wheel])
            height = vehicle.bump_height * math.exp(_BUMP_SHARPNESS * (cos - 1))
            slopes[wheel] = -_BUMP_SHARPNESS * sin * height
            warp += FORWARD[wheel] * LEFTWARD[wheel] * height
    return clip(vehicle.tyre_stiffness * warp / 4, vehicle.mass * GRAVITY / 4)


@kernel(inline=True)
def _motor_torque(vehicle: Rosbot, spin: float, pwm: float, strength: float) -> float:
    volts = vehicle.supply_voltage * pwm - vehicle.back_emf_constant * spin
    friction = vehicle.gear_friction * spin / math.sqrt(spin**2 + _GEAR_SMOOTHING**2)
    electrical = strength * vehicle.torque_constant / vehicle.motor_resistance * volts
    return electrical - friction - vehicle.motor_damping * spin


@kernel(inline=True)
def _tyre(vehicle: Rosbot, state: Floats, wheel: int) -> tuple[float, float]:
    """A tyre's force along the robot and across it, for each newton of its load."""
    forward, sideways, turn_rate = state[3], state[4], state[5]
    x, y = FORWARD[wheel] * vehicle.half_wheelbase, LEFTWARD[wheel] * vehicle.half_track
    slip_x = vehicle.wheel_radius * state[SPINS + wheel] - (forward - y * turn_rate)
    slip_y = -(sideways + x * turn_rate)
    grip = 1 / math.sqrt(slip_x**2 + slip_y**2 + vehicle.slip_speed**2)
    return vehicle.traction * grip * slip_x, vehicle.lateral_traction * grip * slip_y


@kernel(allocates=False)
def load_transfer(vehicle: Rosbot, state: Floats) -> tuple[float, float]:
    """The load that each front wheel loses to a rear one, and each left wheel to a right one.

    The tyres push at the floor, a height h below the centre of mass. The loads balance that moment:
    p = h F_x / 4a and q = h F_y / 4c. The forces depend on the loads in turn, linearly, so p and q
    solve two equations. They are cut off where a wheel would lift.
    """
    height, quarter = vehicle.mass_height * vehicle.wheel_radius, vehicle.mass * GRAVITY / 4
    pitch, roll = height / (4 * vehicle.half_wheelbase), height / (4 * vehicle.half_track)
    pp, pq, qp, qq, p_level, q_level = 1.0, 0.0, 0.0, 1.0, 0.0, 0.0
    for wheel in range(4):
        along, across = _tyre(vehicle, state, wheel)
        pp, pq = pp + pitch * along * FORWARD[wheel], pq + pitch * along * LEFTWARD[wheel]
        qp, qq = qp + roll * across * FORWARD[wheel], qq + roll * across * LEFTWARD[wheel]
        p_level, q_level = p_level + pitch * along * quarter, q_level + roll * across * quarter
    determinant = max(pp * qq - pq * qp, _LEAST_DETERMINANT)
    p, q = (p_level * qq - pq * q_level) / determinant, (pp * q_level - qp * p_level) / determinant
    share = quarter / max(abs(p) + abs(q), quarter)
    return share * p, share * q


@kernel(inline=True)
def rates(vehicle: Rosbot, state: Floats, pwm: Floats, wheels: Wheels, out: Floats) -> None:
    """Each tyre pushes along its slip s with F = μ F_z s / sqrt(|s|² + slip_speed²).

    A dead motor's circuit is open, so unlike one with no PWM it does not brake.
    """
    heading, forward, sideways, turn_rate = state[2], state[3], state[4], state[5]
    slopes = out[ANGLES:]  # borrowed until each wheel's own rate goes there
    shift = _bumps(vehicle, state, slopes)
    rearward, rightward = load_transfer(vehicle, state) if vehicle.mass_height else (0.0, 0.0)
    force_x = force_y = moment = 0.0
    for wheel in range(4):
        x, y = FORWARD[wheel] * vehicle.half_wheelbase, LEFTWARD[wheel] * vehicle.half_track
        spin = state[SPINS + wheel]
        load = vehicle.mass * GRAVITY / 4 + FORWARD[wheel] * LEFTWARD[wheel] * shift
        load = max(load - FORWARD[wheel] * rearward - LEFTWARD[wheel] * rightward, 0.0)
        along, across = _tyre(vehicle, state, wheel)
        push_x, push_y = load * along, load * across
        force_x += push_x
        force_y += push_y
        moment += x * push_y - y * push_x
        strength = wheels.powered[wheel] * wheels.strength[wheel]
        torque = _motor_torque(vehicle, spin, pwm[wheel], strength)
        torque -= vehicle.wheel_radius * push_x + load * slopes[wheel]
        free = wheels.turning[wheel]
        out[SPINS + wheel] = torque / vehicle.wheel_inertia if free else -_LOCKING_RATE * spin
        out[ANGLES + wheel] = spin
    cos, sin = math.cos(heading), math.sin(heading)
    out[0] = cos * forward - sin * sideways
    out[1] = sin * forward + cos * sideways
    out[2] = turn_rate
    out[3] = force_x / vehicle.mass + turn_rate * sideways
    out[4] = force_y / vehicle.mass - turn_rate * forward
    out[5] = moment / vehicle.inertia


@kernel(inline=True)
def _wheel_speed(vehicle: Rosbot, memory: LoopMemory, wheel: int) -> float:
    """Whole encoder counts since the last control period."""
    count = 2 * math.pi / vehicle.encoder_counts
    now = np.floor(memory.state[ANGLES + wheel] / count)
    before = np.floor(memory.previous_state[ANGLES + wheel] / count)
    return (now - before) * count / vehicle.controller.period


@kernel(allocates=False)
def drive(vehicle: Rosbot, memory: LoopMemory, stretch: Stretch) -> None:
    closed_loop(vehicle, memory, stretch, 1.0, rates, _wheel_speed)

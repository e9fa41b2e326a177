"""The ego's response, against what carla_garage and World on Rails measured in CARLA."""

import math

import numpy as np
import pytest

from simulator.world.dynamics import Chassis, VehicleControl, next_speed_mps

TICK_S, KMH = 0.05, 3.6
# carla_garage's fits of the next tick's speed, in km/h.
THROTTLE = (
    0.963873,
    4.37536e-4,
    -0.380193,
    1.749501,
    0.0916787,
    -0.0705462,
    -1.05996e-3,
    6.71079e-4,
)
BRAKE = (
    9.317114e-3,
    8.2096743e-2,
    -2.8383243e-3,
    5.0658747e-5,
    -4.9035723e-7,
    2.4441928e-9,
    -4.9138194e-12,
)


def with_throttle_kmh(v, t):
    return np.dot(THROTTLE, (v, v * v, t, t * t, v * t, v * t * t, v * v * t, v * v * t * t))


def braking_kmh(v):
    return max(np.dot(BRAKE, float(v) ** np.arange(1, 8)), 0.0)


def ours_kmh(v, **control):
    return KMH * next_speed_mps(v / KMH, VehicleControl(**control), TICK_S)


def rms_mps2(errors_kmh):
    return math.sqrt(np.mean(np.square(errors_kmh))) / KMH / TICK_S


def test_acceleration():
    cases = [(v, t) for v in range(81) for t in np.linspace(0.3, 1, 15)]
    errors_kmh = [ours_kmh(v, throttle=t) - with_throttle_kmh(v, t) for v, t in cases]
    assert rms_mps2(errors_kmh) == pytest.approx(0.29, abs=0.01)


def test_braking():
    errors_kmh = [ours_kmh(v, brake=1.0) - braking_kmh(v) for v in range(8, 81)]
    assert rms_mps2(errors_kmh) == pytest.approx(0.81, abs=0.01)


@pytest.mark.parametrize("steer", [-1.0, 0.02, 0.1, 0.5])
def test_steady_turning(steer):
    slip_rad = math.atan(1.4178 / (1.4178 - 0.0908) * math.tan(0.36848 * steer))
    _, yaw_rate_radps = Chassis(1.16 * 2.446).steer(steer, 4.0, 1.0)
    assert yaw_rate_radps == pytest.approx(4.0 / 1.4178 * math.sin(slip_rad), rel=0.006)


def test_manual_gears():
    def speed_mps(gear, start_mps=0.0):
        control = VehicleControl(throttle=1.0, manual_gear_shift=True, gear=gear)
        return next_speed_mps(start_mps, control, TICK_S)

    assert speed_mps(-1) < speed_mps(0) == 0 < speed_mps(1)
    assert speed_mps(1, 20.0) < 20 < speed_mps(3, 20.0)

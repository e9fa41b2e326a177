"""A vehicle's controls, and how it steers. docs/simulator.md has the sources and errors."""

import math
from bisect import bisect
from dataclasses import dataclass
from typing import Any, NamedTuple

# The settings of CARLA's Lincoln MKZ 2020, and Unreal's defaults.
FULL_LOCK_RAD = math.radians(70.0)  # of the inner front wheel
HALF_TRACK_PER_WHEELBASE = 0.278  # turns that wheel's angle into the bicycle's
STEERING_CURVE_MPS = (0.0, 20 / 3.6, 60 / 3.6, 120 / 3.6)
STEERING_CURVE_SHARE = (1.0, 0.9, 0.8, 0.7)  # of full lock, at each of those speeds
STEER_RISES_PER_S = 2.5  # in full locks
STEER_FALLS_PER_S = 5.0
CORNERING_MPS2_PER_RAD = 20 * 9.81  # a tyre's stiffness is 20 times its load

# Fitted to the logs.
STEERING_YIELD = 0.96  # the car turns a little less than its wheels point
GRIP_MPS2 = 24.0  # what locked wheels brake at; the tyres' friction is far above a real car's


class VehicleControl(NamedTuple):
    throttle: float = 0.0
    steer: float = 0.0
    brake: float = 0.0
    hand_brake: bool = False
    reverse: bool = False
    manual_gear_shift: bool = False
    gear: int = 0

    @classmethod
    def clamped(cls, throttle: float, steer: float, brake: float, *rest: Any) -> "VehicleControl":
        return cls(
            _clamped(throttle, 0.0, if_nan=0.0),
            _clamped(steer, -1.0, if_nan=0.0),
            _clamped(brake, 0.0, if_nan=1.0),  # the Traffic Manager sends NaN for a standing car
            *rest,
        )


def _clamped(value: float, low: float, if_nan: float) -> float:
    return if_nan if math.isnan(value) else max(low, min(1.0, value))


@dataclass(slots=True)
class Chassis:
    """A bicycle that neither understeers nor oversteers, with its origin between the axles."""

    wheelbase_m: float
    steer: float = 0.0  # follows the command at a limited rate
    yaw_rate_radps: float = 0.0

    def turn(
        self,
        command: float,
        forward_mps: float,
        right_mps: float,
        dt_s: float,
        grip_mps2: float = GRIP_MPS2,
    ) -> tuple[float, float]:
        """Take one step. Return the angle turned, and the new speed to the car's right."""
        steer = self.steer
        is_rising = command * steer >= 0 and abs(command) > abs(steer)
        most = (STEER_RISES_PER_S if is_rising else STEER_FALLS_PER_S) * dt_s
        self.steer = steer = steer + within(command - steer, most)
        if not forward_mps:
            self.yaw_rate_radps = 0.0
            return 0.0, towards_zero(right_mps, grip_mps2 * dt_s)

        fast_mps = abs(forward_mps)
        share = STEERING_YIELD * on_curve(fast_mps, STEERING_CURVE_MPS, STEERING_CURVE_SHARE)
        inner_tan = math.tan(FULL_LOCK_RAD * share * steer)
        middle_tan = inner_tan / (1 + HALF_TRACK_PER_WHEELBASE * abs(inner_tan))
        rolling_radps = within(forward_mps * middle_tan / self.wheelbase_m, grip_mps2 / fast_mps)

        # The tyres pull the car towards rolling without slip, and take longer the faster it goes.
        settled = 1 - math.exp(-CORNERING_MPS2_PER_RAD * dt_s / fast_mps)
        change_radps = settled * (rolling_radps - self.yaw_rate_radps)
        turned_rad = (self.yaw_rate_radps + change_radps / 2) * dt_s
        self.yaw_rate_radps += change_radps
        right_mps -= forward_mps * turned_rad
        slip_mps = right_mps - rolling_radps * self.wheelbase_m / 2
        return turned_rad, right_mps - within(settled * slip_mps, grip_mps2 * dt_s)


def on_curve(x: float, xs: tuple[float, ...], ys: tuple[float, ...]) -> float:
    """Linear interpolation, level beyond the ends. For one number it is quicker than NumPy's."""
    after = bisect(xs, x)
    if after == 0:
        return ys[0]
    if after == len(xs):
        return ys[-1]
    before = after - 1
    return ys[before] + (ys[after] - ys[before]) * (x - xs[before]) / (xs[after] - xs[before])


def within(value: float, limit: float) -> float:
    return limit if value > limit else -limit if value < -limit else value


def towards_zero(value: float, step: float) -> float:
    return value - step if value > step else value + step if value < -step else 0.0

"""Follows the latest plan: pure pursuit, and a speed PID with a stopped state."""

import math
from typing import NamedTuple

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat

from pilot_core.frames import EGO_HALF_WHEELBASE_M, Pose, arc_lengths_m, interpolate
from pilot_core.settings import Settings
from planner.plan import Plan, from_origin

SPEED_WINDOW_S = np.array([0.2, 0.6])  # the plan's mean speed over this window is the target
INTEGRAL_LIMIT_M = 0.7  # so that being held up for long does not end in a surge

# How CARLA's Lincoln answers its controls. docs/simulator.md has the sources.
INNER_WHEEL_RAD_PER_STEER = 1.17
HALF_TRACK_PER_WHEELBASE = 0.278
ROUNDED_STEERING_CURVE_MPS = (0.0, 5.6, 16.7, 33.3)
STEERING_CURVE_SHARE = (1.0, 0.9, 0.8, 0.7)
# Its engine brakes hard, so it takes almost half throttle to hold any speed above a crawl.
THROTTLE_CURVE_MPS = (0.0, 1.0, 2.0, 4.0, 9.0, 14.0, 20.0)
HOLDING_THROTTLE = (0.05, 0.21, 0.34, 0.40, 0.43, 0.44, 0.46)
MPS2_PER_THROTTLE = (4.0, 4.8, 5.8, 9.6, 10.5, 8.2, 5.8)
BRAKE_MPS2 = 5.3
AVOIDS_BRAKE_BELOW_MPS = 2.0  # any braking stops the car dead, so the engine does gentle slowing
WORTH_LOCKING_MPS = 1.4  # over the target speed, which is more than at the end of a calm stop
REVERSE_LOOKAHEAD_M = 4.0  # more, because the centre first swings away from where the tail goes

# The stopped state. The gap between its two target speeds keeps it from flickering.
STOP_BELOW_MPS = 0.15
START_ABOVE_MPS = 0.35
HOLDING_BRAKE = 0.4  # at rest; a car that still rolls gets more
CHANGES_GEAR_BELOW_MPS = 0.5  # a car that rolls the wrong way any faster is stopped first
STEERS_ABOVE_MPS = 0.3  # slower, steering would only turn the wheels on the spot


class ControlGains(Settings):
    # Pure pursuit aims this far along the path, and this many seconds of driving farther.
    lookahead_m: PositiveFloat = 1.4
    lookahead_s: NonNegativeFloat = 0.23
    # The speed PID asks for an acceleration.
    speed_kp_per_s: PositiveFloat = 2.5
    speed_ki_per_s2: NonNegativeFloat = 1.5
    speed_kd: NonNegativeFloat = 0.05


class Control(NamedTuple):
    throttle: float = 0.0
    steer: float = 0.0
    brake: float = 0.0
    reverse: bool = False


class Controller:
    """Holds a plan in world coordinates, so it can run more often than the planner."""

    def __init__(self, gains: ControlGains | None = None) -> None:
        self._gains = gains or ControlGains()
        self._plan: Plan | None = None
        self._stopped = True
        self._integral_m = 0.0
        self._previous: tuple[float, float] | None = None  # time and speed

    def follow(self, plan: Plan, pose: Pose, time_s: float) -> None:
        self._plan = plan if plan.is_finite else None
        self._planned_at_s = time_s
        self._path_m = pose.to_parent(from_origin(plan.path_m))
        self._along_m = arc_lengths_m(self._path_m)

    def step(self, pose: Pose, speed_mps: float, time_s: float) -> Control:
        """The speed is negative while the car rolls backwards, as the speedometer's is."""
        if self._plan is None or not math.isfinite(speed_mps + sum(pose)):
            self._previous = None
            return Control(brake=1.0)
        reverse = self._plan.is_reverse
        speed_mps *= -1 if reverse else 1
        previous, self._previous = self._previous, (time_s, speed_mps)
        start_m, end_m = self._plan.position_at(time_s - self._planned_at_s + SPEED_WINDOW_S)
        target_mps = math.dist(start_m, end_m) / float(SPEED_WINDOW_S[1] - SPEED_WINDOW_S[0])
        self._stopped = target_mps < (START_ABOVE_MPS if self._stopped else STOP_BELOW_MPS)
        if self._stopped or speed_mps < -CHANGES_GEAR_BELOW_MPS:
            self._integral_m = 0.0
            steer = self._steer(pose, speed_mps, reverse) if speed_mps > STEERS_ABOVE_MPS else 0.0
            return Control(0.0, steer, min(HOLDING_BRAKE + abs(speed_mps) / 3, 1.0))
        gains, error_mps = self._gains, target_mps - speed_mps
        demand_mps2 = gains.speed_kp_per_s * error_mps
        if previous and (dt_s := time_s - previous[0]) > 0:
            gained_mps = speed_mps - previous[1]
            # The target leads the car, so only the error that it is not making good is summed.
            unmet_m = error_mps * dt_s - gained_mps / gains.speed_kp_per_s
            self._integral_m = _within(self._integral_m + unmet_m, INTEGRAL_LIMIT_M)
            damping_mps2 = gains.speed_kd * gained_mps / dt_s
            demand_mps2 += gains.speed_ki_per_s2 * self._integral_m - damping_mps2
        throttle, brake = _pedals(demand_mps2, abs(speed_mps))
        if brake and abs(speed_mps) < AVOIDS_BRAKE_BELOW_MPS:
            self._stopped = -error_mps > WORTH_LOCKING_MPS
            brake *= self._stopped
        return Control(throttle, self._steer(pose, speed_mps, reverse), brake, reverse)

    def _steer(self, pose: Pose, speed_mps: float, reverse: bool) -> float:
        path_m = pose.to_local(self._path_m)
        along_m, nearest = self._along_m, np.hypot(*path_m.T).argmin()
        here_m = along_m[nearest] - path_m[nearest, 0] * (-1 if reverse else 1)
        aim_m = here_m + self._gains.lookahead_m + self._gains.lookahead_s * abs(speed_mps)
        aim_m += REVERSE_LOOKAHEAD_M * reverse
        x, y = interpolate(aim_m, along_m, path_m).tolist()
        # The bend that carries the car's centre, not its rear axle, through the point.
        spread_m2 = max(x * x + y * y + 2 * x * EGO_HALF_WHEELBASE_M, 1.0)
        middle_tan = 4 * EGO_HALF_WHEELBASE_M * y / spread_m2
        inner_rad = math.atan2(middle_tan, 1 - HALF_TRACK_PER_WHEELBASE * abs(middle_tan))
        share = float(np.interp(abs(speed_mps), ROUNDED_STEERING_CURVE_MPS, STEERING_CURVE_SHARE))
        return _within(inner_rad / (INNER_WHEEL_RAD_PER_STEER * share), 1.0)


def _pedals(demand_mps2: float, speed_mps: float) -> tuple[float, float]:
    holding = float(np.interp(speed_mps, THROTTLE_CURVE_MPS, HOLDING_THROTTLE))
    per_throttle_mps2 = float(np.interp(speed_mps, THROTTLE_CURVE_MPS, MPS2_PER_THROTTLE))
    over_coasting_mps2 = demand_mps2 + holding * per_throttle_mps2
    if over_coasting_mps2 > 0:
        return min(over_coasting_mps2 / per_throttle_mps2, 1.0), 0.0
    return 0.0, min(-over_coasting_mps2 / BRAKE_MPS2, 1.0)


def _within(value: float, limit: float) -> float:
    return max(-limit, min(limit, value))

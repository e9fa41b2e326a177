"""The ego's pose and motion, from GNSS, IMU and speedometer alone."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from pilot_core.frames import EGO_HALF_WHEELBASE_M, Pose, wrap_angle
from pilot_core.gnss import GeoReference

GNSS_VARIANCE_M2 = 0.56**2  # the evaluators' noise of 5e-6 degrees, in metres
START_VARIANCE_M2 = 1.0  # the car is only near the route's start, so the first fixes count most

# Dead reckoning's error. More follows the GNSS and its noise; less is slower to correct a drift.
DRIFT_M2_PER_M = 4e-4
DRIFT_M2_PER_S = 1e-4

JUMP_FROM_SIGMAS = 5.0  # noise alone all but never reaches this
JUMP_IS_BELIEVED_AFTER_S = 10.0  # longer rides out more faults, but is lost longer after a real one

STANDSTILL_MPS = 0.05  # under the 0.1 m/s at which the evaluators count a stop at a sign
DERIVATIVE_TICKS = 5  # 0.25 s: fewer makes the accelerations noisier, and more makes them lag


class Readings(NamedTuple):
    time_s: float
    latitude_deg: float
    longitude_deg: float
    compass_rad: float
    yaw_rate_radps: float
    speed_mps: float


class Motion(NamedTuple):
    speed_mps: float = 0.0
    acceleration_mps2: float = 0.0
    yaw_rate_radps: float = 0.0
    yaw_acceleration_radps2: float = 0.0
    since_standstill_m: float = 0.0  # tells a stop sign that was obeyed from one that was not


class PoseFilter:
    """Dead reckoning, corrected by GNSS with a Kalman gain.

    Nothing says which GNSS convention a server uses, so both are tracked, and the one that has
    agreed better with the route's start and with the car's own motion is believed. A fix that
    jumps is ignored, unless it is the first or the jump lasts.
    """

    def __init__(self, reference: GeoReference, start: Pose) -> None:
        self.pose = start
        self._conventions = (reference.mercator_m, reference.transverse_m)
        self._positions_m = np.stack([start.position_m] * 2)
        self._disagreements = np.zeros(2)
        self._variance_m2 = START_VARIANCE_M2
        self._time_s: float | None = None
        self._jumped_s = math.inf

    def update(self, now: Readings) -> Pose:
        dt_s = 0.0 if self._time_s is None else now.time_s - self._time_s
        self._time_s = now.time_s
        if math.isfinite(now.compass_rad):
            yaw_rad = wrap_angle(now.compass_rad - math.pi / 2)
        else:  # CARLA's compass can be NaN when the car faces due south
            yaw_rad = wrap_angle(self.pose.yaw_rad + now.yaw_rate_radps * dt_s)
        # The car turns about its rear axle, so its centre also moves sideways.
        step_m = np.array([now.speed_mps, now.yaw_rate_radps * EGO_HALF_WHEELBASE_M]) * dt_s
        self._positions_m += Pose(yaw_rad=yaw_rad).to_parent(step_m)
        self._variance_m2 += DRIFT_M2_PER_M * abs(step_m[0]) + DRIFT_M2_PER_S * dt_s
        if math.isfinite(now.latitude_deg + now.longitude_deg):
            self._correct(now.latitude_deg, now.longitude_deg, dt_s)
        x_m, y_m = self._positions_m[self._disagreements.argmin()].tolist()
        self.pose = Pose(x_m, y_m, yaw_rad)
        return self.pose

    def _correct(self, latitude_deg: float, longitude_deg: float, dt_s: float) -> None:
        fixes_m = np.stack(
            [to_world(latitude_deg, longitude_deg) for to_world in self._conventions]
        )
        surprise_m = fixes_m - self._positions_m
        surprise_m2 = (surprise_m**2).sum(axis=1)
        is_jump = surprise_m2.min() > JUMP_FROM_SIGMAS**2 * (self._variance_m2 + GNSS_VARIANCE_M2)
        self._jumped_s = self._jumped_s + dt_s if is_jump else 0.0
        if self._jumped_s > JUMP_IS_BELIEVED_AFTER_S:
            self._variance_m2 += surprise_m2.min()
        elif is_jump:
            return
        spread_m2 = self._variance_m2 + GNSS_VARIANCE_M2
        gain = self._variance_m2 / spread_m2
        self._disagreements += surprise_m2 / spread_m2
        self._positions_m += gain * surprise_m
        self._variance_m2 *= 1 - gain


class MotionTracker:
    def __init__(self) -> None:
        self._recent: deque[Readings] = deque(maxlen=DERIVATIVE_TICKS + 1)
        self._since_standstill_m = 0.0

    def update(self, now: Readings) -> Motion:
        if abs(now.speed_mps) < STANDSTILL_MPS:
            self._since_standstill_m = 0.0
        elif self._recent:
            self._since_standstill_m += abs(now.speed_mps) * (now.time_s - self._recent[-1].time_s)
        self._recent.append(now)
        before = self._recent[0]
        span_s = max(now.time_s - before.time_s, 1e-3)
        return Motion(
            now.speed_mps,
            (now.speed_mps - before.speed_mps) / span_s,
            now.yaw_rate_radps,
            (now.yaw_rate_radps - before.yaw_rate_radps) / span_s,
            self._since_standstill_m,
        )

"""Lays a path that the car can really take, from where it is onto the route and its detours."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from data_collection.expert.detours import Detour, Placed, offsets_along
from data_collection.expert.route import Beside, RouteLine
from pilot_core.angles import wrapped_rad
from pilot_core.compiling import compiled
from pilot_core.frames import EGO_HALF_WHEELBASE_M

COURSE_POINTS = 130  # a metre apart. It holds a calm stop from top speed, with room to spare.
GUIDE_AHEAD_M = np.arange(-2.0, COURSE_POINTS + 10)
ONCOMING_BERTH_M = 0.3  # extra room from moving bodies during a pass, where a clash is head-on

# How it steers back to where it should be.
TIGHTEST_PER_M = 0.35  # full lock
MOST_SLIP_RAD = 0.6  # between where the car points and where its centre goes, at full lock
SETTLES_IN_M = 3.0
SPEEDS_UP_MPS2 = 2.0  # so a later bend must be wider than one that is taken now


class Steering(NamedTuple):
    sideways_mps2: float
    approach_rad: float  # the steepest


EASY = Steering(2.0, 0.5)
SHARP = Steering(7.0, 0.9)  # out of a tight spot, or round a danger


class Course(NamedTuple):
    """Its points are a metre apart, so an index is also a distance from the ego."""

    poses: np.ndarray  # (N, 3) x, y, and the yaw of the car's body there
    along_m: np.ndarray  # (N,) on the route
    berth_m: np.ndarray  # (N,) more room to give to moving bodies

    def ahead_m(self, along_m: float) -> float:
        """How far the ego drives to be level with a place on the route. It is negative behind."""
        return _ahead_m(self.along_m, float(along_m))


@compiled()
def _ahead_m(course_m: np.ndarray, along_m: float) -> float:
    last = int(np.searchsorted(course_m, along_m, side="right"))
    if last in (0, len(course_m)):
        end = max(last - 1, 0)
        return float(end + along_m - course_m[end])
    return float(last - (course_m[last] - along_m) / (course_m[last] - course_m[last - 1]))


def course_along(
    line: RouteLine, planned: list[Detour], ego: Placed, cruise_mps: float, steering: Steering
) -> Course:
    guide_m, body = ego.along_m + GUIDE_AHEAD_M, ego.body
    guide = line.points_beside(guide_m, offsets_along(planned, guide_m))
    is_rolling, (x_mps, y_mps) = body.forward_mps > 1.0, body.velocity_mps
    travel_rad = math.atan2(y_mps, x_mps) if is_rolling else body.pose.yaw_rad
    x_m, y_m, yaw_rad = map(float, body.pose)
    poses, along_m = _steered(
        guide, guide_m, x_m, y_m, yaw_rad, travel_rad, body.speed_mps, cruise_mps, steering
    )
    berth_m = np.zeros(COURSE_POINTS)
    for detour in planned:
        if detour.lane == Beside.ONCOMING:
            berth_m[(along_m > detour.start_m + 2) & (along_m < detour.end_m)] = ONCOMING_BERTH_M
    return Course(poses, along_m, berth_m)


@compiled()
def _steered(
    guide: np.ndarray,
    guide_m: np.ndarray,
    x_m: float,
    y_m: float,
    yaw_rad: float,
    travel_rad: float,
    speed_mps: float,
    cruise_mps: float,
    steering: Steering,
) -> tuple[np.ndarray, np.ndarray]:
    """It takes the guide's bends, and turns towards it as steeply as it can straighten again."""
    poses, along_m = np.empty((COURSE_POINTS, 3)), np.empty(COURSE_POINTS)
    at, index, guide_rad = complex(x_m, y_m), 1, math.nan
    for step in range(COURSE_POINTS):
        poses[step] = at.real, at.imag, yaw_rad
        local = (at - guide[index]) / (guide[index + 1] - guide[index])
        while local.real > 1 and index < len(guide) - 4:
            index += 1
            local = (at - guide[index]) / (guide[index + 1] - guide[index])
        along_m[step] = max(guide_m[index] + local.real, along_m[step - 1] if step else -np.inf)
        right_m = local.imag * abs(guide[index + 1] - guide[index])
        if not step:
            guide_rad = _heading_rad(guide, index + local.real - 0.5)
        askew_rad = wrapped_rad(travel_rad - guide_rad)
        guide_rad = _heading_rad(guide, index + local.real)
        straightening = 0.7 * _curvature_per_m(step + 4, speed_mps, cruise_mps, steering)
        approach_rad = min(
            steering.approach_rad,
            math.sqrt(2 * straightening * abs(right_m)),
            abs(right_m) / SETTLES_IN_M,
        )
        most_rad = _curvature_per_m(step, speed_mps, cruise_mps, steering)
        turn_rad = -math.copysign(approach_rad, right_m) - askew_rad
        askew_rad += max(-most_rad, min(most_rad, turn_rad))
        slip_rad = wrapped_rad(guide_rad + askew_rad - yaw_rad)
        slip_rad = max(-MOST_SLIP_RAD, min(MOST_SLIP_RAD, slip_rad))
        travel_rad = yaw_rad + slip_rad
        at += cmath.exp(1j * travel_rad)
        # The rear axle trails the centre.
        yaw_rad += slip_rad * (1 - math.exp(-1 / EGO_HALF_WHEELBASE_M))
    return poses, along_m


@compiled()
def _heading_rad(guide: np.ndarray, place: float) -> float:
    """Of the metre that starts at a fractional index."""
    place = max(0.0, min(place, len(guide) - 3.0))
    index, share = int(place), place % 1
    first, second = guide[index + 1] - guide[index], guide[index + 2] - guide[index + 1]
    return cmath.phase(first + share * (second - first))


@compiled()
def _curvature_per_m(
    ahead_m: int, speed_mps: float, cruise_mps: float, steering: Steering
) -> float:
    later_mps = min(math.sqrt(speed_mps**2 + 2 * SPEEDS_UP_MPS2 * (ahead_m + 1)), cruise_mps)
    return float(min(steering.sideways_mps2 / max(speed_mps, later_mps) ** 2, TIGHTEST_PER_M))

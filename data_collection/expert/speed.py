"""Rolls the ego along its course, in a manner, behind whatever leads it."""

import math
from typing import NamedTuple

import numpy as np

from data_collection.expert.conflicts import Blocks
from data_collection.expert.following import gipps_mps
from data_collection.expert.forecast import FORECAST_STEPS
from pilot_core.compiling import compiled
from planner.localisation import STANDSTILL_MPS
from planner.plan import WAYPOINT_STEP_S

HARD_BRAKING_MPS2 = 7.0  # the most that a plan asks for; more would count on stops it may not make
NOT_WORTH_CREEPING_M = 0.6  # or a car that has stopped a little short would keep inching up
EASING_OFF_MPS2 = 1.2  # down to a lower cruise
# What the car can do, by its speed. The engine takes a moment to come up.
ENGINE_CURVE_MPS = (0.0, 0.4, 2.0, 4.0, 5.0, 7.0, 11.0, 13.0, 17.0, 22.0)
ENGINE_MPS2 = (1.5, 3.6, 3.9, 5.8, 4.2, 6.4, 6.0, 4.8, 3.9, 2.7)
_ENGINE_MPS2 = np.interp(np.arange(0, 40, 0.25), ENGINE_CURVE_MPS, ENGINE_MPS2)


class Manner(NamedTuple):
    acceleration_mps2: float
    braking_mps2: float
    cornering_mps2: float
    gap_m: float
    headway_s: float
    trust: float  # how gently a leader is taken to brake, from 0 (at once) to 1 (as the ego does)
    effort_s: float  # it is worth taking only if it saves this much waiting


# The usual one, and so what a policy mostly learns: smooth, with room left for its errors.
CALM = Manner(
    acceleration_mps2=2.1,
    braking_mps2=2.8,
    cornering_mps2=3.2,
    gap_m=2.8,
    headway_s=0.7,
    trust=0.85,
    effort_s=0.0,
)
# For a gap that the calm manner would miss.
BRISK = Manner(
    acceleration_mps2=4.2,
    braking_mps2=3.5,
    cornering_mps2=6.0,
    gap_m=2.0,
    headway_s=0.3,
    trust=1.0,
    effort_s=1.0,
)
# At the car's limits, for a stream with no better gap.
DASH = Manner(
    acceleration_mps2=7.0,
    braking_mps2=4.5,
    cornering_mps2=10.0,
    gap_m=1.5,
    headway_s=0.15,
    trust=1.0,
    effort_s=1.8,
)


class Pace(NamedTuple):
    """A manner on one course."""

    manner: Manner
    cruise_mps: float
    caps_mps: np.ndarray  # a metre apart: the speeds from which every later limit can be met


class Rollout(NamedTuple):
    """At each of the forecasts' times."""

    ahead_m: np.ndarray
    speeds_mps: np.ndarray


@compiled()
def speed_caps_mps(yaws_rad: np.ndarray, limits_mps: np.ndarray, manner: Manner) -> np.ndarray:
    caps_mps = limits_mps.copy()
    for index in range(len(caps_mps) - 4, -1, -1):
        curvature = abs(yaws_rad[index + 3] - yaws_rad[index]) / 3
        bend_mps = math.sqrt(manner.cornering_mps2 / (curvature + 1e-6))
        later_mps = math.sqrt(caps_mps[index + 1] ** 2 + 2 * 0.8 * manner.braking_mps2)
        caps_mps[index] = min(caps_mps[index], bend_mps, later_mps)
    return caps_mps


@compiled(fastmath={"contract"})
def roll_out(
    drive: Rollout,
    first: int,
    pace: Pace,
    stop_m: float,
    blocks: Blocks,
) -> None:
    """Fills `drive` from its step `first`. The ego follows whatever is ahead and goes its way."""
    (ahead_m, speeds_mps), (manner, cruise_mps, caps_mps) = drive, pace
    follows_before_m, lead_m, along_mps = blocks.follows_before_m, blocks.lead_m, blocks.along_mps
    for step in range(first, FORECAST_STEPS):
        at_m, speed_mps = ahead_m[step], speeds_mps[step]
        cap_mps = caps_mps[min(int(at_m + 0.5), len(caps_mps) - 1)]
        # Being over a limit is no emergency.
        allowed_mps = min(
            max(cruise_mps, speed_mps - EASING_OFF_MPS2 * WAYPOINT_STEP_S),
            max(cap_mps, speed_mps - 1.2 * manner.braking_mps2 * WAYPOINT_STEP_S),
            _safe_mps(stop_m - at_m, 0.0, 0.0, speed_mps, manner),
        )
        for row in range(len(lead_m)):
            if at_m < follows_before_m[row, step]:
                room_m, its_mps = lead_m[row, step] - manner.gap_m - at_m, along_mps[row, step]
                safe_mps = _safe_mps(room_m, its_mps, manner.headway_s, speed_mps, manner)
                allowed_mps = min(allowed_mps, safe_mps)
        engine_mps2 = _ENGINE_MPS2[min(int(4 * speed_mps), len(_ENGINE_MPS2) - 1)]
        fastest_mps = speed_mps + min(manner.acceleration_mps2, engine_mps2) * WAYPOINT_STEP_S
        slowest_mps = speed_mps - HARD_BRAKING_MPS2 * WAYPOINT_STEP_S
        speeds_mps[step + 1] = max(min(allowed_mps, fastest_mps), slowest_mps, 0.0)
        ahead_m[step + 1] = at_m + (speed_mps + speeds_mps[step + 1]) / 2 * WAYPOINT_STEP_S


@compiled(inline="always")
def _safe_mps(
    room_m: float, its_mps: float, headway_s: float, speed_mps: float, manner: Manner
) -> float:
    if speed_mps < STANDSTILL_MPS and room_m < NOT_WORTH_CREEPING_M:
        room_m = min(room_m, 0.0)
    lag_s = headway_s + WAYPOINT_STEP_S
    return gipps_mps(room_m, its_mps, manner.braking_mps2, lag_s, manner.trust)

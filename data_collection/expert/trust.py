"""The chance that another driver does not brake for the ego in time.

A car that has been seen to change its pace is trusted more, since those in the evaluators' streams
brake for nothing.
"""

import math

import numpy as np

from data_collection.expert.conflicts import Blocks
from data_collection.expert.speed import Rollout
from pilot_core.compiling import compiled
from planner.plan import WAYPOINT_STEP_S

REACTS_IN_S = 1.0
ALERT_REACTS_IN_S = (
    0.3  # to a car that noses in ahead of it, if it has been seen to change its pace
)
WILLING_MPS2 = (1.8, 5.8)  # it would surely brake at the first, and surely not at the second
HEEDLESS_IF_STEADY = 0.25
HEEDLESS_OTHERWISE = 0.004
GLANCING_MPS = 2.0  # the slower that a car closes below this, the less it has to heed

# Of that, for a car that is already behind while the ego waits, and so has little choice.
FOLLOWERS_SHARE = 0.1
UNDER_WAY_MPS = 4.0

PUSHING_IN_SHARE = 0.02  # even where a driver has time, to push in is a last resort
CROSSES_WITHIN_M = 8.0  # of the ego's course. A car that comes farther along it is met head on.
# How far the ego must be into another's way, to be seen as in it.
IN_ITS_PATH_M, IN_ITS_LANE_M = 1.0, 2.0


@compiled(inline="always")
def crosses_anyway(drive: Rollout, blocks: Blocks, row: int, entry_m: float) -> float:
    enters = blocks.enters[row]
    near_m, yielding_mps = blocks.near_m[row, enters], blocks.yielding_mps[row]
    if yielding_mps == np.inf or entry_m <= near_m - CROSSES_WITHIN_M:
        return 1.0
    warned_s = WAYPOINT_STEP_S * (enters - np.searchsorted(drive.ahead_m, near_m + IN_ITS_PATH_M))
    return max(_unheeded(yielding_mps, warned_s, False), PUSHING_IN_SHARE)


@compiled(inline="always")
def runs_into_it(drive: Rollout, blocks: Blocks, row: int, step: int) -> float:
    """For a car that comes up behind the ego."""
    is_steady, time_s = blocks.is_steady[row], step * WAYPOINT_STEP_S
    closing_mps = blocks.along_mps[row, step] - drive.speeds_mps[step]
    if blocks.is_follower[row]:  # it has been warned from the start
        if is_steady and drive.speeds_mps[0] > UNDER_WAY_MPS:
            return _unheeded(closing_mps, time_s - REACTS_IN_S / 2, is_steady)
        return FOLLOWERS_SHARE * _unheeded(closing_mps, math.inf, is_steady)
    joins_m = blocks.near_m[row, blocks.enters[row]]
    if drive.ahead_m[step] > max(joins_m, 0.0) + blocks.heeds_after_m[row]:
        return PUSHING_IN_SHARE
    reacts_s = REACTS_IN_S if is_steady else ALERT_REACTS_IN_S
    joins_s = WAYPOINT_STEP_S * np.searchsorted(drive.ahead_m, joins_m + IN_ITS_LANE_M)
    return _unheeded(closing_mps, time_s - (reacts_s + joins_s), is_steady)


@compiled(inline="always")
def _unheeded(closing_mps: float, warned_s: float, is_steady: bool) -> float:
    if warned_s <= 0:
        return 1.0
    heedless = HEEDLESS_IF_STEADY if is_steady else HEEDLESS_OTHERWISE
    needed_mps2 = closing_mps / (2 * warned_s)
    unwilling = (needed_mps2 - WILLING_MPS2[0]) / (WILLING_MPS2[1] - WILLING_MPS2[0])
    return max(heedless * min(closing_mps / GLANCING_MPS, 1.0), min(max(unwilling, 0.0), 1.0) ** 2)

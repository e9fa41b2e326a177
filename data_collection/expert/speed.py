"""Rolls the ego along its path, and finds what such a drive would run into."""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from data_collection.expert.conflicts import Blocks
from data_collection.expert.forecast import FORECAST_STEPS
from planner.localisation import STANDSTILL_MPS
from planner.plan import WAYPOINT_STEP_S

HARD_BRAKING_MPS2 = 7.0  # the most that a plan asks for; more would count on stops it may not make
NOT_WORTH_CREEPING_M = 0.6  # or a car that has stopped a little short would keep inching up
REACTION_STEPS = 20  # 2 s, for a driver to notice that the ego has pulled in ahead


class Manner(NamedTuple):
    acceleration_mps2: float
    braking_mps2: float
    cornering_mps2: float
    gap_m: float
    headway_s: float
    trust: float  # how gently a leader is taken to brake, from 0 (at once) to 1 (as the ego does)


# The usual one, and so what a policy mostly learns: smooth, with room left for its errors.
CALM = Manner(
    acceleration_mps2=2.8,
    braking_mps2=3.0,
    cornering_mps2=3.0,
    gap_m=2.8,
    headway_s=0.7,
    trust=0.85,
)
# For a gap that the calm manner would miss.
BRISK = Manner(
    acceleration_mps2=5.2,
    braking_mps2=3.5,
    cornering_mps2=6.0,
    gap_m=2.0,
    headway_s=0.25,
    trust=1.0,
)
# Near the car's limits, for a stream with no better gap.
DASH = Manner(
    acceleration_mps2=6.4,
    braking_mps2=4.5,
    cornering_mps2=8.4,
    gap_m=1.2,
    headway_s=0.1,
    trust=1.0,
)


class Rollout(NamedTuple):
    """At each of the forecasts' times."""

    ahead_m: np.ndarray
    speeds_mps: np.ndarray
    follows: np.ndarray  # by future: was it ahead from the start?


def speed_caps_mps(ahead_m: np.ndarray, limits_mps: np.ndarray, manner: Manner) -> np.ndarray:
    """The speeds from which every later limit can be met."""
    braking = 2 * manner.braking_mps2 * ahead_m
    return np.asarray(
        np.sqrt(np.minimum.accumulate((limits_mps**2 + braking)[::-1])[::-1] - braking)
    )


def roll_out(
    speed_mps: float, manner: Manner, caps_mps: np.ndarray, stop_m: float, blocks: Blocks
) -> Rollout:
    """`caps_mps` are a metre apart. The ego follows whatever is ahead and goes its way."""
    return Rollout(*_roll_out(speed_mps, manner, caps_mps, stop_m, blocks))


@njit(cache=True)
def _roll_out(
    speed_mps: float, manner: Manner, caps_mps: np.ndarray, stop_m: float, blocks: Blocks
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    ahead_m, speeds_mps = np.zeros(FORECAST_STEPS + 1), np.full(FORECAST_STEPS + 1, speed_mps)
    can_lead = np.ones(len(blocks.near_m), np.bool_)
    leads = np.zeros_like(can_lead)
    follows = np.zeros_like(can_lead)
    for step in range(FORECAST_STEPS):
        at_m, speed_mps = ahead_m[step], speeds_mps[step]
        cap = min(int(at_m + 0.5), len(caps_mps) - 1)
        allowed_mps = min(caps_mps[cap], _safe_mps(stop_m - at_m, 0.0, 0.0, speed_mps, manner))
        for row in range(len(leads)):
            near_m = blocks.near_m[row, step]
            if math.isinf(near_m) or not (blocks.is_standing[row] or blocks.same_way[row, step]):
                continue
            if can_lead[row] and not leads[row]:
                is_ahead = near_m > at_m or (step == 0 and blocks.far_m[row, 0] > -2 * near_m)
                leads[row] = can_lead[row] = is_ahead or blocks.is_standing[row]
                follows[row] = leads[row] and step == 0
            if leads[row]:
                room_m, its_mps = near_m - manner.gap_m - at_m, blocks.along_mps[row, step]
                safe_mps = _safe_mps(room_m, its_mps, manner.headway_s, speed_mps, manner)
                allowed_mps = min(allowed_mps, safe_mps)
        fastest_mps = speed_mps + manner.acceleration_mps2 * WAYPOINT_STEP_S
        # Being over a limit is no emergency.
        over_limit = allowed_mps == caps_mps[cap]
        braking_mps2 = 1.3 * manner.braking_mps2 if over_limit else HARD_BRAKING_MPS2
        slowest_mps = speed_mps - braking_mps2 * WAYPOINT_STEP_S
        speeds_mps[step + 1] = max(min(allowed_mps, fastest_mps), slowest_mps, 0.0)
        ahead_m[step + 1] = at_m + speeds_mps[step + 1] * WAYPOINT_STEP_S
    return ahead_m, speeds_mps, follows


@njit(cache=True, inline="always")
def _safe_mps(
    room_m: float, its_mps: float, headway_s: float, speed_mps: float, manner: Manner
) -> float:
    """Gipps's rule: the speed from which the ego could still stop if what is ahead braked."""
    if speed_mps < STANDSTILL_MPS and room_m < NOT_WORTH_CREEPING_M:
        room_m = min(room_m, 0.0)
    lag_mps = manner.braking_mps2 * (headway_s + WAYPOINT_STEP_S)
    energy = manner.trust * its_mps**2 + 2 * manner.braking_mps2 * room_m
    return math.sqrt(lag_mps**2 + max(energy, 0.0)) - lag_mps


@njit(cache=True)
def clashes(
    drive: Rollout, blocks: Blocks, margin_steps: int, margin_m: float, slower_mps: float
) -> np.ndarray:
    """By future and step: is the ego within these margins of a body that it does not follow?

    A car that the ego has pulled in front of is left to look after itself, once it has had time
    to react and the ego stays no more than `slower_mps` slower than it.
    """
    found = np.zeros(blocks.near_m.shape, np.bool_)
    for row in np.flatnonzero(~drive.follows):
        spread = margin_steps * (2 if blocks.is_vulnerable[row] else 1)
        for step in range(FORECAST_STEPS + 1):
            near_m, far_m = blocks.near_m[row, step], blocks.far_m[row, step]
            is_behind = blocks.same_way[row, step] and drive.ahead_m[step] - margin_m > far_m
            if is_behind and step >= REACTION_STEPS:
                slowest_mps = drive.speeds_mps[step : step + REACTION_STEPS].min()
                if slowest_mps > blocks.along_mps[row, step] - slower_mps:
                    break
            steps = 0 if blocks.same_way[row, step] else spread
            first_m = drive.ahead_m[max(step - steps, 0)]
            last_m = drive.ahead_m[min(step + steps, FORECAST_STEPS)]
            found[row, step] = last_m + margin_m > near_m and first_m - margin_m < far_m
    return found

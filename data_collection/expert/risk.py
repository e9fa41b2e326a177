"""What a drive risks, in the seconds of waiting that it would be worth to avoid."""

import math

import numpy as np

from data_collection.expert.conflicts import Blocks
from data_collection.expert.forecast import FORECAST_STEPS
from data_collection.expert.near_misses import (
    spare_across_s,
    spare_behind_s,
    spread_of,
    spreads_in_place,
    spreads_in_time,
)
from data_collection.expert.speed import Rollout
from data_collection.expert.trust import crosses_anyway, runs_into_it
from pilot_core.compiling import compiled
from planner.plan import WAYPOINT_STEP_S

CRASH_S = 100.0
VULNERABLE_SHARE = 2.0
COUNTS_FROM_S = 0.5  # a lesser risk is not one to wait for

# A near miss's harm falls by a factor of e for each spread, and a later one's over these times.
LEADER_SPREAD_M = 0.3
HARMLESS_BEYOND_SPREADS = 9
FADES_IN_S = 10.0
FOLLOWER_FADES_IN_S = 4.0  # so that the ego brakes late before one, for what may yet clear
DEEPEST_OVERLAP_M = 3.0  # it doubles the harm, so that the ego makes the best of a bad moment

# The harm is whole from these speeds.
CLOSING_ON_LEADER_MPS, BEHIND_LEADER_MPS, CROSSING_MPS = 2.0, 15.0, 4.0
HARMLESS_AT_REST_SHARE = 0.5  # to be hit while standing is bad, but less so than to drive into it
# A driver sees a car that has stood there all along. Far more often, the forecast cuts a corner.
STAYING_PUT_SHARE = 0.08
STAYS_PUT_M = 0.01

SMOOTH_BRAKING_MPS2 = 3.5
HARSH_S_PER_MPS = 0.5  # for the speed that is shed beyond that rate


@compiled(fastmath={"contract"})
def risk_s(drive: Rollout, blocks: Blocks, enough_s: float) -> tuple[float, int, int]:
    """With the row and the step of the first clash that counts. It gives up beyond `enough_s`."""
    total_s, body_s, first_row, first_step = 0.0, 0.0, -1, FORECAST_STEPS + 1
    for row in range(len(blocks.near_m)):
        row_s, step = _row_risk_s(drive, blocks, row)
        if row and blocks.body_id[row] != blocks.body_id[row - 1]:
            body_s = 0.0
        total_s += max(row_s - body_s, 0.0)  # only one of a body's futures can come true
        body_s = max(body_s, row_s)
        if row_s > COUNTS_FROM_S and step < first_step:
            first_row, first_step = row, step
        if total_s > enough_s:
            break
    return total_s, first_row, first_step


@compiled()
def harshness_s(drive: Rollout) -> float:
    shed_mps, speeds_mps = 0.0, drive.speeds_mps
    for step in range(FORECAST_STEPS):
        braked_mps = speeds_mps[step] - speeds_mps[step + 1]
        shed_mps += max(braked_mps - SMOOTH_BRAKING_MPS2 * WAYPOINT_STEP_S, 0.0)
    return HARSH_S_PER_MPS * shed_mps


@compiled(fastmath={"contract"})
def _row_risk_s(drive: Rollout, blocks: Blocks, row: int) -> tuple[float, int]:
    """The worst moment of one future."""
    near_m, far_m, same_way = blocks.near_m[row], blocks.far_m[row], blocks.same_way[row]
    enters, entry_m, worst, worst_step = blocks.enters[row], near_m.min(), 0.0, 0
    along_mps, follows_before_m = blocks.along_mps[row], blocks.follows_before_m[row]
    (ahead_m, speeds_mps), is_standing = drive, blocks.is_standing[row]
    spread = spread_of(blocks, row)
    crossing_share = crosses_anyway(drive, blocks, row, entry_m)
    for step in range(enters, FORECAST_STEPS + 1):
        at_m, speed_mps, time_s = (
            ahead_m[step],
            speeds_mps[step],
            step * WAYPOINT_STEP_S,
        )
        gap_m = max(near_m[step] - at_m, at_m - far_m[step])
        if near_m[step] == np.inf or (gap_m > 0 and is_standing):
            continue
        closing_mps = speed_mps - along_mps[step]
        is_led = at_m < follows_before_m[step] and not step == enters > 0
        if is_led:  # the rollout has already made room for whatever it does
            spreads = gap_m / LEADER_SPREAD_M
        else:
            spreads = max(
                spreads_in_time(spare_behind_s(gap_m, closing_mps), step, spread),
                spreads_in_place(entry_m - at_m, speed_mps),
            )
            if 0 < spreads < HARMLESS_BEYOND_SPREADS and not same_way[step]:
                edge_m = near_m[step] if at_m < near_m[step] else far_m[step]
                across_s = spare_across_s(ahead_m, step, edge_m)
                spreads = max(spreads, spreads_in_time(across_s, step, spread))
        if spreads > HARMLESS_BEYOND_SPREADS:
            continue
        harm = math.exp(-spreads) if gap_m > 0 else 1 + min(-gap_m / DEEPEST_OVERLAP_M, 1.0)
        harm *= math.exp(-time_s / FADES_IN_S)
        if is_led:
            closing = closing_mps / CLOSING_ON_LEADER_MPS
            harm *= min(max(closing, speed_mps / BEHIND_LEADER_MPS, 0.0), 1.0)
        elif same_way[step]:
            harm *= runs_into_it(drive, blocks, row, step)
        elif at_m < STAYS_PUT_M:
            harm *= STAYING_PUT_SHARE
        else:
            moving_share = (1 - HARMLESS_AT_REST_SHARE) * min(speed_mps / CROSSING_MPS, 1.0)
            harm *= (HARMLESS_AT_REST_SHARE + moving_share) * crossing_share
        if blocks.is_follower[row] and not is_led:
            harm *= math.exp(-time_s / FOLLOWER_FADES_IN_S)
        if harm > worst:
            worst, worst_step = harm, step
        if gap_m < 0 and same_way[step] and not is_led:
            break  # the forecast goes on through the ego, as no car would
    share = VULNERABLE_SHARE if blocks.is_vulnerable[row] else 1.0
    return CRASH_S * share * blocks.likelihood[row] * worst, worst_step

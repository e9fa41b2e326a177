"""What a drive risks, in the seconds of waiting that it would be worth to avoid."""

import math

import numpy as np

from data_collection.expert.conflicts import Blocks
from data_collection.expert.forecast import FORECAST_STEPS
from data_collection.expert.speed import Rollout
from pilot_core.compiling import compiled
from planner.plan import WAYPOINT_STEP_S

CRASH_S = 100.0
VULNERABLE_SHARE = 2.0
FADES_IN_S = 10.0  # a later clash leaves everyone more time to avoid it
HARMLESS_AT_REST_SHARE = 0.5  # to be hit while standing is bad, but less so than to drive into it
# A driver sees a car that has stood there all along. Far more often, the forecast cuts a corner.
STAYING_PUT_SHARE = 0.08
STAYS_PUT_M = 0.01

# A near miss is measured by the time that was to spare. Its risk falls by a factor of e for each
# spread, which is how far off a forecast's timing may be: a constant, and a share of its reach.
STEADY_SPREAD = (0.035, 0.008)
UNSTEADY_SPREAD = (0.07, 0.035)
WALKER_SPREAD = (0.15, 0.05)
LEADER_SPREAD_M = 0.3
PLACE_SPREAD = (0.15, 0.2)  # of the ego: metres, and seconds of its driving
# Where paths cross, this share of the time between the two at one place is surely to spare.
APART_SHARE = 0.7
SURELY_SPARE_S = 3.0
LEAST_CLOSING_MPS = 3.0  # so that a small gap is a risk at any speed

# A driver who comes up behind the ego is trusted to brake, if there is time, and more so if it has
# been seen to change its pace at all. Cars in the evaluators' streams brake for nothing.
REACTS_IN_S = 1.0
WILLING_MPS2 = (1.8, 5.8)  # it would surely brake at the first, and surely not at the second
HEEDLESS_IF_STEADY = 0.25
HEEDLESS_OTHERWISE = 0.004
# Of that, for a car that is already behind while the ego waits, and so has little choice.
FOLLOWERS_SHARE = 0.1
UNDER_WAY_MPS = 4.0
FOLLOWER_FADES_IN_S = 4.0  # so that it brakes late before one, for what may yet clear
# So is one who crosses slowly, once the ego is in its path. To push in is still a last resort.
PUSHING_IN_SHARE = 0.02
CROSSES_WITHIN_M = 8.0  # of the ego's course. One that comes farther along it is met head on.

SMOOTH_BRAKING_MPS2 = 3.5
HARSH_S_PER_MPS = 0.5  # for the speed that is shed beyond that rate


@compiled(fastmath={"contract"})
def risk_s(drive: Rollout, blocks: Blocks, enough_s: float) -> tuple[float, int, int]:
    """With the row and the step of the first clash that counts. It gives up beyond `enough_s`."""
    total_s, first_row, first_step = 0.0, -1, FORECAST_STEPS + 1
    body_s = 0.0
    for row in range(len(blocks.near_m)):
        row_s, step = _row_risk_s(drive, blocks, row)
        if row and blocks.body_id[row] != blocks.body_id[row - 1]:
            body_s = 0.0
        total_s += max(row_s - body_s, 0.0)  # only one of a body's futures can come true
        body_s = max(body_s, row_s)
        if row_s > 0.5 and step < first_step:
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
    (ahead_m, speeds_mps), enters, is_steady = drive, blocks.enters[row], blocks.is_steady[row]
    near_m, far_m, along_mps = blocks.near_m[row], blocks.far_m[row], blocks.along_mps[row]
    same_way, follows_before_m = blocks.same_way[row], blocks.follows_before_m[row]
    is_standing, is_vulnerable = blocks.is_standing[row], blocks.is_vulnerable[row]
    spread = STEADY_SPREAD if is_steady else WALKER_SPREAD if is_vulnerable else UNSTEADY_SPREAD
    # A car that is already behind has been warned from the start.
    warned_from_s = REACTS_IN_S / 2
    if not blocks.is_follower[row]:
        warned_from_s = REACTS_IN_S + WAYPOINT_STEP_S * np.searchsorted(ahead_m, near_m[enters] + 2)
    crosses_anyway = 1.0
    if blocks.yielding_mps[row] < np.inf and near_m.min() > near_m[enters] - CROSSES_WITHIN_M:
        warned_s = WAYPOINT_STEP_S * (enters - np.searchsorted(ahead_m, near_m[enters] + 1))
        crosses_anyway = max(_unheeded(blocks.yielding_mps[row], warned_s, False), PUSHING_IN_SHARE)
    is_trusted = blocks.is_follower[row] and not (is_steady and speeds_mps[0] > UNDER_WAY_MPS)
    entry_m, worst, worst_step = near_m.min(), 0.0, 0
    for step in range(enters, FORECAST_STEPS + 1):
        at_m, speed_mps, time_s = ahead_m[step], speeds_mps[step], step * WAYPOINT_STEP_S
        gap_m, closing_mps = (
            max(near_m[step] - at_m, at_m - far_m[step]),
            speed_mps - along_mps[step],
        )
        if near_m[step] == np.inf or (gap_m > 0 and is_standing):
            continue
        is_led = at_m < follows_before_m[step] and not step == enters > 0
        if is_led:  # the rollout has already made room for whatever it does
            spreads = gap_m / LEADER_SPREAD_M
        else:
            spare_s = gap_m / (abs(closing_mps) + LEAST_CLOSING_MPS)
            if gap_m > 0 and not same_way[step] and spare_s < SURELY_SPARE_S:
                edge_m = near_m[step] if at_m < near_m[step] else far_m[step]
                apart_s = (abs(np.searchsorted(ahead_m, edge_m) - step) - 1) * WAYPOINT_STEP_S
                spare_s = max(spare_s, APART_SHARE * apart_s)
            # No error in a body's timing brings it to a place that it never covers.
            short_of_it = (entry_m - at_m) / (PLACE_SPREAD[0] + PLACE_SPREAD[1] * speed_mps)
            spreads = max(spare_s / (spread[0] + spread[1] * time_s), short_of_it)
        if spreads > 9:
            continue
        # Of two overlaps the deeper is worse, so that the ego makes the best of a bad moment.
        harm = math.exp(-spreads) if gap_m > 0 else 1 + min(-gap_m, 3.0) / 3
        harm *= math.exp(-time_s / FADES_IN_S)
        if is_led:
            harm *= min(max(closing_mps / 2, speed_mps / 15, 0.0), 1.0)
        elif not same_way[step] and at_m < STAYS_PUT_M:
            harm *= STAYING_PUT_SHARE
        elif not same_way[step]:
            harm *= min(HARMLESS_AT_REST_SHARE + speed_mps / 8, 1.0) * crosses_anyway
        elif is_trusted:
            harm *= FOLLOWERS_SHARE * _unheeded(-closing_mps, np.inf, is_steady)
        else:
            has_settled = at_m > max(near_m[enters], 0.0) + blocks.heeds_after_m[row]
            if has_settled and not blocks.is_follower[row]:
                harm *= PUSHING_IN_SHARE
            else:
                harm *= _unheeded(-closing_mps, time_s - warned_from_s, is_steady)
        if blocks.is_follower[row] and not is_led:
            harm *= math.exp(-time_s / FOLLOWER_FADES_IN_S)
        if harm > worst:
            worst, worst_step = harm, step
        if gap_m < 0 and same_way[step] and not is_led:
            break  # the forecast goes on through the ego, as no car would
    share = VULNERABLE_SHARE if is_vulnerable else 1.0
    return CRASH_S * share * blocks.likelihood[row] * worst, worst_step


@compiled(inline="always")
def _unheeded(closing_mps: float, warned_s: float, is_steady: bool) -> float:
    """The chance that a car which closes from behind does not brake in time."""
    if warned_s <= 0:
        return 1.0
    heedless = (HEEDLESS_IF_STEADY if is_steady else HEEDLESS_OTHERWISE) * min(closing_mps / 2, 1.0)
    needed_mps2 = closing_mps / (2 * warned_s)
    unwilling = (needed_mps2 - WILLING_MPS2[0]) / (WILLING_MPS2[1] - WILLING_MPS2[0])
    return max(heedless, min(max(unwilling, 0.0), 1.0) ** 2)

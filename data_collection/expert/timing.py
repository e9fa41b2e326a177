"""Finds when and how to go along one course: now or after a wait, and calmly or in a hurry."""

from typing import NamedTuple

import numpy as np

from data_collection.expert.conflicts import Blocks
from data_collection.expert.forecast import FORECAST_STEPS
from data_collection.expert.risk import harshness_s, risk_s
from data_collection.expert.speed import Pace, Rollout, roll_out
from pilot_core.compiling import compiled

WORTH_A_SEARCH_S = 0.3
LONGEST_WAIT_STEPS = 46  # a later start could not be followed through before the forecasts end
NO_GAP_S = 6.0  # the cost of waiting with no gap in sight
# Behind a leader or before a light a wait loses nothing, but is no better either.
WAITING_S_PER_STEP = 0.02
# A gap after the last car in sight may be filled by the time that it comes, and a car that stands
# has missed some already. So from a standstill every wait costs more.
WAITS_BELOW_MPS = 2.5
SLOW_BELOW_MPS = 6.0  # a car that has just set off, too, or it would give up at the least doubt
SLOW_S_PER_STEP = 0.17
STANDING_NO_GAP_S = 12.0
# For each car of the lane that it is to join which the ego lets pass. It may then follow that car
# with hardly a delay, but another comes, and from a low speed every gap is harder to take.
LETTING_BY_S, SLOW_LETTING_BY_S = 1.5, 4.0
EDGING_OUT_S = 1.0  # is gained by waiting nearer to the traffic, where a smaller gap will do
DROPPING_BACK_S = 0.6  # that of slowing at once, where the ego could drive on to a gate
DROPPING_BACK_MPS2 = 2.0
DROPS_BACK_FROM_MPS = 4.0  # any slower, it drives on to within a run-up of where it must wait
GATE_RUN_UP_M = 6.0
FIRM_BRAKING_MPS2 = 5.0  # if waiting at a gate takes more, the ego is past it
OVERSHOOT_M = 1.0  # a halt just past a gate still counts as before it
# With no gate to wait at, it stops this far short of a clash: the most if it can, or the least.
SHORT_OF_CLASH_M = (1.2, 4.0)
PAST_CLASH_M = 12.0

# A gate's columns: where to wait, how far to edge out, where the ego is through, and up to where
# its clashes lie. Beyond the last, the ego may wait inside it.
HOLD_M, EDGE_M, THROUGH_M, UNTIL_M, INSIDE_M = range(5)


class Timing(NamedTuple):
    drive: Rollout
    cost_s: float  # for its delay, its effort and its risk
    risk_s: float


@compiled()
def best_timing(
    speed_mps: float,
    paces: tuple[Pace, ...],
    stop_m: float,
    gates: np.ndarray,
    blocks: Blocks,
) -> Timing:
    """The first of the paces is the calm one, in which the ego waits."""
    calm = _rolled(speed_mps, paces[0], stop_m, blocks)
    calm_s, row, step = risk_s(calm, blocks, np.inf)
    best = Timing(calm, calm_s + harshness_s(calm) + _letting_by_s(calm, blocks), calm_s)
    if best.cost_s < WORTH_A_SEARCH_S:
        return best
    hold_m, through_m, edge_m = stop_m, 0.0, 0.0
    if row >= 0:
        hold_m, through_m, edge_m = _where_to_wait_m(speed_mps, calm, gates, blocks, row, step)
        hold_m = min(hold_m, stop_m)
    waits = [(_rolled(speed_mps, paces[0], hold_m, blocks), 0.0)]
    eased_m = speed_mps**2 / (2 * DROPPING_BACK_MPS2)
    if eased_m < hold_m - 2 and (speed_mps > DROPS_BACK_FROM_MPS or hold_m < GATE_RUN_UP_M):
        waits.append((_rolled(speed_mps, paces[0], eased_m, blocks), DROPPING_BACK_S))
    stands = speed_mps < WAITS_BELOW_MPS
    step_s = SLOW_S_PER_STEP if speed_mps < SLOW_BELOW_MPS else WAITING_S_PER_STEP
    no_gap_s = STANDING_NO_GAP_S if stands else NO_GAP_S
    for waiting, extra_s in waits:  # to drop back is worse where no gap comes of it
        best = _better(best, waiting, no_gap_s + 3 * extra_s, blocks)
    edge_m = min(edge_m, blocks.near_m.min() - SHORT_OF_CLASH_M[0], stop_m) if row >= 0 else 0.0
    if stands and edge_m > max(hold_m, 0.0):
        edging = _rolled(speed_mps, paces[0], edge_m, blocks)
        best = _better(best, edging, no_gap_s - EDGING_OUT_S, blocks)
    for pace in paces:
        free = _rolled(speed_mps, pace, stop_m, blocks)
        best = _better(best, free, pace.manner.effort_s, blocks)
        free_mps = max(free.speeds_mps[-1], free.speeds_mps.mean(), 1.0)
        for waiting, extra_s in waits:
            for release in range(2, LONGEST_WAIT_STEPS, 2):
                drive = Rollout(waiting.ahead_m.copy(), waiting.speeds_mps.copy())
                roll_out(drive, release, pace, stop_m, blocks)
                delay_s = max(free.ahead_m[-1] - drive.ahead_m[-1], 0.0) / free_mps
                cost_s = delay_s + step_s * release + pace.manner.effort_s + extra_s
                # A drive that only puts the clash off until the forecasts end has solved nothing.
                is_through = drive.ahead_m[-1] > min(through_m, free.ahead_m[-1] - 5)
                if cost_s > best.cost_s or not is_through:
                    break
                best = _better(best, drive, cost_s, blocks)
    return best


@compiled()
def _rolled(speed_mps: float, pace: Pace, stop_m: float, blocks: Blocks) -> Rollout:
    drive = Rollout(np.zeros(FORECAST_STEPS + 1), np.full(FORECAST_STEPS + 1, speed_mps))
    roll_out(drive, 0, pace, stop_m, blocks)
    return drive


@compiled()
def _better(best: Timing, drive: Rollout, cost_s: float, blocks: Blocks) -> Timing:
    cost_s += harshness_s(drive) + _letting_by_s(drive, blocks)
    risked_s = risk_s(drive, blocks, best.cost_s - cost_s)[0]
    is_better = cost_s + risked_s < best.cost_s
    return Timing(drive, cost_s + risked_s, risked_s) if is_better else best


@compiled()
def _letting_by_s(drive: Rollout, blocks: Blocks) -> float:
    cars, last_id = 0, np.inf
    for row in np.flatnonzero(blocks.is_passing):
        if blocks.body_id[row] != last_id and (drive.ahead_m < blocks.follows_before_m[row]).any():
            cars, last_id = cars + 1, blocks.body_id[row]
    return cars * (SLOW_LETTING_BY_S if drive.speeds_mps[0] < SLOW_BELOW_MPS else LETTING_BY_S)


@compiled()
def _where_to_wait_m(
    speed_mps: float, calm: Rollout, gates: np.ndarray, blocks: Blocks, row: int, step: int
) -> tuple[float, float, float]:
    """For the first clash to pass. Then how far the ego must get, and how far it may edge out."""
    clash_m = max(calm.ahead_m[step], blocks.near_m[row, step])
    braking_m = speed_mps**2 / (2 * FIRM_BRAKING_MPS2)
    entry_m, (least_m, most_m) = blocks.near_m[row].min(), SHORT_OF_CLASH_M
    if entry_m < 0:  # it comes along the ego's own lane
        entry_m = blocks.near_m[row, step]
    for gate in gates:
        is_around = gate[HOLD_M] < clash_m + 1.0 and clash_m < gate[UNTIL_M]
        has_room_inside = entry_m - most_m > gate[INSIDE_M]
        if is_around and not has_room_inside and gate[EDGE_M] + OVERSHOOT_M > braking_m:
            return gate[HOLD_M], max(gate[THROUGH_M], clash_m), gate[EDGE_M]
    hold_m = min(max(entry_m - most_m, 1.6 * braking_m), entry_m - least_m)
    return hold_m, clash_m + PAST_CLASH_M, hold_m

"""Weighs a few courses, each with its best timing. Every cost is in seconds of waiting."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from data_collection.expert import detours
from data_collection.expert.conflicts import Blocks
from data_collection.expert.course import EASY, SHARP, Course, Steering, course_along
from data_collection.expert.detours import Detour, Placed
from data_collection.expert.gates import BESIDE_ROUTE_M, gates_on, held_before_light_m
from data_collection.expert.outlook import Outlook
from data_collection.expert.paces import paces_on
from data_collection.expert.route import Beside
from data_collection.expert.timing import Timing, best_timing

# What a course costs before it is timed.
SHARP_STEERING_S = 1.0
STAYING_OUT_S = 2.0  # in the lane that the ego is in, when that is not the route's
GIVING_UP_A_PASS_S = 7.0
SWERVING_S = 8.0
IN_A_SIRENS_WAY_S = 9.0
CHANGING_SIDES_S_PER_M = 0.4
PASSING_ON_THE_RIGHT_S = 0.1

DEAD_END_S = 20.0
HOLDING_UP_S = 15.0  # more, if it keeps an oncoming car standing
DEAD_END_COUNTS_WITHIN_M = 20.0  # one that is farther off may yet be seen to be passable
WORTH_EVADING_S = 3.0  # with less risk than this, no evasion is looked at
STAYS_OUT_FOR = (10.0, 2.0)  # metres, and seconds of driving more
HEAD_ON_COS = -0.5


class Way(NamedTuple):
    cost_s: float
    detours: list[Detour]
    steering: Steering = EASY
    is_evasion: bool = False


class Option(NamedTuple):
    cost_s: float
    detours: list[Detour]
    course: Course
    blocks: Blocks
    timing: Timing
    dead_end_m: float  # how far ahead it meets what will never make way


def best_option(outlook: Outlook) -> Option:
    first, *rest = sorted(_ways(outlook), key=lambda way: way.cost_s)
    best = _timed(first, outlook)
    for way in rest:
        if way.cost_s >= best.cost_s:
            break
        is_fine = best.timing.risk_s < WORTH_EVADING_S and best.dead_end_m == math.inf
        if not (way.is_evasion and is_fine):
            best = min(best, _timed(way, outlook), key=lambda option: option.cost_s)
    return best


def _ways(outlook: Outlook) -> Iterator[Way]:
    ego, line = outlook.ego, outlook.line
    nudges, groups = detours.obstacles(outlook.others, ego, line)
    passes = [
        sides for group in groups if (sides := detours.passes(group, ego, line, outlook.cruise_mps))
    ]
    has_siren = any(detours.is_siren(other, ego, line) for other in outlook.others)
    on_route_s, next_pass = IN_A_SIRENS_WAY_S * has_siren, passes[0] if passes else []
    later = [*(sides[0] for sides in passes[1:]), *nudges]
    round_it = [[side, *detours.lookouts(side, ego, line), *later] for side in next_pass]
    for planned in round_it or [nudges]:
        cost_s = on_route_s + (_side_cost_s(planned[0], ego) if len(next_pass) > 1 else 0.0)
        yield Way(cost_s, planned)
        yield Way(cost_s + SHARP_STEERING_S, planned, SHARP, is_evasion=True)
    if any(outlook.sticks_out_m * side.right_m > 0 for side in next_pass):
        yield Way(on_route_s + GIVING_UP_A_PASS_S, nudges, SHARP, is_evasion=True)
    stay_m = STAYS_OUT_FOR[0] + STAYS_OUT_FOR[1] * ego.body.speed_mps
    for stay in detours.lanes_beside(ego, line, detours.LOOKS_AHEAD_M if has_siren else stay_m):
        if has_siren:
            yield Way(_side_cost_s(stay, ego), [stay])
        elif ego.right_m * np.sign(stay.right_m) > BESIDE_ROUTE_M:
            yield Way(STAYING_OUT_S, [stay])
        else:
            yield Way(SWERVING_S, [stay], is_evasion=True)


def _side_cost_s(detour: Detour, ego: Placed) -> float:
    changing_s = CHANGING_SIDES_S_PER_M * abs(detour.right_m - ego.right_m)
    return changing_s + PASSING_ON_THE_RIGHT_S * (detour.right_m > 0)


def _timed(way: Way, outlook: Outlook) -> Option:
    ego = outlook.ego
    course = course_along(outlook.line, way.detours, ego, outlook.cruise_mps, way.steering)
    blocks = outlook.forecasts.blocks_on(course, ego.body)
    speed_mps, stop_m = max(ego.body.forward_mps, 0.0), outlook.stop_m
    dead_end_m, dead_end_s = _dead_end(way, blocks, outlook)
    for detour in way.detours:  # a pass that leads nowhere is not begun
        if detour.lane == Beside.ONCOMING and ego.along_m + dead_end_m < detour.end_m:
            stop_m = min(stop_m, max(detour.start_m - ego.along_m, 0.0))
    if stop_m < math.inf:
        stop_m = course.ahead_m(ego.along_m + stop_m)
    paces, gates = paces_on(course, blocks, outlook), gates_on(course, way.detours, outlook)
    timing = best_timing(speed_mps, paces, stop_m, gates, blocks)
    if (held_m := held_before_light_m(course, timing.drive, outlook)) < stop_m:
        timing = best_timing(speed_mps, paces, held_m, gates, blocks)
    cost_s = way.cost_s + timing.cost_s + dead_end_s
    return Option(cost_s, way.detours, course, blocks, timing, dead_end_m)


def _dead_end(way: Way, blocks: Blocks, outlook: Outlook) -> tuple[float, float]:
    """How far ahead it is, and what it costs."""
    borrows_lane = any(detour.lane == Beside.ONCOMING for detour in way.detours)
    found = [(math.inf, 0.0)]
    for row in np.flatnonzero(blocks.is_standing & (blocks.near_m[:, 0] < detours.LOOKS_AHEAD_M)):
        other, near_m = outlook.owners[blocks.future[row]], float(blocks.near_m[row, 0])
        is_head_on = other.cos < HEAD_ON_COS and other.body.kind == "vehicle"
        if is_head_on and outlook.sticks_out_m:  # it is waiting for the ego to get out of its way
            found.append((near_m, DEAD_END_S + HOLDING_UP_S))
        elif detours.blocks_for_good(other, outlook.line) or (is_head_on and borrows_lane):
            found.append((near_m, DEAD_END_S))
    near_m, cost_s = min(found)
    return near_m, cost_s * (near_m < DEAD_END_COUNTS_WITHIN_M)

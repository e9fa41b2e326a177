"""Where the expert waits. A gate is a stretch that it enters only if it can get through."""

import math

import numpy as np

from data_collection.expert.course import COURSE_POINTS, Course
from data_collection.expert.detours import OUT_OF_LANE_M, Detour
from data_collection.expert.outlook import Outlook
from data_collection.expert.route import Beside
from data_collection.expert.speed import CALM, Rollout
from data_collection.expert.timing import HOLD_M, UNTIL_M
from planner.plan import WAITING_DISTANCE_M, WAYPOINT_STEP_S, Signal

# A clash this far past a gate is still one to wait for before it.
MERGES_SETTLE_IN_M = 20.0
RETURNS_SETTLE_IN_M = 40.0
PULLS_OUT_IN_M = 15.0  # from beside the route, onto it
BESIDE_ROUTE_M = 1.2
EDGES_OUT_BY_M = 4.0  # any farther, and it would be in the way of cars that turn
LIGHT_OF_GATE_WITHIN_M = 10.0  # there it does not edge out, which would put it astride the line

# A light is run if it turns red while the car's tail is within these margins of its line.
BEFORE_LINE_M, PAST_LINE_M = 0.5, 1.5
LONGEST_ASTRIDE_S = 3.2  # a little more than a yellow


def gates_on(course: Course, planned: list[Detour], outlook: Outlook) -> np.ndarray:
    """Nearest first, with the columns that `timing` names."""
    ego, here_m, spans_m = outlook.ego, outlook.ego.along_m, []
    lights_m = [it.along_m for it in outlook.stop_lines if it.signal != Signal.STOP_SIGN]
    for start_m, end_m in outlook.line.crossings_m:
        line_m = min(
            (m for m in lights_m if abs(m - start_m) < LIGHT_OF_GATE_WITHIN_M), default=math.inf
        )
        edge_m = start_m + EDGES_OUT_BY_M * (line_m == math.inf)
        # A green light holds the crossing traffic, so the ego may wait in the junction itself.
        inside_m = line_m + ego.half_along_m + 2 * PAST_LINE_M
        spans_m.append((start_m, edge_m, end_m - MERGES_SETTLE_IN_M, end_m, inside_m))
    for detour in planned:
        if detour.has_no_start:
            hold_m, through_m, settles_m = detour.until_m, detour.end_m, RETURNS_SETTLE_IN_M
        elif detour.lane != Beside.NOTHING:
            has_begun = ego.right_m * np.sign(detour.right_m) > OUT_OF_LANE_M
            hold_m = detour.start_m if has_begun else max(detour.start_m, here_m)
            is_oncoming, settles_m = detour.lane == Beside.ONCOMING, MERGES_SETTLE_IN_M
            through_m = detour.end_m if is_oncoming else detour.start_m + detour.ramp_m
        else:
            continue
        spans_m.append((hold_m, hold_m, through_m, detour.end_m + settles_m, math.inf))
    if abs(ego.right_m) > BESIDE_ROUTE_M and not planned:
        through_m = here_m + PULLS_OUT_IN_M
        spans_m.append((here_m, here_m, through_m, through_m + RETURNS_SETTLE_IN_M, math.inf))
    near_m = [
        span for span in spans_m if span[UNTIL_M] > here_m and span[HOLD_M] < here_m + COURSE_POINTS
    ]
    return np.reshape([course.ahead_m(m) for span in sorted(near_m) for m in span], (-1, 5))


def held_before_light_m(course: Course, drive: Rollout, outlook: Outlook) -> float:
    """A car that is held up astride a light's line may run the red, so it waits before it."""
    if not outlook.stop_lines or outlook.stop_lines[0].signal == Signal.STOP_SIGN:
        return math.inf
    line_m, half_m = course.ahead_m(outlook.stop_lines[0].along_m), outlook.ego.half_along_m
    astride_m = line_m - half_m - BEFORE_LINE_M, line_m + half_m + PAST_LINE_M
    reached, cleared = np.searchsorted(drive.ahead_m, astride_m)
    can_wait = astride_m[0] > drive.speeds_mps[0] ** 2 / (2 * CALM.braking_mps2)
    if can_wait and (cleared - reached) * WAYPOINT_STEP_S > LONGEST_ASTRIDE_S:
        return line_m - WAITING_DISTANCE_M[Signal.RED]
    return math.inf

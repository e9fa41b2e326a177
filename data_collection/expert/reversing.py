"""Backs out of a tight spot. Whether it is already doing so is told by the car's own speed."""

import math

import numpy as np

from data_collection.expert.course import Course
from data_collection.expert.detours import Placed, offsets_along
from data_collection.expert.options import Option
from data_collection.expert.outlook import Outlook
from data_collection.expert.route import Beside, RouteLine
from data_collection.expert.snapshot import MOVING_MPS
from data_collection.expert.speed import CALM
from pilot_core.frames import EGO_HALF_WHEELBASE_M, Pose, wrap_angle
from planner.plan import PATH_POINTS, WAYPOINT_STEP_S, WAYPOINTS

REVERSING_MPS = 2.5
REVERSING_MPS2 = 1.5
ROLLS_BACK_FROM_MPS = 0.05

AT_DEAD_END_M = CALM.gap_m + 1.5
BACKS_OFF_TO_M = 7.0  # from a dead end, which leaves room to steer round
TOUCHES_STREAM_M = 0.3
CLEAR_OF_STREAM_M = 2.5
WAITS_FOR_STEPS = 5
ROOM_BEHIND_M = 0.7
WATCHES_BEHIND_STEPS = 20
# It starts for no less room than the first, and goes on until the second is left.
WORTH_BACKING_M = (1.0, 0.2)

TIGHTEST_BACK_PER_M = 0.25  # of the rear axle's path
STRAIGHTENS_IN_M = 2.0
AIMS_BACK_M = 3
STEEPEST_BACK_RAD = 0.45


def way_back(outlook: Outlook, best: Option) -> tuple[Course, np.ndarray] | None:
    """With its speeds, if the ego is at a dead end or in a stream's way, or is still backing."""
    ego, back_mps = outlook.ego, -outlook.ego.body.forward_mps
    worth_m = WORTH_BACKING_M[back_mps > ROLLS_BACK_FROM_MPS]
    if back_mps <= -ROLLS_BACK_FROM_MPS or (wanted_m := _wanted_m(ego, best)) <= worth_m:
        return None
    behind_m = ego.along_m - np.arange(PATH_POINTS + AIMS_BACK_M + 2.0)
    right_m = offsets_along(best.detours, behind_m)
    # Steering swings the nose, so with no room for that it goes straight back.
    for tightest_per_m in (TIGHTEST_BACK_PER_M, 0.0):
        course = _course_back(outlook.line, ego, right_m, tightest_per_m)
        near_m = outlook.forecasts.blocks_on(course, ego.body).near_m[:, :WATCHES_BEHIND_STEPS]
        room_m = min(wanted_m, near_m.min(initial=math.inf) - ROOM_BEHIND_M)
        if room_m > worth_m:
            return course, _speeds_back_mps(max(back_mps, 0.0), room_m)
    return None


def _wanted_m(ego: Placed, best: Option) -> float:
    """How far an ego that stands, or that rolls backwards, would like to back."""
    back_mps, is_blocked = -ego.body.forward_mps, best.dead_end_m < math.inf
    is_reversing, wanted_m = back_mps > ROLLS_BACK_FROM_MPS, [0.0]
    if (stream_m := _stream_m(best)) < (CLEAR_OF_STREAM_M if is_reversing else TOUCHES_STREAM_M):
        wanted_m.append(CLEAR_OF_STREAM_M - max(stream_m, 0.0))
    elif not is_blocked and back_mps <= MOVING_MPS:
        return 0.0
    if is_reversing or best.dead_end_m < AT_DEAD_END_M:
        wanted_m.append(BACKS_OFF_TO_M - best.dead_end_m)
    # A way round may just fit sooner, but only from the start of its ramp is there room to spare.
    for detour in best.detours:
        is_pass = detour.lane != Beside.NOTHING and not detour.has_no_start
        if is_pass and (is_blocked or ego.along_m < detour.start_m + detour.ramp_m):
            wanted_m.append(ego.along_m - detour.start_m)
    return max(wanted_m)


def _stream_m(best: Option) -> float:
    """How far ahead of an ego that must wait a stream crosses. False starts bring it nearer."""
    blocks, (ahead_m, _) = best.blocks, best.timing.drive
    if ahead_m[WAITS_FOR_STEPS] > 0:
        return math.inf
    crosses = ~blocks.same_way[np.arange(len(blocks.enters)), blocks.enters]
    is_heedless = ~blocks.is_standing & ~blocks.is_vulnerable & (blocks.yielding_mps == math.inf)
    counts = crosses & is_heedless & (blocks.likelihood == 1)
    return float(blocks.near_m[counts].min(initial=math.inf))


def _course_back(
    line: RouteLine, ego: Placed, right_m: np.ndarray, tightest_per_m: float
) -> Course:
    """Onto the route, shifted by `right_m` at each metre behind. Its yaws are those of travel."""
    pose, poses, along_m = ego.body.pose, [], []
    x_m, y_m = pose.to_parent((-EGO_HALF_WHEELBASE_M, 0.0)).tolist()
    yaw_rad, window = pose.yaw_rad, line.window(ego.along_m - len(right_m) - 5, ego.along_m + 5)
    for _ in range(PATH_POINTS + 1):
        centre_m = Pose(x_m, y_m, yaw_rad).to_parent((EGO_HALF_WHEELBASE_M, 0.0))
        at_m, off_m, line_rad = map(float, line.locate(np.array([x_m, y_m]), window))
        poses.append((*centre_m, yaw_rad + math.pi))
        along_m.append(at_m + EGO_HALF_WHEELBASE_M)
        off_m -= right_m[min(max(round(ego.along_m - at_m) + AIMS_BACK_M, 0), len(right_m) - 1)]
        wanted_rad = line_rad + max(-STEEPEST_BACK_RAD, min(STEEPEST_BACK_RAD, off_m / AIMS_BACK_M))
        turn_rad = wrap_angle(wanted_rad - yaw_rad) / STRAIGHTENS_IN_M
        turn_rad = max(-tightest_per_m, min(tightest_per_m, turn_rad))
        x_m -= math.cos(yaw_rad + turn_rad / 2)
        y_m -= math.sin(yaw_rad + turn_rad / 2)
        yaw_rad += turn_rad
    return Course(np.array(poses), np.array(along_m), np.zeros(len(poses)))


def _speeds_back_mps(speed_mps: float, room_m: float) -> np.ndarray:
    speeds_mps = np.zeros(WAYPOINTS)
    for step in range(WAYPOINTS):
        stopping_mps = math.sqrt(2 * REVERSING_MPS2 * max(room_m, 0.0))
        speed_mps = min(speed_mps + REVERSING_MPS2 * WAYPOINT_STEP_S, REVERSING_MPS, stopping_mps)
        speeds_mps[step], room_m = speed_mps, room_m - speed_mps * WAYPOINT_STEP_S
    return speeds_mps

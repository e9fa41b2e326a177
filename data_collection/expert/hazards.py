"""What limits the expert's progress along its route: bodies in the way, and bodies about to be."""

from typing import NamedTuple

import numpy as np

from data_collection.expert.route import RouteLine
from data_collection.expert.snapshot import Body

HORIZON_M = 45.0
FORECAST_TIMES_S = np.arange(0.0, 3.01, 0.25)
SIDE_MARGIN_M = {"vehicle": 0.35, "static": 0.15, "bicycle": 0.6, "walker": 0.9}
GAP_M = 3.0
DRIVEN_OVER_HALF_HEIGHT_M = 0.12
OTHER_LEVEL_M = 4.0
CROSSING_MARGIN_S = 1.0
MOVING_MPS = 0.3
MERGE_LOOKS_AHEAD_M, MERGE_WAITS_BEFORE_M, MERGE_DONE_AFTER_M = 25.0, 5.0, 14.0
MERGE_GAP_M, MERGE_TIME_S = 2.0, 3.0
_OUTLINE = np.array([(x, y) for x in (-1, -0.5, 0, 0.5, 1) for y in (-1, 0, 1)])


class Hazard(NamedTuple):
    """The ego's centre should stay within `room_m`, a limit that moves on at `speed_mps`."""

    room_m: float
    speed_mps: float = 0.0
    headway_s: float = 0.0


def forecast_outline_m(body: Body, times_s: np.ndarray) -> np.ndarray:
    """(times, points, 2) world points on a body that keeps its speed and, briefly, its turn."""
    turned_rad = np.clip(body.yaw_rate_radps * times_s, -1.2, 1.2)
    velocity = complex(*body.velocity_mps) * np.exp(1j * turned_rad)
    centres = complex(*body.pose[:2]) + (velocity * np.diff(times_s, prepend=0.0)).cumsum()
    outline = (_OUTLINE * body.half_size_m[:2]) @ (1, 1j)
    points = centres[:, None] + outline * np.exp(1j * (body.pose.yaw_rad + turned_rad))[:, None]
    return np.stack([points.real, points.imag], axis=-1)


def hazard_from(body: Body, ego: Body, line: RouteLine, progress_m: float) -> Hazard | None:
    if body.half_size_m[2] < DRIVEN_OVER_HALF_HEIGHT_M or abs(body.z_m - ego.z_m) > OTHER_LEVEL_M:
        return None
    # Away from junctions cars keep to their lanes, and a forecast would cut every bend.
    may_cross = body.speed_mps > MOVING_MPS and (body.kind != "vehicle" or body.at_junction)
    times_s = FORECAST_TIMES_S if may_cross else FORECAST_TIMES_S[:1]
    window = line.window(progress_m - 8.0, progress_m + HORIZON_M)
    reach_m = body.speed_mps * times_s[-1] + sum(body.half_size_m[:2]) + ego.half_size_m[1] + 1.5
    if ((line.points_m[window, :2] - body.pose[:2]) ** 2).sum(axis=1).min() > reach_m**2:
        return None
    along_m, right_m, yaw_rad = line.locate(forecast_outline_m(body, times_s), window)
    ahead_m, (half_length_m, half_width_m, _) = along_m - progress_m, ego.half_size_m
    in_corridor = np.abs(right_m) < half_width_m + SIDE_MARGIN_M[body.kind]
    in_corridor &= (ahead_m > -8.0) & (ahead_m < HORIZON_M)
    blocked_steps = np.flatnonzero(in_corridor.any(axis=1))
    if not len(blocked_steps):
        return None
    first = blocked_steps[0]
    entry_m = ahead_m[first][in_corridor[first]]
    if entry_m.min() < 0 or entry_m.max() < half_length_m:
        return None  # behind or beside the ego, where braking does not help
    route_yaw_rad = yaw_rad[first][in_corridor[first]].mean()
    along_mps = float(np.dot(body.velocity_mps, (np.cos(route_yaw_rad), np.sin(route_yaw_rad))))
    clearance_m = half_length_m + GAP_M
    if first == 0 and along_mps > -MOVING_MPS:
        return Hazard(float(entry_m.min()) - clearance_m, max(along_mps, 0.0), headway_s=0.7)
    nearest_m = float(ahead_m[in_corridor].min())
    if body.kind == "vehicle" and first > 0:
        ego_mps = max(ego.speed_mps, 0.1)
        clears_s = (ahead_m[in_corridor].max() + half_length_m) / ego_mps
        arrives_s = (nearest_m - clearance_m) / max(ego_mps, 4.0)
        passes_first = clears_s + CROSSING_MARGIN_S < times_s[first]
        if passes_first or arrives_s > times_s[blocked_steps[-1]] + CROSSING_MARGIN_S:
            return None
    return Hazard(nearest_m - clearance_m, headway_s=0.3)


def merge_hazard(
    others: list[Body], ego: Body, line: RouteLine, progress_m: float
) -> Hazard | None:
    """Hold back from a lane change while a car is alongside in the new lane, or catching up."""
    ahead_m = line.lane_changes_m - progress_m
    upcoming_m = ahead_m[(ahead_m > -1.0) & (ahead_m < MERGE_LOOKS_AHEAD_M)]
    if not len(upcoming_m):
        return None
    new_lane = line.pose_at(progress_m + upcoming_m[0] + MERGE_DONE_AFTER_M)
    ego_x_m, ego_y_m, _ = ego.pose.seen_from(new_lane)
    if abs(ego_y_m) < 2 * ego.half_size_m[1]:
        return None  # already in that lane's way, where stopping is no safer
    for body in others:
        x_m, y_m, yaw_rad = body.pose.seen_from(new_lane)
        if body.kind == "vehicle" and abs(y_m) < 2 * ego.half_size_m[1] and abs(yaw_rad) < 0.5:
            gap_m = ego.half_size_m[0] + body.half_size_m[0] + MERGE_GAP_M
            closing_m = max(body.speed_mps - ego.speed_mps, 0.0) * MERGE_TIME_S
            if -gap_m - closing_m < x_m - ego_x_m < gap_m:
                return Hazard(float(upcoming_m[0]) - MERGE_WAITS_BEFORE_M)
    return None

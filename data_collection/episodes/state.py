"""An episode as plain state: the objects that a rig could see, the lanes, and the next signal."""

import math
from typing import Any

import numpy as np

from data_collection.episodes.episode import Episode
from data_collection.episodes.lanes import WIDTH_M, YAW_RAD
from data_collection.episodes.rows import OTHER_LEVEL_M
from data_collection.expert.sight import EYE_HEIGHT_M, are_in_view
from data_collection.expert.signals import next_line
from data_collection.expert.snapshot import Body
from data_collection.recorder import BOXES_WITHIN_M
from pilot_core.angles import wrapped_rad
from pilot_core.compiling import compiled
from planner.plan import Signal
from planner.target_points import TargetTracker

STATE_BOXES = 32
BOX_COLUMNS = 10  # as in a `Dataset`
STATE_LANE_POINTS = 64
LANES_CENTRED_AHEAD_M = 15.0
ROUTE_AHEAD_M = 2.0 * np.arange(1, 21)


class StateReader:
    def __init__(self, episode: Episode, target_spacing_m: float) -> None:
        self._episode, self._progress_m, dense = episode, 0.0, episode.dense
        self._targets = TargetTracker(dense.points_m, dense.options, target_spacing_m)

    def read(self) -> dict[str, Any]:
        """Call it in every step. docs/episodes.md has the keys."""
        episode, pose, body = self._episode, self._episode.pose, self._episode.car.body
        line, floor_m = episode.reader.line, body.pose.z
        self._progress_m, _ = line.progress_m(pose, self._progress_m)
        ego = Body(body.id, "vehicle", pose, floor_m, body.half_size_m)
        stop = next_line(episode.reader.stop_lines(), ego, self._progress_m)
        lane_points = episode.grounds.lane_points_near(pose.x_m, pose.y_m)
        values = {
            "boxes": visible_boxes(episode.riders.bodies()),
            "lanes": _nearest_lanes(lane_points, *pose, floor_m),
            "route_m": pose.to_local(line.at(self._progress_m + ROUTE_AHEAD_M)),
            "target_points_m": self._targets.update(pose).points_m,
            "motion": episode.motion,
            "stop_line_m": [stop.along_m - self._progress_m if stop else 0.0],
            "speed_limit_mps": [episode.ego.speed_limit_mps],
        }
        arrays = {name: np.asarray(value, np.float32) for name, value in values.items()}
        return arrays | {"signal": np.int64(stop.signal if stop else Signal.NONE)}


@compiled(fastmath=True)
def visible_boxes(bodies: np.ndarray) -> np.ndarray:
    """From `Riders.bodies`: the nearest that the ego can see a part of, padded with zeros."""
    ego, boxes = bodies[0], np.zeros((STATE_BOXES, BOX_COLUMNS), np.float32)
    cos, sin = math.cos(ego.yaw_rad), math.sin(ego.yaw_rad)
    ranges_m = np.hypot(bodies["x_m"] - ego.x_m, bodies["y_m"] - ego.y_m)
    is_near = (ranges_m < BOXES_WITHIN_M) & (bodies["half_height_m"] > 0)
    is_near[0] = False
    near = np.flatnonzero(is_near)
    near = near[np.argsort(ranges_m[near])]
    solids = np.empty((len(near), 7))
    for row, body in enumerate(bodies[near]):
        solids[row, :4] = body.x_m, body.y_m, body.z_m + body.half_height_m, body.yaw_rad
        solids[row, 4:] = body.half_length_m, body.half_width_m, body.half_height_m
    in_view = are_in_view((ego.x_m, ego.y_m, ego.z_m + EYE_HEIGHT_M), ego.yaw_rad, solids)
    for count, body in enumerate(bodies[near[in_view][:STATE_BOXES]]):
        dx, dy, box = body.x_m - ego.x_m, body.y_m - ego.y_m, boxes[count]
        box[0], box[1] = dx * cos + dy * sin, dy * cos - dx * sin
        box[2] = body.z_m + body.half_height_m - ego.z_m
        box[3], box[4], box[5] = body.half_length_m, body.half_width_m, body.half_height_m
        box[6], box[9] = wrapped_rad(body.yaw_rad - ego.yaw_rad), body.kind
        box[7] = body.vx_mps * cos + body.vy_mps * sin
        box[8] = body.vy_mps * cos - body.vx_mps * sin
    return boxes


@compiled(fastmath=True)
def _nearest_lanes(
    points: np.ndarray, x_m: float, y_m: float, yaw_rad: float, floor_m: float
) -> np.ndarray:
    """x, y, yaw and width, padded with zeros."""
    cos, sin = math.cos(yaw_rad), math.sin(yaw_rad)
    dx, dy = points[:, 0] - x_m, points[:, 1] - y_m
    ahead_m, right_m = dx * cos + dy * sin, dy * cos - dx * sin
    apart_m = np.hypot(ahead_m - LANES_CENTRED_AHEAD_M, right_m)
    # A road may climb, but one that is high above the car, or far below, is another.
    level = np.flatnonzero(np.abs(points[:, 2] - floor_m) < OTHER_LEVEL_M + 0.1 * apart_m)
    lanes = np.zeros((STATE_LANE_POINTS, 4), np.float32)
    for row, index in enumerate(level[np.argsort(apart_m[level])][:STATE_LANE_POINTS]):
        lanes[row, 0], lanes[row, 1] = ahead_m[index], right_m[index]
        lanes[row, 2] = wrapped_rad(points[index, YAW_RAD] - yaw_rad)
        lanes[row, 3] = points[index, WIDTH_M]
    return lanes

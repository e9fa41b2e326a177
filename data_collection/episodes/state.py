"""An episode as plain state: the objects that a rig could see, the lanes, and the next signal."""

import math
from typing import Any

import numpy as np
from numba import njit

from data_collection.episodes.episode import Episode
from data_collection.episodes.lanes import WIDTH_M, YAW_RAD
from data_collection.episodes.rows import OTHER_LEVEL_M, Row, wrapped_rad
from data_collection.expert.signals import next_line
from data_collection.expert.snapshot import Body
from data_collection.recorder import BOXES_WITHIN_M
from planner.plan import Signal
from planner.target_points import TargetTracker

STATE_BOXES = 32
BOX_COLUMNS = 10  # as in a `Dataset`
STATE_LANE_POINTS = 64
LANES_CENTRED_AHEAD_M = 15.0
ROUTE_AHEAD_M = 2.0 * np.arange(1, 21)
EYE_HEIGHT_M = 2.3  # that of the shipped rig's LiDAR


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


@njit(cache=True, fastmath=True)
def visible_boxes(bodies: np.ndarray) -> np.ndarray:
    """From `Riders.bodies`: the nearest that the ego can see a part of, padded with zeros."""
    ego, boxes, count = bodies[0], np.zeros((STATE_BOXES, BOX_COLUMNS), np.float32), 0
    cos, sin = math.cos(ego.yaw_rad), math.sin(ego.yaw_rad)
    ranges_m = np.hypot(bodies["x_m"] - ego.x_m, bodies["y_m"] - ego.y_m)
    is_near = (ranges_m < BOXES_WITHIN_M) & (bodies["half_height_m"] > 0)
    is_near[0] = False
    near = np.flatnonzero(is_near)
    near = near[np.argsort(ranges_m[near])]
    for place in range(len(near)):
        body = bodies[near[place]]
        if count == STATE_BOXES or _is_hidden(ego, body, bodies, near[:place]):
            continue
        dx, dy, box = body.x_m - ego.x_m, body.y_m - ego.y_m, boxes[count]
        box[0], box[1] = dx * cos + dy * sin, dy * cos - dx * sin
        box[2] = body.z_m + body.half_height_m - ego.z_m
        box[3], box[4], box[5] = body.half_length_m, body.half_width_m, body.half_height_m
        box[6], box[9] = wrapped_rad(body.yaw_rad - ego.yaw_rad), body.kind
        box[7] = body.vx_mps * cos + body.vy_mps * sin
        box[8] = body.vy_mps * cos - body.vx_mps * sin
        count += 1
    return boxes


@njit(cache=True, fastmath=True)
def _is_hidden(ego: Row, body: Row, bodies: np.ndarray, nearer: np.ndarray) -> bool:
    """Whether nearer bodies cover all four corners of its top."""
    cos, sin = math.cos(body.yaw_rad), math.sin(body.yaw_rad)
    eye_m = (ego.x_m, ego.y_m, ego.z_m + EYE_HEIGHT_M)
    for along_m in (-body.half_length_m, body.half_length_m):
        for across_m in (-body.half_width_m, body.half_width_m):
            x_m = body.x_m + along_m * cos - across_m * sin
            y_m = body.y_m + along_m * sin + across_m * cos
            corner_m, is_covered = (x_m, y_m, body.z_m + 2 * body.half_height_m), False
            for other in nearer:
                is_covered = is_covered or _cuts(bodies[other], eye_m, corner_m)
            if not is_covered:
                return False
    return True


@njit(cache=True, fastmath=True)
def _cuts(box: Row, start_m: tuple[float, ...], end_m: tuple[float, ...]) -> bool:
    """Whether a line passes through a box: the shares of it inside each pair of faces overlap."""
    cos, sin = math.cos(box.yaw_rad), math.sin(box.yaw_rad)
    x_m, y_m = start_m[0] - box.x_m, start_m[1] - box.y_m
    dx, dy = end_m[0] - start_m[0], end_m[1] - start_m[1]
    enters, leaves = 0.0, 1.0
    for from_m, span_m, half_m in (
        (x_m * cos + y_m * sin, dx * cos + dy * sin, box.half_length_m),
        (y_m * cos - x_m * sin, dy * cos - dx * sin, box.half_width_m),
        (start_m[2] - box.z_m - box.half_height_m, end_m[2] - start_m[2], box.half_height_m),
    ):
        per_m = 1 / (span_m if abs(span_m) > 1e-6 else 1e-6)
        one, other = (-half_m - from_m) * per_m, (half_m - from_m) * per_m
        enters, leaves = max(enters, min(one, other)), min(leaves, max(one, other))
    return enters < leaves


@njit(cache=True, fastmath=True)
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

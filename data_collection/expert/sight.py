"""What the car's own sensors could know of the bodies around it."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from data_collection.expert.snapshot import Body, Snapshot
from pilot_core.compiling import compiled

# The shipped rig's reach. In its front camera, a car at that range is three pixels wide.
EYE_HEIGHT_M = 2.3
LIDAR_RANGE_M = 85.0
CAMERA_RANGE_M = 125.0
CAMERA_HALF_ANGLE_RAD = math.radians(35)

REMEMBERED_S = 3.0
# A car whose speed has kept within this for so long shows no sign of reacting to anything.
STEADY_WITHIN_MPS = 0.25
WATCHED_FOR_S = 1.5
ACCELERATION_OVER_S = 0.5
THROWN_MPS2 = 15.0  # no car speeds up so fast: a scenario has given it its speed

X_M, Y_M, Z_M, YAW_RAD, HALF_LENGTH_M, HALF_WIDTH_M, HALF_HEIGHT_M = range(7)  # a box's columns
Point = tuple[float, float, float]


class Seen(NamedTuple):
    """A body, and what a few seconds of watching it tell."""

    body: Body
    acceleration_mps2: float = 0.0
    is_steady: bool = True
    is_settled: bool = False  # it has not moved in all that is remembered of it


class Sighted(NamedTuple):
    seen: list[Seen]
    eye_m: Point
    screens: np.ndarray  # the boxes that stand still, and so may hide something for long


class _Track:
    def __init__(self, step_s: float) -> None:
        self.speeds_mps: deque[float] = deque(maxlen=round(WATCHED_FOR_S / step_s) + 1)
        self.seen_at_s = self.moved_at_s = -math.inf


class Sight:
    def __init__(self, step_s: float) -> None:
        self._step_s, self._time_s = step_s, 0.0
        self._tracks: dict[int, _Track] = {}

    def look(self, world: Snapshot) -> Sighted:
        """Call it once in every step. A body stays known for a while after it is hidden."""
        self._time_s += self._step_s
        ego, boxes = world.ego, boxes_of(world.others)
        eye_m = (*ego.pose[:2], ego.z_m - ego.half_size_m[2] + EYE_HEIGHT_M)
        in_view = are_in_view(eye_m, ego.pose.yaw_rad, boxes).tolist()
        tracks, seen = {}, []
        for body, is_in_view in zip(world.others, in_view, strict=True):
            track = self._tracks.get(body.id)
            if is_in_view:
                track = track or _Track(self._step_s)
                track.seen_at_s = self._time_s
            if track and self._time_s - track.seen_at_s < REMEMBERED_S:
                tracks[body.id] = track
                seen.append(self._watched(body, track))
        self._tracks = tracks
        stands = np.array([not body.is_moving for body in world.others], bool)
        return Sighted(seen, eye_m, boxes[stands])

    def _watched(self, body: Body, track: _Track) -> Seen:
        speeds_mps = track.speeds_mps
        if speeds_mps and body.speed_mps - speeds_mps[-1] > THROWN_MPS2 * self._step_s:
            speeds_mps.clear()
        speeds_mps.append(body.speed_mps)
        if not body.is_moving:
            return Seen(body, is_settled=self._time_s - track.moved_at_s > REMEMBERED_S)
        track.moved_at_s = self._time_s
        steps = min(round(ACCELERATION_OVER_S / self._step_s), len(speeds_mps) - 1)
        gained_mps = speeds_mps[-1] - speeds_mps[-1 - steps]
        is_steady = max(speeds_mps) - min(speeds_mps) < STEADY_WITHIN_MPS
        return Seen(body, gained_mps / (max(steps, 1) * self._step_s), is_steady)


def boxes_of(bodies: list[Body]) -> np.ndarray:
    rows = [(*b.pose[:2], b.z_m, b.pose.yaw_rad, *b.half_size_m) for b in bodies]
    return np.array(rows, float).reshape(-1, 7)


@compiled(fastmath=True)
def are_in_view(eye_m: Point, yaw_rad: float, boxes: np.ndarray) -> np.ndarray:
    """Whether the sensors reach a corner of each box's top."""
    found = np.zeros(len(boxes), np.bool_)
    for row, box in enumerate(boxes):
        dx, dy = box[X_M] - eye_m[0], box[Y_M] - eye_m[1]
        range_m, ahead_m = math.hypot(dx, dy), dx * math.cos(yaw_rad) + dy * math.sin(yaw_rad)
        is_ahead = ahead_m > range_m * math.cos(CAMERA_HALF_ANGLE_RAD)
        if range_m > (CAMERA_RANGE_M if is_ahead else LIDAR_RANGE_M):
            continue
        cos, sin = math.cos(box[YAW_RAD]), math.sin(box[YAW_RAD])
        for front, right in ((1, 1), (-1, -1), (1, -1), (-1, 1)):
            along_m, across_m = front * box[HALF_LENGTH_M], right * box[HALF_WIDTH_M]
            x_m = box[X_M] + along_m * cos - across_m * sin
            y_m = box[Y_M] + along_m * sin + across_m * cos
            if not is_hidden(eye_m, (x_m, y_m, box[Z_M] + box[HALF_HEIGHT_M]), boxes, row):
                found[row] = True
                break
    return found


@compiled(fastmath=True)
def is_hidden(eye_m: Point, point_m: Point, screens: np.ndarray, own_row: int) -> bool:
    dx, dy = point_m[0] - eye_m[0], point_m[1] - eye_m[1]
    length_m = math.hypot(dx, dy)
    for row in range(len(screens)):
        box = screens[row]
        aside_m2 = abs((box[X_M] - eye_m[0]) * dy - (box[Y_M] - eye_m[1]) * dx)
        is_near_line = aside_m2 < (box[HALF_LENGTH_M] + box[HALF_WIDTH_M]) * length_m
        if row != own_row and is_near_line and _cuts(box, eye_m, point_m):
            return True
    return False


@compiled(fastmath=True)
def _cuts(box: np.ndarray, start_m: Point, end_m: Point) -> bool:
    """Whether a line enters a box: the shares of it inside each pair of faces overlap.

    A box that holds the line's start does not count. It must be far larger than what it is around.
    """
    cos, sin = math.cos(box[YAW_RAD]), math.sin(box[YAW_RAD])
    x_m, y_m = start_m[0] - box[X_M], start_m[1] - box[Y_M]
    dx, dy = end_m[0] - start_m[0], end_m[1] - start_m[1]
    enters, leaves = 0.0, 1.0
    for from_m, span_m, half_m in (
        (x_m * cos + y_m * sin, dx * cos + dy * sin, box[HALF_LENGTH_M]),
        (y_m * cos - x_m * sin, dy * cos - dx * sin, box[HALF_WIDTH_M]),
        (start_m[2] - box[Z_M], end_m[2] - start_m[2], box[HALF_HEIGHT_M]),
    ):
        per_m = 1 / (span_m if abs(span_m) > 1e-6 else 1e-6)
        one, other = (-half_m - from_m) * per_m, (half_m - from_m) * per_m
        enters, leaves = max(enters, min(one, other)), min(leaves, max(one, other))
    return 0 < enters < leaves

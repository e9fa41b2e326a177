"""Poses and polylines on the ground.

World and ego frames are CARLA's: x forward, y to the right, metres. Positive yaw turns right.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

# The leaderboard's ego car, measured from its centre.
EGO_HALF_LENGTH_M = 2.45
EGO_HALF_WIDTH_M = 0.92
EGO_HALF_WHEELBASE_M = 1.43


class Pose(NamedTuple):
    """A local frame, given in its parent's coordinates."""

    x_m: float = 0.0
    y_m: float = 0.0
    yaw_rad: float = 0.0

    @property
    def position_m(self) -> np.ndarray:
        return np.array([self.x_m, self.y_m], float)

    @property
    def rotation(self) -> np.ndarray:
        cos, sin = math.cos(self.yaw_rad), math.sin(self.yaw_rad)
        return np.array([[cos, -sin], [sin, cos]])

    def to_parent(self, local_m: ArrayLike) -> np.ndarray:
        return np.asarray(np.asarray(local_m) @ self.rotation.T + self.position_m)

    def to_local(self, parent_m: ArrayLike) -> np.ndarray:
        return np.asarray((np.asarray(parent_m) - self.position_m) @ self.rotation)

    def seen_from(self, viewer: "Pose") -> "Pose":
        x_m, y_m = viewer.to_local(self.position_m).tolist()
        return Pose(x_m, y_m, wrap_angle(self.yaw_rad - viewer.yaw_rad))


def wrap_angle(angle_rad: float) -> float:
    return math.remainder(angle_rad, math.tau)


def box_corners_m(pose: Pose, half_length_m: float, half_width_m: float) -> np.ndarray:
    signs = np.array([(1, 1), (1, -1), (-1, -1), (-1, 1)])
    return pose.to_parent(signs * (half_length_m, half_width_m))


def arc_lengths_m(points_m: np.ndarray) -> np.ndarray:
    """The distance along a polyline to each of its points."""
    steps_m, lengths_m = points_m[1:] - points_m[:-1], np.zeros(max(len(points_m), 1))
    lengths_m[1:] = np.sqrt((steps_m * steps_m).sum(axis=1)).cumsum()
    return lengths_m


def interpolate(at: ArrayLike, knots: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Points between the rows of `points`, which lie at `knots`; clamped at both ends."""
    places = np.asarray(at)
    found = np.empty((*places.shape, points.shape[1]))  # `np.stack` takes longer than the rest
    for axis in range(points.shape[1]):
        found[..., axis] = np.interp(places, knots, points[:, axis])
    return found

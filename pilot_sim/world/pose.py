"""Poses in CARLA's convention: x forward, y right, z up, metres and degrees."""

import math
from dataclasses import dataclass

import numpy as np

Vector = tuple[float, float, float]


@dataclass(slots=True)
class Pose3d:
    x: float = 0.0
    y: float = 0.0
    z: float = 0.0
    pitch_deg: float = 0.0
    yaw_deg: float = 0.0
    roll_deg: float = 0.0

    def values(self) -> tuple[float, ...]:
        return self.x, self.y, self.z, self.pitch_deg, self.yaw_deg, self.roll_deg

    def matrix(self) -> np.ndarray:
        """The 4 x 4 matrix that takes this frame's points to its parent's."""
        pitch, yaw, roll = map(math.radians, (self.pitch_deg, self.yaw_deg, self.roll_deg))
        cp, sp = math.cos(pitch), math.sin(pitch)
        cy, sy = math.cos(yaw), math.sin(yaw)
        cr, sr = math.cos(roll), math.sin(roll)
        return np.array(
            [
                [cp * cy, cy * sp * sr - sy * cr, -cy * sp * cr - sy * sr, self.x],
                [cp * sy, sy * sp * sr + cy * cr, -sy * sp * cr + cy * sr, self.y],
                [sp, -cp * sr, cp * cr, self.z],
                [0.0, 0.0, 0.0, 1.0],
            ]
        )

    def compose(self, local: "Pose3d") -> "Pose3d":
        if not (self.pitch_deg or self.roll_deg):  # the usual case, which needs no matrices
            yaw_deg = math.remainder(self.yaw_deg + local.yaw_deg, 360.0)
            x, y = self.to_parent_xy(local.x, local.y)
            return Pose3d(x, y, self.z + local.z, local.pitch_deg, yaw_deg, local.roll_deg)
        (xx, _, _, x), (xy, _, _, y), (xz, yz, zz, z), _ = (self.matrix() @ local.matrix()).tolist()
        pitch = math.atan2(xz, math.hypot(xx, xy))
        return Pose3d(x, y, z, *map(math.degrees, (pitch, math.atan2(xy, xx), math.atan2(-yz, zz))))

    def to_parent_xy(self, forward_m: float, right_m: float) -> tuple[float, float]:
        cos, sin = self.heading()
        return self.x + cos * forward_m - sin * right_m, self.y + sin * forward_m + cos * right_m

    def to_local_xy(self, x: float, y: float) -> tuple[float, float]:
        cos, sin = self.heading()
        return (x - self.x) * cos + (y - self.y) * sin, (y - self.y) * cos - (x - self.x) * sin

    def heading(self) -> tuple[float, float]:
        yaw = math.radians(self.yaw_deg)
        return math.cos(yaw), math.sin(yaw)

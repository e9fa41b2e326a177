"""The sensors on the car, and how often their data is used."""

import math
from typing import Any

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from pilot_core.frames import Pose
from pilot_core.settings import Settings

SHIFTED_CAMERA = "rgb_augmented"
SensorSpec = dict[str, Any]
_UNROTATED = {"roll": 0.0, "pitch": 0.0, "yaw": 0.0}
MOTION_SENSORS: list[SensorSpec] = [
    {"type": "sensor.other.gnss", "id": "gnss", "x": 0.0, "y": 0.0, "z": 0.0},
    {"type": "sensor.other.imu", "id": "imu", "x": 0.0, "y": 0.0, "z": 0.0, **_UNROTATED},
    {"type": "sensor.speedometer", "id": "speedometer"},
]


class Mount(Settings):
    """A level sensor's place in the ego frame."""

    x_m: float
    y_m: float
    z_m: float
    yaw_deg: float

    @property
    def pose(self) -> Pose:
        return Pose(self.x_m, self.y_m, math.radians(self.yaw_deg))

    def spec(self, kind: str, sensor_id: str) -> SensorSpec:
        place = {"x": self.x_m, "y": self.y_m, "z": self.z_m, **_UNROTATED, "yaw": self.yaw_deg}
        return {"type": kind, "id": sensor_id, **place}


class Camera(Mount):
    id: str = Field(pattern=r"^rgb\w*$")  # also its folder in a dataset
    fov_deg: float = Field(gt=0, lt=180)


class Rig(Settings):
    cameras: tuple[Camera, ...]
    image_width_px: PositiveInt
    image_height_px: PositiveInt
    jpeg_quality: int = Field(ge=1, le=100)
    lidar: Mount | None
    target_spacing_m: PositiveFloat
    records_shifted_camera: bool = False  # a displaced copy of the first, as SimLingo trains with

    @model_validator(mode="after")
    def _ids_differ(self) -> "Rig":
        ids = [SHIFTED_CAMERA, *(camera.id for camera in self.cameras)]
        if len(set(ids)) < len(ids):
            raise ValueError(f"the cameras' ids must differ, and none may be {SHIFTED_CAMERA}")
        return self

    def specs(self) -> list[SensorSpec]:
        """The rig as the leaderboard's `sensors()` wants it."""
        lidars = [self.lidar.spec("sensor.lidar.ray_cast", "lidar")] if self.lidar else []
        return [*map(self.camera_spec, self.cameras), *lidars, *MOTION_SENSORS]

    def camera_spec(self, camera: Camera) -> SensorSpec:
        size = {"width": self.image_width_px, "height": self.image_height_px}
        return {**camera.spec("sensor.camera.rgb", camera.id), **size, "fov": camera.fov_deg}

    def focal_px(self, camera: Camera) -> float:
        return self.image_width_px / 2 / math.tan(math.radians(camera.fov_deg) / 2)

    def project(self, camera: Camera, points_m: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Pixels (u, v) of (N, 3) ego points, and which of them are in the picture."""
        size_px = np.array([self.image_width_px, self.image_height_px])
        depth_m, right_m = camera.pose.to_local(points_m[:, :2]).T
        plane = np.stack([right_m, camera.z_m - points_m[:, 2]], axis=1)
        pixels = size_px / 2 + self.focal_px(camera) * plane / np.maximum(depth_m, 1e-3)[:, None]
        return pixels, (depth_m > 0.1) & ((pixels >= 0) & (pixels < size_px)).all(axis=1)

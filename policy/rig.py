"""The sensors on the car, and where each of them looks."""

import math
from typing import Any

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from pilot_core.frames import Pose
from pilot_core.settings import Settings

SHIFTED_CAMERA = "rgb_augmented"
NEAREST_SEEN_M = 0.1  # in front of a camera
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


class PitchedMount(Mount):
    """Its own frame has x along its view, y to the right and z up."""

    pitch_deg: float = Field(default=0.0, ge=-90, le=90)  # positive looks up, as in CARLA

    def spec(self, kind: str, sensor_id: str) -> SensorSpec:
        return super().spec(kind, sensor_id) | {"pitch": self.pitch_deg}

    def to_ego(self, own_m: np.ndarray) -> np.ndarray:
        """(..., 3) points in its own frame, in the ego frame."""
        along_m, right_m, up_m = np.moveaxis(own_m, -1, 0)
        ahead_m, rise_m = _pitched(along_m, up_m, self.pitch_deg)
        ground_m = self.pose.to_parent(np.stack([ahead_m, right_m], -1))
        return np.concatenate([ground_m, self.z_m + rise_m[..., None]], -1)

    def from_ego(self, ego_m: np.ndarray) -> np.ndarray:
        """(N, 3) points in the ego frame, in its own."""
        ahead_m, right_m = self.pose.to_local(ego_m[:, :2]).T
        along_m, up_m = _pitched(ahead_m, ego_m[:, 2] - self.z_m, -self.pitch_deg)
        return np.column_stack([along_m, right_m, up_m])


def _pitched(x_m: np.ndarray, z_m: np.ndarray, pitch_deg: float) -> tuple[np.ndarray, np.ndarray]:
    cos, sin = math.cos(math.radians(pitch_deg)), math.sin(math.radians(pitch_deg))
    return cos * x_m - sin * z_m, sin * x_m + cos * z_m


class Camera(PitchedMount):
    id: str = Field(pattern=r"^rgb\w*$")  # also its folder in a dataset
    fov_deg: float = Field(gt=0, lt=180)  # from side to side
    width_px: PositiveInt | None = None  # the rig's, if it has none of its own
    height_px: PositiveInt | None = None


class Radar(PitchedMount):
    id: str = Field(pattern=r"^radar\w*$")
    horizontal_fov_deg: float = Field(gt=0, lt=180)
    vertical_fov_deg: float = Field(gt=0, lt=180)


class Rig(Settings):
    cameras: tuple[Camera, ...]
    image_width_px: PositiveInt
    image_height_px: PositiveInt
    jpeg_quality: int = Field(ge=1, le=100)
    lidar: Mount | None
    radars: tuple[Radar, ...] = ()
    target_spacing_m: PositiveFloat
    records_shifted_camera: bool = False  # a displaced copy of the first, as SimLingo trains with

    @model_validator(mode="after")
    def _ids_differ(self) -> "Rig":
        ids = [SHIFTED_CAMERA, *(c.id for c in self.cameras), *(r.id for r in self.radars)]
        if len(set(ids)) < len(ids):
            raise ValueError(f"the sensors' ids must differ, and none may be {SHIFTED_CAMERA}")
        return self

    def specs(self) -> list[SensorSpec]:
        """The rig as the leaderboard's `sensors()` wants it."""
        lidars = [self.lidar.spec("sensor.lidar.ray_cast", "lidar")] if self.lidar else []
        radars = [
            radar.spec("sensor.other.radar", radar.id)
            | {"horizontal_fov": radar.horizontal_fov_deg, "vertical_fov": radar.vertical_fov_deg}
            for radar in self.radars
        ]
        return [*map(self.camera_spec, self.cameras), *lidars, *radars, *MOTION_SENSORS]

    def camera_spec(self, camera: Camera) -> SensorSpec:
        width_px, height_px = self.size_px(camera)
        picture = {"width": width_px, "height": height_px, "fov": camera.fov_deg}
        return camera.spec("sensor.camera.rgb", camera.id) | picture

    def size_px(self, camera: Camera) -> tuple[int, int]:
        """Width and height."""
        return camera.width_px or self.image_width_px, camera.height_px or self.image_height_px

    def focal_px(self, camera: Camera) -> float:
        return self.size_px(camera)[0] / 2 / math.tan(math.radians(camera.fov_deg) / 2)

    def project(self, camera: Camera, points_m: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Pixels (u, v) of (N, 3) ego points, and which of them are in the picture."""
        size_px = np.array(self.size_px(camera))
        depth_m, right_m, up_m = camera.from_ego(points_m).T
        plane = np.stack([right_m, -up_m], axis=1)
        pixels = size_px / 2 + self.focal_px(camera) * plane / np.maximum(depth_m, 1e-3)[:, None]
        return pixels, (depth_m > NEAREST_SEEN_M) & ((pixels >= 0) & (pixels < size_px)).all(axis=1)

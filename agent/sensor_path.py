"""Raw leaderboard sensor data to `Observation`. Collecting and driving both go through here."""

import cmath
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from pilot_core.compiling import compiled
from pilot_core.frames import EGO_HALF_LENGTH_M, EGO_HALF_WIDTH_M, Pose
from pilot_core.gnss import GeoReference
from pilot_core.road_options import RoadOption
from planner.localisation import Motion, MotionTracker, PoseFilter, Readings
from planner.target_points import TargetTracker
from policy.observation import (
    LIDAR_RESOLUTION_M,
    RADAR_COLUMNS,
    Observation,
    camera_map,
    encode_jpeg,
)
from policy.rig import Mount, Radar, Rig

SensorData = dict[str, tuple[int, Any]]  # frame number and data, by sensor id
EGO_MARGIN_M = 0.15  # returns this near the car's box are from the car, such as its mirrors


@dataclass(frozen=True)
class DenseRoute:
    """The evaluator's plan, with a point about every metre."""

    points_m: np.ndarray  # (N, 3), world frame
    options: list[RoadOption]
    start: Pose
    geo_reference: GeoReference


class SensorPath:
    def __init__(self, rig: Rig, route: DenseRoute) -> None:
        self._rig, self._each_camera = rig, camera_map(rig)
        self._filter = PoseFilter(route.geo_reference, route.start)
        self._motion = MotionTracker()
        self._tracker = TargetTracker(route.points_m, route.options, rig.target_spacing_m)
        self._half_sweeps: deque[tuple[np.ndarray, Pose]] = deque(maxlen=2)

    def update(self, data: SensorData, time_s: float) -> None:
        """Call on every tick."""
        latitude_deg, longitude_deg, _ = data["gnss"][1].tolist()
        *_, yaw_rate_radps, compass_rad = data["imu"][1].tolist()
        speed_mps = float(data["speedometer"][1]["speed"])
        now = Readings(time_s, latitude_deg, longitude_deg, compass_rad, yaw_rate_radps, speed_mps)
        self.place(data, time_s, self._filter.update(now), self._motion.update(now))

    def place(self, data: SensorData, time_s: float, pose: Pose, motion: Motion) -> None:
        """In place of `update`, for a car that was put there and has no past to filter."""
        self.pose, self.motion = pose, motion
        self.targets = self._tracker.update(self.pose)
        if self._rig.lidar:
            self._half_sweeps.append((data["lidar"][1], self.pose))
        self._data, self._time_s = data, time_s

    def observe(self) -> Observation:
        """Call on the ticks that need pictures and points."""
        jpegs = self._each_camera(self.jpeg, [camera.id for camera in self._rig.cameras])
        mount = self._rig.lidar
        halves = [
            sweep_in_ego_frame(points, mount, then.seen_from(self.pose))
            for points, then in self._half_sweeps
            if mount
        ]
        lidar_m = np.concatenate(halves) if halves else np.zeros((0, 3))
        # In place, since each copy of a sweep takes longer than its arithmetic.
        lidar_m /= LIDAR_RESOLUTION_M
        np.rint(lidar_m, out=lidar_m)
        lidar_m *= LIDAR_RESOLUTION_M
        radar = radar_in_ego_frame(self._rig.radars, self._data)
        state = self.pose, self.motion, self.targets.points_m
        return Observation(self._time_s, tuple(jpegs), lidar_m, *state, radar)

    def jpeg(self, camera_id: str) -> bytes:
        bgr = cv2.cvtColor(self._data[camera_id][1], cv2.COLOR_BGRA2BGR)
        return encode_jpeg(bgr, self._rig.jpeg_quality)

    def frames(self) -> dict[str, int]:
        """The simulator frame of each sensor's latest data."""
        return {sensor_id: frame for sensor_id, (frame, _) in self._data.items()}


def radar_in_ego_frame(radars: Sequence[Radar], data: SensorData) -> np.ndarray:
    """`Observation.radar`. The evaluators reverse CARLA's columns, which their comment misnames."""
    rows = [np.zeros((0, RADAR_COLUMNS))]
    for number, radar in enumerate(radars):
        range_m, altitude_rad, azimuth_rad, receding_mps = data[radar.id][1].T
        level_m = range_m * np.cos(altitude_rad)
        own_m = level_m * np.cos(azimuth_rad), level_m * np.sin(azimuth_rad)
        points_m = radar.to_ego(np.column_stack([*own_m, range_m * np.sin(altitude_rad)]))
        rows.append(np.column_stack([points_m, receding_mps, np.full(len(points_m), number)]))
    return np.concatenate(rows, dtype=np.float32)


def sweep_in_ego_frame(points: np.ndarray, mount: Mount, ego_then: Pose) -> np.ndarray:
    """Move one tick's returns into today's ego frame, without those from the car's own body."""
    height_m = points.dtype.type(mount.z_m)
    return np.asarray(_moved(points, _as_complex(mount.pose), height_m, _as_complex(ego_then)))


def _as_complex(pose: Pose) -> tuple[complex, complex]:
    """Its place, and the factor that turns by its yaw."""
    return complex(pose.x_m, pose.y_m), cmath.rect(1.0, pose.yaw_rad)


@compiled(nogil=True)
def _moved(
    points: np.ndarray,
    mount: tuple[complex, complex],
    height_m: float,
    ego_then: tuple[complex, complex],
) -> np.ndarray:
    moved_m, kept = np.empty((len(points), 3)), 0
    for point in range(len(points)):
        then_m = mount[0] + mount[1] * complex(points[point, 0], points[point, 1])
        beyond_ends = abs(then_m.real) > EGO_HALF_LENGTH_M + EGO_MARGIN_M
        if beyond_ends or abs(then_m.imag) > EGO_HALF_WIDTH_M + EGO_MARGIN_M:
            now_m = ego_then[0] + ego_then[1] * then_m
            moved_m[kept, 0], moved_m[kept, 1] = now_m.real, now_m.imag
            moved_m[kept, 2] = points[point, 2] + height_m
            kept += 1
    return moved_m[:kept]

"""The spinning LiDARs: CARLA's intensity and drop-off model, and the semantic one."""

import math
import struct
from typing import NamedTuple

import numpy as np

from pilot_core.compiling import compiled
from pilot_sim.errors import SimulatorError
from pilot_sim.scene.mesh import Mesh
from pilot_sim.sensors.base import Moment, Sensor
from pilot_sim.sensors.ray_fan import cast_fan

MOST_LIDAR_RAYS = 2_000_000  # in one measurement, whose arrays are all held at once
# The layout of CARLA's SemanticLidarDetection.
SEMANTIC_POINT = np.dtype(
    [("point_m", "<f4", 3), ("incidence_cos", "<f4"), ("actor_id", "<u4"), ("tag", "<u4")]
)


class Sweep(NamedTuple):
    mesh: Mesh
    azimuths_rad: np.ndarray  # (columns,)
    reach_m: np.ndarray  # (channels, columns), horizontally
    distance_m: np.ndarray
    seen: np.ndarray  # each ray's triangle


class SpinningLidar(Sensor):
    def configure(self) -> None:
        super().configure()
        channels = int(self.number("channels", 1, 256))
        upper_deg, lower_deg = self.number("upper_fov", -89, 89), self.number("lower_fov", -89, 89)
        self._slopes = np.tan(np.radians(np.linspace(upper_deg, lower_deg, channels)))
        self.range_m = self.number("range", 0.1, 1000)
        rays_per_s = self.number("points_per_second", 1, 1e7)
        if rays_per_s * self.period_s > MOST_LIDAR_RAYS:
            raise SimulatorError(
                f"points_per_second x sensor_tick must be at most {MOST_LIDAR_RAYS}"
            )
        self._columns_per_s = rays_per_s / channels
        self._spin_radps = math.tau * self.number("rotation_frequency", 0.01, 200)

    def sweep(self, moment: Moment) -> Sweep:
        mesh = moment.scene.around(self.tick_pose)
        columns = max(round(self._columns_per_s * self.interval_s), 1)
        first_rad = self._spin_radps * (self.age_s - self.interval_s) % math.tau - math.pi
        step_rad = self._spin_radps * self.interval_s / columns
        lidar_from_world = np.linalg.inv(self.tick_pose.matrix())
        reach_m, seen = cast_fan(
            mesh.triangles_m,
            lidar_from_world,
            self._slopes,
            first_rad,
            step_rad,
            columns,
            self.range_m,
        )
        distance_m = reach_m * np.hypot(1, self._slopes.astype(np.float32))[:, None]
        return Sweep(mesh, first_rad + step_rad * np.arange(columns), reach_m, distance_m, seen)

    def rays(self, sweep: Sweep) -> np.ndarray:
        """(channels, columns, 3) in the sensor's frame, each one long horizontally."""
        azimuths_rad, slopes = np.meshgrid(sweep.azimuths_rad, self._slopes)
        return np.stack([np.cos(azimuths_rad), np.sin(azimuths_rad), slopes], axis=-1)

    def _points_m(self, sweep: Sweep, kept: np.ndarray, fourth: np.ndarray) -> np.ndarray:
        """Of the rays that are kept, each with its value in `fourth`."""
        turns = np.cos(sweep.azimuths_rad), np.sin(sweep.azimuths_rad)
        slopes = self._slopes.astype(np.float32)
        return np.asarray(_kept_points(kept, sweep.reach_m, *turns, slopes, fourth))

    def _payload(self, kept: np.ndarray, points: np.ndarray) -> list[bytes]:
        header = struct.pack("<fI", self._spin_radps * self.age_s % math.tau, len(self._slopes))
        return [header + kept.sum(axis=1, dtype="<u4").tobytes() + points.tobytes()]


class Lidar(SpinningLidar):
    stream_type = 11

    def configure(self) -> None:
        super().configure()
        self._attenuation_per_m = self.number("atmosphere_attenuation_rate", 0)
        self._drop_rate = self.number("dropoff_general_rate", 0, 1)
        self._safe_intensity = max(self.number("dropoff_intensity_limit", 0, 1), 1e-9)
        self._dark_drop_rate = self.number("dropoff_zero_intensity", 0, 1)
        self._noise_m = self.number("noise_stddev", 0, 100)

    def measure(self, moment: Moment) -> list[bytes]:
        return self._payload(*self._returns(moment))

    def read(self, moment: Moment) -> np.ndarray:
        return self._returns(moment)[1]

    def _returns(self, moment: Moment) -> tuple[np.ndarray, np.ndarray]:
        """Which rays came back, and each one's point and intensity."""
        sweep, rng = self.sweep(moment), self.noise_source()
        intensity = np.exp(-self._attenuation_per_m * sweep.distance_m)
        draws = rng.random(intensity.shape, dtype=np.float32)
        dropping = self._drop_rate, self._dark_drop_rate, self._safe_intensity
        kept = _come_back(sweep.distance_m, intensity, draws, self.range_m, *dropping)
        points = self._points_m(sweep, kept, intensity)
        if self._noise_m:
            stretch = rng.normal(0, self._noise_m, len(points)) / sweep.distance_m[kept]
            points[:, :3] *= 1 + stretch[:, None]
        return kept, points


class SemanticLidar(SpinningLidar):
    stream_type = 10

    def measure(self, moment: Moment) -> list[bytes]:
        sweep = self.sweep(moment)
        kept = sweep.distance_m < self.range_m
        index = np.flatnonzero(kept)
        seen, points = sweep.seen.take(index), np.empty(len(index), SEMANTIC_POINT)
        a, b, c = sweep.mesh.triangles_m[seen].transpose(1, 0, 2)
        normals = np.cross(b - a, c - a) @ self.tick_pose.matrix()[:3, :3]
        points["point_m"] = self._points_m(sweep, kept, sweep.distance_m)[:, :3]
        lengths = np.linalg.norm(normals, axis=1) * sweep.distance_m.take(index)
        points["incidence_cos"] = -(normals * points["point_m"]).sum(axis=1) / lengths
        points["actor_id"], points["tag"] = sweep.mesh.actor_ids[seen], sweep.mesh.tags[seen]
        return self._payload(kept, points)


@compiled(fastmath=True)
def _come_back(
    distance_m: np.ndarray,
    intensity: np.ndarray,
    draws: np.ndarray,
    range_m: float,
    drop_rate: float,
    dark_drop_rate: float,
    safe_intensity: float,
) -> np.ndarray:
    faint = dark_drop_rate * np.maximum(1 - intensity / safe_intensity, 0)
    return np.asarray((distance_m < range_m) & (draws < (1 - drop_rate) * (1 - faint)))


@compiled()
def _kept_points(
    kept: np.ndarray,
    reach_m: np.ndarray,
    cos: np.ndarray,
    sin: np.ndarray,
    slopes: np.ndarray,
    fourth: np.ndarray,
) -> np.ndarray:
    # Every ray is written, and the next overwrites it if it is dropped. A branch would be slower.
    points, count = np.empty((kept.sum() + 1, 4), np.float32), 0
    for channel in range(len(slopes)):
        for column in range(len(cos)):
            level_m = reach_m[channel, column]
            points[count, 0], points[count, 1] = level_m * cos[column], level_m * sin[column]
            points[count, 2], points[count, 3] = level_m * slopes[channel], fourth[channel, column]
            count += kept[channel, column]
    return points[:count]

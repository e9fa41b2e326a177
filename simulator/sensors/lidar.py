"""The spinning LiDAR, with CARLA's intensity and drop-off model."""

import math
import struct

import numpy as np

from simulator.sensors.base import Moment, Sensor
from simulator.sensors.ray_fan import cast_fan


class Lidar(Sensor):
    stream_type = 11

    def configure(self) -> None:
        channels = int(self.number("channels", 1, 256))
        upper_deg, lower_deg = self.number("upper_fov", -89, 89), self.number("lower_fov", -89, 89)
        self._slopes = np.tan(np.radians(np.linspace(upper_deg, lower_deg, channels)))
        self._range_m = self.number("range", 0.1, 1000)
        self._columns_per_s = self.number("points_per_second", 1, 1e7) / channels
        self._spin_radps = math.tau * self.number("rotation_frequency", 0.01, 200)
        self._attenuation_per_m = self.number("atmosphere_attenuation_rate", 0)
        self._drop_rate = self.number("dropoff_general_rate", 0, 1)
        self._safe_intensity = self.number("dropoff_intensity_limit", 1e-6, 1)
        self._dark_drop_rate = self.number("dropoff_zero_intensity", 0, 1)

    def measure(self, moment: Moment) -> list[bytes]:
        columns = max(round(self._columns_per_s * moment.dt_s), 1)
        sweep_rad = self._spin_radps * moment.dt_s
        first_rad, step_rad = (self.age_ticks - 1) * sweep_rad - math.pi, sweep_rad / columns
        reach_m = cast_fan(
            moment.scene.around(moment.pose).triangles_m,
            np.linalg.inv(moment.pose.matrix()),
            self._slopes,
            first_rad,
            step_rad,
            columns,
            self._range_m,
        )
        slopes = self._slopes.astype(np.float32)
        distance_m = reach_m * np.hypot(1, slopes)[:, None]
        intensity = np.exp(-self._attenuation_per_m * distance_m)
        faint = self._dark_drop_rate * np.maximum(1 - intensity / self._safe_intensity, 0)
        draws = self.noise_source().random(reach_m.shape, dtype=np.float32)
        kept = (distance_m < self._range_m) & (draws < (1 - self._drop_rate) * (1 - faint))
        index = np.flatnonzero(kept)
        channel, column = np.divmod(index, columns)
        azimuths = first_rad + step_rad * np.arange(columns)
        reach_m = reach_m.take(index)
        points = np.empty((len(index), 4), "<f4")
        points[:, 0] = reach_m * np.cos(azimuths).take(column)
        points[:, 1] = reach_m * np.sin(azimuths).take(column)
        points[:, 2] = reach_m * slopes.take(channel)
        points[:, 3] = intensity.take(index)
        header = struct.pack("<fI", self.age_ticks * sweep_rad % math.tau, len(slopes))
        return [header + kept.sum(axis=1, dtype="<u4").tobytes() + points.tobytes()]

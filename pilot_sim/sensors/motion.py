"""GNSS and IMU."""

import math

import msgpack
import numpy as np

from pilot_sim.sensors.base import Moment, Sensor
from pilot_sim.world.actors import GRAVITY_MPS2


class Gnss(Sensor):
    stream_type = 4

    def configure(self) -> None:
        super().configure()
        axes = ("lat", "lon", "alt")
        self._bias = np.array([self.number(f"noise_{axis}_bias") for axis in axes])
        self._stddev = np.array([self.number(f"noise_{axis}_stddev", 0) for axis in axes])

    def measure(self, moment: Moment) -> list[bytes]:
        return [msgpack.packb(self.read(moment).tolist())]

    def read(self, moment: Moment) -> np.ndarray:
        origin = moment.world.town.origin
        x_m, y_m, z_m = self.tick_pose.values()[:3]
        fix_deg = moment.release.project((origin.latitude, origin.longitude), x_m, y_m)
        error = self._bias + self._stddev * self.noise_source().standard_normal(3)
        return np.asarray(error + (*fix_deg, origin.altitude + z_m))


class Imu(Sensor):
    stream_type = 5

    def configure(self) -> None:
        super().configure()
        self._accel_stddev = [self.number(f"noise_accel_stddev_{axis}", 0) for axis in "xyz"]
        self._gyro_stddev = [self.number(f"noise_gyro_stddev_{axis}", 0) for axis in "xyz"]
        self._gyro_bias = [self.number(f"noise_gyro_bias_{axis}") for axis in "xyz"]

    def measure(self, moment: Moment) -> list[bytes]:
        values = self.read(moment).tolist()
        return [msgpack.packb([values[:3], values[3:6], values[6]])]

    def read(self, moment: Moment) -> np.ndarray:
        """The accelerometer, the gyroscope and the compass."""
        carrier, rng = self.parent or self, self.noise_source()
        imu_from_world = self.tick_pose.matrix()[:3, :3].T
        felt_mps2 = imu_from_world @ np.add(carrier.acceleration_mps2, (0, 0, GRAVITY_MPS2))
        turn_radps = imu_from_world[:, 2] * math.radians(carrier.yaw_rate_dps)
        noise = rng.standard_normal((2, 3))  # `normal` is slow to check arrays of its arguments
        accelerometer = (felt_mps2 + self._accel_stddev * noise[0]).tolist()
        gyroscope = (turn_radps + self._gyro_bias + self._gyro_stddev * noise[1]).tolist()
        compass_rad = math.radians(self.tick_pose.yaw_deg + 90.0) % math.tau
        return np.array([*accelerometer, *gyroscope, compass_rad])

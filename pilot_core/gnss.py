"""CARLA's two GNSS conventions. The leaderboard's plan always uses the Mercator one."""

import math
from dataclasses import dataclass

import numpy as np

EARTH_RADIUS_M = 6378137.0
TRANSVERSE_SCALE = 0.9996


def _stretched(latitude_rad: float) -> float:
    return math.asinh(math.tan(latitude_rad))


def _unstretched(mercator: float) -> float:
    return math.atan(math.sinh(mercator))


@dataclass(frozen=True)
class GeoReference:
    """Where on Earth a map's origin is."""

    latitude_rad: float
    longitude_rad: float

    @classmethod
    def from_plan_point(
        cls, latitude_deg: float, longitude_deg: float, x_m: float, y_m: float
    ) -> "GeoReference":
        """Recover the origin from one point that the plan gives in both forms."""
        origin_rad = latitude_rad = math.radians(latitude_deg)
        for _ in range(6):
            radius_m = EARTH_RADIUS_M * math.cos(origin_rad)
            origin_rad = _unstretched(_stretched(latitude_rad) + y_m / radius_m)
        return cls(origin_rad, math.radians(longitude_deg) - x_m / radius_m)

    @property
    def _radius_m(self) -> float:
        return EARTH_RADIUS_M * math.cos(self.latitude_rad)

    def plan_degrees(self, x_m: float, y_m: float) -> tuple[float, float]:
        latitude_rad = _unstretched(_stretched(self.latitude_rad) - y_m / self._radius_m)
        return math.degrees(latitude_rad), math.degrees(self.longitude_rad + x_m / self._radius_m)

    def mercator_m(self, latitude_deg: float, longitude_deg: float) -> np.ndarray:
        """A fix from CARLA 0.9.15, in world coordinates."""
        east = math.radians(longitude_deg) - self.longitude_rad
        north = _stretched(math.radians(latitude_deg)) - _stretched(self.latitude_rad)
        return np.array([self._radius_m * east, -self._radius_m * north])

    def transverse_m(self, latitude_deg: float, longitude_deg: float) -> np.ndarray:
        """A fix from CARLA 0.9.16, whose y is mirrored, in world coordinates."""
        latitude, east = (
            math.radians(latitude_deg),
            math.radians(longitude_deg) - self.longitude_rad,
        )
        x = math.atanh(math.cos(latitude) * math.sin(east))
        y = math.atan2(math.tan(latitude), math.cos(east)) - self.latitude_rad
        radius_m = TRANSVERSE_SCALE * EARTH_RADIUS_M
        return np.array([radius_m * x, radius_m * y])

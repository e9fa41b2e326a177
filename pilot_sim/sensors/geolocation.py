"""Where on Earth a point of the map is. Each CARLA release has its own projection."""

import math

EARTH_RADIUS_M = 6378137.0  # WGS 84's at the equator, as in CARLA
TRANSVERSE_SCALE = 0.9996  # UTM's, along the central meridian
Degrees = tuple[float, float]  # latitude and longitude


def mercator_deg(origin_deg: Degrees, x_m: float, y_m: float) -> Degrees:
    """CARLA 0.9.15's, in which y points south."""
    origin_rad = math.radians(origin_deg[0])
    radius_m = EARTH_RADIUS_M * math.cos(origin_rad)
    latitude_rad = math.atan(math.sinh(math.asinh(math.tan(origin_rad)) - y_m / radius_m))
    return math.degrees(latitude_rad), origin_deg[1] + math.degrees(x_m / radius_m)


def transverse_deg(origin_deg: Degrees, x_m: float, y_m: float) -> Degrees:
    """CARLA 0.9.16's, in which y points north."""
    radius_m = TRANSVERSE_SCALE * EARTH_RADIUS_M
    east, north_rad = x_m / radius_m, math.radians(origin_deg[0]) + y_m / radius_m
    latitude_rad = math.asin(math.sin(north_rad) / math.cosh(east))
    east_rad = math.atan2(math.sinh(east), math.cos(north_rad))
    return math.degrees(latitude_rad), origin_deg[1] + math.degrees(east_rad)

"""Colours rasterised pixels: sunlight, surface detail, haze and sky."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numba import njit

from simulator.scene.mesh import FACADE, GLOWING, GRAINY
from simulator.sensors.rasteriser import plane_of
from simulator.world.weather import Weather

GRAIN = np.random.default_rng(0).uniform(-1, 1, (64, 64)).astype(np.float32)
NIGHT_BRIGHTNESS = 0.3
STOREY_M, WINDOW_PITCH_M = 3.2, 2.6


class Lighting(NamedTuple):
    to_sun: np.ndarray
    direct: float
    ambient: float
    horizon_rgb: np.ndarray
    zenith_rgb: np.ndarray
    haze_per_m: float


@lru_cache(maxsize=1)
def lighting_for(weather: Weather) -> Lighting:
    altitude, azimuth = np.radians([weather.sun_altitude_deg, weather.sun_azimuth_deg])
    day = float(np.clip((weather.sun_altitude_deg + 8) / 25, 0, 1))
    overcast = float(np.clip(max(weather.cloudiness, weather.fog_density) / 100, 0, 1))
    level = np.cos(altitude) * np.array([np.cos(azimuth), np.sin(azimuth)])

    def sky(clear: tuple[int, int, int], cloudy: tuple[int, int, int]) -> np.ndarray:
        mixed = (1 - overcast) * np.array(clear) + overcast * np.array(cloudy)
        return np.asarray(mixed * (0.1 + 0.9 * day))

    return Lighting(
        to_sun=np.array([*level, np.sin(altitude)]),
        direct=0.5 * day * (1 - 0.75 * overcast),
        ambient=NIGHT_BRIGHTNESS + day * (0.32 + 0.15 * overcast),
        horizon_rgb=sky((200, 215, 232), (185, 187, 190)),
        zenith_rgb=sky((85, 140, 220), (150, 153, 160)),
        haze_per_m=0.002 + 0.0003 * max(weather.fog_density, 0.0),
    )


@njit(cache=True, fastmath=True, error_model="numpy")
def shade(
    seen: np.ndarray,
    inverse_depth: np.ndarray,
    triangles_m: np.ndarray,
    paint: np.ndarray,
    world_from_camera: np.ndarray,
    focal_px: float,
    light: Lighting,
) -> np.ndarray:
    """Return one little-endian BGRA word for each pixel."""
    height, width = seen.shape
    image = np.empty((height, width), np.uint32)
    m = world_from_camera
    horizon_r, horizon_g, horizon_b = light.horizon_rgb
    zenith_r, zenith_g, zenith_b = light.zenith_rgb
    current, material = -1, 0
    red = green = blue = nx = ny = nz = 0.0
    for v in range(height):
        up = (height / 2 - 0.5 - v) / focal_px
        for u in range(width):
            right = (u + 0.5 - width / 2) / focal_px
            dz = m[2, 0] + m[2, 1] * right + m[2, 2] * up
            index = seen[v, u]
            if index < 0:
                high = min(max(2.0 * dz, 0.0), 1.0)
                image[v, u] = _bgra(
                    horizon_r + (zenith_r - horizon_r) * high,
                    horizon_g + (zenith_g - horizon_g) * high,
                    horizon_b + (zenith_b - horizon_b) * high,
                )
                continue
            if index != current:
                current, material = index, paint[index, 3]
                nx, ny, nz = _unit_normal(triangles_m, index)
                sun = nx * light.to_sun[0] + ny * light.to_sun[1] + nz * light.to_sun[2]
                lit = light.ambient * (1 + 0.1 * nz) + light.direct * max(sun, 0.0)
                lit = 1.0 if material == GLOWING else lit
                red, green, blue = (
                    lit * paint[index, 0],
                    lit * paint[index, 1],
                    lit * paint[index, 2],
                )
            depth_m, detail = 1.0 / inverse_depth[v, u], 1.0
            if material in (GRAINY, FACADE):
                x = m[0, 3] + depth_m * (m[0, 0] + m[0, 1] * right + m[0, 2] * up)
                y = m[1, 3] + depth_m * (m[1, 0] + m[1, 1] * right + m[1, 2] * up)
                if material == GRAINY:
                    fine = GRAIN[math.floor(x * 7) & 63, math.floor(y * 7) & 63]
                    patch = GRAIN[math.floor(y * 0.6) & 63, math.floor(x * 0.6) & 63]
                    detail += min(0.5 * inverse_depth[v, u], 0.07) * (fine + 0.5 * patch)
                elif abs(nz) < 0.5 and _in_window(x * ny - y * nx, m[2, 3] + depth_m * dz):
                    detail = 0.45
            clear = 1.0 / (1.0 + light.haze_per_m * depth_m)
            image[v, u] = _bgra(
                horizon_r + (red * detail - horizon_r) * clear,
                horizon_g + (green * detail - horizon_g) * clear,
                horizon_b + (blue * detail - horizon_b) * clear,
            )
    return image


@njit(cache=True, fastmath=True, inline="always")
def _bgra(red: float, green: float, blue: float) -> int:
    return 0xFF000000 | min(int(red), 255) << 16 | min(int(green), 255) << 8 | min(int(blue), 255)


@njit(cache=True, fastmath=True, inline="always")
def _in_window(along_m: float, z_m: float) -> bool:
    column, storey = along_m / WINDOW_PITCH_M, z_m / STOREY_M
    return column - math.floor(column) < 0.5 and 0.35 < storey - math.floor(storey) < 0.8


@njit(cache=True, fastmath=True, error_model="numpy", inline="always")
def _unit_normal(triangles_m: np.ndarray, index: int) -> tuple[float, float, float]:
    nx, ny, nz, _ = plane_of(triangles_m[index])
    length = math.sqrt(nx * nx + ny * ny + nz * nz) + 1e-20
    return nx / length, ny / length, nz / length

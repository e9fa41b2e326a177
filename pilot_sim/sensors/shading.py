"""Colours rasterised pixels: sunlight, textures, haze, sky and rain.

A row is shaded in runs of one triangle, in float32, so that the inner loops vectorise.
"""

import math

import numpy as np
from numba import njit

from pilot_sim.scene.textures import BLUR_LEVELS, SIDE, TEXELS_PER_M, UNIT_GAIN, Material
from pilot_sim.sensors.lighting import Lighting
from pilot_sim.sensors.rasteriser import plane_of
from pilot_sim.world.pose import Vector

# Plain numbers, for the compiled code.
CLOUD = int(Material.CLOUD)
PLAIN = int(Material.PLAIN)
GLOWING = int(Material.GLOWING)

GLOW_HAZE_SHARE = 0.35  # a lamp shows through fog better than a wall does
CLOUD_HEIGHT_TEXELS = 30.0  # higher clouds look smaller, and repeat more often
STREAK_SHARE = 0.05  # of the picture's height, so that rain looks alike at any size

# Whole repeats of a pattern. They keep its coordinates positive, where truncating rounds down.
TEXEL_OFFSET = 1024.0 * SIDE
f32 = np.float32


@njit(cache=True, fastmath=True, error_model="numpy")
def shade(
    seen: np.ndarray,
    inverse_depth: np.ndarray,
    triangles_m: np.ndarray,
    paint: np.ndarray,
    world_from_camera: np.ndarray,
    focal_px: float,
    light: Lighting,
    atlas: np.ndarray,
) -> np.ndarray:
    """Return one little-endian BGRA word for each pixel."""
    height, width = seen.shape
    image, gains = np.empty((height, width), np.uint32), np.empty(width, np.float32)
    m = world_from_camera
    step = (m[0, 1] / focal_px, m[1, 1] / focal_px, m[2, 1] / focal_px)
    horizon = (f32(light.horizon_rgb[0]), f32(light.horizon_rgb[1]), f32(light.horizon_rgb[2]))
    surfaces, is_known = np.empty((len(paint), 6), np.float32), np.zeros(len(paint), np.bool_)
    for v in range(height):
        up, last = (height / 2 - 0.5 - v) / focal_px, 0
        while last < width:
            first, index = last, seen[v, last]
            while last < width and seen[v, last] == index:
                last += 1
            right = (first + 0.5 - width / 2) / focal_px
            ray = (
                m[0, 0] + m[0, 1] * right + m[0, 2] * up,
                m[1, 0] + m[1, 1] * right + m[1, 2] * up,
                m[2, 0] + m[2, 1] * right + m[2, 2] * up,
            )
            pixels, nearness = image[v, first:last], inverse_depth[v, first:last]
            if index < 0:
                _sky(pixels, gains, ray, step, light, atlas[CLOUD, 0])
                continue
            if not is_known[index]:
                _light(triangles_m[index], paint[index], light, surfaces[index])
                is_known[index] = True
            material, surface = paint[index, 3], surfaces[index]
            if material < PLAIN:
                _texture(gains, nearness, surface, ray, step, m, focal_px, atlas, material)
            else:
                gains[: last - first] = UNIT_GAIN
            haze = f32(light.haze_per_m * (GLOW_HAZE_SHARE if material == GLOWING else 1.0))
            red, green, blue, from_m = surface[0], surface[1], surface[2], f32(light.haze_from_m)
            for u in range(len(pixels)):
                fog = haze * max(f32(1) / nearness[u] - from_m, f32(0))
                clear = f32(1) / (f32(1) + fog * (f32(1) + f32(0.5) * fog))
                pixels[u] = _bgra(
                    horizon[0] + (red * gains[u] - horizon[0]) * clear,
                    horizon[1] + (green * gains[u] - horizon[1]) * clear,
                    horizon[2] + (blue * gains[u] - horizon[2]) * clear,
                )
    return image


@njit(cache=True, fastmath=True, error_model="numpy", inline="always")
def _light(triangle_m: np.ndarray, paint: np.ndarray, light: Lighting, out: np.ndarray) -> None:
    """Write a triangle's lit colour, for a gain of one, and its unit normal."""
    nx, ny, nz, _ = plane_of(triangle_m)
    length = math.sqrt(nx * nx + ny * ny + nz * nz) + 1e-20
    nx, ny, nz = nx / length, ny / length, nz / length
    sun = max(nx * light.to_sun[0] + ny * light.to_sun[1] + nz * light.to_sun[2], 0.0)
    for channel in range(3):
        lit = light.ambient * (1 + 0.1 * nz) + light.direct_rgb[channel] * sun
        lit *= light.wet_gain if nz > 0.9 else 1.0
        out[channel] = paint[channel] * (1.0 if paint[3] == GLOWING else lit) / UNIT_GAIN
    out[3], out[4], out[5] = nx, ny, nz


@njit(cache=True, fastmath=True, error_model="numpy", inline="always")
def _texture(
    gains: np.ndarray,
    nearness: np.ndarray,
    surface: np.ndarray,
    ray: Vector,
    step: Vector,
    world_from_camera: np.ndarray,
    focal_px: float,
    atlas: np.ndarray,
    material: int,
) -> None:
    """A pattern lies along the world's x and y on the ground, and along and up a wall."""
    nx, ny, nz, scale = surface[3], surface[4], surface[5], TEXELS_PER_M[material]
    middle = len(nearness) // 2
    slant = abs(_along(ray, nx, ny, nz) + middle * _along(step, nx, ny, nz)) + 1e-4
    footprint = scale / (nearness[middle] * focal_px * math.sqrt(slant))
    level = 0
    while level < BLUR_LEVELS - 1 and footprint > 1.4 * (1 << level):
        level += 1
    if abs(nz) > 0.6:
        ax, ay, by, bz = scale, 0.0, scale, 0.0
    else:
        ax, ay, by, bz = scale * ny, -scale * nx, 0.0, scale
    eye = (world_from_camera[0, 3], world_from_camera[1, 3], world_from_camera[2, 3])
    a_eye = f32(_along(eye, ax, ay, 0.0) % SIDE + TEXEL_OFFSET)
    b_eye = f32(_along(eye, 0.0, by, bz) % SIDE + TEXEL_OFFSET)
    a_ray, a_step = f32(_along(ray, ax, ay, 0.0)), f32(_along(step, ax, ay, 0.0))
    b_ray, b_step = f32(_along(ray, 0.0, by, bz)), f32(_along(step, 0.0, by, bz))
    texels = atlas[material, level]
    for u in range(len(nearness)):
        depth_m = f32(1) / nearness[u]
        a, b = a_ray + a_step * f32(u), b_ray + b_step * f32(u)
        gains[u] = _texel(texels, a_eye + depth_m * a, b_eye + depth_m * b)


@njit(cache=True, fastmath=True, error_model="numpy", inline="always")
def _sky(
    pixels: np.ndarray,
    gains: np.ndarray,
    ray: Vector,
    step: Vector,
    light: Lighting,
    clouds: np.ndarray,
) -> None:
    x0, y0, z0, dx, dy, dz = (
        f32(ray[0]),
        f32(ray[1]),
        f32(ray[2]),
        f32(step[0]),
        f32(step[1]),
        f32(step[2]),
    )
    for u in range(len(pixels)):
        x, y, z = x0 + dx * f32(u), y0 + dy * f32(u), z0 + dz * f32(u)
        reach = f32(CLOUD_HEIGHT_TEXELS) / (abs(z) + f32(0.15) * np.sqrt(x * x + y * y + z * z))
        gains[u] = _texel(clouds, f32(TEXEL_OFFSET) + x * reach, f32(TEXEL_OFFSET) + y * reach)
    low, high, grey, sun = (
        _f32(light.horizon_rgb),
        _f32(light.zenith_rgb),
        _f32(light.cloud_rgb),
        _f32(light.to_sun),
    )
    edge = f32(UNIT_GAIN * (3.6 - 3.4 * light.cloud_cover))
    per_height, glare = f32(1 / light.sky_clears_by), f32(light.glare)
    for u in range(len(pixels)):
        x, y, z = x0 + dx * f32(u), y0 + dy * f32(u), z0 + dz * f32(u)
        unit = f32(1) / np.sqrt(x * x + y * y + z * z)
        clear = min(max(z * unit * per_height, f32(0)), f32(1))
        cover = min(max((gains[u] - edge) * f32(1 / UNIT_GAIN), f32(0)), f32(1))
        off_sun = f32(1) - (x * sun[0] + y * sun[1] + z * sun[2]) * unit
        glow = glare / (f32(1) + f32(250) * off_sun)
        pixels[u] = _bgra(
            low[0] + (high[0] + (grey[0] - high[0]) * cover - low[0]) * clear + glow,
            low[1] + (high[1] + (grey[1] - high[1]) * cover - low[1]) * clear + glow,
            low[2] + (high[2] + (grey[2] - high[2]) * cover - low[2]) * clear + glow,
        )


@njit(cache=True, fastmath=True)
def draw_rain(image: np.ndarray, drops: np.ndarray, slant: float, grey: float) -> None:
    """Each drop is a column, a row and a length, from 0 to 1."""
    height, width = image.shape
    for column, row, length in drops:
        for down in range(int((0.3 + length) * STREAK_SHARE * height) + 1):
            v, u = int(row * height) + down, int(column * width + slant * down)
            if v < height and u < width:
                was = image[v, u]
                red, green, blue = was >> 16 & 255, was >> 8 & 255, was & 255
                image[v, u] = _bgra(
                    0.7 * red + 0.3 * grey, 0.7 * green + 0.3 * grey, 0.7 * blue + 0.3 * grey
                )


@njit(cache=True, fastmath=True, inline="always")
def _along(vector: Vector, x: float, y: float, z: float) -> float:
    return vector[0] * x + vector[1] * y + vector[2] * z


@njit(cache=True, inline="always")
def _f32(triple: np.ndarray) -> tuple[np.float32, np.float32, np.float32]:
    return f32(triple[0]), f32(triple[1]), f32(triple[2])


@njit(cache=True, fastmath=True, inline="always")
def _texel(texels: np.ndarray, a: np.float32, b: np.float32) -> np.float32:
    return f32(texels[np.uint32((np.int32(b) & (SIDE - 1)) * SIDE + (np.int32(a) & (SIDE - 1)))])


@njit(cache=True, fastmath=True, inline="always")
def _bgra(red: np.float32, green: np.float32, blue: np.float32) -> np.uint32:
    r, g, b = (
        np.int32(min(red, f32(255))),
        np.int32(min(green, f32(255))),
        np.int32(min(blue, f32(255))),
    )
    return np.uint32(0xFF000000 | r << 16 | g << 8 | b)

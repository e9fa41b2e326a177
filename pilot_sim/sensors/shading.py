"""Colours rasterised pixels: sunlight, textures, haze, sky and rain.

A row gets its red, green, blue and haze (`rgbh`) in runs of one triangle. Most runs are too short
to vectorise, so all that can wait is then done to the whole row, in float32.
"""

import math

import numpy as np

from pilot_core.compiling import compiled
from pilot_sim.scene.textures import BLUR_LEVELS, SIDE, TEXELS_PER_M, UNIT_GAIN, Material
from pilot_sim.sensors.lighting import Lighting
from pilot_sim.sensors.rasteriser import plane_of, unsigned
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


@compiled(fastmath=True, error_model="numpy")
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
    image, m = np.empty((height, width), np.uint32), world_from_camera
    gains, depths_m, rgbh = np.empty(width, f32), np.empty(width, f32), np.empty((4, width), f32)
    step = (m[0, 1] / focal_px, m[1, 1] / focal_px, m[2, 1] / focal_px)
    horizon, from_m = _f32(light.horizon_rgb), f32(light.haze_from_m)
    surfaces, is_known = np.empty((len(paint), 6), np.float32), np.zeros(len(paint), np.bool_)
    eye, texels = (m[0, 3], m[1, 3], m[2, 3]), atlas.reshape(-1)
    for v in range(height):
        up, last, indices = (height / 2 - 0.5 - v) / focal_px, 0, seen[v]
        for u in range(width):
            depths_m[u] = f32(1) / max(inverse_depth[v, u], f32(1e-9))
        while last < width:
            first, index = last, indices[last]
            while last < width and indices[unsigned(last)] == index:
                last += 1
            right, run = (first + 0.5 - width / 2) / focal_px, (first, last)
            ray = (
                m[0, 0] + m[0, 1] * right + m[0, 2] * up,
                m[1, 0] + m[1, 1] * right + m[1, 2] * up,
                m[2, 0] + m[2, 1] * right + m[2, 2] * up,
            )
            if index < 0:
                _sky(rgbh, gains, run, ray, step, light, texels)
                continue
            if not is_known[index]:
                _light(triangles_m[index], paint[index], light, surfaces[index])
                is_known[index] = True
            material = paint[index, 3]
            if material < PLAIN:
                normal = surfaces[index, 3], surfaces[index, 4], surfaces[index, 5]
                _texture(gains, depths_m, run, normal, ray, step, eye, focal_px, texels, material)
            haze = f32(light.haze_per_m * (GLOW_HAZE_SHARE if material == GLOWING else 1.0))
            red, green, blue = surfaces[index, 0], surfaces[index, 1], surfaces[index, 2]
            for u in range(unsigned(first), unsigned(last)):
                gain = gains[u] if material < PLAIN else f32(UNIT_GAIN)
                rgbh[0, u], rgbh[1, u], rgbh[2, u] = red * gain, green * gain, blue * gain
                rgbh[3, u] = haze
        for u in range(width):
            clear = clear_share(rgbh[3, u] * max(depths_m[u] - from_m, f32(0)))
            image[v, u] = _bgra(
                horizon[0] + (rgbh[0, u] - horizon[0]) * clear,
                horizon[1] + (rgbh[1, u] - horizon[1]) * clear,
                horizon[2] + (rgbh[2, u] - horizon[2]) * clear,
            )
    return image


@compiled(fastmath=True, error_model="numpy", inline="always")
def clear_share(fog: float) -> float:
    """Of a surface's light, through this much haze. It is near exp(-fog), and quicker."""
    return f32(1) / (f32(1) + fog * (f32(1) + f32(0.5) * fog))  # type: ignore[return-value]


@compiled(fastmath=True, error_model="numpy", inline="always")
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


@compiled(fastmath=True, error_model="numpy", inline="always")
def _texture(
    gains: np.ndarray,
    depths_m: np.ndarray,
    run: tuple[int, int],
    normal: Vector,
    ray: Vector,
    step: Vector,
    eye: Vector,
    focal_px: float,
    texels: np.ndarray,
    material: int,
) -> None:
    """A pattern lies along the world's x and y on the ground, and along and up a wall."""
    (first, last), (nx, ny, nz), scale = run, normal, TEXELS_PER_M[material]
    middle = (last - first) // 2
    slant = abs(_along(ray, nx, ny, nz) + middle * _along(step, nx, ny, nz)) + 1e-4
    footprint = scale * depths_m[first + middle] / (focal_px * math.sqrt(slant))
    level = 0
    while level < BLUR_LEVELS - 1 and footprint > 1.4 * (1 << level):
        level += 1
    if abs(nz) > 0.6:
        ax, ay, by, bz = scale, 0.0, scale, 0.0
    else:
        ax, ay, by, bz = scale * ny, -scale * nx, 0.0, scale
    a_eye, b_eye = _wrapped(_along(eye, ax, ay, 0.0)), _wrapped(_along(eye, 0.0, by, bz))
    a_ray, a_step = f32(_along(ray, ax, ay, 0.0)), f32(_along(step, ax, ay, 0.0))
    b_ray, b_step = f32(_along(ray, 0.0, by, bz)), f32(_along(step, 0.0, by, bz))
    pattern = material * BLUR_LEVELS + level
    for count in range(last - first):
        u, steps = unsigned(first + count), f32(np.int32(count))
        depth_m, a, b = depths_m[u], a_ray + a_step * steps, b_ray + b_step * steps
        gains[u] = _texel(texels, pattern, a_eye + depth_m * a, b_eye + depth_m * b)


@compiled(fastmath=True, inline="always")
def _wrapped(texel: float) -> np.float32:
    return f32(texel - SIDE * np.floor(texel / SIDE) + TEXEL_OFFSET)


@compiled(fastmath=True, error_model="numpy", inline="always")
def _sky(
    rgbh: np.ndarray,
    gains: np.ndarray,
    run: tuple[int, int],
    ray: Vector,
    step: Vector,
    light: Lighting,
    texels: np.ndarray,
) -> None:
    (first, last), (x0, y0, z0), (dx, dy, dz) = run, _f32(ray), _f32(step)
    for count in range(last - first):
        u, steps = unsigned(first + count), f32(np.int32(count))
        x, y, z = x0 + dx * steps, y0 + dy * steps, z0 + dz * steps
        reach = f32(CLOUD_HEIGHT_TEXELS) / (abs(z) + f32(0.15) * np.sqrt(x * x + y * y + z * z))
        gains[u] = _texel(
            texels,
            CLOUD * BLUR_LEVELS,
            f32(TEXEL_OFFSET) + x * reach,
            f32(TEXEL_OFFSET) + y * reach,
        )
    low, high, grey, sun = (
        _f32(light.horizon_rgb),
        _f32(light.zenith_rgb),
        _f32(light.cloud_rgb),
        _f32(light.to_sun),
    )
    edge = f32(UNIT_GAIN * (3.6 - 3.4 * light.cloud_cover))
    per_height, glare = f32(1 / light.sky_clears_by), f32(light.glare)
    for count in range(last - first):
        u, steps = unsigned(first + count), f32(np.int32(count))
        x, y, z = x0 + dx * steps, y0 + dy * steps, z0 + dz * steps
        unit = f32(1) / np.sqrt(x * x + y * y + z * z)
        clear = min(max(z * unit * per_height, f32(0)), f32(1))
        cover = min(max((gains[u] - edge) * f32(1 / UNIT_GAIN), f32(0)), f32(1))
        off_sun = f32(1) - (x * sun[0] + y * sun[1] + z * sun[2]) * unit
        glow = glare / (f32(1) + f32(250) * off_sun)
        rgbh[0, u] = low[0] + (high[0] + (grey[0] - high[0]) * cover - low[0]) * clear + glow
        rgbh[1, u] = low[1] + (high[1] + (grey[1] - high[1]) * cover - low[1]) * clear + glow
        rgbh[2, u] = low[2] + (high[2] + (grey[2] - high[2]) * cover - low[2]) * clear + glow
        rgbh[3, u] = 0


@compiled(fastmath=True)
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


@compiled(fastmath=True, inline="always")
def _along(vector: Vector, x: float, y: float, z: float) -> float:
    return vector[0] * x + vector[1] * y + vector[2] * z


@compiled(inline="always")
def _f32(triple: np.ndarray | Vector) -> tuple[np.float32, np.float32, np.float32]:
    return f32(triple[0]), f32(triple[1]), f32(triple[2])


@compiled(fastmath=True, inline="always")
def _texel(texels: np.ndarray, pattern: int, a: np.float32, b: np.float32) -> np.float32:
    row = pattern * SIDE + (np.int32(b) & (SIDE - 1))
    return f32(texels[np.uint32(row * SIDE + (np.int32(a) & (SIDE - 1)))])


@compiled(fastmath=True, inline="always")
def _bgra(red: np.float32, green: np.float32, blue: np.float32) -> np.uint32:
    r, g, b = (
        np.int32(min(red, f32(255))),
        np.int32(min(green, f32(255))),
        np.int32(min(blue, f32(255))),
    )
    return np.uint32(0xFF000000 | r << 16 | g << 8 | b)

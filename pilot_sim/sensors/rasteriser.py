"""A z-buffer rasteriser: which triangle each pixel of a pinhole camera sees, and how far."""

import math

import numpy as np

from pilot_core.compiling import compiled

NEAR_M = 0.05  # projecting divides by depth, so whatever is nearer is cut off
SEAM_PX = 1e-3  # neighbours overlap by this much, so that rounding opens no cracks
PLACE_ROUNDING_M = np.float32(0.01)  # of a place in a large town, as a float32

unsigned = np.uint64  # such an index cannot count from the end, which lets its loop vectorise
Level = tuple[float, float]  # a direction's x and y


@compiled(fastmath=True, inline="always")
def to_sensor(triangle: np.ndarray, sensor_from_world: np.ndarray, out: np.ndarray) -> None:
    for corner in range(3):
        x, y, z = triangle[corner, 0], triangle[corner, 1], triangle[corner, 2]
        for axis in range(3):
            row = sensor_from_world[axis]
            out[corner, axis] = row[0] * x + row[1] * y + row[2] * z + row[3]


@compiled(fastmath=True, inline="always")
def plane_of(p: np.ndarray) -> tuple[float, float, float, float]:
    """Normal n and offset n . p. The offset is negative when the face looks at the origin."""
    ux, uy, uz = p[1, 0] - p[0, 0], p[1, 1] - p[0, 1], p[1, 2] - p[0, 2]
    vx, vy, vz = p[2, 0] - p[0, 0], p[2, 1] - p[0, 1], p[2, 2] - p[0, 2]
    nx, ny, nz = uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx
    return nx, ny, nz, nx * p[0, 0] + ny * p[0, 1] + nz * p[0, 2]


@compiled(fastmath=True)
def in_view(
    triangles_m: np.ndarray, sensor_from_world: np.ndarray, left: Level, right: Level
) -> np.ndarray:
    """The triangles that face a sensor, and are not wholly behind either of two upright planes.

    The planes go through the sensor, and have these normals. Most triangles are dropped, in no
    pattern, so this has no branch.
    """
    m = sensor_from_world
    eye = (-m[0, 3] * m[0, :3] - m[1, 3] * m[1, :3] - m[2, 3] * m[2, :3]).astype(np.float32)
    ex, ey, ez = eye
    lx, ly, lz = (left[0] * m[0, :3] + left[1] * m[1, :3]).astype(np.float32)
    rx, ry, rz = (right[0] * m[0, :3] + right[1] * m[1, :3]).astype(np.float32)
    t, is_kept = triangles_m.reshape(-1), np.empty(len(triangles_m), np.bool_)
    for index in range(len(triangles_m)):
        at = 9 * index
        ax, ay, az = t[at] - ex, t[at + 1] - ey, t[at + 2] - ez
        bx, by, bz = t[at + 3] - ex, t[at + 4] - ey, t[at + 5] - ez
        cx, cy, cz = t[at + 6] - ex, t[at + 7] - ey, t[at + 8] - ez
        ux, uy, uz, vx, vy, vz = bx - ax, by - ay, bz - az, cx - ax, cy - ay, cz - az
        offset = ax * (uy * vz - uz * vy) + ay * (uz * vx - ux * vz) + az * (ux * vy - uy * vx)
        to_left = max(
            lx * ax + ly * ay + lz * az, lx * bx + ly * by + lz * bz, lx * cx + ly * cy + lz * cz
        )
        to_right = max(
            rx * ax + ry * ay + rz * az, rx * bx + ry * by + rz * bz, rx * cx + ry * cy + rz * cz
        )
        is_kept[index] = (offset < 0) & (min(to_left, to_right) > -PLACE_ROUNDING_M)
    kept, count = np.empty(len(is_kept) + 1, np.uint32), 0
    for index in range(len(is_kept)):
        kept[count] = index
        count += is_kept[index]
    return kept[:count]


@compiled(fastmath=True, error_model="numpy")
def rasterise(
    triangles_m: np.ndarray, camera_from_world: np.ndarray, width: int, height: int, focal_px: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return each pixel's triangle index (-1 for sky) and the inverse of its depth along x."""
    seen = np.full((height, width), -1, np.int32)
    inverse_depth = np.zeros((height, width), np.float32)
    p, screen = np.empty((3, 3)), np.empty((4, 2))
    centre_u, centre_v = width / 2 - 0.5, height / 2 - 0.5
    spread = width / 2 / focal_px
    for index in in_view(triangles_m, camera_from_world, (spread, 1.0), (spread, -1.0)):
        to_sensor(triangles_m[index], camera_from_world, p)
        if max(p[0, 0], p[1, 0], p[2, 0]) < NEAR_M:
            continue
        nx, ny, nz, offset = plane_of(p)
        if offset >= 0:
            continue
        corners = _project(p, focal_px, centre_u, centre_v, screen)
        left, right, top, bottom = screen[0, 0], screen[0, 0], screen[0, 1], screen[0, 1]
        for k in range(1, corners):
            left, right = min(left, screen[k, 0]), max(right, screen[k, 0])
            top, bottom = min(top, screen[k, 1]), max(bottom, screen[k, 1])
        if right < 0 or left > width - 1:
            continue
        # Inverse depth is linear in screen space.
        per_u, per_v = ny / (offset * focal_px), -nz / (offset * focal_px)
        at_origin = nx / offset - per_u * centre_u - per_v * centre_v
        for v in range(max(math.ceil(top), 0), min(math.floor(bottom), height - 1) + 1):
            first, last = _span(screen, corners, v, width)
            start, step = np.float32(at_origin + per_v * v + per_u * first), np.float32(per_u)
            for count in range(last - first):
                at = unsigned(v), unsigned(first + count)
                value, was = start + step * np.float32(np.int32(count)), inverse_depth[at]
                inverse_depth[at] = max(value, was)
                seen[at] = np.int32(index) if value > was else seen[at]
    return seen, inverse_depth


@compiled(fastmath=True, error_model="numpy", inline="always")
def _project(
    p: np.ndarray, focal_px: float, centre_u: float, centre_v: float, screen: np.ndarray
) -> int:
    """Clip a triangle at the near plane and write its three or four screen corners."""
    count = 0
    for a in range(3):
        b = (a + 1) % 3
        if p[a, 0] >= NEAR_M:
            screen[count, 0] = centre_u + focal_px * p[a, 1] / p[a, 0]
            screen[count, 1] = centre_v - focal_px * p[a, 2] / p[a, 0]
            count += 1
        if (p[a, 0] >= NEAR_M) != (p[b, 0] >= NEAR_M):
            t = (NEAR_M - p[a, 0]) / (p[b, 0] - p[a, 0])
            screen[count, 0] = centre_u + focal_px * (p[a, 1] + t * (p[b, 1] - p[a, 1])) / NEAR_M
            screen[count, 1] = centre_v - focal_px * (p[a, 2] + t * (p[b, 2] - p[a, 2])) / NEAR_M
            count += 1
    return count


@compiled(fastmath=True, error_model="numpy", inline="always")
def _span(screen: np.ndarray, corners: int, v: int, width: int) -> tuple[int, int]:
    """The half-open range of columns that a convex polygon covers in one row."""
    low, high = float(width), -1.0
    for a in range(corners):
        b = a + 1 if a + 1 < corners else 0
        va, vb = screen[a, 1], screen[b, 1]
        if (va <= v) != (vb <= v):
            u = screen[a, 0] + (v - va) * (screen[b, 0] - screen[a, 0]) / (vb - va)
            low, high = min(low, u), max(high, u)
    return max(math.ceil(low - SEAM_PX), 0), min(math.floor(high + SEAM_PX) + 1, width)

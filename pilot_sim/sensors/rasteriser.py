"""A z-buffer rasteriser: which triangle each pixel of a pinhole camera sees, and how far."""

import math

import numpy as np
from numba import njit

NEAR_M = 0.05  # projecting divides by depth, so whatever is nearer is cut off
SEAM_PX = 1e-3  # neighbours overlap by this much, so that rounding opens no cracks


@njit(cache=True, fastmath=True, inline="always")
def to_sensor(triangle: np.ndarray, sensor_from_world: np.ndarray, out: np.ndarray) -> None:
    for corner in range(3):
        x, y, z = triangle[corner, 0], triangle[corner, 1], triangle[corner, 2]
        for axis in range(3):
            row = sensor_from_world[axis]
            out[corner, axis] = row[0] * x + row[1] * y + row[2] * z + row[3]


@njit(cache=True, fastmath=True, inline="always")
def plane_of(p: np.ndarray) -> tuple[float, float, float, float]:
    """Normal n and offset n . p. The offset is negative when the face looks at the origin."""
    ux, uy, uz = p[1, 0] - p[0, 0], p[1, 1] - p[0, 1], p[1, 2] - p[0, 2]
    vx, vy, vz = p[2, 0] - p[0, 0], p[2, 1] - p[0, 1], p[2, 2] - p[0, 2]
    nx, ny, nz = uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx
    return nx, ny, nz, nx * p[0, 0] + ny * p[0, 1] + nz * p[0, 2]


@njit(cache=True, fastmath=True, inline="always")
def all_behind(p: np.ndarray, nx: float, ny: float) -> bool:
    """Is a triangle wholly behind the upright plane through the sensor that has this normal?"""
    ahead: float = max(
        nx * p[0, 0] + ny * p[0, 1], nx * p[1, 0] + ny * p[1, 1], nx * p[2, 0] + ny * p[2, 1]
    )
    return ahead < 0


@njit(cache=True, fastmath=True, error_model="numpy")
def rasterise(
    triangles_m: np.ndarray, camera_from_world: np.ndarray, width: int, height: int, focal_px: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return each pixel's triangle index (-1 for sky) and the inverse of its depth along x."""
    seen = np.full((height, width), -1, np.int32)
    inverse_depth = np.zeros((height, width), np.float32)
    p, screen = np.empty((3, 3)), np.empty((4, 2))
    centre_u, centre_v = width / 2 - 0.5, height / 2 - 0.5
    spread = width / 2 / focal_px
    for index in range(len(triangles_m)):
        to_sensor(triangles_m[index], camera_from_world, p)
        if all_behind(p, spread, 1.0) or all_behind(p, spread, -1.0):
            continue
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
            row_depth, row_seen = inverse_depth[v, first:last], seen[v, first:last]
            start, step = np.float32(at_origin + per_v * v + per_u * first), np.float32(per_u)
            for u in range(len(row_depth)):
                value = start + step * np.float32(u)
                if value > row_depth[u]:
                    row_depth[u], row_seen[u] = value, index
    return seen, inverse_depth


@njit(cache=True, fastmath=True, error_model="numpy", inline="always")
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


@njit(cache=True, fastmath=True, error_model="numpy", inline="always")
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

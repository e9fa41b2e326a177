"""Exact ray casting for a spinning LiDAR.

Its rays form a grid in azimuth and elevation, so each triangle is tested against only the
rays in its own angular bounds, and no acceleration structure is rebuilt when actors move.
"""

import math

import numpy as np

from pilot_core.compiling import compiled
from pilot_sim.sensors.rasteriser import in_view, plane_of, to_sensor, unsigned

TURN_RAD = 2 * math.pi
ROUGH_BY_RAD = 2e-4  # twice the most by which `_rough_atan2` is out
f32 = np.float32
Normal = tuple[np.float32, np.float32, np.float32]
Edges = tuple[Normal, Normal, Normal]


@compiled(fastmath=True, error_model="numpy")
def cast_fan(
    triangles_m: np.ndarray,
    lidar_from_world: np.ndarray,
    slopes: np.ndarray,
    first_azimuth_rad: float,
    azimuth_step_rad: float,
    columns: int,
    range_m: float,
) -> tuple[np.ndarray, np.ndarray]:
    """By (channel, column): horizontal distance to the first hit, or `range_m`, and its triangle.

    `slopes` holds the tangent of each channel's elevation.
    """
    reach_m = np.full((len(slopes), columns), range_m, np.float32)
    seen = np.full((len(slopes), columns), -1, np.int32)
    azimuths = first_azimuth_rad + azimuth_step_rad * np.arange(columns)
    cos, sin = np.cos(azimuths).astype(f32), np.sin(azimuths).astype(f32)
    p = np.empty((3, 3))
    middle_rad = (azimuths[0] + azimuths[-1]) / 2
    is_narrow, ascending = azimuths[-1] - azimuths[0] < math.pi, np.argsort(slopes)
    middle = (math.cos(middle_rad) * is_narrow, math.sin(middle_rad) * is_narrow)
    sorted_slopes = slopes[ascending]
    for index in in_view(triangles_m, lidar_from_world, middle, middle):
        to_sensor(triangles_m[index], lidar_from_world, p)
        nx, ny, nz, offset = plane_of(p)
        if offset >= 0:
            continue
        nearest_m, farthest_m = _horizontal_bounds(p)
        if nearest_m > range_m:
            continue
        low_z, high_z = min(p[0, 2], p[1, 2], p[2, 2]), max(p[0, 2], p[1, 2], p[2, 2])
        low_slope = low_z / (max(nearest_m, 1e-6) if low_z < 0 else farthest_m)
        high_slope = high_z / (max(nearest_m, 1e-6) if high_z > 0 else farthest_m)
        lowest = highest = _count_below(sorted_slopes, low_slope)
        while highest < len(slopes) and sorted_slopes[highest] <= high_slope:
            highest += 1
        if lowest == highest:
            continue
        start_rad, width_rad = (0.0, TURN_RAD) if nearest_m < 1e-6 else _azimuth_bounds(p)
        edges = edge_planes(p)
        start_rad -= first_azimuth_rad
        start_rad -= TURN_RAD * math.ceil(start_rad / TURN_RAD)
        while start_rad < azimuth_step_rad * columns:
            first = max(math.ceil(start_rad / azimuth_step_rad), 0)
            last = min(math.floor((start_rad + width_rad) / azimuth_step_rad) + 1, columns)
            start_rad += TURN_RAD
            if first >= last:
                continue
            for rank in range(lowest, highest):
                channel, z = unsigned(ascending[rank]), f32(sorted_slopes[rank])
                for column in range(unsigned(first), unsigned(last)):
                    x, y, was_m = cos[column], sin[column], reach_m[channel, column]
                    hit_m = f32(offset) / (f32(nx) * x + f32(ny) * y + f32(nz) * z)
                    is_hit = passes_through(edges, x, y, z) & (hit_m < was_m) & (hit_m > 0)
                    reach_m[channel, column] = hit_m if is_hit else was_m
                    seen[channel, column] = np.int32(index) if is_hit else seen[channel, column]
    return reach_m, seen


@compiled(fastmath=True, inline="always")
def _count_below(values: np.ndarray, limit: float) -> int:
    """Faster than a search, whose branches cannot be predicted."""
    count = 0
    for index in range(len(values)):
        count += values[index] < limit
    return count


@compiled(fastmath=True, inline="always")
def edge_planes(p: np.ndarray) -> Edges:
    """The normals of the three planes through the origin and an edge of a triangle."""
    return _cross(p, 0, 1), _cross(p, 1, 2), _cross(p, 2, 0)


@compiled(fastmath=True, inline="always")
def _cross(p: np.ndarray, a: int, b: int) -> Normal:
    return (
        f32(p[a, 1] * p[b, 2] - p[a, 2] * p[b, 1]),
        f32(p[a, 2] * p[b, 0] - p[a, 0] * p[b, 2]),
        f32(p[a, 0] * p[b, 1] - p[a, 1] * p[b, 0]),
    )


@compiled(fastmath=True, inline="always")
def passes_through(edges: Edges, x: float, y: float, z: float | np.float32) -> bool:
    a, b, c = edges
    outside = max(
        a[0] * x + a[1] * y + a[2] * z,
        b[0] * x + b[1] * y + b[2] * z,
        c[0] * x + c[1] * y + c[2] * z,
    )
    return bool(outside <= 0)


@compiled(fastmath=True, error_model="numpy", inline="always")
def _horizontal_bounds(p: np.ndarray) -> tuple[float, float]:
    """Least and greatest distance of a triangle from the spin axis."""
    nearest, farthest, clockwise, anticlockwise = 1e30, 0.0, 0, 0
    for a in range(3):
        b = (a + 1) % 3
        x, y, dx, dy = p[a, 0], p[a, 1], p[b, 0] - p[a, 0], p[b, 1] - p[a, 1]
        t = min(max(-(x * dx + y * dy) / (dx * dx + dy * dy + 1e-12), 0.0), 1.0)
        nearest = min(nearest, (x + t * dx) ** 2 + (y + t * dy) ** 2)
        farthest = max(farthest, x * x + y * y)
        clockwise += x * dy - y * dx > 0
        anticlockwise += x * dy - y * dx < 0
    around_axis = clockwise == 3 or anticlockwise == 3
    return 0.0 if around_axis else math.sqrt(nearest), math.sqrt(farthest)


@compiled(fastmath=True, inline="always")
def _azimuth_bounds(p: np.ndarray) -> tuple[float, float]:
    """Start and width of the arc that a triangle clear of the spin axis covers."""
    x, y, low, high = p[0, 0], p[0, 1], 0.0, 0.0
    for k in range(1, 3):
        angle = _rough_atan2(x * p[k, 1] - y * p[k, 0], x * p[k, 0] + y * p[k, 1])
        low, high = min(low, angle), max(high, angle)
    return _rough_atan2(y, x) + low - ROUGH_BY_RAD, high - low + 2 * ROUGH_BY_RAD


@compiled(fastmath=True, error_model="numpy", inline="always")
def _rough_atan2(y: float, x: float) -> float:
    """A fitted polynomial, which is several times quicker than the exact angle."""
    ratio = min(abs(x), abs(y)) / max(abs(x), abs(y), 1e-30)
    square = ratio * ratio
    angle = ratio * (0.99921 + square * (-0.32118 + square * (0.14627 - 0.03899 * square)))
    angle = math.pi / 2 - angle if abs(y) > abs(x) else angle
    return math.copysign(math.pi - angle if x < 0 else angle, y)

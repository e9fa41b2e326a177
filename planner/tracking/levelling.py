"""Takes the lean of the car's body out of a LiDAR sweep.

A body rolls by some degrees in a turn, and the road on its outer side then looks like a bank. No
sensor of the leaderboard's measures that angle, so it is read from the ground itself.
"""

import math

import numpy as np

from pilot_core.compiling import compiled

FITTED_WITHIN_M = 16.0  # farther ground may be a real slope
SAMPLED_RETURNS = 600  # enough for two numbers, and bounds the time

STEEPEST = 0.12  # 7 degrees, which is more than a body leans
TRIED_EVERY = 0.02
# A return is from the ground if its own slope from the car is this near the plane's.
TOLERANCES = (0.015, 0.008, 0.004)  # for the search, and then for each refinement
FEWEST_RETURNS = 30  # with less ground in view, the sweep is left as it is


def levelled(points_m: np.ndarray) -> np.ndarray:
    """(N, 3) in the ego frame, turned so that the ground around the car is level."""
    return np.asarray(_levelled(np.ascontiguousarray(points_m, float)))


@compiled()
def _levelled(points_m: np.ndarray) -> np.ndarray:
    ahead, right = _slopes(_directions(points_m))
    level_m = np.empty_like(points_m)
    for point in range(len(points_m)):
        x_m, y_m, z_m = points_m[point, 0], points_m[point, 1], points_m[point, 2]
        level_m[point, 0], level_m[point, 1] = x_m + ahead * z_m, y_m + right * z_m
        level_m[point, 2] = z_m - ahead * x_m - right * y_m
    return level_m


@compiled()
def _directions(points_m: np.ndarray) -> np.ndarray:
    """(3, N): some of the returns that may be from the ground, each divided by its range."""
    directions, count = np.empty((3, SAMPLED_RETURNS)), 0
    for point in range(0, len(points_m), 1 + len(points_m) // SAMPLED_RETURNS):
        range_m = math.hypot(points_m[point, 0], points_m[point, 1])
        if abs(points_m[point, 2]) < STEEPEST * range_m and range_m < FITTED_WITHIN_M:
            for axis in range(3):
                directions[axis, count] = points_m[point, axis] / range_m
            count += 1
    return directions[:, :count].copy()


@compiled()
def _slopes(directions: np.ndarray) -> tuple[float, float]:
    """Of the plane through the car's origin that holds most returns: its rise ahead, and right."""
    xs, ys, zs = directions[0], directions[1], directions[2]
    steps = round(STEEPEST / TRIED_EVERY)
    ahead, right, best = 0.0, 0.0, -1.0
    for row in range(-steps, steps + 1):
        for column in range(-steps, steps + 1):
            a, b, score = row * TRIED_EVERY, column * TRIED_EVERY, 0.0
            for n in range(len(zs)):
                score += 1.0 if abs(zs[n] - a * xs[n] - b * ys[n]) < TOLERANCES[0] else 0.0
            score -= math.hypot(a, b)  # of two that hold as many, the more level
            if score > best:
                ahead, right, best = a, b, score
    if best < FEWEST_RETURNS:
        return 0.0, 0.0
    for tolerance in TOLERANCES:
        ahead, right = _refined(directions, ahead, right, tolerance)
    return ahead, right


@compiled()
def _refined(
    directions: np.ndarray, ahead: float, right: float, tolerance: float
) -> tuple[float, float]:
    """By least squares. The added ones hold a slope as it is where that ground is hidden."""
    misses = directions[2] - ahead * directions[0] - right * directions[1]
    is_ground = np.abs(misses) < tolerance
    xs, ys, misses = directions[0][is_ground], directions[1][is_ground], misses[is_ground]
    xx, xy, yy = 1.0 + (xs * xs).sum(), (xs * ys).sum(), 1.0 + (ys * ys).sum()
    xz, yz, determinant = (xs * misses).sum(), (ys * misses).sum(), xx * yy - xy * xy
    return ahead + (yy * xz - xy * yz) / determinant, right + (xx * yz - xy * xz) / determinant

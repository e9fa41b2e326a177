"""What the LiDAR shows around the car, and how fast each thing is moving."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from pilot_core.compiling import compiled
from pilot_core.frames import Pose
from planner.tracking.clusters import CELL_M, Clusters, cell_of, clusters_of

LONGEST_VEHICLE_M = 14.0  # more than a bus; a longer cluster is a wall, whose visible part slides
FASTEST_MPS = 28.0  # 100 km/h; a higher bound has more clusters to try, and to fit by chance
SLOWEST_MPS = 0.7  # under a walk; less is taken for the jitter of something that stands

# A fit is believed at once if it is no faster than a runner, or has too many cells to be chance.
RUNNING_MPS = 4.5
SURE_FROM_CELLS = 12
# Otherwise it must continue the last sweep's. Looser bounds would mix up neighbouring movers.
DUE_WITHIN_M = 1.8
AGREES_WITHIN_MPS = 3.5

# These bound the time that a fit takes.
MATCHED_CELLS = 24
REFINEMENTS = 4  # of the centres' shift, which is off when another side of a body comes into view

# A misfit is the mean distance to the nearest cell of another sweep, which counts up to CELL_M.
STANDS_BELOW_M = 0.13  # above zero, since no two sweeps hit the same spots; more hides slow movers
FITS_BELOW_M = 0.315  # nearer to CELL_M, a shift that matches hardly a cell would pass
FITS_BETTER_BY = 0.78  # of the misfit of standing still, so that a close call makes no mover
BETWEEN_SLACK_M = 0.08  # half of a sweep is a tick old, and which half alternates


class Obstacles(NamedTuple):
    """Occupied cells, in the ego frame."""

    cells_m: np.ndarray
    velocities_mps: np.ndarray  # over the ground; NaN where it is not known
    centres_m: np.ndarray  # of each cell's cluster


class _Movers(NamedTuple):
    centres_m: np.ndarray = np.zeros((0, 2))
    fitted_mps: np.ndarray = np.zeros((0, 2))
    were_believed: np.ndarray = np.zeros(0, bool)


class Tracker:
    """A cluster moves if one velocity carries it onto both of the sweeps before."""

    def __init__(self) -> None:
        self._past: deque[tuple[Clusters, float]] = deque(maxlen=2)
        self._movers = _Movers()

    def update(self, points_m: np.ndarray, pose: Pose, time_s: float) -> Obstacles:
        now = clusters_of(points_m, pose)
        centres_m, sizes = _centres_m(now), np.diff(now.starts)
        velocities_mps = np.full_like(centres_m, np.nan)
        if len(self._past) == 2:
            (first, first_s), (second, second_s) = self._past
            fitted_mps = _velocities_mps(now, second, first, time_s - second_s, time_s - first_s)
            velocities_mps = self._believed(centres_m, sizes, fitted_mps, time_s - second_s)
        self._past.append((now, time_s))
        each_mps = (velocities_mps @ pose.rotation).repeat(sizes, axis=0)
        counts = now.is_upright | np.nan_to_num(each_mps).any(axis=1)
        return Obstacles(
            pose.to_local(now.cells_m[counts]),
            each_mps[counts],
            pose.to_local(centres_m).repeat(sizes, axis=0)[counts],
        )

    def _believed(
        self, centres_m: np.ndarray, sizes: np.ndarray, fitted_mps: np.ndarray, age_s: float
    ) -> np.ndarray:
        """A few cells can fit by chance, so a small, fast cluster must fit twice running.

        Where a fit fails or jumps, the velocity of the mover that was due there stands in once.
        """
        speeds_mps, then = np.linalg.norm(fitted_mps, axis=1), self._movers
        believed = (speeds_mps < RUNNING_MPS) | (sizes >= SURE_FROM_CELLS) & (speeds_mps > 0)
        otherwise_mps = np.full_like(fitted_mps, np.nan)
        if len(then.centres_m):
            due_m = then.centres_m + age_s * then.fitted_mps
            apart_m = np.linalg.norm(centres_m[:, None] - due_m, axis=-1)
            nearest, is_due = apart_m.argmin(axis=1), apart_m.min(axis=1) < DUE_WITHIN_M
            agrees = (
                np.linalg.norm(fitted_mps - then.fitted_mps[nearest], axis=1) < AGREES_WITHIN_MPS
            )
            is_known = is_due & then.were_believed[nearest]
            believed = is_due & agrees | believed & ~is_known
            otherwise_mps[is_known] = then.fitted_mps[nearest[is_known]]
        moves = speeds_mps > 0
        self._movers = _Movers(centres_m[moves], fitted_mps[moves], believed[moves])
        return np.where(believed[:, None], fitted_mps, otherwise_mps)


@compiled()
def _centres_m(sweep: Clusters) -> np.ndarray:
    """NaN for a cluster that is too long to be a vehicle."""
    centres_m = np.empty((len(sweep.starts) - 1, 2))
    for cluster in range(len(centres_m)):
        for axis in range(2):
            values_m = sweep.cells_m[sweep.starts[cluster] : sweep.starts[cluster + 1], axis]
            centres_m[cluster, axis] = (
                values_m.mean() if np.ptp(values_m) < LONGEST_VEHICLE_M else np.nan
            )
    return centres_m


@compiled()
def _sample_m(sweep: Clusters, cluster: int) -> np.ndarray:
    start, end = sweep.starts[cluster], sweep.starts[cluster + 1]
    return sweep.cells_m[start : end : 1 + (end - start) // MATCHED_CELLS]


@compiled()
def _fit(cells_m: np.ndarray, shift_m: complex, sweep: Clusters) -> tuple[float, complex]:
    """The misfit of shifted cells, and the further shift that would lessen it."""
    total_m, pull_m, pulling = 0.0, 0j, 0
    for cell in range(len(cells_m)):
        x_m, y_m = cells_m[cell, 0] + shift_m.real, cells_m[cell, 1] + shift_m.imag
        nearest_m2, towards_m = np.inf, 0j
        for down in range(-1, 2):
            for across in range(-1, 2):
                other = sweep.grid[cell_of(x_m, down), cell_of(y_m, across)]
                if other >= 0:
                    dx_m, dy_m = sweep.cells_m[other, 0] - x_m, sweep.cells_m[other, 1] - y_m
                    if dx_m * dx_m + dy_m * dy_m < nearest_m2:
                        nearest_m2, towards_m = dx_m * dx_m + dy_m * dy_m, complex(dx_m, dy_m)
        total_m += min(math.sqrt(nearest_m2), CELL_M)
        pull_m += towards_m
        pulling += int(nearest_m2 < np.inf)
    return total_m / len(cells_m), pull_m / max(pulling, 1)


@compiled()
def _velocities_mps(
    now: Clusters, second: Clusters, first: Clusters, second_age_s: float, first_age_s: float
) -> np.ndarray:
    """Zero for a cluster that stands, and NaN for one that nothing fits."""
    centres_m, first_centres_m = _centres_m(now), _centres_m(first)
    velocities_mps = np.zeros_like(centres_m)
    for cluster in range(len(centres_m)):
        cells_m = _sample_m(now, cluster)
        standing_m = _fit(cells_m, 0j, first)[0]
        if standing_m < STANDS_BELOW_M:
            continue
        best_m, velocity_mps = FITS_BELOW_M, complex(np.nan, np.nan)
        for origin in range(len(first_centres_m)):
            moved_m = complex(
                centres_m[cluster, 0] - first_centres_m[origin, 0],
                centres_m[cluster, 1] - first_centres_m[origin, 1],
            )
            if not abs(moved_m) < FASTEST_MPS * first_age_s:
                continue
            earlier_m = _sample_m(first, origin)
            stayed_m = _fit(earlier_m, 0j, now)[0]
            if stayed_m < STANDS_BELOW_M:
                continue
            for _ in range(REFINEMENTS):
                moved_m += (
                    _fit(earlier_m, moved_m, now)[1] - _fit(cells_m, -moved_m, first)[1]
                ) / 2
            ends_m = (_fit(earlier_m, moved_m, now)[0] + _fit(cells_m, -moved_m, first)[0]) / 2
            between_m = _fit(cells_m, -moved_m * second_age_s / first_age_s, second)[0]
            misfit_m = max(ends_m, between_m - BETWEEN_SLACK_M)
            if misfit_m < best_m and ends_m < FITS_BETTER_BY * (standing_m + stayed_m) / 2:
                best_m, velocity_mps = misfit_m, moved_m / first_age_s
        if not abs(velocity_mps) < SLOWEST_MPS:
            velocities_mps[cluster] = velocity_mps.real, velocity_mps.imag
    return np.asarray(velocities_mps)

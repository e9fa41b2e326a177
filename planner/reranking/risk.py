"""How likely a plan is to meet something, by the predicted occupancy."""

import math

import numpy as np

from pilot_core.compiling import compiled
from pilot_core.frames import EGO_HALF_LENGTH_M
from planner.bev import BevExtent
from planner.plan import WAYPOINT_TIMES_S, Plan

# The network has a field for each, so a change needs new weights.
OCCUPANCY_TIMES_S = (0.0, 0.5, 1.0, 1.5)
# Each field stands for the time half way to its neighbours: these are the starts, and the ends.
SWEEP_WINDOWS_S = np.add.outer([-0.25, 0.25], OCCUPANCY_TIMES_S)

# The points that are read are no farther apart than the smallest body in the labels is wide.
BUMPER_OFFSETS_M = (-0.7, 0.0, 0.7)  # inside the car's width, so that what it passes is no hit
SWEEP_STEP_M = 0.4
SWEPT_PAST_BUMPER_M = 0.5  # so that a plan which ends right against a body counts as meeting it


def risk_of(plan: Plan, occupancy: np.ndarray, extent: BevExtent) -> float:
    """The highest occupancy in the ground that the car's front sweeps, around each field's time."""
    starts_m, ends_m = np.interp(SWEEP_WINDOWS_S, WAYPOINT_TIMES_S, plan.travelled_m)
    return _risk_between(starts_m, ends_m, plan, occupancy, extent)


def risk_within(reach_m: float, plan: Plan, occupancy: np.ndarray, extent: BevExtent) -> float:
    """The same for the first metres of its path, at every time."""
    starts_m = np.zeros(len(OCCUPANCY_TIMES_S))
    return _risk_between(starts_m, starts_m + reach_m, plan, occupancy, extent)


def _risk_between(
    starts_m: np.ndarray, ends_m: np.ndarray, plan: Plan, occupancy: np.ndarray, extent: BevExtent
) -> float:
    return float(
        _highest_swept(plan.path_m, starts_m, ends_m, occupancy, extent.corner_m, extent.size_m)
    )


@compiled()
def _highest_swept(
    path_m: np.ndarray,
    starts_m: np.ndarray,
    ends_m: np.ndarray,
    occupancy: np.ndarray,
    corner_m: np.ndarray,
    size_m: tuple[int, int],
) -> float:
    line_m, along_m = _line_from_origin(path_m)
    highest, (_, rows, columns) = 0.0, occupancy.shape
    for time in range(len(starts_m)):
        span_m = ends_m[time] - starts_m[time]
        if not span_m >= SWEEP_STEP_M / 10:
            continue
        for step in range(
            math.ceil((min(span_m, along_m[-1]) + SWEPT_PAST_BUMPER_M) / SWEEP_STEP_M)
        ):
            swept_m = EGO_HALF_LENGTH_M + starts_m[time] + step * SWEEP_STEP_M
            front_m = _point_at(swept_m, along_m, line_m)
            heading = front_m - _point_at(swept_m - 1.0, along_m, line_m)
            for offset_m in BUMPER_OFFSETS_M:
                point_m = front_m + 1j * offset_m * heading
                row = (point_m.real - corner_m[0]) / size_m[0] * rows
                column = (point_m.imag - corner_m[1]) / size_m[1] * columns
                if 0 <= row < rows and 0 <= column < columns:
                    value = occupancy[time, int(row), int(column)]
                    highest = max(highest, value) if value < 1 else 1.0  # NaN counts as occupied
    return highest


@compiled()
def _line_from_origin(path_m: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Its points as complex numbers, and the distance along it to each."""
    line_m, along_m = np.zeros(len(path_m) + 1, np.complex128), np.zeros(len(path_m) + 1)
    for point in range(len(path_m)):
        line_m[point + 1] = complex(path_m[point, 0], path_m[point, 1])
        along_m[point + 1] = along_m[point] + abs(line_m[point + 1] - line_m[point])
    return line_m, along_m


@compiled()
def _point_at(distance_m: float, along_m: np.ndarray, line_m: np.ndarray) -> complex:
    """`np.interp` for one point, which takes Numba seconds to compile."""
    for point in range(1, len(along_m)):
        if distance_m < along_m[point]:
            share = (distance_m - along_m[point - 1]) / (along_m[point] - along_m[point - 1])
            return complex(line_m[point - 1] + share * (line_m[point] - line_m[point - 1]))
    return complex(line_m[-1])

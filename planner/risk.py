"""How likely a plan is to meet something, by the predicted occupancy."""

import numpy as np

from planner.bev import BevExtent
from planner.frames import EGO_HALF_LENGTH_M, arc_lengths_m
from planner.plan import WAYPOINT_TIMES_S, Plan, from_origin

OCCUPANCY_TIMES_S = (0.0, 0.5, 1.0, 1.5)
BUMPER_OFFSETS_M = np.array([-0.7, 0.0, 0.7])
BUMPER_MARGIN_M, SWEEP_STEP_M = 0.5, 0.4
SWEEP_WINDOW_S = np.array([-0.25, 0.25])


def risk_of(plan: Plan, occupancy: np.ndarray, extent: BevExtent) -> float:
    """The highest occupancy in the ground that the car's front sweeps, around each field's time."""
    windows_s = np.add.outer(SWEEP_WINDOW_S, OCCUPANCY_TIMES_S)
    starts_m, ends_m = np.interp(windows_s, WAYPOINT_TIMES_S, plan.travelled_m)
    return _highest_swept(plan, occupancy, extent, starts_m, ends_m)


def risk_within(reach_m: float, plan: Plan, occupancy: np.ndarray, extent: BevExtent) -> float:
    """The same for the first metres of its path, at every time."""
    starts_m = np.zeros(len(OCCUPANCY_TIMES_S))
    return _highest_swept(plan, occupancy, extent, starts_m, starts_m + reach_m)


def _highest_swept(
    plan: Plan, occupancy: np.ndarray, extent: BevExtent, starts_m: np.ndarray, ends_m: np.ndarray
) -> float:
    line_m = from_origin(plan.path_m)
    line, along_m = line_m @ (1, 1j), arc_lengths_m(line_m)
    spans_m = (ends_m - starts_m)[:, None]
    steps_m = np.arange(0.0, min(spans_m.max(), along_m[-1]) + BUMPER_MARGIN_M, SWEEP_STEP_M)
    times, steps = np.nonzero(
        (steps_m < spans_m + BUMPER_MARGIN_M) & (spans_m >= SWEEP_STEP_M / 10)
    )
    swept_m = EGO_HALF_LENGTH_M + starts_m[times] + steps_m[steps]
    centres, behind = np.interp([swept_m, swept_m - 1.0], along_m, line)
    points = (centres + 1j * BUMPER_OFFSETS_M[:, None] * (centres - behind)).ravel()
    values = extent.sample(occupancy, np.column_stack([points.real, points.imag]), 0.0)
    at_their_times = values[np.tile(times, len(BUMPER_OFFSETS_M)), np.arange(len(points))]
    return float(np.fmin(at_their_times.max(initial=0.0), 1.0))  # NaN counts as occupied

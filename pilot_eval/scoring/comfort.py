"""Bench2Drive's comfort, with the faults that published figures depend on.

It differentiates as if samples were 0.1 s apart, holds a yaw rate in degrees against limits in
radians, unwraps that rate as if it were an angle, and never differentiates it.
"""

from collections.abc import Mapping, Sequence

import numpy as np

# All are from Bench2Drive's tools/efficiency_smoothness_benchmark.py.
BLOCK_TICKS = 20  # each block passes or fails as a whole
FILTER_WINDOW_TICKS = 7  # of the Savitzky-Golay filter
FILTER_ORDER = 2
ASSUMED_STEP_S = 0.1  # twice the true step, so jerks come out halved

# Its limits, which every tick of a block must keep within.
FORWARD_MPS2 = (-4.05, 2.40)
SIDEWAYS_MPS2 = 4.89
JERK_MPS3 = 8.37
FORWARD_JERK_MPS3 = 4.13
YAW_RATE_RADPS = 0.95  # held against degrees a second, so almost any turn fails

METRIC_FILE = "metric_info.json"


def comfort(motion: np.ndarray) -> float | None:
    """The share of comfortable blocks. A row is forward and sideways m/s², and yaw in deg/s."""
    if len(motion) <= FILTER_ORDER:
        return None
    size = min(len(motion), BLOCK_TICKS)
    forward, sideways, yaw_degps = motion[: len(motion) // size * size].T.reshape(3, -1, size)
    smooth, slope = _savitzky_golay(size)
    along = forward @ smooth
    passes = [
        (along > FORWARD_MPS2[0]) & (along < FORWARD_MPS2[1]),
        np.abs(sideways @ smooth) < SIDEWAYS_MPS2,
        np.abs(np.hypot(forward, sideways) @ smooth @ slope) < JERK_MPS3,
        np.abs(along @ slope) < FORWARD_JERK_MPS3,
        np.abs(np.unwrap(yaw_degps) @ smooth) < YAW_RATE_RADPS,
    ]
    return float(np.all(passes, axis=(0, 2)).mean())


def motion_in(metric_info: Mapping[str, Mapping[str, Sequence[float]]]) -> np.ndarray:
    keys = ("acceleration", "forward_vector", "right_vector", "angular_velocity")
    ticks = np.reshape([[tick[key] for key in keys] for tick in metric_info.values()], (-1, 4, 3))
    along_axes = (ticks[:, :1, :2] * ticks[:, 1:3, :2]).sum(axis=2)
    return np.column_stack([along_axes, ticks[:, 3, 2]])


def _savitzky_golay(size: int) -> tuple[np.ndarray, np.ndarray]:
    from scipy.signal import savgol_filter  # slow to import, and most results need no comfort

    # The filter is linear, so what it does to the identity is its matrix.
    smooth, slope = (
        savgol_filter(
            np.eye(size), min(FILTER_WINDOW_TICKS, size), FILTER_ORDER, order, ASSUMED_STEP_S
        )
        for order in (0, 1)
    )
    return smooth, slope

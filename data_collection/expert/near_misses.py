"""How near a drive comes to a body, in spreads: how far off the body's forecast may be."""

import numpy as np

from data_collection.expert.conflicts import Blocks
from pilot_core.compiling import compiled
from planner.plan import WAYPOINT_STEP_S

# Of a forecast's timing: seconds, and a share of how far it looks ahead.
STEADY_SPREAD = (0.035, 0.008)
UNSTEADY_SPREAD = (0.07, 0.035)
WALKER_SPREAD = (0.15, 0.05)
PLACE_SPREAD = (0.15, 0.2)  # of the ego: metres, and seconds of its driving
LEAST_CLOSING_MPS = 3.0  # so that a small gap is a risk at any speed
# Where paths cross, this share of the time between the two at one place is surely to spare.
APART_SHARE = 0.7


@compiled(inline="always")
def spread_of(blocks: Blocks, row: int) -> tuple[float, float]:
    if blocks.is_steady[row]:
        return STEADY_SPREAD
    return WALKER_SPREAD if blocks.is_vulnerable[row] else UNSTEADY_SPREAD


@compiled(inline="always")
def spreads_in_time(spare_s: float, step: int, spread: tuple[float, float]) -> float:
    return spare_s / (spread[0] + spread[1] * step * WAYPOINT_STEP_S)


@compiled(inline="always")
def spreads_in_place(short_m: float, speed_mps: float) -> float:
    """Short of where a body ever blocks. No error in its timing brings it nearer than that."""
    return short_m / (PLACE_SPREAD[0] + PLACE_SPREAD[1] * speed_mps)


@compiled(inline="always")
def spare_behind_s(gap_m: float, closing_mps: float) -> float:
    return gap_m / (abs(closing_mps) + LEAST_CLOSING_MPS)


@compiled(inline="always")
def spare_across_s(ahead_m: np.ndarray, step: int, place_m: float) -> float:
    """Between the ego's passing a place, and a body's blocking it at `step`."""
    apart_steps = abs(int(np.searchsorted(ahead_m, place_m)) - step) - 1
    return APART_SHARE * apart_steps * WAYPOINT_STEP_S

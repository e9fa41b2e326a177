"""When a plan would first touch something that the LiDAR tracks, if that keeps its velocity."""

import math
from typing import NamedTuple

import numpy as np

from pilot_core.compiling import compiled
from pilot_core.frames import EGO_HALF_LENGTH_M, EGO_HALF_WHEELBASE_M, EGO_HALF_WIDTH_M
from planner.plan import PATH_STEP_M, WAYPOINT_STEP_S, Plan
from planner.tracking.clusters import GROUND_SPARSE_FROM_M
from planner.tracking.tracker import Obstacles

# How far ahead a plan is checked. Longer warns sooner, but brakes for more that never happens.
UNKNOWN_HORIZON_S = 0.8  # it is taken to stand, which is soon wrong if it moves
STANDING_HORIZON_S = 2.0
MOVING_HORIZON_S = 3.0  # the longest, since giving way must begin before the car is in the way
STANDING_WITHIN_M = GROUND_SPARSE_FROM_M  # farther away, a hill looks like a wall

# Around the car, as (ahead, beside).
STANDING_MARGINS_M = (0.6, 0.15)  # narrow, or the car could not pass a parked one
MOVING_MARGINS_M = (1.4, 0.45)  # wider, since a forecast is less sure than a place
EARLY_OR_LATE_S = 0.25  # covers a velocity's error, and the end of a car that is hidden

FOLLOWS_WITHIN_M = 1.6  # sideways: under half a lane, so a car in the next one is an overtaker
SAME_WAY_ABOVE_COSINE = 0.8  # 37 degrees; what comes from behind at a wider angle is crossing
AT_REST_BELOW_MPS = 0.3  # a plan this slow is run into, and does not itself run into anything
STARTS_BELOW_MPS = 1.5  # above a standstill, so that a car which has just edged off still counts


class Contacts(NamedTuple):
    """The time of the first of each kind, or infinity."""

    driving_s: float = math.inf
    stopped_s: float = math.inf  # the plan comes to rest in something's way
    overtaker_s: float = math.inf  # with what comes from behind and to one side
    follower_s: float = math.inf  # with what comes from straight behind, and may well brake
    cells: tuple[int, ...] = ()  # the obstacles' cell that each of those is with


DRIVING, STOPPED, OVERTAKER, FOLLOWER = range(4)


def contacts(plan: Plan, obstacles: Obstacles, caution: float = 1.0) -> Contacts:
    """`caution` scales the margins in space and in time."""
    first_s, cells = _contacts(plan.path_m, plan.travelled_m, *obstacles, caution)
    return Contacts._make([*first_s.tolist(), tuple(cells.tolist())])


@compiled()
def _contacts(
    path_m: np.ndarray,
    travelled_m: np.ndarray,
    cells_m: np.ndarray,
    velocities_mps: np.ndarray,
    centres_m: np.ndarray,
    caution: float,
) -> tuple[np.ndarray, np.ndarray]:
    places_m, unturn = _poses(path_m, travelled_m)
    # Starting takes a wider gap than going on, or each false start would edge into the stream.
    soonest = 3 if travelled_m[1] < STARTS_BELOW_MPS * WAYPOINT_STEP_S else 1
    first_s, slack_s = np.full(FOLLOWER + 1, np.inf), caution * EARLY_OR_LATE_S
    first_cells = np.full(FOLLOWER + 1, -1)
    for cell in range(len(cells_m)):
        cell_m = complex(cells_m[cell, 0], cells_m[cell, 1])
        velocity_mps = complex(velocities_mps[cell, 0], velocities_mps[cell, 1])
        moves = abs(velocity_mps) > 0
        if moves:
            kind = _kind(complex(centres_m[cell, 0], centres_m[cell, 1]), velocity_mps)
            horizon_s, margins_m = MOVING_HORIZON_S, MOVING_MARGINS_M
        elif abs(cell_m) < STANDING_WITHIN_M:
            horizon_s = STANDING_HORIZON_S if velocity_mps == 0 else UNKNOWN_HORIZON_S
            kind, margins_m, velocity_mps = DRIVING, STANDING_MARGINS_M, 0j
        else:
            continue
        margins_m = caution * margins_m[0], caution * margins_m[1]
        # What is already within the margin may stay there, or the car could never leave.
        allowed_m = max(_depth_m(cell_m, margins_m), 0.0)
        for step in range(1, round(horizon_s / WAYPOINT_STEP_S) + 1):
            time_s, depth_m = step * WAYPOINT_STEP_S, 0.0
            for early in range(-1, soonest + 1) if moves else range(1):
                then_m = cell_m + velocity_mps * (time_s + early * min(slack_s, time_s))
                depth_m = max(
                    depth_m, _depth_m((then_m - places_m[step]) * unturn[step], margins_m)
                )
            if depth_m > allowed_m:
                speed_mps = (travelled_m[step] - travelled_m[step - 1]) / WAYPOINT_STEP_S
                if moves and kind == DRIVING and speed_mps < AT_REST_BELOW_MPS:
                    kind = STOPPED
                if time_s < first_s[kind]:
                    first_s[kind], first_cells[kind] = time_s, cell
                break
    return first_s, first_cells


@compiled()
def _poses(path_m: np.ndarray, travelled_m: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The car's place at each time, and the factor that turns an offset into its frame."""
    line_m = np.zeros(len(path_m) + 1, np.complex128)
    line_m[1:] = path_m[:, 0] + 1j * path_m[:, 1]
    places_m, unturn = np.zeros(len(travelled_m), np.complex128), np.ones(len(travelled_m)) + 0j
    for step in range(1, len(travelled_m)):
        along = travelled_m[step] / PATH_STEP_M
        index = min(int(along), len(path_m) - 1)
        leg_m = line_m[index + 1] - line_m[index]
        places_m[step] = line_m[index] + (along - index) * leg_m
        # The body lags behind the path's heading, as it turns about its rear axle.
        heading = unturn[step - 1].conjugate()
        gain = min((travelled_m[step] - travelled_m[step - 1]) / EGO_HALF_WHEELBASE_M, 1.0)
        heading += gain * (leg_m / max(abs(leg_m), 1e-6) - heading)
        unturn[step] = heading.conjugate() / max(abs(heading), 1e-6)
    return places_m, unturn


@compiled()
def _depth_m(offset_m: complex, margins_m: tuple[float, float]) -> float:
    """How far a point is inside the car's box and its margins."""
    return min(
        EGO_HALF_LENGTH_M + margins_m[0] - offset_m.real,
        EGO_HALF_LENGTH_M + offset_m.real,
        EGO_HALF_WIDTH_M + margins_m[1] - abs(offset_m.imag),
    )


@compiled()
def _kind(centre_m: complex, velocity_mps: complex) -> int:
    heading = velocity_mps / abs(velocity_mps)
    ego_m = -centre_m * heading.conjugate()  # as the other sees it
    if not (ego_m.real > EGO_HALF_LENGTH_M and heading.real > SAME_WAY_ABOVE_COSINE):
        return DRIVING
    return FOLLOWER if abs(ego_m.imag) < FOLLOWS_WITHIN_M else OVERTAKER

"""Labels about what the expert is doing, and what it is heeding."""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from data_collection.dataset.records import Measurement, StopLineLabel
from pilot_core.frames import EGO_HALF_LENGTH_M
from planner.plan import Plan, Signal, from_origin
from policy.config import PolicyConfig
from training.labels.rasters import SMALL_BODY_HALF_WIDTH_M

SIGNAL_RANGE_M = 36.0  # the line must lie on the 40 m path, with a little to spare
MOST_FACES = 4  # lamps are stored in a fixed number of places
# Of the lit lamp, over the middle of its housing.
LAMP_RISE_M = {Signal.RED: 0.35, Signal.GREEN: -0.35}

# Where one behaviour ends and another begins.
LABELLED_STANDING_MPS = 0.2
CHANGE_MPS2 = 0.3
TURNS_FROM_RAD = math.radians(10)
OBSTACLE_AHEAD_M = 15.0
OBSTACLE_BESIDE_M = 1.75  # half a lane

ON_CENTRE_M = 0.25  # an expert that is farther from the centre line is so on purpose
ONE_SECOND = 9  # the index of that waypoint


class Behaviours(NamedTuple):
    stops_for_obstacle: bool
    stops_for_red: bool
    speeds_up: bool
    goes_straight: bool
    turns_left: bool
    turns_right: bool
    slows_down: bool
    stands: bool


class Situation(IntEnum):
    """A frame is in the first of these that fits it."""

    NEAR_SMALL_BODY = 0
    WAITING = 1
    PULLING_AWAY = 2
    YELLOW = 3
    BRAKING = 4
    SWERVING = 5
    TURNING = 6
    CRUISING = 7


def visible_stop_line(stored: Measurement) -> StopLineLabel | None:
    line = stored.stop_line
    return line if line and line.distance_m < SIGNAL_RANGE_M else None


def stops_for_red(line: StopLineLabel | None, plan: Plan) -> bool:
    """Not where the light turned red too late for the expert to stay behind its line."""
    if line is None or line.signal != Signal.RED:
        return False
    return bool(plan.travelled_m[-1] + EGO_HALF_LENGTH_M < line.distance_m)


def behaviours(
    speed_mps: float, plan: Plan, line: StopLineLabel | None, bodies: np.ndarray
) -> Behaviours:
    stands, change_mps2 = (
        speed_mps <= LABELLED_STANDING_MPS,
        plan.speeds_mps[ONE_SECOND] - speed_mps,
    )
    x_m, y_m = bodies[:, 0, :2].T
    is_blocked = ((x_m > 0) & (x_m < OBSTACLE_AHEAD_M) & (np.abs(y_m) < OBSTACLE_BESIDE_M)).any()
    goes = bool(plan.travelled_m[-1] > 1.0)
    bearing_rad = math.atan2(*plan.waypoints_m[-1, ::-1]) if goes else 0.0
    return Behaviours(
        stops_for_obstacle=bool(stands and is_blocked),
        stops_for_red=stops_for_red(line, plan),
        speeds_up=bool(change_mps2 > CHANGE_MPS2),
        goes_straight=goes and abs(bearing_rad) <= TURNS_FROM_RAD,
        turns_left=bearing_rad < -TURNS_FROM_RAD,
        turns_right=bearing_rad > TURNS_FROM_RAD,
        slows_down=bool(change_mps2 < -CHANGE_MPS2),
        stands=stands,
    )


def situation(
    stored: Measurement, plan: Plan, line: StopLineLabel | None, bodies: np.ndarray
) -> Situation:
    stands, soon_mps = stored.speed <= LABELLED_STANDING_MPS, plan.speeds_mps[ONE_SECOND - 2]
    x_m, y_m, _, _, half_width_m = bodies[:, 0].T
    moves = np.abs(bodies[:, -1, :2] - bodies[:, 0, :2]).sum(axis=1) > 1.0
    is_near = (x_m > 0) & (x_m < 25) & (np.abs(y_m) < 8) & (half_width_m < SMALL_BODY_HALF_WIDTH_M)
    fits = [
        (is_near & moves).any(),
        stands and soon_mps <= LABELLED_STANDING_MPS,
        stands,
        line and line.signal == Signal.YELLOW,
        soon_mps < stored.speed - 1.5,
        np.abs(np.subtract(stored.route, stored.route_original)[:20]).max() > 0.5,
        abs(plan.path_m[7, 1]) > 0.7,
        True,
    ]
    return Situation(next(number for number, does in enumerate(fits) if does))


def centreline(plan: Plan, segments_m: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each path point: the nearest lane centre that runs its way, and whether it is on it.

    An expert that is farther off is so on purpose, and is not pulled back.
    """
    if not len(segments_m):
        return plan.path_m, np.zeros(len(plan.path_m), bool)
    (rears, fronts), points = (segments_m @ (1, 1j)).T, plan.path_m @ (1, 1j)
    headings, spans = np.diff(from_origin(plan.path_m) @ (1, 1j)), fronts - rears + 1e-9
    feet = rears + ((points[:, None] - rears) / spans).real.clip(0, 1) * spans
    apart_m = np.abs(feet - points[:, None]) + ((headings[:, None] * spans.conj()).real <= 0)
    nearest = feet[np.arange(len(points)), apart_m.argmin(axis=1)]
    return np.column_stack([nearest.real, nearest.imag]), apart_m.min(axis=1) <= ON_CENTRE_M


def lamp_tokens(
    line: StopLineLabel | None, body_from_ego: np.ndarray, config: PolicyConfig
) -> np.ndarray:
    """The image tokens that show the route's lit lamps, padded with -1."""
    tokens: list[int] = []
    if line and line.faces_m:
        lamps_m = np.add(line.faces_m, (0.0, 0.0, LAMP_RISE_M.get(line.signal, 0.0)))
        _, rows, columns = config.image_grid
        for number, camera in enumerate(config.rig.cameras):
            pixels, seen = config.rig.project(camera, lamps_m @ body_from_ego.T)
            column, row = (
                (pixels[seen] * (columns, rows) // config.rig.size_px(camera)).astype(int).T
            )
            tokens += ((number * rows + row) * columns + column).tolist()
    return np.array((tokens + [-1] * MOST_FACES)[:MOST_FACES])

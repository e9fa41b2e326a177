"""Where other bodies will be: along their lanes where they follow one, or else straight on."""

import math

import numpy as np
from numba import njit

from data_collection.expert.snapshot import Body
from planner.plan import WAYPOINT_STEP_S

FORECAST_STEPS = 80  # 8 s, twice a plan, to see a whole crossing or pass before starting on it
FORECAST_TIMES_S = WAYPOINT_STEP_S * np.arange(FORECAST_STEPS + 1)
WALKS_ON_S = 4.0  # for longer, a walker on a sidewalk would be sent across every road ahead

# A body that is farther off a lane, or more askew, is not following it and goes straight on.
ON_LANE_M = 2.4
ON_LANE_RAD = 0.8
AS_LIKELY_WITHIN_M = 0.5  # of the best fit, so that both branches count until they have parted

# A slow car that speeds up will be here sooner than its speed says. It gains 4 m/s, and no more.
PULLING_AWAY_MPS2 = 2.0
PULLS_AWAY_FOR_S = 2.0
PULLS_AWAY_BELOW_MPS = 7.0

STOPS_FOR_RED_MPS2 = 6.0  # a car that would have to brake harder is expected to run the light
# What an assertive ego asks of another driver. A later or gentler stop needs a longer gap.
YIELDS_AFTER_S = 1.3
YIELDING_MPS2 = 3.0

KEEPS_OFFSET_M = 0.7  # a smaller offset from the lane's centre is only the steering's error
CENTRES_IN_S = 1.5  # such an error fades, or a wobble would be forecast to last
DRIFTING_MPS = 0.5  # sideways: less would take wobbles for lane changes, more sees a cut-in late
DRIFTS_FOR_S = 2.0  # a moment's drift says little about the time after this
LANE_WIDTH_M = 3.5  # a usual one: a drift ends in the middle of the next lane


def futures(body: Body, will_yield: bool = False) -> list[np.ndarray]:
    """Each is x, y and yaw at FORECAST_TIMES_S. A standing body has one future, of one row."""
    if not body.is_moving:
        return [np.array([body.pose])]
    fits = [(_fit(path.points_m, *body.pose), path) for path in body.paths]
    fits = [
        (fit, path) for fit, path in fits if abs(fit[1]) < ON_LANE_M and abs(fit[2]) < ON_LANE_RAD
    ]
    if not fits:
        times_s = (
            np.minimum(FORECAST_TIMES_S, WALKS_ON_S) if body.kind == "walker" else FORECAST_TIMES_S
        )
        return [np.asarray(body.pose + np.outer(times_s, (*body.velocity_mps, 0.0)))]
    misfits_m = [abs(right_m) + 3 * abs(turn_rad) for (_, right_m, turn_rad), _ in fits]
    found, travel_m = [], _travel_m(body.speed_mps, body.acceleration_mps2, will_yield)
    for ((along_m, right_m, turn_rad), path), misfit_m in zip(fits, misfits_m, strict=True):
        # A car that will turn left gives way, so it counts only once it has begun to.
        if (
            misfit_m > min(misfits_m) + AS_LIKELY_WITHIN_M
            or along_m < path.turns_left_at_m < math.inf
        ):
            continue
        braking_m = body.speed_mps**2 / (2 * STOPS_FOR_RED_MPS2)
        lines_m = (m for m in path.red_lines_m if m - along_m > braking_m and not body.is_emergency)
        end_m = max(next(lines_m, math.inf) - body.half_size_m[0], along_m)
        drift_mps = body.speed_mps * math.sin(turn_rad)
        stations_m = np.minimum(along_m + travel_m, end_m)
        found.append(_follow(path.points_m, stations_m, _offsets_m(right_m, drift_mps), turn_rad))
    return found or [np.asarray(body.pose + np.outer(FORECAST_TIMES_S, (*body.velocity_mps, 0.0)))]


@njit(cache=True)
def _travel_m(speed_mps: float, acceleration_mps2: float, will_yield: bool) -> np.ndarray:
    travel_m = speed_mps * FORECAST_TIMES_S
    if acceleration_mps2 > 1.0 and speed_mps < PULLS_AWAY_BELOW_MPS:
        pulling_s = np.minimum(FORECAST_TIMES_S, PULLS_AWAY_FOR_S)
        travel_m = travel_m + PULLING_AWAY_MPS2 * pulling_s * (FORECAST_TIMES_S - pulling_s / 2)
    if will_yield:
        stopping_m = speed_mps * (YIELDS_AFTER_S + speed_mps / (2 * YIELDING_MPS2))
        travel_m = np.minimum(travel_m, stopping_m + 0.5)
    return np.asarray(travel_m)


@njit(cache=True)
def _offsets_m(right_m: float, drift_mps: float) -> np.ndarray:
    if abs(drift_mps) > DRIFTING_MPS and abs(right_m) > KEEPS_OFFSET_M / 2:
        goal_m = math.copysign(LANE_WIDTH_M, drift_mps) if drift_mps * right_m > 0 else 0.0
        offsets_m = right_m + drift_mps * np.minimum(FORECAST_TIMES_S, DRIFTS_FOR_S)
        return np.asarray(np.clip(offsets_m, min(right_m, goal_m), max(right_m, goal_m)))
    fading = 0.0 if abs(right_m) > KEEPS_OFFSET_M else 1 / CENTRES_IN_S
    return np.asarray(right_m * np.maximum(1 - fading * FORECAST_TIMES_S, 0))


@njit(cache=True, fastmath=True)
def _fit(points_m: np.ndarray, x: float, y: float, yaw_rad: float) -> tuple[float, float, float]:
    """A pose's distance along a path, its offset to the right, and its heading relative to it."""
    nearest, least_m2 = 0, 1e18
    for index in range(len(points_m) - 1):
        apart_m2 = (points_m[index, 0] - x) ** 2 + (points_m[index, 1] - y) ** 2
        if apart_m2 < least_m2 - 0.01:
            nearest, least_m2 = index, apart_m2
    lane_rad = _yaw_rad(points_m, nearest)
    dx, dy = x - points_m[nearest, 0], y - points_m[nearest, 1]
    cos, sin = math.cos(lane_rad), math.sin(lane_rad)
    turn_rad = (yaw_rad - lane_rad + math.pi) % (2 * math.pi) - math.pi
    right_m = dy * cos - dx * sin if least_m2 < LANE_WIDTH_M**2 else LANE_WIDTH_M
    return nearest + dx * cos + dy * sin, right_m, turn_rad


@njit(cache=True, fastmath=True)
def _follow(
    points_m: np.ndarray, stations_m: np.ndarray, offsets_m: np.ndarray, turn_rad: float
) -> np.ndarray:
    poses = np.empty((len(stations_m), 3))
    for step, station_m in enumerate(stations_m):
        index = min(max(int(station_m), 0), len(points_m) - 1)
        lane_rad, past_m = _yaw_rad(points_m, index), station_m - index
        cos, sin = math.cos(lane_rad), math.sin(lane_rad)
        poses[step, 0] = points_m[index, 0] + past_m * cos - offsets_m[step] * sin
        poses[step, 1] = points_m[index, 1] + past_m * sin + offsets_m[step] * cos
        poses[step, 2] = lane_rad + turn_rad * max(1 - FORECAST_TIMES_S[step] / CENTRES_IN_S, 0.0)
    return poses


@njit(cache=True, fastmath=True, inline="always")
def _yaw_rad(points_m: np.ndarray, index: int) -> float:
    first, last = max(index - 1, 0), min(index + 1, len(points_m) - 1)
    return math.atan2(
        points_m[last, 1] - points_m[first, 1], points_m[last, 0] - points_m[first, 0]
    )

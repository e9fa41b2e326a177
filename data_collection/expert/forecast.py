"""Where other bodies will be: along their lanes where they follow one, or else straight on."""

import math
from typing import NamedTuple

import numpy as np

from data_collection.expert.detours import QUEUEING_COS, Placed
from data_collection.expert.following import NO_LEADER, Leader, leader_of, travel_m
from data_collection.expert.sight import Seen
from data_collection.expert.snapshot import Body, LanePath
from pilot_core.angles import wrapped_rad
from pilot_core.compiling import compiled
from planner.plan import WAYPOINT_STEP_S

FORECAST_STEPS = 80  # 8 s, twice a plan, to see a whole crossing or pass before starting on it
FORECAST_TIMES_S = WAYPOINT_STEP_S * np.arange(FORECAST_STEPS + 1)
WALKS_ON_S = 4.0  # for longer, a walker on a sidewalk would be sent across every road ahead

# A body that is farther off a lane, or more askew, is not following it and goes straight on.
ON_LANE_M = 2.4
ON_LANE_RAD = 0.8
AS_LIKELY_WITHIN_M = 0.5  # of the best fit, so that both branches count until they have parted

UNLIKELY = 0.005
STREAMS_FROM_MPS = 4.0
STREAM_WITHIN_MPS = 0.7

# A car that changes its speed has a second future, in which it goes on doing so.
CHANGES_PACE_FROM_MPS2 = 0.7

STOPS_FOR_RED_MPS2 = 6.0  # a car that would have to brake harder is expected to run the light
ONCOMING_COS = -0.8

KEEPS_OFFSET_M = 0.7  # a smaller offset from the lane's centre is only the steering's error
CENTRES_IN_S = 1.5  # such an error fades, or a wobble would be forecast to last
DRIFTING_MPS = 0.5  # sideways: less would take wobbles for lane changes, more sees a cut-in late
DRIFTS_FOR_S = 2.0  # a moment's drift says little about the time after this
LANE_WIDTH_M = 3.5  # a usual one: a drift ends in the middle of the next lane


class Future(NamedTuple):
    seen: Seen
    poses: np.ndarray  # x, y and yaw at FORECAST_TIMES_S. A standing body has one row.
    likelihood: float = 1.0


class CarRows(NamedTuple):
    cars: np.ndarray  # the pose, speed, acceleration and half length of all that has wheels
    steady: np.ndarray  # the pose and the speed of those that keep one pace along a lane

    @classmethod
    def of(cls, seen: list[Seen]) -> "CarRows":
        seen = [it for it in seen if it.body.kind in ("vehicle", "bicycle")]
        rows = [
            (*it.body.pose, it.body.speed_mps, it.acceleration_mps2, it.body.half_size_m[0])
            for it in seen
        ]
        cars = np.array(rows, float).reshape(-1, 6)
        is_steady = np.array([it.is_steady and bool(it.body.paths) for it in seen], bool)
        return cls(cars, np.ascontiguousarray(cars[is_steady, :4]))


def futures(other: Placed, ego: Placed, traffic: CarRows) -> list[Future]:
    seen, body = other.seen, other.body
    if not body.is_moving:
        return [Future(seen, np.array([body.pose], float))]
    if not (ways := ways_taken(body)):
        times_s = FORECAST_TIMES_S.clip(max=WALKS_ON_S if body.kind == "walker" else math.inf)
        return [Future(seen, body.pose + np.outer(times_s, (*body.velocity_mps, 0.0)))]
    speed_mps, found = body.speed_mps, []
    accelerations_mps2 = [0.0]
    # One that is yet to pass the ego has not begun to stop in front of it.
    is_passing = other.cos > QUEUEING_COS and other.along_m < ego.along_m + 2 * ego.half_along_m
    change_mps2 = seen.acceleration_mps2 if is_passing else abs(seen.acceleration_mps2)
    if change_mps2 > CHANGES_PACE_FROM_MPS2:
        accelerations_mps2.append(seen.acceleration_mps2)
    # But if it has been seen to change its pace, it will slow for the car that it follows.
    leader = NO_LEADER
    if is_passing and not seen.is_steady and not body.is_emergency:
        leader = leader_of(traffic.cars, *body.pose, body.half_size_m[0])
    # The ego's own light tells it of the crossing traffic's, but not of the oncoming cars'.
    is_oncoming = math.cos(body.pose.yaw_rad - ego.body.pose.yaw_rad) < ONCOMING_COS
    braking_m = speed_mps**2 / (2 * STOPS_FOR_RED_MPS2)
    for way, likelihood in zip(ways, _likelihoods(seen, ways, traffic.steady), strict=True):
        lines_m = () if is_oncoming or body.is_emergency else way.path.red_lines_m
        line_m = next((m for m in lines_m if m - way.along_m > braking_m), math.inf)
        end_m = max(line_m - body.half_size_m[0], way.along_m)
        start = way.along_m, way.right_m, way.turn_rad, speed_mps
        for acceleration_mps2 in accelerations_mps2:
            poses = _follow(
                way.path.points_m, *start, acceleration_mps2, leader, end_m, body.kind == "bicycle"
            )
            found.append(Future(seen, poses, likelihood))
    return found


class LaneFit(NamedTuple):
    """A lane path, and how a body stands on it."""

    path: LanePath
    along_m: float
    right_m: float
    turn_rad: float

    @property
    def misfit_m(self) -> float:
        return abs(self.right_m) + 3 * abs(self.turn_rad)


def ways_taken(body: Body) -> list[LaneFit]:
    ways = [LaneFit(path, *_fit(path.points_m, *body.pose)) for path in body.paths]
    ways = [way for way in ways if abs(way.right_m) < ON_LANE_M and abs(way.turn_rad) < ON_LANE_RAD]
    if len(ways) < 2:
        return ways
    best_m = min(way.misfit_m for way in ways)
    return [way for way in ways if way.misfit_m < best_m + AS_LIKELY_WITHIN_M]


def _likelihoods(seen: Seen, ways: list[LaneFit], traffic: np.ndarray) -> list[float]:
    """A car in a stream goes where the one before it has gone. One that turns left gives way."""
    if len(ways) == 1:
        return [1.0]
    if seen.is_steady and seen.body.speed_mps > STREAMS_FROM_MPS:
        leaders = [
            _leaders_on(way.path.points_m, way.along_m, seen.body.speed_mps, traffic)
            for way in ways
        ]
        if max(leaders) > min(leaders):
            return [1.0 if count > min(leaders) else UNLIKELY for count in leaders]
    return [UNLIKELY if way.along_m < way.path.turns_left_at_m < math.inf else 1.0 for way in ways]


@compiled(fastmath=True)
def _leaders_on(points_m: np.ndarray, along_m: float, speed_mps: float, traffic: np.ndarray) -> int:
    count, ahead_m = 0, points_m[min(int(along_m) + 3, len(points_m) - 2) :]
    for x_m, y_m, yaw_rad, its_mps in traffic:
        if abs(its_mps - speed_mps) > STREAM_WITHIN_MPS:
            continue
        _, right_m, turn_rad = _fit(ahead_m, x_m, y_m, yaw_rad)
        count += abs(right_m) < ON_LANE_M / 2 and abs(turn_rad) < ON_LANE_RAD / 2
    return count


@compiled()
def _offsets_m(right_m: float, drift_mps: float, is_cyclist: bool) -> np.ndarray:
    if abs(drift_mps) > DRIFTING_MPS and abs(right_m) > KEEPS_OFFSET_M / 2:
        goal_m = math.copysign(LANE_WIDTH_M, drift_mps) if drift_mps * right_m > 0 else 0.0
        offsets_m = right_m + drift_mps * np.minimum(FORECAST_TIMES_S, DRIFTS_FOR_S)
        return np.asarray(np.clip(offsets_m, min(right_m, goal_m), max(right_m, goal_m)))
    fading = 0.0 if is_cyclist or abs(right_m) > KEEPS_OFFSET_M else 1 / CENTRES_IN_S
    return np.asarray(right_m * np.maximum(1 - fading * FORECAST_TIMES_S, 0))


@compiled(fastmath=True)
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
    turn_rad = wrapped_rad(yaw_rad - lane_rad)
    right_m = dy * cos - dx * sin if least_m2 < LANE_WIDTH_M**2 else LANE_WIDTH_M
    return nearest + dx * cos + dy * sin, right_m, turn_rad


@compiled(fastmath={"contract", "afn"})  # `end_m` may be infinite
def _follow(
    points_m: np.ndarray,
    along_m: float,
    right_m: float,
    turn_rad: float,
    speed_mps: float,
    acceleration_mps2: float,
    leader: Leader,
    end_m: float,
    is_cyclist: bool,
) -> np.ndarray:
    """The poses of a body that starts so on a path, and stops at `end_m`."""
    gone_m = travel_m(speed_mps, acceleration_mps2, leader, end_m - along_m, FORECAST_STEPS)
    stations_m = along_m + gone_m
    offsets_m = _offsets_m(right_m, speed_mps * math.sin(turn_rad), is_cyclist)
    poses = np.empty((len(stations_m), 3))
    index, lane_rad, cos, sin = -1, 0.0, 1.0, 0.0
    for step, station_m in enumerate(stations_m):
        before, index = index, min(max(int(station_m), 0), len(points_m) - 1)
        if index != before:
            lane_rad = _yaw_rad(points_m, index)
            cos, sin = math.cos(lane_rad), math.sin(lane_rad)
        past_m = station_m - index
        poses[step, 0] = points_m[index, 0] + past_m * cos - offsets_m[step] * sin
        poses[step, 1] = points_m[index, 1] + past_m * sin + offsets_m[step] * cos
        poses[step, 2] = lane_rad + turn_rad * max(1 - FORECAST_TIMES_S[step] / CENTRES_IN_S, 0.0)
    return poses


@compiled(fastmath=True, inline="always")
def _yaw_rad(points_m: np.ndarray, index: int) -> float:
    first, last = max(index - 1, 0), min(index + 1, len(points_m) - 1)
    return math.atan2(
        points_m[last, 1] - points_m[first, 1], points_m[last, 0] - points_m[first, 0]
    )

"""Where other bodies will be: along their lanes where they follow one, or else straight on."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from data_collection.expert.detours import QUEUEING_COS, Placed
from data_collection.expert.route import Beside, RouteLine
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
SURELY_STREAMS_MPS = 13.0  # even before it has been watched for long
STREAM_WITHIN_MPS = 0.7
EXPECTS_MORE_BELOW_MPS = 5.0  # of the ego
FOLLOWS_BY = (2.8, 38.0)  # seconds, or metres if that is less
FOLLOWS_LIKELIHOOD = 0.06

# A car that changes its speed has a second future, in which it goes on doing so.
CHANGES_PACE_FROM_MPS2 = 0.7
MOST_SPEEDING_UP_MPS2 = 3.0
SPEEDS_UP_FOR_S = 2.0

STOPS_FOR_RED_MPS2 = 6.0  # a car that would have to brake harder is expected to run the light
ONCOMING_COS = -0.8

SLIP_ROAD_MPS = 8.0  # tells a car on a slip road from one that turns at a town's junction
SLIP_ROAD_M = 120.0  # a lane that ends within this is one
CUTS_IN_OVER_S = 3.0
CUTS_IN_LIKELIHOOD = 0.15

KEEPS_OFFSET_M = 0.7  # a smaller offset from the lane's centre is only the steering's error
CENTRES_IN_S = 1.5  # such an error fades, or a wobble would be forecast to last
DRIFTING_MPS = 0.5  # sideways: less would take wobbles for lane changes, more sees a cut-in late
DRIFTS_FOR_S = 2.0  # a moment's drift says little about the time after this
LANE_WIDTH_M = 3.5  # a usual one: a drift ends in the middle of the next lane


class Future(NamedTuple):
    seen: Seen
    poses: np.ndarray  # x, y and yaw at FORECAST_TIMES_S. A standing body has one row.
    likelihood: float = 1.0


def futures(other: Placed, ego: Placed, traffic: np.ndarray) -> list[Future]:
    """`traffic` has the pose and the speed of each vehicle that keeps a steady pace."""
    seen, body = other.seen, other.body
    if not body.is_moving:
        return [Future(seen, np.array([body.pose], float))]
    if not (ways := _ways_taken(body)):
        times_s = FORECAST_TIMES_S.clip(max=WALKS_ON_S if body.kind == "walker" else math.inf)
        return [Future(seen, body.pose + np.outer(times_s, (*body.velocity_mps, 0.0)))]
    speed_mps, found = body.speed_mps, []
    accelerations_mps2 = [0.0]
    # One that is yet to pass the ego has not begun to stop in front of it.
    is_passing = other.cos > QUEUEING_COS and other.along_m < ego.along_m + 2 * ego.half_along_m
    change_mps2 = seen.acceleration_mps2 if is_passing else abs(seen.acceleration_mps2)
    if change_mps2 > CHANGES_PACE_FROM_MPS2:
        accelerations_mps2.append(seen.acceleration_mps2)
    # The ego's own light tells it of the crossing traffic's, but not of the oncoming cars'.
    is_oncoming = math.cos(body.pose.yaw_rad - ego.body.pose.yaw_rad) < ONCOMING_COS
    braking_m = speed_mps**2 / (2 * STOPS_FOR_RED_MPS2)
    for way, likelihood in zip(ways, _likelihoods(seen, ways, traffic), strict=True):
        lines_m = () if is_oncoming or body.is_emergency else way.path.red_lines_m
        line_m = next((m for m in lines_m if m - way.along_m > braking_m), math.inf)
        end_m = max(line_m - body.half_size_m[0], way.along_m)
        start = way.along_m, way.right_m, way.turn_rad, speed_mps
        for acceleration_mps2 in accelerations_mps2:
            poses = _follow(
                way.path.points_m, *start, acceleration_mps2, end_m, body.kind == "bicycle"
            )
            found.append(Future(seen, poses, likelihood))
    return found


def next_in_stream(
    ego: Placed, other: Placed, found: list[Future], traffic: np.ndarray
) -> list[Future]:
    """Another car may follow just out of sight, so a gap is best taken at its very start."""
    body, is_waiting = other.body, ego.body.speed_mps < EXPECTS_MORE_BELOW_MPS
    streams_from_mps = STREAMS_FROM_MPS if other.seen.is_steady else SURELY_STREAMS_MPS
    streams = body.paths and body.speed_mps > streams_from_mps
    is_across = math.cos(body.pose.yaw_rad - ego.body.pose.yaw_rad) < QUEUEING_COS
    if not (is_waiting and streams and is_across):
        return []
    follows_by_m = min(FOLLOWS_BY[0] * body.speed_mps, FOLLOWS_BY[1])
    steps = round(follows_by_m / body.speed_mps / WAYPOINT_STEP_S)
    ahead_m, right_m = body.pose.to_local(traffic[:, :2]).T
    is_in_its_wake = np.abs(right_m) < ON_LANE_M - 0.1 * ahead_m  # wider farther back, for bends
    is_same_way = np.cos(traffic[:, 2] - body.pose.yaw_rad) > 0
    if (is_in_its_wake & is_same_way & (ahead_m < -1) & (ahead_m > -2 * follows_by_m)).any():
        return []  # the next one is in sight
    unseen = other.seen._replace(body=replace(body, id=-body.id))
    before = body.pose - np.outer(FORECAST_TIMES_S[steps:0:-1], (*body.velocity_mps, 0.0))
    return [
        Future(unseen, np.vstack([before, poses[:-steps]]), FOLLOWS_LIKELIHOOD * likelihood)
        for _, poses, likelihood in found
        if likelihood > UNLIKELY
    ]


def cutting_in(other: Placed, ego: Placed, line: RouteLine) -> list[Future]:
    """A car on a slip road beside the route will not wait for the end of it."""
    body = other.body
    is_beside = other.cos > 0.95 and 2 < other.right_m < 6 and abs(other.along_m - ego.along_m) < 40
    if not (is_beside and body.kind == "vehicle"):
        return []
    lane = line.lane_at(other.along_m)
    if body.speed_mps < (SLIP_ROAD_MPS if lane.beside_sidewalk else STREAMS_FROM_MPS):
        return []
    ends = any(len(way.path.points_m) - way.along_m < SLIP_ROAD_M for way in _ways_taken(body))
    has_joined = any(line.lane_at(other.along_m - m).in_junction for m in range(0, 80, 10))
    if lane.right == Beside.SAME_WAY and not ends and (lane.beside_sidewalk or not has_joined):
        return []
    right_m = other.right_m * np.maximum(1 - FORECAST_TIMES_S / CUTS_IN_OVER_S, 0.0)
    points = line.points_beside(other.along_m + body.speed_mps * FORECAST_TIMES_S, right_m)
    poses = np.column_stack([points.real, points.imag, np.angle(np.gradient(points))])
    return [Future(other.seen, poses, CUTS_IN_LIKELIHOOD)]


class _Way(NamedTuple):
    """A lane path, and how a body stands on it."""

    path: LanePath
    along_m: float
    right_m: float
    turn_rad: float

    @property
    def misfit_m(self) -> float:
        return abs(self.right_m) + 3 * abs(self.turn_rad)


def _ways_taken(body: Body) -> list[_Way]:
    ways = [_Way(path, *_fit(path.points_m, *body.pose)) for path in body.paths]
    ways = [way for way in ways if abs(way.right_m) < ON_LANE_M and abs(way.turn_rad) < ON_LANE_RAD]
    if len(ways) < 2:
        return ways
    best_m = min(way.misfit_m for way in ways)
    return [way for way in ways if way.misfit_m < best_m + AS_LIKELY_WITHIN_M]


def _likelihoods(seen: Seen, ways: list[_Way], traffic: np.ndarray) -> list[float]:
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
def _travel_m(speed_mps: float, acceleration_mps2: float) -> np.ndarray:
    """It brakes until it stands, or speeds up for a while."""
    lasts_s = speed_mps / -acceleration_mps2 if acceleration_mps2 < 0 else SPEEDS_UP_FOR_S
    changing_s = np.minimum(FORECAST_TIMES_S, lasts_s)
    gain_mps2 = min(acceleration_mps2, MOST_SPEEDING_UP_MPS2)
    gained_m = gain_mps2 * changing_s * (FORECAST_TIMES_S - changing_s / 2)
    return np.asarray(speed_mps * FORECAST_TIMES_S + gained_m)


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
    end_m: float,
    is_cyclist: bool,
) -> np.ndarray:
    """The poses of a body that starts so on a path, and stops at `end_m`."""
    stations_m = np.minimum(along_m + _travel_m(speed_mps, acceleration_mps2), end_m)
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

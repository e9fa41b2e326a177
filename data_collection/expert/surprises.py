"""Futures of which there is no sign yet: more cars in a stream, and a car that cuts in."""

import math
from dataclasses import replace

import numpy as np

from data_collection.expert.detours import QUEUEING_COS, Placed
from data_collection.expert.forecast import (
    FORECAST_TIMES_S,
    ON_LANE_M,
    STREAMS_FROM_MPS,
    UNLIKELY,
    CarRows,
    Future,
    ways_taken,
)
from data_collection.expert.route import Beside, RouteLine
from planner.plan import WAYPOINT_STEP_S

SURELY_STREAMS_MPS = 13.0  # even before it has been watched for long
STREAM_SPACED_WITHIN_M = 60.0
EXPECTS_MORE_BELOW_MPS = 5.0  # of the ego
FOLLOWS_BY = (2.8, 38.0)  # seconds, or metres if that is less
FOLLOWS_LIKELIHOOD = 0.06  # behind a lone car
# A stream may go on for ever, so no later gap looks free, and a drive costs more the longer it is
# in the way. Each car is unlikely, since the ego would see it in time to give up.
STREAM_GOES_ON_S = np.arange(0.0, 5.5, 0.8)
STREAM_FOLLOWS_SOONER = 0.85
STREAM_LIKELIHOOD = 0.02
IN_PLAIN_VIEW_M = 30.0
JUNCTION_AHEAD_M = 10.0

SLIP_ROAD_MPS = 8.0  # tells a car on a slip road from one that turns at a town's junction
SLIP_ROAD_M = 120.0  # a lane that ends within this is one
CUTS_IN_WITHIN_M = 40.0
CUTS_IN_OVER_S = 3.0
CUTS_IN_LIKELIHOOD = 0.15


def next_in_stream(
    ego: Placed, other: Placed, found: list[Future], traffic: CarRows, line: RouteLine
) -> list[Future]:
    """More cars may follow just out of sight, so a gap is best taken at its very start."""
    body, is_waiting = other.body, ego.body.speed_mps < EXPECTS_MORE_BELOW_MPS
    streams_from_mps = STREAMS_FROM_MPS if other.seen.is_steady else SURELY_STREAMS_MPS
    streams = body.paths and body.speed_mps > streams_from_mps
    is_across = math.cos(body.pose.yaw_rad - ego.body.pose.yaw_rad) < QUEUEING_COS
    if not (is_waiting and streams and is_across):
        return []
    follows_by_m = min(FOLLOWS_BY[0] * body.speed_mps, FOLLOWS_BY[1])
    ahead_m, right_m = body.pose.to_local(traffic.steady[:, :2]).T
    is_in_line = np.abs(right_m) < ON_LANE_M + 0.1 * np.abs(ahead_m)  # wider far off, for bends
    ahead_m = ahead_m[is_in_line & (np.cos(traffic.steady[:, 2] - body.pose.yaw_rad) > 0)]
    if ((ahead_m < -1) & (ahead_m > -2 * follows_by_m)).any():
        return []  # the next one is in sight
    follows_by_s = follows_by_m / body.speed_mps
    has_leader = ((ahead_m > 1) & (ahead_m < STREAM_SPACED_WITHIN_M)).any()
    # A pass takes so long that only the next car matters, and there the ego can see far.
    is_at_junction = not line.is_mid_lane(ego.along_m + JUNCTION_AHEAD_M) or not line.is_mid_lane(
        ego.along_m
    )
    if not (is_at_junction and (has_leader or body.speed_mps > SURELY_STREAMS_MPS)):
        return _later(other, found, follows_by_s, FOLLOWS_LIKELIHOOD, 0)
    unseen = []
    for number, more_s in enumerate(STREAM_GOES_ON_S.tolist()):
        later = _later(
            other, found, STREAM_FOLLOWS_SOONER * follows_by_s + more_s, STREAM_LIKELIHOOD, number
        )
        if later and math.dist(later[0].poses[0, :2], ego.body.pose[:2]) > IN_PLAIN_VIEW_M:
            unseen += later
    return unseen


def _later(
    other: Placed, found: list[Future], delay_s: float, likelihood: float, number: int
) -> list[Future]:
    """A car that goes where `other` goes. It has its own id, so that the risks of several add."""
    body, steps = other.body, round(delay_s / WAYPOINT_STEP_S)
    seen = other.seen._replace(body=replace(body, id=-body.id * len(STREAM_GOES_ON_S) - number))
    before = body.pose - np.outer(FORECAST_TIMES_S[steps:0:-1], (*body.velocity_mps, 0.0))
    return [
        Future(seen, np.vstack([before, it.poses[:-steps]]), likelihood * it.likelihood)
        for it in found
        if it.likelihood > UNLIKELY
    ]


def cutting_in(other: Placed, ego: Placed, line: RouteLine) -> list[Future]:
    """A car on a slip road beside the route will not wait for the end of it."""
    body = other.body
    is_beside = other.cos > 0.95 and 2 < other.right_m < 6
    is_near = abs(other.along_m - ego.along_m) < CUTS_IN_WITHIN_M
    if not (is_beside and is_near and body.kind == "vehicle"):
        return []
    if any(abs(change_m - other.along_m) < CUTS_IN_WITHIN_M for change_m in line.lane_changes_m):
        return []  # here it is the route that leaves the lane
    lane = line.lane_at(other.along_m)
    if body.speed_mps < (SLIP_ROAD_MPS if lane.beside_sidewalk else STREAMS_FROM_MPS):
        return []
    ends = any(len(way.path.points_m) - way.along_m < SLIP_ROAD_M for way in ways_taken(body))
    has_joined = any(line.lane_at(other.along_m - m).in_junction for m in range(0, 80, 10))
    if lane.right == Beside.SAME_WAY and not ends and (lane.beside_sidewalk or not has_joined):
        return []
    right_m = other.right_m * np.maximum(1 - FORECAST_TIMES_S / CUTS_IN_OVER_S, 0.0)
    points = line.points_beside(other.along_m + body.speed_mps * FORECAST_TIMES_S, right_m)
    poses = np.column_stack([points.real, points.imag, np.angle(np.gradient(points))])
    return [Future(other.seen, poses, CUTS_IN_LIKELIHOOD)]

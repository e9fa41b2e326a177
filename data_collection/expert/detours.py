"""Sideways shifts of the route: round what blocks the lane, and out of an ambulance's way."""

import math
from typing import NamedTuple

import numpy as np

from data_collection.expert.route import Beside, RouteLine
from data_collection.expert.snapshot import Body

LOOKS_AHEAD_M = 70.0  # room for a ramp, and to brake before it if the other lane is taken
LOOKS_BEHIND_M = 90.0  # beyond SIREN_BEHIND_M, so that an ambulance is placed in its true lane

PASS_CLEARANCE_M = 0.75  # more reaches farther into the borrowed lane
NUDGE_CLEARANCE_M = 0.45  # less than for a pass, so that more is got round within the lane
OPEN_DOOR_M = 0.9  # left beside any parked car, since the API does not tell if a door is open
OFF_CENTRE_M = 0.5  # a parked car nearer to the middle of the lane is waited for
ONE_OBSTACLE_WITHIN_M = 22.0  # a shorter gap is not worth the two ramps, in and out again

# The road that a shift takes, by the lane that it borrows. A longer ramp can be driven faster, but
# starts sooner, so the shortest is into the oncoming lane.
RAMP_M = {Beside.NOTHING: 12.0, Beside.SAME_WAY: 18.0, Beside.ONCOMING: 10.0}
PULL_OUT_RAMP_M = 8.5  # short, to clear a car that is parked in front
KERBSIDE_FROM_M = 1.8  # half a lane: a start farther from the route is not in its lane

SIREN_BEHIND_M = 75.0  # far enough to find a gap and change lane before the ambulance arrives
SIREN_PASSED_M = 10.0  # it is this far ahead before the ego turns back in behind it
ALONGSIDE_M = 7.0  # centre to centre: a car that merges nearer than this has no room to spare
SLIP_ROAD_MPS = 9.0  # tells a car on a slip road from one that turns at an ordinary junction


class Placed(NamedTuple):
    """A body in the route's own coordinates."""

    body: Body
    along_m: float
    right_m: float
    cos: float  # of its heading, against the route's
    half_along_m: float
    half_across_m: float


class Detour(NamedTuple):
    start_m: float
    until_m: float  # where it begins to come back
    right_m: float
    ramp_m: float
    lane: Beside = Beside.NOTHING  # which it borrows, if any
    passed_mps: float = 0.0

    @property
    def end_m(self) -> float:
        return self.until_m + self.ramp_m

    def offsets_m(self, along_m: np.ndarray) -> np.ndarray:
        share = (np.minimum(along_m - self.start_m, self.end_m - along_m) / self.ramp_m).clip(0, 1)
        return np.asarray(self.right_m * share**2 * (3 - 2 * share))


def place(bodies: list[Body], line: RouteLine, progress_m: float) -> list[Placed]:
    if not bodies:
        return []
    poses = np.array([body.pose for body in bodies])
    window = line.window(progress_m - LOOKS_BEHIND_M, progress_m + LOOKS_AHEAD_M + 30)
    along_m, right_m, yaw_rad = line.locate(poses[:, :2], window)
    cos, sin = np.cos(poses[:, 2] - yaw_rad), np.abs(np.sin(poses[:, 2] - yaw_rad))
    long_m, wide_m, _ = np.array([body.half_size_m for body in bodies]).T
    halves_m = long_m * np.abs(cos) + wide_m * sin, long_m * sin + wide_m * np.abs(cos)
    rows = np.column_stack([along_m, right_m, cos, *halves_m]).tolist()
    return [Placed(body, *row) for body, row in zip(bodies, rows, strict=True)]


def detours_round(
    placed: list[Placed], ego: Placed, line: RouteLine, cruise_mps: float, given_up_on: set[int]
) -> list[Detour]:
    """In route order. A nudge borrows no lane."""
    groups: list[list[Placed]] = []
    nudges = []
    for other in sorted(placed, key=lambda other: other.along_m):
        ahead_m = other.along_m - ego.along_m
        if not -other.half_along_m - ego.half_along_m - 1 < ahead_m < LOOKS_AHEAD_M:
            continue
        if not _shift_m(other, ego, NUDGE_CLEARANCE_M, 0):
            continue
        if nudge := _nudge(other, ego, line):
            nudges.append(nudge)
        elif _blocks_for_good(other) or other.body.id in given_up_on:
            if not groups or other.along_m - groups[-1][-1].along_m > ONE_OBSTACLE_WITHIN_M:
                groups.append([])
            groups[-1].append(other)
    return [*filter(None, (_pass(group, ego, line, cruise_mps) for group in groups)), *nudges]


def _blocks_for_good(other: Placed) -> bool:
    body = other.body
    if body.kind == "bicycle":
        return other.cos > 0.9 and abs(other.right_m) > OFF_CENTRE_M
    return body.kind == "static" or (body.is_parked and abs(other.right_m) > OFF_CENTRE_M)


def _shift_m(other: Placed, ego: Placed, clearance_m: float, side: int) -> float:
    """How far to go to one side, or with side 0 to the nearer, to leave a clearance."""
    side = side or (-1 if other.right_m > 0 else 1)
    may_open_door = other.body.is_parked and other.body.kind == "vehicle" and abs(other.right_m) > 2
    reach_m = (
        other.half_across_m + ego.body.half_size_m[1] + clearance_m + OPEN_DOOR_M * may_open_door
    )
    return side * max(side * other.right_m + reach_m, 0.0)


def _nudge(other: Placed, ego: Placed, line: RouteLine) -> Detour | None:
    body, lane = other.body, line.lane_at(other.along_m)
    is_oncoming = body.kind == "vehicle" and other.cos < -0.9 and not lane.in_junction
    if body.kind == "walker" or (body.is_moving and not is_oncoming):
        return None
    shift_m = _shift_m(other, ego, NUDGE_CLEARANCE_M, 0)
    room_m = lane.width_m / 2 - ego.body.half_size_m[1]
    # The kerb's side has more to spare than the side of other traffic.
    room_m += 0.35 if shift_m > 0 and lane.right == Beside.NOTHING else 0.0
    if abs(shift_m) > room_m:
        return None
    ramp_m, reach_m = RAMP_M[Beside.NOTHING], other.half_along_m + ego.half_along_m
    meets_m = ego.along_m if body.is_moving else other.along_m - reach_m
    return Detour(meets_m - ramp_m, other.along_m + reach_m, shift_m, ramp_m)


def _pass(group: list[Placed], ego: Placed, line: RouteLine, cruise_mps: float) -> Detour | None:
    lane, options = line.lane_at(group[0].along_m), []
    for side, beside in ((-1, lane.left), (1, lane.right)):
        shift_m = max((_shift_m(other, ego, PASS_CLEARANCE_M, side) for other in group), key=abs)
        if beside != Beside.NOTHING and abs(shift_m) < 1.3 * lane.width_m:
            options.append((beside == Beside.ONCOMING, abs(shift_m), side, beside))
    if not options:
        return None
    _, shift_m, side, beside = min(options)
    if beside == Beside.SAME_WAY:
        shift_m = max(shift_m, lane.width_m)  # in the middle of a lane, its traffic knows to follow
    rear_m = min(other.along_m - other.half_along_m for other in group) - ego.half_along_m
    front_m = max(other.along_m + other.half_along_m for other in group) + ego.half_along_m
    its_mps, ramp_m = max(other.body.speed_mps for other in group), RAMP_M[beside]
    gaining_mps = max(0.7 * cruise_mps - its_mps, 2.0)
    front_m += its_mps * max(front_m - max(ego.along_m, rear_m - ramp_m), 0.0) / gaining_mps
    return Detour(rear_m - 0.9 * ramp_m, front_m, side * shift_m, ramp_m, beside, its_mps)


def pulling_out(ego: Placed) -> Detour | None:
    """For a route that starts with the car parked beside it."""
    if abs(ego.right_m) < KERBSIDE_FROM_M:
        return None
    return Detour(-math.inf, ego.along_m, ego.right_m, PULL_OUT_RAMP_M)


def needs_the_lane(other: Placed, ego: Placed, line: RouteLine) -> bool:
    """An emergency vehicle from behind, or a car that is running out of slip road alongside."""
    if other.body.kind != "vehicle" or not other.body.is_moving or other.cos < 0.8:
        return False
    ahead_m, lane = other.along_m - ego.along_m, line.lane_at(ego.along_m)
    if other.body.is_emergency:
        return abs(other.right_m) < lane.width_m / 2 and -SIREN_BEHIND_M < ahead_m < SIREN_PASSED_M
    is_alongside = abs(ahead_m) < ALONGSIDE_M and 0 < other.right_m < 2.2 * lane.width_m
    is_fast = other.body.speed_mps > SLIP_ROAD_MPS
    return is_alongside and is_fast and lane.in_junction and lane.right == Beside.NOTHING


def making_way(ego: Placed, line: RouteLine) -> list[Detour]:
    """A change into each lane that goes the same way, starting now."""
    lane, ramp_m = line.lane_at(ego.along_m), max(1.6 * ego.body.speed_mps, 12.0)
    return [
        Detour(ego.along_m, ego.along_m + LOOKS_AHEAD_M, side * lane.width_m, ramp_m, beside)
        for side, beside in ((1, lane.right), (-1, lane.left))
        if beside == Beside.SAME_WAY
    ]

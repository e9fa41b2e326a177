"""Sideways shifts of the route: round what blocks the lane, and out of an ambulance's way."""

import math
from typing import NamedTuple

import numpy as np

from data_collection.expert.route import Beside, RouteLine
from data_collection.expert.sight import Seen
from data_collection.expert.snapshot import MOVING_MPS, Body

LOOKS_AHEAD_M = 70.0  # room for a ramp, and to brake before it if the other lane is taken
LOOKS_BEHIND_M = 90.0  # beyond SIREN_BEHIND_M, so that an ambulance is placed in its true lane

PASS_CLEARANCE_M = 0.6  # more reaches farther into the borrowed lane
CYCLIST_CLEARANCE_M = 0.95
NUDGE_CLEARANCE_M = 0.45  # less than for a pass, so that more is got round within the lane
DOOR_HALF_SIZE_M = (1.0, 0.45, 0.5)
# A standing car that is no farther than this from the middle of its lane, and no more askew, is in
# a queue. One that is has been left there.
OFF_CENTRE_LANES = 0.2
QUEUEING_COS = 0.85
OUT_OF_LANE_M = 0.7  # of the ego, from the route
LOOKS_OUT_BY_M = 0.55
WIDEST_HALF_LANE_M = 2.5
HIDES_CONES_HALF_HEIGHT_M = 0.8
HIDDEN_WORKS_M = 13.0
ONE_OBSTACLE_WITHIN_M = 22.0  # a shorter gap is not worth the two ramps, in and out again

# The road that a shift takes, by the lane that it borrows. A longer ramp can be driven faster, but
# starts sooner, so the shortest is into the oncoming lane.
RAMP_M = {Beside.NOTHING: 12.0, Beside.SAME_WAY: 20.0, Beside.ONCOMING: 12.0}
OVERTAKES_AT_MPS2 = (1.3, 3.0)  # a cyclist is passed at leisure, or in less road
SLOWEST_GAIN_MPS = 2.0
RAMP_OVERLAP = 0.12  # of its length may lie beside the obstacle, since it is almost flat there

SIREN_BEHIND_M = 75.0  # far enough to find a gap and change lane before the ambulance arrives
SIREN_PASSED_M = 10.0  # it is this far ahead before the ego turns back in behind it


class Placed(NamedTuple):
    """A body in the route's own coordinates."""

    seen: Seen
    along_m: float
    right_m: float
    cos: float  # of its heading, against the route's
    half_along_m: float
    half_across_m: float

    @property
    def body(self) -> Body:
        return self.seen.body


class Detour(NamedTuple):
    start_m: float
    until_m: float  # where it begins to come back
    right_m: float
    ramp_m: float
    lane: Beside = Beside.NOTHING  # which it borrows, if any

    @property
    def has_no_start(self) -> bool:
        """It is taken at once, from wherever the ego is."""
        return self.start_m == -math.inf

    @property
    def end_m(self) -> float:
        return self.until_m + self.ramp_m

    def offsets_m(self, along_m: np.ndarray) -> np.ndarray:
        share = (np.minimum(along_m - self.start_m, self.end_m - along_m) / self.ramp_m).clip(0, 1)
        return np.asarray(self.right_m * (1 - np.cos(math.pi * share)) / 2)


def place(seen: list[Seen], line: RouteLine, progress_m: float) -> list[Placed]:
    if not (bodies := [it.body for it in seen]):
        return []
    poses = np.array([body.pose for body in bodies])
    window = line.window(progress_m - LOOKS_BEHIND_M, progress_m + LOOKS_AHEAD_M + 60)
    along_m, right_m, yaw_rad = line.locate(poses[:, :2], window)
    cos, sin = np.cos(poses[:, 2] - yaw_rad), np.abs(np.sin(poses[:, 2] - yaw_rad))
    long_m, wide_m, _ = np.array([body.half_size_m for body in bodies]).T
    halves_m = long_m * np.abs(cos) + wide_m * sin, long_m * sin + wide_m * np.abs(cos)
    rows = np.column_stack([along_m, right_m, cos, *halves_m]).tolist()
    return [Placed(it, *row) for it, row in zip(seen, rows, strict=True)]


def obstacles(
    placed: list[Placed], ego: Placed, line: RouteLine
) -> tuple[list[Detour], list[list[Placed]]]:
    """The nudges, which borrow no lane, and the groups that can be passed only by borrowing one."""
    groups: list[list[Placed]] = []
    nudges = []
    for other in sorted(placed, key=lambda other: other.along_m):
        ahead_m, near_side_m = other.along_m - ego.along_m, abs(other.right_m) - other.half_across_m
        if not (
            -ONE_OBSTACLE_WITHIN_M < ahead_m < LOOKS_AHEAD_M and near_side_m < WIDEST_HALF_LANE_M
        ):
            continue
        is_in_lane = near_side_m < line.lane_at(other.along_m).width_m / 2
        if is_in_lane and blocks_for_good(other, line):
            if not groups or other.along_m - groups[-1][-1].along_m > ONE_OBSTACLE_WITHIN_M:
                groups.append([])
            groups[-1].append(other)
        elif nudge := _nudge(other, ego, line):
            nudges.append(nudge)
    passed = []
    for group in groups:
        in_the_way = [it for it in group if _shift_m(it, ego, NUDGE_CLEARANCE_M, 0)]
        small = list(filter(None, (_nudge(other, ego, line) for other in in_the_way)))
        if len(small) == len(in_the_way) and len({it.right_m > 0 for it in small}) < 2:
            nudges += small
        # What is behind the ego counts only while it is still coming back from passing it.
        elif abs(ego.right_m) > OUT_OF_LANE_M or in_the_way[-1].along_m > ego.along_m:
            passed.append(
                [
                    it
                    for it in group
                    if it in in_the_way or (it.body.kind == "static" and abs(it.right_m) < 2)
                ]
            )
    return nudges, passed


def blocks_for_good(other: Placed, line: RouteLine) -> bool:
    body = other.body
    if body.kind in ("static", "walker"):
        return body.kind == "static"
    off_centre_m = OFF_CENTRE_LANES * line.lane_at(other.along_m).width_m
    is_mid_lane = line.is_mid_lane(other.along_m)
    if body.kind == "bicycle":
        return other.cos > QUEUEING_COS and is_mid_lane and other.right_m > off_centre_m / 2
    is_off_centre = is_mid_lane and abs(other.right_m) > off_centre_m
    return other.seen.is_settled and (is_off_centre or other.cos < QUEUEING_COS)


def sticks_out_m(ego: Placed, line: RouteLine) -> float:
    """How far the ego's centre or its nose is to the right of the route, if that is out of lane."""
    turn_rad = ego.body.pose.yaw_rad - np.interp(ego.along_m, line.along_m, line.yaws_rad)
    right_m = max(ego.right_m, ego.right_m + ego.half_along_m * math.sin(turn_rad), key=abs)
    return right_m if abs(right_m) > OUT_OF_LANE_M else 0.0


def _shift_m(other: Placed, ego: Placed, clearance_m: float, side: int) -> float:
    """How far to go to one side, or with side 0 to the nearer, to leave a clearance."""
    side = side or (-1 if other.right_m > 0 else 1)
    reach_m = other.half_across_m + ego.body.half_size_m[1] + clearance_m
    return side * max(side * other.right_m + reach_m, 0.0)


def doors(placed: list[Placed], ego: Placed, line: RouteLine) -> list[Placed]:
    """Each car at the kerb is taken to have a door open, since the API does not tell."""
    found = []
    for car in placed:
        if car.body.kind != "vehicle" or not car.seen.is_settled or not 2 < abs(car.right_m) < 4.5:
            continue
        side, lane = math.copysign(1, car.right_m), line.lane_at(car.along_m)
        is_at_kerb = (lane.right if side > 0 else lane.left) == Beside.NOTHING
        is_pulling_out = side * ego.right_m > 0.4 and abs(car.along_m - ego.along_m) < 15
        if (
            is_at_kerb
            and abs(car.cos) > QUEUEING_COS
            and line.is_mid_lane(car.along_m)
            and not is_pulling_out
        ):
            out_m = -side * (car.half_across_m + DOOR_HALF_SIZE_M[1])
            x_m, y_m = car.body.pose.to_parent((0.0, math.copysign(1, car.cos) * out_m)).tolist()
            pose = car.body.pose._replace(x_m=x_m, y_m=y_m)
            door = Seen(
                Body(car.body.id, "static", pose, car.body.z_m, DOOR_HALF_SIZE_M), is_settled=True
            )
            found.append(Placed(door, car.along_m, car.right_m + out_m, 1.0, *DOOR_HALF_SIZE_M[:2]))
    return found


def _nudge(other: Placed, ego: Placed, line: RouteLine) -> Detour | None:
    body, lane = other.body, line.lane_at(other.along_m)
    is_oncoming = body.kind == "vehicle" and other.cos < -0.9 and not lane.in_junction
    if body.kind == "walker" or (body.is_moving and not is_oncoming):
        return None
    shift_m = _shift_m(other, ego, NUDGE_CLEARANCE_M, 0)
    room_m = lane.width_m / 2 - ego.body.half_size_m[1]
    # The kerb's side has more to spare than the side of other traffic.
    room_m += 0.35 if shift_m > 0 and lane.right == Beside.NOTHING else 0.0
    if not shift_m or abs(shift_m) > room_m + NUDGE_CLEARANCE_M / 2:
        return None
    ramp_m, reach_m = RAMP_M[Beside.NOTHING], other.half_along_m + ego.half_along_m
    meets_m = min(ego.along_m, other.along_m) if body.is_moving else other.along_m - reach_m
    shift_m = max(-room_m, min(room_m, shift_m))
    return Detour(meets_m - ramp_m, other.along_m + reach_m, shift_m, ramp_m)


def passes(group: list[Placed], ego: Placed, line: RouteLine, cruise_mps: float) -> list[Detour]:
    """On each side that has room. The oncoming lane is taken only if no other is there."""
    lane, shifts = line.lane_at(group[0].along_m), []
    its_mps = max(other.body.speed_mps for other in group)
    clearance_m = CYCLIST_CLEARANCE_M if its_mps > MOVING_MPS else PASS_CLEARANCE_M
    for side, beside in ((-1, lane.left), (1, lane.right)):
        shift_m = max((_shift_m(it, ego, clearance_m, side) for it in group), key=abs)
        if beside != Beside.NOTHING and abs(shift_m) < 1.3 * lane.width_m:
            # In the middle of a lane, its traffic knows to follow.
            least_m = lane.width_m if beside == Beside.SAME_WAY else 0.0
            shifts.append((side * max(abs(shift_m), least_m), beside))
    rear_m = min(other.along_m - other.half_along_m for other in group) - ego.half_along_m
    front_m = max(_far_end_m(other, ego) for other in group) + ego.half_along_m
    found = []
    for right_m, beside in [it for it in shifts if it[1] == Beside.SAME_WAY] or shifts:
        ramp_m = RAMP_M[beside] * max(math.sqrt(abs(right_m) / lane.width_m), 0.6)
        gain_m = max(front_m - max(ego.along_m, rear_m - ramp_m), 0.0)
        for speeds_up_mps2 in OVERTAKES_AT_MPS2 if its_mps > MOVING_MPS else OVERTAKES_AT_MPS2[:1]:
            chase_s = _chase_s(gain_m, ego.body.speed_mps, its_mps, cruise_mps, speeds_up_mps2)
            until_m = front_m + its_mps * chase_s - RAMP_OVERLAP * ramp_m
            start_m = min(rear_m - (1 - RAMP_OVERLAP) * ramp_m, until_m - ramp_m)
            found.append(Detour(start_m, until_m, right_m, ramp_m, beside))
    return found


def lookouts(detour: Detour, ego: Placed, line: RouteLine) -> list[Detour]:
    """Before it takes the oncoming lane it keeps to that side, to see past the obstacle."""
    if detour.lane != Beside.ONCOMING:
        return []
    room_m = line.lane_at(detour.start_m).width_m / 2 - ego.body.half_size_m[1]
    right_m = math.copysign(min(room_m, LOOKS_OUT_BY_M, abs(detour.right_m)), detour.right_m)
    ramp_m = RAMP_M[Beside.NOTHING]
    return [Detour(detour.start_m - ramp_m - ego.half_along_m, detour.start_m, right_m, ramp_m)]


def _far_end_m(other: Placed, ego: Placed) -> float:
    """A tall barrier is taken to hide roadworks, until the ego can see past it."""
    body, is_unseen = other.body, ego.along_m < other.along_m - ego.half_along_m
    is_barrier = body.kind == "static" and body.half_size_m[2] > HIDES_CONES_HALF_HEIGHT_M
    return other.along_m + (HIDDEN_WORKS_M if is_barrier and is_unseen else other.half_along_m)


def _chase_s(
    gain_m: float, speed_mps: float, its_mps: float, cruise_mps: float, speeds_up_mps2: float
) -> float:
    """How long it takes to gain so much on a cyclist."""
    faster_mps = max(speed_mps - its_mps, 0.0)
    last_mps = math.sqrt(faster_mps**2 + 2 * speeds_up_mps2 * gain_m)
    mean_mps = min((faster_mps + last_mps) / 2, max(cruise_mps - its_mps, faster_mps))
    return gain_m / max(mean_mps, SLOWEST_GAIN_MPS)


def is_siren(other: Placed, ego: Placed, line: RouteLine) -> bool:
    """An emergency vehicle that comes from behind in the route's lane."""
    body = other.body
    return (
        body.is_emergency
        and body.is_moving
        and other.cos > QUEUEING_COS
        and abs(other.right_m) < line.lane_at(ego.along_m).width_m / 2
        and -SIREN_BEHIND_M < other.along_m - ego.along_m < SIREN_PASSED_M
    )


def lanes_beside(ego: Placed, line: RouteLine, for_m: float) -> list[Detour]:
    """A stay in each lane that goes the same way, starting now."""
    lane, ramp_m = line.lane_at(ego.along_m), max(RAMP_M[Beside.SAME_WAY], 2 * ego.body.speed_mps)
    return [
        Detour(-math.inf, ego.along_m + for_m, side * lane.width_m, ramp_m, beside)
        for side, beside in ((1, lane.right), (-1, lane.left))
        if beside == Beside.SAME_WAY
    ]


def offsets_along(planned: list[Detour], along_m: np.ndarray) -> np.ndarray:
    """How far to the right of the route the detours lead."""
    if not planned:
        return np.zeros_like(along_m)
    offsets_m = np.array([0 * along_m, *(detour.offsets_m(along_m) for detour in planned)])
    right_m: np.ndarray = offsets_m.min(axis=0) + offsets_m.max(axis=0)
    for detour, offset_m in zip(planned, offsets_m[1:], strict=True):
        if detour.lane != Beside.NOTHING:  # it overrules a nudge the other way
            is_farther = (offset_m - right_m) * detour.right_m > 0
            right_m = np.where(is_farther & (offset_m != 0), offset_m, right_m)
    return right_m

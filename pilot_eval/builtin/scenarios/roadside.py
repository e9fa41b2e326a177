"""Finds what lies beside a lane."""

import carla

from pilot_eval.builtin.scenarios.act import Act, UnplayableError
from pilot_eval.builtin.scenarios.parameters import TO_THE_RIGHT
from pilot_eval.builtin.scenarios.trail import Trail

CAR_HALF_WIDTH_M = 0.95
PARKING_CLEARED_M = 7.0  # at each end, since a parked car is found by its middle


def kerbside(lane: carla.Waypoint, side: int) -> carla.Location:
    """The middle of the sidewalk on one side, or a place just off the last lane."""
    outward, edge = lane.transform.get_right_vector() * side, lane
    while edge.lane_type != carla.LaneType.Sidewalk:
        # Left and right swap over beyond the centre line.
        rightwards = (side > 0) == (edge.lane_id * lane.lane_id > 0)
        beyond = edge.get_right_lane() if rightwards else edge.get_left_lane()
        if beyond is None:
            return carla.Location(edge.transform.location + outward * (edge.lane_width / 2 + 1.0))
        edge = beyond
    return edge.transform.location


def lane_beside(lane: carla.Waypoint, side: int) -> carla.Waypoint:
    """Of any type."""
    found = lane.get_right_lane() if side == TO_THE_RIGHT else lane.get_left_lane()
    if found is None:
        name = "right" if side == TO_THE_RIGHT else "left"
        raise UnplayableError(f"there is no lane on the {name} of the route")
    return found


def next_lane_m(lane: carla.Waypoint, side: int, outward: int = 0) -> float:
    """How far to the right the next lane's middle is.

    With `outward` at 1 or -1, it is where scenario_runner parks: away from the road, or towards it.
    """
    width_m = lane_beside(lane, side).lane_width
    shift_m = outward * (width_m - CAR_HALF_WIDTH_M) / 4
    return float(side * ((lane.lane_width + width_m) / 2 + shift_m))


def clear_parking(act: Act, road: Trail, right_m: float, from_m: float, to_m: float) -> None:
    stretch_m = road.shifted(right_m).between(from_m - PARKING_CLEARED_M, to_m + PARKING_CLEARED_M)
    act.stage.traffic.keep_clear_of(stretch_m)

"""How fast the expert goes on a free road: no faster than lets it stop for a walker."""

import math

from data_collection.expert.detours import Placed
from data_collection.expert.route import RouteLine
from data_collection.expert.speed import CALM

BESIDE_SIDEWALK_MPS = 10.5  # from which it can stop for a walker who steps out 12 m ahead

PAST_HIDING_PLACE_MPS = 9.0  # slower still, since a hidden walker gives less warning
SLOW_FROM_M = 14.0  # before a hiding place: slowing beside it would be too late for the walker
HIDES_FROM_HALF_HEIGHT_M = 0.5  # a walker shows above anything under a metre tall
HIDES_WITHIN_M = 9.0  # of the route: a walker from farther off is in view for long enough


def careful_mps(placed: list[Placed], ego: Placed, line: RouteLine) -> float:
    has_sidewalk = line.lane_at(ego.along_m + ego.body.speed_mps).beside_sidewalk
    hiding_m = [other.along_m - ego.along_m for other in placed if _may_hide_a_walker(other, line)]
    nearest_m = min((ahead_m for ahead_m in hiding_m if ahead_m > 0), default=math.inf)
    braking = 2 * CALM.braking_mps2 * max(nearest_m - SLOW_FROM_M - ego.body.speed_mps, 0.0)
    return min(
        math.sqrt(PAST_HIDING_PLACE_MPS**2 + braking),
        BESIDE_SIDEWALK_MPS if has_sidewalk else math.inf,
    )


def _may_hide_a_walker(other: Placed, line: RouteLine) -> bool:
    body = other.body
    is_tall = body.half_size_m[2] > HIDES_FROM_HALF_HEIGHT_M
    if not (is_tall and (body.kind == "static" or body.is_parked)):
        return False
    near_side_m = abs(other.right_m) - other.half_across_m
    return line.lane_at(other.along_m).width_m / 2 < near_side_m < HIDES_WITHIN_M

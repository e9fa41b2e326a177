"""How fast the expert goes on a free road. It judges that from what is in view, not from signs."""

import math

import numpy as np

from data_collection.expert.detours import Placed
from data_collection.expert.route import Beside, RouteLine
from data_collection.expert.sight import EYE_HEIGHT_M, Point, Sighted, is_hidden
from pilot_core.compiling import compiled

STREET_MPS = 10.5  # beside a sidewalk. It can stop from this for a walker who steps out 12 m ahead.
COUNTRY_ROAD_MPS = 15.0
MOTORWAY_MPS = 20.0

# It keeps up with the fastest car that goes its way within these bounds.
TRAFFIC_ALONG_M = (-45.0, 70.0)
TRAFFIC_ACROSS_M = 9.0
OVER_TRAFFIC_MPS = 0.5

# It slows before a walker who stands by the road, and before any place there that it cannot see.
WARY_MPS = 9.0
WARY_FROM_M = 14.0  # slowing beside the place would be too late
WARY_FOR_M = WARY_FROM_M + 8.0
WALKER_WITHIN_M = 7.0
BLIND_SPOTS_AHEAD_M = 60
BLIND_SPOTS_ASIDE_M = (-5.5, -3.5, 3.0, 4.5, 6.0)
WALKERS_WAIST_M = 1.0


def cruise_mps(placed: list[Placed], ego: Placed, line: RouteLine) -> float:
    lane = line.lane_at(ego.along_m + 2 * ego.body.speed_mps)
    if lane.beside_sidewalk:
        road_mps = STREET_MPS
    else:
        road_mps = MOTORWAY_MPS if Beside.SAME_WAY in (lane.left, lane.right) else COUNTRY_ROAD_MPS
    behind_m, ahead_m = TRAFFIC_ALONG_M
    traffic_mps = (
        other.body.speed_mps + OVER_TRAFFIC_MPS
        for other in placed
        if other.cos > 0.8
        and abs(other.right_m) < TRAFFIC_ACROSS_M
        and behind_m < other.along_m - ego.along_m < ahead_m
        and not other.body.is_emergency
    )
    return max(road_mps, *traffic_mps, 0.0)


def wary_from_m(placed: list[Placed], ego: Placed, sighted: Sighted, line: RouteLine) -> float:
    """How far ahead the ego must be down to `WARY_MPS`."""
    walkers_m = (
        other.along_m - ego.along_m
        for other in placed
        if other.body.kind == "walker"
        and abs(other.right_m) < WALKER_WITHIN_M
        and other.along_m > ego.along_m
    )
    ahead_m = ego.along_m + np.arange(BLIND_SPOTS_AHEAD_M + 1.0)
    points = line.points_beside(ahead_m, np.zeros_like(ahead_m))
    return min([_blind_spot_m(points, sighted.eye_m, sighted.screens), *walkers_m]) - WARY_FROM_M


@compiled()
def _blind_spot_m(points: np.ndarray, eye_m: Point, screens: np.ndarray) -> float:
    z_m = eye_m[2] - EYE_HEIGHT_M + WALKERS_WAIST_M
    for ahead_m in range(3, BLIND_SPOTS_AHEAD_M if len(screens) else 0):
        rightwards = 1j * (points[ahead_m + 1] - points[ahead_m])
        for right_m in BLIND_SPOTS_ASIDE_M:
            spot = points[ahead_m] + right_m * rightwards
            if is_hidden(eye_m, (spot.real, spot.imag, z_m), screens, -1):
                return float(ahead_m)
    return math.inf

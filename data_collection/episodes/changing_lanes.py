"""When a rider may change lane, and the room that it takes up while it does."""

import math

import numpy as np

from data_collection.episodes.lanes import YAW_RAD
from pilot_core.angles import wrapped_rad
from pilot_core.compiling import compiled

LANE_CHANGE_S = 3.0
SHORTEST_LANE_CHANGE_M = 12
IN_THE_LANE_M = 1.6  # from its middle to a body's side


@compiled(fastmath=True)
def eased(share: np.ndarray | float) -> np.ndarray | float:
    """How far across it is, when it is so far along."""
    return share**2 * (3 - 2 * share)


@compiled(fastmath=True)
def with_claims(riders: np.ndarray, bodies: np.ndarray) -> np.ndarray:
    """The bodies as others must heed them: one that changes lane reaches into the new lane.

    Otherwise a car would draw level with it before it had left its own.
    """
    claims = bodies.copy()
    for row in range(1, len(riders)):
        rider, claim = riders[row], claims[row]
        rest_m = rider.changes_lane_until_m - rider.along_m
        if rest_m > 0:
            right_m = rider.change_right_m * eased(rest_m / rider.change_length_m)
            claim.x_m -= right_m / 2 * math.sin(claim.yaw_rad)
            claim.y_m += right_m / 2 * math.cos(claim.yaw_rad)
            claim.half_width_m += abs(right_m) / 2
    return claims


@compiled(fastmath=True)
def has_room(row: int, riders: np.ndarray, way: np.ndarray, bodies: np.ndarray) -> bool:
    """Whether a rider could change onto a way that starts beside it."""
    rider, me, claims = riders[row], bodies[row], with_claims(riders, bodies)
    for other in range(len(claims)):
        body = claims[other]
        if other == row or not body.half_height_m:
            continue
        # On a bend, the line between two places of a lane runs half way between their headings.
        turn_rad = wrapped_rad(body.yaw_rad - way[0, YAW_RAD])
        yaw_rad = way[0, YAW_RAD] + turn_rad / 2 * (abs(turn_rad) < math.pi / 2)
        cos, sin = math.cos(yaw_rad), math.sin(yaw_rad)
        dx, dy = body.x_m - way[0, 0], body.y_m - way[0, 1]
        ahead_m, right_m = dx * cos + dy * sin, dy * cos - dx * sin
        if abs(right_m) - body.half_width_m > IN_THE_LANE_M + 0.04 * abs(ahead_m):
            continue
        its_mps = body.vx_mps * cos + body.vy_mps * sin
        rear_mps, front_mps = (
            (rider.speed_mps, its_mps) if ahead_m > 0 else (its_mps, rider.speed_mps)
        )
        needed_m = rider.gap_m + 0.5 * rider.headway_s * rear_mps
        needed_m += rider.accepts_gap_s * max(rear_mps - front_mps, 0.0)
        if abs(ahead_m) - me.half_length_m - body.half_length_m < needed_m:
            return False
    return True

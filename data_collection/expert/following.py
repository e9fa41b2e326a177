"""How a car follows the one ahead of it, be it the ego or a car that is being forecast."""

import math

import numpy as np

from pilot_core.angles import wrapped_rad
from pilot_core.compiling import compiled
from planner.plan import WAYPOINT_STEP_S

Leader = tuple[float, float, float]  # the gap to it, its speed, and how hard it brakes
NO_LEADER = (math.inf, 0.0, 0.0)
LEADS_WITHIN_M, LEADS_ASIDE_M, LEADS_ASKEW_RAD = 60.0, 1.7, 0.8

MOST_SPEEDING_UP_MPS2 = 3.0
CHANGES_PACE_FOR_S = 2.0  # a moment's acceleration says little about the time after this
STOPS_AT_MPS2 = 4.0  # for a red light, unless it is too near for that
# Another driver's manner. It is a close one, so that a forecast is slowed no more than is sure.
OTHERS_BRAKING_MPS2, OTHERS_GAP_M, OTHERS_HEADWAY_S = 3.0, 2.0, 0.8


@compiled(inline="always")
def gipps_mps(
    room_m: float, its_mps: float, braking_mps2: float, lag_s: float, trust: float
) -> float:
    """Gipps's rule: the speed from which a car could still stop if what is ahead braked."""
    lag_mps, energy = braking_mps2 * lag_s, trust * its_mps**2 + 2 * braking_mps2 * room_m
    return math.sqrt(lag_mps**2 + max(energy, 0.0)) - lag_mps


@compiled()
def leader_of(
    cars: np.ndarray, x_m: float, y_m: float, yaw_rad: float, half_length_m: float
) -> Leader:
    """`cars` is as in `forecast.CarRows`."""
    leader = NO_LEADER
    for its_x_m, its_y_m, its_yaw_rad, speed_mps, acceleration_mps2, its_half_m in cars:
        dx, dy, turn_rad = its_x_m - x_m, its_y_m - y_m, wrapped_rad(its_yaw_rad - yaw_rad)
        # On a bend, the chord between two cars of one lane points half way round.
        cos, sin = math.cos(yaw_rad + turn_rad / 2), math.sin(yaw_rad + turn_rad / 2)
        gap_m = dx * cos + dy * sin - half_length_m - its_half_m
        is_in_lane = abs(dy * cos - dx * sin) < LEADS_ASIDE_M and abs(turn_rad) < LEADS_ASKEW_RAD
        if is_in_lane and 0 < gap_m < min(leader[0], LEADS_WITHIN_M):
            leader = gap_m, speed_mps, max(-acceleration_mps2, 0.0)
    return leader


@compiled()
def travel_m(
    speed_mps: float, acceleration_mps2: float, leader: Leader, stop_m: float, steps: int
) -> np.ndarray:
    """It brakes until it stands, or speeds up for a while. A leader only ever slows it gently."""
    gone_m, (gap_m, its_mps, its_braking_mps2) = np.zeros(steps + 1), leader
    gain_mps = min(acceleration_mps2, MOST_SPEEDING_UP_MPS2) * WAYPOINT_STEP_S
    stopping_mps2 = max(STOPS_AT_MPS2, speed_mps**2 / (2 * max(stop_m, 0.01)))
    for step in range(steps):
        is_early = (step + 0.5) * WAYPOINT_STEP_S < CHANGES_PACE_FOR_S
        next_mps = max(speed_mps + gain_mps * (is_early or gain_mps < 0), 0.0)
        if gap_m < math.inf:
            its_mps = max(its_mps - its_braking_mps2 * WAYPOINT_STEP_S * is_early, 0.0)
            gap_m += (its_mps - speed_mps) * WAYPOINT_STEP_S
            safe_mps = gipps_mps(
                gap_m - OTHERS_GAP_M, its_mps, OTHERS_BRAKING_MPS2, OTHERS_HEADWAY_S, 1.0
            )
            next_mps = min(
                next_mps, max(safe_mps, speed_mps - OTHERS_BRAKING_MPS2 * WAYPOINT_STEP_S)
            )
        room_m = max(stop_m - gone_m[step] - speed_mps * WAYPOINT_STEP_S, 0.0)
        next_mps = min(next_mps, math.sqrt(2 * stopping_mps2 * room_m))
        gone_m[step + 1] = min(gone_m[step] + (speed_mps + next_mps) / 2 * WAYPOINT_STEP_S, stop_m)
        speed_mps = next_mps
    return gone_m

"""The expert's plan for one snapshot."""

import math
from typing import NamedTuple

import numpy as np

from data_collection.expert.hazards import HORIZON_M, Hazard, hazard_from, merge_hazard
from data_collection.expert.route import RouteLine
from data_collection.expert.snapshot import Snapshot, StopLine
from planner.frames import Pose, arc_lengths_m, interpolate
from planner.localisation import STANDSTILL_MPS
from planner.plan import (
    PATH_POINTS,
    PATH_STEP_M,
    WAITING_DISTANCE_M,
    WAYPOINT_STEP_S,
    WAYPOINTS,
    Plan,
    Signal,
)

TOP_SPEED_MPS = 14.0
ACCELERATION_MPS2, GENTLE_BRAKING_MPS2, HARD_BRAKING_MPS2 = 2.4, 2.8, 7.0
STOPS_FOR_YELLOW_MPS2 = 4.0
STOP_COUNTS_WITHIN_M = 6.0
REJOIN_M = 6.0
NOT_WORTH_CREEPING_M = 0.6


class Decision(NamedTuple):
    plan: Plan
    progress_m: float
    stop_line: StopLine | None


class Expert:
    """It remembers only how far along the route it is, and the last sign that it stopped for."""

    def __init__(self, line: RouteLine) -> None:
        self.line = line
        self._progress_m = 0.0
        self._obeyed_line_m = -math.inf

    def decide(self, world: Snapshot) -> Decision:
        ego, line = world.ego, self.line
        self._progress_m = here_m = line.progress_m(ego.pose.position_m, self._progress_m)
        hazards = [hazard_from(body, ego, line, here_m) for body in world.others]
        hazards.append(merge_hazard(world.others, ego, line, here_m))
        # Once the bumper is over a line, the cameras have passed its light.
        bumper_m = here_m + ego.half_size_m[0]
        ahead = (s for s in world.stop_lines if bumper_m < s.along_m < here_m + HORIZON_M)
        if stop_line := next(ahead, None):
            hazards.append(self._signal_hazard(stop_line, world))
        cruise_mps = min(world.speed_limit_mps, TOP_SPEED_MPS)
        speeds_mps = speed_profile(
            line, here_m, ego.speed_mps, cruise_mps, [h for h in hazards if h]
        )
        return Decision(
            Plan.along(path_from(ego.pose, line, here_m), speeds_mps), here_m, stop_line
        )

    def _signal_hazard(self, stop_line: StopLine, world: Snapshot) -> Hazard | None:
        distance_m, speed_mps = stop_line.along_m - self._progress_m, world.ego.speed_mps
        if stop_line.signal == Signal.STOP_SIGN:
            if speed_mps < STANDSTILL_MPS and distance_m < STOP_COUNTS_WITHIN_M:
                self._obeyed_line_m = stop_line.along_m
            must_stop = stop_line.along_m != self._obeyed_line_m
        elif stop_line.signal == Signal.YELLOW:
            room_m = distance_m - world.ego.half_size_m[0] - 1.0
            must_stop = speed_mps**2 < 2 * STOPS_FOR_YELLOW_MPS2 * room_m
        else:
            must_stop = stop_line.signal == Signal.RED
        return Hazard(distance_m - WAITING_DISTANCE_M[stop_line.signal]) if must_stop else None


def path_from(pose: Pose, line: RouteLine, progress_m: float) -> np.ndarray:
    """An ego-frame path that starts at the car and eases back onto the route."""
    ahead_m = np.arange(0.0, 1.2 * PATH_POINTS * PATH_STEP_M, PATH_STEP_M / 2)
    route_m = pose.to_local(line.at(progress_m + ahead_m))
    rejoined = np.minimum(ahead_m / (REJOIN_M + 2 * np.linalg.norm(route_m[0])), 1.0)
    path_m = route_m - route_m[0] * (1 - rejoined[:, None]) ** 2
    return interpolate(PATH_STEP_M * np.arange(1, PATH_POINTS + 1), arc_lengths_m(path_m), path_m)


def speed_profile(
    line: RouteLine, progress_m: float, speed_mps: float, cruise_mps: float, hazards: list[Hazard]
) -> np.ndarray:
    """Roll the car forward, always slow enough to brake gently for every bend and hazard."""
    window = line.window(progress_m, progress_m + 2 * HORIZON_M)
    ahead_m = line.along_m[window] - progress_m
    energy = line.corner_speeds_mps[window] ** 2 + 2 * GENTLE_BRAKING_MPS2 * ahead_m
    bend_mps = np.sqrt(
        np.minimum.accumulate(energy[::-1])[::-1] - 2 * GENTLE_BRAKING_MPS2 * ahead_m
    )
    travelled_m, speeds_mps = 0.0, []
    for step in range(WAYPOINTS):
        allowed_mps = min(cruise_mps, float(np.interp(travelled_m, ahead_m, bend_mps)))
        for hazard in hazards:
            room_m = hazard.room_m + hazard.speed_mps * step * WAYPOINT_STEP_S - travelled_m
            if speed_mps < STANDSTILL_MPS and room_m < NOT_WORTH_CREEPING_M:
                room_m = min(room_m, 0.0)
            allowed_mps = min(allowed_mps, _safe_speed_mps(room_m, hazard))
        fastest_mps = speed_mps + ACCELERATION_MPS2 * WAYPOINT_STEP_S
        speed_mps = max(
            min(allowed_mps, fastest_mps), speed_mps - HARD_BRAKING_MPS2 * WAYPOINT_STEP_S
        )
        travelled_m += speed_mps * WAYPOINT_STEP_S
        speeds_mps.append(speed_mps)
    return np.array(speeds_mps)


def _safe_speed_mps(room_m: float, hazard: Hazard) -> float:
    """Gipps's rule: the speed from which the ego could still stop if the hazard braked."""
    lag_mps = GENTLE_BRAKING_MPS2 * (hazard.headway_s + WAYPOINT_STEP_S)
    energy = hazard.speed_mps**2 / 2 + 2 * GENTLE_BRAKING_MPS2 * room_m
    return math.sqrt(lag_mps**2 + max(energy, 0.0)) - lag_mps

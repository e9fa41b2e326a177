"""The ego car at one tick, and its progress along the route."""

import math
from dataclasses import dataclass

import carla
import numpy as np

from pilot_eval.builtin.lane_graph import xyz
from pilot_eval.builtin.tracing import TracedRoute

# As in scenario_runner's RouteCompletionTest.
LOOK_AHEAD_POINTS = 2  # so few that a short cut earns no progress
FINISH_PERCENT = 99.0  # a route is complete beyond this, if the car is also near its end
FINISH_WITHIN_M = 10.0


def ground_speed_mps(actor: carla.Actor) -> float:
    velocity = actor.get_velocity()
    return math.hypot(velocity.x, velocity.y)


@dataclass(frozen=True)
class EgoState:
    time_s: float
    transform: carla.Transform
    speed_mps: float
    speed_limit_mps: float
    index: int  # the last route point passed
    along_m: float
    completion_percent: float

    @property
    def location(self) -> carla.Location:
        return self.transform.location


class Progress:
    def __init__(self, route: TracedRoute) -> None:
        self._route, self._index = route, 0

    def update(
        self, time_s: float, transform: carla.Transform, speed_mps: float, speed_limit_mps: float
    ) -> EgoState:
        route, here_m = self._route, np.array(xyz(transform.location))
        ahead = slice(self._index, self._index + LOOK_AHEAD_POINTS + 1)
        passed = ((here_m - route.points_m[ahead]) * route.headings[ahead]).sum(axis=1) > 0
        self._index += int(np.flatnonzero(passed).max(initial=0))
        along_m = float(route.along_m[self._index])
        percent = round(100 * along_m / float(route.along_m[-1]), 2)
        if percent > FINISH_PERCENT and math.dist(here_m, route.points_m[-1]) < FINISH_WITHIN_M:
            percent = 100.0
        return EgoState(
            time_s, transform, speed_mps, speed_limit_mps, self._index, along_m, percent
        )

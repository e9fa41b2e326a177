"""The ego car at one tick, and its progress along the route."""

import math
from dataclasses import dataclass

import carla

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
    location: carla.Location  # that of `transform`, which is slow to ask for it


class Progress:
    def __init__(self, route: TracedRoute) -> None:
        self._points_m, self._headings = route.points_m.tolist(), route.headings.tolist()
        self._along_m: list[float] = route.along_m.tolist()
        self._index = 0

    def update(
        self, time_s: float, transform: carla.Transform, speed_mps: float, speed_limit_mps: float
    ) -> EgoState:
        x_m, y_m, z_m = here_m = xyz(location := transform.location)
        first, last = self._index, min(self._index + LOOK_AHEAD_POINTS, len(self._along_m) - 1)
        for index in range(first + 1, last + 1):
            (at_x, at_y, at_z), (dx, dy, dz) = self._points_m[index], self._headings[index]
            if (x_m - at_x) * dx + (y_m - at_y) * dy + (z_m - at_z) * dz > 0:
                self._index = index
        along_m = self._along_m[self._index]
        percent = round(100 * along_m / self._along_m[-1], 2)
        if percent > FINISH_PERCENT and math.dist(here_m, self._points_m[-1]) < FINISH_WITHIN_M:
            percent = 100.0
        return EgoState(
            time_s, transform, speed_mps, speed_limit_mps, self._index, along_m, percent, location
        )

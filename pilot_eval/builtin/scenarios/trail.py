"""A line for scripted actors to follow or to stand along."""

import math
from functools import cached_property

import carla
import numpy as np
from numpy.typing import ArrayLike

from pilot_core.frames import arc_lengths_m, interpolate
from pilot_core.lane_walks import Track
from pilot_eval.builtin.lane_graph import place_of
from pilot_eval.builtin.scenario_world import ScenarioWorld
from pilot_eval.builtin.scenarios.act import UnplayableError

SHORTEST_TRAIL_M = 5
CAR_LIFT_M = 0.3  # so that a new car does not start inside the road
BEYOND_ROUTE_STEP_M = 2.0


class Trail:
    """Its points are about a metre apart, and distances along it count them from `start_m`."""

    def __init__(self, points_m: np.ndarray, start_m: float = 0.0) -> None:
        if len(points_m) < SHORTEST_TRAIL_M:
            raise UnplayableError("the lane that it needs is too short")
        self.points_m, self.start_m, self.end_m = points_m, start_m, start_m + len(points_m) - 1
        steps_m = np.gradient(points_m[:, :2], axis=0)
        self._headings = steps_m / np.linalg.norm(steps_m, axis=1, keepdims=True).clip(1e-6)

    @classmethod
    def through(cls, points_m: np.ndarray, start_m: float = 0.0) -> "Trail":
        along_m = arc_lengths_m(points_m)
        return cls(interpolate(np.arange(along_m[-1] + 1e-6), along_m, points_m), start_m)

    @classmethod
    def of(cls, track: Track) -> "Trail":
        return cls.through(np.array([place_of(waypoint) for waypoint in track]))

    @cached_property
    def rows(self) -> list[list[float]]:
        """The x, y and z of each point, and the cosine and sine of its heading."""
        return list(np.hstack([self.points_m, self._headings]).tolist())

    def shifted(self, right_m: ArrayLike) -> "Trail":
        """By one distance, or by one for each point."""
        cos, sin = self._headings.T
        rights = np.column_stack([-sin, cos, np.zeros_like(cos)])
        return Trail(self.points_m + np.reshape(right_m, (-1, 1)) * rights, self.start_m)

    def swerving(self, from_m: float, over_m: float, before_m: float, after_m: float) -> "Trail":
        """It eases from one distance to the right of this trail to another."""
        share = ((self.start_m + np.arange(len(self.points_m)) - from_m) / over_m).clip(0, 1)
        return self.shifted(before_m + (after_m - before_m) * share**2 * (3 - 2 * share))

    def between(self, from_m: float, to_m: float) -> np.ndarray:
        return self.points_m[self.index_at(from_m) : self.index_at(to_m) + 1]

    def index_at(self, along_m: float) -> int:
        return min(max(round(along_m - self.start_m), 0), len(self.points_m) - 1)

    def place(
        self,
        along_m: float,
        right_m: float = 0.0,
        turn_deg: float = 0.0,
        lift_m: float = CAR_LIFT_M,
    ) -> carla.Transform:
        index = self.index_at(along_m)
        (x_m, y_m, z_m, cos, sin), ahead_m = self.rows[index], along_m - self.start_m - index
        x_m, y_m = x_m + ahead_m * cos - right_m * sin, y_m + ahead_m * sin + right_m * cos
        rotation = carla.Rotation(yaw=math.degrees(math.atan2(sin, cos)) + turn_deg)
        return carla.Transform(carla.Location(x_m, y_m, z_m + lift_m), rotation)

    def locate(self, location: carla.Location) -> tuple[float, float]:
        """How far along it a place is, and how far to its right."""
        offsets_m = self.points_m - (location.x, location.y, location.z)
        return self.seen_from(int(np.einsum("ij,ij->i", offsets_m, offsets_m).argmin()), location)

    def seen_from(self, index: int, location: carla.Location) -> tuple[float, float]:
        """As `locate`, where the nearest point is known."""
        x_m, y_m, _, cos, sin = self.rows[index]
        dx_m, dy_m = location.x - x_m, location.y - y_m
        return self.start_m + index + dx_m * cos + dy_m * sin, dy_m * cos - dx_m * sin


def road_trail(stage: ScenarioWorld, from_m: float, to_m: float) -> Trail:
    """A stretch of the route, with the route's distances. Past its ends it follows the lane."""
    route = stage.route
    first, last = route.index_at(from_m), route.index_at(to_m)
    before = _beyond(route.waypoints[0], -from_m, carla.Waypoint.previous)[::-1]
    after = _beyond(route.waypoints[-1], to_m - route.along_m[-1], carla.Waypoint.next)
    points_m = np.vstack([*before, route.points_m[first : last + 1], *after])
    before_m = arc_lengths_m(points_m[: len(before) + 1])[-1]
    return Trail.through(points_m, float(route.along_m[first] - before_m))


def _beyond(
    end: carla.Waypoint, length_m: float, step: carla.Waypoint
) -> list[tuple[float, float, float]]:
    points_m: list[tuple[float, float, float]] = []
    while len(points_m) * BEYOND_ROUTE_STEP_M < length_m:
        if not (found := step(end, BEYOND_ROUTE_STEP_M)):
            break
        end = found[0]
        points_m.append(place_of(end))
    return points_m

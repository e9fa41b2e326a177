"""Joins a route's keypoints along the lanes of a map, with a point every metre."""

import heapq
import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import carla
import numpy as np

from pilot_core.errors import InputError
from pilot_core.frames import arc_lengths_m
from pilot_core.road_options import RoadOption
from pilot_core.route_files import Point, Route

STEP_M = 1.0  # as dense as the leaderboard's routes, since criteria look ahead by points
REACHED_WITHIN_M = 1.0  # no step skips a keypoint, and the next lane does not count
OFF_MAP_M = 20.0  # a keypoint farther from any lane is refused, not moved onto the nearest
STRAIGHT_WITHIN_DEG = 35.0  # as in CARLA's route planner

# Metres ahead that a lane change lands, and its cost. The short one is for close keypoints.
LANE_CHANGES_M = ((5.0, 9.0), (1.0, 14.0))
PREFER_EARLY_CHANGE = 1e-3  # of the cost so far: just enough to break ties between equal paths


def xyz(location: carla.Vector3D) -> Point:
    return location.x, location.y, location.z


@dataclass(frozen=True)
class TracedRoute:
    waypoints: list[carla.Waypoint]
    options: list[RoadOption]
    points_m: np.ndarray  # (N, 3)
    headings: np.ndarray  # (N, 3) unit vectors
    along_m: np.ndarray

    def index_at(self, along_m: float) -> int:
        return min(int(np.searchsorted(self.along_m, along_m)), len(self.along_m) - 1)


class _Step(NamedTuple):
    waypoint: carla.Waypoint
    keypoints_passed: int
    option: RoadOption
    before: "_Step | None"


def trace(town: carla.Map, route: Route) -> TracedRoute:
    starts = [town.get_waypoint(carla.Location(*point)) for point in route.keypoints_m]
    goals_m = [xyz(waypoint.transform.location) for waypoint in starts]
    for point, goal in zip(route.keypoints_m, goals_m, strict=True):
        if math.dist(point[:2], goal[:2]) > OFF_MAP_M:
            raise InputError(
                f"Route {route.id}: the position {point} is not on a road of {route.town}."
            )
    steps = _search(starts[0], goals_m)
    if len(steps) < 2:
        raise InputError(f"Route {route.id}: no lane of {route.town} leads through its positions.")
    transforms = [step.waypoint.transform for step in steps]
    points_m = np.array([xyz(transform.location) for transform in transforms])
    headings = np.array([xyz(transform.get_forward_vector()) for transform in transforms])
    waypoints = [step.waypoint for step in steps]
    return TracedRoute(waypoints, _options(steps), points_m, headings, arc_lengths_m(points_m))


def _search(start: carla.Waypoint, goals_m: list[Point]) -> list[_Step]:
    """One A* through all keypoints, as one inside a junction does not say which way to turn."""
    along_m = arc_lengths_m(np.array(goals_m))
    order, visited = itertools.count(), set()
    frontier = [(0.0, next(order), 0.0, _Step(start, 1, RoadOption.LANEFOLLOW, None))]
    while frontier:
        _, _, cost_m, step = heapq.heappop(frontier)
        here, passed = step.waypoint, step.keypoints_passed
        if passed == len(goals_m):
            path = [step]
            while path[-1].before:
                path.append(path[-1].before)
            return path[::-1]
        key = (here.road_id, here.section_id, here.lane_id, math.floor(2 * here.s), passed)
        if key in visited:
            continue
        visited.add(key)
        for onward, option, move_m in _moves(here, cost_m):
            point, count = xyz(onward.transform.location), passed
            while count < len(goals_m) and math.dist(point, goals_m[count]) < REACHED_WITHIN_M:
                count += 1
            goal = min(count, len(goals_m) - 1)
            estimate_m = (
                cost_m + move_m + math.dist(point, goals_m[goal]) + along_m[-1] - along_m[goal]
            )
            entry = (estimate_m, next(order), cost_m + move_m, _Step(onward, count, option, step))
            heapq.heappush(frontier, entry)
    return []


def _moves(
    here: carla.Waypoint, cost_m: float
) -> Iterator[tuple[carla.Waypoint, RoadOption, float]]:
    for onward in here.next(STEP_M):
        yield onward, RoadOption.LANEFOLLOW, STEP_M
    sides = (
        (carla.LaneChange.Left, here.get_left_lane, RoadOption.CHANGELANELEFT),
        (carla.LaneChange.Right, here.get_right_lane, RoadOption.CHANGELANERIGHT),
    )
    for side, neighbour, option in sides:
        lane = neighbour() if here.lane_change & side and not here.is_junction else None
        if lane and lane.lane_type == carla.LaneType.Driving and lane.lane_id * here.lane_id > 0:
            for ahead_m, change_m in LANE_CHANGES_M:
                for onward in lane.next(ahead_m):
                    yield onward, option, change_m + PREFER_EARLY_CHANGE * cost_m


def _options(steps: list[_Step]) -> list[RoadOption]:
    options = [step.option for step in steps]
    for index, step in enumerate(steps[1:]):
        if step.option != RoadOption.LANEFOLLOW:
            options[index] = step.option  # a lane change marks both of its ends
    for in_junction, group in itertools.groupby(
        enumerate(steps), lambda s: s[1].waypoint.is_junction
    ):
        run = list(group)
        (_, first), (_, last) = run[0], run[-1]
        if in_junction:
            turn_deg = last.waypoint.transform.rotation.yaw - first.waypoint.transform.rotation.yaw
            turn_deg = math.remainder(turn_deg, 360.0)
            turn = RoadOption.RIGHT if turn_deg > 0 else RoadOption.LEFT
            # As in the official planner, the command lapses at the next keypoint.
            for index, step in run:
                if step.keypoints_passed == first.keypoints_passed:
                    options[index] = (
                        turn if abs(turn_deg) > STRAIGHT_WITHIN_DEG else RoadOption.STRAIGHT
                    )
    return options

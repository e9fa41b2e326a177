"""Joins a route's keypoints along the lanes of a map, point for point as the evaluators do."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import carla
import numpy as np

from pilot_core.frames import arc_lengths_m
from pilot_core.road_options import RoadOption
from pilot_core.route_files import Point, Route
from pilot_eval.builtin.lane_graph import (
    STEP_M,
    Edge,
    LaneChange,
    LaneGraph,
    Span,
    lane_key,
    place_of,
    xyz,
)

# A keypoint farther from any lane is refused, not moved onto the nearest.
OFF_MAP_M = 20.0
OLD_OFF_MAP_M = 150.0  # published 1.0 files have keypoints that lie far out in the fields

# As in CARLA's route planner.
STRAIGHT_WITHIN_DEG = 35.0
LEG_ENDS_WITHIN_M = 2 * STEP_M  # of its keypoint
LANE_CHANGE_STEPS = 5  # how far ahead it lands

Step = tuple[carla.Waypoint, RoadOption]
_graph_of = lru_cache(maxsize=2)(LaneGraph)


@dataclass(frozen=True)
class TracedRoute:
    """It has a point about every metre, and repeats one where two lanes or two legs meet."""

    waypoints: list[carla.Waypoint]
    options: list[RoadOption]
    points_m: np.ndarray  # (N, 3)
    headings: np.ndarray  # (N, 3) unit vectors
    along_m: np.ndarray

    def index_at(self, along_m: float) -> int:
        return min(int(np.searchsorted(self.along_m, along_m)), len(self.along_m) - 1)


def trace(town: carla.Map, route: Route) -> TracedRoute:
    graph, steps = _graph_of(town), list[Step]()
    on_lanes = [town.get_waypoint(carla.Location(*point)) for point in route.keypoints_m]
    for point, waypoint in zip(route.keypoints_m, on_lanes, strict=True):
        if math.dist(point[:2], place_of(waypoint)[:2]) > (
            OLD_OFF_MAP_M if route.is_old else OFF_MAP_M
        ):
            raise route.refusal(f"the position {point} is not on a road of {route.town}")
    for (start, goal), goal_m in zip(
        itertools.pairwise(on_lanes), route.keypoints_m[1:], strict=True
    ):
        if not (way := graph.way(start, goal)):
            raise route.refusal(f"no lane of {route.town} leads on to the position {goal_m}")
        steps += _leg(graph, way, start, goal, goal_m)
    waypoints, options = map(list, zip(*steps, strict=True))
    transforms = [waypoint.transform for waypoint in waypoints]
    points_m = np.array([xyz(transform.location) for transform in transforms])
    headings = np.array([xyz(transform.get_forward_vector()) for transform in transforms])
    along_m = arc_lengths_m(points_m)
    if not along_m[-1]:
        raise route.refusal("it ends where it starts, or just behind that")
    return TracedRoute(waypoints, options, points_m, headings, along_m)


def _leg(
    graph: LaneGraph, way: list[Edge], here: carla.Waypoint, goal: carla.Waypoint, goal_m: Point
) -> Iterator[Step]:
    for number, (edge, option) in enumerate(zip(way, _options(way), strict=True), start=1):
        if isinstance(edge, LaneChange):
            yield here, option
            beside = graph.span_of(edge.into)
            landing = _nearest(beside.points_m[1:-1], here) + LANE_CHANGE_STEPS
            here = (
                beside.between[min(landing, len(beside.between) - 1)]
                if beside.between
                else beside.last
            )
            yield here, option
            continue
        first = _nearest(edge.points_m, here)
        is_behind = number == len(way) and _nearest(edge.points_m, goal) < first
        for here in edge.waypoints[first:]:
            yield here, option
            is_there = math.dist(place_of(here), goal_m) < LEG_ENDS_WITHIN_M
            if number == len(way) and (
                is_there or (is_behind and lane_key(here) == lane_key(goal))
            ):
                break


def _nearest(points_m: np.ndarray, waypoint: carla.Waypoint) -> int:
    apart_m = np.linalg.norm(points_m - place_of(waypoint), axis=1)
    return int(apart_m.argmin()) if len(apart_m) else 0


def _options(way: list[Edge]) -> Iterator[RoadOption]:
    """A leg that starts inside a junction has no command there, as in the official planner."""

    def is_junction(edge: Edge) -> bool:
        return isinstance(edge, Span) and edge.first.is_junction

    before: Edge | None = None
    for in_junction, group in itertools.groupby(way, is_junction):
        edges, command = list(group), RoadOption.LANEFOLLOW
        if in_junction and isinstance(before, Span) and isinstance(edges[-1], Span):
            turn_deg = edges[-1].last.transform.rotation.yaw - before.last.transform.rotation.yaw
            turn_deg = math.remainder(turn_deg, 360.0)
            turn = RoadOption.RIGHT if turn_deg > 0 else RoadOption.LEFT
            command = turn if abs(turn_deg) > STRAIGHT_WITHIN_DEG else RoadOption.STRAIGHT
        yield from (edge.option if isinstance(edge, LaneChange) else command for edge in edges)
        before = edges[-1]

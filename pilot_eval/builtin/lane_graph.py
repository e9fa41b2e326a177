"""A town's lanes as CARLA's route planner sees them, worked out only where a search looks.

Its view has quirks that decide which way a route goes, so they are kept. Ends of lanes are one node
if they round to the same metre. A lane change is free, and is allowed anywhere in a section whose
line is broken anywhere, even into the oncoming lane.
"""

import heapq
import itertools
import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

import carla
import numpy as np

from pilot_core.road_options import RoadOption
from pilot_core.route_files import Point

STEP_M = 1.0  # as dense as the leaderboard's routes, since criteria look ahead by points
LONGEST_WALK_STEPS = 20_000  # ends a walk that has taken a wrong branch, and so never meets its end
WALKS_KEPT = 1024  # all of a large town's would fill memory, and stall the garbage collector
LaneKey = tuple[int, int, int]  # road, section and lane


def xyz(location: carla.Vector3D) -> Point:
    return location.x, location.y, location.z


def place_of(waypoint: carla.Waypoint) -> Point:
    return xyz(waypoint.transform.location)


def lane_key(waypoint: carla.Waypoint) -> LaneKey:
    return waypoint.road_id, waypoint.section_id, waypoint.lane_id


def _node_at(waypoint: carla.Waypoint) -> Point:
    x_m, y_m, z_m = place_of(waypoint)
    return round(x_m), round(y_m), round(z_m)


def _ahead(waypoint: carla.Waypoint) -> Iterator[carla.Waypoint]:
    for _ in range(LONGEST_WALK_STEPS):
        if not (onward := waypoint.next(STEP_M)):
            return
        yield (waypoint := onward[0])


def _open_beside(here: carla.Waypoint) -> Iterator[tuple[RoadOption, carla.Waypoint]]:
    sides = (
        (RoadOption.CHANGELANERIGHT, here.right_lane_marking, carla.LaneChange.Right),
        (RoadOption.CHANGELANELEFT, here.left_lane_marking, carla.LaneChange.Left),
    )
    for option, marking, side in sides:
        if marking and marking.lane_change & side:
            lane = here.get_right_lane() if side == carla.LaneChange.Right else here.get_left_lane()
            if lane and lane.lane_type == carla.LaneType.Driving and lane.road_id == here.road_id:
                yield option, lane


class Span:
    """One lane, from the start of a section to the start of the next."""

    def __init__(self, first: carla.Waypoint, last: carla.Waypoint) -> None:
        self.first, self.last, self.nodes = first, last, (_node_at(first), _node_at(last))
        self.walked: list[carla.Waypoint] = []  # only for a dead end

    @property
    def between(self) -> list[carla.Waypoint]:
        return self.walked or _walk(self)

    @cached_property
    def steps(self) -> int:
        return len(self.between) + 1

    @property
    def waypoints(self) -> list[carla.Waypoint]:
        return [self.first, *self.between, self.last]

    @cached_property
    def points_m(self) -> np.ndarray:
        return np.array(list(map(place_of, self.waypoints)))


@lru_cache(WALKS_KEPT)
def _walk(span: Span) -> list[carla.Waypoint]:
    def is_far(waypoint: carla.Waypoint) -> bool:
        return bool(waypoint.transform.location.distance(end) > STEP_M)

    end = span.last.transform.location
    if not is_far(span.first):
        return list(span.first.next(STEP_M)[:1])
    return list(itertools.takewhile(is_far, _ahead(span.first)))


@dataclass(frozen=True)
class LaneChange:
    option: RoadOption
    into: LaneKey


Edge = Span | LaneChange


class LaneGraph:
    def __init__(self, town: carla.Map) -> None:
        self._town, spans = town, list(itertools.starmap(Span, town.get_topology()))
        self._by_lane = {lane_key(span.first): span for span in spans}
        self._leaving = defaultdict[Point, list[Span]](list)
        for span in spans:
            self._leaving[span.nodes[0]].append(span)
        self._dead_ends = {self._add_dead_end(span.last) for span in spans}
        self._edges: dict[Point, dict[Point, Edge]] = {}

    def way(self, start: carla.Waypoint, goal: carla.Waypoint) -> list[Edge] | None:
        """From the beginning of the one's span to the end of the other's."""
        first, last = (self._by_lane.get(lane_key(waypoint)) for waypoint in (start, goal))
        if not (first and last and (nodes := self._search(first.nodes[0], last.nodes[0]))):
            return None
        return [self._edges_from(a)[b] for a, b in itertools.pairwise([*nodes, last.nodes[1]])]

    def span_of(self, lane: LaneKey) -> Span:
        """Where two lanes have both nodes in common, the last stands for both."""
        start, end = self._by_lane[lane].nodes
        return [span for span in self._leaving[start] if span.nodes[1] == end][-1]

    def _add_dead_end(self, first: carla.Waypoint) -> Span | None:
        """The topology has no pair for a lane that leads nowhere."""
        lane = lane_key(first)
        if lane in self._by_lane:
            return None
        if not (walked := list(itertools.takewhile(lambda w: lane_key(w) == lane, _ahead(first)))):
            return None
        self._by_lane[lane] = span = Span(first, walked[-1])
        span.walked, span.nodes = walked, (span.nodes[0], place_of(span.last))
        self._leaving[span.nodes[0]].append(span)
        return span

    def _edges_from(self, node: Point) -> dict[Point, Edge]:
        if node not in self._edges:
            edges: dict[Point, Edge] = {s.nodes[1]: s for s in self._leaving[node]}
            for span in self._leaving[node]:
                if not span.first.is_junction and span not in self._dead_ends:
                    edges.update(self._changes_from(span))
            self._edges[node] = edges
        return self._edges[node]

    def _changes_from(self, span: Span) -> Iterator[tuple[Point, LaneChange]]:
        """Each side's first place for one."""
        found = dict[RoadOption, tuple[Point, LaneChange]]()
        # A section has the same lanes all along it, and most have no second one to drive in.
        lanes = span.first.get_left_lane(), span.first.get_right_lane()
        sides = sum(bool(lane) and lane.lane_type == carla.LaneType.Driving for lane in lanes)
        for here in span.between:
            if len(found) == sides and span.steps > 2:  # a lone one may lie beyond it
                break
            for option, lane in _open_beside(here):
                if option in found or lane_key(lane) not in self._by_lane:
                    continue
                placed = self._town.get_waypoint(lane.transform.location)
                if beside := self._by_lane.get(lane_key(placed)):
                    found[option] = beside.nodes[0], LaneChange(option, lane_key(lane))
        yield from found.values()

    def _search(self, start: Point, goal: Point) -> list[Point] | None:
        """A*. Free lane changes make many ways equal, and the one that was found first wins."""
        order, costs, before = itertools.count(), {start: 0}, dict[Point, Point | None]()
        frontier: list[tuple[float, int, int, Point, Point | None]] = [(0, -1, 0, start, None)]
        while frontier:
            _, _, cost, node, parent = heapq.heappop(frontier)
            if node in before and cost > costs[node]:
                continue
            before[node] = parent
            if node == goal:
                nodes = [node]
                while (earlier := before[nodes[-1]]) is not None:
                    nodes.append(earlier)
                return nodes[::-1]
            for onward, edge in self._edges_from(node).items():
                total = cost + (edge.steps if isinstance(edge, Span) else 0)
                if total < costs.get(onward, math.inf):
                    costs[onward] = total
                    entry = total + math.dist(onward, goal), next(order), total, onward, node
                    heapq.heappush(frontier, entry)
        return None

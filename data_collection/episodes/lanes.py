"""A town's lanes as short arrays of points, made when they are first needed."""

import bisect
import itertools
import math
import random
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import carla
import numpy as np
from scipy.spatial import KDTree

from pilot_core.frames import arc_lengths_m, interpolate
from pilot_sim.world.lanes import Stretch
from pilot_sim.world.signals import SignalActor, SpeedSign, TrafficLight
from pilot_sim.world.terrain import KERB_HEIGHT_M
from pilot_sim.world.town import CACHED_STRETCHES, Town

# The columns of a lane's points, which are about a metre apart.
X_M, Y_M, Z_M, YAW_RAD, WIDTH_M, BEND_PER_M, IN_JUNCTION, STOP_LINE = range(8)
LANE_COLUMNS = 8
A_SIGN = -1  # in STOP_LINE. A light is there as its number, counted from 1.

LOOKUP_STEP_M = 3.0  # on the map, with half of it in a junction, whose bends are tight
TRIGGER_ON_LANE_M = 0.75  # over half the spacing of the points
ACROSS_SEAM_M = 0.05  # from a piece's end into the next
BROKEN_FROM_M = 1.5  # a map may join sidewalks whose ends lie far apart


class LaneId(NamedTuple):
    stretch: Stretch
    lane: int
    is_backwards: bool = False  # against its traffic, as a walker may go


@dataclass(frozen=True)
class LanePiece:
    points: np.ndarray  # (N, LANE_COLUMNS), without its end, where the next ones start
    onward: list[LaneId]


class LaneNet:
    def __init__(self, town: Town, signals: list[SignalActor]) -> None:
        self._town = town
        self._stretches = defaultdict[int, list[Stretch]](list)  # by road, in its direction
        for stretch in sorted(town.surveys_m):
            self._stretches[stretch.road_id].append(stretch)
        self.lights = [signal for signal in signals if isinstance(signal, TrafficLight)]
        numbers = {signal: number for number, signal in enumerate(self.lights, start=1)}
        triggers = [
            (at.x, at.y, at.z, math.radians(at.yaw_deg), numbers.get(signal, A_SIGN))  # type: ignore[call-overload]
            for signal in signals
            if not isinstance(signal, SpeedSign)
            for at in signal.triggers
        ]
        self._triggers = np.reshape(triggers, (-1, 5))
        self._trigger_tree = KDTree(self._triggers[:, :3])
        self.piece = lru_cache(CACHED_STRETCHES)(self._piece)

    def lane_of(self, waypoint: carla.Waypoint, is_backwards: bool = False) -> LaneId | None:
        stretches = self._stretches.get(waypoint.road_id, [])
        after = bisect.bisect(stretches, waypoint.s + 1e-3, key=lambda stretch: stretch.start_m)
        if not after or waypoint.lane_id not in dict(stretches[after - 1].kinds):
            return None
        return LaneId(stretches[after - 1], waypoint.lane_id, is_backwards)

    def way_from(
        self, waypoint: carla.Waypoint, rng: random.Random, is_backwards: bool = False
    ) -> Iterator[np.ndarray]:
        """Runs of points that follow each other, by a random branch at each fork."""
        lane, at = self.lane_of(waypoint, is_backwards), waypoint.transform.location
        for number in itertools.count():
            if lane is None:
                return
            points = self.piece(lane).points
            if number == 0 and len(points):
                points = points[np.abs(points[:, :2] - (at.x, at.y)).sum(axis=1).argmin() :]
            yield points
            lane = rng.choice(self.piece(lane).onward or [None])

    def _piece(self, lane: LaneId) -> LanePiece:
        stretch, town = lane.stretch, self._town.map
        is_junction = stretch.junction_id != -1
        step_m = LOOKUP_STEP_M / 2 if stretch.is_tight else LOOKUP_STEP_M
        steps = math.ceil((stretch.end_m - stretch.start_m) / step_m)
        stations_m = np.linspace(stretch.start_m, stretch.end_m, steps + 1).tolist()
        if ((lane.lane > 0) != stretch.keeps_left) != lane.is_backwards:
            stations_m.reverse()
        found = [town.get_waypoint_xodr(stretch.road_id, lane.lane, s) for s in stations_m]
        if not all(found):
            return LanePiece(np.zeros((0, LANE_COLUMNS)), [])
        samples = np.array([_sample(waypoint, lane.is_backwards) for waypoint in found])
        samples[:, Z_M] += KERB_HEIGHT_M * (found[0].lane_type == carla.LaneType.Sidewalk)
        samples[:, YAW_RAD] = np.unwrap(samples[:, YAW_RAD])
        along_m = arc_lengths_m(samples[:, :2])
        even_m = np.linspace(0.0, along_m[-1], round(along_m[-1]) + 1)
        even = interpolate(even_m, along_m, samples)
        points = np.zeros((len(even) - 1, LANE_COLUMNS))
        points[:, :BEND_PER_M], points[:, IN_JUNCTION] = even[:-1], is_junction
        points[:, BEND_PER_M] = np.abs(np.diff(even[:, YAW_RAD]))
        self._mark_stop_lines(points)
        return LanePiece(points, self._onward(found[-1], lane.is_backwards))

    def _mark_stop_lines(self, points: np.ndarray) -> None:
        near = self._trigger_tree.query(points[:, :3], distance_upper_bound=TRIGGER_ON_LANE_M)[1]
        triggers = near.tolist()
        for trigger in set(triggers) - {len(self._triggers)}:  # which stands for none
            index, (*_, yaw_rad, number) = triggers.index(trigger), self._triggers[trigger]
            if math.cos(yaw_rad - points[index, YAW_RAD]) > 0.8:
                points[index, STOP_LINE] = number

    def _onward(self, last: carla.Waypoint, is_backwards: bool) -> list[LaneId]:
        end = last.transform.location
        joined = (
            self.lane_of(waypoint, is_backwards)
            for waypoint in (last.previous if is_backwards else last.next)(ACROSS_SEAM_M)
            if waypoint.lane_type == last.lane_type
            and waypoint.transform.location.distance(end) < BROKEN_FROM_M
        )
        return list(filter(None, joined))


def _sample(waypoint: carla.Waypoint, is_backwards: bool) -> tuple[float, ...]:
    transform = waypoint.transform
    at, yaw_rad = transform.location, math.radians(transform.rotation.yaw)
    return at.x, at.y, at.z, yaw_rad + math.pi * is_backwards, waypoint.lane_width

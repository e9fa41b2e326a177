"""What the expert reads from the map: the lanes beside its route, and where other lanes lead."""

import math
from itertools import compress
from typing import NamedTuple

import carla
import numpy as np

from data_collection.expert.route import Beside, Lane
from data_collection.expert.snapshot import LanePath
from pilot_core.compiling import compiled
from pilot_core.frames import arc_lengths_m, interpolate
from pilot_core.lane_walks import bearing, neighbours

FOLLOWED_BEYOND_LANE_M = 140.0  # 8 s at 17.5 m/s; past a way's end, a forecast goes straight on
MOST_CHAINED_LANES = 12  # bounds the search where lanes are very short, or form a loop

BESIDE_SIDEWALK_M = 11.0  # between centres: about three lanes, so inner lanes slow for walkers too
SURELY_ON_LANE_M = 1.0
NEAR_LANE_M = 2.5  # a junction's lanes overlap, so a car may be on any that is this near

BESIDE_BY_NEIGHBOUR = {"same way": Beside.SAME_WAY, "oncoming": Beside.ONCOMING}
RIDDEN_LANES = carla.LaneType.Driving | carla.LaneType.Biking
Key = tuple[int, int, int]  # road, section and lane


class _Piece(NamedTuple):
    key: Key
    points_m: np.ndarray
    first: carla.Waypoint
    last: carla.Waypoint


class _Crossing(NamedTuple):
    pieces: list[_Piece]
    points_m: np.ndarray  # (2, N), of all of them
    starts: np.ndarray  # where each one's are


class _Way(NamedTuple):
    path: LanePath
    lights: tuple[tuple[float, carla.TrafficLight], ...]  # and how far along their lines are


def lane_at(town: carla.Map, point_m: np.ndarray) -> Lane:
    waypoint = town.get_waypoint(carla.Location(*point_m))
    left, right = (BESIDE_BY_NEIGHBOUR.get(kind, Beside.NOTHING) for kind in neighbours(waypoint))
    sidewalk = town.get_waypoint(waypoint.transform.location, True, carla.LaneType.Sidewalk)
    apart_m = (
        sidewalk.transform.location.distance(waypoint.transform.location) if sidewalk else math.inf
    )
    return Lane(waypoint.lane_width, left, right, waypoint.is_junction, apart_m < BESIDE_SIDEWALK_M)


def is_in_junction(town: carla.Map, point_m: np.ndarray) -> bool:
    return bool(town.get_waypoint(carla.Location(*point_m)).is_junction)


def _key(waypoint: carla.Waypoint) -> Key:
    return waypoint.road_id, waypoint.section_id, waypoint.lane_id


@compiled(fastmath=True)
def _is_on(points_m: np.ndarray, x_m: float, y_m: float) -> bool:
    """Near a lane's middle and clear of its ends, where the map would name no other."""
    for index in range(2, len(points_m) - 2):
        if (points_m[index, 0] - x_m) ** 2 + (points_m[index, 1] - y_m) ** 2 < SURELY_ON_LANE_M**2:
            return True
    return False


class LaneReader:
    def __init__(self, town: carla.Map) -> None:
        self._town = town
        self._pieces: dict[Key, _Piece] = {}
        self._ways: dict[Key, list[_Way]] = {}
        self._stops: dict[Key, list[tuple[carla.Waypoint, carla.TrafficLight]]] = {}
        self._junctions: dict[int, _Crossing] = {}
        self._last_on: dict[int, _Piece] = {}  # by a body's id

    def add_light(self, light: carla.TrafficLight, lanes: list[carla.Waypoint]) -> None:
        for waypoint in lanes:
            self._stops.setdefault(_key(waypoint), []).append((waypoint, light))

    def paths_at(
        self, body_id: int, location: carla.Location, is_bicycle: bool
    ) -> tuple[LanePath, ...]:
        piece = self._last_on.get(body_id)
        if not (piece and _is_on(piece.points_m, location.x, location.y)):  # the map is slow to ask
            kinds = RIDDEN_LANES if is_bicycle else carla.LaneType.Driving
            piece = self._piece(self._town.get_waypoint(location, True, kinds))
            self._last_on[body_id] = piece
        pieces, waypoint = [piece], piece.first
        if waypoint.is_junction and waypoint.lane_type == carla.LaneType.Driving:
            inside, (xs_m, ys_m), starts = self._in_junction(waypoint)
            apart_m = np.maximum(np.abs(xs_m - location.x), np.abs(ys_m - location.y))
            pieces = list(compress(inside, np.minimum.reduceat(apart_m, starts) < NEAR_LANE_M))
        paths = []
        for path, lights in (way for piece in pieces for way in self._ways_from(piece)):
            red_m = tuple(m for m, light in lights if light.state == carla.TrafficLightState.Red)
            paths.append(path._replace(red_lines_m=red_m) if red_m else path)
        return tuple(paths)

    def _in_junction(self, waypoint: carla.Waypoint) -> _Crossing:
        if waypoint.junction_id not in self._junctions:
            lanes = waypoint.get_junction().get_waypoints(carla.LaneType.Driving)
            pieces = [self._piece(first) for first, _ in lanes]
            points_m = np.concatenate([piece.points_m for piece in pieces]).T.copy()
            starts = np.cumsum([0, *(len(piece.points_m) for piece in pieces[:-1])])
            self._junctions[waypoint.junction_id] = _Crossing(pieces, points_m, starts)
        return self._junctions[waypoint.junction_id]

    def _piece(self, waypoint: carla.Waypoint) -> _Piece:
        key = _key(waypoint)
        if key not in self._pieces:
            track = [waypoint]
            for step in (carla.Waypoint.previous, carla.Waypoint.next):
                track.reverse()  # so that it grows at the other end
                while found := [w for w in step(track[-1], 1.0) if _key(w) == key]:
                    if abs(found[0].s - track[-1].s) > 1.5:
                        break  # a lane that leads into itself
                    track.append(found[0])
            points_m = np.array([(at.x, at.y) for w in track for at in [w.transform.location]])
            self._pieces[key] = _Piece(key, points_m, track[0], track[-1])
        return self._pieces[key]

    def _ways_from(self, piece: _Piece) -> list[_Way]:
        """Every branch at the first fork, and the straightest after that."""
        if piece.key not in self._ways:
            trunk, branches = self._extended([piece], through_forks=False)
            turns = [bearing(branch.first, self._end(branch)) for branch in branches]
            fork_m = arc_lengths_m(np.concatenate([part.points_m for part in trunk]))[-1]
            self._ways[piece.key] = [
                self._way(
                    self._extended([*trunk, branch], through_forks=True)[0],
                    fork_m if turn == "left" and "straight" in turns else math.inf,
                )
                for branch, turn in zip(branches, turns, strict=True)
            ] or [self._way(trunk, math.inf)]
        return self._ways[piece.key]

    def _extended(
        self, chain: list[_Piece], through_forks: bool
    ) -> tuple[list[_Piece], list[_Piece]]:
        """Also returns the branches at the fork where it stopped, if it did."""
        while (
            sum(len(p.points_m) for p in chain[1:]) < FOLLOWED_BEYOND_LANE_M
            and len(chain) < MOST_CHAINED_LANES
        ):
            onward = [self._piece(waypoint) for waypoint in chain[-1].last.next(1.0)]
            if not onward or (len(onward) > 1 and not through_forks):
                return chain, onward
            chain.append(min(onward, key=lambda p: bearing(p.first, self._end(p)) != "straight"))
        return chain, []

    def _end(self, piece: _Piece) -> carla.Waypoint:
        """Where a junction's lane leaves it, though it may be in several sections."""
        for _ in range(MOST_CHAINED_LANES):
            onward = piece.last.next(1.0)
            if not onward or not onward[0].is_junction:
                break
            piece = self._piece(onward[0])
        return piece.last

    def _way(self, chain: list[_Piece], turns_left_at_m: float) -> _Way:
        points_m = np.concatenate([piece.points_m for piece in chain])
        along_m = arc_lengths_m(points_m)
        points_m = interpolate(np.arange(max(along_m[-1], 2.0)), along_m, points_m)
        lights = []
        for stop, light in (entry for piece in chain for entry in self._stops.get(piece.key, ())):
            at = stop.transform.location
            lights.append(
                (float(np.abs(points_m - (at.x, at.y)).sum(axis=1).argmin()) + 3.0, light)
            )
        return _Way(LanePath(points_m, (), turns_left_at_m), tuple(lights))

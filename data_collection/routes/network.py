"""Questions about a map's lanes and junctions."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import carla

from pilot_core.route_files import Point

Neighbour = Literal["same way", "oncoming", "parking", "edge", "nothing"]
Bearing = Literal["straight", "left", "right", "back"]
Track = list[carla.Waypoint]  # a metre apart

STRAIGHT_WITHIN_DEG = 35.0  # as in CARLA's route planner, which gives a route its commands
SIGNAL_TYPES = {"1000001": "light", "206": "stop"}  # the OpenDRIVE codes that CARLA reads


def point_of(waypoint: carla.Waypoint) -> Point:
    location = waypoint.transform.location
    return location.x, location.y, location.z


def bearing(first: carla.Waypoint, second: carla.Waypoint) -> Bearing:
    turn_deg = math.remainder(second.transform.rotation.yaw - first.transform.rotation.yaw, 360)
    if abs(turn_deg) < STRAIGHT_WITHIN_DEG:
        return "straight"
    return "back" if abs(turn_deg) > 135 else "right" if turn_deg > 0 else "left"


def neighbours(waypoint: carla.Waypoint) -> tuple[Neighbour, Neighbour]:
    """What lies to the left and to the right of a lane."""

    def kind(lane: carla.Waypoint | None) -> Neighbour:
        if lane is None:
            return "nothing"
        if lane.lane_type == carla.LaneType.Driving:
            return "same way" if lane.lane_id * waypoint.lane_id > 0 else "oncoming"
        return "parking" if lane.lane_type == carla.LaneType.Parking else "edge"

    return kind(waypoint.get_left_lane()), kind(waypoint.get_right_lane())


def has_sidewalk(waypoint: carla.Waypoint | None) -> bool:
    while waypoint is not None and waypoint.lane_type != carla.LaneType.Sidewalk:
        waypoint = waypoint.get_right_lane()
    return waypoint is not None


def track_from(start: carla.Waypoint, length_m: int) -> Track:
    """It ends early at a junction."""
    return _follow(start, length_m, carla.Waypoint.next)


def track_to(end: carla.Waypoint, length_m: int) -> Track:
    return _follow(end, length_m, carla.Waypoint.previous)[::-1]


def _follow(start: carla.Waypoint, length_m: int, step: carla.Waypoint) -> Track:
    track = [start]
    while len(track) <= length_m and len(found := step(track[-1], 1.0)) == 1:
        if found[0].is_junction:
            break
        track += found
    return track


def keypoints(track: Track, spacing_m: int) -> Track:
    """A keypoint in a junction may be taken for another lane's, so each gets one on either side."""
    kept = [0]
    for index in range(1, len(track) - 4):
        near = [waypoint.is_junction for waypoint in track[max(index - 3, 0) : index + 4]]
        flanks = any(near) and not any(near[1:-1])
        if flanks or (not any(near) and index - kept[-1] >= spacing_m):
            kept.append(index)
    return [track[index] for index in (*kept, -1)]


@dataclass(frozen=True, eq=False)
class Movement:
    """One lane's way through a junction, between points just outside it."""

    entry: carla.Waypoint
    inside: Track
    exit: carla.Waypoint
    signal: str  # light, stop or nothing

    @cached_property
    def turn(self) -> Bearing:
        return bearing(self.entry, self.exit)


@dataclass(frozen=True)
class Junction:
    movements: list[Movement]
    cycleways: list[Movement]

    @property
    def has_lights(self) -> bool:
        return any(movement.signal == "light" for movement in self.movements)


class Network:
    def __init__(self, town: carla.Map) -> None:
        self.town = town

    @cached_property
    def waypoints(self) -> Track:
        return [w for w in self.town.generate_waypoints(5.0) if not w.is_junction]

    @cached_property
    def junctions(self) -> list[Junction]:
        found = {w.junction_id: w for w, _ in self.town.get_topology() if w.is_junction}
        kinds = (carla.LaneType.Driving, carla.LaneType.Biking)
        return [
            Junction(*(_movements(found[key].get_junction(), kind) for kind in kinds))
            for key in sorted(found)
        ]


def _movements(junction: carla.Junction, kind: carla.LaneType) -> list[Movement]:
    movements = []
    firsts = (first for first, _ in junction.get_waypoints(kind))
    for first in sorted(firsts, key=lambda w: (w.road_id, w.section_id, w.lane_id)):
        entries = [w for w in first.previous(1.0) if not w.is_junction]
        inside = [first]
        while entries and (onward := inside[-1].next(1.0)) and len(inside) < 500:
            if not onward[0].is_junction:
                before = (entries[0].previous(6.0) or entries)[0]
                types = {landmark.type for landmark in before.get_landmarks(12.0)}
                signal = next((name for key, name in SIGNAL_TYPES.items() if key in types), "")
                movements.append(Movement(entries[0], inside, onward[0], signal))
                break
            inside.append(onward[0])
    return movements

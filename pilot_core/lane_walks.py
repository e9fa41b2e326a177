"""Walks along a map's lanes and through its junctions."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Literal, TypeAlias

if TYPE_CHECKING:  # this package loads without CARLA
    import carla

Neighbour = Literal["same way", "oncoming", "parking", "edge", "nothing"]
Bearing = Literal["straight", "left", "right", "back"]
Track: TypeAlias = list["carla.Waypoint"]  # a metre apart

STRAIGHT_WITHIN_DEG = 35.0  # as in CARLA's route planner, which gives a route its commands
SIGNAL_TYPES = {"1000001": "light", "206": "stop"}  # the OpenDRIVE codes that CARLA reads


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
        if lane.lane_type.name == "Driving":
            return "same way" if lane.lane_id * waypoint.lane_id > 0 else "oncoming"
        return "parking" if lane.lane_type.name == "Parking" else "edge"

    return kind(waypoint.get_left_lane()), kind(waypoint.get_right_lane())


def track_from(start: carla.Waypoint, length_m: int) -> Track:
    """It ends early at a junction."""
    return _follow(start, length_m, type(start).next)


def track_to(end: carla.Waypoint, length_m: int) -> Track:
    return _follow(end, length_m, type(end).previous)[::-1]


def _follow(start: carla.Waypoint, length_m: int, step: carla.Waypoint) -> Track:
    track = [start]
    while len(track) <= length_m and len(found := step(track[-1], 1.0)) == 1:
        if found[0].is_junction:
            break
        track += found
    return track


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


def movements_of(junction: carla.Junction, kind: carla.LaneType) -> list[Movement]:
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

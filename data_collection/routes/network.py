"""Questions about a map's lanes and junctions."""

from dataclasses import dataclass
from functools import cached_property

import carla

from pilot_core.lane_walks import Movement, Track, movements_of
from pilot_core.route_files import Point


def point_of(waypoint: carla.Waypoint) -> Point:
    location = waypoint.transform.location
    return location.x, location.y, location.z


def has_sidewalk(waypoint: carla.Waypoint | None) -> bool:
    while waypoint is not None and waypoint.lane_type != carla.LaneType.Sidewalk:
        waypoint = waypoint.get_right_lane()
    return waypoint is not None


def keypoints(track: Track, spacing_m: int) -> Track:
    """A keypoint in a junction may be taken for another lane's, so each gets one on either side."""
    kept = [0]
    for index in range(1, len(track) - 4):
        near = [waypoint.is_junction for waypoint in track[max(index - 3, 0) : index + 4]]
        flanks = any(near) and not any(near[1:-1])
        if flanks or (not any(near) and index - kept[-1] >= spacing_m):
            kept.append(index)
    return [track[index] for index in (*kept, -1)]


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
            Junction(*(movements_of(found[key].get_junction(), kind) for kind in kinds))
            for key in sorted(found)
        ]

"""Makes sense of the boxes that CARLA reports for props and signals.

Neither kind lies on its actor's axes. docs/simulator.md says what CARLA does to them.
"""

from __future__ import annotations

import itertools
import math
from typing import TYPE_CHECKING, NamedTuple, Tuple

import numpy as np

from pilot_core.prop_sizes import PROP_SIZES_M

if TYPE_CHECKING:  # this package loads without CARLA
    import carla

Xyz = Tuple[float, float, float]

ANY_CAR_M = (4.8, 1.9, 1.6)  # only its proportions are used
ROUNDING_M = 1e-3  # extents are 32-bit, and were worked out kilometres from the origin
_SIGNS = np.array(list(itertools.product((1, -1), repeat=3)))

TRIGGER_HALF_LENGTH_M = 1.5  # along the lanes, as CARLA makes them
SAMPLED_SHARE = 0.9  # of a trigger's width, as in the leaderboard, to stay out of the next lane


class LocalBox(NamedTuple):
    """In its actor's frame."""

    centre_m: Xyz
    half_size_m: Xyz


def body_box(actor: carla.Actor) -> LocalBox:
    """Of a vehicle, a walker or a prop. A dormant one may have none."""
    box = actor.bounding_box
    if not all(map(math.isfinite, xyz(box.extent))):  # a prop whose mesh did not load
        return LocalBox((0.0, 0.0, 0.0), (0.0, 0.0, 0.0))
    if not actor.type_id.startswith("static."):
        return LocalBox(xyz(box.location), xyz(box.extent))
    attributes, turn = actor.attributes, box.rotation  # the prop's, when its box was made
    axes = (turn.get_forward_vector(), turn.get_right_vector(), turn.get_up_vector())
    usual_m = usual_size_m(actor.type_id, attributes.get("mesh_path", ""))
    half_size_m = unturned_m(xyz(box.extent), np.array([xyz(axis) for axis in axes]).T, usual_m)
    scale = float(attributes.get("scale", "1").rstrip("f"))  # CARLA's default is "1.0f"
    return LocalBox(xyz(box.location * scale), half_size_m)


def usual_size_m(type_id: str, mesh_path: str) -> Xyz | None:
    is_car = "/ParkedVehicles/" in mesh_path
    return ANY_CAR_M if is_car else PROP_SIZES_M.get(type_id.rpartition(".")[2])


def unturned_m(extent_m: Xyz, world_from_prop: np.ndarray, usual_m: Xyz | None) -> Xyz:
    """A prop's half size, from an extent that CARLA turned into the world and made positive.

    At some headings two sizes give the same extent. The usual proportions of its kind then decide.
    If those are unknown, the answer is large enough for both.
    """
    sizes_m = (_SIGNS * extent_m) @ world_from_prop
    least_m = sizes_m.min(axis=1)
    sizes_m = np.abs(sizes_m[least_m >= min(least_m.max(), -ROUNDING_M)])
    best_m = sizes_m.max(axis=0) if usual_m is None else sizes_m[np.argmax(sizes_m @ usual_m)]
    x, y, z = best_m.tolist()
    return x, y, z


def trigger_box(signal: carla.TrafficSign) -> LocalBox:
    """A signal's x axis runs across its lanes."""
    volume = signal.trigger_volume
    along_m = min(_reach_m(volume, 90.0), TRIGGER_HALF_LENGTH_M)
    return LocalBox(xyz(volume.location), (_reach_m(volume, 0.0), along_m, volume.extent.z))


def governed_lanes(town: carla.Map, signal: carla.TrafficSign) -> list[carla.Waypoint]:
    """Where a signal's trigger lies on each lane.

    The client's `get_stop_waypoints` ignores the volume's rotation, and so misses outer lanes.
    """
    pole, volume, probe = signal.get_transform(), signal.trigger_volume, signal.get_location()
    probe.x, probe.y, probe.z = xyz(volume.location)
    x, y, _ = xyz(pole.transform(probe))  # which also moves `probe` there
    middle = town.get_waypoint(probe).transform
    across_deg, right = middle.rotation.yaw + 90.0, middle.get_right_vector()
    reach_m = SAMPLED_SHARE * _reach_m(volume, across_deg - pole.rotation.yaw)
    lanes: dict[tuple[int, int], carla.Waypoint] = {}
    for right_m in sorted(np.linspace(-reach_m, reach_m, 2 * math.ceil(reach_m) + 1), key=abs):
        probe.x, probe.y = x + right_m * right.x, y + right_m * right.y
        lane = town.get_waypoint(probe)
        if lane.transform.get_right_vector().dot(right) > 0:
            lanes.setdefault((lane.road_id, lane.lane_id), lane)
    return list(lanes.values())


def xyz(vector: carla.Vector3D) -> Xyz:
    return vector.x, vector.y, vector.z


def _reach_m(volume: carla.BoundingBox, yaw_deg: float) -> float:
    """From its middle to its side, in a direction of its actor's frame."""
    turn_rad = math.radians(yaw_deg - volume.rotation.yaw)
    sides = zip(xyz(volume.extent), (math.cos(turn_rad), math.sin(turn_rad)))
    return min(half_m / abs(share) for half_m, share in sides if abs(share) > 1e-3)

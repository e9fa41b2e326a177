"""What a logged actor is called, and the ground that it covers."""

import numpy as np
import shapely

from pilot_core.frames import box_corners_m
from pilot_eval.runs.world_log import LoggedActor, Sighting

AT_A_STAND_BELOW_MPS = 0.14  # any slower would be shown as 0 km/h
MEETS_WITHIN_HEIGHT_M = 2.5  # a body that is farther above or below the ego is on another road
FLAT_HALF_HEIGHT_M = 0.1  # debris, which cars drive across
# An open door, roughly: the log says only which one it is.
DOOR_REACH_M = 0.9  # out from the car's side
DOOR_ALONG_M = (0.9, 0.4)  # a front door's hinge and its edge, ahead of the car's middle
DOOR_LENGTH_M = 1.0  # a rear door is this much farther back
VEHICLE_NOUNS = {"bicycle": "cyclist", "motorcycle": "motorcycle", "": "vehicle"}


def noun_of(actor: LoggedActor) -> str:
    family, attributes = actor.type_id.partition(".")[0], actor.attributes
    if family == "walker":
        return "pedestrian"
    if family != "vehicle":
        return "parked car" if "ParkedVehicles" in attributes.get("mesh_path", "") else "object"
    if attributes.get("special_type") == "emergency":
        return "emergency vehicle"
    kind = attributes.get("base_type", "").lower()
    return VEHICLE_NOUNS.get(kind, kind)


def named(actor: LoggedActor) -> str:
    noun = noun_of(actor)
    return f"{'an' if noun[0] in 'aeiou' else 'a'} {noun}"


def as_sentence(words: str) -> str:
    return f"{words[0].upper()}{words[1:]}."


def open_doors_m(body: Sighting) -> list[np.ndarray]:
    """Each one's hinge and edge, in the frame of the body's box."""
    half_width_m, doors_m = body.actor.half_size_m[1], []
    for door in range(4):  # in the order of CARLA's `VehicleDoor`
        if int(body.state.doors) >> door & 1:
            is_rear, is_right = divmod(door, 2)
            across_m = np.array([half_width_m, half_width_m + DOOR_REACH_M]) * (2 * is_right - 1)
            doors_m.append(np.c_[np.subtract(DOOR_ALONG_M, is_rear * DOOR_LENGTH_M), across_m])
    return doors_m


def footprint(body: Sighting) -> shapely.Geometry:
    pose = body.box_pose
    box = shapely.Polygon(box_corners_m(pose, *body.actor.half_size_m[:2]))
    doors = [shapely.LineString(pose.to_parent(door_m)) for door_m in open_doors_m(body)]
    return shapely.union_all([box, *(door.buffer(0.05) for door in doors)]) if doors else box


def can_meet(body: Sighting, ego: Sighting) -> bool:
    is_solid = not body.actor.is_signal and body.actor.half_size_m[2] > FLAT_HALF_HEIGHT_M
    is_level = abs(body.state.z_m - ego.state.z_m) < MEETS_WITHIN_HEIGHT_M
    return is_solid and is_level and body.actor.id != ego.actor.id

"""What a logged actor is called, and the ground that it covers."""

import shapely

from pilot_core.frames import box_corners_m
from pilot_eval.runs.world_log import LoggedActor, Sighting

AT_A_STAND_BELOW_MPS = 0.14  # any slower would be shown as 0 km/h
MEETS_WITHIN_HEIGHT_M = 2.5  # a body that is farther above or below the ego is on another road
FLAT_HALF_HEIGHT_M = 0.1  # debris, which cars drive across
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


def footprint(body: Sighting) -> shapely.Polygon:
    return shapely.Polygon(box_corners_m(body.box_pose, *body.actor.half_size_m[:2]))


def can_meet(body: Sighting, ego: Sighting) -> bool:
    is_solid = not body.actor.is_signal and body.actor.half_size_m[2] > FLAT_HALF_HEIGHT_M
    is_level = abs(body.state.z_m - ego.state.z_m) < MEETS_WITHIN_HEIGHT_M
    return is_solid and is_level and body.actor.id != ego.actor.id

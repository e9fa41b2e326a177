"""Gives each logged actor a body of ours, even one that only Unreal CARLA has."""

from dataclasses import replace

import numpy as np

from pilot_eval.runs.world_log import LoggedActor
from pilot_sim.spawning import new_actor
from pilot_sim.world.actors import Actor
from pilot_sim.world.blueprint import Blueprint
from pilot_sim.world.catalogue import BLUEPRINTS, MESH_PROP, PARKED_CARS
from pilot_sim.world.pose import Pose3d

THINNEST_HALF_M = 0.01  # CARLA gives some actors a box with no width, which says nothing


def stand_in_for(logged: LoggedActor) -> Actor:
    """Of the nearest shape, at the logged size. It is in no world yet, and has no physics."""
    attributes = dict(logged.attributes)
    is_car_mesh = "/ParkedVehicles/" in attributes.get("mesh_path", "")
    if is_car_mesh:
        # Parked cars differ only in their size, which is set below.
        attributes["mesh_path"] = f"/ParkedVehicles/{next(iter(PARKED_CARS))}"
    known = BLUEPRINTS.get(logged.type_id)
    model = known if known and (known.shape or is_car_mesh) else _nearest(logged)
    actor = new_actor(model.type_id, Pose3d(), attributes)
    blueprint = actor.blueprint
    if model.type_id == MESH_PROP:
        blueprint = replace(blueprint, shape=_nearest(logged, "vehicle").shape)
    # The box of a stall that we know is its roof, and its solid part is smaller.
    if has_box(logged) and not blueprint.canopy_m:
        blueprint = replace(blueprint, half_size_m=logged.half_size_m)
    actor = type(actor)(blueprint, actor.attributes, actor.pose)
    actor.simulates_physics, actor.look_id = False, logged.id
    return actor


def has_box(logged: LoggedActor) -> bool:
    return min(logged.half_size_m) > THINNEST_HALF_M


def _nearest(logged: LoggedActor, family: str = "") -> Blueprint:
    """One of the same kind if there is any, and of those the closest in its proportions."""
    family = family or logged.type_id.partition(".")[0]
    kind = logged.attributes.get("base_type", "").lower()
    is_emergency = logged.attributes.get("special_type") == "emergency"

    def unlikeness(model: Blueprint) -> tuple[bool, bool, float]:
        ratios = np.divide(model.half_size_m, np.maximum(logged.half_size_m, THINNEST_HALF_M))
        has_beacon = model.fixed.get("special_type") == "emergency"
        return model.shape != kind, has_beacon != is_emergency, float(np.abs(np.log(ratios)).sum())

    models = (model for model in BLUEPRINTS.values() if model.type_id.startswith(f"{family}."))
    return min((model for model in models if model.shape and not model.canopy_m), key=unlikeness)

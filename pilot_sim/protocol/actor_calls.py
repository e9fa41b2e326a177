"""Calls that create, change and destroy actors. Each has its name on the wire."""

from pilot_sim.errors import LackingError, SimulatorError
from pilot_sim.protocol.arguments import (
    Description,
    Int32,
    Number,
    Transform,
    Triple,
    UInt32,
    decode_pose,
)
from pilot_sim.protocol.simulation import Simulation
from pilot_sim.protocol.wire import Wire
from pilot_sim.spawning import new_actor
from pilot_sim.world.actors import REST, Actor, Vehicle, Walker, WalkerControl
from pilot_sim.world.boxes import BoundingBox, actor_box
from pilot_sim.world.doors import Door
from pilot_sim.world.dynamics import VehicleControl

ALL_DOORS = 6  # CARLA's VehicleDoor::All
SPRING_ARMS = (1, 2)  # CARLA's AttachmentType::SpringArm and SpringArmGhost

# The Traffic Manager asks for the boxes of actors just destroyed. Older ones would only use memory.
REMEMBERED_DEPARTURES = 1000
NO_BOX = BoundingBox(REST, REST)


def spawn_actor(sim: Simulation, description: Description, transform: Transform) -> Wire:
    return spawn_actor_with_parent(sim, description, transform, 0)


def spawn_actor_with_parent(
    sim: Simulation,
    description: Description,
    transform: Transform,
    parent_id: int,
    *attachment: object,
) -> Wire:
    _, type_id, given = description
    if attachment and attachment[0] in SPRING_ARMS:
        raise LackingError("spring arms")
    if any(attachment[1:]):
        raise LackingError("sockets to attach to")
    actor = new_actor(type_id, decode_pose(transform), {name: text for name, _, text in given})
    actor.parent = sim.actor(parent_id, Actor) if parent_id else None
    sim.world.spawn(actor)
    return sim.describe(actor)


def destroy_actor(sim: Simulation, actor_id: int) -> bool:
    actor = sim.actor(actor_id, Actor)
    sim.world.destroy(actor)
    sim.departed_boxes[actor_id] = actor_box(actor, actor.pose)
    if len(sim.departed_boxes) > REMEMBERED_DEPARTURES:
        del sim.departed_boxes[next(iter(sim.departed_boxes))]
    return True


def get_actors_by_id(sim: Simulation, actor_ids: list[int]) -> Wire:
    actors = sim.world.actors
    return [sim.describe(actors[actor_id]) for actor_id in actor_ids if actor_id in actors]


def get_actor_bounding_box(sim: Simulation, actor_id: int) -> BoundingBox:
    """The 0.9.16 client asks at each use. The 0.9.15 client keeps the box from the spawn."""
    # The Traffic Manager asks about actors that are gone, and an error aborts its process.
    if (actor := sim.world.actors.get(actor_id)) is None:
        return sim.departed_boxes.get(actor_id, NO_BOX)
    return NO_BOX if sim.is_dormant(actor) else actor_box(actor, actor.world_pose())


def set_actor_transform(sim: Simulation, actor_id: int, transform: Transform) -> None:
    _loose(sim, actor_id).pose = decode_pose(transform)


def set_actor_location(sim: Simulation, actor_id: int, location: Triple) -> None:
    pose = _loose(sim, actor_id).pose
    pose.x, pose.y, pose.z = location


def set_actor_target_velocity(sim: Simulation, actor_id: int, velocity_mps: Triple) -> None:
    sim.actor(actor_id, Actor).throw(velocity_mps)


def set_actor_target_angular_velocity(sim: Simulation, actor_id: int, rates_dps: Triple) -> None:
    if any(rates_dps[:2]):
        raise LackingError("roll and pitch rates")
    sim.actor(actor_id, Actor).spin(rates_dps[2])


def enable_actor_constant_velocity(sim: Simulation, actor_id: int, local_mps: Triple) -> None:
    vehicle = sim.actor(actor_id, Actor)
    if local_mps[2] or not isinstance(vehicle, Vehicle):
        raise LackingError("a constant velocity other than a vehicle's along the ground")
    vehicle.held_mps = local_mps[:2]


def disable_actor_constant_velocity(sim: Simulation, actor_id: int) -> None:
    sim.actor(actor_id, Vehicle).held_mps = None


def set_actor_simulate_physics(sim: Simulation, actor_id: int, enabled: bool) -> None:
    sim.actor(actor_id, Actor).set_physics(enabled)


def set_actor_autopilot(sim: Simulation, actor_id: int, enabled: bool) -> None:
    sim.actor(actor_id, Vehicle)  # the driving is done by the client's Traffic Manager


def apply_control_to_vehicle(
    sim: Simulation, actor_id: int, fields: tuple[float, float, float, bool, bool, bool, Int32]
) -> None:
    sim.actor(actor_id, Vehicle).control = VehicleControl.clamped(*fields)


def apply_control_to_walker(
    sim: Simulation, actor_id: int, fields: tuple[Triple, Number, bool]
) -> None:
    sim.actor(actor_id, Walker).control = WalkerControl(*fields)


def get_vehicle_light_state(sim: Simulation, actor_id: int) -> Wire:
    return [sim.actor(actor_id, Vehicle).lamps]


def get_vehicle_light_states(sim: Simulation) -> Wire:
    actors = sim.world.awake_actors.values()
    return [[a.id, a.lamps] for a in actors if isinstance(a, Vehicle) and not a.is_dormant]


def set_vehicle_light_state(sim: Simulation, actor_id: int, lamps: UInt32 | tuple[UInt32]) -> None:
    # The bits come wrapped in a call, and bare in a batch.
    sim.actor(actor_id, Vehicle).lamps = lamps if isinstance(lamps, int) else lamps[0]


def open_vehicle_door(sim: Simulation, actor_id: int, door: int) -> None:
    vehicle = sim.actor(actor_id, Vehicle)
    vehicle.open_doors |= _doors(vehicle, door)


def close_vehicle_door(sim: Simulation, actor_id: int, door: int) -> None:
    vehicle = sim.actor(actor_id, Vehicle)
    vehicle.open_doors -= _doors(vehicle, door)


def _loose(sim: Simulation, actor_id: int) -> Actor:
    actor = sim.actor(actor_id, Actor)
    if actor_id not in sim.world.loose_actors:
        raise LackingError(f"a way to move {actor.blueprint.type_id}")
    return actor


def _doors(vehicle: Vehicle, door: int) -> set[Door]:
    if not vehicle.blueprint.fixed["has_dynamic_doors"] or door not in (*Door, ALL_DOORS):
        raise SimulatorError(f"{vehicle.blueprint.type_id} has no door {door} that opens")
    return set(Door) if door == ALL_DOORS else {Door(door)}

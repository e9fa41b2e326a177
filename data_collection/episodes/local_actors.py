"""The server's actors behind the calls of the `carla` API, with no client in between.

Only the calls that the expert, the criteria and the scenarios make are here. One differs from
CARLA's: a change shows at once, and not after the next tick.
"""

from __future__ import annotations  # the classes of `carla` have no `|`

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import carla

from pilot_sim.world.actors import Actor, Vehicle, Walker, WalkerControl
from pilot_sim.world.boxes import BoundingBox, actor_box
from pilot_sim.world.doors import Door
from pilot_sim.world.dynamics import VehicleControl
from pilot_sim.world.pose import Pose3d
from pilot_sim.world.signals import HEAD_HALF_SIZE_M, Colour, TrafficLight

if TYPE_CHECKING:
    from data_collection.episodes.local_world import LocalWorld

LIGHT_STATES = carla.TrafficLightState.values  # by their numbers, which are those of `Colour`


def transform_of(pose: Pose3d) -> carla.Transform:
    rotation = carla.Rotation(pose.pitch_deg, pose.yaw_deg, pose.roll_deg)
    return carla.Transform(carla.Location(pose.x, pose.y, pose.z), rotation)


def bounding_box_of(box: BoundingBox) -> carla.BoundingBox:
    made = carla.BoundingBox(carla.Location(*box.centre_m), carla.Vector3D(*box.half_size_m))
    made.rotation = carla.Rotation(*box.rotation_deg)
    return made


def pose3d_of(transform: carla.Transform) -> Pose3d:
    at, turn = transform.location, transform.rotation
    return Pose3d(at.x, at.y, at.z, turn.pitch, turn.yaw, turn.roll)


class LocalActor:
    """It serves as its own snapshot too."""

    is_dormant = False  # an episode holds only what is near its route

    def __init__(self, world: LocalWorld, body: Actor) -> None:
        self._world, self.body, self.is_alive = world, body, True
        self.id, self.type_id, self.attributes = body.id, body.blueprint.type_id, body.attributes
        self.listener: Callable[[Any], None] | None = None  # a sensor's

    @property
    def is_active(self) -> bool:
        return self.is_alive

    @property
    def bounding_box(self) -> carla.BoundingBox:
        """A new one each time, since `Transform.transform` changes the point that it is given."""
        return bounding_box_of(actor_box(self.body, self.body.first_pose))

    @property
    def trigger_volume(self) -> carla.BoundingBox:
        return self.bounding_box

    def get_world(self) -> LocalWorld:
        return self._world

    def get_transform(self) -> carla.Transform:
        return transform_of(self.body.pose)

    def get_location(self) -> carla.Location:
        pose = self.body.pose
        return carla.Location(pose.x, pose.y, pose.z)

    def get_velocity(self) -> carla.Vector3D:
        return carla.Vector3D(*self.body.velocity_mps)

    def get_acceleration(self) -> carla.Vector3D:
        return carla.Vector3D(*self.body.acceleration_mps2)

    def set_transform(self, transform: carla.Transform) -> None:
        self._world.inner.wake(self.body)
        self.body.pose = pose3d_of(transform)

    def set_target_velocity(self, velocity: carla.Vector3D) -> None:
        self.body.throw((velocity.x, velocity.y, velocity.z))

    def set_simulate_physics(self, enabled: bool = True) -> None:
        self._world.inner.wake(self.body)
        self.body.set_physics(enabled)

    def listen(self, listener: Callable[[Any], None]) -> None:
        self.listener = listener

    def stop(self) -> None:
        self.listener = None

    def destroy(self) -> bool:
        was_alive, self.is_alive = self.is_alive, False
        if was_alive:
            self._world.forget(self)
        return was_alive


class LocalVehicle(LocalActor):
    body: Vehicle

    def apply_control(self, control: carla.VehicleControl) -> None:
        pedals = control.throttle, control.steer, control.brake
        self.body.control = VehicleControl.clamped(*pedals, control.hand_brake, control.reverse)

    def get_control(self) -> VehicleControl:
        return self.body.control

    def get_speed_limit(self) -> float:
        return self.body.speed_limit_kmh

    def enable_constant_velocity(self, local: carla.Vector3D) -> None:
        self.body.held_mps = local.x, local.y

    def disable_constant_velocity(self) -> None:
        self.body.held_mps = None

    def set_light_state(self, lamps: carla.VehicleLightState) -> None:
        self.body.lamps = int(lamps)

    def open_door(self, door: carla.VehicleDoor) -> None:
        self.body.open_doors |= {Door(int(door))}

    def close_door(self, door: carla.VehicleDoor) -> None:
        self.body.open_doors -= {Door(int(door))}


class LocalWalker(LocalActor):
    body: Walker

    def apply_control(self, control: carla.WalkerControl) -> None:
        towards = control.direction
        direction = towards.x, towards.y, towards.z
        self.body.control = WalkerControl(direction, control.speed, control.jump)


class LocalLight(LocalActor):
    body: TrafficLight

    @property
    def state(self) -> carla.TrafficLightState:
        return LIGHT_STATES[self.body.colour]

    def set_state(self, state: carla.TrafficLightState) -> None:
        self.body.colour = Colour(int(state))

    def get_green_time(self) -> float:
        return self.body.durations_s[Colour.GREEN]

    def get_yellow_time(self) -> float:
        return self.body.durations_s[Colour.YELLOW]

    def get_red_time(self) -> float:
        return self.body.durations_s[Colour.RED]

    def set_green_time(self, time_s: float) -> None:
        self.body.durations_s[Colour.GREEN] = time_s

    def set_yellow_time(self, time_s: float) -> None:
        self.body.durations_s[Colour.YELLOW] = time_s

    def set_red_time(self, time_s: float) -> None:
        self.body.durations_s[Colour.RED] = time_s

    def reset_group(self) -> None:
        self.body.group.reset()

    def get_group_traffic_lights(self) -> list[LocalActor]:
        return self._world.get_actors([light.id for light in self.body.group.lights])

    def get_light_boxes(self) -> list[carla.BoundingBox]:
        extent = carla.Vector3D(*HEAD_HALF_SIZE_M)
        return [carla.BoundingBox(transform_of(at).location, extent) for at in self.body.heads()]


def wrapped(world: LocalWorld, body: Actor) -> LocalActor:
    kinds: dict[type, type[LocalActor]]
    kinds = {Vehicle: LocalVehicle, Walker: LocalWalker, TrafficLight: LocalLight}
    return kinds.get(type(body), LocalActor)(world, body)

"""Actors, and how vehicles and walkers move."""

import math
from typing import NamedTuple

from simulator.world.catalogue import Blueprint
from simulator.world.doors import Door
from simulator.world.dynamics import Chassis, VehicleControl, next_speed_mps
from simulator.world.pose import Pose, Vector
from simulator.world.town import Town

GRAVITY_MPS2 = 9.81
REST: Vector = (0.0, 0.0, 0.0)
HIDDEN_DEPTH_M = 3.0  # scenarios park their actors far below the road until they are needed
WHEELBASE_PER_HALF_LENGTH = 1.17
DENSITY_KG_PER_M3 = 130.0
LOWEST_SOLID_HALF_HEIGHT_M = 0.1


class WalkerControl(NamedTuple):
    direction: Vector = (1.0, 0.0, 0.0)
    speed_mps: float = 0.0
    jump: bool = False


class Actor:
    """Anything with an id. A plain Actor, such as a prop, stays where it is put."""

    def __init__(self, blueprint: Blueprint, attributes: dict[str, str], pose: Pose) -> None:
        self.id = 0
        self.blueprint = blueprint
        self.attributes = attributes
        self.pose = pose  # relative to the parent, if there is one
        self.tick_pose = self.earlier_pose = pose  # in the world, at the last two ticks
        self._ticked = False
        self.parent: Actor | None = None
        self.half_size_m = blueprint.half_size_m
        self.centre_m: Vector = (0.0, 0.0, self.half_size_m[2])
        self.solid = self.half_size_m[2] > LOWEST_SOLID_HALF_HEIGHT_M
        self.simulates_physics = True
        self.velocity_mps = self.acceleration_mps2 = REST
        self.yaw_rate_dps = 0.0

    @property
    def movable(self) -> bool:
        return False

    @property
    def mass_kg(self) -> float:
        return DENSITY_KG_PER_M3 * 8 * math.prod(self.half_size_m)

    def world_pose(self) -> Pose:
        return self.parent.world_pose().compose(self.pose) if self.parent else self.pose

    def end_tick(self) -> None:
        now = Pose(*self.world_pose().values())
        self.earlier_pose, self.tick_pose = self.tick_pose if self._ticked else now, now
        self._ticked = True


class Body(Actor):
    """An actor that moves over the ground."""

    @property
    def movable(self) -> bool:
        return self.simulates_physics and self.parent is None

    def advance(self, town: Town, dt_s: float) -> None:
        pose, before = self.pose, self.velocity_mps
        vx, vy = self._drive(dt_s)
        pose.x += vx * dt_s
        pose.y += vy * dt_s
        vz = self._follow_ground(town, vx, vy, dt_s)
        self.velocity_mps = (vx, vy, vz)
        self.acceleration_mps2 = (
            (vx - before[0]) / dt_s,
            (vy - before[1]) / dt_s,
            (vz - before[2]) / dt_s,
        )

    def _drive(self, dt_s: float) -> tuple[float, float]:
        """Apply the controls: turn, and return the new horizontal velocity."""
        raise NotImplementedError

    def _follow_ground(self, town: Town, vx: float, vy: float, dt_s: float) -> float:
        pose = self.pose
        ground = town.ground_at(pose.x, pose.y, pose.z)
        rest_z = ground.z + self.half_size_m[2] - self.centre_m[2]
        if pose.z < rest_z - HIDDEN_DEPTH_M:
            return 0.0
        falling_mps = self.velocity_mps[2] - GRAVITY_MPS2 * dt_s
        if pose.z + falling_mps * dt_s > rest_z:
            pose.z += falling_mps * dt_s
            return falling_mps
        cos, sin = pose.heading()
        pose.z, pose.roll_deg = rest_z, 0.0
        pose.pitch_deg = math.degrees(math.atan(ground.slope_x * cos + ground.slope_y * sin))
        return ground.slope_x * vx + ground.slope_y * vy


class Vehicle(Body):
    def __init__(self, blueprint: Blueprint, attributes: dict[str, str], pose: Pose) -> None:
        super().__init__(blueprint, attributes, pose)
        self.control = VehicleControl()
        self.chassis = Chassis(WHEELBASE_PER_HALF_LENGTH * self.half_size_m[0])
        self.held_speed_mps: float | None = None
        self.lamps = 0
        self.open_doors: frozenset[Door] = frozenset()
        self._slip_rad = 0.0

    def _drive(self, dt_s: float) -> tuple[float, float]:
        pose, (vx, vy, _) = self.pose, self.velocity_mps
        course = math.radians(pose.yaw_deg) + self._slip_rad
        speed = next_speed_mps(vx * math.cos(course) + vy * math.sin(course), self.control, dt_s)
        if self.held_speed_mps is not None:
            speed = self.held_speed_mps
        self._slip_rad, yaw_rate = self.chassis.steer(self.control.steer, speed, dt_s)
        self.yaw_rate_dps = math.degrees(yaw_rate)
        pose.yaw_deg = math.remainder(pose.yaw_deg + self.yaw_rate_dps * dt_s, 360.0)
        course = math.radians(pose.yaw_deg) + self._slip_rad
        return speed * math.cos(course), speed * math.sin(course)


class Walker(Body):
    def __init__(self, blueprint: Blueprint, attributes: dict[str, str], pose: Pose) -> None:
        super().__init__(blueprint, attributes, pose)
        self.centre_m = REST  # unlike other actors, a walker's origin is at its middle
        self.control = WalkerControl()
        self.walked_m = 0.0

    def _drive(self, dt_s: float) -> tuple[float, float]:
        (dx, dy, _), speed_mps, _ = self.control
        scale = speed_mps / max(math.hypot(dx, dy), 1.0)
        vx, vy = dx * scale, dy * scale
        if vx or vy:
            self.pose.yaw_deg = math.degrees(math.atan2(vy, vx))
            self.walked_m += math.hypot(vx, vy) * dt_s
        return vx, vy

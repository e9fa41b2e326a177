"""Actors, and how vehicles, walkers and props move."""

import math
from typing import NamedTuple

from pilot_sim.errors import LackingError
from pilot_sim.world.blueprint import Blueprint
from pilot_sim.world.doors import Door
from pilot_sim.world.drivetrain import Drivetrain
from pilot_sim.world.dynamics import Chassis, VehicleControl, towards_zero
from pilot_sim.world.pose import Pose3d, Vector
from pilot_sim.world.suspension import Suspension
from pilot_sim.world.terrain import Ground, Terrain

GRAVITY_MPS2 = 9.81
REST: Vector = (0.0, 0.0, 0.0)

HIDDEN_DEPTH_M = 3.0  # scenarios park their actors far below the road until they are needed
WHEELBASE_PER_HALF_LENGTH = 1.16  # gives the Lincoln 2.84 m, and others one to suit their length
DENSITY_KG_PER_M3 = 130.0  # of a bounding box, for collisions: the Lincoln's weighs 1740 kg
LOWEST_SOLID_HALF_HEIGHT_M = 0.1  # just over that of debris, which cars must drive across
SPIN_FRICTION_DPS2 = 360.0  # or a car that a client has set spinning would never stop
JUMP_MPS = 4.2  # lifts a walker by 0.9 m
UNSIGNED_LIMIT_KMH = 30.0  # what CARLA reports until a car has passed a speed sign


class WalkerControl(NamedTuple):
    direction: Vector = (1.0, 0.0, 0.0)
    speed_mps: float = 0.0
    jump: bool = False


class Actor:
    """Anything with an id. A plain Actor stays where it is put."""

    is_pushable = False
    is_dormant = False  # on a large map, far from the hero: it neither moves nor collides

    def __init__(self, blueprint: Blueprint, attributes: dict[str, str], pose: Pose3d) -> None:
        self.id = 0
        self.look_id = 0  # if set, it is dressed as the actor with that id would be
        self.blueprint = blueprint
        self.attributes = attributes
        self.pose = pose  # relative to the parent, if there is one
        self.first_pose = Pose3d(*pose.values())
        self.tick_pose = self.earlier_pose = pose  # in the world, at the last two ticks
        self._ticked = False
        self.parent: Actor | None = None
        self.half_size_m = blueprint.half_size_m
        self.centre_m: Vector = (0.0, 0.0, self.half_size_m[2])
        self.radius_m = math.hypot(*self.half_size_m[:2])
        self.solid = self.half_size_m[2] > LOWEST_SOLID_HALF_HEIGHT_M
        self.simulates_physics = True
        self.velocity_mps = self.acceleration_mps2 = REST
        self.yaw_rate_dps = 0.0

    @property
    def movable(self) -> bool:
        return self.is_pushable and self.simulates_physics and self.parent is None

    @property
    def mass_kg(self) -> float:
        return DENSITY_KG_PER_M3 * 8 * math.prod(self.half_size_m)

    def world_pose(self) -> Pose3d:
        return self.parent.world_pose().compose(self.pose) if self.parent else self.pose

    def set_physics(self, enabled: bool) -> None:
        self.simulates_physics = enabled
        if not enabled:
            self.velocity_mps, self.acceleration_mps2, self.yaw_rate_dps = REST, REST, 0.0

    def throw(self, velocity_mps: Vector) -> None:
        if any(velocity_mps):
            raise LackingError(f"a target velocity for {self.blueprint.type_id}")

    def spin(self, yaw_rate_dps: float) -> None:
        if yaw_rate_dps:
            raise LackingError(f"a target angular velocity for {self.blueprint.type_id}")

    def end_tick(self) -> None:
        now = Pose3d(*self.world_pose().values())
        self.earlier_pose, self.tick_pose = self.tick_pose if self._ticked else now, now
        self._ticked = True


class RigidBody(Actor):
    """An actor that falls to the ground. That is all that a prop does."""

    ground = Ground(0.0)
    is_airborne = False
    _ground_found_at: Vector = (math.inf, 0.0, 0.0)

    @property
    def ordered_mps(self) -> float:
        """A speed that it has been told to take up at once."""
        return 0.0

    def half_lengths_per_s(self) -> float:
        vx, vy, _ = self.velocity_mps
        return max(math.hypot(vx, vy), self.ordered_mps) / self.half_size_m[0]

    def advance(self, terrain: Terrain, dt_s: float) -> None:
        pose, before = self.pose, self.velocity_mps
        vx, vy = self._drive(dt_s)
        pose.x += vx * dt_s
        pose.y += vy * dt_s
        here = (pose.x, pose.y, pose.z)
        if math.dist(here, self._ground_found_at) > self.ground.holds_for_m:
            self.ground, self._ground_found_at = terrain.ground_at(*here, self.ground), here
        vz = self._follow_ground(vx, vy, dt_s)
        self.velocity_mps = (vx, vy, vz)
        self.acceleration_mps2 = (
            (vx - before[0]) / dt_s,
            (vy - before[1]) / dt_s,
            (vz - before[2]) / dt_s,
        )

    def may_touch_scenery(self) -> bool:
        if not self.ground.lane:
            return True
        (long_m, wide_m, _), (_, lane) = self.half_size_m, self.ground.lane
        askew = abs(math.sin(math.radians(self.pose.yaw_deg - lane.yaw_deg)))
        return wide_m + (long_m + self.ground.holds_for_m) * askew > self.ground.free_m

    def _drive(self, dt_s: float) -> tuple[float, float]:
        """Apply the controls: turn, and return the new horizontal velocity."""
        return 0.0, 0.0

    def _follow_ground(self, vx: float, vy: float, dt_s: float) -> float:
        pose, ground = self.pose, self.ground
        rest_z = ground.z + self.half_size_m[2] - self.centre_m[2]
        if pose.z < rest_z - HIDDEN_DEPTH_M:
            return 0.0
        falling_mps = self.velocity_mps[2] - GRAVITY_MPS2 * dt_s
        self.is_airborne = pose.z + falling_mps * dt_s > rest_z
        if self.is_airborne:
            pose.z += falling_mps * dt_s
            return falling_mps
        cos, sin = pose.heading()
        pose.z, pose.roll_deg = rest_z, 0.0
        pose.pitch_deg = math.degrees(math.atan(ground.slope_x * cos + ground.slope_y * sin))
        self._lean(vx, vy, dt_s)
        return ground.slope_x * vx + ground.slope_y * vy

    def _lean(self, vx: float, vy: float, dt_s: float) -> None:
        """Tilt it from lying flat on the ground, as it takes up this velocity."""


class Vehicle(RigidBody):
    is_pushable = True

    def __init__(self, blueprint: Blueprint, attributes: dict[str, str], pose: Pose3d) -> None:
        super().__init__(blueprint, attributes, pose)
        self.control = VehicleControl()
        self.chassis = Chassis(WHEELBASE_PER_HALF_LENGTH * self.half_size_m[0])
        self.drivetrain, self.suspension = Drivetrain(), Suspension()
        self.held_mps: tuple[float, float] | None = None  # forward and to the right
        self.lamps = 0
        self.open_doors: frozenset[Door] = frozenset()
        self.speed_limit_kmh = UNSIGNED_LIMIT_KMH
        self._keeps_control = attributes["sticky_control"].lower() == "true"
        self._spin_dps = 0.0

    @property
    def ordered_mps(self) -> float:
        return math.hypot(*self.held_mps) if self.held_mps else 0.0

    def throw(self, velocity_mps: Vector) -> None:
        self.velocity_mps = velocity_mps
        cos, sin = self.pose.heading()
        self.drivetrain.roll_at(velocity_mps[0] * cos + velocity_mps[1] * sin)

    def spin(self, yaw_rate_dps: float) -> None:
        self._spin_dps = yaw_rate_dps

    def end_tick(self) -> None:
        super().end_tick()
        if not self._keeps_control:
            self.control = VehicleControl()

    def _drive(self, dt_s: float) -> tuple[float, float]:
        pose, control, chassis = self.pose, self.control, self.chassis
        if self.held_mps:
            forward_mps, right_mps = self.held_mps
            self.drivetrain.roll_at(forward_mps)
            # A held velocity allows no skid.
            turned_rad, _ = chassis.turn(control.steer, forward_mps, 0.0, dt_s, math.inf)
            right_mps += chassis.yaw_rate_radps * chassis.wheelbase_m / 2
        else:
            (vx, vy, _), (cos, sin) = self.velocity_mps, pose.heading()
            uphill_deg = pose.pitch_deg - self.suspension.pitch_deg
            uphill_mps2 = GRAVITY_MPS2 * math.sin(math.radians(uphill_deg))
            forward_mps, right_mps = vx * cos + vy * sin, vy * cos - vx * sin
            forward_mps = self.drivetrain.next_speed_mps(forward_mps, control, dt_s, uphill_mps2)
            turned_rad, right_mps = chassis.turn(control.steer, forward_mps, right_mps, dt_s)
        self.yaw_rate_dps = math.degrees(chassis.yaw_rate_radps) + self._spin_dps
        turned_deg = math.degrees(turned_rad) + self._spin_dps * dt_s
        self._spin_dps = towards_zero(self._spin_dps, SPIN_FRICTION_DPS2 * dt_s)
        pose.yaw_deg = math.remainder(pose.yaw_deg + turned_deg, 360.0)
        cos, sin = pose.heading()
        return forward_mps * cos - right_mps * sin, forward_mps * sin + right_mps * cos

    def _lean(self, vx: float, vy: float, dt_s: float) -> None:
        if self.blueprint.fixed["number_of_wheels"] == 2:
            return
        pose, suspension, (cos, sin) = self.pose, self.suspension, self.pose.heading()
        ax, ay = (vx - self.velocity_mps[0]) / dt_s, (vy - self.velocity_mps[1]) / dt_s
        suspension.advance(ax * cos + ay * sin, ay * cos - ax * sin, dt_s)
        pose.pitch_deg += suspension.pitch_deg
        pose.roll_deg = suspension.roll_deg


class Walker(RigidBody):
    is_pushable = True

    def __init__(self, blueprint: Blueprint, attributes: dict[str, str], pose: Pose3d) -> None:
        super().__init__(blueprint, attributes, pose)
        self.centre_m = REST  # unlike other actors, a walker's origin is at its middle
        self.control = WalkerControl()
        self.walked_m = 0.0
        self.is_invincible = attributes["is_invincible"].lower() == "true"
        self.is_hurt = False

    @property
    def ordered_mps(self) -> float:
        return abs(self.control.speed_mps)

    def _drive(self, dt_s: float) -> tuple[float, float]:
        if self.is_hurt:
            return 0.0, 0.0
        (dx, dy, _), speed_mps, jumps = self.control
        if jumps and not self.is_airborne:
            self.velocity_mps = (*self.velocity_mps[:2], JUMP_MPS)
        scale = speed_mps / max(math.hypot(dx, dy), 1.0)
        vx, vy = dx * scale, dy * scale
        if vx or vy:
            self.pose.yaw_deg = math.degrees(math.atan2(vy, vx))
            self.walked_m += math.hypot(vx, vy) * dt_s
        return vx, vy

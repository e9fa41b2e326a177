"""The other actors of posed frames. A fixed cast is put in new places for each frame."""

import math
import random
from typing import Literal

import carla
import numpy as np

from data_collection.episodes.grounds import Grounds
from data_collection.episodes.lanes import IN_JUNCTION, YAW_RAD
from data_collection.episodes.local_world import LocalWorld
from data_collection.episodes.riders import BRAKE_LAMPS, headlamps_in
from data_collection.expert.route import RouteLine
from pilot_core.clock import TICK_S
from pilot_sim.world.actors import Actor, Vehicle, Walker, WalkerControl
from pilot_sim.world.catalogue import BLUEPRINTS, PAINTS
from pilot_sim.world.pose import Pose3d
from pilot_sim.world.survey import crowds

ObjectKind = Literal["vehicle", "walker", "bicycle", "static"]

SHAPES_OF_KINDS: dict[ObjectKind, tuple[str, ...]] = {
    "vehicle": ("car", "van", "truck", "motorcycle"),
    "walker": ("walker",),
    "bicycle": ("bicycle",),
    "static": ("cone", "barrier", "warning", "cabinet"),
}
FASTEST_EXTRA_MPS: dict[ObjectKind, float] = {"vehicle": 12, "walker": 3, "bicycle": 7, "static": 0}
UNDERSTUDIES = 4  # of each kind, to be the frame's own object
OBJECT_BESIDE_ROUTE_M = (-4.0, 4.0)
ALONG_THE_ROAD_CHANCE = 0.6  # or else the object faces any way
OUT_OF_SIGHT_M = 100_000.0


class Extras:
    def __init__(
        self, grounds: Grounds, world: LocalWorld, line: RouteLine, cars: int, rng: random.Random
    ) -> None:
        self._grounds, self._world, self._line, self._rng = grounds, world, line, rng
        self._cars = [self._hired("vehicle") for _ in range(cars)]
        self._objects = {k: [self._hired(k) for _ in range(UNDERSTUDIES)] for k in SHAPES_OF_KINDS}
        self._on_stage: list[Actor] = []

    def arrange(self, ego: Pose3d, kind: ObjectKind, along_m: float) -> None:
        """One object of this kind near this place of the route, and up to all of the cars."""
        rng = self._rng
        for actor in self._on_stage:
            put(actor, Pose3d(OUT_OF_SIGHT_M), 0.0)
        subject = rng.choice(self._objects[kind])
        # Its nearest point, and not its middle, or a truck could stand in the car.
        pose = line_pose(
            self._line, along_m + subject.radius_m, rng.uniform(*OBJECT_BESIDE_ROUTE_M)
        )
        if rng.random() > ALONG_THE_ROAD_CHANCE:
            pose.yaw_deg, pose.pitch_deg = rng.uniform(-180, 180), 0.0
        self._on_stage = []
        self._bring_on(subject, pose, FASTEST_EXTRA_MPS[kind])
        points, taken = self._grounds.lane_points_near(ego.x, ego.y), [ego, pose]
        for car in self._cars if len(points) else ():
            point = points[rng.randrange(len(points))].tolist()
            place = Pose3d(point[0], point[1], point[2], 0.0, math.degrees(point[YAW_RAD]))
            # A junction has many lanes in little room, and so would be drawn too often.
            is_drawn = not point[IN_JUNCTION] or rng.random() < 0.2
            if is_drawn and not any(crowds(place, other) for other in taken):
                self._bring_on(car, place, FASTEST_EXTRA_MPS["vehicle"])
                taken.append(place)

    def _bring_on(self, actor: Actor, ground: Pose3d, fastest_mps: float) -> None:
        speed_mps = max(self._rng.uniform(-0.4, 1.0), 0.0) * fastest_mps
        put(actor, ground, speed_mps)
        if isinstance(actor, Vehicle):
            actor.lamps = headlamps_in(self._world.inner.weather) | (
                0 if speed_mps else BRAKE_LAMPS
            )
        if isinstance(actor, Walker):
            actor.control, actor.walked_m = WalkerControl(speed_mps=speed_mps), self._rng.random()
        self._on_stage.append(actor)

    def _hired(self, kind: ObjectKind) -> Actor:
        type_ids = [
            n for n, blueprint in BLUEPRINTS.items() if blueprint.shape in SHAPES_OF_KINDS[kind]
        ]
        blueprint = self._world.get_blueprint_library().find(self._rng.choice(type_ids))
        blueprint.set_attribute("color", self._rng.choice(PAINTS))
        return self._world.place(blueprint, carla.Transform(carla.Location(OUT_OF_SIGHT_M))).body


def line_pose(line: RouteLine, along_m: float, right_m: float) -> Pose3d:
    """On the road, facing along the route."""
    (point,) = line.points_beside(np.array([along_m]), np.array([right_m])).tolist()
    z_m, onward_m = np.interp([along_m, along_m + 1], line.along_m, line.points_m[:, 2]).tolist()
    yaw_rad = math.remainder(np.interp(along_m, line.along_m, line.yaws_rad), math.tau)
    turn_deg = map(math.degrees, (math.atan(onward_m - z_m), yaw_rad))
    return Pose3d(point.real, point.imag, z_m, *turn_deg)


def put(actor: Actor, ground: Pose3d, speed_mps: float) -> None:
    """As if it had come there at this speed."""
    x_m, y_m, z_m, *turn_deg = ground.values()
    z_m += actor.half_size_m[2] - actor.centre_m[2]
    vx_mps, vy_mps = (speed_mps * part for part in ground.heading())
    actor.pose = actor.tick_pose = Pose3d(x_m, y_m, z_m, *turn_deg)
    actor.earlier_pose = Pose3d(x_m - vx_mps * TICK_S, y_m - vy_mps * TICK_S, z_m, *turn_deg)
    actor.velocity_mps = (vx_mps, vy_mps, 0.0)

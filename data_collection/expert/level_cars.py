"""The parked cars that are part of a town's level. They are not actors, so no snapshot has them."""

import math
from collections.abc import Callable

import carla
import numpy as np

from data_collection.expert.snapshot import Body
from pilot_core.actor_boxes import xyz
from pilot_core.frames import Pose

LABELS = [
    getattr(carla.CityObjectLabel, n) for n in ("Car", "Truck", "Bus", "Motorcycle", "Bicycle")
]

# A large map has only the tiles around the hero, which under the leaderboard reach 650 m.
ASKS_EVERY_M = 400.0
AROUND_BOX_M = (0.2, 0.2, 1.0)  # an actor's origin may lie a little outside its box
LONGEST_HALF_M = 8.0  # of a bus
SHORTEST_HALF_M = 0.05  # a ridden two-wheeler's box has no length, and so misses its own actor


class LevelCars:
    """Each is a static body with a negative id."""

    def __init__(self, world: carla.World, range_m: float) -> None:
        self._world, self._range_m = world, range_m
        self._asked_at = carla.Location(x=math.inf)
        self._bodies: list[Body] = []
        self._places_m = np.zeros((0, 3))
        self._last_id = self._unconfirmed = 0

    def near(self, here: carla.Location, actor_places_m: Callable[[], np.ndarray]) -> list[Body]:
        """The server's answer has the actors' boxes too, which only their places give away."""
        if self._unconfirmed:  # an actor spawned between two ticks is in only the later snapshot
            known, newest = self._bodies[: -self._unconfirmed], self._bodies[-self._unconfirmed :]
            actors_m = actor_places_m()
            self._keep(known + [body for body in newest if not _holds_any(body, actors_m)])
            self._unconfirmed = 0
        if here.distance(self._asked_at) > ASKS_EVERY_M:
            self._ask(here, actor_places_m())
        offsets_m = self._places_m - xyz(here)
        is_near = np.einsum("ij,ij->i", offsets_m, offsets_m) < self._range_m**2
        return [self._bodies[index] for index in is_near.nonzero()[0].tolist()]

    def _ask(self, here: carla.Location, actors_m: np.ndarray) -> None:
        self._asked_at, within_m = carla.Location(here), ASKS_EVERY_M + self._range_m
        boxes = (box for label in LABELS for box in self._world.get_level_bbs(label))
        near = [box for box in boxes if box.location.distance(here) < within_m]
        near = [box for box in near if abs(box.extent.x) > SHORTEST_HALF_M]
        # The largest first, since a car's doors and windows may be meshes of their own.
        for box in sorted(near, key=lambda box: -box.extent.length()):
            x_m, y_m, z_m = xyz(box.location)
            pose = Pose(x_m, y_m, math.radians(box.rotation.yaw))
            long_m, wide_m, high_m = map(abs, xyz(box.extent))  # negative if its mesh is mirrored
            body = Body(self._last_id - 1, "static", pose, z_m, (long_m, wide_m, high_m))
            if not _holds_any(body, actors_m) and not self._is_known(body):
                self._last_id, self._unconfirmed = body.id, self._unconfirmed + 1
                self._bodies.append(body)
                self._places_m = np.vstack([self._places_m, (x_m, y_m, z_m)])

    def _is_known(self, body: Body) -> bool:
        at_m = np.array([(body.pose.x_m, body.pose.y_m, body.z_m)])
        near = np.flatnonzero(np.abs(self._places_m - at_m).max(axis=1) < LONGEST_HALF_M)
        return any(_holds_any(self._bodies[index], at_m) for index in near)

    def _keep(self, bodies: list[Body]) -> None:
        self._bodies = bodies
        self._places_m = np.reshape([(*body.pose[:2], body.z_m) for body in bodies], (-1, 3))


def _holds_any(body: Body, places_m: np.ndarray) -> bool:
    local_m = np.column_stack([body.pose.to_local(places_m[:, :2]), places_m[:, 2] - body.z_m])
    return bool((np.abs(local_m) < np.add(body.half_size_m, AROUND_BOX_M)).all(axis=1).any())

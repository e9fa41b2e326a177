"""Finds the actors around the ego, at a cost that does not grow with the town.

A large town has thousands of signals and parked meshes. None of those ever moves, so their places
are kept in an array, and only the other actors are looked at on every frame.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator

import carla
import numpy as np

LIGHT_TYPE = "traffic.traffic_light"
STOP_SIGN_TYPE = "traffic.stop"
FIXED_TYPES = (LIGHT_TYPE, STOP_SIGN_TYPE, "static.prop.mesh")
LOOSE_TYPES = ("vehicle.", "walker.", "static.prop.")

LOGGED_RANGE_M = 120.0  # as far as our cameras draw
FIXED_RANGE_M = LOGGED_RANGE_M + 40.0  # the margin is what a car drives between two surveys
HIDDEN_BELOW_M = 30.0  # scenarios keep their actors far under the road until they are needed
IDS_PROBED = 16  # past the highest known one, since an actor may have come and gone unseen


class Nearby:
    def __init__(self, world: carla.World) -> None:
        self._world = world
        self._known: set[int] = set()  # every actor of the world, logged or not
        self._highest_id = 0
        self._loose: dict[int, carla.Actor] = {}
        self._fixed: list[carla.Actor] = []
        self._fixed_m = np.zeros((0, 2))

    def survey(self, snapshot: carla.WorldSnapshot, here: carla.Location) -> list[carla.Actor]:
        """The fixed actors in range. Once a second is enough, and it mends what `loose` missed."""
        self._meet_newest(snapshot)
        self._forget({n for n in self._loose if not snapshot.has_actor(n)})
        if len(snapshot) != len(self._known):
            present = {actor.id for actor in snapshot}
            self._forget(self._known - present)
            self._meet(present - self._known, snapshot)
        apart_m = np.abs(self._fixed_m - (here.x, here.y)).max(axis=1)
        near = (self._fixed[index] for index in np.flatnonzero(apart_m < FIXED_RANGE_M))
        return [actor for actor in near if snapshot.has_actor(actor.id)]

    def loose(
        self, snapshot: carla.WorldSnapshot, here: carla.Location
    ) -> Iterator[tuple[carla.Actor, carla.ActorSnapshot]]:
        """The vehicles, walkers and props in range, with the ego among them."""
        self._meet_newest(snapshot)
        lowest_m = here.z - HIDDEN_BELOW_M
        for actor_id, actor in self._loose.items():
            now = snapshot.find(actor_id)
            if now is not None:
                there = now.get_transform().location
                if there.distance_2d(here) < LOGGED_RANGE_M and there.z > lowest_m:
                    yield actor, now

    def _meet_newest(self, snapshot: carla.WorldSnapshot) -> None:
        """A server counts its ids up, so new actors are found without reading all the others."""
        new_ids, probed = [], self._highest_id
        while self._known and probed < self._highest_id + IDS_PROBED:
            probed += 1
            if snapshot.has_actor(probed):
                new_ids.append(probed)
                self._highest_id = probed
        self._meet(new_ids, snapshot)

    def _meet(self, new_ids: Collection[int], snapshot: carla.WorldSnapshot) -> None:
        if not new_ids:
            return
        self._known.update(new_ids)
        self._highest_id = max(self._highest_id, *new_ids)
        places_m = []
        for actor in self._world.get_actors(sorted(new_ids)):
            if actor.type_id in FIXED_TYPES:
                at = snapshot.find(actor.id).get_transform().location
                self._fixed.append(actor)
                places_m.append((at.x, at.y))
            elif actor.type_id.startswith(LOOSE_TYPES):
                self._loose[actor.id] = actor
        if places_m:
            self._fixed_m = np.vstack([self._fixed_m, places_m])

    def _forget(self, gone_ids: set[int]) -> None:
        self._known -= gone_ids
        for actor_id in gone_ids:
            self._loose.pop(actor_id, None)

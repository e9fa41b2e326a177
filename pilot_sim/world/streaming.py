"""What CARLA does on its large maps: far actors lie dormant, and the origin follows the hero."""

import math

import numpy as np

from pilot_sim.world.actors import REST, Actor, RigidBody
from pilot_sim.world.grid import TILE_M, Cell, cell_of
from pilot_sim.world.pose import Vector
from pilot_sim.world.world import World

LARGE_MAPS = {"Town11", "Town12", "Town13"}
HERO_ROLES = ("hero", "ego_vehicle")  # a role name need only contain one

REBASE_BEYOND_M = 2000.0
# Unreal's tiles. The leaderboard's list of parked cars names each one's tile, and so shows that
# their edges lie at multiples of this.
LEVEL_TILE_M = 2000.0


class Streaming:
    """On any other map, nothing is dormant and everything is loaded."""

    def __init__(self, world: World) -> None:
        self._world, self.is_on = world, world.town.name in LARGE_MAPS
        self.origin_m: Vector = REST
        self._centres_m: list[Vector] = []
        self._active_m = self._loaded_m = 0.0

    def update(self, active_m: float, loaded_m: float, follows_spectator: bool) -> None:
        """After each tick. With no hero to follow, and no spectator, everything is dormant."""
        if not self.is_on:
            return
        bodies = [a for a in self._world.awake_actors.values() if isinstance(a, RigidBody)]
        heroes: list[Actor] = list(filter(_is_hero, bodies))
        followed = heroes or [self._world.spectator] * follows_spectator
        self._centres_m = list(map(_place_m, followed))
        self._active_m, self._loaded_m = active_m, loaded_m
        for body in bodies:
            body.is_dormant = self.is_far(body)
        if followed and math.dist(self._centres_m[0], self.origin_m) > REBASE_BEYOND_M:
            column, row = cell_of(*self._centres_m[0][:2], LEVEL_TILE_M)
            self.origin_m = ((column + 0.5) * LEVEL_TILE_M, (row + 0.5) * LEVEL_TILE_M, 0.0)

    def is_far(self, actor: Actor) -> bool:
        """Whether it lies where actors are dormant."""
        at_m = _place_m(actor)
        return self.is_on and all(math.dist(at_m, m) > self._active_m for m in self._centres_m)

    def are_far(self, places_m: np.ndarray) -> np.ndarray:
        """The same, for each row of an (N, 3) array."""
        far = np.full(len(places_m), self.is_on)
        for centre_m in self._centres_m:
            offsets_m = places_m - np.array(centre_m, np.float32)
            far &= np.einsum("ij,ij->i", offsets_m, offsets_m) > self._active_m**2
        return far

    def is_loaded(self, tile: Cell) -> bool:
        """Whether one of our tiles lies in one of Unreal's whose meshes exist."""
        level_tile = cell_of(tile[0] * TILE_M, tile[1] * TILE_M, LEVEL_TILE_M)
        middle_x, middle_y = ((index + 0.5) * LEVEL_TILE_M for index in level_tile)
        apart_m = (max(abs(x - middle_x), abs(y - middle_y)) for x, y, _ in self._centres_m)
        return not self.is_on or any(m < self._loaded_m + LEVEL_TILE_M / 2 for m in apart_m)


def _is_hero(actor: Actor) -> bool:
    return any(role in actor.attributes["role_name"] for role in HERO_ROLES)


def _place_m(actor: Actor) -> Vector:
    pose = actor.tick_pose
    return pose.x, pose.y, pose.z

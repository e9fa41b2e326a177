"""Gathers the triangles around a sensor from the town and from its actors."""

import math
import random

import numpy as np

from simulator.scene.mesh import GRAINY, UP, Mesh, join, polygon, rectangle
from simulator.scene.models import actor_mesh, scenery_mesh
from simulator.scene.roads import road_meshes
from simulator.scene.signage import lit_lamps, signal_mesh
from simulator.world.actors import Actor
from simulator.world.pose import Pose
from simulator.world.tags import Tag
from simulator.world.world import World

DRAW_DISTANCE_M = 130.0
CELL_M = 20.0  # sensors in one cell share one selection of triangles
HORIZON_M = 3000.0


class Scene:
    def __init__(self, world: World, scenery: list[Actor]) -> None:
        self._world = world
        rng = random.Random(world.town.name)
        self._fixed = join(
            [
                join(road_meshes(world.town, rng)).tagged(Tag.ROAD),
                *(_in_world(scenery_mesh(item, rng), item) for item in scenery),
                *map(signal_mesh, world.signals),
            ]
        )
        self._centres_m = self._fixed.triangles_m[:, :, :2].mean(axis=1)
        self._lamps = {light: lit_lamps(light) for light in world.lights}
        floor_m = min(float(lane.inner_m[:, 2].min()) for lane in world.town.lanes) - 0.05
        grass = (rng.randint(70, 115), rng.randint(100, 125), rng.randint(50, 75))
        ground = rectangle(-HORIZON_M, HORIZON_M, HORIZON_M, floor_m)
        self._ground = polygon(ground, UP, grass, GRAINY).tagged(Tag.TERRAIN)
        self._cell: tuple[float, float] | None = None
        self._fixed_nearby = self._now = join([])
        self._now_s: float | None = None

    def around(self, sensor: Pose) -> Mesh:
        """The world at this tick, out to the draw distance."""
        if self._cell is None or math.dist(self._cell, (sensor.x, sensor.y)) > CELL_M:
            self._cell, self._now_s = (sensor.x, sensor.y), None
            near = np.linalg.norm(self._centres_m - self._cell, axis=1) < DRAW_DISTANCE_M
            town = self._fixed.select(near)
            self._fixed_nearby = join([town, self._ground.placed(Pose(*self._cell))])
        if self._now_s != self._world.time_s:
            self._now_s = self._world.time_s
            self._now = join([*self._changing(self._cell), self._fixed_nearby])
        return self._now

    def _changing(self, centre: tuple[float, float]) -> list[Mesh]:
        def in_range(pose: Pose) -> bool:
            return math.dist(centre, (pose.x, pose.y)) < DRAW_DISTANCE_M

        meshes = [
            lamps[light.colour]
            for light, lamps in self._lamps.items()
            if light.colour in lamps and in_range(light.pose)
        ]
        for actor in self._world.actors.values():
            if actor.blueprint.shape and in_range(actor.tick_pose):
                meshes.append(_in_world(actor_mesh(actor), actor))
        return meshes


def _in_world(model: Mesh, actor: Actor) -> Mesh:
    return model.placed(actor.tick_pose).tagged(actor.blueprint.semantic_tag).of_actor(actor.id)

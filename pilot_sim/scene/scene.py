"""Gathers the triangles around a sensor from the town and from its actors."""

import random
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np

from pilot_core.compiling import compiled
from pilot_sim.cache import key_of
from pilot_sim.scene import roads
from pilot_sim.scene.built_town import built_town
from pilot_sim.scene.mesh import UP, Mesh, join, polygon, rectangle
from pilot_sim.scene.models import actor_mesh
from pilot_sim.scene.palette import Palette
from pilot_sim.scene.roadside import land_mesh, scenery_mesh
from pilot_sim.scene.signage import lit_lamps, signal_mesh
from pilot_sim.scene.textures import Material, Textures
from pilot_sim.world.grid import CACHED_TILES, TILE_M, Cell, Grid, cell_of, cells_within
from pilot_sim.world.pose import Pose3d
from pilot_sim.world.signals import SignalActor, TrafficLight
from pilot_sim.world.tags import Tag
from pilot_sim.world.town import WORLD_CODE
from pilot_sim.world.world import World

SELECTION_CELL_M = 16.0  # sensors in one cell share one selection of triangles
DRAW_DISTANCE_M = 132.0  # from the middle of that cell, so a sensor in its corner sees 120 m
CACHED_CELLS = 6  # one car's sensors can straddle four; each cell holds a copy of its triangles
HORIZON_M = 3000.0  # level ground goes on this far, so that it meets the sky
SPARE_TRIANGLES = 8192  # room for actors, since outgrowing it copies all of a cell's triangles
SCENERY_CODE = (WORLD_CODE, "pilot_sim/scene/*.py", "pilot_core/prop_sizes.py")


@dataclass
class _Surroundings:
    """One cell's fixed triangles, followed by room for those that change."""

    centre: Pose3d
    store: Mesh
    fixed_count: int
    lights: list[TrafficLight]
    now: Mesh = field(init=False)
    moment: tuple[int, float] | None = None


class Scene:
    def __init__(self, world: World) -> None:
        self._world = world
        self._seed = f"{world.seed} {world.town.name}"
        rng = random.Random(f"{self._seed} look")
        self._palette, self.texture_seed = Palette.drawn(rng), rng.randrange(2**32)
        self._tile = lru_cache(CACHED_TILES)(self._build_tile)
        self._surroundings = lru_cache(CACHED_CELLS)(self._gather)
        self._lamps = lru_cache(CACHED_TILES)(lit_lamps)

    @cached_property
    def textures(self) -> Textures:
        return Textures(self.texture_seed)

    def build_ahead(self) -> None:
        """Build every tile that is in sight of a road, unless the cache has them already."""
        town, reach_m = self._world.town, DRAW_DISTANCE_M + TILE_M
        middles_m = (((i + 0.5) * TILE_M, (j + 0.5) * TILE_M) for i, j in town.stretches.cells())
        tiles = sorted({tile for x, y in middles_m for tile in cells_within(x, y, reach_m)})
        ids = [signal.id for signal in self._world.signals]
        key = key_of(f"{self._seed} {ids} {town.opendrive}".encode(), *SCENERY_CODE)
        self._tile = lru_cache(CACHED_TILES)(built_town(key, tiles, self._build_tile))

    def around(self, sensor: Pose3d) -> Mesh:
        """The world at this tick, out to the draw distance. It is overwritten on the next."""
        near = self._surroundings(cell_of(sensor.x, sensor.y, SELECTION_CELL_M))
        if near.moment != (moment := (self._world.restarts, self._world.time_s)):
            near.now, near.moment = self._with_actors(near), moment
        return near.now

    def _with_actors(self, near: _Surroundings) -> Mesh:
        world, centre, in_place = self._world, near.centre, np.eye(4)
        models = [
            (lamps, in_place, Tag.TRAFFIC_LIGHT, light.id)
            for light in near.lights
            if (lamps := self._lamps(light).get(light.colour))
        ]
        for actor in world.actors_around(centre, DRAW_DISTANCE_M):
            pose, blueprint = actor.tick_pose, actor.blueprint
            apart_m = max(abs(pose.x - centre.x), abs(pose.y - centre.y))
            if blueprint.shape and apart_m < DRAW_DISTANCE_M:
                model = actor_mesh(actor, world.time_s, self.texture_seed)
                models.append((model, pose.matrix(), blueprint.semantic_tag, actor.id))
        end = near.fixed_count
        if (needed := end + sum(len(model.tags) for model, *_ in models)) > len(near.store.tags):
            near.store = near.store.with_room(needed + SPARE_TRIANGLES)
        for model, matrix, tag, actor_id in models:
            end = _place(*model[:3], matrix, int(tag), actor_id, *near.store, end)
        return near.store.select(slice(end))

    def _gather(self, cell: Cell) -> _Surroundings:
        centre = Pose3d(*((index + 0.5) * SELECTION_CELL_M for index in cell))
        tiles = [
            tile
            for tile in cells_within(centre.x, centre.y, DRAW_DISTANCE_M + TILE_M / 4)
            if np.hypot(*(np.add(tile, 0.5) * TILE_M - (centre.x, centre.y)))
            < DRAW_DISTANCE_M + 0.9 * TILE_M
        ]
        town = join(map(self._tile, tiles))
        floor = rectangle(-HORIZON_M, HORIZON_M, HORIZON_M, self._world.terrain.floor_m)
        land = polygon(floor, UP, self._palette.land, Material.GRASS).placed(centre)
        in_range = _within(town.triangles_m, centre.x, centre.y, DRAW_DISTANCE_M)
        fixed = join([town.select(in_range), land.tagged(Tag.TERRAIN)])
        lights = [
            signal
            for tile in tiles
            for signal in self._signals.in_cell(tile)
            if isinstance(signal, TrafficLight)
            and np.hypot(signal.pose.x - centre.x, signal.pose.y - centre.y) < DRAW_DISTANCE_M
        ]
        count = len(fixed.tags)
        return _Surroundings(centre, fixed.with_room(count + SPARE_TRIANGLES), count, lights)

    def _build_tile(self, tile: Cell) -> Mesh:
        world, palette, rng = self._world, self._palette, random.Random(f"{self._seed} {tile}")
        town, terrain = world.town, world.terrain
        parts = [scenery_mesh(item, rng) for item in world.scenery.in_tile(tile)]
        parts += [signal_mesh(signal, palette) for signal in self._signals.in_cell(tile)]
        parts += [
            roads.zebra(ring_m, terrain, palette) for ring_m in self._crosswalks.in_cell(tile)
        ]
        for stretch in town.stretches.in_cell(tile):
            parts += roads.stretch_meshes(stretch, town.lanes_of(stretch), terrain, palette)
            if (junction := town.junctions.get(stretch.junction_id)) and junction[0] == stretch:
                lanes = [lane for member in junction for lane in town.lanes_of(member)]
                parts += roads.junction_floor(lanes, palette)
        if not terrain.is_flat:
            parts.append(land_mesh(terrain, tile, palette.land))
        return join(parts)

    @cached_property
    def _signals(self) -> Grid[SignalActor]:
        grid: Grid[SignalActor] = Grid()
        for signal in self._world.signals:
            grid.add(signal, signal.pose.x, signal.pose.y)
        return grid

    @cached_property
    def _crosswalks(self) -> Grid[np.ndarray]:
        grid: Grid[np.ndarray] = Grid()
        for outline_m in roads.crosswalks_m(self._world.town.map):
            grid.add(outline_m, *outline_m[0, :2])
        return grid


@compiled(fastmath=True)
def _within(triangles_m: np.ndarray, x: float, y: float, reach_m: float) -> np.ndarray:
    """The indices of the triangles whose bounds come this near a point."""
    is_near = np.empty(len(triangles_m), np.bool_)
    for index, t in enumerate(triangles_m):
        dx = max(min(t[0, 0], t[1, 0], t[2, 0]) - x, x - max(t[0, 0], t[1, 0], t[2, 0]), 0.0)
        dy = max(min(t[0, 1], t[1, 1], t[2, 1]) - y, y - max(t[0, 1], t[1, 1], t[2, 1]), 0.0)
        is_near[index] = dx * dx + dy * dy < reach_m * reach_m
    return np.flatnonzero(is_near)


@compiled(fastmath=True)
def _place(
    model_m: np.ndarray,
    model_paint: np.ndarray,
    model_tags: np.ndarray,
    world_from_model: np.ndarray,
    tag: int,
    actor_id: int,
    triangles_m: np.ndarray,
    paint: np.ndarray,
    tags: np.ndarray,
    actor_ids: np.ndarray,
    start: int,
) -> int:
    """Write a model into a mesh from `start` on, and return where it ends."""
    for index in range(len(model_m)):
        for corner in range(3):
            x, y, z = model_m[index, corner]
            for axis in range(3):
                row = world_from_model[axis]
                moved_m = row[0] * x + row[1] * y + row[2] * z + row[3]
                triangles_m[start + index, corner, axis] = moved_m
        for channel in range(4):
            paint[start + index, channel] = model_paint[index, channel]
        tags[start + index], actor_ids[start + index] = model_tags[index] or tag, actor_id
    return start + len(model_m)

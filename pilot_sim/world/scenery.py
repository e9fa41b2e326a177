"""What stands beside the roads, placed from a seed. It is solid but has no id."""

import itertools
import math
import random
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
import shapely

from pilot_sim.world.actors import Actor
from pilot_sim.world.blueprint import Blueprint
from pilot_sim.world.grid import CACHED_TILES, Cell, cell_of, cells_within
from pilot_sim.world.lanes import Border, SampledLane, Stretch, borders_of
from pilot_sim.world.parked_cars import ParkedCars, around
from pilot_sim.world.pose import Pose3d, Vector
from pilot_sim.world.terrain import FREE_BESIDE_LANE_M, Terrain
from pilot_sim.world.town import Town

Range = tuple[float, float]
# An item's tile, and what makes it. Rails and pillars need the land's height, which is slow.
Candidate = tuple[Cell, Callable[[], Actor | None]]


class Kind(NamedTuple):
    odds: float
    gap_m: Range  # from the roadside
    half_size_m: tuple[Range, Range, Range]  # away from the road, along it, and up


# Each town scales these odds by its seed, so that towns differ in character.
KINDS = {
    "building": Kind(5.0, (0.3, 7.0), ((4, 8), (4, 9), (2.0, 9))),
    "vegetation": Kind(3.0, (0.3, 5.0), ((0.14, 0.22), (0.14, 0.22), (2.0, 4.5))),
    "hedge": Kind(1.0, (0.1, 1.5), ((0.4, 0.9), (0.6, 4.0), (0.3, 0.9))),
    "wall": Kind(0.6, (0.1, 1.0), ((0.1, 0.2), (2.0, 6.0), (0.4, 1.3))),
    "fence": Kind(0.6, (0.1, 1.0), ((0.04, 0.05), (2.0, 6.0), (0.5, 0.9))),
    "pole": Kind(1.2, (0.1, 0.4), ((0.06, 0.1), (0.06, 0.1), (2.5, 4.0))),
    "static": Kind(1.2, (0.1, 1.5), ((0.2, 0.5), (0.2, 1.0), (0.25, 0.9))),
}
STRUCTURES = ("guardrail", "bridge")  # these follow the road, and may touch each other
SPACING_M = (2.0, 7.0)  # between tries along a roadside; an item that does not fit is dropped
FARTHEST_OUT_M = 28.0  # no item's corner is farther from its road

# Scenarios put props and walkers on the sidewalk, or past the last lane where there is none.
CLEARANCES_M = {"sidewalk": 0.8, "driving": FREE_BESIDE_LANE_M + 1.5}
OTHER_CLEARANCE_M = 2.8  # from any other kind of lane, such as a shoulder
# PedestrianCrossing puts walkers up to 2.5 m to the right of the middle of the sidewalk, and 1.6 m
# on from where it reaches a junction. It is skipped if one of them has no room.
CROSSING_CLEARANCE_M = 3.3

RAIL_ABOVE_M = 1.2  # the drop to the land that gets a rail; lower, and gentle banks get one too
RAIL_OFFSET_M = 0.35  # from the road's edge; a rail must stay outside FREE_BESIDE_RAISED_LANE_M
RAIL_HALF_SIZE_M = (0.08, 0.4)  # across and up; its length follows the road
SAME_LEVEL_M = 3.0  # a rail may cross a lane only this far above or below it

PILLAR_ABOVE_M = 3.0  # a road this high above the land is a bridge; a lower one stands on walls
PILLAR_HALF_WIDTH_M = 0.5
DECK_M = 0.8  # its thickness, which comes off the headroom below


def fixture(type_id: str, pose: Pose3d, half_size_m: Vector) -> Actor:
    return Actor(Blueprint(type_id, type_id.split(".")[1], half_size_m), {}, pose)


class Scenery:
    """A tile's scenery depends on the seed alone, not on which tiles were made before it."""

    def __init__(self, town: Town, terrain: Terrain, seed: int) -> None:
        self._town, self._terrain, self._seed = town, terrain, f"{seed} {town.name}"
        rng = random.Random(self._seed)
        self._odds = [kind.odds * rng.uniform(0.4, 1.6) for kind in KINDS.values()]
        self._candidates = lru_cache(8 * CACHED_TILES)(self._candidates_beside)
        self._crossing_starts = lru_cache(8 * CACHED_TILES)(self._crossing_starts_on)
        self._fitting = lru_cache(CACHED_TILES)(self._fitting_in)
        self._displaced = lru_cache(CACHED_TILES)(self._displaced_in)
        self.parked_cars = ParkedCars(town, terrain.floor_m, self._seed)
        self._cars = lru_cache(CACHED_TILES)(self._cars_in)

    def near(self, pose: Pose3d, reach_m: float) -> Iterator[Actor]:
        def is_near(item: Actor) -> bool:
            within_m = reach_m + item.radius_m
            return abs(item.pose.x - pose.x) < within_m and abs(item.pose.y - pose.y) < within_m

        for tile in cells_within(pose.x, pose.y, reach_m + FARTHEST_OUT_M / 2):
            for index, (item, _) in enumerate(self._fitting(tile)):
                # In this order, since what is displaced depends on four more tiles.
                if is_near(item) and index not in self._displaced(tile):
                    yield item
            yield from filter(is_near, self._cars(tile))

    def in_tile(self, tile: Cell) -> list[Actor]:
        displaced = self._displaced(tile)
        items = [item for n, (item, _) in enumerate(self._fitting(tile)) if n not in displaced]
        return items + self._cars(tile)

    def _cars_in(self, tile: Cell) -> list[Actor]:
        cars = self.parked_cars.by_roads_of(around(tile))
        return [car for car in cars if cell_of(car.pose.x, car.pose.y) == tile]

    def _displaced_in(self, tile: Cell) -> set[int]:
        """Where two tiles' items overlap, the earlier tile's stays. A parked car always does."""
        earlier = [(tile[0] + i, tile[1] + j) for i, j in ((-1, -1), (-1, 0), (-1, 1), (0, -1))]
        fitting = self._fitting(tile)
        taken = [shape for other in earlier if fitting for _, shape in self._fitting(other)]
        cars = self.parked_cars.by_roads_of(around(tile))
        taken += [shapely.Polygon(_footprint(car)) for car in cars]
        return {n for n, (item, shape) in enumerate(fitting) if _overlaps(item, shape, taken)}

    def _fitting_in(self, tile: Cell) -> list[tuple[Actor, shapely.Geometry]]:
        stretches = self._town.stretches_near(tile, FARTHEST_OUT_M)
        offered = itertools.chain.from_iterable(map(self._candidates, stretches))
        items = [item for cell, make in offered if cell == tile and (item := make())]
        if not items:
            return []
        lanes = [lane for stretch in stretches for lane in self._town.lanes_of(stretch)]
        roads = shapely.STRtree([lane.outline for lane in lanes])
        shapes = shapely.polygons(np.array([_footprint(item) for item in items]))
        reach_m = max(CLEARANCES_M.values())
        blocked: set[int] = set()
        for index, lane_index in roads.query(shapes, "dwithin", distance=reach_m).T.tolist():
            if index not in blocked and _in_the_way(items[index], shapes[index], lanes[lane_index]):
                blocked.add(index)
        crossings = shapely.STRtree([at for s in stretches for at in self._crossing_starts(s)])
        in_reach = crossings.query(shapes, "dwithin", distance=CROSSING_CLEARANCE_M)[0].tolist()
        blocked |= {index for index in in_reach if items[index].blueprint.shape not in STRUCTURES}
        fitting: list[tuple[Actor, shapely.Geometry]] = []
        for index, (item, shape) in enumerate(zip(items, shapes, strict=True)):
            if index not in blocked and not _overlaps(item, shape, [s for _, s in fitting]):
                if item.blueprint.shape not in STRUCTURES:
                    item.pose.z = min(self._terrain.land_at(*at).z for at in _footprint(item))
                fitting.append((item, shape))
        return fitting

    def _crossing_starts_on(self, stretch: Stretch) -> list[shapely.Point]:
        """The middle of each sidewalk's end, on the side where traffic enters a junction."""
        starts = []
        for lane in self._town.lanes_of(stretch) if stretch.junction_id == -1 else ():
            driving = [n for n, kind in stretch.kinds if kind == "driving" and n * lane.id > 0]
            if lane.kind == "sidewalk" and driving:
                end = -1 if (lane.id < 0) != stretch.keeps_left else 0
                last = self._town.map.get_waypoint_xodr(
                    stretch.road_id, driving[0], float(lane.stations_m[end])
                )
                if last and any(onward.is_junction for onward in last.next(0.5)):
                    middle_m = (lane.inner_m[end, :2] + lane.outer_m[end, :2]) / 2
                    starts.append(shapely.Point(middle_m))
        return starts

    def _candidates_beside(self, stretch: Stretch) -> list[Candidate]:
        rng = random.Random(f"{self._seed} {stretch.road_id} {stretch.start_m:.1f}")
        items: list[Candidate] = []
        for border in borders_of(self._town.lanes_of(stretch)):
            if not self._terrain.is_flat:
                # The edge of a lane that crosses a junction is in the middle of the crossing.
                if stretch.junction_id == -1 or not stretch.is_tight:
                    items += self._rails(border)
                middle = (len(border.points_m) - 1) // 2
                x, y, z = (border.points_m[middle] - border.outward[middle]).tolist()
                items.append((cell_of(x, y), partial(self._pillar, x, y, z)))
            along_m, length_m = rng.uniform(0, SPACING_M[1]), stretch.end_m - stretch.start_m
            while along_m < length_m and (stretch.junction_id == -1 or border.kind == "sidewalk"):
                (name,) = rng.choices(list(KINDS), self._odds)
                index = int(along_m / length_m * len(border.points_m))
                items.append(_beside(border, index, name, rng))
                along_m += rng.uniform(*SPACING_M)
        return items

    def _rails(self, border: Border) -> Iterator[Candidate]:
        points_m, last = border.points_m, len(border.points_m) - 1
        if points_m[:, 2].max() < self._terrain.floor_m + RAIL_ABOVE_M:
            return
        rail_m = (points_m + RAIL_OFFSET_M * border.outward)[[*range(0, last, 3), last]]
        middles_m, steps_m = (rail_m[:-1] + rail_m[1:]) / 2, rail_m[1:] - rail_m[:-1]
        for middle_m, step_m in zip(middles_m.tolist(), steps_m.tolist(), strict=True):
            yield cell_of(*middle_m[:2]), partial(self._rail, middle_m, step_m)

    def _rail(self, middle_m: Vector, step_m: Vector) -> Actor | None:
        """One stands wherever the land is well below the road."""
        (x, y, z), (dx, dy, dz) = middle_m, step_m
        if z - self._terrain.land_at(x, y).z <= RAIL_ABOVE_M:
            return None
        length_m = math.hypot(dx, dy)
        pose = Pose3d(x, y, z, *map(math.degrees, (math.atan2(dz, length_m), math.atan2(dy, dx))))
        return fixture("static.guardrail", pose, (length_m / 2, *RAIL_HALF_SIZE_M))

    def _pillar(self, x: float, y: float, z: float) -> Actor | None:
        """One stands under a bridge."""
        if z < self._terrain.floor_m + RAIL_ABOVE_M:
            return None
        land_m = self._terrain.land_at(x, y).z - 0.5
        if z - land_m <= PILLAR_ABOVE_M:
            return None
        half_size_m = (PILLAR_HALF_WIDTH_M, PILLAR_HALF_WIDTH_M, (z - DECK_M - land_m) / 2)
        return fixture("static.bridge", Pose3d(x, y, land_m), half_size_m)


def _beside(border: Border, index: int, name: str, rng: random.Random) -> Candidate:
    (x, y, z), (dx, dy, _) = border.points_m[index].tolist(), border.outward[index].tolist()
    deep_m, wide_m, tall_m = (rng.uniform(*bounds_m) for bounds_m in KINDS[name].half_size_m)
    out_m = (
        CLEARANCES_M.get(border.kind, OTHER_CLEARANCE_M) + rng.uniform(*KINDS[name].gap_m) + deep_m
    )
    pose = Pose3d(x + out_m * dx, y + out_m * dy, z, yaw_deg=math.degrees(math.atan2(dy, dx)))
    type_id = "static.vegetation" if name == "hedge" else f"static.{name}"
    return cell_of(pose.x, pose.y), partial(fixture, type_id, pose, (deep_m, wide_m, tall_m))


def _footprint(item: Actor) -> list[tuple[float, float]]:
    x, y, _ = item.half_size_m
    return [item.pose.to_parent_xy(*corner) for corner in ((x, y), (x, -y), (-x, -y), (-x, y))]


def _overlaps(item: Actor, shape: shapely.Geometry, others: list[shapely.Geometry]) -> bool:
    may_touch = item.blueprint.shape in STRUCTURES
    return not may_touch and bool(np.any(shapely.intersects(shape, others)))


def _in_the_way(item: Actor, shape: shapely.Geometry, lane: SampledLane) -> bool:
    kind, apart_m = item.blueprint.shape, shapely.distance(shape, lane.outline)
    if kind not in STRUCTURES:
        return bool(apart_m < CLEARANCES_M.get(lane.kind, OTHER_CLEARANCE_M))
    nearest = np.abs(lane.inner_m[:, :2] - (item.pose.x, item.pose.y)).sum(axis=1).argmin()
    lane_z = lane.inner_m[nearest, 2]
    if kind == "guardrail":
        return bool(apart_m < 0.05 and abs(lane_z - item.pose.z) < SAME_LEVEL_M)
    is_below = lane_z < item.pose.z + 2 * item.half_size_m[2] - DECK_M
    return bool(is_below and apart_m < CLEARANCES_M.get(lane.kind, 0.5))

"""Parked cars that are part of the scenery, as some are in CARLA's levels.

A client can ask for all of a town's at once, so they are placed from the map alone, with none of
the tiles that the rest of the scenery needs.
"""

import math
import random
from collections.abc import Iterable, Iterator
from functools import cache

import carla

from pilot_sim.world.actors import Actor
from pilot_sim.world.blueprint import Blueprint
from pilot_sim.world.catalogue import BLUEPRINTS
from pilot_sim.world.grid import TILE_M, Cell, cells_within
from pilot_sim.world.lanes import Stretch, pose_of
from pilot_sim.world.pose import Pose3d
from pilot_sim.world.terrain import BELOW_ROAD_M
from pilot_sim.world.town import Town

PARKED_MODELS = [
    Blueprint("static.car", "car", model.half_size_m)
    for model in BLUEPRINTS.values()
    if model.shape == "car"
]
CHANCE = 0.3  # for each stretch
FROM_ENDS_M = 8.0  # of its stretch, so that it is clear of a junction's corner and of the next car
# From every lane, more than any other scenery keeps. Parking lanes are left to the scenarios.
CLEARANCE_M = 3.6
GAP_M = (0.2, 1.5)  # is added
LEVEL_WITHIN_M = 0.2  # where all the roads around differ by less, the land is at their height
HIGHEST_M = 10.0  # above the town's floor, towards which higher land sags between its roads


class ParkedCars:
    def __init__(self, town: Town, floor_m: float, seed: str) -> None:
        self._town, self._floor_m, self._seed = town, floor_m, seed
        self._by_roads_of = cache(self._place_by_roads_of)
        self._heights_m = cache(self._find_heights_m)

    def by_roads_of(self, tiles: Iterable[Cell]) -> list[Actor]:
        """A car may stand in a tile next to that of its road."""
        return [car for tile in tiles for car in self._by_roads_of(tile)]

    def _place_by_roads_of(self, tile: Cell) -> list[Actor]:
        stretches = self._town.stretches.in_cell(tile)
        heights_m = [z for near in around(tile) if stretches for z in self._heights_m(near)]
        if not stretches or max(heights_m) > min(
            min(heights_m) + LEVEL_WITHIN_M, self._floor_m + HIGHEST_M
        ):
            return []
        return list(filter(None, map(self._beside, stretches)))

    def _find_heights_m(self, tile: Cell) -> tuple[float, ...]:
        """The lowest and the highest of its roads, if it has any."""
        town = self._town
        found_m = [
            z for s in town.stretches.in_cell(tile) for z in town.surveys_m[s][:, 2].tolist()
        ]
        return (min(found_m), max(found_m)) if found_m else ()

    def _beside(self, stretch: Stretch) -> Actor | None:
        if stretch.junction_id != -1 or stretch.end_m - stretch.start_m < 2 * FROM_ENDS_M:
            return None
        rng = random.Random(f"{self._seed} parked {stretch.road_id} {stretch.start_m:.1f}")
        if rng.random() > CHANCE:
            return None
        lane_id, _ = rng.choice((stretch.kinds[0], stretch.kinds[-1]))
        along_m = rng.uniform(stretch.start_m + FROM_ENDS_M, stretch.end_m - FROM_ENDS_M)
        if not (outermost := self._town.map.get_waypoint_xodr(stretch.road_id, lane_id, along_m)):
            return None
        model, lane, quarters = rng.choice(PARKED_MODELS), pose_of(outermost), rng.randrange(4)
        out_m = outermost.lane_width / 2 + CLEARANCE_M + rng.uniform(*GAP_M)
        out_m += model.half_size_m[0 if quarters % 2 else 1]
        x, y = lane.to_parent_xy(0.0, -out_m if stretch.keeps_left else out_m)
        yaw_deg = math.remainder(lane.yaw_deg + 90.0 * quarters, 360.0)
        car = Actor(model, {}, Pose3d(x, y, lane.z - BELOW_ROAD_M, yaw_deg=yaw_deg))
        return car if all(self._is_clear(at, stretch) for at in _outline(car)) else None

    def _is_clear(self, at: carla.Location, own: Stretch) -> bool:
        """Each car is nearer to its own stretch than to any other, so no two can touch."""
        town = self._town.map
        nearest, driving = town.get_waypoint(at, True, carla.LaneType.Any), town.get_waypoint(at)
        if not (nearest and nearest.road_id == own.road_id and own.start_m < nearest.s < own.end_m):
            return False
        return all(
            lane.transform.location.distance_2d(at) > lane.lane_width / 2 + CLEARANCE_M
            for lane in filter(None, (nearest, driving))
        )


def around(tile: Cell) -> Iterator[Cell]:
    """It and its eight neighbours."""
    return cells_within((tile[0] + 0.5) * TILE_M, (tile[1] + 0.5) * TILE_M, TILE_M)


def _outline(car: Actor) -> Iterator[carla.Location]:
    (x, y, _), pose = car.half_size_m, car.pose
    for corner in ((x, y), (x, -y), (0.0, y), (0.0, -y), (-x, y), (-x, -y)):
        yield carla.Location(*pose.to_parent_xy(*corner), pose.z)

"""The ground: the lanes' own surface, and between them land that follows their height."""

import math
from functools import lru_cache
from typing import NamedTuple

import carla
import numpy as np
from scipy.spatial.distance import cdist

from pilot_sim.world.grid import CACHED_TILES, TILE_M, Cell, cell_of
from pilot_sim.world.lanes import pose_of
from pilot_sim.world.pose import Pose3d
from pilot_sim.world.town import Town

KERB_HEIGHT_M = 0.15

CELLS_PER_TILE = 8  # along a tile's side; more would follow the roads better, with more triangles
BELOW_ROAD_M = 0.06  # so that land never shows through a road
FLAT_WITHIN_M = 0.03  # a town whose roads differ by less gets one plane for its land
FOLLOWS_ROADS_WITHIN_M = 90.0  # farther gives gentler hills, and more roads to weigh for each tile

# Land stays under a road for a cell's diagonal, and then may rise as a cutting does.
CUTTING_FROM_M = 12.0
CUTTING_TO_M = 30.0  # a road farther off no longer holds the land down
CUTTING_SLOPE = 0.5

VERGE_M = 1.5  # this far off a lane, a body is still at its height
JUNCTION_VERGE_M = 8.0  # wider, since the gaps between a junction's lanes are paved
HIGHEST_STEP_M = 2.5  # a lane farther above a body is a bridge over it, not its ground
RAISED_M = 1.0  # a lane this far above the town's lowest may have a rail beside it

# These spare searches of the map, which are slow.
SAME_GROUND_M = 1.5  # on a level lane, a body keeps its ground for up to this far
FOLLOWS_LANE_WITHIN_M = 4.0  # after a longer move it may be on another road

# How far a body can reach out of a driving lane and be sure to touch no scenery.
FREE_BESIDE_LANE_M = 2.0
FREE_BESIDE_RAISED_LANE_M = 0.15  # less, because of the rail


class Ground(NamedTuple):
    z: float
    slope_x: float = 0.0
    slope_y: float = 0.0
    free_m: float = 0.0  # there is no scenery this near, across the lane
    holds_for_m: float = 0.0  # all of this is still true so far away
    lane: tuple[carla.Waypoint, Pose3d] | None = None  # only a driving lane


class Terrain:
    def __init__(self, town: Town) -> None:
        self._town = town
        heights_m = np.concatenate([points_m[:, 2] for points_m in town.surveys_m.values()])
        self.is_flat = bool(np.ptp(heights_m) < FLAT_WITHIN_M)
        self._lowest_road_m = float(heights_m.min())
        self.floor_m = self._lowest_road_m - (BELOW_ROAD_M if self.is_flat else 0.5)
        self.heights_m = lru_cache(CACHED_TILES)(self._heights_m)

    def ground_at(self, x: float, y: float, z: float, before: Ground | None = None) -> Ground:
        """`z` chooses between a bridge and what lies below it."""
        # Following the lane that a body was on is much quicker than searching the map.
        if before and before.lane:
            waypoint, pose = before.lane
            ahead_m = pose.to_local_xy(x, y)[0]
            for onward in waypoint.next(ahead_m) if 0.01 < ahead_m < FOLLOWS_LANE_WITHIN_M else ():
                if (ground := self._on_lane(onward, x, y, z)) and abs(ground.z - z) < 1.0:
                    return ground
        location, town = carla.Location(x, y, z), self._town.map
        if (waypoint := town.get_waypoint(location)) and (
            ground := self._on_lane(waypoint, x, y, z)
        ):
            return ground
        # At the edge of a wide parking bay, the lane whose middle is nearest may be a narrow one.
        for lane_type in (carla.LaneType.Any, carla.LaneType.Parking):
            if (waypoint := town.get_waypoint(location, True, lane_type)) and (
                ground := _on_or_beside(waypoint, x, y, z)
            ):
                return ground
        return self.land_at(x, y)

    def road_height_m(self, x: float, y: float, z: float) -> float:
        """Of the nearest driving lane."""
        waypoint = None if self.is_flat else self._town.map.get_waypoint(carla.Location(x, y, z))
        return float(waypoint.transform.location.z) if waypoint else z

    def _on_lane(self, waypoint: carla.Waypoint, x: float, y: float, z: float) -> Ground | None:
        lane = pose_of(waypoint)
        inside_m = waypoint.lane_width / 2 - math.hypot(x - lane.x, y - lane.y)
        if inside_m < 0 or lane.z - z > HIGHEST_STEP_M:
            return None
        raised = lane.z > self._lowest_road_m + RAISED_M
        holds_m = 0.0 if raised or lane.pitch_deg else min(inside_m, SAME_GROUND_M)
        free_m = inside_m + (FREE_BESIDE_RAISED_LANE_M if raised else FREE_BESIDE_LANE_M)
        return Ground(lane.z, *_slopes(lane), free_m, holds_m, (waypoint, lane))

    def land_at(self, x: float, y: float) -> Ground:
        if self.is_flat:
            return Ground(self.floor_m)
        cell_m = TILE_M / CELLS_PER_TILE
        (i, u), (j, v) = (
            divmod(min(at % TILE_M / cell_m, CELLS_PER_TILE - 1e-9), 1) for at in (x, y)
        )
        corners = self.heights_m(cell_of(x, y))[int(i) : int(i) + 2, int(j) : int(j) + 2]
        (a, b), (c, d) = corners.tolist()
        # The same two triangles as are drawn.
        along_x, along_y = (c - a, d - c) if u > v else (d - b, b - a)
        return Ground(a + u * along_x + v * along_y, along_x / cell_m, along_y / cell_m)

    def _heights_m(self, tile: Cell) -> np.ndarray:
        """At the corners of a tile's cells, indexed by x and then y."""
        town, corners_m = self._town, corners_of(tile).reshape(-1, 2)
        heights_m = np.full(len(corners_m), self.floor_m)
        surveys_m = [town.surveys_m[s] for s in town.stretches_near(tile, FOLLOWS_ROADS_WITHIN_M)]
        if not surveys_m:
            return heights_m.reshape(CELLS_PER_TILE + 1, -1)
        points_m = np.concatenate(surveys_m)
        apart_m = cdist(corners_m, points_m[:, :2])
        weights = (np.maximum(FOLLOWS_ROADS_WITHIN_M - apart_m, 0) / (apart_m + 5)) ** 3
        heights_m += weights @ (points_m[:, 2] - self.floor_m) / (weights.sum(axis=1) + 0.5)
        near = town.stretches_near(tile, CUTTING_TO_M)
        if edges_m := [lane.outer_m[::2] for stretch in near for lane in town.lanes_of(stretch)]:
            points_m = np.concatenate(edges_m)
            apart_m = cdist(corners_m, points_m[:, :2])
            banks_m = points_m[:, 2] + CUTTING_SLOPE * np.maximum(apart_m - CUTTING_FROM_M, 0)
            lowest_m = banks_m.min(axis=1, where=apart_m < CUTTING_TO_M, initial=np.inf)
            heights_m = np.minimum(heights_m, lowest_m - BELOW_ROAD_M)
        return np.asarray(np.maximum(heights_m, self.floor_m)).reshape(CELLS_PER_TILE + 1, -1)


def _on_or_beside(waypoint: carla.Waypoint, x: float, y: float, z: float) -> Ground | None:
    lane = pose_of(waypoint)
    outside_m = math.hypot(x - lane.x, y - lane.y) - waypoint.lane_width / 2
    verge_m = JUNCTION_VERGE_M if waypoint.is_junction else VERGE_M
    if outside_m > verge_m or lane.z - z > HIGHEST_STEP_M:
        return None
    on_sidewalk = outside_m <= 0 and waypoint.lane_type == carla.LaneType.Sidewalk
    return Ground(lane.z + KERB_HEIGHT_M * on_sidewalk, *_slopes(lane))


def _slopes(lane: Pose3d) -> tuple[float, float]:
    grade, (cos, sin) = math.tan(math.radians(lane.pitch_deg)), lane.heading()
    return grade * cos, grade * sin


def corners_of(tile: Cell) -> np.ndarray:
    """(CELLS_PER_TILE + 1, CELLS_PER_TILE + 1, 2) world points."""
    steps = np.indices((CELLS_PER_TILE + 1, CELLS_PER_TILE + 1)).transpose(1, 2, 0) / CELLS_PER_TILE
    return np.asarray((steps + tile) * TILE_M)

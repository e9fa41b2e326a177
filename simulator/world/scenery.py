"""Buildings and trees, placed beside the roads from a seed. They are solid but have no id."""

import math
import random
import zlib

import numpy as np
import shapely

from simulator.world.actors import Actor
from simulator.world.catalogue import Blueprint
from simulator.world.pose import Pose, Vector
from simulator.world.town import Lane, Town

ROAD_CLEARANCE_M = 0.8
TRUNK_HALF_WIDTH_M = 0.18


def fixture(type_id: str, pose: Pose, half_size_m: Vector) -> Actor:
    return Actor(Blueprint(type_id, type_id.split(".")[1], half_size_m), {}, pose)


def place_scenery(town: Town) -> list[Actor]:
    rng = random.Random(zlib.crc32(town.name.encode()))
    roads = shapely.STRtree([lane.outline() for lane in town.lanes])
    placed: list[Actor] = []
    footprints: list[shapely.Geometry] = []
    for lane in town.lanes:
        if not lane.outermost or lane.junction_id != -1:
            continue
        index = rng.randrange(6)
        while index < len(lane.outer_m):
            candidate = _beside(lane, index, rng)
            x, y, _ = candidate.half_size_m
            corners = ((x, y), (x, -y), (-x, -y), (-x, y))
            footprint = shapely.Polygon([candidate.pose.to_parent_xy(*c) for c in corners])
            by_road = len(roads.query(footprint, "dwithin", distance=ROAD_CLEARANCE_M))
            if not by_road and not np.any(shapely.intersects(footprint, footprints)):
                placed.append(candidate)
                footprints.append(footprint)
            index += rng.randint(5, 12)
    return placed


def _beside(lane: Lane, index: int, rng: random.Random) -> Actor:
    edge = lane.outer_m[index]
    outward = edge - lane.inner_m[index]
    facing = Pose(
        edge[0], edge[1], edge[2], yaw_deg=math.degrees(math.atan2(outward[1], outward[0]))
    )
    if rng.random() < 0.7:
        type_id, gap_m = "static.building", rng.uniform(1.0, 7.0)
        half_size_m = (rng.uniform(4, 8), rng.uniform(4, 9), rng.uniform(2.5, 9))
    else:
        type_id, gap_m = "static.vegetation", rng.uniform(1.2, 4.0)
        half_size_m = (TRUNK_HALF_WIDTH_M, TRUNK_HALF_WIDTH_M, rng.uniform(2.2, 4.0))
    x, y = facing.to_parent_xy(gap_m + half_size_m[0], 0.0)
    return fixture(type_id, Pose(x, y, facing.z, yaw_deg=facing.yaw_deg), half_size_m)

"""A straight road for the expert, and bodies to put on it."""

import math
from itertools import count

import numpy as np

from data_collection.expert.planning import Expert
from data_collection.expert.route import Beside, Lane, RouteLine
from data_collection.expert.snapshot import Body, Snapshot
from pilot_core.frames import Pose
from pilot_core.road_options import RoadOption

CAR, PERSON, BICYCLE = (2.45, 0.92, 0.75), (0.2, 0.2, 0.9), (0.8, 0.3, 0.8)
ROAD_M = np.outer(np.arange(200.0), (1, 0, 0))
_ids = count(1)


def expert(left=Beside.NOTHING, junction_m=(0, 0), top_speed_mps=8.0, start_m=0.0, **lane):
    def lane_at(point_m):
        return Lane(3.5, left, in_junction=bool(junction_m[0] < point_m[0] < junction_m[1]), **lane)

    line = RouteLine(ROAD_M, [RoadOption.LANEFOLLOW] * len(ROAD_M), lane_at)
    return Expert(line, top_speed_mps, start_m=start_m)


def body(kind, x_m, y_m, velocity_mps=(0.0, 0.0), size=CAR, z_m=None, yaw_rad=None, **more):
    yaw_rad = math.atan2(*velocity_mps[::-1]) if yaw_rad is None else yaw_rad
    pose, velocity_mps = Pose(x_m, y_m, yaw_rad), tuple(map(float, velocity_mps))
    return Body(next(_ids), kind, pose, float(z_m or size[2]), size, velocity_mps, **more)


def plan_for(driver, others=(), speed_mps=8.0, x_m=0.0, y_m=0.0, ticks=1, lines=()):
    ego = body("vehicle", float(x_m), float(y_m), (speed_mps, 0), yaw_rad=0.0)
    return [driver.decide(Snapshot(ego, list(others), list(lines))) for _ in range(ticks)][-1].plan


def reach_m(*arguments, **options):
    """How far the expert plans to drive in four seconds."""
    return plan_for(*arguments, **options).travelled_m[-1]

"""What is worked out from an OpenDRIVE file once, so that a large town starts quickly again."""

import math
import re
from dataclasses import dataclass
from xml.etree import ElementTree

import carla
import numpy as np

from pilot_sim.world.grid import Grid
from pilot_sim.world.lanes import Stretch, pose_of, stretches_of, survey_m
from pilot_sim.world.map_checks import check_map
from pilot_sim.world.map_repairs import drop_namespace, repair_map
from pilot_sim.world.pose import Pose3d
from pilot_sim.world.signal_records import SignalRecords, read_signal_records

SPAWN_SPACING_M = 25.0  # along each lane; closer gives more points, and every client gets them all
SPAWN_CLEARANCE_M = 10.0  # a van fits on each spawn point at once
NARROWEST_SPAWN_LANE_M = 2.7  # or cars spawned side by side could touch

# CARLA's parser knows a speed sign by the name Speed_N, and Town06 calls its own otherwise.
SPEED_SIGN_NAME = re.compile(r'name="Sp[ep]ed[Ll]imit(\d+)Assembly"')


@dataclass(frozen=True)
class Survey:
    rewritten: str | None  # the text for clients, where they could not use the file's own
    points_m: dict[Stretch, np.ndarray]  # a few along each stretch
    spawn_points: list[Pose3d]
    signal_records: SignalRecords


def survey_town(name: str, content: bytes) -> Survey:
    """Raises ValueError, ParseError or the client's RuntimeError, with the file's first fault."""
    xml = ElementTree.fromstring(content)
    drop_namespace(xml)
    check_map(xml)
    is_usable = not repair_map(xml) and content.isascii()
    rewritten = None if is_usable else ElementTree.tostring(xml, encoding="unicode")
    town = parsed_map(name, rewritten or content.decode())
    points_m = {}
    for stretch in (s for road in xml.iterfind("road") for s in stretches_of(road)):
        if found_m := survey_m(town, stretch):
            if not np.isfinite(found_m).all():
                raise ValueError(f"road {stretch.road_id}: CARLA's client cannot place its lanes")
            points_m[stretch] = np.array(found_m)
    if not points_m:
        raise ValueError("no lane has any length")
    return Survey(rewritten, points_m, _spawn_points(town), read_signal_records(xml))


def parsed_map(name: str, opendrive: str) -> carla.Map:
    return carla.Map(name, SPEED_SIGN_NAME.sub(r'name="Speed_\1"', opendrive))


def _spawn_points(town: carla.Map) -> list[Pose3d]:
    points: list[Pose3d] = []
    taken: Grid[Pose3d] = Grid(SPAWN_SPACING_M)
    for waypoint in town.generate_waypoints(SPAWN_SPACING_M):
        if waypoint.is_junction or waypoint.lane_width < NARROWEST_SPAWN_LANE_M:
            continue
        pose = pose_of(waypoint, lift_m=0.3)
        if not any(crowds(pose, other) for other in taken.near(pose.x, pose.y)):
            points.append(pose)
            taken.add(pose, pose.x, pose.y, SPAWN_CLEARANCE_M + NARROWEST_SPAWN_LANE_M)
    return points


def crowds(pose: Pose3d, other: Pose3d) -> bool:
    """Whether two vans in these places could touch."""
    ahead_m, right_m = pose.to_local_xy(other.x, other.y)
    across = abs(math.sin(math.radians(other.yaw_deg - pose.yaw_deg)))
    return abs(ahead_m) < SPAWN_CLEARANCE_M and abs(right_m) < NARROWEST_SPAWN_LANE_M * (1 + across)

"""A town's road network, read from OpenDRIVE with the `carla` wheel's offline map."""

import math
import re
from functools import cached_property, lru_cache, partial
from pathlib import Path
from xml.etree import ElementTree

import carla
import numpy as np

from simulator.errors import SimulatorError
from simulator.world.grid import TILE_M, Cell, Grid, cells_within
from simulator.world.lanes import Stretch, pose_of, sample_lanes, stretches_of, survey_m
from simulator.world.map_checks import check_map
from simulator.world.pose import Pose

SPAWN_SPACING_M, SPAWN_CLEARANCE_M, NARROWEST_SPAWN_LANE_M = 25.0, 10.0, 2.7
STRETCH_REACH_M = 36.0  # from its middle, on the widest of roads
CACHED_STRETCHES = 4096
# CARLA's parser knows a speed sign by the name Speed_N, and Town06 calls its own otherwise.
SPEED_SIGN_NAME = re.compile(r'name="Sp[ep]ed[Ll]imit(\d+)Assembly"')


class Town:
    def __init__(self, path: Path) -> None:
        self.name = path.stem
        try:
            self.opendrive = path.read_text(encoding="utf-8-sig")
            xml = ElementTree.fromstring(self.opendrive)
            check_map(xml)
            self.map = carla.Map(self.name, SPEED_SIGN_NAME.sub(r'name="Speed_\1"', self.opendrive))
        except (OSError, ValueError, RuntimeError, ElementTree.ParseError) as error:
            raise SimulatorError(f"{path} is not readable OpenDRIVE: {error}.") from error
        self.light_phases = _light_phases(xml)
        self.lanes_of = lru_cache(CACHED_STRETCHES)(partial(sample_lanes, self.map))
        self.junctions: dict[int, list[Stretch]] = {}
        self.surveys_m: dict[Stretch, np.ndarray] = {}
        self.stretches: Grid[Stretch] = Grid()
        for stretch in (s for road in xml.iterfind("road") for s in stretches_of(road)):
            if points_m := survey_m(self.map, stretch):
                self.surveys_m[stretch] = np.array(points_m)
                self.stretches.add(stretch, *points_m[len(points_m) // 2][:2])
                if stretch.junction_id != -1:
                    self.junctions.setdefault(stretch.junction_id, []).append(stretch)
        if not self.surveys_m:
            raise SimulatorError(f"{path} is not readable OpenDRIVE: no lane has any length.")

    def stretches_near(self, tile: Cell, margin_m: float) -> list[Stretch]:
        """All that may come within a margin of a tile."""
        x, y = ((index + 0.5) * TILE_M for index in tile)
        reach_m = TILE_M / 2 + margin_m + STRETCH_REACH_M
        found = (s for cell in cells_within(x, y, reach_m) for s in self.stretches.in_cell(cell))
        return [s for s in found if np.abs(self.surveys_m[s][0, :2] - (x, y)).max() < reach_m + 14]

    @cached_property
    def spawn_points(self) -> list[Pose]:
        """Far enough apart for a van on each at once."""
        points: list[Pose] = []
        taken: Grid[Pose] = Grid(SPAWN_SPACING_M)
        for waypoint in self.map.generate_waypoints(SPAWN_SPACING_M):
            if waypoint.is_junction or waypoint.lane_width < NARROWEST_SPAWN_LANE_M:
                continue
            pose = pose_of(waypoint, lift_m=0.3)
            if not any(_crowds(pose, other) for other in taken.near(pose.x, pose.y)):
                points.append(pose)
                taken.add(pose, pose.x, pose.y, SPAWN_CLEARANCE_M + NARROWEST_SPAWN_LANE_M)
        return points


def _crowds(pose: Pose, other: Pose) -> bool:
    ahead_m, right_m = pose.to_local_xy(other.x, other.y)
    across = abs(math.sin(math.radians(other.yaw_deg - pose.yaw_deg)))
    return abs(ahead_m) < SPAWN_CLEARANCE_M and abs(right_m) < NARROWEST_SPAWN_LANE_M * (1 + across)


def _light_phases(xml: ElementTree.Element) -> list[list[list[str]]]:
    """For each junction, the signal ids of each of its controllers."""
    controlled = {
        controller.get("id"): list(dict.fromkeys(c.get("signalId", "") for c in controller))
        for controller in xml.iterfind("controller")
    }
    return [
        [controlled.get(controller.get("id"), []) for controller in junction.iterfind("controller")]
        for junction in xml.iterfind("junction")
    ]

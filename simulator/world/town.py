"""A town's fixed geometry, read from OpenDRIVE with the `carla` wheel's offline map."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import carla
import numpy as np
import shapely

from simulator.errors import SimulatorError
from simulator.world.pose import Pose

KERB_HEIGHT_M = 0.15
SAMPLE_STEP_M = 1.0
SPAWN_SPACING_M = 25.0
PAVED = carla.LaneType.Driving | carla.LaneType.Sidewalk | carla.LaneType.Shoulder


class Ground(NamedTuple):
    z: float
    slope_x: float
    slope_y: float


@dataclass(frozen=True)
class Lane:
    """One lane of one lane section, sampled in the direction of the road's reference line."""

    kind: str
    junction_id: int  # -1 outside junctions
    outermost: bool
    waypoints: list[carla.Waypoint]
    inner_m: np.ndarray  # (N, 3) world points of the edge nearer the reference line
    outer_m: np.ndarray

    def outline(self) -> shapely.Geometry:
        ring = np.concatenate([self.inner_m, self.outer_m[::-1]])[:, :2]
        return shapely.make_valid(shapely.Polygon(ring))


class Town:
    def __init__(self, path: Path) -> None:
        self.name = path.stem
        try:
            self.opendrive = path.read_text(encoding="utf-8-sig")
            self.xml = ElementTree.fromstring(self.opendrive)
            self.map = carla.Map(self.name, self.opendrive)
            self.lanes = [lane for road in self.xml.iter("road") for lane in self._sample(road)]
        except (OSError, ValueError, KeyError, RuntimeError, ElementTree.ParseError) as error:
            raise SimulatorError(f"{path} is not readable OpenDRIVE: {error}") from error
        if not any(lane.kind == "driving" for lane in self.lanes):
            raise SimulatorError(f"{path} has no driving lane.")

    def spawn_points(self) -> list[Pose]:
        points = [w for w in self.map.generate_waypoints(SPAWN_SPACING_M) if not w.is_junction]
        return [pose_of(waypoint, lift_m=0.3) for waypoint in points]

    def ground_at(self, x: float, y: float, z: float) -> Ground:
        """The surface of the nearest lane; `z` chooses between a bridge and the road below."""
        waypoint = self.map.get_waypoint(carla.Location(x, y, z), True, PAVED)
        lane = pose_of(waypoint)
        grade, (cos, sin) = math.tan(math.radians(lane.pitch_deg)), lane.heading()
        kerb_m = KERB_HEIGHT_M if waypoint.lane_type == carla.LaneType.Sidewalk else 0.0
        return Ground(lane.z + kerb_m, grade * cos, grade * sin)

    def _sample(self, road: ElementTree.Element) -> list[Lane]:
        sections = road.findall("lanes/laneSection")
        bounds_m = [float(s.attrib["s"]) for s in sections] + [float(road.attrib["length"])]
        lanes = []
        for section, start_m, end_m in zip(sections, bounds_m, bounds_m[1:], strict=False):
            if end_m - start_m < 0.01:
                continue
            count = math.ceil((end_m - start_m) / SAMPLE_STEP_M) + 1
            stations_m = np.linspace(start_m + 1e-3, end_m - 1e-3, count).tolist()
            kinds = {int(e.attrib["id"]): e.attrib["type"] for e in section.iterfind("*/lane")}
            for lane_id in filter(None, kinds):
                road_id = int(road.attrib["id"])
                found = [self.map.get_waypoint_xodr(road_id, lane_id, s) for s in stations_m]
                waypoints = [waypoint for waypoint in found if waypoint is not None]
                if len(waypoints) > 1:
                    outermost = lane_id in (min(kinds), max(kinds))
                    junction_id = int(road.get("junction", -1))
                    edges = _edges(waypoints)
                    lanes.append(Lane(kinds[lane_id], junction_id, outermost, waypoints, *edges))
        return lanes


def pose_of(waypoint: carla.Waypoint, lift_m: float = 0.0) -> Pose:
    transform = waypoint.transform
    at, turn = transform.location, transform.rotation
    return Pose(at.x, at.y, at.z + lift_m, math.remainder(turn.pitch, 360.0), turn.yaw)


def _edges(waypoints: list[carla.Waypoint]) -> tuple[np.ndarray, np.ndarray]:
    # A waypoint faces its lane's traffic, so in right-hand traffic its right is the outer side.
    poses = np.array([pose_of(waypoint).values() for waypoint in waypoints])
    yaw_rad = np.radians(poses[:, 4])
    right = np.stack([-np.sin(yaw_rad), np.cos(yaw_rad), np.zeros_like(yaw_rad)], axis=1)
    half_m = right * np.array([[waypoint.lane_width / 2] for waypoint in waypoints])
    return poses[:, :3] - half_m, poses[:, :3] + half_m

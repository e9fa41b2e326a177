"""Cuts a map's roads into short stretches, and samples a stretch's lanes."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple
from xml.etree.ElementTree import Element

import carla
import numpy as np
import shapely

from pilot_sim.world.pose import Pose3d

LONGEST_STRETCH_M = 42.0  # a stretch is filed under one tile, so it must not reach far outside it
TIGHT_SECTION_M = 45.0  # only sections shorter than this bend enough to need a sample a metre
SURVEY_POINTS = 3  # on each stretch; each costs a look-up for every stretch of a new town
CLIENT_KEEPS_LEFT = hasattr(carla.Waypoint, "is_rht")  # 0.9.15 ignores a road's rule


class Stretch(NamedTuple):
    """A part of one lane section."""

    road_id: int
    junction_id: int  # -1 outside junctions
    start_m: float
    end_m: float
    is_tight: bool
    kinds: tuple[tuple[int, str], ...]  # each lane's id and type, from right to left
    keeps_left: bool


class Marking(NamedTuple):
    kind: carla.LaneMarkingType
    colour: carla.LaneMarkingColor


@dataclass(frozen=True)
class SampledLane:
    """One lane of a stretch, sampled in the direction of the road's reference line."""

    id: int
    kind: str
    stations_m: np.ndarray  # (N,) distances along the road
    inner_m: np.ndarray  # (N, 3) world points of the edge nearer the reference line
    outer_m: np.ndarray
    outward: np.ndarray  # (N, 3) unit vectors
    inner_marking: Marking | None
    outer_marking: Marking | None

    @cached_property
    def outline(self) -> shapely.Geometry:
        ring = np.concatenate([self.inner_m, self.outer_m[::-1]])[:, :2]
        return shapely.make_valid(shapely.Polygon(ring))


class Border(NamedTuple):
    """One of the two outermost edges of a stretch."""

    points_m: np.ndarray
    outward: np.ndarray
    kind: str  # of the lane inside it


def pose_of(waypoint: carla.Waypoint, lift_m: float = 0.0) -> Pose3d:
    transform = waypoint.transform
    at, turn = transform.location, transform.rotation
    return Pose3d(
        at.x, at.y, at.z + lift_m, *(math.remainder(deg, 360.0) for deg in (turn.pitch, turn.yaw))
    )


def stretches_of(road: Element) -> Iterator[Stretch]:
    sections = road.findall("lanes/laneSection")
    bounds_m = [float(s.attrib["s"]) for s in sections] + [float(road.attrib["length"])]
    ids = int(road.attrib["id"]), int(road.get("junction", -1))
    keeps_left = road.get("rule") == "LHT" and CLIENT_KEEPS_LEFT
    for section, start_m, end_m in zip(sections, bounds_m, bounds_m[1:], strict=False):
        lanes = ((int(e.attrib["id"]), e.get("type", "none")) for e in section.iterfind("*/lane"))
        kinds = tuple(sorted(lane for lane in lanes if lane[0]))
        if kinds and end_m - start_m > 0.01:
            count = math.ceil((end_m - start_m) / LONGEST_STRETCH_M)
            cuts_m = np.linspace(start_m + 1e-4, end_m - 1e-4, count + 1).tolist()
            for cut in itertools.pairwise(cuts_m):
                yield Stretch(*ids, *cut, end_m - start_m < TIGHT_SECTION_M, kinds, keeps_left)


def survey_m(town: carla.Map, stretch: Stretch) -> list[tuple[float, float, float]]:
    """A few points along the middle lane, which are enough to place the stretch."""
    lane_id = stretch.kinds[len(stretch.kinds) // 2][0]
    step_m = (stretch.end_m - stretch.start_m) / SURVEY_POINTS
    stations_m = (stretch.start_m + (n + 0.5) * step_m for n in range(SURVEY_POINTS))
    found = (town.get_waypoint_xodr(stretch.road_id, lane_id, s) for s in stations_m)
    return [(at.x, at.y, at.z) for w in found if w for at in [w.transform.location]]


def sample_lanes(town: carla.Map, stretch: Stretch) -> list[SampledLane]:
    steps = math.ceil((stretch.end_m - stretch.start_m) / (1.0 if stretch.is_tight else 2.0))
    stations_m, lanes = np.linspace(stretch.start_m, stretch.end_m, steps + 1), []
    for lane_id, kind in stretch.kinds:
        found = [town.get_waypoint_xodr(stretch.road_id, lane_id, s) for s in stations_m.tolist()]
        if not all(found):
            continue
        samples = np.array([_sample(waypoint) for waypoint in found])
        centre_m, yaw_rad, width_m = samples[:, :3], np.radians(samples[:, 3]), samples[:, 4:]
        rightward = np.column_stack([-np.sin(yaw_rad), np.cos(yaw_rad), np.zeros_like(yaw_rad)])
        # A waypoint faces its lane's traffic, so in right-hand traffic its right is the outer side.
        outward = -rightward if stretch.keeps_left else rightward
        edges_m = centre_m - outward * width_m / 2, centre_m + outward * width_m / 2
        middle = found[steps // 2]
        sides = (middle.left_lane_marking, middle.right_lane_marking)
        sides = sides[::-1] if stretch.keeps_left else sides
        markings = (Marking(side.type, side.color) if side else None for side in sides)
        lanes.append(SampledLane(lane_id, kind, stations_m, *edges_m, outward, *markings))
    return lanes


def _sample(waypoint: carla.Waypoint) -> tuple[float, ...]:
    transform = waypoint.transform
    at = transform.location
    return at.x, at.y, at.z, transform.rotation.yaw, waypoint.lane_width


def borders_of(lanes: list[SampledLane]) -> Iterator[Border]:
    for lane, side in zip(lanes[:1] + lanes[-1:], (-1, 1), strict=False):
        if lane.id * side > 0:
            yield Border(lane.outer_m, lane.outward, lane.kind)
        else:  # a one-way road
            yield Border(lane.inner_m, -lane.outward, lane.kind)

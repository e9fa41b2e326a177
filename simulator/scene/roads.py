"""Road surfaces, kerbs and paint."""

import itertools
import random
from collections.abc import Iterator

import carla
import numpy as np
import shapely

from simulator.scene.mesh import GRAINY, PLAIN, UP, Mesh, Rgb, join, polygon, ribbon
from simulator.world.tags import Tag
from simulator.world.town import KERB_HEIGHT_M, Lane, Town

PAINT_LIFT_M = 0.012
PAINT_WIDTH_M = 0.14
WHITE, YELLOW, KERB = (225, 225, 220), (220, 180, 50), (175, 172, 165)
DASH_SAMPLES, DASH_PERIOD_SAMPLES = 3, 7
LONGEST_QUAD_SAMPLES = 12
FLATNESS_M = 0.02
_Mark = carla.LaneMarkingType
# Each line of a marking: is it dashed?
LINES = {
    _Mark.Solid: (False,),
    _Mark.Broken: (True,),
    _Mark.BottsDots: (True,),
    _Mark.SolidSolid: (False, False),
    _Mark.SolidBroken: (False, True),
    _Mark.BrokenSolid: (True, False),
    _Mark.BrokenBroken: (True, True),
}


def road_meshes(town: Town, rng: random.Random) -> Iterator[Mesh]:
    grey, slab = rng.randint(65, 115), rng.randint(135, 175)
    asphalt, paving = (grey, grey, grey + 4), (slab + rng.randint(0, 15), slab, slab - 8)
    for lane in town.lanes:
        keep = _corners(lane.outer_m)
        inner, outer = lane.inner_m[keep], lane.outer_m[keep]
        if lane.kind == "sidewalk":
            lift = np.array([0.0, 0.0, KERB_HEIGHT_M])
            top = ribbon(inner + lift, outer + lift, paving, GRAINY)
            inner_kerb = ribbon(inner, inner + lift, KERB, PLAIN, outward=inner - outer)
            outer_kerb = ribbon(outer, outer + lift, KERB, PLAIN, outward=outer - inner)
            yield join([top, inner_kerb, outer_kerb]).tagged(Tag.SIDEWALK)
        else:
            yield ribbon(inner, outer, asphalt, GRAINY)
        if lane.kind == "driving" and lane.junction_id == -1:
            yield join(_markings(lane)).tagged(Tag.ROAD_LINE)
    yield from _junction_floors(town, asphalt)


def _corners(line_m: np.ndarray) -> list[int]:
    """Indices of the samples that a polyline needs to keep its shape."""
    keep = [0]
    for index in range(2, len(line_m)):
        start = keep[-1]
        middle = (start + index) // 2
        chord = line_m[start] + (line_m[index] - line_m[start]) * (middle - start) / (index - start)
        bent = np.abs(line_m[middle] - chord).max() > FLATNESS_M
        if bent or index - start > LONGEST_QUAD_SAMPLES:
            keep.append(index - 1)
    return [*keep, len(line_m) - 1]


def _markings(lane: Lane) -> Iterator[Mesh]:
    across = lane.outer_m - lane.inner_m
    across /= np.maximum(np.linalg.norm(across, axis=1, keepdims=True), 1e-6)
    middle = lane.waypoints[len(lane.waypoints) // 2]
    edges = ((lane.inner_m, middle.left_lane_marking), (lane.outer_m, middle.right_lane_marking))
    for edge_m, marking in edges:
        lines = LINES.get(marking.type, ()) if marking else ()
        for number, dashed in enumerate(lines):
            colour = YELLOW if marking.color == carla.LaneMarkingColor.Yellow else WHITE
            shift_m = (2 * number - len(lines) + 1) * PAINT_WIDTH_M
            centre = edge_m + across * shift_m + (0.0, 0.0, PAINT_LIFT_M)
            first, second = centre - across * PAINT_WIDTH_M / 2, centre + across * PAINT_WIDTH_M / 2
            starts = range(1, len(centre) - 1, DASH_PERIOD_SAMPLES)
            dashes = [list(range(s, min(s + DASH_SAMPLES + 1, len(centre)))) for s in starts]
            for run in dashes if dashed else [list(range(len(centre)))]:
                keep = [run[index] for index in _corners(centre[run])]
                yield ribbon(first[keep], second[keep], colour, PLAIN)


def _junction_floors(town: Town, asphalt: Rgb) -> Iterator[Mesh]:
    """Paves the slivers between a level junction's lanes."""
    lanes = [lane for lane in town.lanes if lane.junction_id != -1 and lane.kind == "driving"]
    lanes.sort(key=lambda lane: lane.junction_id)
    for _, group in itertools.groupby(lanes, key=lambda lane: lane.junction_id):
        points = np.concatenate([edge for lane in group for edge in (lane.inner_m, lane.outer_m)])
        if np.ptp(points[:, 2]) < FLATNESS_M:
            hull = shapely.MultiPoint(points[:, :2]).convex_hull.simplify(0.1)
            ring = np.insert(shapely.get_coordinates(hull), 2, points[:, 2].min() - 0.02, axis=1)
            yield polygon(ring, UP, asphalt, GRAINY)

"""Road surfaces, kerbs, paint, and the walls and decks that hold a raised road up."""

from collections.abc import Iterator

import carla
import numpy as np
import shapely

from pilot_sim.scene.mesh import UP, Mesh, Rgb, join, polygon, quads, ribbon
from pilot_sim.scene.palette import Palette
from pilot_sim.scene.textures import Material
from pilot_sim.world.lanes import Marking, SampledLane, Stretch, borders_of
from pilot_sim.world.scenery import DECK_M, PILLAR_ABOVE_M
from pilot_sim.world.tags import Tag
from pilot_sim.world.terrain import KERB_HEIGHT_M, Terrain

PAINT_LIFT_M = 0.012  # paint in the road's own plane would flicker in the z-buffer

# One style of marking serves every map.
PAINT_WIDTH_M = 0.14
DASH_M = 3.0
DASH_PERIOD_M = 7.0
ZEBRA_STRIPE_M = 0.5  # and the gap between two

# How far a simplified edge may stray from the lane's. Less means more triangles.
SIDEWAYS_TOLERANCE_M = 0.025
HEIGHT_TOLERANCE_M = 0.004  # well under PAINT_LIFT_M, or asphalt could cover paint

MOST_JUNCTION_WARP_M = 1.0  # a junction that is farther from any plane has ramps or levels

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


def stretch_meshes(
    stretch: Stretch, lanes: list[SampledLane], terrain: Terrain, palette: Palette
) -> Iterator[Mesh]:
    if not lanes:
        return
    keep = _corners(np.stack([lanes[0].inner_m, *(lane.outer_m for lane in lanes)], axis=1))
    for lane in lanes:
        inner, outer = lane.inner_m[keep], lane.outer_m[keep]
        if lane.kind == "sidewalk":
            lift, out = np.array([0.0, 0.0, KERB_HEIGHT_M]), lane.outward[keep]
            top = ribbon(inner + lift, outer + lift, palette.paving, Material.PAVING)
            kerbs = (
                ribbon(edge, edge + lift, palette.kerb, Material.CONCRETE, side * out)
                for edge, side in ((inner, -1), (outer, 1))
            )
            yield join([top, *kerbs]).tagged(Tag.SIDEWALK)
        elif lane.kind == "biking":
            lift = np.array([0.0, 0.0, PAINT_LIFT_M / 2])  # over the lanes that it crosses
            yield ribbon(inner + lift, outer + lift, palette.cycleway, Material.ASPHALT).tagged(
                Tag.ROAD
            )
        else:
            yield ribbon(inner, outer, palette.asphalt, Material.ASPHALT).tagged(Tag.ROAD)
    for lane, edge_m, marking in painted_edges(stretch, lanes):
        yield from _lines(lane, edge_m, marking, keep, palette)
    if not terrain.is_flat:
        yield from _substructure(lanes, keep, terrain, palette.kerb)


def painted_edges(
    stretch: Stretch, lanes: list[SampledLane]
) -> Iterator[tuple[SampledLane, np.ndarray, Marking | None]]:
    """The lanes of a crossroads overlap, but a slip road's junction is long and painted."""
    if lanes and (stretch.junction_id == -1 or not stretch.is_tight):
        centre = min(lanes, key=lambda lane: abs(lane.id))
        yield centre, centre.inner_m, centre.inner_marking
        yield from ((lane, lane.outer_m, lane.outer_marking) for lane in lanes)


def _corners(lines_m: np.ndarray) -> list[int]:
    """The samples that the (samples, lines, 3) polylines need to keep their shape."""
    keep, spans = {0, len(lines_m) - 1}, [(0, len(lines_m) - 1)]
    while spans:
        first, last = spans.pop()
        shares = np.linspace(0, 1, last - first + 1)[:, None, None]
        chords_m = lines_m[first] + shares * (lines_m[last] - lines_m[first])
        off_m = np.abs(lines_m[first : last + 1] - chords_m)
        if (
            last - first > 1
            and (off_m > (SIDEWAYS_TOLERANCE_M, SIDEWAYS_TOLERANCE_M, HEIGHT_TOLERANCE_M)).any()
        ):
            keep.add(middle := (first + last) // 2)
            spans += [(first, middle), (middle, last)]
    return sorted(keep)


def _lines(
    lane: SampledLane,
    edge_m: np.ndarray,
    marking: Marking | None,
    keep: list[int],
    palette: Palette,
) -> Iterator[Mesh]:
    if not marking or not (lines := LINES.get(marking.kind)):
        return
    is_yellow = marking.colour == carla.LaneMarkingColor.Yellow
    colour = palette.yellow_paint if is_yellow else palette.white_paint
    stations_m = lane.stations_m[keep]
    for number, dashed in enumerate(lines):
        cuts_m = stations_m
        if dashed:
            starts_m = DASH_PERIOD_M * np.arange(*(stations_m[[0, -1]] // DASH_PERIOD_M + (0, 1)))
            ends_m = np.concatenate([starts_m, starts_m + DASH_M])
            cuts_m = np.union1d(cuts_m, ends_m.clip(stations_m[0], stations_m[-1]))
        painted = ((cuts_m[:-1] + cuts_m[1:]) / 2 % DASH_PERIOD_M < DASH_M) | (not dashed)
        sides = []
        for side in (-0.5, 0.5):
            shift_m = (2 * number - len(lines) + 1 + side) * PAINT_WIDTH_M
            line_m = (edge_m + lane.outward * shift_m)[keep] + (0.0, 0.0, PAINT_LIFT_M)
            sides.append(np.column_stack([np.interp(cuts_m, stations_m, x) for x in line_m.T]))
        corners_m = np.stack([sides[0][:-1], sides[0][1:], sides[1][1:], sides[1][:-1]], axis=1)
        yield quads(corners_m[painted], UP, colour, Material.CONCRETE).tagged(Tag.ROAD_LINE)


def _substructure(
    lanes: list[SampledLane], keep: list[int], terrain: Terrain, colour: Rgb
) -> Iterator[Mesh]:
    borders = list(borders_of(lanes))
    ends_m = [point for border in borders for point in border.points_m[[0, -1]].tolist()]
    drop_m = max(z - terrain.land_at(x, y).z for x, y, z in ends_m)
    if drop_m < KERB_HEIGHT_M:
        return
    is_bridge = drop_m > PILLAR_ABOVE_M
    down = np.array([0.0, 0.0, -DECK_M if is_bridge else -drop_m - 1.0])
    edges_m = [border.points_m[keep] for border in borders]
    parts = [
        ribbon(edge_m, edge_m + down, colour, Material.CONCRETE, border.outward[keep])
        for border, edge_m in zip(borders, edges_m, strict=True)
    ]
    if is_bridge:
        parts.append(ribbon(edges_m[0] + down, edges_m[1] + down, colour, Material.CONCRETE, down))
    yield join(parts).tagged(Tag.BRIDGE if is_bridge else Tag.WALL)


def junction_floor(lanes: list[SampledLane], palette: Palette) -> Iterator[Mesh]:
    """Paves the slivers between a junction's lanes, with the plane that lies just under them."""
    edges_m = [m for lane in lanes if lane.kind == "driving" for m in (lane.inner_m, lane.outer_m)]
    if not edges_m:
        return
    points_m = np.concatenate(edges_m)
    middle_m = points_m.mean(axis=0)
    offsets_m = points_m - middle_m
    grades = np.linalg.lstsq(offsets_m[:, :2], offsets_m[:, 2], rcond=None)[0]
    above_m = offsets_m[:, 2] - offsets_m[:, :2] @ grades
    if np.ptp(above_m) < MOST_JUNCTION_WARP_M:
        hull = shapely.multipoints(offsets_m[:, :2]).convex_hull.simplify(0.1)
        ring_m = shapely.get_coordinates(hull)
        ring_m = np.column_stack([ring_m, ring_m @ grades + above_m.min() - 0.02]) + middle_m
        yield polygon(ring_m, UP, palette.asphalt, Material.ASPHALT).tagged(Tag.ROAD)


def crosswalks_m(town: carla.Map) -> Iterator[np.ndarray]:
    """The client lists all their outlines as one, each closed by its first corner again."""
    ring: list[tuple[float, float, float]] = []
    for corner in ((at.x, at.y, at.z) for at in town.get_crosswalks()):
        if not ring or corner != ring[0]:
            ring.append(corner)
            continue
        if len(ring) > 2:
            yield np.array(ring)
        ring = []


def zebra(outline_m: np.ndarray, terrain: Terrain, palette: Palette) -> Mesh:
    frame = shapely.oriented_envelope(shapely.MultiPoint(outline_m[:, :2]))
    if frame.area == 0:
        return join([])
    z_m = outline_m[:, 2].max()
    origin, first, _, last = np.insert(shapely.get_coordinates(frame), 2, z_m, axis=1)[:4]
    across, along = sorted((first - origin, last - origin), key=lambda side: side @ side)
    stripe = along / (length_m := float(np.linalg.norm(along))) * ZEBRA_STRIPE_M
    starts_m = (
        origin + np.arange(0.5, min(length_m, 100) / ZEBRA_STRIPE_M - 1, 2)[:, None, None] * stripe
    )
    corners_m = starts_m + np.array([0 * stripe, stripe, stripe + across, across])
    for ends in ((0, 1), (2, 3)):
        middles_m = corners_m[:, ends].mean(axis=1).tolist()
        heights_m = np.array([terrain.road_height_m(*middle_m) for middle_m in middles_m])
        corners_m[:, ends, 2] = heights_m[:, None] + 1.5 * PAINT_LIFT_M
    return quads(corners_m, UP, palette.white_paint, Material.CONCRETE).tagged(Tag.ROAD_LINE)

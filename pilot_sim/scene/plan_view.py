"""The flat outlines of a town's roads, for a view from above."""

import numpy as np

from pilot_core.road_shapes import RoadShapes
from pilot_sim.scene.roads import LINES, painted_edges
from pilot_sim.world.grid import cells_within
from pilot_sim.world.town import STRETCH_REACH_M, Town

PAVED_KINDS = ("sidewalk", "median")


def roads_around(town: Town, points_m: np.ndarray, reach_m: float) -> RoadShapes:
    """All that may come within reach of any of the (N, 2) points."""
    far_m, shapes = reach_m + STRETCH_REACH_M, RoadShapes([], [], [], [])
    cells = {cell for x_m, y_m in points_m.tolist() for cell in cells_within(x_m, y_m, far_m)}
    for stretch in (s for cell in sorted(cells) for s in town.stretches.in_cell(cell)):
        apart_m = np.linalg.norm(town.surveys_m[stretch][:, None, :2] - points_m, axis=-1)
        lanes = town.lanes_of(stretch) if apart_m.min() < reach_m + STRETCH_REACH_M / 2 else []
        for lane in lanes:
            outlines = shapes.pavements if lane.kind in PAVED_KINDS else shapes.lanes
            outlines.append(np.vstack([lane.inner_m, lane.outer_m[::-1]])[:, :2])
        for _, edge_m, marking in painted_edges(stretch, lanes):
            if are_dashed := LINES.get(marking.kind) if marking else None:
                lines = shapes.dashed_lines if all(are_dashed) else shapes.solid_lines
                lines.append(edge_m[:, :2])
    return shapes

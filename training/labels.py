"""Label rasters for one frame, from its recorded boxes, plan and stop line."""

import cv2
import numpy as np

from data_collection.dataset.records import Box, Measurement, StopLineLabel
from planner.bev import BevExtent
from planner.frames import Pose, box_corners_m, interpolate
from planner.plan import PATH_STEP_M, Signal, from_origin
from planner.rerank import OCCUPANCY_TIMES_S
from policy.config import FIELD_CELL_M, IMAGE_STRIDE_PX
from policy.rig import Rig

SUBPIXEL_BITS = 4
SMALLEST_HALF_SIZE_M = 0.35  # so that a walker always covers a cell
DRIVEN_OVER_HALF_HEIGHT_M = 0.12
OTHER_LEVEL_M = 4.0
SIGNAL_RANGE_M = 34.0
MOST_FACES = 4


def _pixels(points_m: np.ndarray, extent: BevExtent) -> np.ndarray:
    cells = (points_m - extent.corner_m) / FIELD_CELL_M - 0.5
    return np.asarray(np.round(cells[..., ::-1] * 2**SUBPIXEL_BITS), np.int32, order="C")


def fill(polygons_m: np.ndarray, extent: BevExtent) -> np.ndarray:
    """A field that is 1 under (N, corners, 2) convex ego-frame polygons."""
    field = np.zeros(extent.shape(FIELD_CELL_M), np.uint8)
    for polygon in _pixels(polygons_m.reshape(-1, 4, 2), extent):
        cv2.fillConvexPoly(field, polygon, 1, shift=SUBPIXEL_BITS)
    return field


def drivable_field(lanes_m: np.ndarray, ego: Pose, extent: BevExtent) -> np.ndarray:
    anchors_m = ego.to_local(lanes_m[:, 0]) - extent.corner_m
    near = ((anchors_m > -6.0) & (anchors_m < np.add(extent.size_m, 6.0))).all(axis=1)
    return fill(ego.to_local(lanes_m[near]), extent)


def occupancy_field(boxes: list[Box], time_s: float, extent: BevExtent) -> np.ndarray:
    """Where bodies will be at their present velocity. Followers are not swept through the ego."""
    outlines_m = []
    for box in boxes:
        x_m, y_m, z_m = box.position
        if box.extent[2] >= DRIVEN_OVER_HALF_HEIGHT_M and abs(z_m) < OTHER_LEVEL_M:
            dx_m, dy_m = np.multiply(box.velocity_mps, time_s if x_m > 0 else 0.0)
            half_m = np.maximum(box.extent[:2], SMALLEST_HALF_SIZE_M)
            outlines_m.append(box_corners_m(Pose(x_m + dx_m, y_m + dy_m, box.yaw), *half_m))
    return fill(np.array(outlines_m), extent)


def visible_stop_line(measurement: Measurement) -> StopLineLabel | None:
    line = measurement.stop_line
    return line if line and line.distance_m < SIGNAL_RANGE_M else None


def label_fields(
    measurement: Measurement, boxes: list[Box], lanes_m: np.ndarray, extent: BevExtent
) -> np.ndarray:
    """(FIELDS, rows, columns) uint8, in the order of the network's field channels."""
    drivable = drivable_field(lanes_m, measurement.pose, extent)
    path_m, route = from_origin(measurement.plan.path_m), np.zeros_like(drivable)
    cv2.polylines(route, [_pixels(path_m, extent)], False, 1, thickness=2, shift=SUBPIXEL_BITS)
    bars_m = []
    if line := visible_stop_line(measurement):
        along_m = PATH_STEP_M * np.arange(len(path_m))
        at_m, on_m = interpolate([line.distance_m, line.distance_m + 1], along_m, path_m)
        yaw_rad = float(np.arctan2(*(on_m - at_m)[::-1]))
        bars_m.append(box_corners_m(Pose(at_m[0], at_m[1], yaw_rad), 0.3, 1.5))
    occupancy = [occupancy_field(boxes, time_s, extent) for time_s in OCCUPANCY_TIMES_S]
    return np.stack([drivable, route, fill(np.array(bars_m), extent), *occupancy])


def lamp_cells(line: StopLineLabel | None, rig: Rig) -> np.ndarray:
    """The image cells that show the route's lit lamps, padded with -1."""
    cells: list[int] = []
    if line and line.faces_m:
        lamp_rise_m = {Signal.RED: 0.35, Signal.GREEN: -0.35}.get(line.signal, 0.0)
        lamps_m = np.add(line.faces_m, (0.0, 0.0, lamp_rise_m))
        rows, columns = (
            rig.image_height_px // IMAGE_STRIDE_PX,
            rig.image_width_px // IMAGE_STRIDE_PX,
        )
        for number, camera in enumerate(rig.cameras):
            pixels, seen = rig.project(camera, lamps_m)
            column, row = (pixels[seen] // IMAGE_STRIDE_PX).astype(int).T
            cells += ((number * rows + row) * columns + column).tolist()
    return np.array((cells + [-1] * MOST_FACES)[:MOST_FACES])

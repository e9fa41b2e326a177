"""Label rasters of the ground around the car. Each is (rows, columns) uint8."""

import math
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

import cv2
import numpy as np

from data_collection.dataset.records import LaneLine, StopLineLabel
from pilot_core.frames import Pose, box_corners_m, interpolate
from planner.bev import BevExtent
from planner.plan import PATH_STEP_M, Plan, from_origin
from planner.reranking.risk import OCCUPANCY_TIMES_S
from planner.tracking.levelling import levelled
from training.labels import futures

SUBPIXEL_BITS = 4  # OpenCV draws at whole numbers, so corners are given in sixteenths of a cell

# Each plane is one byte a cell.
OFF_ROAD_STEP_M = 0.05  # which reaches 12.75 m
TURN_STEPS = 256  # in a full turn

ROUTE_WIDTH_M = 1.0  # at least two cells to learn from, yet well within one lane
WAYPOINT_SPREAD_M = 1.0  # so that a near miss costs less than a far one
STOP_LINE_HALF_M = (0.5, 1.5)  # along the path and across it: a bar that keeps to the route's lane

BEARINGS = 360  # with finer ones, more would fall between an occluder's returns and seem open
OCCLUDER_HEIGHTS_M = (0.7, 2.5)  # the LiDAR sees over what is lower, and under what is higher
OCCLUDER_DEPTH_M = 1.0  # so that an occluder's own face does not count as hidden

SMALL_BODY_HALF_WIDTH_M = 0.6  # between a bicycle's and a car's

PLANES = 9 + len(OCCUPANCY_TIMES_S)  # nine fields of `Planes` come before `occupancy`
Array = TypeVar("Array")


@dataclass(frozen=True)
class Planes(Generic[Array]):
    """The planes of a (..., PLANES, rows, columns) stack, in its order."""

    drivable: Array
    off_road: Array  # the distance to the drivable area, in OFF_ROAD_STEP_M
    lane_class: Array
    lane_heading: Array  # in TURN_STEPS, where there is a line
    risk: Array
    distribution: Array  # 255 at the waypoints
    route: Array
    stop_line: Array
    small_bodies: Array  # wherever a walker, a bicycle or a cone will be
    occupancy: Array  # one plane for each of OCCUPANCY_TIMES_S


def planes_of(stack: Array) -> Planes[Array]:
    singles = (stack[..., n, :, :] for n in range(9))  # type: ignore[index]
    return Planes(*singles, stack[..., 9:, :, :])  # type: ignore[index,call-arg]


class Canvas(NamedTuple):
    extent: BevExtent
    cell_m: float

    def blank(self) -> np.ndarray:
        return np.zeros(self.extent.shape(self.cell_m), np.uint8)

    def pixels(self, points_m: np.ndarray) -> np.ndarray:
        cells = (points_m - self.extent.corner_m) / self.cell_m - 0.5
        return np.asarray(np.round(cells[..., ::-1] * 2**SUBPIXEL_BITS), np.int32, order="C")

    def fill(self, quadrilaterals_m: np.ndarray) -> np.ndarray:
        field = self.blank()
        for polygon in self.pixels(quadrilaterals_m.reshape(-1, 4, 2)):
            cv2.fillConvexPoly(field, polygon, 1, shift=SUBPIXEL_BITS)
        return field

    def distances_m(self, marked: np.ndarray) -> np.ndarray:
        return np.asarray(self.cell_m * cv2.distanceTransform(1 - marked, cv2.DIST_L2, 5))


def centre_segments_m(lanes: np.ndarray) -> np.ndarray:
    """(N, 2, 2): the rear and the front of each piece's centre line."""
    return np.asarray(lanes["corners_m"].reshape(-1, 2, 2, 2).mean(axis=2))


def off_road(drivable: np.ndarray, canvas: Canvas) -> np.ndarray:
    steps = canvas.distances_m(drivable).clip(max=255 * OFF_ROAD_STEP_M) / OFF_ROAD_STEP_M
    return np.asarray(steps.round(), np.uint8)


def lane_lines(lanes: np.ndarray, canvas: Canvas) -> tuple[np.ndarray, np.ndarray]:
    """Each line's `LaneLine`, and the heading of its lane."""
    corners_m = lanes["corners_m"]
    ends_m = np.concatenate([centre_segments_m(lanes), corners_m[:, [0, 3]], corners_m[:, [1, 2]]])
    kinds = np.concatenate([np.full(len(lanes), LaneLine.CENTRE), *lanes["sides"].T])
    ends_m, kinds = ends_m[kinds > 0], kinds[kinds > 0]
    spans_m = ends_m[:, 1] - ends_m[:, 0]
    headings = (
        np.round(np.arctan2(spans_m[:, 1], spans_m[:, 0]) / math.tau * TURN_STEPS) % TURN_STEPS
    )
    shares = np.linspace(0, 1, math.ceil(2 / canvas.cell_m))[:, None, None]
    cells = np.floor((ends_m[:, 0] + shares * spans_m - canvas.extent.corner_m) / canvas.cell_m)
    classes, heading = canvas.blank(), canvas.blank()
    inside = ((cells >= 0) & (cells < classes.shape)).all(axis=-1)
    (rows, columns), owners = cells[inside].astype(int).T, inside.nonzero()[1]
    classes[rows, columns], heading[rows, columns] = kinds[owners], headings[owners]
    return classes, heading


def risk(lidar_m: np.ndarray, centres_m: np.ndarray) -> np.ndarray:
    """What lies behind the nearest tall return of its bearing, and so cannot be seen."""

    def polar(points_m: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        x_m, y_m = points_m[..., 0].astype(np.float32), points_m[..., 1].astype(np.float32)
        bearings = (np.arctan2(y_m, x_m) / math.tau * BEARINGS + BEARINGS).astype(int) % BEARINGS
        return bearings, np.hypot(x_m, y_m)

    lidar_m, (lowest_m, highest_m) = levelled(lidar_m), OCCLUDER_HEIGHTS_M
    seen_to_m = np.full(BEARINGS, np.inf, np.float32)
    np.minimum.at(
        seen_to_m, *polar(lidar_m[(lidar_m[:, 2] > lowest_m) & (lidar_m[:, 2] < highest_m)])
    )
    bearings, ranges_m = polar(centres_m)
    return np.asarray(ranges_m > seen_to_m[bearings] + OCCLUDER_DEPTH_M, np.uint8)


def distribution(plan: Plan, canvas: Canvas) -> np.ndarray:
    track = _stroke(plan.waypoints_m, 0.0, canvas)
    nearness = np.exp(-0.5 * (canvas.distances_m(track).clip(max=10) / WAYPOINT_SPREAD_M) ** 2)
    return np.asarray((255 * nearness).round(), np.uint8)


def route(plan: Plan, canvas: Canvas) -> np.ndarray:
    return _stroke(from_origin(plan.path_m), ROUTE_WIDTH_M, canvas)


def stop_line(line: StopLineLabel | None, plan: Plan, canvas: Canvas) -> np.ndarray:
    if line is None:
        return canvas.blank()
    path_m = from_origin(plan.path_m)
    along_m = PATH_STEP_M * np.arange(len(path_m))
    at_m, on_m = interpolate([line.distance_m, line.distance_m + 1], along_m, path_m)
    bar = Pose(at_m[0], at_m[1], float(np.arctan2(*(on_m - at_m)[::-1])))
    return canvas.fill(box_corners_m(bar, *STOP_LINE_HALF_M))


def occupancy(bodies: np.ndarray, canvas: Canvas) -> tuple[np.ndarray, np.ndarray]:
    """The small bodies' plane, and all bodies' at each of OCCUPANCY_TIMES_S, from `futures_of`."""
    states = bodies[:, np.searchsorted(futures.TIMES_S, OCCUPANCY_TIMES_S), :, None]
    x_m, y_m, yaw_rad, long_m, wide_m = np.moveaxis(states, 2, 0)
    corners = (
        x_m
        + 1j * y_m
        + np.exp(1j * yaw_rad) * (long_m * (1, 1, -1, -1) + 1j * wide_m * (1, -1, -1, 1))
    )
    corners_m = np.stack([corners.real, corners.imag], -1)
    small = canvas.fill(corners_m[bodies[:, 0, 4] < SMALL_BODY_HALF_WIDTH_M])
    return small, np.stack([canvas.fill(corners_m[:, n]) for n in range(len(OCCUPANCY_TIMES_S))])


def _stroke(points_m: np.ndarray, width_m: float, canvas: Canvas) -> np.ndarray:
    thickness = max(round(width_m / canvas.cell_m), 1)
    return cv2.polylines(
        canvas.blank(), [canvas.pixels(points_m)], False, 1, thickness, shift=SUBPIXEL_BITS
    )

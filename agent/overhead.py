"""Draws the ground around the car from above. The car points to the right of the picture."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from pilot_core.frames import EGO_HALF_LENGTH_M, EGO_HALF_WIDTH_M, Pose, box_corners_m
from planner.bev import BevExtent
from planner.plan import Plan, from_origin

Colour = tuple[int, int, int]  # BGR
BACKGROUND = (28, 24, 22)
ROAD = (82, 76, 72)
TEXT = (235, 235, 235)
FAINT = (150, 150, 150)
BODY = (90, 90, 255)
CHOSEN = (120, 220, 90)
CANDIDATE = (255, 190, 40)
TARGET = (255, 120, 230)
OCCUPANCY_COLOURS = (BODY, (70, 130, 230), (60, 160, 200), (50, 150, 150))  # the present first


def write(image: np.ndarray, text: str, at_px: tuple[int, int], colour: Colour = TEXT) -> None:
    cv2.putText(image, text, at_px, cv2.FONT_HERSHEY_SIMPLEX, 0.45, colour, 1, cv2.LINE_AA)


class Overhead:
    def __init__(self, extent: BevExtent, px_per_m: float = 10.0) -> None:
        self._extent, self._px_per_m = extent, px_per_m
        length_px, width_px = (round(size_m * px_per_m) for size_m in extent.size_m)
        self.image = np.full((width_px, length_px, 3), BACKGROUND, np.uint8)

    def pixels(self, points_m: ArrayLike) -> np.ndarray:
        finite_m = np.nan_to_num(np.asarray(points_m)).clip(-1e4, 1e4)
        return np.asarray(((finite_m - self._extent.corner_m) * self._px_per_m).round(), np.int32)

    def field(self, strength: np.ndarray, colour: Colour) -> None:
        """Lay on a (rows, columns) field of values from 0 to 1."""
        values = np.ascontiguousarray(np.nan_to_num(strength).T, np.float32)
        cover = cv2.resize(values, self.image.shape[1::-1], interpolation=cv2.INTER_NEAREST)
        paint = cv2.rectangle(
            np.empty_like(self.image), (0, 0), self.image.shape[1::-1], colour, -1
        )
        self.image[:] = cv2.blendLinear(paint, self.image, cover, 1 - cover)

    def road_and_bodies(self, drivable: np.ndarray, occupancy: np.ndarray) -> None:
        self.field(drivable, ROAD)
        for field, colour in reversed(list(zip(occupancy, OCCUPANCY_COLOURS, strict=True))):
            self.field(field, colour)

    def box(self, pose: Pose, half_length_m: float, half_width_m: float, colour: Colour) -> None:
        corners_px = self.pixels(box_corners_m(pose, half_length_m, half_width_m))
        cv2.polylines(self.image, [corners_px], True, colour, 2, cv2.LINE_AA)

    def plan(self, plan: Plan, colour: Colour, dot_px: int = 4) -> None:
        """A line for the path, and a dot for each half second of the waypoints."""
        path_px = self.pixels(from_origin(plan.path_m))
        cv2.polylines(self.image, [path_px], False, colour, 1, cv2.LINE_AA)
        for point_px in self.pixels(plan.waypoints_m[4::5]).tolist():
            cv2.circle(self.image, point_px, dot_px, colour, -1, cv2.LINE_AA)

    def targets(self, points_m: np.ndarray) -> None:
        for point_px in self.pixels(points_m).tolist():
            cv2.drawMarker(self.image, point_px, TARGET, thickness=2)

    def with_ego(self) -> np.ndarray:
        self.box(Pose(), EGO_HALF_LENGTH_M, EGO_HALF_WIDTH_M, TEXT)
        return self.image

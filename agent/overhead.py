"""Draws the ground around the car from above. The car points to the right of the picture."""

import math
from collections.abc import Mapping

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
TRACKED = (40, 225, 255)
OCCUPANCY_COLOURS = (BODY, (70, 130, 230), (60, 160, 200), (50, 150, 150))  # the present first

LETTER_SCALE = 0.45
SMALL = 0.38  # the scale of a table's letters
ARROW_TIP_PX = 7
FRACTION_BITS = 3  # of a pixel, or long lines would ripple as they move


def write(
    image: np.ndarray,
    text: str,
    at_px: tuple[int, int],
    colour: Colour = TEXT,
    scale: float = LETTER_SCALE,
) -> None:
    cv2.putText(image, text, at_px, cv2.FONT_HERSHEY_SIMPLEX, scale, colour, 1, cv2.LINE_AA)


def text_width_px(text: str) -> int:
    return cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, LETTER_SCALE, 1)[0][0]


def write_on_plate(
    image: np.ndarray,
    text: str,
    at_px: tuple[int, int],
    colour: Colour = TEXT,
    plate: Colour = BACKGROUND,
) -> None:
    """Legible over any picture."""
    left, base = at_px
    cv2.rectangle(
        image, (left - 4, base - 14), (left + text_width_px(text) + 4, base + 5), plate, -1
    )
    write(image, text, at_px, colour)


def write_key(image: np.ndarray, colours: Mapping[str, Colour], at_px: tuple[int, int]) -> int:
    """A legend in one line. Returns where the line may go on."""
    left, base = at_px
    for name, colour in colours.items():
        cv2.rectangle(image, (left, base - 9), (left + 9, base), colour, -1)
        write(image, name, (left + 14, base))
        left += text_width_px(name) + 30
    return left


class Overhead:
    def __init__(self, extent: BevExtent, px_per_m: float = 10.0) -> None:
        self._extent, self._px_per_m = extent, px_per_m
        length_px, width_px = (round(size_m * px_per_m) for size_m in extent.size_m)
        self.image = np.full((width_px, length_px, 3), BACKGROUND, np.uint8)

    def pixels(self, points_m: ArrayLike, fraction_bits: int = 0) -> np.ndarray:
        finite_m = np.nan_to_num(np.asarray(points_m)).clip(-1e4, 1e4)
        steps_per_m = self._px_per_m * 2**fraction_bits
        return np.asarray(((finite_m - self._extent.corner_m) * steps_per_m).round(), np.int32)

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

    def line(
        self, points_m: ArrayLike, colour: Colour, width_px: int = 1, is_closed: bool = False
    ) -> None:
        points = [self.pixels(points_m, FRACTION_BITS)]
        cv2.polylines(self.image, points, is_closed, colour, width_px, cv2.LINE_AA, FRACTION_BITS)

    def area(self, outline_m: ArrayLike, colour: Colour) -> None:
        points = [self.pixels(outline_m, FRACTION_BITS)]
        cv2.fillPoly(self.image, points, colour, cv2.LINE_AA, FRACTION_BITS)

    def dots(self, points_m: ArrayLike, colour: Colour, radius_px: int) -> None:
        for point_px in self.pixels(points_m).tolist():
            cv2.circle(self.image, point_px, radius_px, colour, -1, cv2.LINE_AA)

    def arrow(self, ends_m: np.ndarray, colour: Colour) -> None:
        start_px, end_px = self.pixels(ends_m).tolist()
        tip_share = ARROW_TIP_PX / max(math.dist(start_px, end_px), ARROW_TIP_PX)
        cv2.arrowedLine(self.image, start_px, end_px, colour, 1, cv2.LINE_AA, tipLength=tip_share)

    def label(self, text: str, point_m: np.ndarray, colour: Colour) -> None:
        """On the side away from the car's own line, which it would hide."""
        left_px, base_px = self.pixels(point_m).tolist()
        base_px += 32 if point_m[1] > 0 else -22
        left_px = min(max(left_px - 30, 4), self.image.shape[1] - text_width_px(text) - 4)
        write_on_plate(self.image, text, (left_px, base_px), colour)

    def box(self, pose: Pose, half_length_m: float, half_width_m: float, colour: Colour) -> None:
        self.line(box_corners_m(pose, half_length_m, half_width_m), colour, 2, is_closed=True)

    def plan(self, plan: Plan, colour: Colour, dot_px: int = 4) -> None:
        """A line for the path, and a dot for each half second of the waypoints."""
        self.line(from_origin(plan.path_m), colour)
        self.dots(plan.waypoints_m[4::5], colour, dot_px)

    def targets(self, points_m: ArrayLike) -> None:
        for point_px in self.pixels(points_m).tolist():
            cv2.drawMarker(self.image, point_px, TARGET, thickness=2)

    def with_ego(self) -> np.ndarray:
        self.box(Pose(), EGO_HALF_LENGTH_M, EGO_HALF_WIDTH_M, TEXT)
        return self.image

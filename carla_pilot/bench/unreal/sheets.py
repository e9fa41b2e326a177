"""Pictures of what a model made of a recording."""

from pathlib import Path

import cv2
import numpy as np

from planner.bev import BevExtent

# Of a cell, by whether it is labelled drivable and then by whether it is predicted so.
AGREEMENT_RGB = np.array(
    [[(25, 25, 25), (220, 60, 60)], [(70, 110, 240), (200, 200, 200)]], np.uint8
)
UNJUDGED_RGB = (60, 60, 60)
TRUE_PATH_RGB = (0, 160, 0)
PLANNED_PATH_RGB = (255, 150, 0)


def save_picture(path: Path, rgb: np.ndarray) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(path.suffix, rgb[..., ::-1])[1].tobytes())


def from_above(
    extent: BevExtent,
    cells_rgb: np.ndarray,
    paths_m: dict[tuple[int, int, int], np.ndarray],
    height_px: int,
) -> np.ndarray:
    """With the car facing up."""
    px_per_m = height_px / extent.size_m[0]
    size_px = round(extent.size_m[1] * px_per_m), height_px
    view = cv2.resize(cells_rgb[::-1], size_px, interpolation=cv2.INTER_NEAREST)
    for colour, path_m in paths_m.items():
        points_m = np.column_stack([path_m[:, 1] + extent.side_m, extent.ahead_m - path_m[:, 0]])
        cv2.polylines(view, [(points_m * px_per_m).round().astype(np.int32)], False, colour)
    return view


def side_by_side(pictures: list[np.ndarray], height_px: int) -> np.ndarray:
    return np.hstack(
        [cv2.resize(p, (round(p.shape[1] * height_px / p.shape[0]), height_px)) for p in pictures]
    )

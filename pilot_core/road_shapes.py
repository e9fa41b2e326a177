"""Roads as seen from above, for those who draw them without knowing the town."""

from typing import NamedTuple

import numpy as np


class RoadShapes(NamedTuple):
    """Each shape is (N, 2) points in the world, in metres."""

    pavements: list[np.ndarray]  # outlines, to be drawn first
    lanes: list[np.ndarray]  # outlines
    solid_lines: list[np.ndarray]
    dashed_lines: list[np.ndarray]
